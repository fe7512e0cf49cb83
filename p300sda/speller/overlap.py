"""Letter decoding that allows for what neighbouring flashes do to each other's scores.

Under each candidate item, the known order of the flashes says which were targets, and so predicts the series
of scores: a target raises its own score, less so soon after another target, and spills into the overlapping
epochs around it. What is left is autoregressive noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.speller.spans import Spans

_SPILL_LAGS = (-3, -2, -1, 1, 2, 3, 4)  # flashes since a target; an epoch also holds the flashes after it
_NOISE_LAGS = (1, 2, 3, 4)
_RECOVERY = np.exp(-np.arange(12) / 2.5)  # a target's hold on one that comes 1, 2, ... flashes later
_RECOVERY_LAGS = range(1, len(_RECOVERY) + 1)
# Ridge penalties on a target's effect, on the two refractory effects and on the spill, which is slight.
_PENALTIES = np.array([0, 3, 3] + [1000] * len(_SPILL_LAGS))
_USUAL_EFFECTS = np.array([1, -0.3, -0.35])  # of a target and its two refractory terms
_NOISE_SHRINKAGE = 0.5
_GAIN_SD = 0.25  # attention makes all the responses of one letter larger or smaller
_OFFSET_SD = 0.2  # of all the scores of one letter, relative to their noise
_NOISE_FLASHES = 40  # beside a letter's own flashes, calibration's noise level counts as so many


@dataclass(frozen=True, eq=False)
class Overlap:
    baseline: Floats  # the score of a non-target
    effects: Floats  # of a target, of its refractory terms, and at each spill lag
    target_share: Floats
    autoregression: Floats
    variance: Floats  # of the noise's innovations

    def log_likelihoods(
        self, scores: Floats, lit: Booleans, onsets_s: Floats, spans: Spans | None = None
    ) -> Floats:
        """(spans, items): the evidence of one letter's scores for each item, against none being attended."""
        slots = _slots(onsets_s)
        # `_design @ effects`, less what it is with no item attended. Filters are quicker than the design.
        shares = np.column_stack([np.full(len(lit), self.target_share), lit])
        spilled = _filtered(shares, slots, _SPILL_LAGS, self.effects[3:])
        expected = _responses(lit, slots, self.effects[:3]) + spilled[:, 1:]
        series = np.column_stack([scores - self.baseline + spilled[:, 0], expected])
        white = (series - _filtered(series, slots, _NOISE_LAGS, self.autoregression)) / np.sqrt(self.variance)
        return _evidence(white[:, :1], white[:, 1:], spans or Spans.growing(len(scores)))


def _evidence(observed: Floats, predicted: Floats, spans: Spans) -> Floats:
    """The log Bayes factor of observed = gain * predicted + noise, against noise alone.

    The letter's gain, offset and noise level are integrated out, so that neither a weak letter, nor a drift,
    nor a burst of artefacts gives false confidence.
    """
    flashes = (spans.stops - spans.starts)[:, None]
    offset_share = _OFFSET_SD**2 / (1 + flashes * _OFFSET_SD**2)

    seen, expected = spans.sums(observed), spans.sums(predicted)
    energy = spans.sums(predicted**2) - offset_share * expected**2
    match = spans.sums(predicted * observed) - offset_share * expected * seen
    explained, log_widening = with_free_gain(match, energy)
    left = 1 - explained / (_NOISE_FLASHES + spans.sums(observed**2) - offset_share * seen**2)
    return -((flashes + _NOISE_FLASHES) * np.log(left) + log_widening) / 2


def with_free_gain(match: Floats, energy: Floats) -> tuple[Floats, Floats]:
    """The sum of squares that a prediction explains if its gain may vary, and the log of that freedom's cost.

    `match` is its product with what was observed and `energy` that with itself, for noise of variance 1.
    """
    widening = 1 + _GAIN_SD**2 * energy
    gain = ((1 + _GAIN_SD**2 * match) / widening).clip(0)  # a response upside down is no response
    return 2 * gain * match - gain**2 * energy - ((gain - 1) / _GAIN_SD) ** 2, np.log(widening)


def fit_overlap(scores: Floats, labels: Integers, letters: Integers, onsets_s: Floats) -> Overlap:
    """From out-of-fold scores and their 0/1 labels, in recording order. Onsets may be NaN."""
    slots = _slots(onsets_s, letters)
    share = labels.mean()
    design = _design(labels[:, None] == 1, slots, share)[:, 0]
    centred = design - design.mean(axis=0)
    effects = np.linalg.solve(centred.T @ centred + np.diag(_PENALTIES), centred.T @ scores)
    residuals = scores - design @ effects
    baseline = residuals.mean()
    residuals -= baseline
    past = _lagged(residuals, slots, _NOISE_LAGS).T
    autoregression = _NOISE_SHRINKAGE * np.linalg.lstsq(past, residuals)[0]
    spread = scores.std() or 1.0
    variance = max(np.var(residuals - past @ autoregression), (1e-3 * spread) ** 2)
    if scores[labels == 1].mean() <= scores[labels == 0].mean() or effects[0] <= 0:
        # Scores no better than chance still rank the items, with next to no confidence.
        effects = 1e-3 * spread * np.eye(len(effects))[0]
    return Overlap(np.array(baseline), effects, np.array(share), autoregression, np.array(variance))


def usual_responses(lit: Booleans, onsets_s: Floats) -> Floats:
    """(flashes, items): the size of each flash's response in a typical user, were each item attended."""
    return _responses(lit, _slots(onsets_s), _USUAL_EFFECTS).clip(0)


def _responses(lit: Booleans, slots: Integers, effects: Floats) -> Floats:
    """(flashes, items), from the effect of a target and its two refractory effects."""
    own, next_to, recovering = effects
    holds = recovering * _RECOVERY + next_to * (np.arange(len(_RECOVERY)) == 0)
    return lit * (own + _filtered(lit.astype(np.float64), slots, _RECOVERY_LAGS, holds))


def _slots(onsets_s: Floats, letters: Integers | None = None) -> Integers:
    """Each flash's place in a regular stream, where a lost flash or a rest leaves empty places."""
    apart = len(_RECOVERY) + 1
    gaps_s = np.diff(onsets_s)
    usual_s = np.median(gaps_s[gaps_s > 0]) if np.any(gaps_s > 0) else 1.0
    steps = np.fmax(np.rint(gaps_s / usual_s), 1).clip(max=apart)  # 1 for an onset that is NaN
    steps[gaps_s < 0] = apart  # a new file
    if letters is not None:
        steps[np.diff(letters) != 0] = apart
    return np.concatenate([[0], np.cumsum(steps)]).astype(np.int64)


def _lagged(values: Floats, slots: Integers, lags: Sequence[int]) -> Floats:
    """(lags, flashes, ...): the values so many places before each flash; 0 where there is no flash."""
    reach = max(map(abs, lags))
    stream = np.zeros((slots[-1] + 2 * reach + 1, *values.shape[1:]))
    stream[slots + reach] = values
    return stream.take(slots + reach - np.array(lags)[:, None], axis=0)


def _design(targets: Booleans, slots: Integers, target_share: Floats) -> Floats:
    """(flashes, items, effects): what each effect is multiplied by, if each item were the one attended."""
    now = targets.astype(np.float64)
    before = _lagged(now, slots, _RECOVERY_LAGS)
    fatigue = np.tensordot(_RECOVERY, before, 1)
    return np.stack(
        [now, now * before[0], now * fatigue, *_lagged(now - target_share, slots, _SPILL_LAGS)], axis=-1
    )


def _filtered(values: Floats, slots: Integers, lags: Sequence[int], weights: Floats) -> Floats:
    """The weighted sum of what `_lagged` gives."""
    return (weights @ _lagged(values, slots, lags).reshape(len(lags), -1)).reshape(values.shape)
