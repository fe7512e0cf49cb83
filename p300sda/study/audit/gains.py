"""A subject whose gain is not the others'. It matters only where one model is fitted to them all."""

from collections.abc import Iterator, Sequence
from statistics import median_high

from p300sda.models.matching import OTHER_UNIT
from p300sda.recordings import Subject
from p300sda.study.audit.verdicts import Verdict


def judge_gains(amplitudes: Sequence[tuple[Subject, float]]) -> Iterator[Verdict]:
    usual = median_high([amplitude for _, amplitude in amplitudes] or [1.0])
    for subject, amplitude in amplitudes:
        if not 1 / OTHER_UNIT < (ratio := amplitude / usual) < OTHER_UNIT:
            fact = f"its EEG is {ratio:.3g} times as large as the usual subject's, so no one model fits both"
            yield Verdict.of(subject, "gain", fact, 'Set its "unit", or list it under "exclude_subjects".')
