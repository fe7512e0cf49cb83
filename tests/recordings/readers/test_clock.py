"""Time stamps and sample counters, against simulated devices whose true times are known."""

import numpy as np
import pytest

from p300sda.recordings.readers.clock import positions_at, with_lost_samples, with_stamps
from p300sda.recordings.recording import Recording
from tests.recordings.devices import arrival_s

N = 30_000


def stamped(stamps, nominal_hz=None):
    return with_stamps(Recording(np.zeros((1, len(stamps)))), stamps, nominal_hz)


@pytest.mark.parametrize("burst", [6, 12, 40, 125, 250])
@pytest.mark.parametrize("seed", range(4))
def test_bursts_are_no_breaks_and_markers_fall_on_their_samples(burst, seed):
    rate_hz = 250 * (1 + 0.002 * (seed - 1))
    arrivals = arrival_s(N, rate_hz, burst, seed)
    arrivals[9000:9400] = np.maximum(
        arrivals[9000:9400], arrivals[9200]
    )  # the computer stalls, and catches up
    recording = stamped(1.7e9 + (arrivals + 1e-5 * (seed % 2) * np.arange(N) % 1e-3).round(3 + seed), 250)
    assert list(recording.breaks) == []
    assert recording.rate_hz == pytest.approx(rate_hz, rel=5e-4)
    samples = np.arange(500, N - 500, 500)
    assert np.abs(positions_at(1.7e9 + samples / rate_hz, recording.stamps_s, 250) - samples).max() < 2


@pytest.mark.parametrize("burst", [12, 125])
def test_lost_bursts_are_breaks(burst):
    arrivals = arrival_s(N, 250, burst)
    starts = np.flatnonzero(np.diff(arrivals)) + 1
    first, second = starts[len(starts) // 3 :][:3], starts[len(starts) // 2 :][:3]
    kept = np.ones(N, bool)
    kept[first[0] : first[2]] = kept[second[0] : second[2]] = False
    recording = stamped(arrivals[kept])
    assert list(recording.breaks) == [first[0], second[0] - (first[2] - first[0])]
    assert recording.rate_hz == 250


def test_epochs_laid_end_to_end_are_no_bursts():
    recording = stamped(np.arange(N) / 250 + np.arange(N) // 200 * 2.0)
    assert (recording.rate_hz, list(recording.breaks)) == (250, list(range(200, N, 200)))


CYCLES = {
    "endless": np.arange(7, N + 7),
    "byte": np.arange(256),
    "Emotiv": np.arange(129),
    "Daisy": np.arange(0, 256, 2),
    "Ganglion": np.r_[0, np.arange(101, 201).repeat(2)],
    "packets": np.arange(65536).repeat(12),
}


def breaks_of(counter, name="Sample Index"):
    signal = np.vstack([counter, np.random.default_rng(0).normal(size=len(counter))])
    return list(with_lost_samples(Recording(signal, channels=name and [name, "Cz"])).breaks)


@pytest.mark.parametrize("name", ["EEG.Counter", None])
@pytest.mark.parametrize("cycle", CYCLES)
def test_a_gap_in_any_cycle_is_a_break_and_its_wrap_is_not(cycle, name):
    counter = np.resize(CYCLES[cycle], N)
    short = counter[50 : 500 if cycle == "Ganglion" else 300]  # only a repeat can vouch for its leap
    assert breaks_of(counter, name) == breaks_of(short, name) == []
    lost = np.r_[1200:1224, 5100:5196, 12_000:12_360]
    assert breaks_of(np.delete(counter, lost), name) == [1200, 5100 - 24, 12_000 - 120]


def test_an_endless_counter_that_starts_again_is_a_join():
    assert breaks_of(np.r_[1:9000, 1:7000]) == [8999]
    assert breaks_of(np.arange(60_000, 70_000) % 65_536) == []


def test_other_columns_are_no_counters():
    trials = np.arange(N) // 500
    assert breaks_of(trials + (trials > 9), "Trial Counter") == []
    assert breaks_of(np.rint(np.arange(N) * 1000 / 512), None) == []
    assert breaks_of(np.delete(np.arange(N), [500]), "Marker") == []
