"""Causal preprocessing, block means, and filter keys that ready-cut epochs cannot obey."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from p300sda import InputError
from p300sda.recordings import Preprocessing
from p300sda.recordings.epochs.cutting import cut_continuous
from p300sda.recordings.epochs.preprocessing import BlockMeans
from p300sda.recordings.epochs.reference import referenced
from p300sda.recordings.epochs.sampling import BAD_SPAN, BREAK, EDGE, USED
from p300sda.recordings.recording import Recording
from tests.recordings.lab import simulated

RUN = simulated()
N = RUN.signal.shape[1]


def cut(signal, onsets=RUN.onsets, rate_hz=256.0, settings=None, **stated):
    settings = Preprocessing(causal=True, **settings or {})
    rows = list(range(len(signal)))
    return cut_continuous(Recording(signal, rate_hz, **stated), rows, np.asarray(onsets, float), settings)


def by_scipy(signal, onsets, band=(0.1, 12), kind="bandpass"):
    sections = scipy.signal.butter(4, band, kind, fs=256, output="sos")
    steady = scipy.signal.sosfilt_zi(sections)[:, None] * signal[:, :1]
    filtered = scipy.signal.sosfilt(sections, signal, zi=steady)[0]
    return np.stack([filtered[:, onset : onset + 256 : 8] for onset in onsets])


def test_it_is_scipys_forward_filter_from_its_steady_state():
    signal = RUN.signal + 3000
    np.testing.assert_allclose(cut(signal).data, by_scipy(signal, RUN.onsets), atol=1e-5)
    low_pass = cut(signal, settings={"low_hz": None}).data
    np.testing.assert_allclose(low_pass, by_scipy(signal, RUN.onsets, 12, "lowpass"), atol=1e-7)


@pytest.mark.parametrize("rate_hz", [240.0, 250.0, 1000.0])
def test_samples_lie_at_their_times_at_any_rate(rate_hz):
    wave = np.sin(2 * np.pi * 5 * np.arange(20 * rate_hz) / rate_hz)
    settings = {"low_hz": None, "tmin_s": -0.1, "baseline_s": (-0.3, -0.2)}
    [[found]] = cut(wave[None], [10.0137 * rate_hz], rate_hz, settings).data
    sections = scipy.signal.butter(4, 12, fs=rate_hz, output="sos")
    [gain] = scipy.signal.sosfreqz(sections, [5], fs=rate_hz)[1]

    def exact(times_s):
        return np.imag(gain * np.exp(2j * np.pi * 5 * (10.0137 + times_s)))

    expected = exact(-0.1 + np.arange(36) / 32) - exact(-0.3 + np.arange(4) / 32).mean()
    np.testing.assert_allclose(found, expected, atol=1e-4)


@given(
    st.sampled_from([30.0, 40.0, 250.0, 256.0]),
    st.integers(0, 47),
    st.sampled_from([0.0, 0.3, 0.999]),
    st.sampled_from([0.5, 0.51, 1.0]),
    st.sampled_from([np.nan, 0.0, 1e7]),
    st.sampled_from([slice(None), slice(1)]),
)
def test_nothing_after_an_epochs_end_bears_on_it(rate_hz, flash, between, tmax_s, value, channels):
    onsets, changed = RUN.onsets[: flash + 1] + between, RUN.signal.copy()
    changed[channels, int(np.ceil(onsets[-1] + tmax_s * rate_hz)) :] = value
    before, after = (cut(each, onsets, rate_hz, {"tmax_s": tmax_s}) for each in (RUN.signal, changed))
    assert (after.fate == USED).all()
    np.testing.assert_array_equal(after.data, before.data)


@pytest.mark.parametrize("fault", ["nan", "padding", "stuck", "spike", "marked"])
@pytest.mark.parametrize("scale", [1e-6, 1.0])
def test_a_fault_costs_the_flashes_on_it_and_spares_the_rest(fault, scale):
    signal, span = (RUN.signal + 5000) * scale, slice(RUN.onsets[30], RUN.onsets[30] + 200)
    clean = cut(signal).data
    if fault != "marked":
        signal[slice(None) if fault == "padding" else 1, span] = {
            "nan": np.nan,
            "padding": 0.0,
            "stuck": signal[1, span.start],
            "spike": 1e5 * scale * np.cos(np.arange(200)),
        }[fault]
    found = cut(signal, bad_spans=[(span.start, span.stop)] if fault == "marked" else [])
    before, after = RUN.onsets + 256 <= span.start, RUN.onsets >= span.stop + 128
    assert (found.fate[before | after] == USED).all()
    assert (found.fate[28:34] == BAD_SPAN).all()
    np.testing.assert_array_equal(found.data[: before.sum()], clean[before])
    assert np.abs(found.data).max() < 2 * np.abs(clean).max()


def test_the_filter_starts_afresh_at_a_break_and_edges_are_counted():
    signal, at = RUN.signal.copy(), RUN.onsets[30]
    signal[:, at:] += 1e5
    found = cut(signal, [-1, *RUN.onsets, N - 100], breaks=[at])
    assert found.fate[[0, 30, 31, -1]].tolist() == [EDGE, BREAK, USED, EDGE]
    np.testing.assert_allclose(
        found.data[-18:], by_scipy(RUN.signal[:, at:], RUN.onsets[30:] - at), atol=1e-6
    )


def test_a_dead_channel_drops_no_flash_and_is_no_part_of_the_average():
    signal = RUN.signal.copy()
    signal[2] = 187500.0
    found = cut(signal)
    assert len(found.data) == 48
    averaged, live = referenced(found.data, 4, []), found.data[:, [0, 1, 3]]
    assert not averaged[:, 2].any()
    np.testing.assert_allclose(averaged[:, [0, 1, 3]], live - live.mean(axis=1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize("length", [12, 13])
def test_block_means(length):
    settings = BlockMeans.of(length, 256, 0, 10)
    onsets = np.r_[RUN.onsets, N - 10 * length, N - 10 * length + 1]
    found = cut_continuous(Recording(RUN.signal, 256.0), [0, 1], onsets.astype(float), settings)
    blocks = [RUN.signal[:2, at : at + 10 * length].reshape(2, 10, length) for at in onsets[:-1]]
    np.testing.assert_allclose(found.data, np.mean(blocks, axis=-1), atol=1e-9)


@pytest.mark.parametrize(
    "keys",
    [{"low_hz": 1}, {"high_hz": 6}, {"filter_order": 2}, {"causal": True}, {"high_hz": 2, "rate_hz": 16}],
)
def test_ready_cut_epochs_refuse_a_filter(keys):
    with pytest.raises(InputError, match=f'sets "{next(iter(keys))}", but'):
        Preprocessing(**keys).require_no_filter(None)


@pytest.mark.parametrize(
    ("keys", "low_pass_hz"),
    [
        (Preprocessing().model_dump(), None),
        ({"low_hz": None, "tmax_s": 0.5}, None),
        ({"high_hz": 7, "rate_hz": 16}, None),
        ({"high_hz": 10}, 10.0),
    ],
)
def test_ready_cut_epochs_take_keys_that_ask_for_no_filtering(keys, low_pass_hz):
    assert Preprocessing(**keys).require_no_filter(low_pass_hz) is None


def test_one_reference_needs_no_list():
    assert [Preprocessing(reference=name).reference for name in ("Average", "Cz")] == ["average", ("Cz",)]
