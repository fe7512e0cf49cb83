"""XDF files from Lab Streaming Layer. Markers are placed by time stamp, not by the nominal rate."""

import gzip
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedIOBase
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

_MARKER_TYPE = re.compile("marker|trig|stim|event", re.IGNORECASE)
_FASTEST_MARKERS_HZ = 25  # a stream with more samples than this is a trigger channel

# With no handler at all, Python would print pyxdf's remarks over the progress bar.
logging.getLogger("pyxdf").addHandler(logging.NullHandler())


def read_xdf(path: Path, reading: Reading) -> Recording:
    pyxdf = import_extra("pyxdf", "xdf")
    with gzip.open(path) if path.suffix.lower() in (".xdfz", ".gz") else path.open("rb") as file:
        _require_whole_chunks(file)
        file.seek(0)
        # pyxdf's own dejittering draws one line through dropouts of up to 500 samples.
        streams, _ = pyxdf.load_xdf(file, dejitter_timestamps=False)
    streams = [stream for stream in streams if len(stream["time_stamps"])]
    eeg = _eeg_stream(streams, reading.signal)
    recording = with_stamps(_described(eeg), np.asarray(eeg["time_stamps"], float), None)
    annotations: dict[str, Markers] = {}
    for stream in streams:
        if stream is not eeg and (_holds_markers(stream) or not _nominal_hz(stream)):
            name = _info(stream, "name")
            name += f" {stream['info']['stream_id']}" if name in annotations else ""
            annotations.update(_marker_sources(stream, name, recording, reading.events.mask))
    return replace(recording, annotations=annotations)


def _holds_markers(stream: Stream) -> bool:
    return _info(stream, "channel_format") == "string" or bool(_MARKER_TYPE.search(_info(stream, "type")))


def _marker_sources(
    stream: Stream, name: str, recording: Recording, mask: int | None
) -> Iterator[tuple[str, Markers]]:
    """The first channel under the stream's name, and any others as "name.label" or "name.2"."""
    assert recording.stamps_s is not None
    channels, stamps_s = np.array(stream["time_series"]).T, stream["time_stamps"]
    channels = channels if _holds_markers(stream) else channels[:1]
    labels = [_field(channel, "label") for channel in _channel_descriptions(stream)]
    if not len(channels) == len(set(labels) - {""}) == len(labels):
        labels = [str(number + 1) for number in range(len(channels))]
    positions = positions_at(stamps_s, recording.stamps_s, recording.rate)
    # A declared rate proves nothing: many programs declare one, and still send a sample for each event.
    is_sampled = _nominal_hz(stream) and len(stamps_s) - 1 > _FASTEST_MARKERS_HZ * np.ptp(stamps_s)
    for number, (label, values) in enumerate(zip(labels, channels, strict=True)):
        markers = (
            trigger_markers(values, mask, None)
            if is_sampled
            else Markers(np.arange(len(values), dtype=float), values)
        )
        rows = markers.positions.astype(int)
        columns = {f"{name}.{other}": each[rows] for other, each in zip(labels, channels, strict=True)}
        yield (
            f"{name}.{label}" if number else name,
            replace(markers, positions=positions[rows], columns=columns),
        )


def _described(eeg: Stream) -> Recording:
    recording = Recording(np.asarray(eeg["time_series"]).T, rate_hz=_nominal_hz(eeg) or None)
    described = _channel_descriptions(eeg)
    names, kinds, units = ([_field(each, key) for each in described] for key in ("label", "type", "unit"))
    if len(names) == len(recording.signal) and all(names):
        rows = [row for row, kind in enumerate(kinds) if kind.lower() == "eeg"]
        others = {
            name for name, kind in zip(names, kinds, strict=True) if rows and kind.lower() not in ("eeg", "")
        }
        recording = replace(
            recording, channels=names, not_eeg=others, microvolts=microvolts_in(units[min(rows, default=0)])
        )
    if not recording.not_eeg and _is_unicorn(recording):
        lost = np.flatnonzero(np.diff(recording.signal[15]) != 1) + 1
        return replace(recording, not_eeg=set(recording.names[8:]), microvolts=1.0, breaks=lost.tolist())
    return recording


def _is_unicorn(recording: Recording) -> bool:
    """g.tec's Unicorn names nothing. It sends 8 EEG, 6 motion, the battery, a counter and a flag."""
    signal = recording.signal
    if signal.shape[0] != 17 or signal.shape[1] < 2:
        return False
    return bool(np.median(np.diff(signal[15])) == 1 and np.isin(signal[16], (0, 1)).all())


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


def _eeg_stream(streams: list[Stream], wanted: tuple[str, ...]) -> Stream:
    sampled = [each for each in streams if _info(each, "channel_format") != "string" and _nominal_hz(each)]
    if wanted:
        fitting = [stream for stream in sampled if _info(stream, "name").lower() in map(str.lower, wanted)]
    else:
        typed = [stream for stream in sampled if _info(stream, "type").lower() == "eeg"]
        fitting = typed or [stream for stream in sampled if not _holds_markers(stream)]
    if len(fitting) != 1:
        found = listed([f'"{_info(stream, "name")}"' for stream in streams])
        raise InputError(
            f'cannot tell which stream is the EEG (found {found}). Set "signal" in the manifest.'
        )
    return fitting[0]


def _require_whole_chunks(file: BufferedIOBase) -> None:
    """pyxdf reads what there is of a truncated file. Each chunk starts with its length."""
    if file.read(4) != b"XDF:":
        raise InputError('not an XDF file. Set "format" in the manifest if it is of another kind.')
    while width := file.read(1):
        start = file.tell() - 1
        if width[0] not in (1, 4, 8):
            raise InputError(f"the file is damaged at byte {start:,}.")
        end = start + 1 + width[0] + int.from_bytes(file.read(width[0]), "little")
        limits.require(end // 8, limits.SIGNAL_VALUES, "values")
        file.seek(end - 1)
        if not file.read(1):
            raise InputError(f"the file is truncated: it ends inside the chunk at byte {start:,}.")
