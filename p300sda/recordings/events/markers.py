"""Finding a recording's markers: in annotations, a channel, a column, a variable or a side file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import digital_rows
from p300sda.recordings.events.marker_checks import MOST_OUTSIDE
from p300sda.recordings.events.triggers import trigger_markers
from p300sda.recordings.manifest.event_keys import Events
from p300sda.recordings.names import natural_key
from p300sda.recordings.readers.clock import positions_at
from p300sda.recordings.recording import Markers, Recording, Values, find_name, first_named
from p300sda.settings.wording import listed

_TRIGGER_NAME = re.compile(
    r"(.*[. _-])?(trig|trialinfo|marker|mrk|event|stim|sti\b|status|label|target|class|y$).*", re.IGNORECASE
)
_SAME_CLOCK_S = 0.02  # as where time stamps count from 1
_ONSET_NAME = re.compile(r"onset|latency|time|sample|position|seconds", re.IGNORECASE)


def candidate_sources(
    recording: Recording, events: Events, events_path: Path | None
) -> Iterator[tuple[str, Markers]]:
    """The markers of the source that the manifest names, or else of each likely source."""
    tables = _side_file(events_path, events, recording) if events_path else recording.annotations
    if events.source is not None:
        if (name := find_name(events.source, list(tables))) is not None:
            yield name, tables[name]
        elif (values := recording.values_of(events.source)) is not None and not events_path:
            yield events.source, _from_values(_gated(events.source, values, recording), recording, events)
        else:
            found = [*tables] if events_path else [*tables, *recording.series, *recording.names]
            where = f" in {events_path.name}" if events_path else ""
            raise InputError(
                f'no "{events.source}"{where} (found {listed(found)}). Set "events: source" in the manifest.'
            )
        return
    yield from tables.items()
    if not events_path:
        others = [*recording.series, *([] if recording.is_epoched else recording.names)]
        likely = [*recording.triggers, *filter(_TRIGGER_NAME.fullmatch, others)]
        if not (likely or tables or recording.is_epoched):
            likely = [recording.names[row] for row in digital_rows(recording)]
        for name in dict.fromkeys(likely):
            values = recording.values_of(name)
            assert values is not None
            markers = _from_values(values, recording, events)
            is_clock = len(markers.names) > 8 and np.mean(markers.names[1:] > markers.names[:-1]) > 0.98
            if not is_clock:
                yield name, markers


def _gated(name: str, values: Values, recording: Recording) -> Values:
    """BCI2000's StimulusCode may last through two flashes, but StimulusBegin (once Flashing) rises anew."""
    if name.lower().endswith("stimuluscode") and not recording.is_epoched and values.dtype.kind in "iuf":
        for state in ("StimulusBegin", "Flashing"):
            gate = recording.values_of(state)
            if gate is not None and (codes := values * (gate > 0.5)).any() and not (gate > 0.5).all():
                return codes
    return values


def _from_values(values: Values, recording: Recording, events: Events) -> Markers:
    if recording.is_epoched:
        return Markers(np.arange(len(values), dtype=float), values)
    min_samples = None if events.min_duration_s is None else events.min_duration_s * recording.rate
    markers = trigger_markers(values, events.mask or recording.trigger_mask, min_samples)
    if events.source:
        limits.require(len(markers.positions), limits.MARKERS, "markers")
    return markers


def counted(markers: Markers) -> dict[str, int]:
    commonest = Counter(markers.names.astype(str).tolist()).most_common(60)
    return dict(sorted(commonest, key=lambda item: natural_key(item[0])))


def described(sources: dict[str, Markers]) -> str:
    """The markers with their counts, for a message."""
    found = [
        f"in {source}: " + listed([f'"{name}" x {count}' for name, count in counted(markers).items()])
        for source, markers in sources.items()
    ]
    return "; ".join(found[:8]) or "no annotations and no trigger channel"


def positions_of(onsets: Floats, name: str, events: Events, recording: Recording) -> Floats:
    """Listed onsets in samples; NaN stays NaN. The manifest or the column's name gives their unit."""
    known = onsets[~np.isnan(onsets)]
    if not (np.abs(known) < 1e15).all():
        raise InputError(f'"{name}" holds an onset that is infinite or not a number.')
    unit, stamps_s = events.onset_unit or _unit_by_name(name, known), recording.stamps_s
    if unit.startswith("samples"):
        samples = onsets - (unit == "samples-from-1")
        if recording.is_epoched:
            return samples
        return _on_one_clock(samples, samples - recording.first_sample, events, recording)
    onsets_s = onsets / (1000 if unit == "ms" else 1)
    if recording.is_epoched:
        return onsets_s * recording.rate
    start_s = recording.first_sample / recording.rate if stamps_s is None else stamps_s[0]
    from_start, on_clock = (
        elapsed_s * recording.rate
        if stamps_s is None
        else positions_at(start_s + elapsed_s, stamps_s, recording.rate)
        for elapsed_s in (onsets_s / events.clock_ratio, (onsets_s - start_s) / events.clock_ratio)
    )
    return _on_one_clock(from_start, on_clock, events, recording)


def _on_one_clock(from_start: Floats, on_clock: Floats, events: Events, recording: Recording) -> Floats:
    """Onsets count from a recording's first sample, or on a clock that was already running by then."""
    apart_s = np.nan_to_num(np.abs(from_start - on_clock)).max(initial=0) / recording.rate
    if events.clock or apart_s < _SAME_CLOCK_S:
        return from_start if events.clock == "start" else on_clock
    outside = [np.mean((each < 0) | (each >= recording.signal.shape[1])) for each in (from_start, on_clock)]
    if max(outside) <= MOST_OUTSIDE:
        raise InputError(
            f"the recording's clock starts at {apart_s:.4g} s, and the onsets may count on it or from its "
            'first sample. Set "events: clock" in the manifest to recording (as mne.find_events counts) or '
            "start."
        )
    return from_start if outside[0] < outside[1] else on_clock


def _unit_by_name(name: str, onsets: Floats) -> str:
    words = set(re.split(r"[^a-z]+", name.lower()))
    if words & {"ms", "msec", "milliseconds"}:
        return "ms"
    if words & {"sample", "samples"}:
        return "samples"
    are_close = len(onsets) < 2 or np.median(np.diff(np.sort(onsets))) < 10
    if not (words & {"s", "sec", "seconds"} or are_close):
        raise InputError(
            f'cannot tell the unit of "{name}" ({listed([f"{onset:g}" for onset in onsets[:3]])}, ...). Set '
            '"events: onset_unit" in the manifest to s, ms, samples or samples-from-1.'
        )
    return "s"


def _side_file(path: Path, events: Events, recording: Recording) -> dict[str, Markers]:
    """Each column of an event file as a source of markers."""
    from p300sda.recordings.readers.delimited.tables import read_table

    if not path.is_file():
        raise InputError(
            f'there is no event file {path}. Restore it, or correct "events: file" in the manifest.'
        )
    try:
        table = read_table(path)
        columns = table.names
        onset = find_name(events.onset, columns) if events.onset else _onset_column(columns)
        if recording.is_epoched:
            if table.n_rows != len(recording.signal):
                raise InputError(f"it has {table.n_rows} rows for {len(recording.signal)} epochs.")
            positions = np.arange(table.n_rows, dtype=float)
        elif onset is None:
            raise InputError(
                f'no column of onsets (found {listed(columns)}). Set "events: onset" in the manifest.'
            )
        else:
            limits.require(table.n_rows, limits.MARKERS, "markers")
            if (
                events.clock is None
                and path.name.endswith("_events.tsv")
                and onset == "onset"
                and (not events.file or "duration" in columns)
            ):
                events = events.model_copy(update={"clock": "start"})  # as BIDS says
            positions = positions_of(table.numbers(onset), onset, events, recording)
    except InputError as error:
        raise InputError(f"event file {path.name}: {error}") from None
    values = {name: table.values(name) for name in columns if name != onset}
    likely = [name for name in values if not _ONSET_NAME.search(name) and name.lower() != "duration"]
    return {name: Markers(positions, values[name], values) for name in (values if events.source else likely)}


def with_event_faults(recording: Recording, positions: Floats, columns: Mapping[str, Values]) -> Recording:
    """A list of events may mark breaks and bad spans, in the column that names each event's kind."""
    kind = first_named(("trial_type", "type", "description", "value"), list(columns))
    if recording.is_epoched or not kind or columns[kind].dtype.kind != "U":
        return recording
    durations_s = columns[first_named(("duration",), list(columns)) or kind]
    is_numeric = durations_s.dtype.kind in "iuf"
    timed = ~np.isnan(positions)
    durations_s = durations_s if is_numeric else np.zeros(len(positions))
    return recording.with_faults(positions[timed], durations_s[timed], columns[kind][timed])


def _onset_column(columns: list[str]) -> str | None:
    words = _ONSET_NAME.pattern.split("|")
    return next((name for word in words for name in columns if name.lower().startswith(word)), None)
