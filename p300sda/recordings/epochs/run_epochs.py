"""One file's epochs, before they join the subject's others."""

from dataclasses import dataclass

from p300sda.arrays import Floats, Integers
from p300sda.recordings.audit.contrast import Contrast
from p300sda.recordings.events.drift import Responses
from p300sda.recordings.recording import Markers
from p300sda.recordings.subject import Run
from p300sda.recordings.trials import Speller


@dataclass(frozen=True)
class RunEpochs:
    """`data` has the flashes that were used. The other arrays have all that were found."""

    run: Run
    data: Floats
    channels: list[str]
    times_s: Floats
    fate: Integers
    onsets_s: Floats
    labels: Integers
    codes: Integers
    letters: Integers
    rate_hz: float
    unit: str
    swings: Floats
    speller: Speller | None
    positions: dict[str, tuple[float, float, float]]
    arrived_as_epochs: bool
    markers: dict[str, Markers]
    notes: list[str]
    shown: Integers | None = None  # the flashes of the letter so far, with those that were not found
    letters_in_doubt: bool = False  # so that the subject's are not decoded
    responses: Responses | None = None  # which show whether an event file's clock drifts
    contrast: Contrast | None = None
    overruled: tuple[str, ...] = ()  # findings that the manifest lets pass
