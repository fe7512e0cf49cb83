"""OpenViBE's .ov files: EBML, with each stream cut into chunks that hold EBML again.

A node is an identifier, a size and its content, which is a value or more nodes.
"""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.clock import positions_at
from p300sda.recordings.recording import Markers, Recording

_MAGIC = b"\x1a\x45\xdf\xa3"
_COMPRESSION, _STREAM_TYPE = 0x40358769166380D1, 0x732EC1D1FE904087
_SIGNAL = 0x5BA36127195FEAE1  # a type of stream
_CHUNK, _STREAM, _START = 0x2E60AD1887A29BDF, 0x30A56D8AB9C12238, 0x093E6A0AC5A9467B
_RATE, _AXIS_SIZE, _AXIS_LABEL = 0x00141C430C37006B, 0x001302F736D8438A, 0x00153E40190227E0
_SAMPLES, _COUNT, _CODE, _TIME = (
    0x00B18C10427D098C,
    0x00BB790B2B8574D8,
    0x006FA5DB4BAC31E9,
    0x00B866D814DA5374,
)
_EBML_HEADER, _FILE_HEADER = 0x0A45DFA3, 0xF59505AB3684C8D8
_PARENTS = {
    _FILE_HEADER,
    _CHUNK,
    0x8D4B0BE87051265C,  # a chunk's content
    0x002B395F108ADFAE,  # a stream's header, and in it:
    0x007855DE3748D375,  # the signal's,
    0x0072F5607ED2CBED,  # the matrix's,
    0x0000E3C03A7D5141,  # and an axis's
    0x00CF210102375310,  # a buffer, and in it:
    0x0012066308FBC165,  # a matrix,
    0x006DEABE7FC05A20,  # stimulations,
    0x0016EAC629FBCAA1,  # and one of them
}
_NUMBERS = (_RATE, _AXIS_SIZE, _COUNT, _CODE, _TIME)
_TICKS_PER_S = 2.0**32
_DEEPEST = 8


@dataclass
class _Stream:
    kind: int
    numbers: dict[int, list[int]] = field(default_factory=lambda: {node: [] for node in _NUMBERS})
    labels: list[str] = field(default_factory=list)
    buffers: list[tuple[int, int, int]] = field(
        default_factory=list
    )  # first byte, bytes, time of the first sample


def read_openvibe(path: Path, reading: Reading) -> Recording:
    limits.require(path.stat().st_size // 8, limits.SIGNAL_VALUES, "values")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content[:4] != _MAGIC:
            raise InputError('not an OpenViBE file. Set "format" in the manifest if it is of another kind.')
        streams = _streams(content)
        recording, start_s = _signal(_chosen(streams, reading.signal), content)
    annotations: dict[str, Markers] = {}
    for stream in streams:
        counts, codes, ticks = (stream.numbers[node] for node in (_COUNT, _CODE, _TIME))
        if not sum(counts) == len(codes) == len(ticks):
            raise _damaged(
                f"it counts {sum(counts):,} stimulations, with {len(codes):,} codes and {len(ticks):,} times"
            )
        if codes:
            limits.require(len(codes), limits.MARKERS, "markers")
            times_s, stamps_s = np.array(ticks, float) / _TICKS_PER_S - start_s, recording.stamps_s
            positions = (
                times_s * recording.rate
                if stamps_s is None
                else positions_at(times_s, stamps_s, recording.rate)
            )
            name = f"stimulations {len(annotations) + 1}" if annotations else "stimulations"
            annotations[name] = Markers(positions, np.array(codes, np.uint64).astype(np.int64))
    return replace(recording, annotations=annotations)


def _damaged(how: str) -> InputError:
    return InputError(f"the file is damaged: {how}. Restore it.")


def _nodes(content: mmap.mmap) -> Iterator[tuple[int, int, int]]:
    """Each node's identifier, and the start and end of its content. Parents come before their children."""
    at, ends = 0, [len(content)]
    while at < ends[0]:
        node, start = _coded(content, at)
        size, start = _coded(content, start)
        if len(ends) == 1 and start <= ends[0] and node not in (_CHUNK, _EBML_HEADER, _FILE_HEADER):
            raise _damaged(f"there is no chunk at byte {at:,}")
        if start + size > ends[-1] or len(ends) > _DEEPEST:
            if len(ends) == 1:
                raise InputError(
                    f"the file is truncated: it ends inside the chunk at byte {at:,}. Restore it."
                )
            raise _damaged(f"the node at byte {at:,} does not fit in its parent")
        yield node, start, start + size
        at = start
        if node in _PARENTS:
            ends.append(start + size)
        else:
            at += size
        while len(ends) > 1 and at == ends[-1]:
            ends.pop()


def _coded(content: mmap.mmap, at: int) -> tuple[int, int]:
    """A number that has as many further bytes as it has leading zero bits, and where it ends."""
    length = 17 - int.from_bytes(content[at : at + 2].ljust(2, b"\xff")).bit_length()
    if length > 10:
        raise _damaged(f"there is no node at byte {at:,}")
    return int.from_bytes(content[at : at + length]) & ((1 << 7 * length) - 1), at + length


def _streams(content: mmap.mmap) -> list[_Stream]:
    streams: list[_Stream] = []
    chunk: dict[int, int] = {}
    for node, start, stop in _nodes(content):
        if node == _CHUNK:
            chunk = {}
        elif node in (_SAMPLES, _AXIS_LABEL):
            stream = _stream_of(chunk, streams, start)
            if node == _SAMPLES:
                stream.buffers.append((start, stop - start, chunk[_START]))
            elif len(stream.numbers[_AXIS_SIZE]) == 1:  # the first axis is the channels'
                stream.labels.append(
                    content[start : min(stop, start + 200)].decode(errors="replace").strip("\0 ")
                )
        elif node in _NUMBERS or node in (_STREAM, _START, _STREAM_TYPE, _COMPRESSION):
            if stop - start > 8:
                raise _damaged(f"the number at byte {start:,} is too long")
            number = int.from_bytes(content[start:stop])
            if node == _COMPRESSION and number:
                raise InputError("the file says that it is compressed, which cannot be read.")
            if node == _STREAM_TYPE:
                streams.append(_Stream(number))
                limits.require(len(streams), limits.CHANNELS, "streams")
            elif node in _NUMBERS:
                _stream_of(chunk, streams, start).numbers[node].append(number)
            else:
                chunk[node] = number
    return streams


def _stream_of(chunk: dict[int, int], streams: list[_Stream], at: int) -> _Stream:
    if _START not in chunk or chunk.get(_STREAM, len(streams)) >= len(streams):
        raise _damaged(f"the chunk around byte {at:,} has no stream or no time")
    return streams[chunk[_STREAM]]


def _chosen(streams: list[_Stream], wanted: tuple[str, ...]) -> _Stream:
    signals = {
        str(number): stream
        for number, stream in enumerate(
            (each for each in streams if each.kind == _SIGNAL and each.buffers), 1
        )
    }
    if not signals:
        raise InputError("the file holds no signal.")
    if len(wanted or signals) > 1 or not set(wanted) <= set(signals):
        raise InputError(
            f'the file has {len(signals)} signal streams. Set "signal" in the manifest to the number of '
            "one, from 1."
        )
    return signals[wanted[0] if wanted else "1"]


def _signal(stream: _Stream, content: mmap.mmap) -> tuple[Recording, float]:
    """The stream's samples, and the time of the first. Where chunks do not follow on, there is a break."""
    rates, shape = stream.numbers[_RATE], stream.numbers[_AXIS_SIZE]
    if len(rates) != 1 or len(shape) != 2 or 0 in (*rates, *shape):
        raise _damaged("its signal has no rate, or is not channels x samples")
    rate_hz, (n_channels, per_chunk) = rates[0], shape
    if any(size != 8 * n_channels * per_chunk for _, size, _ in stream.buffers):
        raise _damaged(f"a chunk does not hold {n_channels:,} x {per_chunk:,} values")
    limits.require_signal(n_channels, per_chunk * len(stream.buffers))
    signal = np.empty((n_channels, len(stream.buffers), per_chunk))
    for number, (start, size, _) in enumerate(stream.buffers):
        signal[:, number] = np.frombuffer(content[start : start + size], "<f8").reshape(n_channels, per_chunk)
    starts_s = np.array([ticks for _, _, ticks in stream.buffers], float) / _TICKS_PER_S
    lost = np.diff(starts_s) * rate_hz - per_chunk
    if (lost < -0.5).any():
        raise InputError(
            f"its chunks overlap in time, first at {starts_s[np.argmax(lost < -0.5)]:.3f} s: the file is "
            "damaged, or the signal was cut into epochs before it was written."
        )
    breaks = (np.flatnonzero(lost > 0.5) + 1) * per_chunk
    stamps_s = (
        ((starts_s - starts_s[0])[:, None] + np.arange(per_chunk) / rate_hz).ravel() if len(breaks) else None
    )
    labels = stream.labels if len(stream.labels) == n_channels and any(stream.labels) else []
    channels = [label or f"Ch{number}" for number, label in enumerate(labels, 1)] or None
    recording = Recording(
        signal.reshape(n_channels, -1), rate_hz, channels, breaks=breaks.tolist(), stamps_s=stamps_s
    )
    return recording, float(starts_s[0])
