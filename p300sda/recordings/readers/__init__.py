"""Step 2: a reader is a function from a path and the manifest's keys to a `Recording`, or to several."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from p300sda import limits
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.clock import with_lost_samples
from p300sda.recordings.readers.companions import BCIPY_SIGNAL, BCIPY_TRIGGERS
from p300sda.recordings.readers.through_mne.objects import from_epochs, from_raw
from p300sda.recordings.recording import Recording
from p300sda.settings.wording import nearest_hint

Readers = Mapping[str, Callable[..., Any]]  # a lab's own, by format

# Each is imported at its first use.
READERS = {
    "bci2000": "bci2000.dat:read_bci2000",
    "bcipy": "delimited.bcipy:read_bcipy",
    "csv": "delimited.text:read_text",
    "easy": "delimited.easy:read_easy",
    "mat": "arrays.matlab:read_mat",
    "mne": "through_mne.files:read_mne",
    "npz": "arrays.npz:read_npz",
    "openvibe": "openvibe:read_openvibe",
    "xdf": "xdf:read_xdf",
}
# Any other ending is left to MNE. `init` looks for its usual ones.
FORMAT_BY_SUFFIX = {
    ".csv": "csv",
    ".dat": "bci2000",
    ".easy": "easy",
    ".mat": "mat",
    ".npz": "npz",
    ".ov": "openvibe",
    ".tsv": "csv",
    ".txt": "csv",
    ".xdf": "xdf",
    ".xdf.gz": "xdf",
    ".xdfz": "xdf",
}
MNE_SUFFIXES = (".edf", ".bdf", ".gdf", ".vhdr", ".set", ".fif", ".cnt", ".mff", ".cdt", ".nedf", ".lay")


def format_of(path: Path, reading: Reading, readers: Readers) -> str:
    """The manifest's, else by the ending. A lab's format takes the ending of its own name."""
    if reading.format:
        return reading.format
    if path.name == BCIPY_SIGNAL and path.with_name(BCIPY_TRIGGERS).is_file():
        return "bcipy"
    own = [(f".{name.lstrip('.').lower()}", name) for name in readers]
    return next(
        (name for end, name in [*own, *FORMAT_BY_SUFFIX.items()] if path.name.lower().endswith(end)), "mne"
    )


def require_known(file_format: str | None, readers: Readers) -> None:
    if file_format and file_format not in (known := [*READERS, *readers]):
        raise InputError(
            f'there is no format "{file_format}". {nearest_hint(file_format, known)} For a format of your '
            "own, name the file that defines READERS with --plugin."
        )


def read_recording(path: Path, reading: Reading) -> Recording:
    """The file's first run."""
    return read_recordings(path, reading, {})[0]


def read_recordings(path: Path, reading: Reading, readers: Readers) -> list[Recording]:
    if not path.exists():
        raise InputError(f'there is no file {path}. Restore it, or correct "files" in the manifest.')
    if path.is_file() and path.stat().st_size == 0:
        raise InputError("the file is empty.")
    require_known(file_format := format_of(path, reading, readers), readers)
    if file_format in readers:
        with _explained(f'the reader of "{file_format}" raised {{kind}}: {{cause}}'):
            return from_objects(_called(readers[file_format], path, reading))
    advice = f'Restore it, or set "format" in the manifest (it was read as {file_format}).'
    with _explained(f"the file is truncated, damaged or of another format ({{cause}}). {advice}"):
        found = pkgutil.resolve_name(f"{__name__}.{READERS[file_format]}")(path, reading)
        return [_checked(recording) for recording in (found if isinstance(found, list) else [found])]


@contextmanager
def _explained(message: str) -> Iterator[None]:
    """Libraries raise every kind of error at a damaged file. `message` may hold its {kind} and {cause}."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError("the recording does not fit in memory.") from None
    except Exception as error:
        kind = type(error).__name__
        cause = " ".join(str(error).split())[:300] or kind
        raise InputError(message.replace("{kind}", kind).replace("{cause}", cause)) from error


def from_objects(data: Any) -> list[Recording]:
    """Copies of what a user hands over: an mne.Raw, mne.Epochs or Recording, or a list of them."""
    recordings = []
    for item in data if isinstance(data, list | tuple) and data else [data]:
        require_readable(item)
        if isinstance(item, Recording):
            recordings.append(replace(item, signal=item.signal.copy()))
        else:
            with quiet_mne() as mne, _explained("MNE cannot load it ({cause})."):
                recordings.append(from_raw(item) if isinstance(item, mne.io.BaseRaw) else from_epochs(item))
    return list(map(_checked, recordings))


def require_readable(item: Any) -> None:
    if not isinstance(item, Recording):
        with quiet_mne() as mne:
            if not isinstance(item, mne.io.BaseRaw | mne.BaseEpochs):
                raise InputError(f"expected an mne.Raw, mne.Epochs or Recording, not {type(item).__name__}.")


def _called(reader: Callable[..., Any], path: Path, reading: Reading) -> Any:
    """A lab's reader gets the path, and the manifest's keys too if it requires a second argument."""
    parameters = inspect.signature(reader).parameters.values()
    required = [each for each in parameters if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    return reader(path, reading) if len(required) > 1 else reader(path)


def _checked(recording: Recording) -> Recording:
    if recording.signal.size == 0:
        raise InputError("the file holds no samples.")
    channels = recording.signal.shape[-2]
    limits.require_signal(channels, recording.signal.size // channels)
    return with_lost_samples(recording)
