"""The keys of a manifest. docs/manifest.md describes each one."""

from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from p300sda.recordings.names import channel_key, marker_key, microvolts_in
from p300sda.recordings.patterns import checked_pattern
from p300sda.recordings.yaml_settings import Settings


def _as_list(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [str(item).lower() if isinstance(item, bool) else item for item in values]


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    keys = [channel_key(name) for name in names]
    if len(set(keys)) < len(keys):
        raise ValueError(
            f'"{next(n for n, k in zip(names, keys, strict=True) if keys.count(k) > 1)}" is repeated'
        )
    return names


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Channels = Annotated[Names, AfterValidator(_distinct)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(checked_pattern)], ...], BeforeValidator(_as_list)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1, le=1000)]
Format = Literal["bci2000", "csv", "mat", "mne", "npz", "xdf"]


class Events(Settings):
    """Where the markers are, and what they mean."""

    source: str | None = None
    target: Names = ()
    nontarget: Names = ()
    flash: Names = ()
    labels: str | None = None
    codes: str | tuple[Names, ...] | None = None  # a source of numbers, or the markers of each code
    file: str | None = None
    onset: str | None = None
    onset_unit: Literal["s", "ms", "samples", "samples-from-1"] | None = None
    mask: int | None = Field(default=None, gt=0, lt=2**62)
    min_duration_s: float | None = Field(default=None, ge=0)

    @property
    def code_by_marker(self) -> dict[str, int]:
        by_code = self.codes if isinstance(self.codes, tuple) else ()
        return {name: code for code, names in enumerate(by_code, 1) for name in names}

    @field_validator("file")
    @classmethod
    def _one_file(cls, pattern: str | None) -> str | None:
        return pattern and checked_pattern(pattern, extra="recording")

    @model_validator(mode="after")
    def _classes_differ(self) -> Self:
        if both := set(map(marker_key, self.target)) & set(map(marker_key, self.nontarget)):
            raise ValueError(f'the marker "{min(both)}" is under both target and nontarget')
        return self


class Epochs(Settings):
    """What a file of ready-cut epochs does not say about itself."""

    start_s: float | None = None
    flash_interval_s: Positive | None = None
    axes: Literal["channels-times", "times-channels"] | None = None
    low_pass_hz: Positive | None = None
    drop_nan: bool = False


class SpellerSettings(Settings):
    """What the user chose from, and how one selection is told from the next."""

    matrix: tuple[tuple[str, ...], ...] = ()
    shape: tuple[Count, Count] | None = None
    first: Literal["rows", "columns"] = "rows"
    items: Names = ()
    sequences: Count | None = None
    pause_s: Positive | None = None

    @field_validator("matrix", mode="before")
    @classmethod
    def _split_rows(cls, rows: Any) -> Any:
        return [list(str(row)) if isinstance(row, str | int) else _as_list(row) for row in _as_list(rows)]

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if sum(map(bool, (self.matrix, self.shape, self.items))) > 1:
            raise ValueError("give only one of matrix, shape and items")
        if len(lengths := {len(row) for row in self.matrix}) > 1 or 0 in lengths:
            raise ValueError(f"the rows of the matrix differ in length ({sorted(lengths)}), or are empty")
        return self


class Reading(Settings):
    """How to read one subject's files."""

    format: Format | None = None
    signal: str | None = None
    time: str | None = None
    rate_hz: float | None = Field(default=None, ge=1, le=1e6)
    unit: Literal["V", "mV", "uV", "counts"] | None = None
    channel_names: Channels = ()
    channels: Channels = ()
    exclude_channels: Names = ()
    events: Events = Field(default_factory=Events)
    epochs: Epochs = Field(default_factory=Epochs)
    speller: SpellerSettings = Field(default_factory=SpellerSettings)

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


class Bids(Settings):
    folder: str = "."
    task: str | None = None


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


class Dataset(SubjectEntry):
    bids: Bids | None = None
    moabb: str | None = None
    subjects: dict[str, Annotated[SubjectEntry, BeforeValidator(lambda entry: entry or {})]] = Field(
        default_factory=dict
    )
    exclude_subjects: Names = ()
    download: Download | None = None
    obtain: str | None = None
    credit: str | None = None
    simulated: bool = False

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        has_files = bool(self.files) or any(entry.files for entry in self.subjects.values())
        if has_files + bool(self.bids) + bool(self.moabb) != 1:
            raise ValueError('say where the recordings are with exactly one of "files", "bids" and "moabb"')
        return self

    def entry_for(self, subject: str) -> dict[str, Any]:
        """The data set's keys with the subject's own laid over them, block by block."""
        entry = self.model_dump(mode="json", exclude_unset=True, include=set(SubjectEntry.model_fields))
        if subject in self.subjects:
            for key, value in self.subjects[subject].model_dump(mode="json", exclude_unset=True).items():
                entry[key] = entry.get(key, {}) | value if isinstance(value, dict) else value
        return entry


class ManifestFile(Settings):
    datasets: dict[str, Dataset] = Field(min_length=1)
    default_dataset: str | None = None

    @model_validator(mode="after")
    def _default_exists(self) -> Self:
        if self.default_dataset not in (None, *self.datasets):
            raise ValueError(f'default_dataset "{self.default_dataset}" is not under datasets')
        return self
