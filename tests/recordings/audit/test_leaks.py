from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from p300sda.errors import InputError
from p300sda.recordings import Markers, Recording, load_trials, subjects_in_memory
from tests.recordings import lab
from tests.recordings.audit.runs import (
    load,
    low_passed,
    pulses,
    sound,
    with_channel,
    with_response,
    with_signal,
)

RUNS = [sound(1), sound(2)]
NOISE = np.random.default_rng(0).normal(size=RUNS[0].signal.shape[1])


def sensor(run, height, delay_s=0.0, high_hz=None):
    train = pulses(run, height * run.labels, delay_s)
    return with_channel(run, NOISE + (low_passed(train, high_hz) if high_hz else train))


def crosstalk(run, heights_uv, delay_s=0.0, high_hz=None):
    train = pulses(run, run.labels, delay_s)
    return with_signal(
        run, run.signal + np.outer(heights_uv, low_passed(train, high_hz) if high_hz else train)
    )


@pytest.mark.parametrize(
    ("height", "delay_s", "high_hz"), [(50, 0, None), (50, 0.3, 8), (6, 0.2, None), (1.2, 0, 14)]
)
def test_a_sensor_beside_the_eeg_is_left_out_and_the_rest_is_unchanged(tmp_path, height, delay_s, high_hz):
    clean = load(tmp_path, *RUNS)
    trials = load(tmp_path, *(sensor(run, height, delay_s, high_hz) for run in RUNS))
    assert trials.channels == clean.channels
    np.testing.assert_array_equal(trials.data, clean.data)
    assert any("channel E9" in note and "left out" in note for note in trials.notes)


def test_a_sensor_that_works_in_one_run_of_three_is_left_out_of_all(tmp_path):
    trials = load(tmp_path, sensor(sound(1), 0), sensor(sound(2), 30, 0.1, 10), sensor(sound(3), 0))
    assert "E9" not in trials.channels


def test_crosstalk_in_one_electrode_costs_only_that_one(tmp_path):
    trials = load(tmp_path, *(crosstalk(run, [0, 0, 25, 0, 0, 0]) for run in RUNS))
    assert trials.channels == ("Fz", "C3", "C4", "P3", "Pz")


@pytest.mark.parametrize(
    ("size_uv", "delay_s", "high_hz"), [(200, 0, None), (12, 0, None), (20, 0, 14), (15, 0.3, None)]
)
def test_crosstalk_in_all_channels_is_refused(tmp_path, size_uv, delay_s, high_hz):
    runs = [crosstalk(run, size_uv * np.linspace(0.7, 1.3, 6), delay_s, high_hz) for run in RUNS]
    with pytest.raises(InputError, match=r"the labels show in .*overrule: \[leak\]"):
        load(tmp_path, *runs)


def test_crosstalk_before_the_epochs_start_does_no_harm(tmp_path):
    runs = [crosstalk(run, np.full(6, 12)) for run in RUNS]
    assert len(load(tmp_path, *runs, preprocessing={"tmin_s": 0.2}).channels) == 6


def test_a_sensor_that_an_average_reference_spread_is_refused(tmp_path):
    with pytest.raises(InputError, match="exclude_channels"):
        load(tmp_path, sensor(RUNS[0], 20), preprocessing={"reference": "average"})


def test_a_leak_in_ready_cut_epochs_is_left_out(tmp_path):
    run = sensor(RUNS[0], 30, 0.15)
    np.savez(tmp_path / "s.npz", X=lab.plain_epochs(run.signal, run.onsets), y=run.labels + 1, sfreq=32)
    assert lab.load(tmp_path, "s.npz").data.shape[1] == 6


def test_an_overruled_leak_keeps_its_channel_and_is_shown(tmp_path):
    trials = load(tmp_path, sensor(RUNS[0], 50), overrule=["leak"])
    assert "E9" in trials.channels
    assert trials.overruled[0].startswith("leak: the labels show in channel E9")


@pytest.mark.parametrize("size_uv", [10, 20, 40])
def test_a_strong_responder_passes(tmp_path, size_uv):
    trials = load(tmp_path, *(with_response(run, size_uv) for run in RUNS))
    assert (len(trials.channels), trials.notes) == (6, ())


def test_a_sensor_that_sees_every_flash_alike_is_no_leak(tmp_path):
    run = with_channel(RUNS[0], NOISE + pulses(RUNS[0], np.full(288, 50)))
    assert "E9" in load(tmp_path, run).channels


def test_glitches_after_a_few_targets_are_no_leak(tmp_path):
    heights = np.zeros(288)
    heights[np.flatnonzero(RUNS[0].labels)[:10]] = 60
    run = with_signal(RUNS[0], RUNS[0].signal + pulses(RUNS[0], heights, 0.6, 0.01))
    assert len(load(tmp_path, run).channels) == 6


def test_a_channel_of_noise_is_no_leak_in_a_few_flashes(tmp_path):
    short = lab.simulated()
    for seed in range(12):
        noise = np.random.default_rng(seed).normal(size=short.signal.shape[1])
        assert "E9" in load(tmp_path, with_channel(short, noise)).channels


@pytest.mark.parametrize(("channels", "flashes", "drift"), [(128, 60, 0), (200, 120, 0), (32, 60, 0.97)])
def test_noise_has_no_response_at_any_time_however_many_channels(channels, flashes, drift):
    rng, onsets = np.random.default_rng(0), 64 + 12 * np.arange(flashes)
    for _ in range(4):
        signal = lfilter([1], [1, -drift], rng.normal(size=(channels, onsets[-1] + 200)))
        markers = Markers(onsets, 1 + rng.permutation(np.arange(flashes) % 6 == 0))
        given = {"s": Recording(signal, 64.0, annotations={"flashes": markers})}
        [subject] = subjects_in_memory(given, {"events": {"target": 2, "nontarget": 1}})
        assert load_trials(subject).notes == ()


@pytest.mark.parametrize(("shift_s", "when"), [(0.5, "before or at"), (-0.45, "only 0.")])
def test_markers_that_lag_or_lead_are_named_and_the_key_mends_them(tmp_path, shift_s, when):
    runs = [with_response(run, 12) for run in RUNS]
    moved = [replace(run, onsets=run.onsets + round(shift_s * 256)) for run in runs]
    [note] = load(tmp_path, *moved).notes
    assert f"unusual time, {when}" in note
    assert ("negative" if shift_s > 0 else "positive") in note
    assert (
        load(tmp_path, *moved, events={"codes": "code", "labels": "label", "shift_s": -shift_s}).notes == ()
    )


def button(run):
    """Pressed a little sooner or later after each target, so that no time shows it well."""
    late = replace(run, onsets=run.onsets + np.random.default_rng(0).integers(60, 150, 288))
    return with_channel(run, NOISE + low_passed(pulses(late, 20 * run.labels, width_s=0.1), 10))


def microphone(run):
    return with_channel(run, NOISE * (1 + pulses(run, 15 * run.labels, width_s=0.15)))


@pytest.mark.parametrize("device", [button, microphone])
def test_a_telling_channel_that_is_not_on_the_head_is_left_out(tmp_path, device):
    runs = [device(with_response(run, 8)) for run in RUNS]
    assert "E9" not in load(tmp_path, *runs).channels


def test_the_only_channel_that_responds_is_never_left_out_unasked(tmp_path):
    runs = [
        replace(button(run), signal=np.vstack([sound(n, 5).signal, button(run).signal[-1]]))
        for n, run in enumerate(RUNS, 1)
    ]
    with pytest.raises(InputError, match="channel E9 though it shares nothing"):
        load(tmp_path, *runs)


def test_a_huge_sensor_leaves_no_mark_on_the_other_channels(tmp_path):
    clean, trials = (
        load(tmp_path, run, preprocessing={"fault_ratio": 1e6}) for run in (RUNS[0], sensor(RUNS[0], 900))
    )
    np.testing.assert_array_equal(trials.data, clean.data)


def test_an_electrode_that_an_average_reference_uncouples_is_no_leak(tmp_path):
    first, second, third, centre = np.random.default_rng(1).normal(0, 20, (4, len(NOISE)))
    others = np.array([first, -first, second, -second, third, -third]) - centre / 6
    run = with_signal(RUNS[0], 0 * others)
    response = with_response(run, 15).signal[-1]
    run = with_channel(with_signal(run, others - response / 6), centre + response)
    assert "E9" in load(tmp_path, run).channels
