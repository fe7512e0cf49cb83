"""File patterns such as "{subject}/day{session}/run{run}*.edf"."""

import glob
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

FIELDS = ("subject", "session", "run", "condition", "group")
_TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|\*)")
_OTHER_RESULTS = ("run.json", "report.html", "table.md", "table.tex", "details")
_MOST_TOKENS_IN_A_NAME = 6  # matching backtracks, at a cost that is exponential in this


def checked_pattern(pattern: str, extra: str | None = None) -> str:
    """The pattern with forward slashes. Raises ValueError if it is malformed."""
    if re.search(r"[\x00-\x1f]", pattern):
        raise ValueError('inside "double quotes" a backslash starts an escape. Write the path with / instead')
    pattern = re.sub(r"(?<=.)/(\.?/)+", "/", pattern.strip().replace("\\", "/")).removeprefix("./")
    allowed = [f"{{{field}}}" for field in (*FIELDS, extra) if field]
    for token in re.findall(r"\{[^{}]*\}|[{}]", pattern):
        if token not in allowed:
            raise ValueError(f'"{token}" is not one of {", ".join(allowed)}')
    if not pattern or any(len(_TOKEN.findall(name)) > _MOST_TOKENS_IN_A_NAME for name in pattern.split("/")):
        raise ValueError(f"give a file name with at most {_MOST_TOKENS_IN_A_NAME} placeholders and stars")
    return pattern


def fields_in(path: str, pattern: str) -> dict[str, str] | None:
    """The placeholders' values if `path` fits the pattern. A repeated placeholder has one value.

    Sessions and runs are numbers where they can be, so "{subject}S{session}" splits ACSS001 after ACS.
    """
    for numbered in (("session", "run"), ("run",), ()):
        if match := _expression(pattern, numbered).fullmatch(path):
            return match.groupdict()
    return None


@lru_cache(maxsize=256)
def _expression(pattern: str, numbered: tuple[str, ...]) -> re.Pattern[str]:
    expression = ""
    for position, piece in enumerate(_TOKEN.split(pattern)):
        name = piece[1:-1]
        if position % 2 == 0:
            expression += re.escape(piece)
        elif piece.startswith("*"):
            expression += "[^/]*?" if piece == "*" else "(?:[^/]+/)*"
        elif f"(?P<{name}>" in expression:
            expression += f"(?P={name})"
        else:
            expression += f"(?P<{name}>[0-9]+)" if name in numbered else f"(?P<{name}>[^/]+?)"
    return re.compile(expression, re.IGNORECASE)


def find_files(folder: Path, pattern: str) -> dict[Path, dict[str, str]]:
    """The files that fit the pattern in any letter case, as on Windows, with their placeholders' values."""
    fixed = _TOKEN.split(pattern)[0].rpartition("/")[0]
    if fixed and os.path.isdir(inner := folder / os.path.expanduser(fixed)):  # noqa: PTH111, PTH112 (never raise)
        folder, pattern = inner, pattern[len(fixed) + 1 :]
    wildcard = "".join(
        (piece if piece.startswith("*") else "?*") if position % 2 else _any_case(piece)
        for position, piece in enumerate(_TOKEN.split(pattern))
    )
    names = glob.glob(wildcard, root_dir=folder, recursive=True)  # noqa: PTH207 (skips hidden files)
    found = {folder / name: fields_in(PurePath(name).as_posix(), pattern) for name in names}
    return {path: fields for path, fields in found.items() if fields is not None and not in_results(path)}


def in_results(path: Path) -> bool:
    """Whether `run` wrote the file. Results may lie among the recordings, even in the same folder."""

    def holds_results(folder: Path) -> bool:
        return (folder / ".p300sda").is_file() or (
            (folder / "run.json").is_file() and (folder / "details").is_dir()
        )

    if path.parent.parent.name == "details":
        return holds_results(path.parents[2])
    if path.suffix != ".csv":
        return path.name in _OTHER_RESULTS and holds_results(path.parent)
    with suppress(OSError):
        if holds_results(path.parent):
            with path.open("rb") as file:
                return file.read(8) in (b"dataset,", b"\r\n")  # each table's first column, if it has any
    return False


def fill(pattern: str, fields: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: fields.get(match[1], match[0]), pattern)


def _any_case(text: str) -> str:
    drive = PurePath(text).drive
    rest = glob.escape(text[len(drive) :])
    return drive + re.sub("[a-zA-Z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", rest)
