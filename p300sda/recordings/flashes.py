"""From markers to flashes: when each one came, its label and its stimulus code."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.markers import candidate_sources, described
from p300sda.recordings.names import marker_key
from p300sda.recordings.recording import Markers, Recording, Values, find_name
from p300sda.recordings.schema import Events
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED
from p300sda.recordings.yaml_settings import listed

_SNAP = 0.02  # samples: an onset this near a sample was on it, before it was written in seconds


@dataclass(frozen=True)
class Flashes:
    positions: Floats  # rising
    labels: Integers
    codes: Integers
    sources: tuple[str, ...]  # the channels that they were read from, which are never features
    markers: str  # all that were found, for messages


def with_conventions(events: Events, recording: Recording) -> Events:
    """BCI2000's states need no manifest, in its own files or in an export."""
    names = [*recording.series, *recording.names]
    if events.source or events.file or not find_name("StimulusCode", names):
        return events
    chosen_by_code = {marker_key(name) for name in events.target + events.nontarget} - {"0", "1"}
    labels = events.labels or (None if chosen_by_code else "StimulusType")
    return events.model_copy(
        update={"source": "StimulusCode", "labels": labels, "codes": events.codes or "StimulusCode"}
    )


def find_flashes(recording: Recording, events: Events, events_path: Path | None) -> Flashes:
    """Notes on what was mended or looks wrong are added to the recording's."""
    events = events if events_path else with_conventions(events, recording)
    sources = dict(candidate_sources(recording, events, events_path))
    source = _matching_source(sources, events)
    markers = sources[source]
    _require_no_high_bits(markers, events)
    if markers.glitches:
        recording.notes.append(f'ignored {markers.glitches} trigger glitches (see "events: min_duration_s")')
    nearest = np.rint(markers.positions)
    positions = np.where(np.abs(markers.positions - nearest) < _SNAP, nearest, markers.positions)

    code_markers = events.codes if isinstance(events.codes, tuple) else ()
    codes = _index_in(markers.names, code_markers)
    codes[codes >= 0] += 1
    labels = _labels(markers.names, events.target, events.nontarget)
    if events.flash:
        is_flash = _index_in(markers.names, events.flash) >= 0
    elif events.labels:
        is_flash = codes >= 0 if code_markers else np.ones(len(positions), bool)
    elif isinstance(events.codes, str) and not events.nontarget:
        is_flash = np.ones(len(positions), bool)
    else:
        # Labels and codes on separate markers describe one flash, which the label marks.
        separate = (labels >= 0).any() and not ((labels >= 0) & (codes >= 0)).any() and bool(events.nontarget)
        is_flash = labels >= 0 if separate else (labels >= 0) | (codes >= 0)
    if events.labels:
        values = _values_at(events.labels, markers, recording)
        labels = (
            np.full(len(positions), UNLABELLED) if values is None else _labels(values, *_label_values(events))
        )
        if values is None:
            recording.notes.append(f'it has no "{events.labels}"')
        elif not events.flash and events.nontarget and (labels == TARGET).any():
            is_flash &= labels >= 0
    if isinstance(events.codes, str):
        codes = _numeric_codes(events.codes, markers, recording)
        is_flash &= (codes > 0) | (labels == TARGET) | bool(events.flash or events.nontarget)

    onsets = np.unique(np.rint(positions[is_flash]), return_index=True)[1]
    flash_positions = positions[is_flash][onsets]
    if len(flash_positions) == 0:
        raise InputError(_no_match(sources, events))
    flash_labels = _per_flash(
        labels, positions, is_flash, flash_positions, recording, "target and non-target"
    )
    flash_codes = _per_flash(codes, positions, is_flash, flash_positions, recording, "two stimulus codes")
    _note_repeats(markers.names[is_flash], positions[is_flash], recording)
    if not events.nontarget and (events.target or events.labels):
        flash_labels[flash_labels == UNLABELLED] = NONTARGET
    if not (flash_labels == TARGET).any() and (len(flash_labels) > 1 or not recording.is_epoched):
        flash_labels[:] = UNLABELLED  # free spelling marks every flash as a non-target
    if not recording.is_epoched:
        _require_same_clock(flash_positions, recording)
        _note_close_flashes(flash_positions, recording)
    used = tuple(name for name in (source, events.labels, events.codes) if isinstance(name, str))
    return Flashes(flash_positions, flash_labels, flash_codes, used, described({source: markers}))


def _wanted(events: Events) -> tuple[str, ...]:
    """The marker names that the manifest expects in the source."""
    codes = events.codes if isinstance(events.codes, tuple) else ()
    return (*events.flash, *codes, *(() if events.labels else events.target + events.nontarget))


def _matching_source(sources: dict[str, Markers], events: Events) -> str:
    wanted = _wanted(events)
    if len(sources) == 1:
        return next(iter(sources))
    found = {name: _index_in(markers.names, wanted) for name, markers in sources.items()}
    kinds = {name: len(set(index[index >= 0].tolist())) for name, index in found.items()}
    best = [name for name in sources if kinds[name] == max(kinds.values()) > 0]
    if not best:
        raise InputError(_no_match(sources, events))
    first, *others = (
        (np.rint(sources[name].positions[found[name] >= 0]), found[name][found[name] >= 0]) for name in best
    )
    if not all(np.array_equal(first, other) for other in others):
        raise InputError(
            f'the markers match in {listed(best)}, which differ. Set "events: source" in the manifest.'
        )
    return best[0]


def _no_match(sources: dict[str, Markers], events: Events) -> str:
    wanted = listed([f'"{name}"' for name in _wanted(events)])
    cause = f"no marker matches {wanted}" if _wanted(events) else "no flashes are named"
    return f'{cause} (found {described(sources)}). Set "events" in the manifest: its target, nontarget or source.'


def _index_in(names: Values, wanted: tuple[str, ...]) -> Integers:
    """For each name, its position among `wanted`, or -1."""
    index = {marker_key(name): position for position, name in enumerate(wanted)}
    distinct, inverse = np.unique(names, return_inverse=True)
    return np.array([index.get(marker_key(name), -1) for name in distinct.tolist()], np.int64)[inverse]


def _labels(names: Values, target: tuple[str, ...], nontarget: tuple[str, ...]) -> Integers:
    index = _index_in(names, target + nontarget)
    return np.where(index < 0, UNLABELLED, np.where(index < len(target), TARGET, NONTARGET))


def _label_values(events: Events) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return events.target or ("1", "true"), events.nontarget


def _values_at(name: str, markers: Markers, recording: Recording) -> Values | None:
    """Another column's or channel's value at each marker."""
    if (column := find_name(name, list(markers.columns))) is not None:
        return markers.columns[column]
    if (values := recording.values_of(name)) is None:
        return None
    values = values[np.clip(np.rint(markers.positions), 0, len(values) - 1).astype(int)]
    return np.rint(values) if values.dtype.kind == "f" else values


def _numeric_codes(name: str, markers: Markers, recording: Recording) -> Integers:
    if (values := _values_at(name, markers, recording)) is None:
        found = listed([*markers.columns] or [*recording.series, *recording.names])
        raise InputError(f'no "{name}" (found {found}). Set "events: codes" in the manifest.')
    distinct, inverse = np.unique(values, return_inverse=True)
    keys = [marker_key(value) for value in distinct.tolist()]
    if words := [key for key in keys if not key.lstrip("-").isdecimal() and key not in ("", "nan", "n/a")]:
        raise InputError(
            f'"{name}" holds {listed(words, 5)}, not whole numbers. Check "events: codes" in the manifest.'
        )
    return np.array([int(key) if key.isdecimal() and len(key) < 19 else UNKNOWN for key in keys], np.int64)[
        inverse
    ]


def _per_flash(
    values: Integers, positions: Floats, is_flash: Values, onsets: Floats, recording: Recording, clash: str
) -> Integers:
    """Each flash's label or code: from its own marker, or from the one that goes with it.

    A separate marker goes with the next flash, as in OpenViBE, unless such markers closely follow their flashes.
    """
    result = np.full(len(onsets), -1)
    onsets, samples = np.rint(onsets), np.rint(positions)
    side = np.flatnonzero((values >= 0) & ~is_flash)
    side = side[np.argsort(samples[side], kind="stable")]
    if len(side):
        following, preceding = (
            np.searchsorted(onsets, samples[side]),
            np.searchsorted(onsets, samples[side], "right") - 1,
        )
        lead = np.r_[onsets, np.inf][following] - samples[side]
        lag = samples[side] - np.r_[onsets, -np.inf][preceding]
        interval = np.median(np.diff(onsets)) if len(onsets) > 1 else np.inf
        if np.median(lag) < min(np.median(lead), 0.2 * interval):
            side, owner = side[::-1], preceding[::-1]
        else:
            owner = following
        belongs = (owner >= 0) & (owner < len(onsets))
        side, owner = side[belongs], owner[belongs]
        result[owner] = values[side]  # the last one written is the nearest to its flash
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


def _note_repeats(names: Values, positions: Floats, recording: Recording) -> None:
    kinds = np.unique(names, return_inverse=True)[1]
    if repeats := len(names) - len(np.unique(np.rint(positions) + 1j * kinds)):
        recording.notes.append(f"{repeats} markers are repeated on one sample, and were counted once")


def _require_no_high_bits(markers: Markers, events: Events) -> None:
    """Status bits that come and go would otherwise hide some of the flashes without a word."""
    wanted = [int(key) for key in map(marker_key, _wanted(events)) if key.isdecimal() and len(key) < 19]
    if (
        events.mask is None
        and markers.is_trigger
        and markers.names.dtype.kind == "i"
        and 0 < max(wanted, default=0) < 256
    ):
        hidden = np.unique(markers.names[(markers.names > 255) & np.isin(markers.names & 255, wanted)])
        if len(hidden):
            raise InputError(
                f'the trigger value {hidden[0]} looks like {hidden[0] & 255} with high bits set. Set "events: '
                'mask" in the manifest: 255 to clear those bits, 0xFFFFFF if it is another marker.'
            )


def _require_same_clock(positions: Floats, recording: Recording) -> None:
    n_samples = recording.signal.shape[1]
    outside = (positions < 0) | (positions >= n_samples)
    # A few markers may be left over at either end. They are dropped and counted.
    if outside.mean() > 0.1:
        start_s = 0.0 if recording.stamps_s is None else recording.stamps_s[0]
        first_s, last_s, end_s = start_s + np.array([positions[0], positions[-1], n_samples]) / recording.rate
        raise InputError(
            f"{outside.sum()} of {len(positions)} flashes are outside the recording: they run from {first_s:.1f} "
            f"to {last_s:.1f} s, the signal from {start_s:.1f} to {end_s:.1f} s. The file is truncated, or the "
            'markers use another clock or unit (see "events: onset_unit" in the manifest).'
        )


def _note_close_flashes(positions: Floats, recording: Recording) -> None:
    intervals_s = np.diff(positions) / recording.rate
    if len(intervals_s) and np.median(intervals_s) < 0.015:
        raise InputError(
            f"the flashes are only {1000 * np.median(intervals_s):.2g} ms apart, which no screen can show. Check "
            '"rate_hz" and "events" (source, onset_unit, min_duration_s) in the manifest.'
        )
    if len(intervals_s) and (close := intervals_s < max(0.02, 0.2 * np.median(intervals_s))).any():
        recording.notes.append(
            f"{close.sum()} flashes are implausibly close to the one before (down to {1000 * intervals_s.min():.0f} "
            'ms). If they are trigger glitches, set "events: min_duration_s" or "events: mask"'
        )
