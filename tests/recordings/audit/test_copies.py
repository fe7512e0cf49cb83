from dataclasses import fields, replace

import numpy as np
import pytest
import scipy.signal

from p300sda.errors import InputError
from p300sda.recordings.audit.copies import find_copies, runs_seen
from p300sda.recordings.audit.signature import Signature
from p300sda.study.audit.copies import copies_between
from tests.recordings import lab
from tests.recordings.audit.runs import (
    cropped,
    joined,
    load,
    low_passed,
    only,
    sound,
    with_response,
    with_signal,
)

RUN = sound()
TIMES_S = np.arange(32) / 32
RANDOM = np.random.default_rng(0)

DISGUISES = {
    "in volts": with_signal(RUN, RUN.signal * 1e-6),
    "inverted": with_signal(RUN, -RUN.signal),
    "each channel rescaled": with_signal(RUN, RUN.signal * [[1], [2], [0.5], [1.5], [1], [0.7]]),
    "causally filtered": with_signal(RUN, low_passed(RUN.signal, 15, causal=True)),
    "high-passed": with_signal(RUN, RUN.signal - low_passed(RUN.signal, 2)),
    "re-referenced": with_signal(RUN, RUN.signal - RUN.signal[:2].mean(axis=0)),
    "channels reordered": with_signal(RUN, RUN.signal[::-1]),
    "with noise": with_signal(RUN, RUN.signal + RANDOM.normal(0, 2, RUN.signal.shape)),
    "resampled": replace(
        RUN,
        signal=scipy.signal.resample_poly(RUN.signal, 25, 32, axis=1),
        rate_hz=200.0,
        onsets=RUN.onsets * 25 // 32,
    ),
    "markers moved": replace(RUN, onsets=RUN.onsets + 12),
    "relabelled": replace(RUN, codes=sound(2).codes, labels=sound(2).labels),
    "one letter, filtered, after other EEG": joined(
        sound(3), cropped(with_signal(RUN, low_passed(RUN.signal, 20)), 4800, 9200)
    ),
}


def signature(*runs):
    epochs = [lab.plain_epochs(run.signal, run.onsets) for run in runs]
    return Signature.joined([Signature.of_run(f"run{i}", each, TIMES_S) for i, each in enumerate(epochs, 1)])


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_refused_with_both_files_named(tmp_path, disguise):
    with pytest.raises(InputError, match=r"run1.mat and run3.mat hold the same .*overrule: \[copy\]"):
        load(tmp_path, RUN, sound(2), DISGUISES[disguise])


def test_a_stretch_repeated_inside_one_file_is_refused(tmp_path):
    again = cropped(with_signal(RUN, 1.2 * low_passed(RUN.signal, 25)), 4800, 9200)
    with pytest.raises(InputError, match=r"run1\.mat holds the same EEG twice"):
        load(tmp_path, joined(RUN, again))


def test_targets_repeated_to_balance_shuffled_epochs_are_refused(tmp_path):
    rows = RANDOM.permutation(np.r_[np.arange(288), np.flatnonzero(RUN.labels)])
    epochs = lab.plain_epochs(RUN.signal, RUN.onsets)
    np.savez(tmp_path / "s.npz", X=epochs[rows].astype("f4"), y=RUN.labels[rows] + 1, sfreq=32)
    assert "holds the same EEG twice (at least 48 flashes)" in lab.refusal(tmp_path, "s.npz")


def test_an_overruled_copy_loads_and_is_shown(tmp_path):
    trials = load(tmp_path, RUN, RUN, overrule=["copy"])
    assert len(trials.data) == 576
    assert trials.overruled[0].startswith("copy: run1.mat and run2.mat")
    with pytest.raises(InputError, match="same recording"):
        load(tmp_path, RUN, RUN, overrule=["leak", "gain"])


def test_the_same_flashes_and_a_strong_response_in_other_eeg_are_no_copy():
    runs = [with_response(replace(sound(1, subject), labels=RUN.labels), 30) for subject in range(6)]
    assert copies_between({str(number): signature(run) for number, run in enumerate(runs)}) == {}


def test_parts_of_one_recording_that_share_no_flash_are_no_copy():
    assert find_copies(signature(only(RUN, slice(100)), only(RUN, slice(100, None)))) == []


def test_flat_epochs_are_no_copy():
    epochs = [lab.plain_epochs(run.signal, run.onsets) for run in (RUN, sound(2))]
    for each in epochs:
        each[100:220] = 0
    assert find_copies(Signature.joined([Signature.of_run("", each, TIMES_S) for each in epochs])) == []


def test_both_subjects_of_a_copy_are_named_and_no_other():
    signatures = {
        "anna": signature(sound(2), RUN),
        "ben": signature(sound(1, 1)),
        "cleo": signature(DISGUISES["re-referenced"], sound(2, 2)),
    }
    facts = copies_between(signatures)
    assert facts.keys() == {"anna", "cleo"}
    assert facts["anna"].startswith("run2 of subject anna and run1 of subject cleo hold the same EEG")


def test_the_runs_that_a_model_has_seen_are_told_from_the_others():
    known = signature(RUN, sound(3))
    new = signature(sound(2), DISGUISES["causally filtered"], RUN, sound(3))
    assert runs_seen(new, known).tolist() == [False, True, True, True]
    assert runs_seen(new, known.only(np.array([False, True]))).tolist() == [False, False, False, True]


def test_a_signature_is_twelve_bytes_a_flash():
    kept = signature(RUN)
    assert sum(getattr(kept, each.name).nbytes for each in fields(kept)) < 12 * 288 + 64


def test_signatures_stay_as_saved_models_and_priors_hold_them():
    epochs = np.sin(np.arange(40 * 3 * 32.0) ** 1.5).reshape(40, 3, 32)
    kept = Signature.of_run("", epochs, TIMES_S)
    assert (kept.sketches[[0, 20]].tolist(), kept.digests[0]) == ([20644479, 1049132304], 1901082106934586189)


@pytest.mark.parametrize("shape", [(0, 3, 32), (1, 3, 32), (50, 1, 32), (50, 3, 1), (50, 2, 5), (20, 70, 32)])
def test_epochs_of_any_shape_have_a_signature_and_no_copies(shape):
    kept = Signature.of_run("", RANDOM.normal(size=shape), TIMES_S[: shape[2]])
    assert len(kept.sketches) == shape[0]
    assert find_copies(kept) == []


@pytest.mark.parametrize("shift", [0, 3])
def test_targets_multiplied_with_noise_or_jitter_are_refused(tmp_path, shift):
    targets = np.flatnonzero(RUN.labels)
    more = lab.plain_epochs(RUN.signal, RUN.onsets[targets] + shift)
    epochs = np.r_[lab.plain_epochs(RUN.signal, RUN.onsets), more + RANDOM.normal(0, 0.3, more.shape)]
    rows = RANDOM.permutation(len(epochs))
    np.savez(tmp_path / "s.npz", X=epochs[rows], y=np.r_[RUN.labels, [1] * 48][rows] + 1, sfreq=32)
    assert "nearly repeat others" in lab.refusal(tmp_path, "s.npz")
