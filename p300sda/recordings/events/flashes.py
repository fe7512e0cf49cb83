"""From markers to flashes: when each one came, its label and its stimulus code."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.events import marker_checks as checks
from p300sda.recordings.events.markers import candidate_sources, described
from p300sda.recordings.manifest.event_keys import Events
from p300sda.recordings.names import marker_key
from p300sda.recordings.recording import Markers, Recording, Values, find_name
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED
from p300sda.settings.wording import listed

_BCI2000_ONSETS = ("stimuluscode", "stimulusbegin", "flashing")
_EMPTY = ("", "nan", "n/a")
_SNAP = 0.02  # samples: an onset this near a sample was on it, before it was written in seconds


@dataclass(frozen=True)
class Flashes:
    positions: Floats  # rising
    labels: Integers
    codes: Integers
    has_labels: bool  # the file has a source of them, though it may mark no target
    own: Markers  # each flash's
    unused: Markers  # those that are no flash, label or code
    is_held: bool  # the trigger steps from one flash's value to the next without rest
    sources: tuple[str, ...]  # the channels that they were read from, which are never features
    found: dict[str, Markers]  # all the markers of their source, for messages
    notes: list[str]  # on what was mended or looks wrong


def with_conventions(events: Events, recording: Recording) -> Events:
    """BCI2000's states need no manifest, in its own files or in an export."""
    source = (events.source or "StimulusCode").rpartition(".")[2].lower()
    if source not in _BCI2000_ONSETS or not find_name("StimulusCode", [*recording.series, *recording.names]):
        return events
    classes = {marker_key(name) for name in events.target + events.nontarget}
    # StimulusType has only 0 and 1, and 0 is no code.
    chosen_by_code = classes - {"0", "1"} or (events.source and source == "stimuluscode" and classes == {"1"})
    states = {
        "source": events.source or "StimulusCode",
        "labels": events.labels or (None if chosen_by_code else "StimulusType"),
        "codes": events.codes or "StimulusCode",
    }
    return events.model_copy(update=states)


def find_flashes(recording: Recording, events: Events, events_path: Path | None) -> Flashes:
    events = _with_source(events if events_path else with_conventions(events, recording), bool(events_path))
    sources = dict(candidate_sources(recording, events, events_path))
    source = _matching_source(sources, events)
    markers = sources[source]
    checks.require_no_high_bits(markers, _wanted(events), events.mask)
    notes = []
    if markers.glitches:
        notes.append(f'ignored {markers.glitches} trigger glitches (see "events: min_duration_s")')
    labels = _marker_labels(markers, events, recording, notes)
    codes = _marker_codes(markers, events, recording)
    is_flash = _marks_a_flash(markers, labels, codes, events, recording)
    if (untimed := np.isnan(markers.positions)).any():
        notes += checks.untimed_notes(int(np.sum(is_flash & untimed)), int(is_flash.sum()))
        markers, labels, codes, is_flash = (
            _part(markers, ~untimed),
            labels[~untimed],
            codes[~untimed],
            is_flash[~untimed],
        )
    if not is_flash.any():
        raise InputError(_no_match(sources, _wanted(events)))

    samples = np.rint(markers.positions)
    if not (np.abs(samples) < 1e15).all():
        raise InputError("a marker's onset is infinite or not a number.")
    onsets, first = np.unique(samples[is_flash], return_index=True)
    if not recording.is_epoched:
        checks.require_same_clock(onsets + events.shift_s * recording.rate, recording)
        notes += checks.spacing_notes(onsets, recording)
        if events.nontarget and len(onsets) > 1 and TARGET in labels and NONTARGET not in labels:
            apart = f" {checks.ONE_CLASS}" * bool(is_flash.all())
            raise InputError(_no_match(sources, events.nontarget) + apart)
    own = _part(markers, np.flatnonzero(is_flash)[first])
    unused = _part(markers, ~is_flash & (labels < 0) & ((codes < 0) | isinstance(events.codes, str)))
    notes += checks.misspelling_notes(unused.names, _wanted(events))
    notes += checks.repeat_notes(markers.names[is_flash], samples[is_flash])

    has_labels = bool((labels != UNLABELLED).any())
    labels = _per_flash(labels, samples, is_flash, onsets, recording, "target and non-target")
    if events.target and not events.nontarget and not events.labels:
        labels[labels == UNLABELLED] = NONTARGET
    if not (labels == TARGET).any() and (len(labels) > 1 or not recording.is_epoched):
        labels[:] = UNLABELLED  # free spelling marks every flash as a non-target
    return Flashes(
        positions=np.where(np.abs(own.positions - onsets) < _SNAP, onsets, own.positions),
        labels=labels,
        codes=_per_flash(codes, samples, is_flash, onsets, recording, "two stimulus codes"),
        has_labels=has_labels,
        own=own,
        unused=unused,
        is_held=markers.is_held and int(np.sum(is_flash[1:] & is_flash[:-1])) > 0.6 * len(onsets),
        sources=tuple(
            name for name in (source, events.labels, events.codes, events.attended) if isinstance(name, str)
        ),
        found={source: markers},
        notes=notes,
    )


def _with_source(events: Events, is_listed: bool) -> Events:
    """Where no marker is named, a flash is where the code rises, or each row of an event file."""
    if events.source not in (None, events.labels) or _wanted(events):
        return events
    columns = [events.codes, *events.lit[:1], events.labels] if is_listed else [events.codes]
    if len(events.lit) == 1 and not is_listed:
        columns.append(events.lit[0])
    source = next((name for name in columns if isinstance(name, str) and "*" not in name), events.source)
    return events.model_copy(update={"source": source})


def _part(markers: Markers, which: Booleans | Integers) -> Markers:
    columns = {name: values[which] for name, values in markers.columns.items()}
    return replace(markers, positions=markers.positions[which], names=markers.names[which], columns=columns)


def _marks_a_flash(
    markers: Markers, labels: Integers, codes: Integers, events: Events, recording: Recording
) -> Booleans:
    if events.flash:
        return named(markers.names, events.flash)
    labelled, coded = labels >= 0, codes >= 0
    if events.lit and not events.codes:
        cells = values_at(events.lit[0], markers, recording) if len(events.lit) == 1 else None
        coded = ~np.isin((markers.names if cells is None else cells).astype(str), _EMPTY)
    if events.labels:
        return coded if events.codes or events.lit else labelled if labelled.any() else ~labelled
    # A label and a code on separate markers describe one flash, and the label marks its onset.
    apart = isinstance(events.codes, str) or bool(events.lit) or not (labelled & coded).any()
    return labelled if events.nontarget and labelled.any() and apart else labelled | coded


def _wanted(events: Events) -> tuple[str, ...]:
    """The marker names that the manifest expects in the source."""
    classes = () if events.labels else events.target + events.nontarget
    return (*events.flash, *events.code_by_marker, *classes)


def _matching_source(sources: dict[str, Markers], events: Events) -> str:
    wanted = _wanted(events)
    if len(sources) == 1:
        return next(iter(sources))
    found = {name: _index_in(markers.names, wanted) for name, markers in sources.items()}
    kinds = {name: len(set(index[index >= 0].tolist())) for name, index in found.items()}
    best = [name for name in sources if kinds[name] == max(kinds.values()) > 0]
    if not best:
        raise InputError(_no_match(sources, _wanted(events)))
    first, *others = (
        (np.rint(sources[name].positions[found[name] >= 0]), found[name][found[name] >= 0]) for name in best
    )
    if not all(np.array_equal(first, other) for other in others):
        raise InputError(
            f'the markers match in {listed(best)}, which differ. Set "events: source" in the manifest.'
        )
    return best[0]


def _no_match(sources: dict[str, Markers], wanted: tuple[str, ...]) -> str:
    names = listed([f'"{name}"' for name in wanted])
    cause = f"no marker matches {names}" if wanted else "no flashes are named"
    return f'{cause} (found {described(sources)}). Set "events" in the manifest.'


def named(names: Values, wanted: tuple[str, ...]) -> Booleans:
    return _index_in(names, wanted) >= 0


def _index_in(names: Values, wanted: tuple[str, ...]) -> Integers:
    """For each name, its position among `wanted`, or -1. A * in a wanted name stands for any text."""
    index = {marker_key(name): position for position, name in enumerate(wanted)}
    patterns = {re.sub(r"[\[?]", r"[\g<0>]", key): position for key, position in index.items() if "*" in key}

    def position_of(key: str) -> int:
        fitting = [position for pattern, position in patterns.items() if fnmatchcase(key, pattern)]
        if len(fitting) > 1 and key not in index:
            raise InputError(
                f'the marker "{key}" fits both "{wanted[fitting[0]]}" and "{wanted[fitting[1]]}" in the '
                "manifest."
            )
        return index.get(key, fitting[0] if fitting else -1)

    distinct, inverse = np.unique(names, return_inverse=True)
    return np.array([position_of(marker_key(name)) for name in distinct.tolist()], np.int64)[inverse]


def _marker_labels(markers: Markers, events: Events, recording: Recording, notes: list[str]) -> Integers:
    names = values_at(events.labels, markers, recording) if events.labels else markers.names
    if names is None:
        notes.append(f'it has no "{events.labels}"')
        return np.full(len(markers.names), UNLABELLED)
    target = events.target or (("1", "true") if events.labels else ())
    index = _index_in(names, target + events.nontarget)
    labels = np.where(index < 0, UNLABELLED, np.where(index < len(target), TARGET, NONTARGET))
    if events.labels and not events.nontarget:
        # Empty cells are the non-targets only in a column that has nothing else but targets.
        others = (index < 0) & ~named(names, _EMPTY)
        labels[others if others.any() else index < 0] = NONTARGET
    return labels


def required_values(name: str, markers: Markers, recording: Recording, key: str) -> Values:
    if (values := values_at(name, markers, recording)) is None:
        found = listed([*markers.columns] or [*recording.series, *recording.names])
        raise InputError(f'no "{name}" (found {found}). Set "events: {key}" in the manifest.')
    return values


def values_at(name: str, markers: Markers, recording: Recording) -> Values | None:
    """Another column's or channel's value at each marker."""
    if (column := find_name(name, list(markers.columns))) is not None:
        return markers.columns[column]
    if (values := recording.values_of(name)) is None:
        return markers.names if name in recording.annotations else None
    values = values[np.clip(np.nan_to_num(np.rint(markers.positions)), 0, len(values) - 1).astype(int)]
    return np.rint(values) if values.dtype.kind == "f" else values


def _marker_codes(markers: Markers, events: Events, recording: Recording) -> Integers:
    if not isinstance(events.codes, str):
        index = _index_in(markers.names, tuple(events.code_by_marker))
        return np.array([*events.code_by_marker.values(), UNKNOWN])[index]
    advice = 'Set "events: codes" in the manifest.'
    values = required_values(events.codes, markers, recording, "codes")
    distinct, inverse = np.unique(values, return_inverse=True)
    keys = [marker_key(value) for value in distinct.tolist()]
    if words := [key for key in keys if not re.fullmatch("-?[0-9]{1,18}", key) and key not in _EMPTY]:
        raise InputError(f'"{events.codes}" holds {listed(words, 5)}, not whole numbers. {advice}')
    return np.array([UNKNOWN if key in _EMPTY else max(int(key), UNKNOWN) for key in keys], np.int64)[inverse]


def _per_flash(
    values: Integers, samples: Floats, is_flash: Booleans, onsets: Floats, recording: Recording, clash: str
) -> Integers:
    """Each flash's label or code: from its own marker, or from the one that goes with it.

    A separate marker goes with the next flash, as in OpenViBE, unless it closely follows its own.
    """
    result = np.full(len(onsets), -1)
    side = np.flatnonzero((values >= 0) & ~is_flash)
    side = side[np.argsort(samples[side], kind="stable")]
    if len(side):
        following = np.searchsorted(onsets, samples[side])
        preceding = np.searchsorted(onsets, samples[side], "right") - 1
        lead = np.r_[onsets, np.inf][following] - samples[side]
        lag = samples[side] - np.r_[onsets, -np.inf][preceding]
        interval = np.median(np.diff(onsets)) if len(onsets) > 1 else np.inf
        follows = np.median(lag) < min(np.median(lead), 0.2 * interval)
        side, owner = (side[::-1], preceding[::-1]) if follows else (side, following)
        belongs = (owner >= 0) & (owner < len(onsets))
        side, owner = side[belongs], owner[belongs]
        nearest = np.full(len(onsets), np.nan)
        result[owner], nearest[owner] = values[side], samples[side]  # the last one written is the nearest
        # Markers further off mean something else, such as the cue of the target's row and column.
        side = side[samples[side] == nearest[owner]]
        _require_agreement(samples[side], values[side], recording, clash)
    own = np.flatnonzero((values >= 0) & is_flash)
    _require_agreement(samples[own], values[own], recording, clash)
    result[np.searchsorted(onsets, samples[own])] = values[own]
    return result


def _require_agreement(samples: Floats, values: Integers, recording: Recording, clash: str) -> None:
    order = np.argsort(samples, kind="stable")
    differing = (np.diff(samples[order]) == 0) & (np.diff(values[order]) != 0)
    if differing.any():
        sample = samples[order][differing.argmax()]
        raise InputError(
            f"{clash} are marked on one sample, at {sample / recording.rate:.3f} s. Correct the markers, or "
            '"events" in the manifest.'
        )
