"""Targets and non-targets that changed places. An AUC cannot show it, but a model is then wrong."""

import numpy as np

from p300sda.arrays import Integers
from p300sda.recordings.audit.sample import Sample
from p300sda.recordings.audit.separation import d_prime
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN
from p300sda.settings.wording import listed

_LEAST_Z = 5.0
_OPPOSITE = 0.5  # d', in the direction opposite to the other runs'


def reversed_labels(runs: list[RunEpochs], names: list[str], sample: Sample | None) -> str | None:
    """The fact that shows it, if any does."""
    counts = np.array([class_counts(run.labels) for run in runs])
    if ruled_out := [index for index, run in enumerate(runs) if _layout_reverses(run)]:
        return (
            f"in {listed([names[index] for index in ruled_out], 4)} the flashes labelled as targets "
            "share no item of the speller, and the non-targets do, so the labels are reversed"
        )
    (targets, nontargets), signs = counts.T, majorities(counts)
    if signs.max() > 0 > signs.min():
        odd, usual = signs.argmax(), signs.argmin()
        return (
            f"{names[odd]} has {targets[odd]} targets and {nontargets[odd]} non-targets, but "
            f"{names[usual]} has {targets[usual]} and {nontargets[usual]}, so the labels of one are reversed"
        )
    if sample and (opposed := _opposed_run(sample)) is not None:
        return (
            f"the response to targets in {names[opposed]} is the opposite of that in the other runs, so its "
            "labels or its polarity are reversed"
        )
    return None


def share_notes(runs: list[RunEpochs]) -> list[str]:
    targets, nontargets = np.sum([class_counts(run.labels) for run in runs], axis=0)
    if not targets > nontargets > 0:
        return []
    return [
        f"the labels look swapped: {targets} targets and {nontargets} non-targets, and AUC cannot show it. "
        'Check "events: target" in the manifest'
    ]


def class_counts(labels: Integers) -> tuple[int, int]:
    return int(np.sum(labels == TARGET)), int(np.sum(labels == NONTARGET))


def majorities(counts: Integers) -> Integers:
    """For each row of (targets, non-targets): 1 if clearly most are targets, -1 if non-targets, or else 0."""
    excess, total = counts[:, 0] - counts[:, 1], counts.sum(axis=1)
    # A file of one class is a way to store epochs, and a share near a half may fall on either side.
    is_clear = counts.all(axis=1) & (np.abs(excess) > np.maximum(3 * np.sqrt(total), total / 5))
    return np.sign(excess) * is_clear


def _layout_reverses(run: RunEpochs) -> bool:
    """Whether in some letter it is the non-targets, and not the targets, that all light one item."""
    if run.speller is None:
        return False
    lit, known = run.speller.lit, run.codes != UNKNOWN
    for letter in np.unique(run.letters):
        targets, nontargets = (
            [
                set(lit[code])
                for code in set(run.codes[known & (run.letters == letter) & (run.labels == label)])
            ]
            for label in (TARGET, NONTARGET)
        )
        if len(targets) > len(nontargets) > 0 and set.intersection(*nontargets).difference(*targets):
            return not set.intersection(*targets)
    return False


def _opposed_run(sample: Sample) -> int | None:
    """The run that the other runs' response scores worst, if it scores far below chance."""
    runs = sample.by_run
    if len(runs) < 2:
        return None
    inverse = np.linalg.inv(sample.classes.across_channels)
    # Without the epoch's mean, which drift decides.
    responses = {
        run: each.difference - each.difference.mean(axis=1, keepdims=True) for run, each in runs.items()
    }
    total = sum(responses[run] / each.chance for run, each in runs.items())
    z_by_run = {}
    for run, each in runs.items():
        weights = inverse @ (total - responses[run] / each.chance)
        separation = float(d_prime(np.tensordot(each.epochs, weights, 2), each.is_target))
        if separation < -max(_OPPOSITE, _LEAST_Z * np.sqrt(each.chance)):
            z_by_run[run] = separation / np.sqrt(each.chance)
    return min(z_by_run, key=z_by_run.__getitem__, default=None)
