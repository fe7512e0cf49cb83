"""What the figures show of a data set, averaged over its subjects in one pass through their files."""

from collections import defaultdict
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
    erp: list[pd.DataFrame]  # non-target, target
    erp_sem: list[pd.DataFrame]  # over subjects; for one subject, over flashes
    divergence: pd.DataFrame
    kept: dict[str, pd.DataFrame]  # by method, as are those below
    pattern: dict[str, pd.DataFrame]
    roc: dict[str, Floats]  # at FALSE_POSITIVE_RATES


def average(results: Results, dataset: str) -> Averages:
    groups: dict[tuple, dict[tuple[str, int | str], list[pd.DataFrame]]] = defaultdict(
        lambda: defaultdict(list)
    )
    positions: dict[str, tuple[float, float, float]] = {}
    rocs, spellings = defaultdict(list), dict[str, str]()
    for subject, methods in of_dataset(results.subjects, dataset).groupby("subject", sort=False)["method"]:
        recording = results.recording(dataset, subject)
        positions |= recording.positions
        own: dict[tuple[str, int | str], Floats] = {("divergence", ""): recording.divergence}
        for label in (0, 1):
            own |= {("erp", label): recording.erp[label], ("sem", label): recording.erp_sem[label]}
        for method in methods:
            fit = results.fit(dataset, subject, method)
            tested = (recording.labels >= 0) & np.isfinite(fit.scores)
            rocs[method].append(roc_curve(fit.scores[tested], recording.labels[tested] == 1))
            if fit.kept is not None and fit.pattern is not None:
                own |= {("kept", method): fit.kept, ("pattern", method): fit.pattern}
        channels = pd.Index([spellings.setdefault(name.casefold(), name) for name in recording.channels])
        times_s = recording.times_s.round(6)
        for key, values in own.items():
            groups[tuple(times_s), recording.unit][key].append(pd.DataFrame(values, channels, times_s))

    (_, unit), maps = max(groups.items(), key=lambda group: len(group[1]["erp", 0]))
    by_channel = {key: pd.concat(frames).groupby(level=0, sort=False) for key, frames in maps.items()}
    means, subjects = {key: each.mean() for key, each in by_channel.items()}, len(maps["erp", 0])
    return Averages(
        subjects=subjects,
        unit=unit.replace("uV", "µV"),
        positions=positions,
        erp=[means["erp", label] for label in (0, 1)],
        erp_sem=[by_channel["erp", label].sem() if subjects > 1 else means["sem", label] for label in (0, 1)],
        divergence=means["divergence", ""],
        kept={str(method): mean for (kind, method), mean in means.items() if kind == "kept"},
        pattern={str(method): mean for (kind, method), mean in means.items() if kind == "pattern"},
        roc={method: np.mean(curves, axis=0) for method, curves in rocs.items()},
    )


def roc_curve(scores: Floats, is_target: Booleans) -> Floats:
    """True positive rates at FALSE_POSITIVE_RATES. Tied scores give a slope, as they do in the AUC."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(is_target[order])[ends]
    alarms = ends + 1 - hits
    return np.interp(FALSE_POSITIVE_RATES, np.r_[0, alarms / alarms[-1]], np.r_[0, hits / hits[-1]])


def comparable_rows(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """The values of `x` that at least half the subjects reach, from the subjects who reach them all.

    A mean curve would otherwise jump wherever a subject with a short recording drops out.
    """
    reach = table.groupby(x)["subject"].nunique()
    table = table[table[x].isin(reach.index[2 * reach >= reach.max()])]
    points = table.groupby("subject")[x].transform("nunique")
    return table[points == points.max()]
