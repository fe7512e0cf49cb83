"""What a BIDS file's name says, and which side files go with it."""

import re
from pathlib import Path


def entities(path: Path) -> dict[str, str]:
    return dict(re.findall(r"([a-z]+)-([^_.]+)_", path.name))


def sidecars(path: Path) -> tuple[Path | None, Path | None]:
    """The events and channels files of a recording with a BIDS name."""
    if not re.fullmatch(r"sub-.+_eeg", path.stem):
        return None, None
    return _sidecar(path, "events.tsv"), _sidecar(path, "channels.tsv")


def _sidecar(path: Path, ending: str) -> Path | None:
    """BIDS's inheritance: the nearest file, up to the root, whose entities are all the recording's."""
    own = entities(path)
    for folder in path.absolute().parents[: 4 if "ses" in own else 3]:
        fitting = [file for file in folder.glob(f"*{ending}") if entities(file).items() <= own.items()]
        if fitting:
            return max(fitting, key=lambda file: (len(entities(file)), not file.name.startswith(".")))
    return None
