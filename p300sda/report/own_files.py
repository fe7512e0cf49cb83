"""Files written into a folder that may hold other people's.

A hidden list keeps each file's checksum and what it was made from. A file that is not listed, or has
been edited since, is never replaced or removed.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from p300sda.errors import InputError
from p300sda.models.storage import replacing
from p300sda.settings.wording import listed
from p300sda.study.results import Results


@dataclass(frozen=True)
class OwnFiles:
    folder: Path
    listing: Path
    source: str  # a file made from anything else is stale

    def write(self, contents: Mapping[str, bytes]) -> list[Path]:
        """All of them, or none if a foreign file is in the way. Stale files go."""
        paths, own = [self.folder / name for name in contents], self._own()
        entries = {_entry(name, content): self.source for name, content in contents.items()}
        taken = [path for path in paths if self.holds(path.name)]
        if foreign := [path.name for path in taken if path not in own and _entry_of(path) not in entries]:
            raise InputError(
                f"{self.folder} holds {listed(foreign, 5)}, which p300sda has no record of writing and will "
                "not replace. Move or delete what is in the way, or choose another folder."
            )
        # The list comes first and keeps the old entries, so that an interruption disowns nothing.
        with replacing(self.listing) as file:
            file.write(json.dumps(dict(own.values()) | entries, indent=1).encode())
        for path, content in zip(paths, contents.values(), strict=True):
            with replacing(path) as file:
                file.write(content)
        self.remove_stale()
        return paths

    def holds(self, name: str) -> bool:
        return os.path.lexists(self.folder / name)

    def remove_stale(self) -> list[Path]:
        own = self._own()
        stale = [path for path, (_, source) in own.items() if source != self.source]
        try:
            for path in stale + [self.listing] * (0 < len(stale) == len(own)):
                path.unlink()
        except OSError as error:
            raise InputError(f"cannot remove {path}, which is out of date: {error.strerror}") from error
        if stale:
            with suppress(OSError):  # unless something else is in it
                self.folder.rmdir()
        return stale

    def _own(self) -> dict[Path, tuple[str, str]]:
        """Each file that is as it was written, with its entry and its source."""
        try:
            sources, paths = dict(json.loads(self.listing.read_bytes())), list(self.folder.iterdir())
        except (OSError, ValueError, TypeError):
            return {}
        names = {str(entry).partition(" ")[2] for entry in sources}
        entries = {path: _entry_of(path) for path in paths if path.name in names}
        return {path: (entry, sources[entry]) for path, entry in entries.items() if entry in sources}


def exported_figures(results: Results, folder: Path | str) -> OwnFiles:
    """The index names each part of the results by its fingerprint, so it changes when they do."""
    source = hashlib.sha256(json.dumps(results.index).encode()).hexdigest()
    return OwnFiles(Path(folder, "figures"), Path(folder, ".p300sda-figures.json"), source)


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()} {name}"


def _entry_of(path: Path) -> str:
    try:
        return _entry(path.name, path.read_bytes())
    except OSError:
        return ""
