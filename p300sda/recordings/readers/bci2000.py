"""BCI2000 .dat files, versions 1.0 and 1.1: a text header, then each sample's channels and state vector."""

import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.events.flash_patterns import matrix_speller
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.recording import Recording, Values
from p300sda.recordings.trials import Speller

_SAMPLE_TYPES = {"int16": "<i2", "int32": "<i4", "float32": "<f4"}
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e-3, "mu": 1e-6, "u": 1e-6, "\u00b5": 1e-6, "n": 1e-9}
_NUMBER = r"[-+]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,3})?"
_STATE = re.compile(r"\S+ (?P<length>[0-9]{1,10}) \S+ (?P<byte>[0-9]{1,10}) (?P<bit>[0-9]{1,10})")

Parameters = dict[str, list[str]]


def read_bci2000(path: Path, reading: Reading) -> Recording:
    size = path.stat().st_size
    with path.open("rb") as file:
        header_bytes, frame = _frame_format(file.readline(1000).decode("latin-1"))
        if header_bytes > size:
            raise InputError(f"the file is truncated: it has {size:,} bytes, its header {header_bytes:,}.")
        (n_channels,), (state_bytes,) = frame["signal"].shape, frame["states"].shape
        n_samples, extra = divmod(size - header_bytes, frame.itemsize)
        limits.require_signal(n_channels, n_samples)
        if extra:
            raise InputError(f"the file is truncated: it ends {extra} bytes into sample {n_samples + 1:,}.")
        file.seek(0)
        states, parameters = _parse_header(file.read(header_bytes).decode("latin-1"), state_bytes)
        frames = np.fromfile(file, frame)
    with np.errstate(all="ignore"):  # what is not finite becomes a bad span later
        signal = frames["signal"] - _per_channel(parameters, "SourceChOffset", n_channels, default=0.0)
        signal *= _per_channel(parameters, "SourceChGain", n_channels, default=1.0)
    names, vectors = _list(parameters, "ChannelNames")[:n_channels], frames["states"].copy()
    unnamed = [f"Ch{k + 1}" for k in range(len(names), n_channels)]
    rate = parameters.get("SamplingRate")
    return Recording(
        signal.T,
        rate_hz=_quantity(rate[0], "SamplingRate", "Hz", 1.0) if rate else None,
        channels=names + unnamed if names else None,
        microvolts=1.0 if "SourceChGain" in parameters else None,
        series={name: partial(_state, vectors, *place) for name, place in states.items()},
        speller=_speller(parameters),
    )


def _frame_format(first_line: str) -> tuple[int, np.dtype[np.void]]:
    fields = {key.lower(): value for key, value in re.findall(r"(\w+)=\s*(\S+)", first_line)}
    fields.setdefault("statevectorlen", fields.get("statevectorlength", ""))
    sizes = [fields.get(key, "") for key in ("headerlen", "sourcech", "statevectorlen")]
    if not all(re.fullmatch("[0-9]+", size) for size in sizes):
        raise InputError(
            'not a BCI2000 file: its first line lacks HeaderLen, SourceCh or StatevectorLen. Set "format" in '
            "the manifest if it is of another kind."
        )
    header_bytes, n_channels, state_bytes = map(int, sizes)
    limits.require(header_bytes, limits.HEADER_BYTES, "bytes of header")
    limits.require(n_channels, limits.CHANNELS, "channels")
    limits.require(state_bytes, limits.STATE_BYTES, "bytes in the state vector")
    sample_type = fields.get("dataformat", "int16")
    if sample_type not in _SAMPLE_TYPES:
        raise InputError(f'the header\'s DataFormat "{sample_type}" is none of {", ".join(_SAMPLE_TYPES)}.')
    if n_channels == 0 or header_bytes < len(first_line):
        raise InputError("the header is damaged: SourceCh or HeaderLen is too small.")
    frame = [("signal", _SAMPLE_TYPES[sample_type], (n_channels,)), ("states", "u1", (state_bytes,))]
    return header_bytes, np.dtype(frame)


def _parse_header(header: str, state_bytes: int) -> tuple[dict[str, tuple[int, int]], Parameters]:
    """Each state's first bit and length, and each parameter's words."""
    states, parameters, section = {}, {}, ""
    if not header.rstrip("\0 ").endswith("\n"):
        raise InputError("the header is damaged: it does not end where HeaderLen says.")
    for line in header.split("\n")[1:]:
        words = re.findall(r"[^ \t\r\0]+", line)
        if line.startswith("["):
            section = line.lower()
        elif words and "state vector" in section:
            if not (state := _STATE.fullmatch(" ".join(words))):
                raise InputError(f"the header is damaged at the state {line.strip()[:60]!r}.")
            first_bit, n_bits = 8 * int(state["byte"]) + int(state["bit"]), int(state["length"])
            if first_bit + n_bits > 8 * state_bytes or n_bits > 64:
                raise InputError(
                    f"the header is damaged: the state {words[0][:60]!r} is outside the state vector."
                )
            states[words[0]] = (first_bit, n_bits)
        elif len(words) >= 3 and "=" in words[2]:
            name, _, joined = words[2].partition("=")
            values = [joined, *words[3:]] if joined else words[3:]
            parameters[name] = values[: values.index("//")] if "//" in values else values
    return states, parameters


def _state(vectors: Values, first_bit: int, n_bits: int) -> Integers:
    """States are packed from the least significant bit up, and need not start on a byte."""
    n_bits = min(n_bits, 56)
    first, shift = divmod(first_bit, 8)
    value = np.zeros(len(vectors), np.int64)
    for byte in range(math.ceil((shift + n_bits) / 8)):
        value |= vectors[:, first + byte].astype(np.int64) << (8 * byte)
    return (value >> shift) & ((1 << n_bits) - 1)


def _text(word: str) -> str:
    """A lone % is the empty text, %% a per cent sign and %20 a blank."""
    return "" if word in ("%", "%0", "%00") else unquote(word.replace("%%", "%25"), encoding="latin-1")


def _dimension(words: Iterator[str]) -> int:
    """A dimension is a count, or labels between brackets."""
    word = next(words, "0")
    if word in ("{", "["):
        return sum(1 for _ in takewhile(lambda label: label not in ("}", "]"), words))
    return int(word) if re.fullmatch("[0-9]{1,9}", word) else 0


def _list(parameters: Parameters, name: str) -> list[str]:
    words = iter(parameters.get(name, ()))
    return [_text(word) for word in islice(words, _dimension(words))]


def _quantity(text: str, name: str, unit: str, bare: float) -> float:
    """A number such as "0.1muV" or "1.2kHz", in the unit of a bare number, which is `bare` times `unit`."""
    match = re.fullmatch(rf"({_NUMBER})(?:({'|'.join(_PREFIXES)}){unit})?", text)
    if not match or not math.isfinite(float(match[1])):
        raise InputError(f"the header's {name} has the value {text[:40]!r}, which is not a number.")
    return float(match[1]) * (1.0 if match[2] is None else _PREFIXES[match[2]] / bare)


def _per_channel(parameters: Parameters, name: str, n_channels: int, default: float) -> Floats:
    if name not in parameters:
        return np.full(n_channels, default)
    values = _list(parameters, name)
    if len(values) < n_channels:
        raise InputError(f"the header's {name} has {len(values)} values for {n_channels} channels.")
    return np.array([_quantity(value, name, "V", 1e-6) for value in values[:n_channels]])


def _speller(parameters: Parameters) -> Speller | None:
    """The P3Speller's matrix. With nested menus there is no one matrix, so the manifest must give it."""
    shape = []
    for name in ("NumMatrixRows", "NumMatrixColumns"):
        words = parameters.get(name, [])
        # A list of one in newer files, a plain number (followed by its default and range) in older ones.
        sizes = _list(parameters, name) if words[:1] == ["1"] else words[:1]
        shape.append(int(sizes[0]) if sizes and re.fullmatch("[0-9]{1,3}", sizes[0]) else 0)
    rows, columns = shape
    cells = iter(parameters.get("TargetDefinitions", ()))
    n_items, n_fields = _dimension(cells), _dimension(cells)
    table = list(islice(cells, n_items * n_fields))
    if not 0 < rows * columns == n_items or n_fields == 0 or len(table) < n_items * n_fields or "{" in table:
        return None
    # What an item types, unless that is a command such as <BS>: then what it shows.
    shown, typed = (map(_text, table[field::n_fields]) for field in (0, min(1, n_fields - 1)))
    items = [text if len(text) == 1 else label or text for label, text in zip(shown, typed, strict=True)]
    return matrix_speller([items[row * columns : (row + 1) * columns] for row in range(rows)])
