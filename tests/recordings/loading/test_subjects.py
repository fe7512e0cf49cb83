import numpy as np
import pytest

from p300sda.models.letters import find_letters
from p300sda.recordings import Preprocessing, check_subject, load_trials, load_variants
from p300sda.recordings.simulation import MATRIX, simulate_run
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


def test_letters_that_only_the_labels_part_are_refused_where_they_would_be_decoded(tmp_path):
    save_epochs(tmp_path / "s.npz", simulate_run("ANT", channels=2, sequences=3))
    events = EVENTS | {"source": "y", "codes": "code"}
    assert set(load(tmp_path, "s.npz", events=events).flashes["letter"]) == {-1}
    assert "the target changes within its letter 1" in refusal(
        tmp_path, "s.npz", events=events, speller=SPELLER
    )
    trials = load(tmp_path, "s.npz", events=events, speller=SPELLER | {"sequences": 3})
    assert [trials.speller.items[letter.target] for letter in find_letters(trials)] == list("ANT")


def test_epochs_that_were_rejected_count_in_a_letters_time_though_the_file_has_no_times(tmp_path):
    kept = np.flatnonzero(np.random.default_rng(0).random(120) > 0.2)
    save_epochs(tmp_path / "s.npz", simulate_run("A", channels=2, sequences=10), kept)
    keys = {"events": EVENTS | {"source": "y", "codes": "code"}, "epochs": {"flash_interval_s": 0.2}}
    [letter] = find_letters(load(tmp_path, "s.npz", speller=SPELLER, **keys))
    assert (len(letter.rows) < 100, letter.sequences) == (True, 10)
    assert np.ptp(letter.onsets_s) == pytest.approx(0.2 * np.ptp(kept), rel=0.05)
