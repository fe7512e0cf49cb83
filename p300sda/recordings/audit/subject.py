"""The audit of one subject's runs, before any fit."""

from dataclasses import dataclass

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings.audit.copies import find_copies, matter
from p300sda.recordings.audit.findings import refuse
from p300sda.recordings.audit.signature import Signature
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import NONTARGET, TARGET
from p300sda.settings.wording import listed

_OTHER_UNIT = 200  # runs whose amplitudes differ by this factor are not in one unit
_NOISY = 10  # times the median channel's amplitude


@dataclass(frozen=True)
class Audit:
    runs: list[RunEpochs]
    notes: tuple[str, ...]
    overruled: tuple[str, ...]
    signature: Signature


def audited(subject: Subject, runs: list[RunEpochs]) -> Audit:
    """`runs` have the same channels in the same order. A refusal does not name the subject."""
    for run in runs[1:]:
        _require_same_unit(run, runs[0])
    overruled = [f"{line} ({run.run.path.name})" for run in runs for line in run.overruled]
    signature = Signature.joined([Signature.of_run(run.run.path.name, run.data, run.times_s) for run in runs])
    if not subject.for_prediction and matter(copies := find_copies(signature), len(signature.sketches)):
        first, second = signature.names[[copies[0].earlier, copies[0].later]]
        fact = f"{first} and {second} hold the same recording, which would give a false AUC"
        overruled.append(refuse("copy", fact, 'Narrow "files".', subject.entry.overrule))
    return Audit(runs, (*_label_notes(runs), *_channel_notes(runs[0])), tuple(overruled), signature)


def _require_same_unit(run: RunEpochs, first: RunEpochs) -> None:
    if run.swings.any() and first.swings.any():
        ratio = np.median(run.swings[run.swings > 0]) / np.median(first.swings[first.swings > 0])
        if not 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
            raise InputError(
                f"{run.run.path.name} is {ratio:.3g} times as large as {first.run.path.name}, so it "
                'is in another unit or is not EEG. Convert it, or leave it out with "runs" in the manifest.'
            )


def _label_notes(runs: list[RunEpochs]) -> list[str]:
    targets, nontargets = (sum((run.labels == label).sum() for run in runs) for label in (TARGET, NONTARGET))
    if targets > nontargets > 0:
        return [
            f"the labels look swapped: {targets} targets and {nontargets} non-targets, and AUC cannot show "
            'it. Check "events: target" in the manifest'
        ]
    return []


def _channel_notes(run: RunEpochs) -> list[str]:
    notes, seen = [], dict[bytes, str]()
    for name, values in zip(
        run.channels, run.data[:: max(1, len(run.data) // 4)].swapaxes(0, 1), strict=True
    ):
        if values.any() and (twin := seen.setdefault(values.tobytes(), name)) != name:
            notes.append(f"channel {name} is a copy of {twin}")
    swings = run.swings
    if swings.any() and len(noisy := np.flatnonzero(swings > _NOISY * np.median(swings[swings > 0]))):
        names = listed([run.channels[row] for row in noisy])
        notes.append(
            f"channel {names} is over {_NOISY} times as large as the others, and may be broken (see "
            '"exclude_channels")'
        )
    return notes
