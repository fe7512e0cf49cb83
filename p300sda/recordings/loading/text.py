"""The text that a manifest says was to be spelled, shared out among a subject's recordings."""

from p300sda.errors import InputError
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.subject import Run

_ADVICE = 'Check "speller: text" in the manifest, and where the letters end.'


class StatedText:
    """One text runs through all the recordings in their order, unless each has its own."""

    def __init__(self, settings: SpellerSettings) -> None:
        self.text, self.used = settings.text, 0

    def left_for(self, run: Run) -> tuple[str, ...]:
        if isinstance(self.text, dict):
            return next((text for name, text in self.text.items() if run.is_named(name)), ())
        return self.text[self.used :]

    def use(self, run: Run, letters: int) -> None:
        """A text of another length may be out of step with the letters, and every label wrong."""
        if isinstance(self.text, dict) and (text := self.left_for(run)) and len(text) != letters:
            raise InputError(f"it has {letters} letters, but its text has {len(text)}. {_ADVICE}")
        self.used += letters

    def require_all_used(self) -> None:
        if not isinstance(self.text, dict) and self.text and len(self.text) != self.used:
            raise InputError(
                f"its runs have {self.used} letters, but the text has {len(self.text)}. {_ADVICE}"
            )
