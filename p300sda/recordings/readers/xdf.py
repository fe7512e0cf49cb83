"""XDF files from Lab Streaming Layer. Markers are placed by time stamp, not by the nominal rate."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.errors import InputError, import_extra
from p300sda.recordings.events.triggers import trigger_markers
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.names import microvolts_in
from p300sda.recordings.readers.clock import positions_at, with_stamps
from p300sda.recordings.recording import Markers, Recording
from p300sda.settings.wording import listed

Stream = dict[str, Any]

# With no handler at all, Python would print pyxdf's remarks over the progress bar.
logging.getLogger("pyxdf").addHandler(logging.NullHandler())


def read_xdf(path: Path, reading: Reading) -> Recording:
    pyxdf = import_extra("pyxdf", "xdf")
    limits.require(path.stat().st_size // 8, limits.SIGNAL_VALUES, "values")
    if path.suffix.lower() != ".xdfz":
        _require_whole_chunks(path)
    # pyxdf's own dejittering draws one line through dropouts of up to 500 samples.
    streams, _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    streams = [stream for stream in streams if len(stream["time_stamps"])]
    eeg = _eeg_stream(streams, reading.signal)
    recording = with_stamps(_described(eeg), np.asarray(eeg["time_stamps"], float), None)
    assert recording.stamps_s is not None
    annotations = {}
    for stream in streams:
        if stream is not eeg and (_nominal_hz(stream) == 0 or "marker" in _info(stream, "type").lower()):
            values, stamps_s = np.array(stream["time_series"])[:, 0], stream["time_stamps"]
            if _nominal_hz(stream):  # sampled like a trigger channel
                markers = trigger_markers(values, reading.events.mask, None)
                values, stamps_s = markers.names, stamps_s[markers.positions.astype(int)]
            name = _info(stream, "name")
            name += f" {stream['info']['stream_id']}" if name in annotations else ""
            annotations[name] = Markers(positions_at(stamps_s, recording.stamps_s, recording.rate), values)
    return replace(recording, annotations=annotations)


def _described(eeg: Stream) -> Recording:
    recording = Recording(np.asarray(eeg["time_series"]).T, rate_hz=_nominal_hz(eeg) or None)
    described = _channel_descriptions(eeg)
    names, kinds, units = ([_field(each, key) for each in described] for key in ("label", "type", "unit"))
    if len(names) != len(recording.signal) or not all(names):
        return recording
    rows = [row for row, kind in enumerate(kinds) if kind.lower() == "eeg"]
    others = {
        name for name, kind in zip(names, kinds, strict=True) if rows and kind.lower() not in ("eeg", "")
    }
    return replace(
        recording, channels=names, not_eeg=others, microvolts=microvolts_in(units[min(rows, default=0)])
    )


def _info(stream: Stream, name: str) -> str:
    return _field(stream["info"], name)


def _field(element: Any, name: str) -> str:
    return str((element.get(name) or [""])[0] or "").strip()


def _nominal_hz(stream: Stream) -> float:
    return float(_info(stream, "nominal_srate") or 0)


def _channel_descriptions(stream: Stream) -> list[Any]:
    element = stream["info"]
    for name in ("desc", "channels"):
        element = (element.get(name) or [None])[0] or {}
    return [channel or {} for channel in element.get("channel", [])]


def _eeg_stream(streams: list[Stream], wanted: str | None) -> Stream:
    sampled = [each for each in streams if _info(each, "channel_format") != "string" and _nominal_hz(each)]
    if wanted:
        fitting = [stream for stream in sampled if _info(stream, "name").lower() == wanted.lower()]
    else:
        fitting = [stream for stream in sampled if _info(stream, "type").lower() == "eeg"] or sampled
    if len(fitting) != 1:
        found = listed([f'"{_info(stream, "name")}"' for stream in streams])
        raise InputError(
            f'cannot tell which stream is the EEG (found {found}). Set "signal" in the manifest.'
        )
    return fitting[0]


def _require_whole_chunks(path: Path) -> None:
    """pyxdf reads what there is of a truncated file. Each chunk starts with its length."""
    size, end = path.stat().st_size, 4
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise InputError('not an XDF file. Set "format" in the manifest if it is of another kind.')
        while end < size:
            file.seek(end)
            start = file.read(9)
            if start[0] not in (1, 4, 8):
                raise InputError(f"the file is damaged at byte {end:,}.")
            end += 1 + start[0] + int.from_bytes(start[1 : 1 + start[0]], "little")
    if end > size:
        raise InputError(f"the file is truncated: it has {size:,} bytes, and its last chunk ends at {end:,}.")
