"""The `events` lines of a drafted manifest, from the markers found."""

import json
import re
from collections import Counter
from collections.abc import Iterable

from p300sda.recordings.names import marker_key, natural_key

# OpenViBE's standard stimulations.
_OPENVIBE = {"flash": "32779", "target": "33285", "nontarget": "33286"}
_OPENVIBE_CODES = range(33025, 33057)
_NONTARGET_NAME = re.compile(r"no[nt]?[ _-]?target|standard|\bfrequent|^false$")
_TARGET_NAME = re.compile(r"target|deviant|oddball|\brare|infrequent|^true$")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,15}")
_RARE = 0.02  # of a source's markers: starts of runs and the like
_MOST_SHOWN = 60


def quoted(names: Iterable[object]) -> str:
    """A YAML list in which every name stays text."""
    return f"[{', '.join(name if _WHOLE_NUMBER.fullmatch(name) else text(name) for name in map(str, names))}]"


def text(name: str) -> str:
    return printable(json.dumps(name, ensure_ascii=False))


def printable(line: str) -> str:
    """Names come from the files, and must not be able to end a line of the manifest."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)


def marker_comments(found: dict[str, Counter[str]]) -> list[str]:
    lines = []
    for source, counts in found.items():
        shown = sorted(dict(counts.most_common(_MOST_SHOWN)), key=natural_key)
        lines.append(f"# Markers in {text(source)}, counted in the first file of a few subjects:")
        cells = [f"{text(name)} x {counts[name]}" for name in shown]
        lines += ["#   " + ", ".join(cells[start : start + 5]) for start in range(0, len(cells), 5)]
        if len(counts) > len(shown):
            lines.append(f"#   and {len(counts) - len(shown)} rarer ones")
    return lines


def guess_events(found: dict[str, Counter[str]]) -> tuple[list[str], list[str]]:
    """The lines under `events`, and the markers that stand for items if the target is one of them."""
    for guess in (_as_openvibe, _by_name, _by_count):
        for source, counts in found.items():
            if lines := guess(counts):
                return [f"source: {text(source)}", *lines], []
    unknown = ["target: []  # FILL IN", "nontarget: []  # FILL IN"]
    if not found:
        return ["source:  # FILL IN: the markers' channel, column or variable, or give file", *unknown], []
    source = max(found, key=lambda name: (len(_common(found[name])) > 2, found[name].total()))
    items = sorted(_common(found[source]), key=natural_key)
    lines = [f"source: {text(source)}"]
    times = [found[source][name] for name in items]
    if len(items) > 3 and max(times) <= 5 * min(times):
        lines.append(f"codes: {quoted(items)}  # GUESS: each marks a flash of one item")
        return [*lines, "target: []  # FILL IN: the item attended to. The others are then non-targets"], items
    return [*lines, *unknown], []


def _common(counts: Counter[str]) -> list[str]:
    fewest = max(2, _RARE * counts.total())
    return [name for name, count in counts.most_common(_MOST_SHOWN) if count >= fewest]


def _as_openvibe(counts: Counter[str]) -> list[str]:
    keys = set(map(marker_key, counts))
    if not {_OPENVIBE["target"], _OPENVIBE["nontarget"]} <= keys:
        return []
    lines = [f"{key}: [{n}]  # OpenViBE's standard marker" for key, n in _OPENVIBE.items() if n in keys]
    codes = [code for code in _OPENVIBE_CODES if str(code) in keys]
    return [*lines, f"codes: {quoted(codes)}  # rows, then columns"] if codes else lines


def _by_name(counts: Counter[str]) -> list[str]:
    nontargets = [name for name in counts if _NONTARGET_NAME.search(name.lower())]
    targets = [name for name in counts if _TARGET_NAME.search(name.lower()) and name not in nontargets]
    if not (targets and nontargets):
        return []
    return _classes(sorted(targets), sorted(nontargets), "from the name")


def _by_count(counts: Counter[str]) -> list[str]:
    common = _common(counts)
    if len(common) != 2 or counts[common[0]] < 1.5 * counts[common[1]]:
        return []
    return _classes(common[1:], common[:1], "the rarer marker")


def _classes(targets: list[str], nontargets: list[str], reason: str) -> list[str]:
    return [f"target: {quoted(targets)}  # GUESS: {reason}", f"nontarget: {quoted(nontargets)}  # GUESS"]
