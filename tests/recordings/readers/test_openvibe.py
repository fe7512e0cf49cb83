import time
import tracemalloc

import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers import read_recording
from tests.recordings.acquisition import openvibe

SIGNAL = np.random.default_rng(0).normal(size=(2, 320))
STIMULATIONS = [(0.5, 33285), (0.5, 32779), (2.25, 0x8100_0000_0000)]


def read(folder, content, **keys):
    (folder / "s.ov").write_bytes(content)
    return read_recording(folder / "s.ov", Reading(**keys))


def test_samples_names_and_stimulations(tmp_path):
    recording = read(tmp_path, openvibe([SIGNAL], ["Cz", ""], 128, STIMULATIONS))
    np.testing.assert_array_equal(recording.signal, SIGNAL)
    assert (recording.rate_hz, recording.channels, recording.breaks) == (128, ("Cz", "Ch2"), ())
    markers = recording.annotations["stimulations"]
    assert (markers.positions.tolist(), markers.names.tolist()) == (
        [64, 64, 288],
        [33285, 32779, 0x8100_0000_0000],
    )


def test_a_late_start_and_lost_chunks_move_no_marker(tmp_path):
    starts = 32 * np.r_[1:6, 8:13]
    recording = read(tmp_path, openvibe([SIGNAL], ["Cz", "Pz"], 128, STIMULATIONS, starts))
    assert recording.breaks == (160,)
    np.testing.assert_allclose(recording.annotations["stimulations"].positions, [32, 32, 288 - 3 * 32])


def test_an_epoched_stream_is_refused(tmp_path):
    with pytest.raises(InputError, match="chunks overlap"):
        read(tmp_path, openvibe([SIGNAL], ["Cz", "Pz"], 128, [], 16 * np.arange(10)))


def test_one_of_two_signals_must_be_chosen(tmp_path):
    content = openvibe([SIGNAL, -SIGNAL], ["Cz", "Pz"], 128, STIMULATIONS)
    with pytest.raises(InputError, match="2 signal streams"):
        read(tmp_path, content)
    np.testing.assert_array_equal(read(tmp_path, content, signal=2).signal, -SIGNAL)


def test_a_chunk_that_is_not_known_as_one_is_not_skipped(tmp_path):
    content = openvibe([SIGNAL], ["Cz", "Pz"], 128, STIMULATIONS)
    before, _, after = content.rpartition(bytes.fromhex("60AD1887A29BDF"))
    with pytest.raises(InputError, match="no chunk at byte"):
        read(tmp_path, before + b"1234567" + after)


def test_a_cut_file_is_refused_unless_it_ends_between_chunks(tmp_path):
    content, lengths = openvibe([SIGNAL[:, :6]], ["Cz", "Pz"], 128, STIMULATIONS[:1], per_chunk=2), []
    for size in range(len(content)):
        try:
            signal = read(tmp_path, content[:size]).signal
        except InputError as error:
            assert "of another format (" not in str(error)  # the net under unforeseen errors
        else:
            np.testing.assert_array_equal(signal, SIGNAL[:, : signal.shape[1]])
            lengths.append(signal.shape[1])
    assert lengths == [2, 2, 4, 4, 6]


def test_fuzzed_files_load_or_are_refused_by_the_parser_in_bounded_time_and_memory(tmp_path):
    content = openvibe([SIGNAL[:, :40]], ["Cz", "Pz"], 16, STIMULATIONS, per_chunk=4)
    chance, refused, started = np.random.default_rng(0), 0, time.process_time()
    tracemalloc.start()
    try:
        for _ in range(400):
            at, length = chance.integers(len(content)), int(chance.choice([1, 2, 9, 200]))
            new = [chance.bytes(length), bytes(length), b"\xff" * length, b"\x01" + b"\xfe" * length][
                chance.integers(4)
            ]
            try:
                recording = read(tmp_path, content[:at] + new + content[at + len(new) * chance.integers(2) :])
                assert recording.signal.size <= 80
            except InputError as error:
                assert "of another format (" not in str(error)
                refused += 1
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert refused > 260
    assert peak_bytes < 2e6
    assert time.process_time() - started < 60  # only a hang would reach this
