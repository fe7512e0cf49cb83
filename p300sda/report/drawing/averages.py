"""What the figures show of a data set, averaged over its subjects in one pass through their files."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats
from p300sda.report.text.tables import of_dataset
from p300sda.study.results import Results

FALSE_POSITIVE_RATES = np.linspace(0, 1, 61) ** 2  # densest where a good curve bends


@dataclass(frozen=True, eq=False)
class Averages:
    """Maps have a row for each channel that any subject has, and a column for each time in seconds."""

    subjects: int  # those behind the maps: the largest group that shares its times and unit
    unit: str
    positions: dict[str, tuple[float, float, float]]
    erp: tuple[pd.DataFrame, pd.DataFrame]  # non-target, target
    erp_sem: tuple[pd.DataFrame, pd.DataFrame]  # over subjects; for one subject, over flashes
    divergence: pd.DataFrame
    kept: dict[str, pd.DataFrame]  # by method, as are those below
    pattern: dict[str, pd.DataFrame]
    roc: dict[str, Floats]  # at FALSE_POSITIVE_RATES


class _Maps:
    """Running sums of (channels, times) maps, with channels matched by name in any letter case."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.sums: dict[str, Floats] = {}

    def add(self, channels: tuple[str, ...], values: Floats) -> None:
        powers = np.stack([np.ones_like(values), values, values**2], axis=1).astype(float)
        for channel, row in zip(channels, powers, strict=True):
            name = self.names.setdefault(channel.casefold(), channel)
            self.sums[name] = self.sums.get(name, 0) + row

    def mean(self, times_s: Floats) -> pd.DataFrame:
        count, total, _ = np.stack(list(self.sums.values()), axis=1)
        return pd.DataFrame(total / count, list(self.sums), times_s)

    def sem(self, times_s: Floats) -> pd.DataFrame:
        count, total, squares = np.stack(list(self.sums.values()), axis=1)
        variance = np.maximum(squares - total**2 / count, 0) / np.maximum(count - 1, 1)
        return pd.DataFrame(np.sqrt(variance / count), list(self.sums), times_s)


def average(results: Results, dataset: str) -> Averages:
    rows = of_dataset(results.subjects, dataset)
    groups: dict[tuple, dict[tuple[str, int | str], _Maps]] = defaultdict(lambda: defaultdict(_Maps))
    sizes: Counter[tuple] = Counter()
    positions: dict[str, tuple[float, float, float]] = {}
    rocs = defaultdict(list)
    for subject, methods in rows.groupby("subject", sort=False)["method"]:
        recording = results.recording(dataset, subject)
        key = (tuple(recording.times_s.round(6)), recording.unit)
        sizes[key] += 1
        maps, channels = groups[key], recording.channels
        positions |= recording.positions
        maps["divergence", ""].add(channels, recording.divergence)
        for label in (0, 1):
            maps["erp", label].add(channels, recording.erp[label])
            maps["sem", label].add(channels, recording.erp_sem[label])
        for method in methods:
            fit = results.fit(dataset, subject, method)
            tested = (recording.labels >= 0) & np.isfinite(fit.scores)
            rocs[method].append(roc_curve(fit.scores[tested], recording.labels[tested] == 1))
            if fit.kept is not None and fit.pattern is not None:
                maps["kept", method].add(channels, fit.kept)
                maps["pattern", method].add(channels, fit.pattern)

    ((key, subjects),) = sizes.most_common(1)
    maps, times_s = groups[key], np.array(key[0])

    def sem(label: int) -> pd.DataFrame:
        return maps["erp", label].sem(times_s) if subjects > 1 else maps["sem", label].mean(times_s)

    def by_method(wanted: str) -> dict[str, pd.DataFrame]:
        return {str(method): sums.mean(times_s) for (kind, method), sums in maps.items() if kind == wanted}

    return Averages(
        subjects=subjects,
        unit=key[1].replace("uV", "µV"),
        positions=positions,
        erp=(maps["erp", 0].mean(times_s), maps["erp", 1].mean(times_s)),
        erp_sem=(sem(0), sem(1)),
        divergence=maps["divergence", ""].mean(times_s),
        kept=by_method("kept"),
        pattern=by_method("pattern"),
        roc={method: np.mean(curves, axis=0) for method, curves in rocs.items()},
    )


def roc_curve(scores: Floats, is_target: Booleans) -> Floats:
    """True positive rates at FALSE_POSITIVE_RATES. Tied scores give a slope, as they do in the AUC."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(is_target[order])[ends]
    false_alarms = ends + 1 - hits
    return np.interp(
        FALSE_POSITIVE_RATES, np.r_[0, false_alarms / false_alarms[-1]], np.r_[0, hits / hits[-1]]
    )


def comparable_rows(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """The values of `x` that at least half the subjects reach, from the subjects who reach them all.

    A mean curve would otherwise jump wherever a subject with a short recording drops out.
    """
    reach = table.groupby(x)["subject"].nunique()
    table = table[table[x].isin(reach.index[2 * reach >= reach.max()])]
    points = table.groupby("subject")[x].transform("nunique")
    return table[points == points.max()]
