"""The `events` and `speller` blocks of a manifest."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from p300sda.recordings.manifest.patterns import checked_pattern
from p300sda.recordings.names import marker_key
from p300sda.settings.validation import Count, Names, Positive, Settings, as_list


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
        return [list(str(row)) if isinstance(row, str | int) else as_list(row) for row in as_list(rows)]

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if sum(map(bool, (self.matrix, self.shape, self.items))) > 1:
            raise ValueError("give only one of matrix, shape and items")
        if len(lengths := {len(row) for row in self.matrix}) > 1 or 0 in lengths:
            raise ValueError(f"the rows of the matrix differ in length ({sorted(lengths)}), or are empty")
        return self
