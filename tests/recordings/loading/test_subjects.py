import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.models.letters import find_letters
from p300sda.recordings import Preprocessing, check_subject, load_trials, load_variants
from p300sda.recordings.simulation import MATRIX, simulate_run
from p300sda.recordings.subject import subject_from_files
from tests.recordings.lab import EVENTS, load, refusal, save_mat, simulated, subjects_of, trigger_of

RUN = simulated()
SPELLER = {"matrix": list(MATRIX)}


def test_variants_have_the_same_flashes_and_each_its_own_epochs(tmp_path):
    end = RUN.onsets[-1] + 140  # room for half a second, and not for a whole one
    save_mat(tmp_path / "s.mat", eeg=RUN.signal[:, :end], trig=trigger_of(RUN)[:end])
    [subject] = subjects_of(tmp_path, "s.mat")
    short = Preprocessing(tmax_s=0.5)
    few, whole = load_variants(subject, [(short, ["Cz", "Fz"]), (Preprocessing(), None)])
    alone = load_trials(subject, short)
    assert (len(alone.data), len(few.data), few.channels) == (48, 45, ("Cz", "Fz"))
    assert few.flashes.equals(whole.flashes)
    assert few.accounting.equals(whole.accounting)
    assert few.accounting[["targets_found", "targets_lost_edge"]].values.tolist() == [
        [8, RUN.labels[45:].sum()]
    ]
    np.testing.assert_allclose(few.data, alone.data[:45, [2, 0]])
    np.testing.assert_array_equal(whole.data, load_trials(subject).data)
    assert 'no channel "Oz"' in check_subject(subject, variants=[(short, ["Oz"])]).problems[0]


def test_each_flash_has_its_recordings_condition(tmp_path):
    for number, name in enumerate(("fast", "slow"), 1):
        save_mat(tmp_path / f"{name}_{number}.mat", simulated(run=number))
    flashes = load(tmp_path, "{condition}_{run}.mat").flashes
    assert flashes["condition"].tolist() == ["fast"] * 48 + ["slow"] * 48


def save_epochs(path, run, kept=slice(None)):
    epochs = np.stack([run.signal[:, onset : onset + 256 : 8] for onset in run.onsets])
    np.savez(path, X=epochs[kept], y=run.labels[kept] + 1, code=run.codes[kept], fs=32)


def test_letters_that_only_the_labels_part_are_not_decoded_and_the_flashes_stay(tmp_path):
    run = simulate_run("ANT", channels=2, sequences=3)
    save_epochs(tmp_path / "s.npz", run)
    events = EVENTS | {"source": "y", "codes": "code"}
    assert set(load(tmp_path, "s.npz", events=events).flashes["letter"]) == {-1}
    trials = load(tmp_path, "s.npz", events=events, speller=SPELLER)
    assert (find_letters(trials), trials.flashes["label"].tolist()) == ([], run.labels.tolist())
    assert "the target changes within its letter 1" in trials.notes[0]
    trials = load(tmp_path, "s.npz", events=events, speller=SPELLER | {"sequences": 3})
    assert [trials.speller.items[letter.target] for letter in find_letters(trials)] == list("ANT")


def save_with_odd_pause(path, labelled=np.s_[:]):
    """Seven sequences, a pause of 0.45 s, and three more."""
    run = simulate_run("A", channels=2, sequences=10, run=3)
    onsets, states = run.onsets + 115 * (np.arange(120) >= 84), np.zeros((2, run.signal.shape[1]))
    states[0, onsets], states[1, onsets[labelled]] = run.codes, run.labels[labelled]
    save_mat(path, run, trig=None, code=states[0], label=states[1])


def test_doubtful_letters_are_refused_only_where_something_rests_on_them(tmp_path):
    keys = {"events": {"codes": "code", "labels": "label"}, "speller": SPELLER}
    save_with_odd_pause(tmp_path / "s1.mat")
    trials = load(tmp_path, "s1.mat", **keys)
    assert (trials.speller, trials.flashes["label"].sum()) == (None, 20)
    assert "may or may not end a letter, so no letters are decoded" in trials.notes[0]
    assert load(tmp_path, "s1.mat", **keys, overrule=["letters"]).speller
    assert "may or may not" in refusal(tmp_path, "s1.mat", **keys | {"speller": SPELLER | {"text": "AA"}})
    with pytest.raises(InputError, match="may or may not"):
        load_trials(subject_from_files(tmp_path / "s1.mat", keys))
    save_with_odd_pause(tmp_path / "s1.mat", labelled=np.s_[:84])  # the rest may be free spelling
    assert "may or may not" in refusal(tmp_path, "s1.mat", **keys)


def test_a_file_for_each_class_is_refused_as_a_confound(tmp_path):
    run, events = simulate_run("ANT", channels=2, sequences=3), EVENTS | {"source": "y"}
    save_epochs(tmp_path / "rare.npz", run, run.labels == 1)
    save_epochs(tmp_path / "usual.npz", run, run.labels == 0)
    save_epochs(tmp_path / "whole.npz", simulated())
    for files in (["rare.npz", "usual.npz"], ["whole.npz", "rare.npz"]):
        message = refusal(tmp_path, files, events=events | {"codes": "code"}, channels=["Ch1", "Ch2"])
        assert "only targets in rare.npz" in message
        assert "class is confounded with file" in message
    assert "no flash is labelled nontarget" in refusal(tmp_path, "rare.npz", events=events)
    save_mat(tmp_path / "rare.mat", trig=trigger_of(RUN) * (trigger_of(RUN) == 2))
    assert "class is confounded with file" in refusal(tmp_path, "rare.mat")


def test_epochs_that_were_rejected_count_in_a_letters_time_though_the_file_has_no_times(tmp_path):
    kept = np.flatnonzero(np.random.default_rng(0).random(120) > 0.2)
    save_epochs(tmp_path / "s.npz", simulate_run("A", channels=2, sequences=10), kept)
    keys = {"events": EVENTS | {"source": "y", "codes": "code"}, "epochs": {"flash_interval_s": 0.2}}
    [letter] = find_letters(load(tmp_path, "s.npz", speller=SPELLER, **keys))
    assert (len(letter.rows) < 100, letter.sequences) == (True, 10)
    assert np.ptp(letter.onsets_s) == pytest.approx(0.2 * np.ptp(kept), rel=0.05)
