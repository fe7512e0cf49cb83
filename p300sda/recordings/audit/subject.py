"""The audit of one subject's runs, before any fit."""

from dataclasses import dataclass, replace

import numpy as np

from p300sda.recordings.audit import amplitudes
from p300sda.recordings.audit.copies import find_copies, has_twins, matter
from p300sda.recordings.audit.findings import Finding, refuse
from p300sda.recordings.audit.labels import reversed_labels, share_notes
from p300sda.recordings.audit.leaks.signs import Leak, find_leak
from p300sda.recordings.audit.references import changed_reference, is_average_referenced
from p300sda.recordings.audit.sample import Sample
from p300sda.recordings.audit.signature import Signature
from p300sda.recordings.audit.timing import timing_notes
from p300sda.recordings.epochs.cutting import USED
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.subject import Subject
from p300sda.settings.wording import listed


@dataclass(frozen=True)
class Audit:
    runs: list[RunEpochs]  # less any channel that carries the label
    notes: tuple[str, ...]
    overruled: tuple[str, ...]
    signature: Signature


def audited(subject: Subject, runs: list[RunEpochs]) -> Audit:
    """`runs` have the same channels in the same order. A refusal does not name the subject.

    Nothing is learnt from a recording for prediction, so in one neither a copy nor a leak is a fault.
    """
    auditor = _Auditor(subject, runs)
    if not subject.for_prediction:
        auditor.check_leaks()  # first, as a leak would make other EEG look alike
    signature = Signature.joined(
        [
            Signature.of_run(name, run.data, run.times_s)
            for name, run in zip(auditor.names, auditor.runs, strict=True)
        ]
    )
    if not subject.for_prediction:
        auditor.check_copies(signature)
    auditor.check_amplitudes()
    auditor.check_references()
    auditor.check_labels()
    return Audit(auditor.runs, tuple(auditor.notes), tuple(auditor.overruled), signature)


class _Auditor:
    def __init__(self, subject: Subject, runs: list[RunEpochs]) -> None:
        self.overrule = subject.entry.overrule
        self.runs, self.names, self.sample = runs, [each.run.label for each in runs], Sample.of(runs)
        self.notes: list[str] = []
        self.overruled = [
            f"{line} ({name})" for name, run in zip(self.names, runs, strict=True) for line in run.overruled
        ]

    def refuse(self, finding: Finding, fact: str, advice: str) -> None:
        self.overruled.append(refuse(finding, fact, advice, self.overrule))

    def check_leaks(self) -> None:
        n_channels = len(self.runs[0].channels)
        while self.sample and (leak := find_leak(self.sample)):
            fact = self._leak_fact(leak, self.sample.channels)
            if "leak" in self.overrule or not self._can_leave_out(leak, n_channels):
                advice = (
                    'List its source under "exclude_channels". Crosstalk in the EEG itself '
                    'is avoided only by epochs that start after it ("tmin_s" in the pipeline).'
                )
                lag = ' If the markers lag the flashes, set "events: shift_s".' * leak.may_be_lag
                self.refuse("leak", f"{fact}, so the AUC would not be the brain's", advice + lag)
                return
            self.notes.append(f'{fact}, so that is no EEG, and was left out ("overrule: [leak]" keeps it)')
            self.sample = self.sample.without(leak.channels)
            self.runs = [_in_channels(run, self.sample.channels) for run in self.runs]

    def _leak_fact(self, leak: Leak, channels: list[str]) -> str:
        named = [name for name, has_it in zip(channels, leak.channels, strict=True) if has_it]
        where = f"channel {listed(named, 12)}" if 0 < len(named) < len(channels) else "all channels together"
        run = f" of {self.names[leak.run]}" if leak.run is not None else ""
        return f"the labels show in {where}{run} {leak.sign}"

    def _can_leave_out(self, leak: Leak, n_channels: int) -> bool:
        """What most channels have, the rest have faintly. An average reference gives it to all."""
        is_minority = leak.channels.any() and np.sum(~leak.channels) >= n_channels / 2
        return bool(is_minority) and leak.is_certain and not any(map(is_average_referenced, self.runs))

    def check_copies(self, signature: Signature) -> None:
        if matter(copies := find_copies(signature), len(signature.sketches)):
            copy = max(copies, key=lambda copy: copy.n_flashes)
            first, second = self.names[copy.earlier], self.names[copy.later]
            if copy.earlier == copy.later:
                fact, advice = f"{first} holds the same EEG twice", "Save it without the repeated part."
            else:
                fact = f"{first} and {second} hold the same recording"
                advice = 'Leave one out with "files" or "runs".'
            self.refuse(
                "copy", f"{fact} (at least {copy.n_flashes} flashes), which would give a false AUC", advice
            )
            return
        for name, run in zip(self.names, self.runs, strict=True):
            if run.arrived_as_epochs and has_twins(run.data, run.labels[run.fate == USED], run.times_s):
                fact = f"many epochs of {name} nearly repeat others, which would give a false AUC"
                self.refuse("copy", fact, "Save only the epochs that were recorded, with no augmentation.")

    def check_amplitudes(self) -> None:
        change = amplitudes.largest_gain_change(self.runs, self.names)
        if change and change.least_ratio >= amplitudes.GAIN_REFUSED:
            advice = 'Convert the files to one unit and gain, or leave some out with "runs".'
            self.refuse(
                "gain", f"{change.fact}, so the gain or the unit changed, and no one model fits both", advice
            )
        elif change and change.least_ratio >= amplitudes.GAIN_NAMED:
            self.notes.append(f"{change.fact}: the gain may have changed")
        self.runs = [_with_own_notes(run) for run in self.runs]

    def check_references(self) -> None:
        if change := changed_reference(self.runs, self.names):
            fact, reference = change
            advice = f'Set "preprocessing: reference: {reference}" in the pipeline.'
            self.refuse("reference", f"{fact}, so no one model fits both", advice)

    def check_labels(self) -> None:
        if fact := reversed_labels(self.runs, self.names, self.sample):
            advice = 'Check "events: target" and "nontarget", or leave that recording out with "runs".'
            self.refuse("reversed_labels", fact, advice)
        self.notes += share_notes(self.runs)
        if self.sample:
            self.notes += timing_notes(self.sample)


def _in_channels(run: RunEpochs, channels: list[str]) -> RunEpochs:
    rows = [run.channels.index(name) for name in channels]
    positions = {name: place for name, place in run.positions.items() if name in channels}
    return replace(
        run, data=run.data[:, rows], swings=run.swings[rows], channels=channels, positions=positions
    )


def _with_own_notes(run: RunEpochs) -> RunEpochs:
    run = replace(run, notes=[*run.notes, *amplitudes.channel_notes(run)])
    if not amplitudes.has_impossible_amplitude(run):
        return run
    size = "small" if amplitudes.usual_swing(run.swings) < 1 else "large"
    note = f'the amplitude is far too {size} for EEG, so no figure is given in microvolts (see "unit")'
    return replace(run, unit="a.u.", notes=[*run.notes, note])
