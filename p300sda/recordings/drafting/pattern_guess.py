"""Guessing the pattern that a set of file names follows."""

import re
from pathlib import PurePosixPath

from p300sda.recordings.manifest.patterns import checked_pattern, fields_in

_FIELD_AFTER = {
    **dict.fromkeys(("sub", "subj", "subject", "participant", "patient", "pp", "vp"), "subject"),
    **dict.fromkeys(("ses", "sess", "session", "day", "visit"), "session"),
    **dict.fromkeys(("run", "r", "block", "char", "letter", "part", "rec"), "run"),
}
_DAY = r"(?:19|20)\d\d([-_.]?)(?:0\d|1[0-2])\1[0-3]\d|[0-3]\d([-_.])[0-3]\d\2(?:(?:19|20)\d\d|(?<=\.)\d\d)"
_NAMED_DAY = r"(?:[A-Z][a-z]{2}_)?[0-3]\d[-_ ]?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[-_ ]?20\d\d"
_TIME = (
    r"[-_ T]{0,2}[0-2]\d(?:hr?|[-_.:])?[0-5]\d(?:(?:min|[-_.:])?[0-5]\d(?:sec)?)?(?:Z|_?[-+]\d\d[.:]?[03]0)?"
)
_DATE = re.compile(rf"(?<!\d)(?:{_DAY}|{_NAMED_DAY})(?:{_TIME})?(?!\d)")
_WORDS = (r"[^\W\d_]+|\d+|.", r"^[^\W_]+|[^\W\d_]+|\d+|.", r"[^\W_]+|.")  # three ways to split a name
_BCI2000_NAME = re.compile(r"(.+)S([0-9]{3})R([0-9]{2,3})")


def guess_pattern(paths: list[str]) -> str:
    """A pattern that fits all `paths`, which are relative and have one ending."""
    suffix = ending_of(paths[0])
    stems = [path[: len(path) - len(suffix)] for path in paths]
    nested = all("/" in path for path in paths) and len({path.split("/")[0] for path in paths}) > 1
    guesses = [
        _by_bci2000_convention(stems),
        *(_by_columns([_words(stem, word) for stem in stems]) for word in _WORDS),
        "{subject}/**/*" if nested else None,
    ]
    fallback = "**/{subject}" if any("/" in path for path in paths) else "{subject}"
    return next((guess for guess in guesses if guess and _fits(guess + suffix, paths)), fallback) + suffix


def ending_of(path: str) -> str:
    suffixes = PurePosixPath(path).suffixes
    return "".join(suffixes[-2:] if path.lower().endswith(".gz") else suffixes[-1:])


def _words(stem: str, word: str) -> list[str]:
    """A date, with its time, is one word."""
    words, end = [], 0
    for date in _DATE.finditer(stem):
        words += [*re.findall(word, stem[end : date.start()]), date[0]]
        end = date.end()
    return words + re.findall(word, stem[end:])


def _fits(pattern: str, paths: list[str]) -> bool:
    try:
        return all(fields_in(path, checked_pattern(pattern)) is not None for path in paths)
    except ValueError:
        return False


def _by_bci2000_convention(stems: list[str]) -> str | None:
    if not all(_BCI2000_NAME.fullmatch(PurePosixPath(stem).name) for stem in stems):
        return None
    folders = {stem.rpartition("/")[0] for stem in stems}
    return f"{folders.pop() if len(folders) == 1 else '**'}/{{subject}}S{{session}}R{{run}}".removeprefix("/")


def _by_columns(rows: list[list[str]]) -> str | None:
    """Line the names up word by word. A word that varies, or follows "run" or the like, is a placeholder."""
    if len({len(row) for row in rows}) > 1:
        return None
    columns = list(zip(*rows, strict=True))
    dates = [position for position, column in enumerate(columns) if all(map(_DATE.fullmatch, column))]
    words = (column for position, column in enumerate(columns) if position not in dates)
    if any(len(set(column)) > 1 and not all(map(str.isalnum, column)) for column in words):
        return None
    pieces = [column[0] for column in columns]
    fields: dict[int, str] = {}
    unexplained = []
    for position, column in enumerate(columns):
        before = [piece for piece in pieces[max(0, position - 2) : position] if piece not in "-_ "] or [""]
        field, varies = _FIELD_AFTER.get(before[-1].lower()), len(set(column)) > 1
        if position in dates and field not in ("subject", "session"):
            fields[position] = "*"
        elif field and field not in fields.values() and (varies or column[0].isdigit()):
            fields[position] = field
        elif varies:
            unexplained.append(position)
    for position in unexplained:
        twin = next((field for other, field in fields.items() if columns[other] == columns[position]), None)
        order = ("subject", "run", "session") if position == unexplained[-1] else ("subject", "session")
        fields[position] = twin or next((field for field in order if field not in fields.values()), "*")
    if {"run", "session"} & set(fields.values()) == {"run"}:
        # Runs that are numbered afresh on each date make the dates sessions.
        named = [columns[position] for position, field in fields.items() if field != "*"]
        if dates and len(set(zip(*named, strict=True))) < len(rows):
            fields[dates[0]] = "session"
    if len(rows) == 1 and not fields:
        return "".join(pieces).rpartition("/")[0] + "/" * ("/" in pieces) + "{subject}"
    subjects = [position for position, field in fields.items() if field == "subject"]
    # In S01 the letter is part of the subject's name.
    prefix, *others = {pieces[at - 1] if at and pieces[at].isdigit() else "" for at in subjects} or {""}
    if not others and prefix.isalpha() and _FIELD_AFTER.get(prefix.lower()) != "subject":
        for position in subjects:
            pieces[position - 1] = ""
    for position, field in fields.items():
        pieces[position] = "*" if field == "*" else f"{{{field}}}"
    pattern = "".join(pieces)
    return None if re.search(r"[}*][{*]", pattern) else pattern
