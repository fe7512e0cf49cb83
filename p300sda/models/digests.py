"""Digests by which a file is known again."""

import hashlib
from pathlib import Path

from p300sda.recordings import Subject


def file_digest(path: Path) -> str:
    """Of the content: size and date can stay the same when it changes."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"  # its reader will say why


def recording_digests(subject: Subject) -> list[str]:
    """Of the files that hold the signal: small ones, such as headers, may be alike for different people."""
    sizes = {path: path.stat().st_size for path in subject.files}
    return [file_digest(path) for path, size in sizes.items() if 10 * size >= max(sizes.values())]
