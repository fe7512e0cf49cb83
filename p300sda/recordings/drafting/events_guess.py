"""The `events` lines of a drafted manifest, from the names, counts and timing of the markers found."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from p300sda.arrays import Floats
from p300sda.recordings.drafting.yaml_text import quoted, text
from p300sda.recordings.names import marker_key, natural_key
from p300sda.recordings.recording import Markers

# OpenViBE's standard stimulations.
_OPENVIBE = {"flash": "32779", "target": "33285", "nontarget": "33286"}
_OPENVIBE_CODES = range(33025, 33057)
_NONTARGET_NAME = re.compile(r"no[nt]?[ _-]?target|standard|\bfrequent|^false$")
_TARGET_NAME = re.compile(r"target|deviant|oddball|\brare|infrequent|^true$")
_RARE = 0.01  # of a source's markers: starts of runs and the like
_USUAL = 0.15  # non-targets, even where each flash also has markers for its start, end and code
_MOST_SHOWN = 60
_UNKNOWN = ["target: []  # FILL IN", "nontarget: []  # FILL IN"]


@dataclass
class Source:
    """One channel, column or stream of markers, in the files that were read."""

    name: str
    counts: Counter[str] = field(default_factory=Counter)
    onsets: dict[str, Floats] = field(default_factory=dict)  # of each of the commoner markers

    def add(self, markers: Markers, offset: float) -> None:
        """Each file has an `offset` of its own, which keeps its positions apart from the others'."""
        distinct, which, counts = np.unique(markers.names, return_inverse=True, return_counts=True)
        for index in np.argsort(-counts, kind="stable")[: 20 * _MOST_SHOWN]:
            value = distinct[index].item()
            if (name := f"{value:.15g}" if isinstance(value, float) else str(value)) not in (
                "",
                "nan",
                "n/a",
            ):
                self.counts[name] += int(counts[index])
                self.onsets[name] = np.r_[
                    self.onsets.get(name, []), markers.positions[which == index] + offset
                ]

    @property
    def common(self) -> list[str]:
        """The commonest first."""
        fewest = max(2, _RARE * self.counts.total())
        return [name for name, count in self.counts.most_common(_MOST_SHOWN) if count >= fewest]

    def onsets_of(self, names: list[str]) -> Floats:
        return np.unique(np.concatenate([self.onsets[name] for name in names]))


@dataclass(frozen=True)
class Guess:
    lines: list[str]
    markers: list[str] = field(default_factory=list)  # that the lines name, and by which a source is found
    items: list[str] = field(default_factory=list)  # the markers, if each is an item and one is the target


def marker_comments(sources: list[Source]) -> list[str]:
    lines = []
    for source in sources:
        shown = sorted(dict(source.counts.most_common(_MOST_SHOWN)), key=natural_key)
        lines.append(f"# Markers in {text(source.name)}, counted in the first file of a few subjects:")
        cells = [f"{text(name)} x {source.counts[name]}" for name in shown]
        lines += ["#   " + ", ".join(cells[start : start + 5]) for start in range(0, len(cells), 5)]
        if len(source.counts) > len(shown):
            lines.append("#   and rarer ones")
    return lines


def guess_events(sources: list[Source]) -> Guess:
    """A source is named only where another has the same markers: left open, it follows a mended target."""
    if not sources:
        return Guess(
            ["source:  # FILL IN: the markers' channel, column or variable, or give file", *_UNKNOWN]
        )
    if guess := _first_guess(sources, _as_openvibe, _by_name, _by_rhythm):
        return guess
    for flashes in sources:
        for labels in sources:
            if labels is not flashes and (guess := _by_label_beside(flashes, labels)):
                return guess
    return _first_guess(sources, _by_range, _by_target_beside, _as_items) or Guess(_UNKNOWN)


def _first_guess(sources: list[Source], *rules: Callable[[Source], Guess | None]) -> Guess | None:
    for rule in rules:
        if fitting := [(source, guess) for source in sources if (guess := rule(source))]:
            source, guess = max(fitting, key=lambda fit: sum(fit[0].counts[name] for name in fit[1].markers))
            keys = set(map(marker_key, guess.markers))
            if sum(not keys.isdisjoint(map(marker_key, other.counts)) for other in sources) == 1:
                return guess
            return replace(guess, lines=[f"source: {text(source.name)}  # GUESS", *guess.lines])
    return None


def _as_openvibe(source: Source) -> Guess | None:
    keys = set(map(marker_key, source.counts))
    if not {_OPENVIBE["target"], _OPENVIBE["nontarget"]} <= keys:
        return None
    lines = [f"{key}: [{n}]  # OpenViBE's standard marker" for key, n in _OPENVIBE.items() if n in keys]
    if codes := [code for code in _OPENVIBE_CODES if str(code) in keys]:
        lines.append(f"codes: {quoted(codes)}  # rows, then columns")
    return Guess(lines, [_OPENVIBE["target"], _OPENVIBE["nontarget"]])


def _by_name(source: Source) -> Guess | None:
    nontargets = [name for name in source.counts if _NONTARGET_NAME.search(name.lower())]
    targets = [name for name in source.counts if _TARGET_NAME.search(name.lower()) and name not in nontargets]
    if not (targets and nontargets):
        return None
    # A cue such as "show target" has the word too, but comes outside the series of flashes.
    others = source.onsets_of(nontargets)
    in_series = [name for name in targets if _fills_gaps(source.onsets[name], others)]
    return _classes(in_series or targets, nontargets, "from the name")


def _by_rhythm(source: Source) -> Guess | None:
    """One marker makes most of a series, and the targets take its place now and then. Responses do not."""
    common = source.common
    for position, usual in enumerate(common):
        if source.counts[usual] < _USUAL * source.counts.total():
            break
        rarer = [
            name for name in common[position + 1 :] if _fills_gaps(source.onsets[name], source.onsets[usual])
        ]
        counts = [source.counts[name] for name in rarer]
        if not rarer or source.counts[usual] < max(1.5 * counts[0], sum(counts)):
            continue
        if len(rarer) == 1:
            return _classes(rarer, [usual], "the rarer marker of the series")
        lines = [f"target: []  # FILL IN: which of {quoted(rarer)}", f"nontarget: {quoted([usual])}  # GUESS"]
        return Guess(lines, [usual])
    return None


def _by_range(source: Source) -> Guess | None:
    """Each row and column has one number as a non-target, and a far higher one as a target."""
    names = [name for name, count in source.counts.items() if count > 1 and marker_key(name).isdecimal()]
    if len(names) < 6:
        return None
    names.sort(key=lambda name: int(marker_key(name)))
    steps = np.diff([int(marker_key(name)) for name in names])
    low, high = np.split(np.array(names), [(steps > 2).argmax() + 1])
    nontargets, usual = low.tolist(), source.onsets_of(low.tolist())
    targets = [name for name in high.tolist() if _fills_gaps(source.onsets[name], usual)]
    if steps.max() <= 2 or len(low) < 4 or not 2 <= len(targets) <= len(low):
        return None
    is_minority = 2 * len(source.onsets_of(targets)) < len(usual)
    return _classes(targets, nontargets, "the rarer markers of the series") if is_minority else None


def _by_target_beside(source: Source) -> Guess | None:
    """Every flash has one marker, and a target has another with it."""
    common, onsets = source.common, source.onsets
    if len(common) != 2 or not _accompanies(onsets[common[1]], onsets[common[0]]):
        return None
    lines = [
        f"flash: {quoted(common[:1])}  # GUESS",
        f"target: {quoted(common[1:])}  # GUESS: comes with a flash",
    ]
    return Guess(lines, common)


def _by_label_beside(flashes: Source, labels: Source) -> Guess | None:
    """One channel marks every flash, perhaps with its code, and another marks the targets."""
    kinds, marks = flashes.common, labels.common
    if not kinds or len(marks) != 1 or not _accompanies(labels.onsets[marks[0]], flashes.onsets_of(kinds), 0):
        return None
    lines = [f"source: {text(flashes.name)}  # GUESS: marks every flash"]
    if len(kinds) > 2 and all(kind.isdecimal() for kind in kinds):
        lines.append(f"codes: {text(flashes.name)}  # GUESS: the row, column or item that flashed")
    lines += [f"labels: {text(labels.name)}  # GUESS: marks some of the flashes", f"target: {quoted(marks)}"]
    return Guess(lines)


def _as_items(source: Source) -> Guess | None:
    items = sorted(source.common, key=natural_key)
    counts = [source.counts[name] for name in items]
    if len(items) <= 3 or max(counts) > 5 * min(counts):
        return None
    lines = [f"codes: {quoted(items)}  # GUESS: each marks a flash of one item"]
    lines.append("target: []  # FILL IN: the item attended to. The others are then non-targets")
    return Guess(lines, items, items)


def _classes(targets: list[str], nontargets: list[str], reason: str) -> Guess:
    targets, nontargets = sorted(targets, key=natural_key), sorted(nontargets, key=natural_key)
    lines = [f"target: {quoted(targets)}  # GUESS: {reason}", f"nontarget: {quoted(nontargets)}  # GUESS"]
    return Guess(lines, [*targets, *nontargets])


def _fills_gaps(onsets: Floats, series: Floats) -> bool:
    """Whether `onsets` lie about as far from those of `series` as these do from each other."""
    if len(intervals := np.diff(np.unique(series))) < 2:
        return False
    distances = _distances(onsets, series)
    is_clear = np.quantile(distances, 0.1) >= 0.7 * np.quantile(intervals, 0.1)
    return bool(is_clear and np.median(distances) <= 2 * np.median(intervals))


def _accompanies(onsets: Floats, series: Floats, tolerance: float = 0.2) -> bool:
    """Whether `onsets` come with a minority of `series`, to within a share of its interval."""
    if not 2 <= len(onsets) <= 0.6 * len(series):
        return False
    reach = 0.5 + tolerance * np.median(np.diff(np.unique(series)))
    return bool(np.mean(_distances(onsets, series) <= reach) > 0.95)


def _distances(onsets: Floats, series: Floats) -> Floats:
    """From each onset to the nearest of `series`."""
    ends = np.r_[-np.inf, np.sort(series), np.inf]
    following = np.searchsorted(ends, onsets).clip(1, len(ends) - 1)
    return np.minimum(ends[following] - onsets, onsets - ends[following - 1])
