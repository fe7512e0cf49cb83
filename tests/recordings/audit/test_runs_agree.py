"""Labels, gains and references that differ between a subject's runs, or within one."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.recordings import load_manifest, load_trials
from p300sda.recordings.audit.references import changed_reference
from tests.recordings import lab
from tests.recordings.audit.runs import joined, load, only, sound, with_response, with_signal

NO_SPELLER = {"speller": {}}


def swapped(run):
    return replace(run, labels=1 - run.labels)


def times(run, gain):
    return with_signal(run, run.signal * gain)


def test_a_run_with_reversed_labels_is_named(tmp_path):
    with pytest.raises(InputError, match=r"run2.mat has 240 targets and 48 .*overrule: \[reversed_labels\]"):
        load(tmp_path, sound(1), swapped(sound(2)), sound(3), **NO_SPELLER)


def test_a_whole_subject_reversed_is_refused_only_where_the_layout_rules_it_out(tmp_path):
    with pytest.raises(InputError, match="share no item of the speller"):
        load(tmp_path, swapped(sound(1)), swapped(sound(2)))
    assert "look swapped" in load(tmp_path, swapped(sound(1)), swapped(sound(2)), **NO_SPELLER).notes[0]


def test_one_reversed_letter_is_refused(tmp_path):
    run = sound()
    with pytest.raises(InputError, match="reversed"):
        load(tmp_path, replace(run, labels=np.r_[run.labels[:216], 1 - run.labels[216:]]))


def test_reversed_labels_show_in_the_response_where_the_classes_are_of_one_size(tmp_path):
    for number in (1, 2, 3):
        run = with_response(sound(number), 10)
        run = only(run, np.sort(np.r_[np.flatnonzero(run.labels), np.flatnonzero(1 - run.labels)[::5]]))
        labels = 1 - run.labels if number == 2 else run.labels
        np.savez(
            tmp_path / f"run{number}.npz", X=lab.plain_epochs(run.signal, run.onsets), y=labels + 1, sfreq=32
        )
    assert "in run2.npz is the opposite" in lab.refusal(tmp_path, "run{run}.npz")


def test_a_run_of_inverted_polarity_is_refused(tmp_path):
    runs = [with_response(sound(number), 8) for number in (1, 2, 3)]
    with pytest.raises(InputError, match=r"run3\.mat is the opposite .* polarity"):
        load(tmp_path, *runs[:2], times(runs[2], -1))


def test_a_file_of_targets_alone_is_refused_as_that_and_not_as_reversed(tmp_path):
    for number, run in enumerate([sound(1), only(sound(2), sound(2).labels == 1)]):
        epochs = lab.plain_epochs(run.signal, run.onsets)
        np.savez(tmp_path / f"run{number}.npz", X=epochs, y=run.labels + 1, sfreq=32)
    refusal = lab.refusal(tmp_path, "run{run}.npz")
    assert "only targets in run1.npz" in refusal and "reversed" not in refusal


@pytest.mark.parametrize("gain", [1e-6, 0.3, 3, 24, 1e3])
def test_a_gain_that_changes_between_runs_is_refused_with_its_size(tmp_path, gain):
    with pytest.raises(InputError, match=r"run2\.mat.*overrule: \[gain\]") as caught:
        load(tmp_path, sound(1), times(sound(2), gain), sound(3))
    stated = float(str(caught.value).partition(" times")[0].split()[-1])
    assert stated == pytest.approx(max(gain, 1 / gain), rel=0.25)


def test_a_small_change_of_gain_is_named(tmp_path):
    assert "the gain may have changed" in load(tmp_path, sound(1), times(sound(2), 1.85)).notes[-1]


@pytest.mark.parametrize("gain", [0.1, 6])
def test_a_gain_that_changes_within_a_run_is_refused(tmp_path, gain):
    with pytest.raises(InputError, match=r"run1\.mat \(flashes \d+ to \d+\).*gain"):
        load(tmp_path, joined(joined(sound(1), times(sound(2), gain)), sound(3)))


def test_a_noisy_reference_or_electrode_in_one_run_is_no_change_of_gain(tmp_path):
    run, noise = sound(2), 5 * sound(3, 7).signal[0]
    for weights in (np.ones(6), np.eye(6)[2]):
        assert (
            load(tmp_path, sound(1), with_signal(run, run.signal + np.outer(weights, noise))).overruled == ()
        )


def test_an_average_reference_in_some_runs_is_refused_and_the_advice_mends_it(tmp_path):
    averaged = with_signal(sound(2), sound(2).signal - sound(2).signal.mean(axis=0))
    with pytest.raises(InputError, match=r"run2\.mat has an average reference and run1\.mat has not"):
        load(tmp_path, sound(1), averaged)
    mended, clean = (
        load(tmp_path, sound(1), run, preprocessing={"reference": "average"}) for run in (averaged, sound(2))
    )
    np.testing.assert_allclose(mended.data, clean.data, atol=1e-8)


@pytest.mark.parametrize(("gain", "unit", "size"), [(1e-6, "uV", "small"), (1, "V", "large")])
def test_an_impossible_amplitude_is_named_and_never_given_in_microvolts(tmp_path, gain, unit, size):
    trials = load(tmp_path, times(sound(), gain), unit=unit)
    assert trials.unit == "a.u."
    assert f"far too {size} for EEG" in trials.notes[0]


def test_a_reference_electrode_is_told_from_a_dead_one(tmp_path):
    signal = sound(2).signal
    with pytest.raises(InputError, match=r"run2\.mat has Cz as its reference"):
        load(tmp_path, sound(1), with_signal(sound(2), signal - signal[2]))
    with pytest.raises(InputError, match="has C3 and C4 as its reference"):
        load(tmp_path, sound(1), with_signal(sound(2), signal - signal[[1, 3]].mean(axis=0)))
    dead = with_signal(sound(2), signal * (np.arange(6) != 2)[:, None])
    assert load(tmp_path, sound(1), dead).notes == ("run2.mat: flat channel: Cz",)


@pytest.mark.parametrize("dataset", ["muse", "guess-the-number"])
def test_in_real_eeg_of_few_channels_each_is_told_as_a_reference_from_a_dead_one(real_data, dataset):
    trials = load_trials(load_manifest(None, real_data).subjects(dataset)[-1])
    first, second = np.array_split(trials.data, 2)

    def found(changed):
        runs = [SimpleNamespace(data=data, channels=trials.channels) for data in (first, changed)]
        return changed_reference(runs, ["a", "b"])

    for row, name in enumerate(trials.channels):
        assert found(second - second[:, [row]])[1] == f"[{name}]"
        assert found(second * (np.arange(second.shape[1]) != row)[:, None]) is None
