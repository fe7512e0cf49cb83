"""Which flashes train a model, and which test it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings import Preprocessing
from p300sda.recordings.trials import TARGET, UNKNOWN, UNLABELLED, Trials
from p300sda.study.pipeline import Evaluation

FASTEST_FLASH_S = 0.1  # assumed between epochs whose timing is unknown, so that enough of them are purged
CALIBRATION_BLOCKS = 5
PLACEMENTS = 3


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted positions among a subject's flashes."""

    train: Integers
    test: Integers


@dataclass(frozen=True, eq=False)
class Timeline:
    """A subject's flashes as plain arrays, on one clock that keeps files far apart."""

    labels: Integers
    letters: Integers
    files: Integers
    sessions: Integers
    clock_s: Floats
    epoch_s: float

    @classmethod
    def of(cls, trials: Trials, preprocessing: Preprocessing, *variants: Preprocessing) -> Timeline:
        """An epoch spans every moment that it has in any variant, so that all can share the folds."""
        flashes, times_s = trials.flashes, trials.times_s
        ends_s = [
            times_s[0],
            times_s[-1] + np.diff(times_s).max(initial=0),
            *(preprocessing.baseline_s or ()),
        ]
        for each in variants:
            ends_s += each.baseline_s or ()
            ends_s += [each.tmin_s] * (each.tmin_s < preprocessing.tmin_s)
            ends_s += [each.tmax_s] * (each.tmax_s > preprocessing.tmax_s)
        epoch_s = float(np.ptp(ends_s))
        letters = flashes["letter"].to_numpy(np.int64)
        sessions, runs = (pd.factorize(flashes[name])[0] for name in ("session", "run"))
        files = pd.factorize(sessions * len(runs) + runs)[0]
        # Without timing, the epochs of a letter are taken to follow each other fast, and letters to be apart.
        guessed_s = np.arange(len(letters)) * FASTEST_FLASH_S + _stretches(letters) * epoch_s
        onsets_s = flashes["onset_s"].to_numpy(np.float64)
        onsets_s = np.where(np.isnan(onsets_s), guessed_s, onsets_s)
        clock_s = onsets_s + files * (np.ptp(onsets_s) + 2 * epoch_s + 1)
        return cls(flashes["label"].to_numpy(np.int64), letters, files, sessions, clock_s, epoch_s)

    @property
    def labelled(self) -> Integers:
        return np.flatnonzero(self.labels != UNLABELLED)

    def apart_from(self, rows: Integers) -> Integers:
        """The labelled flashes whose epochs share no moment with those of `rows`."""
        taken_s = np.concatenate([[-np.inf], np.sort(self.clock_s[rows]), [np.inf]])
        after = np.searchsorted(taken_s, self.clock_s)
        gap_s = np.minimum(taken_s[after] - self.clock_s, self.clock_s - taken_s[after - 1])
        return np.flatnonzero((gap_s > self.epoch_s * (1 - 1e-6)) & (self.labels != UNLABELLED))

    def holding_out(self, test: Integers) -> Split:
        return Split(self.apart_from(test), test)

    def has_both_classes(self, rows: Integers) -> bool:
        return 0 < int(np.count_nonzero(self.labels[rows] == TARGET)) < len(rows)

    def blocks(self, rows: Integers, count: int, fewest_letters: int = 2) -> list[Integers]:
        """Up to `count` stretches of `rows`, with like numbers of the rarer class and both classes in each.

        Letters stay whole if there are at least `fewest_letters`.
        """
        letters = self.letters[rows]
        units = _stretches(np.where(letters == UNKNOWN, -1 - np.arange(len(rows)), letters))
        if len(np.unique(letters)) < fewest_letters:
            units = np.arange(len(rows))
        if units[-1] >= count:
            targets = self.labels[rows] == TARGET
            rare = np.bincount(units, targets if targets.mean() <= 0.5 else ~targets)
            middle = (np.cumsum(rare) - rare / 2) / max(rare.sum(), 1)
            units = np.minimum(middle * count, count - 1).astype(np.int64)[units]
        return self.grouped(rows, units)

    def grouped(self, rows: Integers, groups: Integers) -> list[Integers]:
        """`rows` by group. A group that lacks a class, and so has no AUC, joins its neighbour."""
        joined: list[Integers] = []
        waiting = rows[:0]
        for group in np.unique(groups):
            waiting = np.concatenate([waiting, rows[groups == group]])
            if self.has_both_classes(waiting):
                joined.append(np.sort(waiting))
                waiting = rows[:0]
        return [*joined[:-1], np.sort(np.concatenate([*joined[-1:], waiting]))]


def _stretches(values: Integers) -> Integers:
    """Number the runs of equal values, from 0."""
    return np.cumsum(np.diff(values, prepend=values[:1]) != 0)


def _contiguous(timeline: Timeline, evaluation: Evaluation) -> list[Split]:
    _require_enough(timeline, evaluation.folds)
    blocks = timeline.blocks(timeline.labelled, evaluation.folds)
    if len(blocks) < 2:  # the letters cannot be kept whole: only one of them holds both classes
        blocks = timeline.blocks(timeline.labelled, evaluation.folds, fewest_letters=len(timeline.labels))
    if len(blocks) < 2:
        raise InputError(
            "its targets and non-targets lie in separate stretches, so class is confounded with time. If the "
            "epochs were sorted by class, save them in the order of recording."
        )
    return [timeline.holding_out(block) for block in blocks]


def _shuffled(timeline: Timeline, evaluation: Evaluation) -> list[Split]:
    from sklearn.model_selection import StratifiedKFold

    _require_enough(timeline, evaluation.folds)
    rows = timeline.labelled
    folds = StratifiedKFold(evaluation.folds, shuffle=True, random_state=evaluation.seed)
    return [Split(rows[train], rows[test]) for train, test in folds.split(rows, timeline.labels[rows])]


def _leaving_out(kind: str) -> Callable[[Timeline, Evaluation], list[Split]]:
    def splits(timeline: Timeline, evaluation: Evaluation) -> list[Split]:
        rows = timeline.labelled
        groups = timeline.grouped(rows, getattr(timeline, kind)[rows])
        if len(groups) < 2:
            raise InputError(
                f'scheme "{evaluation.scheme}" needs at least two {evaluation.scheme} with targets and '
                'non-targets. Name them in the manifest, or set another "scheme" in the pipeline.'
            )
        return [timeline.holding_out(group) for group in groups]

    return splits


def _chronological(timeline: Timeline, evaluation: Evaluation) -> list[Split]:
    """Each step but the first is tested on a model of all that came before it."""
    if evaluation.step == "blocks":
        blocks = _contiguous(timeline, evaluation)
    else:
        blocks = SCHEMES[evaluation.step](timeline, evaluation.model_copy(update={"scheme": evaluation.step}))
    splits = [Split(block.train[block.train < block.test[0]], block.test) for block in blocks[1:]]
    if not (splits := [split for split in splits if timeline.has_both_classes(split.train)]):
        raise InputError('it has too few flashes to train on the past. Set another "scheme" in the pipeline.')
    return splits


def _all_tested(timeline: Timeline, evaluation: Evaluation) -> list[Split]:
    """Other subjects do the training."""
    return [Split(timeline.labelled[:0], timeline.labelled)]


SCHEMES: dict[str, Callable[[Timeline, Evaluation], list[Split]]] = {
    "contiguous": _contiguous,
    "shuffled": _shuffled,
    "letters": _leaving_out("letters"),
    "runs": _leaving_out("files"),
    "sessions": _leaving_out("sessions"),
    "subjects": _all_tested,
    "chronological": _chronological,
}


def make_folds(timeline: Timeline, evaluation: Evaluation) -> list[Split]:
    """Splits that test each labelled flash once, or all but the earliest if they are chronological."""
    return SCHEMES[evaluation.scheme](timeline, evaluation)


def _require_enough(timeline: Timeline, folds: int) -> None:
    nontargets, targets = np.bincount(timeline.labels[timeline.labelled], minlength=2)
    if min(targets, nontargets) < folds:
        raise InputError(
            f"its {targets} target and {nontargets} non-target flashes are too few for {folds} folds. "
            'Check "events" in the manifest, or lower "folds" in the pipeline.'
        )


def calibration_splits(timeline: Timeline, folds: list[Split]) -> list[Split]:
    """Splits that train on a part of a fold's training flashes, and so can score the rest of them.

    With enough folds, holding out two blocks of them at a time serves both blocks with one fit.
    """
    if len(folds) >= CALIBRATION_BLOCKS:
        parts = np.array_split(np.arange(len(folds)), CALIBRATION_BLOCKS)
        pairs = combinations([np.concatenate([folds[i].test for i in part]) for part in parts], 2)
        splits = [timeline.holding_out(np.sort(np.concatenate(pair))) for pair in pairs]
        return [split for split in splits if timeline.has_both_classes(split.train)]
    return [split for fold in folds for split in inner_splits(timeline, fold.train)]


def inner_splits(timeline: Timeline, rows: Integers) -> list[Split]:
    """A cross-validation of just these flashes."""
    count = CALIBRATION_BLOCKS - 1
    blocks = timeline.blocks(rows, count, count)
    splits = [Split(np.intersect1d(timeline.apart_from(block), rows), block) for block in blocks]
    return [split for split in splits if timeline.has_both_classes(split.train)]


def learning_splits(timeline: Timeline, size: int) -> list[Split]:
    """Train on `size` consecutive flashes, at the start, middle and end in turn, and test on the rest."""
    rows = timeline.labelled
    if size == 0:
        return [Split(rows[:0], rows)]
    if size > 0.9 * len(rows):
        return []
    windows = [
        rows[start : start + size] for start in np.linspace(0, len(rows) - size, PLACEMENTS, dtype=int)
    ]
    splits = [Split(window, timeline.apart_from(window)) for window in windows]
    return [s for s in splits if timeline.has_both_classes(s.train) and timeline.has_both_classes(s.test)]
