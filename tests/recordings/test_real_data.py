"""The public recordings, from the project's manifest and from a drafted one."""

import hashlib
import re
import shutil

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score

from p300sda.recordings import load_manifest, load_trials, write_manifest


def trials_of(real_data, dataset, subject=None):
    return load_trials(load_manifest(None, real_data).subjects(dataset, subject and [subject])[0])


@pytest.mark.parametrize(
    ("dataset", "subject", "found", "auc"),
    [
        ("bci2000", None, 1050, 0.98),
        ("gtec", "S1", 1200, 0.96),
        ("gtec", "S2", 1200, 0.95),
        ("gtec", "S3", 1200, 0.87),
        ("openvibe", None, 700, 0.98),
        ("guess-the-number", "gtn01", 103, 0.86),
        ("guess-the-number", "gtn02", 160, 0.80),
    ],
)
def test_shrinkage_lda_scores_as_it_does_after_a_plain_script(real_data, dataset, subject, found, auc):
    trials = trials_of(real_data, dataset, subject)
    lda, features = (
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        trials.data.reshape(len(trials.data), -1),
    )
    scores = cross_val_score(lda, features, trials.flashes["label"], cv=StratifiedKFold(5), scoring="roc_auc")
    assert scores.mean() == pytest.approx(auc, abs=0.02)
    assert trials.accounting["found"].sum() == found


@pytest.mark.parametrize(
    ("dataset", "text"),
    [
        ("bci2000", "AH71K"),
        ("bci-competition-2b", "CATDOGHATHAT"),
        ("akimpech-epochs", "CALORCARINOSUSHI"),
        ("guess-the-number", "1"),
        ("guger2009", "LUKASWATER"),
    ],
)
def test_the_targets_codes_and_matrix_spell_the_known_text(real_data, dataset, text):
    trials = trials_of(real_data, dataset)
    letters = trials.flashes.query("label == 1").groupby("letter")["code"]
    lit = [set.intersection(*(set(trials.speller.lit[code]) for code in codes)) for _, codes in letters]
    assert "".join(trials.speller.items[item] for items in lit for item in items) == text


@pytest.mark.parametrize(
    ("dataset", "subject", "runs", "flashes", "targets", "channels"),
    [
        ("shaabani", "D", ["1", "2"], 980, 70, 8),
        ("guger2009", "s8", ["train", "test"], 900, 150, 8),
        ("openvibe-ov", None, ["1"], 288, 48, 8),
        ("bids-openbci", None, ["01"], 301, 70, 5),
        ("unicorn-xdf", None, ["1"], 100, 20, 8),
    ],
)
def test_each_run_has_its_published_flashes(real_data, dataset, subject, runs, flashes, targets, channels):
    trials = trials_of(real_data, dataset, subject)
    counts = trials.accounting[["run", "found", "targets_found"]].values.tolist()
    assert counts == [[run, flashes, targets] for run in runs]
    assert len(trials.channels) == channels


def test_gtec_agrees_with_its_copy_as_fif(real_data):
    mat, fif = trials_of(real_data, "gtec", "S1"), trials_of(real_data, "gtec-fif")
    np.testing.assert_allclose(fif.data, mat.data, atol=1e-4)
    assert fif.flashes.equals(mat.flashes)


def test_gtn01_whole_is_as_when_cut_2_s_after_its_last_flash(real_data, tmp_path):
    folder = shutil.copytree(
        real_data / "guess-the-number", tmp_path / "guess-the-number", copy_function=shutil.copyfile
    )
    whole = trials_of(tmp_path, "guess-the-number")
    with (folder / "gtn01.eeg").open("r+b") as file:
        file.truncate(12 * round(1000 * (whole.flashes["onset_s"].max() + 2)))
    np.testing.assert_allclose(whole.data, trials_of(tmp_path, "guess-the-number").data, atol=1e-6)


def test_the_pinned_checksums_are_those_of_the_files(real_data):
    download = load_manifest(None, real_data).datasets["akimpech-epochs"].download
    files = (real_data / download.folder).iterdir()
    assert {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files} == download.sha256


EDITS = {
    "akimpech-epochs": ("rate_hz:", "rate_hz: 21.333333333333332"),
    "bci-competition-2b": ("rate_hz:", "rate_hz: 240"),
    "guess-the-number": (r"target: \[\]", "target: [1]"),
}


@pytest.mark.parametrize("dataset", [*EDITS, "bci2000", "gtec", "gtec-fif", "muse", "openvibe"])
def test_a_drafted_manifest_needs_only_what_the_files_cannot_say(real_data, tmp_path, dataset):
    path = write_manifest(real_data / dataset, tmp_path / "drafted.yaml")
    if dataset in EDITS:
        path.write_text(re.sub(*EDITS[dataset], path.read_text(), count=1))
    drafted, curated = load_trials(load_manifest(path).subjects()[0]), trials_of(real_data, dataset)
    np.testing.assert_allclose(drafted.data, curated.data)
    assert drafted.flashes[["label", "code", "letter"]].equals(curated.flashes[["label", "code", "letter"]])
