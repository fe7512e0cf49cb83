"""The lines of a drafted manifest that come from inside the files."""

from collections import Counter, defaultdict

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings.drafting.events_guess import guess_events, marker_comments, printable, quoted, text
from p300sda.recordings.epochs.channels import apply_bids_channels, feature_rows
from p300sda.recordings.events.flashes import with_conventions
from p300sda.recordings.events.markers import candidate_sources
from p300sda.recordings.manifest.event_keys import Events
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.names import natural_key
from p300sda.recordings.readers import read_recording
from p300sda.recordings.recording import Recording, first_named
from p300sda.recordings.subject import Run

_FILES_READ = 4  # of each data set, from different subjects
UNREADABLE = "# FILL IN: cannot read"


def reading_lines(runs: dict[str, list[Run]], event_file: str | None) -> list[str]:
    """What the first few subjects' files state."""
    first, lines = None, []
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for run in [subject_runs[0] for subject_runs in runs.values()][:_FILES_READ]:
        try:
            recording = read_recording(run.path, Reading())
            if run.channels_path:
                apply_bids_channels(recording, run.channels_path)
            first = first or recording
            events = Events() if run.events_path else with_conventions(Events(), recording)
            for source, markers in candidate_sources(recording, events, run.events_path):
                names = (
                    markers.names.astype(str)
                    if markers.names.dtype.kind != "f"
                    else np.char.mod("%g", markers.names)
                )
                found[source].update(name for name in names.tolist() if name not in ("", "nan"))
        except InputError as error:
            lines.append(f"{UNREADABLE} {printable(f'{run.path.name}: {error}')}")
    if first is None:
        return lines[:1]
    found = {source: counts for source, counts in found.items() if counts}
    return (
        lines
        + _signal_lines(first, list(found))
        + marker_comments(found)
        + _events_lines(first, found, list(runs), event_file)
    )


def _signal_lines(recording: Recording, sources: list[str]) -> list[str]:
    lines = []
    if recording.rate_hz is None:
        lines.append("rate_hz:  # FILL IN: the files do not state their sampling rate")
    else:
        lines.append(f"# The files state their rate: {recording.rate_hz:.5g} Hz.")
    if recording.microvolts is None:
        lines.append("# unit: uV  # not stated: V, mV, uV or counts. It changes no score")
    try:
        eeg = [recording.names[row] for row in feature_rows(recording, Reading(), sources)]
    except InputError:
        eeg = []
    if recording.channels:
        lines.append(f"# channels: {quoted(eeg)}  # the default: those that are EEG")
        if others := [name for name in recording.names if name not in eeg]:
            lines.append(f"# Not features: {quoted(others)}")
    else:
        lines.append(f"# channel_names: {quoted(recording.names)}  # not stated. Real names give scalp maps")
    if recording.is_epoched:
        lines += [
            f"# Epochs of {recording.signal.shape[1]} channels x {recording.signal.shape[2]} samples.",
            "epochs:",
        ]
        if recording.axes_guessed:
            lines.append(
                "  axes: channels-times  # GUESS: the order of the values in one epoch, or times-channels"
            )
        lines.append(
            f"  start_s: {recording.start_s or 0:g}"
            + "  # GUESS: each epoch starts at its flash" * (recording.start_s is None)
        )
        if recording.stamps_s is None:
            lines.append(
                "  # flash_interval_s: 0.2  # not stated. It lets folds leave out overlapping epochs"
            )
    return lines


def _events_lines(
    recording: Recording, found: dict[str, Counter[str]], subjects: list[str], event_file: str | None
) -> list[str]:
    items: list[str] = []
    if with_conventions(Events(), recording).source and not event_file:
        lines, has_codes = (
            ["# These are BCI2000's states, so no events are needed: StimulusType gives the labels."],
            True,
        )
    else:
        events, items = guess_events(found)
        columns = [*recording.series, *found]
        if (
            not items
            and (
                codes := first_named(
                    ("code", "codes", "stimulus_code", "stim_code"), list(dict.fromkeys(columns))
                )
            )
            and f"source: {text(codes)}" not in events
        ):
            events.append(f"codes: {text(codes)}  # GUESS: the row, column or item that flashed")
        has_codes = any(line.startswith("codes") for line in events)
        lines = [
            "events:",
            *(f"  {line}" for line in ([f"file: {text(event_file)}"] if event_file else []) + events),
        ]
    if recording.speller:
        lines.append(f"# The files state the speller's {len(recording.speller.items)} items.")
    elif items:
        shown = [name.rpartition("/")[2].removeprefix("S ").strip() for name in items]
        lines += [
            "speller:",
            f"  items: {quoted(shown)}  # GUESS: what each code showed",
        ]
        if len(subjects) > 1:
            lines += ["# If the target differs by subject:", "# subjects:"]
            lines += [
                f"#   {text(name)}: {{events: {{target: []}}}}" for name in sorted(subjects, key=natural_key)
            ]
    elif has_codes:
        lines += [
            "# To decode letters, give the matrix, which the files do not state:",
            "# speller:",
            "#   matrix: [ABCDEF, GHIJKL, MNOPQR, STUVWX, YZ1234, 56789_]",
            "#   first: rows  # or columns: which have the lower codes",
        ]
    return lines
