"""What becomes of a subject who repeats another of the data set, or whose labels are theirs reversed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings import Subject, Trials
from p300sda.recordings.audit.findings import Finding, refuse
from p300sda.recordings.audit.labels import class_counts, majorities
from p300sda.recordings.audit.signature import Signature
from p300sda.study.audit.copies import ADVICE, copies_between


class Evidence(NamedTuple):
    """All that a subject is compared by. A results folder keeps it."""

    subject: Subject
    signature: Signature
    counts: tuple[int, int]  # targets, non-targets

    @classmethod
    def of(cls, subject: Subject, trials: Trials) -> Self:
        assert trials.signature is not None
        return cls(subject, trials.signature, class_counts(trials.flashes["label"].to_numpy()))


class Verdict(NamedTuple):
    subject: Subject
    refused: bool  # else the manifest overrules the finding
    text: str

    @classmethod
    def of(cls, subject: Subject, finding: Finding, fact: str, advice: str) -> Self:
        try:
            return cls(subject, False, refuse(finding, fact, advice, subject.entry.overrule))
        except InputError as error:
            return cls(subject, True, str(error))


def judge_subjects(evidence: Iterable[Evidence]) -> Iterator[Verdict]:
    """Each against the others of its data set. One subject may get several verdicts."""
    by_dataset = defaultdict(list)
    for each in evidence:
        by_dataset[each.subject.dataset].append(each)
    for members in by_dataset.values():
        yield from _reversed_labels(members)
        yield from _copies(members)


def _reversed_labels(members: Sequence[Evidence]) -> Iterator[Verdict]:
    """By the counts alone: two sound subjects' responses can be nearly each other's opposite."""
    signs = majorities(np.array([each.counts for each in members]))
    usual = members[int(signs.argmin())]
    for (subject, _, (targets, nontargets)), sign in zip(members, signs, strict=True):
        if sign > 0 > signs.min():
            fact = (
                f"it has {targets} targets and {nontargets} non-targets, but subject {usual.subject.name} "
                f"has {usual.counts[0]} and {usual.counts[1]}, so its labels are reversed, and its ERP would "
                "have the wrong sign"
            )
            yield Verdict.of(subject, "reversed_labels", fact, 'Check its "events: target" and "nontarget".')


def _copies(members: Sequence[Evidence]) -> Iterator[Verdict]:
    facts = copies_between({each.subject.name: each.signature for each in members})
    for subject, *_ in members:
        if subject.name in facts:
            yield Verdict.of(subject, "copy", facts[subject.name], ADVICE)
