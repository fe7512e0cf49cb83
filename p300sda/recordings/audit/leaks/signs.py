"""Channels that carry the label by another way than the brain: a trigger, a photodiode, or their crosstalk.

Any of four signs gives a leak away: a separation of single flashes that is too good for one channel, an edge
in the unfiltered signal, a separation at the flash's onset, and one in a channel that is not on the head.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans
from p300sda.recordings.audit.sample import Sample
from p300sda.recordings.audit.separation import Classes, apart, beyond_chance, d_prime
from p300sda.recordings.names import channel_key

_ONSET_S = 0.05
_SMEAR_S = 0.1  # a low-pass spreads an edge so far into the epoch
_PERFECT = 8.0  # one channel's d'. Those of real subjects reach about 2
_NEARLY_PERFECT = 4.0  # an AUC of 0.998
_AT_ONSET = 0.75  # d' of all channels together. Real subjects reach about 0.3
_ONSET_SHARE = 0.6  # of the largest d' in the epoch, as filters and overlap bring some of that to the onset
_UNRELATED, _RELATED = 0.3, 0.5  # a channel's correlation with the others
_TELLING = 0.8  # d' of a channel that is not on the head


@dataclass(frozen=True)
class Leak:
    sign: str  # completes "the labels show ..."
    channels: Booleans  # those known to have it; none if it is spread over them
    run: int | None = None  # if it was found in one run by itself
    may_be_lag: bool = False
    is_certain: bool = True  # enough to leave the channels out unasked


def find_leak(sample: Sample) -> Leak | None:
    """The first that shows. With its channels left out, the sample may show another."""
    return next((leak for find in (_too_good, _edges, _at_onset, _unrelated) for leak in find(sample)), None)


def _too_good(sample: Sample) -> Iterator[Leak]:
    classes = sample.classes
    scores = classes.channel_scores()
    for run, rows in [(None, slice(None)), *sample.rows_by_run.items()]:
        is_target = classes.is_target[rows]
        separations = d_prime(scores[rows], is_target)
        doubt = 1 + 1 / np.sqrt(min(is_target.sum(), (~is_target).sum()))  # about two standard errors
        if (channels := (separations > _PERFECT * doubt) | apart(separations, _NEARLY_PERFECT * doubt)).any():
            yield Leak("in single flashes, nearly perfectly", channels, run)


def _edges(sample: Sample) -> Iterator[Leak]:
    keys = [channel_key(name) for name in sample.channels]
    from_s, to_s = sample.times_s[0] - _SMEAR_S, sample.times_s[-1] + _SMEAR_S
    for run, contrast in sample.contrasts.items():
        for edge in contrast.edges:
            times_s = edge.times_s[(from_s <= edge.times_s) & (edge.times_s <= to_s)]
            channels = np.isin(keys, [channel_key(name) for name in edge.channels])
            if len(times_s) and (channels.any() or not edge.channels):
                sign = (
                    f"as a step {1000 * times_s[0]:.0f} ms from the flash, sharper than any wave of a brain"
                )
                yield Leak(sign, channels, run)


def _at_onset(sample: Sample) -> Iterator[Leak]:
    early = sample.times_s < _ONSET_S
    if not early.any():
        return
    inverse = np.linalg.inv(sample.classes.across_channels)
    for run, classes in [(None, sample.classes), *sample.by_run.items()]:
        # A first look with all runs' noise, which spares most runs an estimate of their own.
        squares = np.sum(inverse @ classes.difference[:, early] * classes.difference[:, early], axis=0)
        if not beyond_chance(squares.max() / classes.chance, len(inverse), odds=50):
            continue
        if classes.by_time[early].max() > max(_AT_ONSET, _ONSET_SHARE * classes.by_time.max()):
            channels = apart(classes.by_feature[:, early].max(axis=1), _AT_ONSET)
            if not sample.differs_before_flash:  # or the markers lag, which is named elsewhere
                sign = "at the flash's onset, sooner than a brain responds"
                is_certain = _others_respond(sample.classes, channels)
                yield Leak(sign, channels, run, may_be_lag=True, is_certain=is_certain)


def _unrelated(sample: Sample) -> Iterator[Leak]:
    """Electrodes on one head share much of their noise. A button, or a microphone, shares none of it."""
    classes, covariance = sample.classes, sample.classes.across_channels
    # With the best mixture of the others: under an average reference, no single one need resemble a channel.
    correlations = np.sqrt(
        np.clip(1 - 1 / (covariance.diagonal() * np.linalg.inv(covariance).diagonal()), 0, 1)
    )
    suspects = correlations < _UNRELATED
    if suspects.any() and np.sum(correlations > _RELATED) >= max(3, len(correlations) / 2):
        epochs = classes.epochs[:, suspects]
        for view in (epochs, np.abs(epochs)):  # a tone shows only in its size
            separations = d_prime(Classes(view, classes.is_target).channel_scores(), classes.is_target)
            channels = suspects.copy()
            channels[suspects] = separations > max(_TELLING, 6 * np.sqrt(classes.chance))
            if channels.any():
                is_certain = _others_respond(classes, channels)
                yield Leak("though it shares nothing else with the EEG", channels, is_certain=is_certain)


def _others_respond(classes: Classes, channels: Booleans) -> bool:
    """If none does, these may be the only channels that see the brain's response."""
    return classes.without(channels).differ(odds=50)
