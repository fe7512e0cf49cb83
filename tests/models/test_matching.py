"""A new recording is matched to a model by what it states, or refused."""

import shutil
from dataclasses import replace

import mne
import numpy as np
import pytest
import scipy.io
import scipy.signal

import p300sda
from p300sda import InputError
from p300sda.models.prior import load_prior
from p300sda.recordings import Preprocessing, Recording
from p300sda.recordings.simulation import write_bci2000
from tests.models.responder import responder
from tests.recordings.lab import EVENTS, raw_of, save_mat, subjects_of, trigger_of
from tests.study.conftest import quick

TRAINING, NEW = responder("CALIBRATE"), responder("NO", sequences=8, run=2)
PIPELINE = quick(methods=["autosda"])
WORDS = {"matrix": [[f"w{row}{column}" for column in range(6)] for row in range(6)]}


def train(folder, files, pipeline=PIPELINE, prior=None, **keys):
    subjects_of(folder, files, **keys)
    return p300sda.train(folder / "manifest.yaml", pipeline, prior=prior, jobs=1, quiet=True)


def scores(model, path, **keys):
    return model.predict(path, **keys).flashes["score"].to_numpy()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The training recording as .dat, as .mat with no names and with a cap's, and a new one. Read only."""
    folder = tmp_path_factory.mktemp("home")
    write_bci2000(folder / "day1_run1.dat", TRAINING)
    write_bci2000(folder / "new.dat", NEW)
    save_mat(folder / "unnamed.mat", TRAINING, channels=None)
    save_mat(folder / "cap.mat", TRAINING, channels=[f"A{k}" for k in range(1, 7)])
    return folder


@pytest.fixture(scope="module")
def model(home):
    return train(home, "day{session}_run{run}.dat", events={})


@pytest.mark.parametrize("training", ["unnamed.mat", "cap.mat"])
def test_channel_names_never_rename_by_position(home, tmp_path, training):
    train(home, training, channel_names=TRAINING.channels).save(tmp_path / "model.npz")
    model, new = p300sda.load_model(tmp_path / "model.npz"), tmp_path / "new.mat"
    save_mat(new, NEW, channels=None)
    expected = scores(model, new)
    save_mat(new, NEW, eeg=NEW.signal[::-1], channels=NEW.channels[::-1])
    np.testing.assert_allclose(scores(model, new), expected)
    save_mat(new, NEW, eeg=NEW.signal[::-1], channels=[f"A{k}" for k in range(6, 0, -1)])
    if training == "cap.mat":
        np.testing.assert_allclose(scores(model, new), expected)
    else:
        with pytest.raises(InputError, match='no channel "Fz"'):
            model.predict(new)
    save_mat(new, NEW, channels=[*NEW.channels[:5], "POz"])
    with pytest.raises(InputError, match='no channel "Pz", which the model needs'):
        model.predict(new)
    np.testing.assert_allclose(scores(model, new, channel_names=NEW.channels), expected)


def test_unnamed_channels_must_be_as_many(home, tmp_path):
    save_mat(tmp_path / "new.mat", responder("A", run=2, channels=8), channels=None)
    with pytest.raises(InputError, match="8 channels and the training files had 6"):
        train(home, "unnamed.mat").predict(tmp_path / "new.mat")


def test_the_manifests_speller_holds_unless_a_file_states_a_new_one(home, tmp_path, model):
    worded = train(home, "day1_run1.dat", events={}, speller=WORDS)
    assert worded.predict(home / "new.dat").text == "w21 w22"
    [subject] = subjects_of(tmp_path, str(home / "new.dat"), events={}, speller=WORDS)
    assert model.predict(subject).text == "w21 w22"
    content = (home / "new.dat").read_bytes().replace(b"N N O O", b"O O N N", 1).replace(b"= NO", b"= ON", 1)
    (tmp_path / "other.dat").write_bytes(content)
    assert model.predict(tmp_path / "other.dat").text == "ON"
    with pytest.raises(InputError, match="a speller of its own"):
        worded.predict(tmp_path / "other.dat")


def test_runs_flashes_and_letters_are_numbered_as_in_a_run(home, tmp_path, model):
    shutil.copy(home / "new.dat", first := tmp_path / "day2_run3.dat")
    write_bci2000(second := tmp_path / "day2_run4.dat", responder("YES", run=3))
    subjects_of(tmp_path, "day{session}_run{run}.dat", events={})
    pipeline = quick(methods=["autosda"], evaluation={"folds": 2})
    results = p300sda.run(tmp_path / "manifest.yaml", pipeline, out=tmp_path / "out", jobs=1, quiet=True)
    prediction, flashes = model.predict([first, second]), ["session", "run", "onset_s", "code", "letter"]
    assert prediction.flashes[flashes].to_dict() == results.scores("lab", "lab")[flashes].to_dict()
    letters = ["letter", "session", "run", "target"]
    assert prediction.letters[letters].to_dict() == results.letters[letters].to_dict()


def disguised(run):
    """Cropped, filtered again, referenced to the average and rescaled."""
    signal = scipy.signal.filtfilt(*scipy.signal.butter(2, 30, fs=256), run.signal[:, 3000:])
    kept = run.onsets > 3000 + 2560
    flashes = {name: getattr(run, name)[kept] for name in ("onsets", "codes", "labels")}
    flashes["onsets"] -= 3000
    return replace(run, signal=1.5 * (signal - signal.mean(axis=0)), **flashes)


def test_training_eeg_counts_in_no_auc_in_any_form(home, tmp_path, model):
    model.save(tmp_path / "model.npz")
    save_mat(
        tmp_path / "copy.mat",
        disguised(TRAINING),
        eeg=disguised(TRAINING).signal + TRAINING.signal[:, 3000:].mean(axis=0),
    )
    save_mat(tmp_path / "new.mat", NEW)
    model = p300sda.load_model(tmp_path / "model.npz")
    copy, new, both = (
        model.predict([tmp_path / f"{name}.mat" for name in names], events=EVENTS)
        for names in (["copy"], ["new"], ["copy", "new"])
    )
    assert (copy.auc, both.auc) == (None, new.auc)
    assert "their EEG (copy.mat)" in " ".join(both.notes)
    assert "their EEG" not in " ".join(new.notes)


def test_a_prior_refuses_its_own_subject_in_any_form(home, tmp_path):
    subjects_of(home, "day1_run1.dat", events={})
    p300sda.make_prior(home / "manifest.yaml", PIPELINE, jobs=1, quiet=True).save(
        prior := tmp_path / "prior.npz"
    )
    save_mat(tmp_path / "bob.mat", disguised(TRAINING))
    with pytest.raises(InputError, match=r"as lab of lab\): the two share EEG"):
        train(tmp_path, "{subject}.mat", prior=prior)
    save_mat(tmp_path / "bob.mat", responder("CALIBRATE", person=5))
    assert train(tmp_path, "{subject}.mat", prior=prior).info["prior"]
    with pytest.raises(InputError, match="causal False, not True"):
        load_prior(prior, Preprocessing(**PIPELINE.preprocessing.changed, causal=True))


def test_a_saved_prior_matches_epochs_by_name_and_time(home):
    [subject] = subjects_of(home, "day1_run1.dat", events={})
    prior = p300sda.make_prior(home / "manifest.yaml", PIPELINE, jobs=1, quiet=True).prior
    data = p300sda.load_trials(subject, PIPELINE.preprocessing).data
    info = mne.create_info(TRAINING.channels[::-1], 16, "eeg")
    reordered, early = (mne.EpochsArray(data[:, ::-1], info, tmin=at, verbose="error") for at in (0, -0.25))
    np.testing.assert_allclose(prior.scorer(reordered), prior.scorer(data))
    with pytest.raises(InputError, match="same tmin"):
        prior.scorer(early)


def test_data_in_memory_and_a_labs_reader_give_the_scores_of_the_file(tmp_path, model):
    save_mat(tmp_path / "new.mat", NEW)
    expected, raw = scores(model, tmp_path / "new.mat", events=EVENTS), raw_of(NEW)
    before = raw.get_data()
    np.testing.assert_allclose(scores(model, raw, events=EVENTS), expected, atol=1e-6)
    np.testing.assert_array_equal(raw.get_data(), before)
    (tmp_path / "new.lab").write_text("ours")
    recording = Recording(np.vstack([NEW.signal, trigger_of(NEW)]), 256.0, [*NEW.channels, "Trigger"])
    keys = {"readers": {"lab": lambda path: recording}, "format": "lab", "events": EVENTS}
    np.testing.assert_allclose(scores(model, tmp_path / "new.lab", **keys), expected, atol=1e-6)
    with pytest.raises(InputError, match='unknown key "event"'):
        model.predict(raw, event=EVENTS)


def test_ready_cut_epochs_must_have_been_filtered_as_the_models_were(home, tmp_path, model):
    def epochs_of(raw, tmax=0.75):
        events, names = mne.events_from_annotations(raw, verbose="error")
        return mne.Epochs(raw, events, names, 0, tmax, None, preload=True, verbose="error")

    filtered = raw_of(NEW).filter(0.1, 7, method="iir", verbose="error")
    prediction = model.predict(epochs_of(filtered), events=EVENTS)
    np.testing.assert_allclose(
        prediction.flashes["score"], scores(model, raw_of(NEW), events=EVENTS), atol=1e-6
    )
    assert "filtered alike" in " ".join(prediction.notes)
    with pytest.raises(InputError, match="not filtered alike"):
        model.predict(epochs_of(raw_of(NEW, NEW.signal + 200)), events=EVENTS)
    with pytest.raises(InputError, match=r"the model needs 12 samples from 0\.000 to 0\.688 s"):
        model.predict(epochs_of(filtered, 0.5), events=EVENTS)


def test_letters_with_no_pause_and_no_labels_are_not_merged(tmp_path, model):
    def without_pauses(run):
        firsts = run.onsets.reshape(len(run.text), -1)[:, 0]
        length = 48 * len(run.onsets) // len(firsts)
        parts = [run.signal[:, first : first + length] for first in firsts]
        signal = np.hstack([run.signal[:, :512], *parts, run.signal[:, -512:]])
        return replace(
            run, signal=signal, onsets=512 + 48 * np.arange(len(run.onsets)), labels=0 * run.labels, text=""
        )

    write_bci2000(path := tmp_path / "new.dat", without_pauses(responder("ABCDEFG", run=2)))
    with pytest.raises(InputError, match="speller: sequences"):
        model.predict(path)
    assert len(model.predict(path, speller={"sequences": 6}).letters) == 7
    write_bci2000(path, without_pauses(responder("A", sequences=40, run=2)))
    assert model.predict(path).text == "A"


@pytest.mark.parametrize(
    ("method", "count"),
    [
        ({"channels": ["Cz", "Pz"], "preprocessing": {"tmax_s": 0.5, "reference": "average"}}, 2),
        ({"best_channels": 3}, 3),
    ],
)
def test_a_model_needs_only_its_methods_channels(home, tmp_path, method, count):
    pipeline = quick(methods=[{"method": "autosda", "artefacts": {"winsorise_percent": 1}} | method])
    model = train(home, "day1_run1.dat", pipeline, events={})
    assert len(model.axes.channels) == count
    assert "Cz" in model.axes.channels
    rows = [NEW.channels.index(name) for name in model.axes.channels]
    write_bci2000(
        tmp_path / "few.dat", replace(NEW, signal=NEW.signal[rows], channels=list(model.axes.channels))
    )
    np.testing.assert_allclose(scores(model, tmp_path / "few.dat"), scores(model, home / "new.dat"))
    assert model.predict(home / "new.dat").auc > 0.65
    assert model.predict(home / "day1_run1.dat").auc is None


def test_a_language_file_travels_in_the_model(home, tmp_path):
    (words := tmp_path / "words.txt").write_text("no no no not yes")
    pipeline = quick(methods=["autosda"], speller={"language": str(words)})
    train(home, "day1_run1.dat", pipeline, events={}).save(tmp_path / "model.npz")
    words.unlink()
    assert str(tmp_path).encode() not in (tmp_path / "model.npz").read_bytes()
    model = p300sda.load_model(tmp_path / "model.npz")
    aided, plain = (model.predict(home / "new.dat", language=language) for language in (None, "none"))
    assert aided.text == plain.text == "NO"
    assert aided.letters["early_flashes"].sum() < plain.letters["early_flashes"].sum()
    assert '"words.txt"' in " ".join(aided.notes)


def test_an_idle_selection_types_nothing(tmp_path, model):
    run = responder("NO", sequences=15, run=2)
    codes = np.r_[
        np.random.default_rng(0).permuted(run.codes[:180].reshape(15, 12), axis=1).ravel(), run.codes[180:]
    ]
    write_bci2000(tmp_path / "new.dat", replace(run, codes=codes, labels=0 * run.labels, text=""))
    prediction = model.predict(tmp_path / "new.dat")
    assert (prediction.letters["spelled"].tolist(), prediction.text) == (["", "O"], "O")
