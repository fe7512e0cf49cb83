"""What becomes of subjects who share their EEG with another of the same data set."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from p300sda.errors import InputError
from p300sda.recordings import Subject
from p300sda.recordings.audit.findings import refuse
from p300sda.recordings.audit.signature import Signature
from p300sda.study.audit.copies import ADVICE, copies_between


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
            subject = members[name][0]
            try:
                yield Verdict(subject, False, refuse("copy", fact, ADVICE, subject.entry.overrule))
            except InputError as error:
                yield Verdict(subject, True, str(error))
