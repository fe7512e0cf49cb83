"""Writers of the files that no well-kept library writes, after each format's own description."""

import struct

import numpy as np
import pandas as pd


def xdf_stream(number, stamps_s, rows, labels=(), **fields):
    """A stream's chunks. `rows` are samples x channels, of text or of numbers."""
    is_text = np.asarray(rows).dtype.kind == "U"
    channels = "".join(f"<channel><label>{name}</label><unit>microvolts</unit></channel>" for name in labels)
    fields = {"name": fields["type"], "nominal_srate": 0} | fields
    fields |= {"channel_count": len(rows[0]), "channel_format": "string" if is_text else "float32"}
    header = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items())
    header = f"<info>{header}<desc><channels>{channels}</channels></desc></info>"
    if is_text:
        values = [b"".join(bytes([1, len(text)]) + text.encode() for text in row) for row in rows]
    else:
        values = [row.tobytes() for row in np.ascontiguousarray(rows, "<f4")]
    samples = [struct.pack("<Bd", 8, stamp) + value for stamp, value in zip(stamps_s, values, strict=True)]
    chunks = [_xdf_chunk(2, struct.pack("<I", number) + header.encode())]
    for start in range(0, len(samples), 128):
        part = samples[start : start + 128]
        chunks.append(_xdf_chunk(3, struct.pack("<IBI", number, 4, len(part)) + b"".join(part)))
    return b"".join(chunks)


def xdf(*streams):
    return b"XDF:" + _xdf_chunk(1, b"<info><version>1.0</version></info>") + b"".join(streams)


def _xdf_chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def _ebml(identifier, *contents):
    """A node of bytes, or of one whole number."""

    def coded(number):
        length = max(1, -(-(number + 1).bit_length() // 7))
        return (number | 1 << 7 * length).to_bytes(length)

    parts = [part if isinstance(part, bytes) else part.to_bytes(8).lstrip(b"\0") for part in contents]
    return coded(identifier) + coded(sum(map(len, parts))) + b"".join(parts)


def openvibe(signals, names, rate_hz, stimulations, starts=None, per_chunk=32):
    """An .ov file. `stimulations` are (time in s, code); `starts` are each chunk's first sample."""

    def ticks(seconds):
        return round(seconds * 2**32)

    def chunk(stream, start_s, content):
        fields = {0x30A56D8AB9C12238: stream, 0x093E6A0AC5A9467B: ticks(start_s)}
        fields |= {0x8B5CCCD9C5024F29: ticks(start_s + per_chunk / rate_hz), 0x8D4B0BE87051265C: content}
        return _ebml(0x2E60AD1887A29BDF, *(_ebml(*field) for field in fields.items()))

    def axis(size, labels):
        texts = (_ebml(0x00153E40190227E0, label.encode()) for label in labels)
        return _ebml(0x0000E3C03A7D5141, _ebml(0x001302F736D8438A, size), *texts)

    def stimulation(time_s, code):
        return _ebml(
            0x0016EAC629FBCAA1, _ebml(0x006FA5DB4BAC31E9, code), _ebml(0x00B866D814DA5374, ticks(time_s))
        )

    kinds = [0x6F752DD0082A321E, *[0x5BA36127195FEAE1] * len(signals)]
    matrix = _ebml(0x0072F5607ED2CBED, axis(len(names), names), axis(per_chunk, [""] * per_chunk))
    header = _ebml(0x002B395F108ADFAE, _ebml(0x007855DE3748D375, _ebml(0x00141C430C37006B, rate_hz)), matrix)
    nodes = [
        _ebml(0x0A45DFA3, _ebml(0x0282, b"OpenViBE_Stream_File")),
        _ebml(
            0xF59505AB3684C8D8,
            _ebml(0x40358769166380D1, 0),
            *(_ebml(0x732EC1D1FE904087, kind) for kind in kinds),
        ),
        *(chunk(stream, 0, header) for stream in range(1, len(kinds))),
    ]
    n_chunks = signals[0].shape[1] // per_chunk
    starts_s = (np.arange(n_chunks) * per_chunk if starts is None else np.array(starts)) / rate_hz
    due = [[] for _ in starts_s]
    for time_s, code in stimulations:
        due[np.searchsorted(starts_s, time_s, "right") - 1].append(stimulation(time_s, int(code)))
    for number, start_s in enumerate(starts_s):
        for stream, signal in enumerate(signals, 1):
            values = signal[:, number * per_chunk : (number + 1) * per_chunk].astype("<f8").tobytes()
            buffer = _ebml(0x0012066308FBC165, _ebml(0x00B18C10427D098C, values))
            nodes.append(chunk(stream, start_s, _ebml(0x00CF210102375310, buffer)))
        buffer = _ebml(0x006DEABE7FC05A20, _ebml(0x00BB790B2B8574D8, len(due[number])), *due[number])
        nodes.append(chunk(0, start_s, _ebml(0x00CF210102375310, buffer)))
    return b"".join(nodes)


def save_openvibe(path, run):
    stimulations = zip(run.onsets / run.rate_hz, run.labels + 1, strict=True)
    path.write_bytes(openvibe([run.signal], run.channels, int(run.rate_hz), stimulations))


def save_bcipy(path, run, names=("1", "2")):
    """`path` is raw_data.csv. The triggers are on the computer's clock, and the offset leads back from it."""
    n_samples, first_s = run.signal.shape[1], 86400.5
    frame = pd.DataFrame(
        {"timestamp": np.arange(n_samples) + 1} | dict(zip(run.channels, run.signal.round(4), strict=True))
    )
    frame = frame.assign(TRG=0, lsl_timestamp=first_s + np.arange(n_samples) / run.rate_hz)
    path.write_text(f"daq_type,DSI-24\nsample_rate,{run.rate_hz}\n")
    frame.to_csv(path, mode="a", index=False)
    flashes = zip(run.codes, run.labels, first_s + run.onsets / run.rate_hz, strict=True)
    lines = [
        "starting_offset_EYETRACKER offset -7.0",
        f"starting_offset offset {-first_s}",
        f"+ fixation {first_s + 1}",
        *(f"{chr(64 + code)} {names[label]} {time_s}" for code, label, time_s in flashes),
        "daq_sample_offset system 293.6",
    ]
    path.with_name("triggers.txt").write_text("\n".join(lines) + "\n")
