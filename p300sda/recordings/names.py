"""When two names mean the same thing, and the order in which names are listed."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


def channel_key(name: str) -> str:
    """Letter case, surrounding blanks and the dots that pad EDF labels make no difference."""
    return name.strip().rstrip(".").casefold()


def marker_key(name: object) -> str:
    """Letter case, runs of blanks and a full stop make no difference, and 2.0 is 2.

    BrainVision writes the trigger value 2 as "Stimulus/S  2", so those are the same too.
    """
    text = " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold().rstrip(".")
    text = text.removeprefix("stimulus/").removeprefix("comment/")
    number = re.fullmatch(r"(?:s ?)?([-+]?[0-9]{1,18})(?:[.,]0*)?", text)
    return str(int(number[1])) if number else text


def subject_key(name: str) -> str:
    """Letter case makes no difference, as on Windows; nor an accent that is stored apart, as on macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def may_mean(typed: str, name: str) -> bool:
    """Whether two numbered names differ only in padding or a prefix, as "3", "S3" and "sub-S03" do."""
    short, long = sorted(
        (re.sub(r"[\W_]|(?<![0-9])0+(?=[0-9])", "", subject_key(each)) for each in (typed, name)), key=len
    )
    return short == long or (
        re.search("[0-9]", short) is not None and bool(re.fullmatch(rf"\D+{short}", long))
    )


def first_spellings(names: Iterable[str | None]) -> dict[str | None, str]:
    """For each name, the first that means the same: "Control" and "control." are one group."""
    first: dict[str, str] = {}
    return {name: first.setdefault(marker_key(name), name) for name in names if name}


@lru_cache(maxsize=4096)
def natural_key(name: str) -> tuple[tuple[int, int, str], ...]:
    """Sorts run2 before run10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return tuple((0, int(part), "") if odd % 2 else (1, 0, part.casefold()) for odd, part in enumerate(parts))


def microvolts_in(unit: str) -> float | None:
    # A micro sign in another encoding is read as the replacement character.
    unit = re.sub("^(micro|[\u00b5\u03bc\ufffd])", "u", unit.lower()).replace("milli", "m")
    return {"v": 1e6, "mv": 1e3, "uv": 1.0}.get(re.sub("volts?", "v", unit))
