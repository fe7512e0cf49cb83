"""The lines of a drafted manifest that come from inside the files."""

from collections import Counter, defaultdict

from p300sda.errors import InputError
from p300sda.recordings.drafting.events_guess import guess_events, marker_comments, printable, quoted, text
from p300sda.recordings.epochs.channels import choose_features, with_bids_channels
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
                recording = with_bids_channels(recording, run.channels_path)
            first = first or recording
            events = Events() if run.events_path else with_conventions(Events(), recording)
            for source, markers in candidate_sources(recording, events, run.events_path):
                names = (f"{n:g}" if isinstance(n, float) else str(n) for n in markers.names.tolist())
                found[source].update(name for name in names if name not in ("", "nan"))
        except InputError as error:
            lines.append(f"{UNREADABLE} {printable(f'{run.path.name}: {error}')}")
    if first is None:
        return lines[:1]
    found = {source: counts for source, counts in found.items() if counts}
    lines += _signal_lines(first, list(found)) + marker_comments(found)
    return lines + _events_lines(first, found, list(runs), event_file)


def _signal_lines(recording: Recording, sources: list[str]) -> list[str]:
    lines = []
    if recording.rate_hz is None:
        lines.append("rate_hz:  # FILL IN: the files do not state their sampling rate")
    else:
        lines.append(f"# The files state their rate: {recording.rate_hz:.5g} Hz.")
    if recording.microvolts is None:
        lines.append("# unit: uV  # not stated: V, mV, uV or counts. It changes no score")
    try:
        eeg = [recording.names[row] for row in choose_features(recording, Reading(), sources)[0]]
    except InputError:
        eeg = []
    if recording.channels:
        lines.append(f"# channels: {quoted(eeg)}  # the default: those that are EEG")
        if others := [name for name in recording.names if name not in eeg]:
            lines.append(f"# Not features: {quoted(others)}")
    else:
        lines.append(f"# channel_names: {quoted(recording.names)}  # not stated. Real names give scalp maps")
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


def _events_lines(
    recording: Recording, found: dict[str, Counter[str]], subjects: list[str], event_file: str | None
) -> list[str]:
    items: list[str] = []
    if with_conventions(Events(), recording).source and not event_file:
        lines = ["# These are BCI2000's states, so no events are needed: StimulusType gives the labels."]
        has_codes = True
    else:
        events, items = guess_events(found)
        codes = first_named(("code", "codes", "stimulus_code", "stim_code"), [*{*recording.series, *found}])
        if codes and not items and f"source: {text(codes)}" not in events:
            events.append(f"codes: {text(codes)}  # GUESS: the row, column or item that flashed")
        has_codes = any(line.startswith("codes") for line in events)
        events = [f"file: {text(event_file)}", *events] if event_file else events
        lines = ["events:", *(f"  {line}" for line in events)]
    if recording.speller:
        lines.append(f"# The files state the speller's {len(recording.speller.items)} items.")
    elif items:
        shown = [name.rpartition("/")[2].removeprefix("S ").strip() for name in items]
        lines += ["speller:", f"  items: {quoted(shown)}  # GUESS: what each code showed"]
        if len(subjects) > 1:
            lines += ["# If the target differs by subject:", "# subjects:"]
            for name in sorted(subjects, key=natural_key):
                lines.append(f"#   {text(name)}: {{events: {{target: []}}}}")
    elif has_codes:
        lines += [
            "# To decode letters, give the matrix, which the files do not state:",
            "# speller:",
            "#   matrix: [ABCDEF, GHIJKL, MNOPQR, STUVWX, YZ1234, 56789_]",
            "#   first: rows  # or columns: which have the lower codes",
        ]
    return lines
