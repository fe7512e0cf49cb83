"""BCI2000 .dat files, versions 1.0 and 1.1: a text header, then each sample's channels and state vector."""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.bci2000.menus import with_speller
from p300sda.recordings.readers.bci2000.parameters import Parameters, quantity
from p300sda.recordings.readers.bci2000.states import with_pauses
from p300sda.recordings.recording import Recording, Values

_SAMPLE_TYPES = {"int16": "<i2", "int32": "<i4", "float32": "<f4"}
_STATE = re.compile(r"\S+ (?P<length>[0-9]{1,10}) \S+ (?P<byte>[0-9]{1,10}) (?P<bit>[0-9]{1,10})")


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
        header = file.read(header_bytes).decode(errors="backslashreplace")
        states, parameters = _parse_header(header, state_bytes)
        frames = np.fromfile(file, frame)
    offsets, _ = _per_channel(parameters, "SourceChOffset", n_channels, default="0")
    gains, in_other_units = _per_channel(parameters, "SourceChGain", n_channels, default="1")
    with np.errstate(all="ignore"):  # what is not finite becomes a bad span later
        signal = frames["signal"] - offsets
        signal *= gains
    named, vectors = parameters.values("ChannelNames")[:n_channels], frames["states"].copy()
    names = named + [f"Ch{k + 1}" for k in range(len(named), n_channels)]
    recording = Recording(
        signal.T,
        rate_hz=_rate_hz(parameters),
        channels=names if named else None,
        microvolts=1.0 if "SourceChGain" in parameters.words else None,
        not_eeg={names[row] for row in in_other_units},
        series={name: partial(_state, vectors, *place) for name, place in states.items()},
        parameters=parameters.words,
    )
    return with_speller(with_pauses(recording, recording.rate_hz), parameters)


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
    states, parameters, section = {}, Parameters({}, set()), ""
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
            parameters.words[name] = values[: values.index("//")] if "//" in values else values
            if words[1].endswith("list"):
                parameters.lists.add(name)
    return states, parameters


def _state(vectors: Values, first_bit: int, n_bits: int) -> Integers:
    """States are packed from the least significant bit up, and need not start on a byte."""
    n_bits = min(n_bits, 56)
    first, shift = divmod(first_bit, 8)
    value = np.zeros(len(vectors), np.int64)
    for byte in range(math.ceil((shift + n_bits) / 8)):
        value |= vectors[:, first + byte].astype(np.int64) << (8 * byte)
    return (value >> shift) & ((1 << n_bits) - 1)


def _rate_hz(parameters: Parameters) -> float | None:
    if not (text := parameters.value("SamplingRate")):
        return None
    number, worth_hz = quantity(text, "SamplingRate", "Hz", bare=1.0)
    if worth_hz is None:
        raise InputError(f"the header's SamplingRate has the value {text[:40]!r}, which is not in Hz.")
    return number * worth_hz


def _per_channel(
    parameters: Parameters, name: str, n_channels: int, default: str
) -> tuple[Floats, list[int]]:
    """Each channel's value in microvolts, and the channels that measure something else, such as "1mg"."""
    values = parameters.values(name) if name in parameters.words else [default] * n_channels
    if len(values) < n_channels:
        raise InputError(f"the header's {name} has {len(values)} values for {n_channels} channels.")
    parsed = [quantity(value, name, "V", bare=1e-6) for value in values[:n_channels]]
    microvolts = np.array([number * (volts / 1e-6 if volts else 1) for number, volts in parsed])
    return microvolts, [row for row, (_, volts) in enumerate(parsed) if volts is None]
