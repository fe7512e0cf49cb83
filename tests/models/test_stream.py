import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import p300sda
from p300sda import InputError
from p300sda.classifiers.scorer import LatencyScorer
from p300sda.recordings.simulation import write_bci2000
from p300sda.study import Pipeline
from tests.models.replay import read_dat
from tests.models.responder import responder
from tests.recordings.lab import save_mat, subjects_of

TRAINING = responder("CALIBRATION")
NEW = responder("NO", sequences=20, run=2)
ODD = {"reference": "average", "baseline_s": [-0.2, 0], "tmin_s": 0.05, "tmax_s": 0.7}


def trained(folder, preprocessing=(), **pipeline):
    write_bci2000(folder / "ann.dat", TRAINING)
    (folder / "data_manifest.yaml").write_text("datasets: {lab: {files: ann.dat}}")
    return p300sda.train(
        folder, Pipeline(preprocessing={"causal": True, **dict(preprocessing)}, **pipeline), quiet=True
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    trained(folder := tmp_path_factory.mktemp("causal")).save(folder / "model.npz")
    return p300sda.load_model(folder / "model.npz")


@pytest.fixture(scope="module")
def faulty(tmp_path_factory, model):
    """Models, a recording at another rate with NaN, padding and a spike, and what `predict` makes of it."""
    folder = tmp_path_factory.mktemp("faulty")
    run = responder("A", sequences=8, run=3, channels=7, rate_hz=250.0)
    signal = run.signal + 3000
    signal[1, 1500:1520], signal[:, 2500:2600], signal[4, 3500] = np.nan, 0, 1e6
    save_mat(folder / "new.mat", run := replace(run, signal=signal))
    [subject] = subjects_of(folder, "new.mat", unit="uV")
    models = (
        model,
        trained(folder, ODD, artefacts={"winsorise_percent": 1}),
        trained(folder, {"reference": "Fz"}, methods=[{"method": "gsda_stop", "channels": ["Pz", "Cz"]}]),
    )
    return run, [(each, each.predict(subject).flashes) for each in models]


def played(stream, signal, onsets, sizes, late=0):
    """The scores, with the samples in chunks of these sizes in turn, and each onset `late` samples late."""
    scores, start, given = [], 0, 0
    while start < signal.shape[1] or given < len(onsets):
        start += (size := sizes[len(scores) % len(sizes)])
        due = np.searchsorted(onsets, start - late)
        scores.append(stream.push(signal[:, start - size : start], onsets[given:due]))
        given = due
    return np.concatenate(scores)


@settings(max_examples=25)
@given(
    st.integers(0, 2),
    st.lists(st.integers(1, 9) | st.integers(0, 3000) | st.just(10**6), min_size=1, max_size=5).filter(any),
    st.sampled_from([0, -2000, 700]),
)
def test_any_chunking_gives_the_scores_of_predict(faulty, which, sizes, late):
    run, (model, expected) = faulty[0], faulty[1][which]
    scores = played(model.stream(run.channels, 250), run.signal, run.onsets, sizes, late)
    assert len(scores) == len(run.onsets) > len(expected) > 60
    np.testing.assert_allclose(run.onsets[np.isfinite(scores)] / 250, expected["onset_s"])
    np.testing.assert_allclose(scores[np.isfinite(scores)], expected["score"], rtol=0, atol=1e-9)


def test_one_sample_at_a_time_and_each_score_as_soon_as_its_epoch_is_whole(model):
    stream, onsets = model.stream(NEW.channels, 256), NEW.onsets[:10]
    stream.push(NEW.signal[:, :0], onsets)
    answered = {at: stream.push(NEW.signal[:, at : at + 1]) for at in range(onsets[-1] + 300)}
    assert [at for at, scores in answered.items() if len(scores)] == (onsets + 248).tolist()
    at_once = model.stream(NEW.channels, 256).push(NEW.signal, onsets)
    np.testing.assert_allclose(np.concatenate(list(answered.values())), at_once, atol=1e-9)


def test_later_samples_change_no_earlier_score(model):
    changed = NEW.signal.copy()
    changed[:, NEW.onsets[100] + 249 :] *= -300
    before, after = (model.stream(NEW.channels, 256).push(each, NEW.onsets) for each in (NEW.signal, changed))
    np.testing.assert_allclose(after[:101], before[:101], rtol=0, atol=1e-12)
    assert not np.isclose(after[101:], before[101:]).any()


def test_letters_and_stopping_are_those_of_predict(model, tmp_path):
    write_bci2000(tmp_path / "new.dat", NEW)
    expected, signal = model.predict(tmp_path / "new.dat").letters, read_dat(tmp_path / "new.dat")[1]
    stream, stops, finals = model.stream(NEW.channels, 256), {}, []
    for start in range(0, signal.shape[1], 16):
        new = (start <= NEW.onsets) & (NEW.onsets < start + 16)
        if len(stream.push(signal[:, start : start + 16], NEW.onsets[new], NEW.codes[new])):
            if (letter := stream.letter).stop:
                stops.setdefault(len(finals), (letter.spelled, letter.flashes))
            if letter.waiting == 0:
                finals.append((stream.next_letter(), pytest.approx(letter.confidence)))
    assert stream.text == "NO"
    assert finals == list(zip(expected["spelled"], expected["confidence"], strict=True))
    assert list(stops.values()) == list(zip(expected["early"], expected["early_flashes"], strict=True))


def test_nothing_is_typed_when_the_flashes_are_not_attended(model):
    stream = model.stream(NEW.channels, 256)
    lit = np.random.default_rng(0).random((480, 36)) < 1 / 6
    stream.push(NEW.signal, NEW.onsets, lit=lit)
    assert stream.letter.idleness > 0.95
    assert (stream.letter.stop, stream.next_letter(), stream.text) == (False, "", "")


def test_flashes_still_waiting_when_a_letter_ends_do_not_count_in_the_next(model):
    stream = model.stream(NEW.channels, 256)
    stream.push(NEW.signal[:, : NEW.onsets[20]], NEW.onsets[:20], NEW.codes[:20])
    stream.next_letter()
    assert len(stream.push(NEW.signal[:, NEW.onsets[20] :])) == 5
    np.testing.assert_allclose(stream.letter.probabilities, 1 / 36)


@pytest.mark.parametrize("lost", [0, 100, 20_000])
def test_after_a_gap_it_is_as_a_new_stream(model, lost):
    stream, at = model.stream(NEW.channels, 256), NEW.onsets[50]
    before = stream.push(NEW.signal[:, :at], NEW.onsets[:50], NEW.codes[:50])
    during = stream.gap(lost)
    after = stream.push(NEW.signal[:, at:] + 900, NEW.onsets[50:240] + lost, NEW.codes[50:240])
    scores = np.concatenate([before, during, after])
    assert np.flatnonzero(np.isnan(scores)).tolist() == [45, 46, 47, 48, 49]
    anew = model.stream(NEW.channels, 256).push(NEW.signal[:, at:], NEW.onsets[50:240] - at)
    np.testing.assert_allclose(scores[50:], anew, atol=1e-9)
    assert (stream.letter.spelled, stream.letter.flashes) == ("N", 235)


def test_channels_are_matched_by_name_and_the_unit_is_checked(model):
    expected = model.stream(NEW.channels, 256).push(NEW.signal, NEW.onsets)
    names = ["Trigger", *(name.upper() for name in NEW.channels[::-1])]
    volts = np.vstack([np.full(NEW.signal.shape[1], np.nan), 1e-6 * NEW.signal[::-1]])
    np.testing.assert_allclose(
        model.stream(names, 256, unit="V").push(volts, NEW.onsets), expected, atol=1e-9
    )
    with pytest.raises(InputError, match="another unit or gain"):
        model.stream(names, 256).push(volts, NEW.onsets[:1])
    with pytest.raises(InputError, match="another unit or gain"):
        played(model.stream(NEW.channels, 256), 20 * NEW.signal, NEW.onsets, [64])
    with pytest.raises(InputError, match='no channel "Pz"'):
        model.stream(NEW.channels[:5], 256)


def test_it_names_the_channels_that_are_bad_at_the_moment(model):
    signal, stream, found = NEW.signal.copy(), model.stream(NEW.channels, 256), []
    signal[0, 1999], signal[1, 2500:3000], signal[2, 3990] = np.nan, 7, 1e5
    for start in range(0, 5000, 1000):
        stream.push(signal[:, start : start + 1000])
        found.append(stream.bad_channels)
    assert found == [[], ["Fz"], ["C3"], ["Cz"], []]


def test_an_amplifier_that_settles_is_not_taken_for_another_unit(model):
    times_s = np.arange(NEW.signal.shape[1]) / 256
    settling = 1e4 * np.exp(-times_s / 4) * np.cos(times_s)
    stream = model.stream(NEW.channels, 256)
    stream.push(NEW.signal + settling, NEW.onsets[:240], NEW.codes[:240])
    assert stream.letter.spelled == "N"


def test_the_manifests_shift_of_the_markers_holds_online_too(tmp_path):
    write_bci2000(tmp_path / "ann.dat", TRAINING)
    write_bci2000(tmp_path / "new.dat", NEW)
    (tmp_path / "data_manifest.yaml").write_text(
        "datasets: {lab: {files: ann.dat, events: {shift_s: -0.05}}}"
    )
    model = p300sda.train(tmp_path, Pipeline(preprocessing={"causal": True}), quiet=True)
    scores = model.stream(NEW.channels, 256).push(read_dat(tmp_path / "new.dat")[1], NEW.onsets)
    np.testing.assert_allclose(scores, model.predict(tmp_path / "new.dat").flashes["score"], atol=1e-6)


def test_memory_stays_flat_even_if_a_letter_never_ends(model):
    stream, sizes = model.stream(NEW.channels, 256), []
    tracemalloc.start()
    for _ in range(16):
        stream.push(NEW.signal, stream.n_samples + NEW.onsets, NEW.codes)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[7] < 50_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((8, 6)),), r"shape \(6 channels, n\)"),
        (([["a"]] * 6,), "real numbers"),
        ((NEW.signal[:, :8], [np.nan]), "finite"),
        ((NEW.signal[:, :8], [10_000, 9_990]), "later than the one before"),
        ((NEW.signal[:, :8], [3]), "behind the signal"),
        ((NEW.signal[:, :8], [10_000], [13]), "no code 13"),
        ((NEW.signal[:, :8], [10_000], [1, 2]), "1 onsets but 2 codes"),
        ((NEW.signal[:, :8], [10_000], None, [[True]]), "lit must be of shape"),
    ],
)
def test_a_refused_push_changes_nothing(model, arguments, message):
    stream = model.stream(NEW.channels, 256)
    stream.push(NEW.signal[:, :10_000])
    with pytest.raises(InputError, match=message):
        stream.push(*arguments)
    assert repr(stream) == "Stream(10000 samples at 256 Hz, 0 flashes waiting)"


def test_a_model_that_is_not_causal_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"causal: true"):
        trained(tmp_path, {"causal": False}).stream(NEW.channels, 256)


def test_a_user_whose_response_jitters_is_told_so_and_gets_a_model_that_streams(tmp_path):
    write_bci2000(tmp_path / "ann.dat", responder("JITTER", sequences=8, jitter_s=0.08))
    write_bci2000(tmp_path / "new.dat", new := responder("NO", sequences=15, run=2, jitter_s=0.08))
    (tmp_path / "data_manifest.yaml").write_text("datasets: {lab: {files: ann.dat}}")
    notes = p300sda.run(tmp_path, out=tmp_path / "results", jobs=1, quiet=True).notes["note"]
    assert notes.str.contains("latency varies").sum() == 1
    model = p300sda.train(tmp_path, Pipeline(preprocessing={"causal": True}), quiet=True)
    model.save(tmp_path / "model.npz")
    loaded, expected = p300sda.load_model(tmp_path / "model.npz"), model.predict(tmp_path / "new.dat")
    assert isinstance(loaded.scorer, LatencyScorer)
    assert expected.text == "NO"
    assert loaded.predict(tmp_path / "new.dat").flashes.equals(expected.flashes)
    streamed = loaded.stream(new.channels, new.rate_hz).push(new.signal, new.onsets)
    np.testing.assert_allclose(
        streamed, expected.flashes["score"], atol=0.05
    )  # the file's samples are rounded
