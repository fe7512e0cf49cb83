"""A reference that differs between a subject's runs, where it is made of the channels themselves."""

from statistics import median

import numpy as np

from p300sda.arrays import Floats
from p300sda.recordings.audit.separation import regularised
from p300sda.recordings.epochs.run_epochs import RunEpochs

_ZERO, _NOT_ZERO = 0.003, 0.03  # amplitudes, in a usual channel's. Rounding may leave the first
_CHANNELS = 12
_NEARER = 0.8  # a ratio of distances. Near 1 nothing shows, and a flat channel is taken for a dead one
_FLASHES, _FEWEST = 32, 200  # flashes that are looked at, and the fewest samples to conclude from


def changed_reference(runs: list[RunEpochs], names: list[str]) -> tuple[str, str] | None:
    """The fact that shows it, if any does, and the pipeline's `reference` that makes the runs alike."""
    rows = {name: _some_rows(run) for name, run in zip(names, runs, strict=True) if len(runs) > 1}
    rows = {name: each for name, each in rows.items() if each.any() and each.shape[1] >= _FEWEST}
    firsts = {reference: name for name in reversed(rows) for reference in _references(rows[name])}
    for reference, name in firsts.items():
        for other in rows:
            if _level(rows[other], reference) > _NOT_ZERO and not _is_dead(
                reference, rows[name], rows[other]
            ):
                if len(reference) > 2:
                    return f"{name} has an average reference and {other} has not", "average"
                electrodes = [runs[0].channels[row] for row in reference]
                fact = f"{name} has {' and '.join(electrodes)} as its reference and {other} has not"
                return fact, f"[{', '.join(electrodes)}]"
    return None


def is_average_referenced(run: RunEpochs) -> bool:
    rows = _some_rows(run)
    return bool(rows.any()) and _level(rows, tuple(range(len(rows)))) < _ZERO


def _some_rows(run: RunEpochs) -> Floats:
    """(channels, samples) of slopes, which no offset or drift bears on."""
    slopes = np.diff(run.data[:: max(1, len(run.data) // _FLASHES)])
    sizes = np.sqrt(np.einsum("fct,fct->f", slopes, slopes))
    slopes /= sizes[:, None, None] + 1e-300  # or an artefact would decide
    return slopes.swapaxes(0, 1).reshape(len(run.channels), -1)


def _references(rows: Floats) -> list[tuple[int, ...]]:
    """The sets of channels whose mean is zero, of those that serve as references: all, a pair, or one."""
    products = rows @ rows.T
    powers = products.diagonal()
    zero = _ZERO**2 * median(powers[powers > 0])
    found = [tuple(range(len(rows)))] if products.mean() < zero else []
    if (is_zero := (powers[:, None] + powers + 2 * products) / 4 < zero).any():
        flat = is_zero.diagonal()
        found += map(tuple, np.argwhere(np.triu(is_zero & ~flat & ~flat[:, None], 1)).tolist())
        found += [(int(flat.argmax()),)] if flat.sum() == 1 else []  # several flat channels are dead ones
    return found


def _level(rows: Floats, channels: tuple[int, ...]) -> float:
    """The amplitude of some channels' mean."""
    sizes = np.linalg.norm(rows, axis=1)
    return float(np.linalg.norm(rows[list(channels)].mean(axis=0)) / np.median(sizes[sizes > 0]))


def _is_dead(reference: tuple[int, ...], rows: Floats, other: Floats) -> bool:
    """Whether a flat channel leaves the rest as they are in another run, and not as that run's less it."""
    if len(reference) > 1:
        return False
    rest = np.delete(np.arange(len(rows)), reference)
    rest = rest[:: len(rest) // _CHANNELS + 1]  # among many, the one direction that changes would be lost
    as_it_is, re_referenced = other[rest], other[rest] - other[list(reference)]
    return not _distance(rows[rest], re_referenced) < _NEARER * _distance(rows[rest], as_it_is)


def _distance(rows: Floats, other: Floats) -> float:
    """Riemann's, between their covariances, whatever the gain. A reference shows in weak directions too."""
    first, second = (regularised(each @ each.T, 100 * each.shape[1]) for each in (rows, other))
    return float(np.log(np.linalg.eigvals(np.linalg.solve(first, second)).real).std())
