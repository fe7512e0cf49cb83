"""Names from the files, written so that YAML reads them back as they are."""

import json
import re
from collections.abc import Iterable

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,15}")


def quoted(names: Iterable[object]) -> str:
    """A YAML list in which every name stays text."""
    return f"[{', '.join(name if _WHOLE_NUMBER.fullmatch(name) else text(name) for name in map(str, names))}]"


def text(name: str) -> str:
    return printable(json.dumps(name, ensure_ascii=False))


def printable(line: str) -> str:
    """Names come from the files, and must not be able to end a line of the manifest."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
