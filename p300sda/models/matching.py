"""What a model's training recordings were like, and how a new one is matched to them or refused."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field, field_validator

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.models.letters import find_letters
from p300sda.recordings import Subject
from p300sda.recordings.audit.amplitudes import usual_swing
from p300sda.recordings.epochs.channels import with_names
from p300sda.recordings.manifest.patterns import fields_in
from p300sda.recordings.names import channel_key
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import Speller, Trials
from p300sda.settings.validation import Positive, Settings
from p300sda.settings.wording import listed
from p300sda.speller.calibration import Calibration
from p300sda.speller.decoding import decode
from p300sda.speller.language import first_context
from p300sda.speller.letter import Letter

# Ratios of a new recording's amplitude to the training one's
UNUSUAL_AMPLITUDE = 2.5
OTHER_UNIT = 8
_SURE = 0.99


class Stated(NamedTuple):
    """What one file says of itself, before the manifest has its say."""

    n_channels: int
    renamed: dict[str, str] | None  # the manifest's names, by the keys of its own. None if it names nothing
    speller: Speller | None


@dataclass
class Witness:
    """Passed to loading as `adapt`, it notes what each file states."""

    channel_names: Sequence[str]  # the manifest's
    stated: tuple[Stated, ...] = ()

    def __call__(self, recording: Recording) -> Recording:
        renamed: dict[str, str] | None = None if recording.channels is None else {}
        if recording.channels and self.channel_names:
            given = with_names(recording, self.channel_names).names
            renamed = dict(zip(map(channel_key, recording.names), given, strict=True))
        self.stated += (Stated(len(recording.names), renamed, recording.speller),)
        return recording


class Origin(Settings):
    """The training recordings, as far as a new one must be like them. Version 1 kept only `swing`."""

    swing: Positive  # see `swing_of`
    roughness: Positive | None = None
    level: float | None = None  # the typical size of an epoch's mean
    unit: str | None = None
    arrived_as_epochs: bool | None = None
    speller: Speller | None = None  # as it was used
    letter_flashes: int | None = Field(default=None, ge=1)  # in the longest letter
    stated_spellers: tuple[Speller | None, ...] = ()
    renamed: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    unnamed_counts: tuple[int, ...] = ()  # of channels, in the files that named none
    patterns: tuple[str, ...] = ()  # of the files' paths

    @field_validator("speller")
    @classmethod
    def _lights_its_items(cls, speller: Speller | None) -> Speller | None:
        if speller and not {*chain(*speller.lit.values()), 0} <= set(range(len(speller.items))):
            raise ValueError("the speller lights items that it does not have")
        return speller

    @classmethod
    def of(cls, trials: Trials, subject: Subject, stated: Sequence[Stated]) -> Origin:
        speller = trials.speller
        return cls(
            swing=swing_of(trials.data),
            roughness=float(np.median(roughness_of(trials.data))) or None,
            level=_level_of(trials.data),
            unit=trials.unit,
            arrived_as_epochs=trials.arrived_as_epochs,
            # Where the groups change from flash to flash, the codes mean nothing in another recording.
            speller=replace(speller, lit={}) if speller and speller.sequence_length else speller,
            letter_flashes=max((len(letter.rows) for letter in find_letters(trials)), default=None),
            stated_spellers=tuple(
                {repr(each.speller and vars(each.speller)): each.speller for each in stated}.values()
            ),
            renamed={own: new for each in stated for own, new in (each.renamed or {}).items()},
            unnamed_counts=tuple(sorted({each.n_channels for each in stated if each.renamed is None})),
            patterns=tuple(pattern for pattern in subject.entry.files if not Path(pattern).is_absolute()),
        )

    def names_for(self, own: Sequence[str]) -> list[str]:
        """The manifest's names for a new recording's channels, if these bear the training files' own."""
        keys = [channel_key(name) for name in own]
        known = sum(key in self.renamed for key in keys)
        named_already = len(set(keys) & {channel_key(name) for name in self.renamed.values()})
        if known < named_already:
            return list(own)
        return [self.renamed.get(key, name) for key, name in zip(keys, own, strict=True)]

    def named(self, recording: Recording, channel_names: Sequence[str]) -> Recording:
        """A file that names its channels is matched by those names, and never by their positions."""
        count = len(recording.names)
        if recording.channels is None:
            if self.unnamed_counts and count not in self.unnamed_counts and not channel_names:
                raise InputError(
                    f"it has {count} channels and the training files had {listed(self.unnamed_counts)}, and "
                    'as neither names them, they cannot be matched. Set "channel_names" for both.'
                )
            return recording
        if channel_names and not self.renamed and _are_positions(recording.names, len(channel_names)):
            return with_names(recording, channel_names)
        return with_names(recording, self.names_for(recording.names)) if self.renamed else recording

    def numbered(self, subject: Subject) -> Subject:
        """New files with the sessions and runs that the training manifest would give them."""
        for pattern in self.patterns:
            tails = ["/".join(run.path.absolute().parts[-pattern.count("/") - 1 :]) for run in subject.runs]
            found = [fields for tail in tails if (fields := fields_in(tail, pattern)) is not None]
            names = [(fields.get("session", "1"), fields.get("run", "1")) for fields in found]
            if len(set(names)) == len(subject.runs):
                runs = [
                    replace(run, session=at[0], run=at[1])
                    for run, at in zip(subject.runs, names, strict=True)
                ]
                return replace(subject, runs=tuple(runs))
        return subject

    def require_same_speller(self, used: Speller | None, stated: Sequence[Stated]) -> None:
        """The training manifest's speller overrode what its files stated. Another statement is news."""
        for speller in (each.speller for each in stated):
            if self.stated_spellers and used and speller not in (None, used, *self.stated_spellers):
                assert speller is not None
                raise InputError(
                    f"it states a speller of its own ({listed(speller.items, 6)}), which is neither that of "
                    f"the training files nor of their manifest ({listed(used.items, 6)}). Set or omit "
                    '"speller" in a manifest for it.'
                )

    def require_single_letters(
        self, trials: Trials, letters: Sequence[Letter], scores: Floats, calibration: Calibration
    ) -> None:
        """With no labels and no pauses, several letters look like one. Only their scores can tell."""
        assert trials.speller is not None
        items, length = trials.speller.items, self.letter_flashes
        runs = [tuple(trials.flashes[["session", "run"]].iloc[letter.rows[0]]) for letter in letters]
        for letter, run in zip(letters, runs, strict=True):
            if not length or letter.labelled or len(letter.rows) < 1.5 * length or runs.count(run) > 1:
                continue
            parts = np.array_split(np.arange(len(letter.rows)), round(len(letter.rows) / length))
            selections = [
                decode(
                    calibration,
                    scores[letter.rows[part]],
                    letter.lit[part],
                    letter.onsets_s[part],
                    first_context(items),
                )
                for part in parts
            ]
            sure = [
                each.selection().likeliest
                for each in selections
                if each.probabilities[-1].max() * (1 - each.idleness[-1]) > _SURE
            ]
            if len(set(sure)) > 1:
                raise InputError(
                    f"run {'/'.join(run)} has no pause, yet its {len(letter.rows)} flashes point to "
                    f"several items in turn ({listed([items[item] for item in sure], 6)}). Set "
                    '"speller: sequences" in a manifest for it, so that its letters can be told apart.'
                )

    def compared(self, trials: Trials) -> list[str]:
        """Notes on how the new epochs differ from the training ones, unless that would falsify the scores."""
        ratio = swing_of(trials.data) / self.swing
        finding = f"the recording's amplitude is {ratio:.3g} times that of the training recordings"
        if not 1 / OTHER_UNIT < ratio < OTHER_UNIT:
            raise InputError(
                f"{finding}, so it has another unit or gain, and the model's confidence would be "
                'wrong. Set "unit" in a manifest for it, or train on recordings like it.'
            )
        notes = [] if 1 / UNUSUAL_AMPLITUDE < ratio < UNUSUAL_AMPLITUDE else [finding]
        if self.arrived_as_epochs in (None, trials.arrived_as_epochs):
            return notes
        assert self.level is not None
        forms = "a continuous recording", "ready-cut epochs"
        new, trained = forms[::-1] if trials.arrived_as_epochs else forms
        change = f"this is {new}, and the model is of {trained}"
        if notes or _level_of(trials.data) > UNUSUAL_AMPLITUDE * self.level + self.swing / 4:
            raise InputError(
                f"{change}. Their amplitudes or offsets show that the two were not filtered alike: "
                "ready-cut epochs are not filtered here. Give it in the form that the model was trained on."
            )
        return [f"{change}: the scores hold only if both were filtered alike"]


def swing_of(epochs: Floats) -> float:
    """The typical swing within an epoch, which neither offsets nor artefacts move."""
    return usual_swing(np.ptp(epochs, axis=2) if epochs.shape[2] > 1 else np.abs(epochs))


def roughness_of(epochs: Floats) -> Floats:
    """Each epoch's amplitude by its second differences, which a settling amplifier does not move."""
    return np.abs(np.diff(epochs, min(2, epochs.shape[2] - 1))).mean(axis=(1, 2))


def _level_of(epochs: Floats) -> float:
    return float(np.median(np.abs(epochs.mean(axis=2))))


def _are_positions(names: Sequence[str], count: int) -> bool:
    """Whether names such as "EEG 1", "EEG 2" say no more than where so many channels are."""
    numbers = [
        int(found[1])
        for name in names
        if (found := re.fullmatch(r"(?i)(?:eeg|ch|channel|exg channel)?[ _-]?(\d{1,4})", name))
    ]
    return len(numbers) == count and numbers in (list(range(count)), list(range(1, count + 1)))
