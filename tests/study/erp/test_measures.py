import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from p300sda.errors import InputError
from p300sda.recordings import Preprocessing, load_manifest, load_trials
from p300sda.study.erp.evoked import as_evoked
from p300sda.study.erp.measures import measure_erps
from p300sda.study.erp.quality import poor_channels, signal_quality, swamped
from p300sda.study.erp.settings import Erp
from p300sda.study.erp.waves import ALL, read_erps
from tests.conftest import ROOT
from tests.study.erp.subjects import TIMES_S, as_trials, bump, overlapping, speller_labels, stored

ERRORS = {
    "mean_amplitude": "mean_amplitude_se",
    "peak_amplitude": "peak_amplitude_se",
    "peak_latency_s": "peak_latency_se_s",
    "area_latency_s": "area_latency_se_s",
}


def table(trials, **settings):
    return pd.DataFrame(measure_erps(trials, Erp(**settings)).rows)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("polarity", "sign"), [("positive", 1), ("negative", -1)])
@pytest.mark.parametrize(("fraction", "after_s"), [(0.5, 0), (0.8413, 0.06)])
def test_a_known_bump_is_recovered(polarity, sign, fraction, after_s):
    labels = np.arange(60) % 6 == 0
    data = 1e5 + sign * labels[:, None, None] * bump(4, 0.36)
    window = {"start_s": 0.125, "end_s": 0.625, "polarity": polarity, "fraction": fraction}
    row = table(as_trials(data, labels), windows={"w": window}).iloc[0]
    assert row.mean_amplitude == pytest.approx(sign * 4 * 0.06 * np.sqrt(2 * np.pi) / (17 / 32), rel=1e-3)
    assert row.peak_amplitude == pytest.approx(sign * 4, rel=0.04)
    assert row.peak_latency_s == 0.375
    assert row.area_latency_s == pytest.approx(0.36 + after_s, abs=0.004)


def test_real_measures_agree_with_mne(real_data):
    import mne

    subject = load_manifest(ROOT / "data_manifest.yaml", real_data).subjects("openvibe", None)[0]
    trials = load_trials(subject, Preprocessing(tmin_s=-0.125))
    labels, name = trials.flashes["label"].to_numpy(), trials.channels[1]
    info = mne.create_info(list(trials.channels), 32, "eeg")
    epochs = mne.EpochsArray(trials.data * 1e-6, info, tmin=-0.125, verbose="error")
    theirs = mne.combine_evoked([epochs[labels == 1].average(), epochs[labels == 0].average()], [1, -1])
    ours = as_evoked({"S": stored(as_trials(trials.data, labels, trials.channels, "uV", trials.times_s))})
    assert_allclose(ours["difference"].data, theirs.data, atol=1e-12)
    assert_allclose(ours["difference"].times, theirs.times, atol=1e-9)
    assert ours["difference"].nave == round(theirs.nave)

    row = table(trials, windows={"w": {"start_s": 0.26, "end_s": 0.52, "channels": name}}).iloc[0]
    span = theirs.pick(name).crop(0.26, 0.52)
    _, latency_s, volts = span.get_peak(mode="pos", return_amplitude=True)
    assert_allclose([row.mean_amplitude, row.peak_amplitude], [1e6 * span.data.mean(), 1e6 * volts])
    assert row.peak_latency_s == pytest.approx(latency_s)
    from mne.stats import erp

    if hasattr(erp, "compute_frac_area_latency"):  # which gives the next sample, where we interpolate
        next_s = erp.compute_frac_area_latency(span, mode="pos")["fractional_area_latency"][0]
        assert 0 <= next_s - row.area_latency_s < 1 / 32


def test_standard_errors_hold_though_flashes_overlap_and_responses_drift(rng):
    """A response that waxes and wanes over the session makes the errors of independent flashes too small."""
    labels, rows, naive = speller_labels(rng, 1200), [], []
    for _ in range(150):
        attention = 1 + 0.8 * rng.normal(size=100).repeat(12)
        data = overlapping(rng, labels * attention, noise=3)
        rows += measure_erps(as_trials(data, labels), Erp()).rows
        naive.append(np.hypot(*(pd.Series(data[labels == k, 0, 8:17].mean(axis=1)).sem() for k in (0, 1))))
    rows, truth = pd.DataFrame(rows), table(as_trials(overlapping(rng, labels, noise=0), labels)).iloc[0]
    truth["peak_latency_s"] = 0.36  # between two samples
    for name, error in ERRORS.items():
        assert np.mean(abs(rows[name] - truth[name]) < 1.96 * rows[error]) > 0.9, name
    for name in ("mean_amplitude", "area_latency_s"):
        assert rows[ERRORS[name]].mean() == pytest.approx(rows[name].std(), rel=0.2)


@pytest.mark.parametrize(("flashes", "height"), [(24, 8), (72, 2), (72, 8)])
def test_standard_errors_hold_with_few_targets_and_a_faint_response(rng, flashes, height):
    """With 4 or 12 targets."""
    misses = []
    for _ in range(200):
        labels = speller_labels(rng, flashes)
        [found], [truth] = (
            measure_erps(as_trials(overlapping(rng, labels, noise, bump(height, 0.3)), labels), Erp()).rows
            for noise in (10, 0)
        )
        truth["peak_latency_s"] = 0.3
        misses.append([abs(found[name] - truth[name]) / found[error] for name, error in ERRORS.items()])
    assert (np.mean(np.array(misses) > 1.96, axis=0) < 0.09).all()
    assert (np.nanquantile(misses, 0.95, axis=0) > 1).all()  # nor are they twice too wide


def test_maps_match_their_definitions(rng):
    labels = speller_labels(rng, 240)
    data = overlapping(rng, labels, channels=2)
    data[:, 1] = 7  # a flat channel
    waves = stored(as_trials(data, labels, ["Pz", "Cz"])).waves[ALL]
    r = np.array([np.corrcoef(data[:, 0, time], labels)[0, 1] for time in range(32)])
    assert_allclose(waves.r2, [r * abs(r), 0 * r], atol=1e-12)

    means = np.array([data[labels == k].mean(axis=0) for k in (0, 1)])
    errors = np.array([data[labels == k].std(axis=0, ddof=1) / np.sqrt(np.sum(labels == k)) for k in (0, 1)])
    old = {"erp": means, "erp_sem": errors, "labels": labels, "times_s": TIMES_S}
    version_1 = read_erps({"channels": ["Pz", "Cz"], "unit": "uV", "positions": {}}, old).waves[ALL]
    assert_allclose(version_1.r2, waves.r2, atol=1e-12)
    assert waves.errors[2, 0].mean() == pytest.approx(version_1.errors[2, 0].mean(), rel=0.3)


def test_each_condition_is_measured_as_if_alone(rng):
    labels, names = speller_labels(rng, 480), np.repeat(["rest", "walk", "rest", "free"], 120)
    data = overlapping(rng, labels)
    labels[names == "free"] = -1
    measured = measure_erps(as_trials(data, labels, condition=names), Erp())
    assert [row.condition for row in measured.measurements] == [ALL, "rest", "walk"]
    alone = measure_erps(as_trials(data[names == "rest"], labels[names == "rest"]), Erp()).measurements[0]
    assert measured.measurements[1] == alone._replace(condition="rest")
    assert "free" in measured.notes[0]


def test_what_cannot_be_measured_whole_is_left_out_and_named(rng):
    labels = speller_labels(rng, 120)
    trials = as_trials(overlapping(rng, labels, channels=3), labels, ["P3", "PZ", "P4"])
    windows = {
        "late": {"start_s": 0.8, "end_s": 1.2},
        "whole": {"start_s": 0, "end_s": 1, "channels": ["p3", "P4", ["P3", "P4"], ["Pz", "Oz"]]},
    }
    measured = measure_erps(trials, Erp(windows=windows))
    p3, p4, both = measured.measurements
    assert (both.channel, both.mean_amplitude) == (
        "P3+P4",
        pytest.approx((p3.mean_amplitude + p4.mean_amplitude) / 2),
    )
    assert '"late"' in measured.notes[0] and "at Oz" in measured.notes[1]
    assert list(table(trials)["channel"]) == ["Pz"]
    short = as_trials(trials.data[..., :8], labels, "abc", times_s=TIMES_S[:8])
    assert measure_erps(short, Erp()).notes == measure_erps(short, Erp()).rows == []


def test_too_little_gives_no_number_instead_of_a_false_one():
    labels = np.arange(12) % 6 == 3
    row = table(as_trials(-(labels[:, None, None] * bump()), labels)).iloc[0]
    assert row[["area_latency_s", *ERRORS.values()]].isna().all()


def test_rejection_leaves_out_the_epochs_over_its_limit(rng):
    labels = speller_labels(rng, 120)
    data = overlapping(rng, labels, noise=1)
    spoilt = labels.argmax()
    clean = table(as_trials(np.delete(data, spoilt, 0), np.delete(labels, spoilt)))
    data[spoilt, 0, 10] = 5000
    pd.testing.assert_frame_equal(table(as_trials(data, labels), reject_uv=100), clean)
    pd.testing.assert_frame_equal(table(as_trials(data, labels), reject_sd=20), clean)
    for unit, limit in ("a.u.", 100), ("uV", 1e-3):
        with pytest.raises(InputError, match="reject_uv"):
            table(as_trials(data, labels, unit=unit), reject_uv=limit)


@pytest.mark.parametrize(
    "window", [{"start_s": 250, "end_s": 500}, {"start_s": 0.5, "end_s": 0.2}, {"end_s": 1}]
)
def test_a_senseless_window_is_refused(window):
    with pytest.raises(InputError, match="start_s"):
        Erp(windows={"w": window})


def test_quality_finds_a_bad_stretch_and_a_poor_channel_but_no_blink(rng):
    data = overlapping(rng, speller_labels(rng, 600), channels=6)
    assert not signal_quality(data).in_bad_stretch.any() and not poor_channels(signal_quality(data)).any()
    data[:, 4] *= 6
    data[100:105, 0] *= 10
    data[200:260, 1] *= 10
    data[560:, 2] = 0
    quality = signal_quality(data)
    assert list(np.flatnonzero(quality.in_bad_stretch)) == [*range(200, 260), *range(560, 600)]
    assert list(np.flatnonzero(poor_channels(quality))) == [4]


def test_one_huge_epoch_is_seen_to_swamp_the_averages(rng):
    labels = speller_labels(rng, 600)
    data = overlapping(rng, labels)
    for factor, expected in (1, False), (200, True):
        data[labels.argmax()] *= factor
        erps = stored(as_trials(data, labels))
        assert swamped(erps.waves[ALL], erps.quality) is expected
