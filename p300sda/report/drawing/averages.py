"""What the figures show of a data set, averaged over its subjects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats
from p300sda.recordings.names import channel_key
from p300sda.report.subjects import Analysed
from p300sda.report.text.words import unit_symbol
from p300sda.study.erp.waves import ALL, Erps

FALSE_POSITIVE_RATES = np.linspace(0, 1, 61) ** 2  # densest where a good curve bends
Key = tuple[str, str]  # a kind of map, and whose it is


@dataclass(frozen=True, eq=False)
class Averages:
    """Maps have a row for each channel that any subject has, and a column for each time in seconds."""

    subjects: int  # those behind the maps: the largest group that shares its times and unit
    sizes: dict[Key, int]  # of them, how many have each map
    unit: str
    positions: dict[str, tuple[float, float, float]]
    # By "class", "condition" and "group", then by name: the mean, and its standard error over subjects (for
    # one subject, over flashes). Conditions and groups hold target minus non-target.
    waves: dict[str, dict[str, tuple[pd.DataFrame, pd.DataFrame]]]
    r2: pd.DataFrame
    divergence: pd.DataFrame
    kept: dict[str, pd.DataFrame]  # by method, as are those below
    pattern: dict[str, pd.DataFrame]
    roc: dict[str, Floats]  # at FALSE_POSITIVE_RATES


def average(analysed: Sequence[Analysed]) -> Averages:
    # By the recording's times and unit. A method with preprocessing of its own has other times.
    alike: dict[tuple, dict[Key, list[pd.DataFrame]]] = defaultdict(lambda: defaultdict(list))
    positions: dict[str, tuple[float, float, float]] = {}
    rocs, spellings = defaultdict(list), dict[str, str]()
    for subject in analysed:
        recording = subject.recording
        positions |= recording.positions
        own = {("divergence", ""): recording.divergence} | _erp_maps(recording.erps, subject.group)
        found = [(own, subject.axes())]
        for method, fit in subject.fits.items():
            tested = (recording.labels >= 0) & np.isfinite(fit.scores)
            rocs[method].append(roc_curve(fit.scores[tested], recording.labels[tested] == 1))
            if fit.kept is not None and fit.pattern is not None:
                own = {("kept", method): fit.kept, ("pattern", method): fit.pattern}
                found.append((own, subject.axes(method)))
        maps = alike[tuple(recording.times_s.round(6)), recording.unit]
        for own, (channels, times_s) in found:
            channels = pd.Index([spellings.setdefault(channel_key(name), name) for name in channels])
            for key, values in own.items():
                maps[key].append(pd.DataFrame(values, channels, times_s))

    (_, unit), maps = max(alike.items(), key=lambda each: len(each[1]["r2", ""]))
    by_channel = {key: pd.concat(frames).groupby(level=0, sort=False) for key, frames in maps.items()}
    subjects = len(maps["r2", ""])

    def means(wanted: str) -> dict[str, pd.DataFrame]:
        return {name: each.mean() for (kind, name), each in by_channel.items() if kind == wanted}

    def waves(kind: str) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        return {
            name: (mean, by_channel[kind, name].sem() if subjects > 1 else maps[f"{kind} error", name][0])
            for name, mean in means(kind).items()
        }

    return Averages(
        subjects=subjects,
        sizes={key: len(frames) for key, frames in maps.items()},
        unit=unit_symbol(unit),
        positions=positions,
        waves={kind: waves(kind) for kind in ("class", "condition", "group")},
        r2=means("r2")[""],
        divergence=means("divergence")[""],
        kept=means("kept"),
        pattern=means("pattern"),
        roc={method: np.mean(curves, axis=0) for method, curves in rocs.items()},
    )


def _erp_maps(erps: Erps, group: str) -> dict[Key, Floats]:
    whole = erps.waves[ALL]
    curves = {("class", "Target"): (whole.means[1], whole.errors[1])}
    curves["class", "Non-target"] = whole.means[0], whole.errors[0]
    for name, waves in erps.waves.items():
        if name or group:
            curves[("condition", name) if name else ("group", group)] = waves.difference, waves.errors[2]
    maps = {("r2", ""): whole.r2}
    for (kind, name), (mean, error) in curves.items():
        maps |= {(kind, name): mean, (f"{kind} error", name): error}
    return maps


def roc_curve(scores: Floats, is_target: Booleans) -> Floats:
    """True positive rates at FALSE_POSITIVE_RATES. Tied scores give a slope, as they do in the AUC."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(is_target[order])[ends]
    alarms = ends + 1 - hits
    return np.interp(FALSE_POSITIVE_RATES, np.r_[0, alarms / alarms[-1]], np.r_[0, hits / hits[-1]])
