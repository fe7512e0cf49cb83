"""Digests by which a file, or a recording that has none of its own, is known again."""

import hashlib
from dataclasses import fields
from pathlib import Path

from p300sda.recordings.recording import Recording

UNREADABLE = "unreadable"  # loading will say why


def file_digest(path: Path) -> str:
    """Of the content: size and date can stay the same when it changes."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return UNREADABLE


def recording_digest(recording: Recording) -> str:
    import joblib

    series = {name: values() for name, values in recording.series.items()}
    stated = {field.name: getattr(recording, field.name) for field in fields(recording)}
    return str(joblib.hash(stated | {"series": series, "not_eeg": sorted(recording.not_eeg)}, "sha1"))
