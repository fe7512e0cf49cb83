"""Judge all selections again, by what they show together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, logit

from p300sda.arrays import Floats
from p300sda.speller.adaptive.background import Background
from p300sda.speller.adaptive.expectation import Expectation
from p300sda.speller.adaptive.record import Record
from p300sda.speller.adaptive.search import Belief, Step, search
from p300sda.speller.adaptive.settled import Settled
from p300sda.speller.language import Context

_INDEPENDENCE = 0.9  # overlapping epochs and drift make a flash count for less than one
# Until it has the response, the search would rather take every selection for idle, and so never get it.
# So it doubts idleness, which is judged afterwards, by the response that it found.
_SEARCH_IDLE_LOG_ODDS = -6.0
_SILENT_LOG_ODDS = -11.0  # of a user with no response at all. A weak response first looks like none
_LEAST_IDLE_SHARE = 0.05  # a long spell of attention does not rule idleness out
_ATTENDED_BEFOREHAND = 3  # selections


class Learnt(NamedTuple):
    weights: Floats  # (channels, times): they give a raw flash's log-odds, but for a constant
    gap: float  # that they put between targets and the rest
    context: Context  # before the last selection


def revise(
    settled: Settled,
    searched: Sequence[Record],
    background: Background,
    expectation: Expectation,
    detect_idle: bool,
) -> Learnt:
    """Update the records. The last of the searched ones is new."""
    scale = _INDEPENDENCE / np.sqrt(background.level)

    def white_sum(lessons: Sequence[tuple[Floats | float, float]]) -> tuple[Floats, float]:
        contrast = np.zeros_like(expectation.mean) + sum(contrast for contrast, _ in lessons)
        return scale * background.white(contrast), _INDEPENDENCE * sum(size for _, size in lessons)

    old_contrast, old_size = white_sum([(settled.contrast, settled.size)])
    contrast, size = white_sum([each.lesson() for each in searched[:-1]])
    expectation = expectation.shaped_by(old_contrast + contrast, old_size + size, background.strong)
    belief = Belief(expectation.coordinates(expectation.mean), expectation.variances)
    belief = belief.after(expectation.coordinates(old_contrast), old_size)
    white = scale * expectation.coordinates(background.white(np.array([each.contrasts for each in searched])))
    steps = [
        Step(contrasts, _INDEPENDENCE * each.sizes, each.new_word, each.idle)
        for contrasts, each in zip(white, searched, strict=True)
    ]
    found = search(belief, settled.context, steps, _SEARCH_IDLE_LOG_ODDS if detect_idle else -np.inf)

    contrasts = np.einsum("li,lif->lf", found.shares, white)
    sizes = np.sum(found.shares * [step.sizes for step in steps], axis=1, keepdims=True)
    by_others = belief.after(contrasts.sum(axis=0) - contrasts, sizes.sum() - sizes).mean
    for record, step, response in zip(searched, steps, by_others, strict=True):
        record.judge(step.contrasts @ response, step.sizes * (response @ response))
    idle_share = _idle_share(searched) if detect_idle else 0.0
    silence = float(expit(_SILENT_LOG_ODDS - found.evidence)) if detect_idle else 0.0
    for record in searched:
        record.idle_share, record.silence = idle_share, silence

    attended = [not record.idle for record in searched]
    response = belief.after(contrasts[attended].sum(axis=0), sizes[attended].sum()).mean
    weights = scale * background.filter_for(expectation.response_at(response))
    gap = _INDEPENDENCE * float(response @ response)
    settled.revise(weights, gap, silence)
    return Learnt(weights, gap, _read(searched, found.shares, settled.context))


def _idle_share(records: Sequence[Record]) -> float:
    """Idleness is as probable beforehand as it has lately been frequent, which EM finds."""
    attention, share = np.array([record.attention for record in records]), _LEAST_IDLE_SHARE
    for _ in range(5):
        idle = expit(logit(share) - attention).sum()
        share = max(idle / (len(records) + _ATTENDED_BEFOREHAND), _LEAST_IDLE_SHARE)
    return float(share)


def _read(records: Sequence[Record], shares: Floats, context: Context) -> Context:
    """Give the records what the search found. Returns the context before the last one.

    The search follows few texts, and so overstates how sure the earlier selections are. Its verdict on each
    is mixed with that of the selection's own evidence, after the text before it.
    """
    for record, found in zip(records, shares, strict=True):
        before = context.new_word() if record.new_word else context
        alone = log_softmax(record.evidence + before.log_prior)
        with np.errstate(divide="ignore"):
            mixed = np.logaddexp(np.log(found), alone + np.log(1e-9 if record is records[-1] else 0.5))
        record.log_prior = mixed - record.evidence
        context = record.following(context)
    return before
