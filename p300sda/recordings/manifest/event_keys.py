"""The `events` and `speller` blocks of a manifest."""

from itertools import chain
from typing import Any, Literal, Self

import numpy as np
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
    lit: Names = ()  # a column that lists each flash's items, or a channel for each item
    attended: str | None = None  # a column that names the item to be selected
    file: str | None = None
    onset: str | None = None
    onset_unit: Literal["s", "ms", "samples", "samples-from-1"] | None = None
    clock: Literal["recording", "start"] | None = None  # what listed onsets count from
    clock_ratio: float = Field(default=1.0, ge=0.9, le=1.1)  # their seconds in one of the recording's
    shift_s: float = Field(default=0.0, ge=-60, le=60)  # added to every marker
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
    groups: tuple[tuple[str, ...], ...] = ()  # the items that code 1, 2, ... lit
    text: tuple[str, ...] | dict[str, tuple[str, ...]] = ()  # a target for each letter; or so for each run
    idle: Names = ("idle",)
    sequences: Count | None = None
    pause_s: Positive | None = None

    @property
    def all_items(self) -> tuple[str, ...]:
        """Row by row, or else as the groups first name them."""
        if self.shape:
            return tuple(f"r{row + 1}c{column + 1}" for row, column in np.ndindex(self.shape))
        return self.items or tuple(chain(*self.matrix)) or tuple(dict.fromkeys(chain(*self.groups)))

    @field_validator("matrix", "groups", mode="before")
    @classmethod
    def _split_rows(cls, rows: Any) -> Any:
        return [_split(row) for row in as_list(rows)]

    @field_validator("text", mode="before")
    @classmethod
    def _split_text(cls, text: Any) -> Any:
        return {run: _split(each) for run, each in text.items()} if isinstance(text, dict) else _split(text)

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if sum(map(bool, (self.matrix, self.shape, self.items))) > 1:
            raise ValueError("give only one of matrix, shape and items")
        if len(lengths := {len(row) for row in self.matrix}) > 1 or 0 in lengths:
            raise ValueError(f"the rows of the matrix differ in length ({sorted(lengths)}), or are empty")
        return self

    @model_validator(mode="after")
    def _groups_tell_items_apart(self) -> Self:
        codes: dict[str, list[int]] = {item: [] for item in self.all_items} if self.groups else {}
        for code, group in enumerate(self.groups):
            for item in group:
                if item not in codes:
                    raise ValueError(f'"{item}" is in a group, but is none of the items')
                codes[item].append(code)
        seen: dict[tuple[int, ...], str] = {}
        for item, own in codes.items():
            if (twin := seen.setdefault(tuple(own), item)) != item:
                raise ValueError(
                    f'"{twin}" and "{item}" are in the same groups, so no flash tells them apart'
                )
        return self


def _split(items: Any) -> Any:
    """A word stands for its characters."""
    return list(str(items)) if isinstance(items, str | int) else as_list(items)
