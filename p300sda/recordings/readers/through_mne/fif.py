"""What a FIF file's tags show without MNE: whether it is whole, holds epochs, or goes on in another file."""

import gzip
import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path

_BLOCK_START, _BLOCK_END, _ROLE, _FILE_NUMBER, _FILE_NAME = 104, 105, 115, 117, 118  # kinds of tag
_EPOCHS_BLOCK, _NEXT_FILE_ROLE = 373, 2
_LONGEST_NAME = 4096


@dataclass(frozen=True)
class Outline:
    is_whole: bool  # MNE would read a truncated file in part
    holds_epochs: bool
    next_part: Path | None


def is_fif(path: Path) -> bool:
    return path.name.lower().endswith((".fif", ".fif.gz"))


def outline(path: Path) -> Outline:
    """Walk the tags, each with a header of 16 bytes."""
    depth, holds_epochs, role, following, links = 0, False, 0, 0, {}
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        while following == 0 and len(header := file.read(16)) == 16:
            kind, _, size, following = struct.unpack(">iiIi", header)
            is_wanted = kind in (_BLOCK_START, _ROLE, _FILE_NUMBER, _FILE_NAME)
            content = file.read(min(size, _LONGEST_NAME) if is_wanted else 0)
            file.seek(size - len(content), os.SEEK_CUR)
            depth += (kind == _BLOCK_START) - (kind == _BLOCK_END)
            holds_epochs |= kind == _BLOCK_START and int.from_bytes(content) == _EPOCHS_BLOCK
            role = int.from_bytes(content) if kind == _ROLE else 0 if kind == _BLOCK_END else role
            if role == _NEXT_FILE_ROLE:
                links[kind] = content
    next_part = None
    if _FILE_NAME in links:
        next_part = path.parent / links[_FILE_NAME].decode("latin-1")
    elif _FILE_NUMBER in links:
        number = f"-{int.from_bytes(links[_FILE_NUMBER])}."
        next_part = path.with_name(re.sub(r"(-[0-9]+)?\.", number, path.name, count=1))
    return Outline(following != 0 or depth <= 0, holds_epochs, next_part)  # the last tag says that it is
