"""The `speller` block of a pipeline."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from p300sda.settings.validation import Settings


class Spelling(Settings):
    """How scores become letters, and the pace at which they are counted."""

    decoder: Literal["overlap", "sum"] = "overlap"
    confidence: float = Field(default=0.95, gt=0, lt=1)
    idle: bool = True  # type nothing where no item was attended
    language: str | None = Field(default=None, min_length=1)  # a code such as "en", or a text file
    # Besides all of a letter's sequences, the adaptive speller is replayed with only its first so many.
    replay_sequences: tuple[Annotated[int, Field(ge=1)], ...] = Field(default=(), max_length=20)
    flash_s: float | None = Field(default=None, gt=0)  # None: as in the recording
    pause_s: float | None = Field(default=None, ge=0)

    @field_validator("language", mode="before")
    @classmethod
    def _allow_a_path(cls, language: Any) -> Any:
        return str(language.absolute()) if isinstance(language, Path) else language
