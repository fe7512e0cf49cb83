"""The lines of a drafted manifest that come from inside the files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings.drafting.events_guess import Guess, Source, guess_events, marker_comments
from p300sda.recordings.drafting.yaml_text import printable, quoted, text
from p300sda.recordings.epochs.channels import choose_features, digital_rows, with_bids_channels
from p300sda.recordings.events.flashes import with_conventions
from p300sda.recordings.events.markers import candidate_sources
from p300sda.recordings.manifest.event_keys import Events
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.names import natural_key
from p300sda.recordings.readers import read_recording
from p300sda.recordings.recording import Recording, SeveralSignals, first_named
from p300sda.recordings.subject import Run

_FILES_READ = 4  # of each data set, from different subjects
_FILES_APART = 1e10  # samples
UNREADABLE = "# FILL IN: cannot read"


def reading_lines(runs: dict[str, list[Run]], event_file: str | None) -> list[str]:
    """What the first few subjects' files state."""
    first, lines, reading = None, [], Reading()
    found: dict[str, Source] = {}
    for number, (run, *_) in enumerate(list(runs.values())[:_FILES_READ]):
        try:
            recording, reading = _read(run.path, reading)
            if run.channels_path:
                recording = with_bids_channels(recording, run.channels_path)
            first = first or recording
            # The markers' timing is judged in samples, so any rate will do where the file states none.
            timed = replace(recording, rate_hz=recording.rate_hz or 1000.0)
            events = Events(clock="start") if run.events_path else with_conventions(Events(), recording)
            for name, markers in candidate_sources(timed, events, run.events_path):
                found.setdefault(name, Source(name)).add(markers, number * _FILES_APART)
        except InputError as error:
            lines.append(f"{UNREADABLE} {printable(f'{run.path.name}: {error}')}")
    if first is None:
        return lines[:1]
    if reading.signal:
        lines.append(f"signal: {quoted(reading.signal)}  # GUESS: each of these arrays is a run")
    sources = [source for source in found.values() if source.counts]
    lines += _signal_lines(first, [source.name for source in sources]) + marker_comments(sources)
    if with_conventions(Events(), first).source and not event_file:
        lines.append("# These are BCI2000's states, so no events are needed: StimulusType gives the labels.")
        return lines + _speller_lines(first, Guess(["codes"]), list(runs))
    guess = _with_named_codes(guess_events(sources), first, sources)
    events_lines = [f"file: {text(event_file)}", *guess.lines] if event_file else guess.lines
    return [
        *lines,
        "events:",
        *(f"  {line}" for line in events_lines),
        *_speller_lines(first, guess, list(runs)),
    ]


def _read(path: Path, reading: Reading) -> tuple[Recording, Reading]:
    """The file's first run, and the keys that it took to read it."""
    try:
        return read_recording(path, reading), reading
    except SeveralSignals as several:
        # The struct around them may be named after the subject, so only what differs is kept.
        structs = {name.rpartition(".")[0] for name in several.names}
        shared = len(structs.pop()) if len(structs) == 1 else 0
        reading = Reading(signal=tuple(name[shared:].lstrip(".") for name in several.names))
        return read_recording(path, reading), reading


def _rate_line(recording: Recording) -> str:
    if recording.rate_hz:
        return f"# The files state their rate: {recording.rate_hz:.5g} Hz."
    for row in [] if recording.is_epoched else digital_rows(recording):
        steps = np.diff(recording.signal[row, :1000].astype(float))
        if 1e-4 < steps.min() <= steps.max() < min(0.05, 1.5 * steps.min()):
            clock = text(recording.names[row])
            return f"rate_hz: {1 / steps.mean():.4g}  # GUESS: {clock} rises like a clock in seconds"
    return "rate_hz:  # FILL IN: the files do not state their sampling rate"


def _signal_lines(recording: Recording, sources: list[str]) -> list[str]:
    lines = [_rate_line(recording)]
    if recording.microvolts is None:
        lines.append("# unit: uV  # not stated: V, mV, uV or counts. It changes no score")
    try:
        eeg = [recording.names[row] for row in choose_features(recording, Reading(), sources)[0]]
    except InputError:
        eeg = []
    if recording.channels:
        lines.append(f"# channels: {quoted(eeg)}  # the default: those that are EEG")
    else:
        lines.append(f"# channel_names: {quoted(recording.names)}  # not stated. Real names give scalp maps")
    if others := [name for name in recording.names if name not in eeg]:
        lines.append(f"# Not features: {quoted(others)}")
    return lines + _epochs_lines(recording) if recording.is_epoched else lines


def _epochs_lines(recording: Recording) -> list[str]:
    _, channels, samples = recording.signal.shape
    lines = [f"# Epochs of {channels} channels x {samples} samples.", "epochs:"]
    if recording.axes_guessed:
        lines += ["  axes: channels-times  # GUESS: the order of the values in one epoch, or times-channels"]
    guess = "  # GUESS: each epoch starts at its flash" if recording.start_s is None else ""
    lines += [f"  start_s: {recording.start_s or 0:g}{guess}"]
    if recording.stamps_s is None:
        lines += ["  # flash_interval_s: 0.2  # not stated. It lets folds leave out overlapping epochs"]
    return lines


def _with_named_codes(guess: Guess, recording: Recording, sources: list[Source]) -> Guess:
    names = [*recording.series, *(source.name for source in sources), *(recording.channels or ())]
    codes = first_named(("code", "codes", "stimulus_code", "stim_code"), list(set(names)))
    if not codes or any(line.startswith(("codes", f"source: {text(codes)}")) for line in guess.lines):
        return guess
    return replace(guess, lines=[*guess.lines, f"codes: {text(codes)}  # GUESS: the row, column or item lit"])


def _speller_lines(recording: Recording, guess: Guess, subjects: list[str]) -> list[str]:
    if recording.speller:
        return [f"# The files state the speller's {len(recording.speller.items)} items."]
    if guess.items:
        shown = [name.rpartition("/")[2].removeprefix("S ").strip() for name in guess.items]
        lines = ["speller:", f"  items: {quoted(shown)}  # GUESS: what each code showed"]
        if len(subjects) > 1:
            lines += ["# If the target differs by subject:", "# subjects:"]
            for name in sorted(subjects, key=natural_key):
                lines.append(f"#   {text(name)}: {{events: {{target: []}}}}")
        return lines
    if not any(line.startswith("codes") for line in guess.lines):
        return []
    # No example is given: a wrong matrix would spell wrong letters as confidently as the right one.
    return [
        "# To decode letters, copy the screen, which the files do not state. `p300sda check` then prints the",
        "# text that the labels spell under it: make sure that this is the text of the session.",
        "# speller:",
        "#   matrix: []  # the characters of each row, from the top. For one item in a flash, give items",
        "#   first:  # rows or columns: which of them have the lower codes",
    ]
