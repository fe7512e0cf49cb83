"""What becomes of a subject who repeats another of the data set, or would mislead the others' models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from p300sda.errors import InputError
from p300sda.models.matching import OTHER_UNIT
from p300sda.recordings import Subject
from p300sda.recordings.audit.findings import Finding, refuse
from p300sda.recordings.audit.signature import Signature
from p300sda.study.audit.copies import ADVICE, copies_between

_REVERSED_SHARE = 0.6  # of targets. A share near a half may fall on either side


class Verdict(NamedTuple):
    subject: Subject
    refused: bool  # else the manifest overrules the finding
    text: str


def judge_copies(signed: Iterable[tuple[Subject, Signature]]) -> Iterator[Verdict]:
    by_dataset: dict[str, dict[str, tuple[Subject, Signature]]] = defaultdict(dict)
    for subject, signature in signed:
        by_dataset[subject.dataset][subject.name] = subject, signature
    for members in by_dataset.values():
        for name, fact in copies_between({name: each for name, (_, each) in members.items()}).items():
            yield _verdict(members[name][0], "copy", fact, ADVICE)


class Lender(NamedTuple):
    subject: Subject
    target_share: float
    amplitude: float


def judge_lenders(lenders: Sequence[Lender], lend_trials: bool) -> Iterator[Verdict]:
    """A prior has no unit, so amplitudes matter only where the trials themselves are lent."""
    if not lenders:
        return
    least_share = min(each.target_share for each in lenders)
    amplitudes = sorted(each.amplitude for each in lenders)
    usual_amplitude = amplitudes[len(amplitudes) // 2]
    for subject, share, amplitude in lenders:
        if share > _REVERSED_SHARE and least_share < 1 - _REVERSED_SHARE:
            fact = (
                f"{share:.0%} of its flashes are targets, unlike other subjects', so its labels are reversed"
            )
            yield _verdict(subject, "reversed_labels", fact, 'Check its "events: target" and "nontarget".')
        if lend_trials and not 1 / OTHER_UNIT < (ratio := amplitude / usual_amplitude) < OTHER_UNIT:
            fact = f"its EEG is {ratio:.3g} times as large as the usual subject's, so no one model fits both"
            yield _verdict(subject, "gain", fact, 'Set its "unit", or list it under "exclude_subjects".')


def _verdict(subject: Subject, finding: Finding, fact: str, advice: str) -> Verdict:
    try:
        return Verdict(subject, False, refuse(finding, fact, advice, subject.entry.overrule))
    except InputError as error:
        return Verdict(subject, True, str(error))
