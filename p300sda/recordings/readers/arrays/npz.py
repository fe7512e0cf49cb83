"""NumPy's .npz files. Nothing is unpickled."""

import zipfile
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.arrays.runs import recordings_in
from p300sda.recordings.recording import Recording


def read_npz(path: Path, reading: Reading) -> list[Recording]:
    with zipfile.ZipFile(path) as archive:
        n_bytes = sum(item.file_size for item in archive.infolist())
    limits.require(n_bytes // 8, limits.SIGNAL_VALUES, "values")
    arrays = {}
    with np.load(path, allow_pickle=False) as stored:
        for name in stored:
            try:
                arrays[name] = np.asarray(stored[name])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise InputError(
                    f'"{name}" holds Python objects, and loading those could run code. Save it as an array '
                    "of numbers or of text."
                ) from None
    return recordings_in(arrays, reading)
