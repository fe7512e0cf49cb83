"""MATLAB files, v5 and v7.3."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.arrays.runs import recordings_in
from p300sda.recordings.readers.arrays.variables import Arrays, Variables
from p300sda.recordings.recording import Recording, Values, find_name

_DEEPEST = 8
_MOST_RUNS = 1000
_LONGEST_EPOCH_S = 10
_USUAL_HZ = 500  # to judge a length by, where the rate is not known


def read_mat(path: Path, reading: Reading) -> list[Recording]:
    with path.open("rb") as file:
        is_hdf5 = file.read(520)[512:516] == b"\x89HDF"
    content = _read_hdf5(path) if is_hdf5 else _read_v5(path)
    content = {name: value for name, value in content.items() if not name.startswith(("__", "#"))}
    return _recordings(_plain(content, 0), reading)


def _recordings(tree: dict[str, Any], reading: Reading) -> list[Recording]:
    """A cell or struct array of signals holds a run in each item, and so do the cell arrays of its length."""
    arrays = dict(_flattened(tree, ""))
    if not (n_runs := _count_runs(tree, arrays, reading)):
        return recordings_in(arrays, reading)
    limits.require(n_runs, _MOST_RUNS, "runs in one file")
    return [
        replace(recording, run=f"{number + 1}.{recording.run}" if recording.run else str(number + 1))
        for number in range(n_runs)
        for recording in _recordings(_item(tree, number, n_runs), reading)
    ]


def _count_runs(tree: dict[str, Any], arrays: Arrays, reading: Reading) -> int:
    """The length of the cell array that holds most of the file, unless its items are epochs. Else 0."""
    matrices = [name for name, value in arrays.items() if value.ndim == 2]
    if reading.signal and all(find_name(name, matrices) for name in reading.signal):
        return 0
    branches = [
        [_largest(item) for item in each] if isinstance(each, list) else [each] for each in _branches(tree)
    ]
    signals = max(branches, key=lambda items: sum(item.size for item in items), default=[])
    if len(signals) < 2 or any(signal.ndim < 2 or min(signal.shape) < 2 for signal in signals):
        return 0
    longest = _LONGEST_EPOCH_S * (Variables(arrays).rate_hz or reading.rate_hz or _USUAL_HZ)
    shape = signals[0].shape
    longest = np.inf if reading.epochs.model_fields_set else longest
    are_epochs = len(shape) == 2 and max(shape) <= longest and all(each.shape == shape for each in signals)
    return 0 if are_epochs else len(signals)


def _branches(value: Any) -> Iterator[Any]:
    """The arrays and the outermost cell arrays in a tree of structs."""
    if isinstance(value, dict):
        for inner in value.values():
            yield from _branches(inner)
    else:
        yield value


def _largest(value: Any) -> Values:
    if isinstance(value, np.ndarray):
        return value
    return max(
        map(_largest, value.values() if isinstance(value, dict) else value), key=np.size, default=np.empty(0)
    )


def _item(value: Any, number: int, length: int) -> Any:
    """The tree as one run sees it. Cells of single texts or numbers, such as channel names, are shared."""
    if isinstance(value, dict):
        return {name: _item(inner, number, length) for name, inner in value.items()}
    return (
        value[number]
        if isinstance(value, list) and len(value) == length and not _are_scalars(value)
        else value
    )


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


def _plain(value: Any, depth: int) -> Any:
    """Structs as dicts, cell and struct arrays as lists, and all else as arrays."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.ravel())
    if depth < _DEEPEST and isinstance(value, dict):
        return {name: _plain(inner, depth + 1) for name, inner in value.items()}
    if depth < _DEEPEST and isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    return np.asarray(value if isinstance(value, np.ndarray | np.generic | str | int | float) else [])


def _are_scalars(items: list[Any]) -> bool:
    return all(isinstance(item, np.ndarray) and item.size <= 1 for item in items)


def _flattened(value: Any, name: str) -> Iterator[tuple[str, Values]]:
    """Arrays under dotted names. A struct array gives one array for each field, as `[s.field]` does."""
    if isinstance(value, np.ndarray):
        yield name, value
    elif isinstance(value, dict):
        for field, inner in value.items():
            yield from _flattened(inner, f"{name}.{field}" if name else field)
    elif _are_scalars(value):
        yield name, np.array([item.item() if item.size else np.nan for item in value])
    elif all(isinstance(item, dict) for item in value):
        yield from _flattened(
            {field: [item.get(field, np.empty(0)) for item in value] for field in value[0]}, name
        )
    elif all(
        isinstance(item, np.ndarray) and item.dtype.kind in "iuf" and item.shape == value[0].shape
        for item in value
    ):
        yield name, np.stack(value)  # a cell for each epoch, as in FieldTrip
    else:
        yield from _flattened({str(number): item for number, item in enumerate(value, 1)}, name)
