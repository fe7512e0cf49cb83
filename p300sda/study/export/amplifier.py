"""What BCI2000 will be given, and how long it will wait, as far as the recordings show it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from p300sda.errors import InputError
from p300sda.recordings import Preprocessing, Subject
from p300sda.recordings.epochs.channels import digital_rows, rows_of, with_names
from p300sda.recordings.epochs.preprocessing import BlockMeans
from p300sda.recordings.recording import Recording
from p300sda.study.export.parameters import SampleWeights, epoch_ms, longest_epoch_s

BLOCKS_PER_S = 20  # as in BCI2000's P300Classifier
SHORTEST_EPOCH_S = 0.4  # a shorter one ends before the P300 does


class Amplifier(NamedTuple):
    """What BCI2000 will be given, as one recording shows it."""

    rate_hz: float
    channels: list[str]  # in its order
    longest_epoch_s: float


@dataclass
class Amplifiers:
    """Those of a subject's recordings, which must agree."""

    subject: Subject
    found: list[Amplifier] = field(default_factory=list)

    def add(self, recording: Recording) -> None:
        if recording.is_epoched:
            raise InputError(
                "it holds ready-cut epochs, but BCI2000 scores the samples as its amplifier gives them. "
                "Export from the continuous recordings."
            )
        entry = self.subject.entry
        named = with_names(recording, entry.channel_names) if entry.channel_names else recording
        # BCI2000's own files hold just the amplifier's channels. Others may hold a clock or markers as well.
        added = () if recording.parameters else digital_rows(named)
        channels = [name for row, name in enumerate(named.names) if row not in added]
        rate_hz = recording.rate_hz or replace(recording, rate_hz=entry.rate_hz).rate
        self.found.append(Amplifier(rate_hz, channels, longest_epoch_s(recording.parameters, rate_hz)))
        if abs(rate_hz / self.found[0].rate_hz - 1) > 1e-3:
            raise InputError(
                f"it is sampled at {rate_hz:g} Hz and an earlier run at {self.found[0].rate_hz:g} Hz, but "
                'weights for BCI2000 fit one rate. Choose the runs with "runs" in the manifest.'
            )

    def numbers(self, names: list[str]) -> list[int]:
        """Of some channels, from 1."""
        first, *others = (rows_of(names, each.channels, '"channels" in the manifest') for each in self.found)
        if any(rows != first for rows in others):
            raise InputError(
                "its runs hold the channels in different orders, and BCI2000 is given them by number. Choose "
                'the runs of one order with "runs" in the manifest.'
            )
        return [row + 1 for row in first]


def block_means(asked: Preprocessing, amplifiers: list[Amplifier], shift_s: float) -> BlockMeans:
    """The pipeline's window in whole blocks. The default is shortened to what BCI2000 will wait for."""
    if not amplifiers:
        raise InputError("there is no recording.")
    rate_hz, longest_s = amplifiers[0].rate_hz, min(each.longest_epoch_s for each in amplifiers)
    length, first = math.ceil(rate_hz / BLOCKS_PER_S), max(0, round((asked.tmin_s + shift_s) * rate_hz))
    wanted = count = int(((asked.tmax_s + shift_s) * rate_hz - first) / length + 1e-9)
    while count > 0 and epoch_ms(first + count * length, rate_hz) > 1000 * longest_s + 1e-6:
        count -= 1
    if count < wanted and ("tmax_s" in asked.changed or longest_s - shift_s < SHORTEST_EPOCH_S):
        raise InputError(
            f"BCI2000 would refuse epochs of {asked.tmax_s:g} s: StimulusDuration, ISIMinDuration and "
            f'PostSequenceDuration add up to {longest_s:.3g} s in these files. Lower "tmax_s" in the '
            "pipeline, or record with a longer PostSequenceDuration."
        )
    if count < 4:
        raise InputError(
            'the epoch is too short to take out an offset and a slope. Raise "tmax_s" in the pipeline.'
        )
    return BlockMeans.of(length, rate_hz, first, count).model_copy(update={"reference": asked.reference})


def amplifier_notes(amplifiers: list[Amplifier], classifier: SampleWeights, unit: str) -> list[str]:
    notes = []
    if any(math.isinf(each.longest_epoch_s) for each in amplifiers):
        notes.append(
            "the recordings do not state BCI2000's settings. Check that its source gives the channels in "
            "this order, and that StimulusDuration, ISIMinDuration and PostSequenceDuration add up to "
            f"{classifier.epoch_ms} ms or more"
        )
    if unit != "uV":
        notes.append(
            "the recordings' unit is unknown. That changes no selection, if all channels have the same gain"
        )
    return notes
