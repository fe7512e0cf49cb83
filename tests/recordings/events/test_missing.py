"""Flashes that were shown and would go unnoticed, and sound designs that look alike."""

import functools

import numpy as np
import pandas as pd
import pytest

from p300sda.recordings.simulation import simulate_run
from tests.recordings.lab import EVENTS, load, raw_of, refusal, save_fif, save_mat


@functools.cache
def run():
    return simulate_run("ANT", channels=2, sequences=5)


def pulses(values, width=4, onsets=None):
    onsets, trigger = run().onsets if onsets is None else onsets, np.zeros(run().signal.shape[1])
    trigger[onsets[:, None] + np.arange(width)] = np.broadcast_to(values, onsets.shape)[:, None]
    return trigger


def saved(folder, trigger, **more):
    save_mat(folder / "s.mat", run(), trig=trigger, **more)
    return folder, "s.mat"


def test_a_held_trigger_with_three_values_is_refused_and_held_codes_are_not(tmp_path):
    kinds = np.where(run().codes == 12, 3, run().labels + 1)
    events = {"target": 2, "nontarget": [1, 3]}
    assert "cannot be told apart" in refusal(*saved(tmp_path, pulses(kinds, 48)), events=events)
    files = saved(tmp_path, pulses(run().labels), code=pulses(run().codes, 48))
    trials = load(*files, events={"codes": "code", "labels": "trig"})
    assert len(trials.data) == 180 - np.sum(np.diff(run().codes.reshape(3, -1)) == 0)


@pytest.mark.parametrize(
    ("bit", "where"), [(4, np.s_[100:]), (64, np.s_[20:50]), (16, np.arange(180) % 7 < 3), (1, np.s_[60:])]
)
def test_a_stuck_bit_of_any_value_is_refused(tmp_path, bit, where):
    values = run().labels + 1
    values[where] |= bit
    files = saved(tmp_path, pulses(values))
    assert f"with a stuck bit (worth {bit})" in refusal(*files)
    if bit > 2:
        assert load(*files, events=EVENTS | {"mask": 3}).flashes["label"].tolist() == run().labels.tolist()


def test_a_stuck_bit_in_annotations(tmp_path):
    raw = raw_of(run(), names=("S  1", "S  2"))
    raw.annotations.description[120:] = np.array(["S 33", "S 34"])[run().labels[120:]]
    save_fif(tmp_path / "s.fif", raw)
    assert "33, 34 come in the flashes' rhythm" in refusal(tmp_path, "s.fif")


def test_a_series_with_holes_is_refused_or_counted_in_full(tmp_path):
    marked = (run().labels == 1) | (np.random.default_rng(0).random(180) < 0.6)
    files = saved(tmp_path, pulses((run().labels + 1) * marked), code=pulses(run().codes))
    assert "form a regular series with" in refusal(*files)
    trials = load(*files, events=EVENTS | {"codes": "code"}, overrule=["missing_flashes"])
    assert trials.overruled[0].count("missing_flashes") == 1
    assert trials.flashes["letter"].tolist() == (np.flatnonzero(marked) // 60).tolist()
    assert np.mean(trials.flashes["shown"] == np.flatnonzero(marked) % 60 + 1) > 0.9


def test_distractors_responses_and_ends_of_flashes_are_no_missing_flashes(tmp_path):
    kinds = np.where((run().codes == 4) | (run().codes == 11), 3, run().labels + 1)
    responses = pulses(8, onsets=run().onsets[run().labels == 1] + 30)
    trials = load(*saved(tmp_path, pulses(kinds) + responses + pulses(5, onsets=run().onsets + 16)))
    assert len(trials.data) == 150
    assert [note for note in trials.notes if "rhythm" in note] == [
        'the markers "3" x 30 come in the flashes\' rhythm, but are not used (see "events")'
    ]


def test_a_study_that_labels_only_some_codes_has_no_stuck_bit(tmp_path):
    events = {"target": 1, "nontarget": [2, 3]}
    flashes = load(*saved(tmp_path, pulses(run().codes)), events=events).flashes
    assert flashes["onset_s"].tolist() == (run().onsets[run().codes <= 3] / 256).tolist()


@pytest.mark.parametrize("intervals", [[40, 40, 40, 40, 40, 120], [30, 41, 55, 37, 70, 48, 62, 33]])
def test_rests_and_jitter_are_no_holes(tmp_path, intervals):
    onsets = 1000 + np.cumsum(np.resize(intervals, 180))
    assert len(load(*saved(tmp_path, pulses(run().labels + 1, onsets=onsets))).data) == 180


def test_rows_without_an_onset(tmp_path):
    table = pd.DataFrame({"onset": run().onsets / 256, "value": run().labels + 1})
    files, events = saved(tmp_path, None), EVENTS | {"file": "e.tsv"}
    table.loc[[4, 90], "onset"] = np.nan
    table.to_csv(tmp_path / "e.tsv", sep="\t", index=False, na_rep="n/a")
    trials = load(*files, events=events)
    assert trials.flashes["label"].tolist() == np.delete(run().labels, [4, 90]).tolist()
    assert "2 flashes have no onset, and were left out" in trials.notes
    table.loc[100:, "onset"] = np.nan
    table.to_csv(tmp_path / "e.tsv", sep="\t", index=False, na_rep="n/a")
    assert "82 of 180 flashes have no onset" in refusal(*files, events=events)
