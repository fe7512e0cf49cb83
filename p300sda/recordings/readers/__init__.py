"""Step 2: a reader is a function from a path and the manifest's keys to a `Recording`."""

import pkgutil
from pathlib import Path

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.recording import Recording

# Each is imported at its first use.
READERS = {
    "bci2000": "bci2000:read_bci2000",
    "csv": "delimited.text:read_text",
    "mat": "matlab:read_mat",
    "mne": "mne_files:read_mne",
    "npz": "variables:read_npz",
    "xdf": "xdf:read_xdf",
}
# Any other ending is left to MNE. `init` looks for its usual ones.
FORMAT_BY_SUFFIX = {
    ".csv": "csv",
    ".dat": "bci2000",
    ".mat": "mat",
    ".npz": "npz",
    ".tsv": "csv",
    ".txt": "csv",
    ".xdf": "xdf",
    ".xdfz": "xdf",
}
MNE_SUFFIXES = (".edf", ".bdf", ".gdf", ".vhdr", ".set", ".fif", ".cnt", ".mff", ".cdt", ".nedf", ".lay")


def read_recording(path: Path, reading: Reading) -> Recording:
    if not path.exists():
        raise InputError(f'there is no file {path}. Restore it, or correct "files" in the manifest.')
    if path.is_file() and path.stat().st_size == 0:
        raise InputError("the file is empty.")
    file_format = reading.format or FORMAT_BY_SUFFIX.get(path.suffix.lower(), "mne")
    reader = pkgutil.resolve_name(f"{__name__}.{READERS[file_format]}")
    try:
        recording: Recording = reader(path, reading)
    except InputError:
        raise
    except MemoryError:
        raise InputError("the recording does not fit in memory.") from None
    except Exception as error:  # the libraries raise every kind of error at a damaged file
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(
            f"the file is truncated, damaged or of another format ({cause}). Restore it, or set "
            f'"format" in the manifest (it was read as {file_format}).'
        ) from error
    if recording.signal.size == 0:
        raise InputError("the file holds no samples.")
    channels = recording.signal.shape[-2]
    limits.require_signal(channels, recording.signal.size // channels)
    return recording
