"""The keys of a manifest. docs/manifest.md describes each one."""

from collections import Counter
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from p300sda.recordings.audit.findings import Finding
from p300sda.recordings.manifest.event_keys import Events, SpellerSettings
from p300sda.recordings.manifest.patterns import checked_pattern
from p300sda.recordings.names import channel_key, microvolts_in
from p300sda.settings.validation import Names, Positive, Settings, as_list


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    keys = Counter(map(channel_key, names))
    if repeated := [name for name in names if keys[channel_key(name)] > 1]:
        raise ValueError(f'"{repeated[0]}" is repeated')
    return names


Channels = Annotated[Names, AfterValidator(_distinct)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(checked_pattern)], ...], BeforeValidator(as_list)]
Members = dict[str, Names]  # of each condition or group


class Epochs(Settings):
    """What a file of ready-cut epochs does not say about itself."""

    start_s: float | None = None
    flash_interval_s: Positive | None = None
    axes: Literal["channels-times", "times-channels"] | None = None
    low_pass_hz: Positive | None = None
    drop_nan: bool = False


class Reading(Settings):
    """How to read one subject's files."""

    format: str | None = None
    signal: Channels = ()
    time: str | None = None
    rate_hz: float | None = Field(default=None, ge=1, le=1e6)
    unit: Literal["V", "mV", "uV", "counts"] | None = None
    channel_names: Channels = ()
    channels: Channels = ()
    exclude_channels: Names = ()
    events: Events = Field(default_factory=Events)
    epochs: Epochs = Field(default_factory=Epochs)
    speller: SpellerSettings = Field(default_factory=SpellerSettings)
    overrule: Annotated[tuple[Finding, ...], BeforeValidator(as_list)] = ()

    @field_validator("events", "epochs", "speller", "subjects", mode="before", check_fields=False)
    @classmethod
    def _empty_block(cls, block: Any) -> Any:
        return {} if block is None else block

    @field_validator("unit", mode="before")
    @classmethod
    def _any_spelling(cls, unit: Any) -> Any:
        return {1e6: "V", 1e3: "mV", 1.0: "uV"}.get(microvolts_in(str(unit)) or 0.0, unit)


class SubjectEntry(Reading):
    """The keys that may differ between subjects."""

    files: Patterns = ()
    runs: Names = ()
    conditions: str | Members | None = None  # session, run or a BIDS entity; or the runs of each

    @model_validator(mode="after")
    def _conditions_once(self) -> Self:
        if self.conditions and any("{condition}" in pattern for pattern in self.files):
            raise ValueError('"files" has {condition}, so leave out "conditions"')
        return self


Entry = Annotated[SubjectEntry, BeforeValidator(lambda entry: entry or {})]


class Bids(Settings):
    folder: str = "."
    task: Names = ()
    acq: Names = ()


class Download(Settings):
    url: str = Field(pattern=r"^https?://")
    folder: str = "."
    sha256: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]]

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        for name in (self.folder, *self.sha256):
            if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
                raise ValueError(f'"{name}" would be saved outside the data folder')
        return self


class Study(SubjectEntry):
    """The keys of a data set, but for those that say where it is."""

    subjects: dict[str, Entry] = Field(default_factory=dict)
    exclude_subjects: Names = ()
    groups: str | Members | None = None  # a column of participants.tsv, or the subjects of each
    credit: str | None = None
    simulated: bool = False

    def entry_for(self, subject: str) -> dict[str, Any]:
        """The data set's keys with the subject's own laid over them, block by block."""
        entry = self.model_dump(mode="json", exclude_unset=True, include=set(SubjectEntry.model_fields))
        if subject in self.subjects:
            for key, value in self.subjects[subject].model_dump(mode="json", exclude_unset=True).items():
                entry[key] = entry.get(key, {}) | value if key in ("events", "epochs", "speller") else value
        return entry


class Dataset(Study):
    bids: Bids | None = None
    moabb: str | None = None
    download: Download | None = None
    obtain: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        has_files = bool(self.files) or any(entry.files for entry in self.subjects.values())
        if has_files + bool(self.bids) + bool(self.moabb) != 1:
            raise ValueError('say where the recordings are with exactly one of "files", "bids" and "moabb"')
        if self.groups and any("{group}" in pattern for pattern in self.files):
            raise ValueError('"files" has {group}, so leave out "groups"')
        return self


class ManifestFile(Settings):
    datasets: dict[str, Dataset] = Field(min_length=1)
    default_dataset: str | None = None

    @model_validator(mode="after")
    def _default_exists(self) -> Self:
        if self.default_dataset not in (None, *self.datasets):
            raise ValueError(f'default_dataset "{self.default_dataset}" is not under datasets')
        return self
