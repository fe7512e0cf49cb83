"""MATLAB files, v5 and v7.3."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.variables import from_variables
from p300sda.recordings.recording import Recording, Values

_DEEPEST = 8


def read_mat(path: Path, reading: Reading) -> Recording:
    with path.open("rb") as file:
        is_hdf5 = file.read(520)[512:516] == b"\x89HDF"
    content = _read_hdf5(path) if is_hdf5 else _read_v5(path)
    content = {name: value for name, value in content.items() if not name.startswith(("__", "#"))}
    return from_variables(dict(_flattened(content, "", 0)), reading)


def _read_v5(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    # Deflate packs at most 1032 bytes into one, so only a large file can pass the limit.
    if path.stat().st_size * 1032 > limits.SIGNAL_VALUES:
        for name, shape, _ in whosmat(path):
            limits.require(int(np.prod(shape, dtype=float)), limits.SIGNAL_VALUES, f'values in "{name}"')
    return loadmat(path, simplify_cells=True)


def _read_hdf5(path: Path) -> dict[str, Any]:
    import h5py
    from pymatreader import read_mat

    def require_size(name: str, item: Any) -> None:
        limits.require(getattr(item, "size", 0) or 0, limits.SIGNAL_VALUES, f'values in "{name}"')

    with h5py.File(path) as file:
        file.visititems(require_size)
    return read_mat(path)


def _is_floats(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind == "f"


def _flattened(value: Any, name: str, depth: int) -> Iterator[tuple[str, Values]]:
    """Arrays under dotted names. A struct array gives one array for each field, as `[s.field]` does."""
    if depth > _DEEPEST:
        return
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.ravel())
    if isinstance(value, list | tuple):
        if all(not isinstance(item, dict | list) and np.size(item) <= 1 for item in value):
            yield name, np.array([np.ravel(item)[0] if np.size(item) else np.nan for item in value])
            return
        shapes = {item.shape if _is_floats(item) else None for item in value}
        if len(shapes) == 1 and None not in shapes:
            yield name, np.stack(value)  # a cell for each epoch, as in FieldTrip
            return
        if all(isinstance(item, dict) for item in value):
            value = {field: [item.get(field) for item in value] for field in value[0]}
        else:
            value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _flattened(inner, f"{name}.{field}" if name else field, depth + 1)
    elif isinstance(value, np.ndarray | np.generic | str | int | float):
        yield name, np.asarray(value)
