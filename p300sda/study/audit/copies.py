"""The same EEG under two subjects' names."""

from collections import defaultdict
from collections.abc import Mapping

from p300sda.recordings.audit.copies import Copy, find_copies, matter
from p300sda.recordings.audit.signature import Signature

ADVICE = 'Leave the wrong one out with "runs" or "exclude_subjects".'


def copies_between(signatures: Mapping[str, Signature]) -> dict[str, str]:
    """The subjects that share EEG, each with the fact. Nothing shows whose it is, so both are named."""
    if len(signatures) < 2:
        return {}
    whole = Signature.joined(list(signatures.values()))
    owners = [name for name, signature in signatures.items() for _ in signature.sizes]
    shared: dict[tuple[str, str], list[Copy]] = defaultdict(list)
    for copy in find_copies(whole):
        if owners[copy.earlier] != owners[copy.later]:
            shared[owners[copy.earlier], owners[copy.later]].append(copy)
    facts: dict[str, str] = {}
    for pair, copies in shared.items():
        if matter(copies, min(len(signatures[name].sketches) for name in pair)):
            copy = max(copies, key=lambda copy: copy.n_flashes)
            first, second = (
                f"{whole.names[run]} of subject {owners[run]}" for run in (copy.earlier, copy.later)
            )
            for name in pair:
                facts.setdefault(
                    name,
                    f"{first} and {second} hold the same EEG (at least {copy.n_flashes} flashes), so one "
                    "person would count twice, or be tested on what was trained on",
                )
    return facts
