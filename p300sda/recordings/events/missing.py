"""Signs that some of the flashes that were shown have no marker that the manifest knows."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.recordings.events.flashes import Flashes
from p300sda.recordings.events.rhythm import Rhythm
from p300sda.recordings.names import marker_key
from p300sda.recordings.recording import Recording
from p300sda.settings.wording import listed

_FEW, _FEW_SHARE = 10, 0.03  # of flashes, whose loss changes no result
_MOST_HOLES = 0.05  # of the series


def missing_flashes(
    flashes: Flashes, onsets_s: Floats, letters: Integers, shown: Integers, recording: Recording
) -> tuple[str, str] | None:
    """What is wrong and what would mend it, for a continuous recording."""
    if flashes.is_held and _hides_repeats(flashes, onsets_s):
        return (
            "the trigger holds each value until the next comes, so flashes in a row cannot be told apart",
            'Give the onsets as "events: source" and this trigger as "events: labels" in the manifest.',
        )
    strangers = _in_rhythm(flashes)
    if stuck := _stuck_bits(flashes, strangers):
        bits, pairs = stuck
        return (
            f"the markers {listed([new for new, _ in pairs])} come in the flashes' rhythm, and look like "
            f"{listed([old for _, old in pairs])} with a stuck bit (worth {bits})",
            'Clear the bit with "events: mask" in the manifest, or list these markers with the others.',
        )
    holes = np.where(np.diff(letters) == 0, np.diff(shown) - 1, 0)
    # No marker is expected where the recording itself has a gap.
    faults = [*recording.breaks, *(start for start, _ in recording.bad_spans)]
    before = np.searchsorted(flashes.positions, faults) - 1
    holes[before[(before >= 0) & (before < len(holes))]] = 0
    lost = holes.sum() - sum(len(positions) for positions in strangers.values())
    if lost >= max(_FEW, _MOST_HOLES * (len(shown) + lost)) and not _are_rests(holes):
        return (
            f"its {len(shown)} flashes form a regular series with {lost} holes, so markers are missing",
            'Check "events" in the manifest (source, mask, min_duration_s, and the markers that it names).',
        )
    return None


def _are_rests(holes: Integers) -> bool:
    """Rests of whole beats come after every so many flashes."""
    spacings = np.diff(np.flatnonzero(holes))
    if len(spacings) < 3:
        return False
    usual = np.bincount(spacings).argmax()
    return bool(np.mean(spacings == usual) > 0.9 or (usual > 2 and np.mean(spacings % usual == 0) > 0.9))


def unused_notes(flashes: Flashes) -> Iterator[str]:
    if strangers := _in_rhythm(flashes):
        counts = listed([f'"{name}" x {len(positions)}' for name, positions in strangers.items()], 8)
        yield f'the markers {counts} come in the flashes\' rhythm, but are not used (see "events")'


def _hides_repeats(flashes: Flashes, onsets_s: Floats) -> bool:
    """Two values can only alternate. Among many, a repeat is rare enough to lose."""
    beats = Rhythm.of(onsets_s).beats
    doubled = float(np.mean((beats > 1.5) & (beats < 12)))
    return len(beats) > 3 and (len(np.unique(flashes.own.names)) == 2 or doubled > 2 * _MOST_HOLES)


def _in_rhythm(flashes: Flashes) -> dict[str, Floats]:
    """The unused markers that stand where flashes might, a beat or so from their neighbours."""
    own, unused = flashes.positions, flashes.unused
    least = max(_FEW, _FEW_SHARE * len(own))
    if len(own) < _FEW or len(unused.positions) < least:
        return {}
    beat = np.quantile(np.diff(own), 0.25)
    apart = _distances(unused.positions, own) > 0.6 * beat
    positions, names = unused.positions[apart], unused.names[apart]
    series = np.unique(np.r_[own, positions])
    at, steps = np.searchsorted(series, positions), np.r_[np.inf, np.diff(series), np.inf]
    in_step = np.maximum(steps[at], steps[at + 1]) < 2 * beat
    totals = Counter(unused.names.tolist())
    found = {
        marker_key(name): np.sort(unused.positions[unused.names == name])
        for name, count in Counter(names[in_step].tolist()).most_common(300)
        if count > 0.6 * totals[name]
    }
    return found if sum(map(len, found.values())) >= least else {}


def _distances(positions: Floats, to: Floats) -> Floats:
    bounded = np.r_[-np.inf, to, np.inf]
    at = np.searchsorted(bounded, positions)
    return np.minimum(bounded[at] - positions, positions - bounded[at - 1])


def _stuck_bits(flashes: Flashes, strangers: dict[str, Floats]) -> tuple[int, list[tuple[int, int]]] | None:
    """Bits that turn several of the flashes' values into strangers, or one value for a stretch of time."""
    names, kinds = np.unique(flashes.own.names, return_inverse=True)
    known = {
        int(key): flashes.positions[kinds == kind]
        for kind, key in enumerate(map(marker_key, names.tolist()))
        if key.isdecimal()
    }
    pairs_by_bits: dict[int, list[tuple[int, int]]] = {}
    for new, old in product([int(key) for key in strangers if key.isdecimal()], known):
        pairs_by_bits.setdefault(new ^ old, []).append((new, old))
    for bits, pairs in sorted(pairs_by_bits.items(), key=lambda item: (-len(item[1]), item[0].bit_count())):
        new, old = pairs[0]
        first, last = strangers[str(new)][[0, -1]]
        takes_over = (
            len(strangers[str(new)]) >= _FEW and not ((known[old] > first) & (known[old] < last)).any()
        )
        explains_all = sum(len(strangers[str(new)]) for new, _ in pairs) > 0.8 * sum(
            map(len, strangers.values())
        )
        is_foreign = not any(bits & value for value in known)
        if (len(pairs) > 1 and explains_all and (is_foreign or bits.bit_count() == 1)) or (
            takes_over and bits.bit_count() == 1
        ):
            return bits, sorted(pairs)
    return None
