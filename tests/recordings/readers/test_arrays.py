"""Blocks, rows of codes, and several runs in one file."""

import itertools

import hdf5storage
import numpy as np
import pytest
import scipy.io

from tests.recordings.lab import load, plain_epochs, refusal, simulated, subjects_of, trigger_of

RUN, OTHER = simulated(), simulated(run=2)
BOTH = np.concatenate([plain_epochs(run.signal, run.onsets) for run in (RUN, OTHER)])


def cells(*items):
    array = np.empty(len(items), object)
    for number, item in enumerate(items):
        array[number] = item
    return array


def held(run, values):
    series = np.zeros(run.signal.shape[1])
    series[run.onsets[:, None] + np.arange(16)] = values[:, None]
    return series


def assert_are_both(trials, runs):
    np.testing.assert_allclose(trials.data, BOTH, atol=1e-9)
    assert trials.flashes["label"].tolist() == [*RUN.labels, *OTHER.labels]
    assert trials.accounting["run"].tolist() == runs


def blocks_of(run):
    """Its two letters, each with a second before and after."""
    samples = run.onsets[[0, 24], None] + np.arange(-256, 24 * 48 + 256)
    states = {"StimulusCode": held(run, run.codes)[samples], "StimulusType": held(run, run.labels)[samples]}
    expected = np.concatenate(
        [plain_epochs(run.signal[:, block], 256 + 48 * np.arange(24)) for block in samples]
    )
    return run.signal[:, samples], states, expected


@pytest.mark.parametrize("order", itertools.permutations(range(3)))
def test_each_block_is_filtered_alone_and_is_one_letter(tmp_path, order):
    signal, states, expected = blocks_of(RUN)
    states = {name: state if order.index(1) < order.index(2) else state.T for name, state in states.items()}
    scipy.io.savemat(tmp_path / "s.mat", {"Signal": signal.transpose(order), "TargetChar": "AN"} | states)
    [subject] = subjects_of(tmp_path, "s.mat")
    assert subject.read(subject.runs[0])[0].targets == ("A", "N")
    trials = load(tmp_path, "s.mat", events={}, rate_hz=256)
    np.testing.assert_allclose(trials.data, expected, atol=1e-9)
    assert trials.flashes[["label", "letter"]].values.T.tolist() == [[*RUN.labels], [0] * 24 + [1] * 24]


def test_blocks_may_hold_their_states_as_channels(tmp_path):
    signal, states, expected = blocks_of(RUN)
    np.savez(tmp_path / "s.npz", x=np.concatenate([signal, list(states.values())]).transpose(1, 2, 0), fs=256)
    names, events = [*RUN.channels, "code", "label"], {"codes": "code", "labels": "label"}
    np.testing.assert_allclose(
        load(tmp_path, "s.npz", channel_names=names, events=events).data, expected, atol=1e-9
    )


def test_epochs_with_a_matrix_of_flags_are_no_blocks(tmp_path):
    flags = np.zeros((48, 4))
    flags[[5, 30]] = 1
    np.savez(tmp_path / "s.npz", x=BOTH[:48], target=RUN.labels + 1, bad=flags, fs=32)
    assert load(tmp_path, "s.npz").arrived_as_epochs


def test_labelled_epochs_that_hold_their_trigger_are_no_blocks(tmp_path):
    epochs = np.vstack([RUN.signal, trigger_of(RUN)])[:, RUN.onsets[:, None] + np.arange(256)].swapaxes(0, 1)
    np.savez(tmp_path / "s.npz", x=epochs, target=RUN.labels + 1, fs=256, channels=[*RUN.channels, "STI"])
    assert load(tmp_path, "s.npz").flashes["label"].tolist() == RUN.labels.tolist()


def struct_of(run):
    return {"X": run.signal.T, "trig": trigger_of(run), "fs": 256.0, "channels": cells(*run.channels)}


def struct_array(*structs):
    return np.array([tuple(each.values()) for each in structs], [(name, object) for name in structs[0]])


LAYOUTS = {
    "cell of structs": {"data": cells(struct_of(RUN), struct_of(OTHER))},
    "struct array": {"data": struct_array(struct_of(RUN), struct_of(OTHER))},
    "cells side by side": {
        "eeg": cells(RUN.signal, OTHER.signal),
        "trig": cells(trigger_of(RUN), trigger_of(OTHER)),
        "fs": 256.0,
        "channels": cells(*RUN.channels),
    },
}


@pytest.mark.parametrize("version", [5, 7.3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_item_of_a_cell_or_struct_array_is_a_run(tmp_path, layout, version):
    if version == 5:
        scipy.io.savemat(tmp_path / "s.mat", LAYOUTS[layout])
    else:
        hdf5storage.savemat(str(tmp_path / "s.mat"), LAYOUTS[layout], store_python_metadata=False)
    trials = load(tmp_path, "s.mat")
    assert_are_both(trials, ["1", "2"])
    assert trials.channels == tuple(RUN.channels)


def test_runs_inside_a_file_are_chosen_and_given_conditions_by_name(tmp_path):
    scipy.io.savemat(tmp_path / "s.mat", LAYOUTS["cell of structs"])
    np.testing.assert_allclose(load(tmp_path, "s.mat", runs=[2]).data, BOTH[48:], atol=1e-9)
    assert "no run 3 (found 1/1, 1/2)" in refusal(tmp_path, "s.mat", runs=[1, 3])
    flashes = load(tmp_path, "s.mat", conditions={"slow": [2], "fast": [1]}).flashes
    assert flashes["condition"].tolist() == ["fast"] * 48 + ["slow"] * 48
    first, second = (subjects_of(tmp_path, "s.mat", runs=[run])[0].settings for run in (1, 2))
    assert first != second  # or a rerun would keep the other run's results


def test_beside_other_files_a_files_number_means_all_its_runs(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", LAYOUTS["cell of structs"])
    (tmp_path / "b.mat").write_text("damaged")
    assert_are_both(load(tmp_path, "*.mat", runs=[1]), ["1.1", "1.2"])
    assert "b.mat: the file is truncated, damaged" in refusal(
        tmp_path, "b.mat", conditions={"x": "train"}, runs="train"
    )


def test_a_cell_for_each_epoch_is_no_run(tmp_path):
    times = cells(*[np.arange(32) / 32] * 48)
    content = {
        "trial": cells(*BOTH[:48]),
        "time": times,
        "trialinfo": RUN.labels + 1,
        "label": cells(*RUN.channels),
    }
    scipy.io.savemat(tmp_path / "s.mat", {"data": content})
    np.testing.assert_allclose(load(tmp_path, "s.mat").data, BOTH[:48])


@pytest.mark.parametrize(
    ("signal", "trigger", "keys", "runs"),
    [
        ("X_{}", "y_{}", ["X_train", "X_test"], ["train", "test"]),
        ("s1.{}.eeg", "s1.{}.y", ["calibration", "online"], ["calibration", "online"]),
        ("run{}", "y{}", ["run2", "run10"], ["2", "10"]),
    ],
)
def test_each_named_signal_is_a_run_with_its_own_markers(tmp_path, signal, trigger, keys, runs):
    arrays = {"fs": 256}
    for name, run in zip(runs, (RUN, OTHER), strict=True):
        arrays |= {signal.format(name): run.signal, trigger.format(name): trigger_of(run)}
    np.savez(tmp_path / "s.npz", **arrays)
    assert_are_both(
        load(tmp_path, "s.npz", signal=keys, events={"source": "y", "target": 2, "nontarget": 1}), runs
    )
    assert "if each of those is a run" in refusal(tmp_path, "s.npz")


def test_rows_of_time_code_and_label(tmp_path):
    def rows(run):
        return np.vstack(
            [np.arange(run.signal.shape[1]) / 256, run.signal, held(run, run.codes), held(run, run.labels)]
        )

    scipy.io.savemat(tmp_path / "s.mat", {"s1": {"a": rows(RUN), "b": rows(OTHER)}})
    keys = {"signal": ["a", "b"], "channel_names": ["t", *RUN.channels, "code", "label"], "time": "t"}
    trials = load(tmp_path, "s.mat", events={"codes": "code", "labels": "label"}, **keys)
    assert_are_both(trials, ["a", "b"])
    assert trials.flashes["code"].tolist() == [*RUN.codes, *OTHER.codes]


def test_each_run_of_a_file_needs_an_event_file_of_its_own(tmp_path):
    np.savez(tmp_path / "s.npz", a=RUN.signal, b=OTHER.signal, fs=256)
    for name, run in (("a", RUN), ("b", OTHER)):
        table = np.c_[run.onsets, run.labels + 1]
        np.savetxt(tmp_path / f"{name}.csv", table, "%d", ",", header="sample,value", comments="")
    keys = {
        "files": "s.npz",
        "signal": ["a", "b"],
        "events": {"file": "{run}.csv", "target": 2, "nontarget": 1},
    }
    assert_are_both(load(tmp_path, **keys), ["a", "b"])
    assert {path.name for path in subjects_of(tmp_path, **keys)[0].files} == {"s.npz", "a.csv", "b.csv"}
    keys["events"]["file"] = "a.csv"
    assert "needs {run}" in refusal(tmp_path, **keys)


def test_two_runs_of_one_file_are_told_apart_in_a_refusal(tmp_path):
    np.savez(tmp_path / "s.npz", x_a=RUN.signal, x_b=OTHER.signal, y_a=trigger_of(RUN), fs=256)
    assert refusal(tmp_path, "s.npz", signal=["x_a", "x_b"]).startswith("subject lab, s.npz (run b): ")
