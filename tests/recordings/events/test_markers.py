import dataclasses

import numpy as np
import pandas as pd
import pytest

from p300sda.recordings.events.triggers import trigger_markers
from tests.recordings.lab import (
    EVENTS,
    assert_is_the_simulated,
    frame_of,
    load,
    raw_of,
    refusal,
    save_fif,
    save_mat,
    simulated,
    trigger_of,
)

RUN = simulated()
SECONDS = RUN.onsets / 256
SIDE_FILE = EVENTS | {"file": "{recording}_events.csv"}


def onsets_and_codes(values, mask=None, min_samples=None):
    markers = trigger_markers(np.array(values), mask, min_samples)
    return list(zip(markers.positions.tolist(), markers.names.tolist(), strict=True))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 2, 2, 1, 1, 0], [(1, 2), (3, 1)]),  # steps down without zero
        ([2, 2, 0, 0, 1, 0], [(0, 2), (4, 1)]),  # high at the first sample
        ([0, 1.9999, 2.0001, 0.001, 0.9999, np.nan], [(1, 2), (4, 1)]),
        ([0, 1, 0, 0, -1, 0, 1, 0], [(1, 1), (4, -1), (6, 1)]),  # one-sample markers are no glitches
        ([0, 1, 3, 3, 3, 0, 1, 1, 1, 0], [(1, 3), (6, 1)]),  # a bit that settles late
        ([0, 2, 2, 2, 3, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0], [(1, 2)]),
        ([0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 0], [(1, 1), (7, 1)]),
        ([9, 9, 9, 1, 9, 9, 9, 2, 9, 9, 9], [(0, 9), (3, 1), (4, 9), (7, 2), (8, 9)]),  # rests at 9
    ],
)
def test_trigger_onsets(values, expected):
    assert onsets_and_codes(values) == expected


def test_a_mask_and_a_minimum_duration():
    assert onsets_and_codes([256, 258, 258, 2, 0, 1025, 1024], mask=255) == [(1, 2), (5, 1)]
    assert onsets_and_codes([0, 1, 1, 0, 2, 2, 2, 0], min_samples=3) == [(4, 2)]


def test_high_bits_that_would_hide_flashes_ask_for_a_mask(tmp_path):
    trigger = trigger_of(RUN, 4)
    trigger[RUN.onsets[30] - 5 :] += 4096
    save_mat(tmp_path / "s.mat", trig=trigger)
    assert '4097 looks like 1 with high bits set. Set "events: mask"' in refusal(tmp_path, "s.mat")
    assert_is_the_simulated(load(tmp_path, "s.mat", events=EVENTS | {"mask": 255}))


def test_a_label_that_is_held_between_flashes_needs_a_source_of_onsets(tmp_path):
    held = pd.Series(trigger_of(RUN)).replace(0, np.nan).ffill().fillna(0).to_numpy()
    save_mat(tmp_path / "s.mat", trig=held, lit=trigger_of(RUN, 8) > 0)
    assert "cannot be told apart" in refusal(tmp_path, "s.mat")
    assert_is_the_simulated(load(tmp_path, "s.mat", events=EVENTS | {"source": "lit", "labels": "trig"}))


def test_glitches_are_ignored_and_close_flashes_reported(tmp_path):
    trigger = trigger_of(RUN, 8)
    trigger[RUN.onsets[3] + 20] = 2
    trigger[RUN.onsets[9] + 9 : RUN.onsets[9] + 11] = 1
    save_mat(tmp_path / "s.mat", trig=trigger)
    notes = " ".join(load(tmp_path, "s.mat").notes)
    assert "ignored 1 trigger glitches" in notes
    assert "1 flashes are implausibly close to the one before (down to 35 ms)" in notes
    assert_is_the_simulated(load(tmp_path, "s.mat", events=EVENTS | {"min_duration_s": 0.02}))


@pytest.mark.parametrize(
    ("names", "target", "nontarget"),
    [
        (("Stimulus/S  1", "Stimulus/S  2"), "Stimulus/S  2", "s 1"),
        (("Stimulus/S  1", "Stimulus/S  2"), 2, 1),
        (("zebra", "Aardvark"), "aardvark", "ZEBRA"),
        (("standard/3", "odd/7"), "odd/*", "standard/*"),
        (("1.0", "02"), 2, 1),
    ],
)
def test_annotations_match_by_name_or_value(tmp_path, names, target, nontarget):
    save_fif(tmp_path / "s.fif", raw_of(RUN, names=names))
    assert_is_the_simulated(load(tmp_path, "s.fif", events={"target": target, "nontarget": nontarget}))


def test_no_match_lists_the_markers_and_never_numbers_them(tmp_path):
    save_fif(tmp_path / "s.fif", raw_of(RUN, names=("a", "b")))
    assert refusal(tmp_path, "s.fif").startswith(
        'subject lab, s.fif: no marker matches "2", "1" (found in annotations: "a" x 40, "b" x 8). Set '
        '"events"'
    )


def test_a_repeated_marker_counts_once_and_a_contradiction_is_refused(tmp_path):
    raw = raw_of(RUN)
    raw.annotations.append(SECONDS[:3], 0, (RUN.labels[:3] + 1).astype(str))
    save_fif(tmp_path / "twice.fif", raw)
    trials = load(tmp_path, "twice.fif")
    assert_is_the_simulated(trials)
    assert trials.notes == ("3 markers are repeated on one sample, and were counted once",)
    raw.annotations.append(SECONDS[5], 0, str(2 - RUN.labels[5]))
    save_fif(tmp_path / "both.fif", raw)
    assert f"target and non-target are marked on one sample, at {SECONDS[5]:.3f} s" in refusal(
        tmp_path, "both.fif"
    )


def test_more_targets_than_nontargets_look_swapped(tmp_path):
    save_mat(tmp_path / "s.mat")
    assert (
        "labels look swapped: 40 targets and 8"
        in load(tmp_path, "s.mat", events={"target": 1, "nontarget": 2}).notes[0]
    )


@pytest.mark.parametrize(
    ("column", "onsets", "keys"),
    [
        ("onset", SECONDS, {}),
        ("Latency (ms)", 1000 * SECONDS, {}),
        ("sample", RUN.onsets, {}),
        ("when", RUN.onsets + 1, {"onset": "when", "onset_unit": "samples-from-1"}),
    ],
)
def test_a_side_file_in_any_unit_and_order(tmp_path, column, onsets, keys):
    save_mat(tmp_path / "s.mat", trig=None)
    pd.DataFrame({column: onsets, "value": RUN.labels + 1, "row": RUN.codes})[::-1].to_csv(
        tmp_path / "s_events.csv", index=False
    )
    trials = load(tmp_path, "s.mat", events=SIDE_FILE | {"source": "value", "codes": "row"} | keys)
    assert_is_the_simulated(trials)
    assert trials.flashes["code"].tolist() == RUN.codes.tolist()


def test_onsets_of_unknown_unit_and_columns_that_disagree_are_refused(tmp_path):
    save_mat(tmp_path / "s.mat", trig=None)
    pd.DataFrame({"latency": RUN.onsets, "value": RUN.labels + 1}).to_csv(
        tmp_path / "s_events.csv", index=False
    )
    assert 'cannot tell the unit of "latency"' in refusal(tmp_path, "s.mat", events=SIDE_FILE)
    pd.DataFrame({"onset": SECONDS, "value": RUN.labels + 1, "row": RUN.codes}).to_csv(
        tmp_path / "s_events.csv", index=False
    )
    assert "match in value, row, which differ" in refusal(tmp_path, "s.mat", events=SIDE_FILE)


def test_a_side_file_on_the_recordings_own_clock(tmp_path):
    frame_of(RUN).drop(columns="marker").assign(time=lambda frame: frame["time"] + 5000).to_csv(
        tmp_path / "s.csv", index=False
    )
    pd.DataFrame({"time": SECONDS + 5000, "kind": RUN.labels + 1}).to_csv(
        tmp_path / "s_events.csv", index=False
    )
    assert_is_the_simulated(load(tmp_path, "{subject}.csv", events=SIDE_FILE), atol=1e-3)


def test_markers_on_another_clock_are_refused_with_both_ranges(tmp_path):
    save_mat(tmp_path / "s.mat", trig=None)
    pd.DataFrame({"onset": SECONDS + 7000, "value": RUN.labels + 1}).to_csv(
        tmp_path / "s_events.csv", index=False
    )
    assert "they run from 7004.0 to 7016.8 s, the signal from 0.0 to 20.8 s" in refusal(
        tmp_path, "s.mat", events=SIDE_FILE
    )


@pytest.mark.parametrize("shift_s", [-0.06, 0, 0.008])
def test_labels_and_codes_on_markers_of_their_own(tmp_path, shift_s):
    raw = raw_of(RUN, names=("on", "on"))
    raw.annotations.append(SECONDS + shift_s, 0, np.array(["no", "yes"])[RUN.labels])
    raw.annotations.append(SECONDS + shift_s, 0, [f"c{code}" for code in RUN.codes])
    raw.annotations.append(SECONDS[23] + 0.12, 0, "yes")  # a label whose flash never came
    raw.annotations.append([SECONDS[24] - 2] * 2, 0, ["c3", "c8"])  # the cue of the next target
    save_fif(tmp_path / "s.fif", raw)
    events = {
        "flash": "on",
        "target": "yes",
        "nontarget": "no",
        "codes": [f"c{code}" for code in range(1, 13)],
    }
    trials = load(tmp_path, "s.fif", events=events)
    assert_is_the_simulated(trials)
    assert trials.flashes["code"].tolist() == RUN.codes.tolist()


def test_markers_that_carry_both_the_code_and_the_label(tmp_path):
    trigger = np.zeros(RUN.signal.shape[1])
    trigger[RUN.onsets] = RUN.codes + 100 * RUN.labels
    save_mat(tmp_path / "s.mat", trig=trigger)
    events = {"target": list(range(101, 113)), "codes": [[code, code + 100] for code in range(1, 13)]}
    trials = load(tmp_path, "s.mat", events=events)
    assert_is_the_simulated(trials)
    assert trials.flashes["code"].tolist() == RUN.codes.tolist()


def test_an_event_file_can_mark_breaks_and_bad_spans(tmp_path):
    save_mat(tmp_path / "s.mat", trig=None)
    rows = [(onset, 0, label + 1) for onset, label in zip(SECONDS, RUN.labels, strict=True)]
    rows += [(SECONDS[10], 0, "boundary"), (SECONDS[30], 0.2, "BAD_blink"), (SECONDS[40], 0, "badge")]
    pd.DataFrame(rows, columns=["onset", "duration", "trial_type"]).to_csv(
        tmp_path / "s_events.csv", index=False
    )
    accounting = load(tmp_path, "s.mat", events=SIDE_FILE).accounting
    assert accounting[["found", "dropped_break", "dropped_bad_span"]].values.tolist() == [[48, 5, 7]]


def test_one_item_per_flash_with_a_target_for_each_subject(tmp_path):
    trigger = np.zeros(RUN.signal.shape[1])
    trigger[RUN.onsets] = RUN.codes
    for name in "ab":
        save_mat(tmp_path / f"{name}.mat", trig=trigger)
    keys = {"events": {"codes": list(range(1, 13))}, "speller": {"items": list("ABCDEFGHIJKL")}}
    trials = load(
        tmp_path,
        "{subject}.mat",
        subjects={"a": {"events": {"target": 7}}, "b": {"events": {"target": 2}}},
        **keys,
    )
    assert trials.flashes["label"].tolist() == (RUN.codes == 7).tolist()
    assert trials.speller.lit[7] == (6,)


def test_a_run_or_a_letter_with_no_target_is_unlabelled(tmp_path):
    code = np.zeros(RUN.signal.shape[1])
    code[RUN.onsets] = RUN.codes
    kind = trigger_of(RUN) == 2
    first_letter = kind & (np.arange(len(kind)) < RUN.onsets[24])
    for number, labels in enumerate([kind, 0 * kind, None, first_letter], 1):
        save_mat(
            tmp_path / f"run{number}.mat",
            eeg=RUN.signal * number,
            trig=None,
            StimulusCode=code,
            StimulusType=labels,
        )
    flashes = load(tmp_path, "run{run}.mat", events={}, overrule=["copy", "gain"]).flashes
    assert flashes["label"].tolist() == [*RUN.labels, *[-1] * 96, *RUN.labels[:24], *[-1] * 24]
    assert flashes["letter"].tolist() == np.repeat(np.arange(8), 24).tolist()


def test_a_mistyped_marker_is_matched_or_pointed_out(tmp_path):
    save_mat(tmp_path / "s.mat", trig=None)
    kinds = np.array(["standard", "target"], object)[RUN.labels]
    kinds[np.flatnonzero(RUN.labels)[:2]] = "Target.", "tagret"
    table, events = (
        pd.DataFrame({"onset": SECONDS, "kind": kinds}),
        SIDE_FILE | {"target": "target", "nontarget": "standard"},
    )
    table.to_csv(tmp_path / "s_events.csv", index=False)
    trials = load(tmp_path, "s.mat", events=events)
    assert (len(trials.data), trials.notes) == (
        47,
        ("the marker 'tagret' was ignored, but looks like \"target\"",),
    )
    table.replace(4.0, np.inf).to_csv(tmp_path / "s_events.csv", index=False)
    assert "infinite" in refusal(tmp_path, "s.mat", events=events)


@pytest.mark.parametrize(
    ("value", "words"), [(1, "no flash is labelled target"), (2, 'no marker matches "1"')]
)
def test_one_class_is_refused(tmp_path, value, words):
    save_mat(tmp_path / "s.mat", trig=value * (trigger_of(RUN) > 0))
    message = refusal(tmp_path, "s.mat")
    assert words in message
    assert f'"{value}" x 48' in message


def test_rests_between_sequences_do_not_end_a_letter(tmp_path):
    onsets = 256 + 24 * np.arange(48) + 256 * (np.arange(48) // 12) + 768 * (np.arange(48) // 24)
    code = np.zeros(RUN.signal.shape[1])
    code[onsets] = RUN.codes
    save_mat(tmp_path / "s.mat", trig=trigger_of(dataclasses.replace(RUN, onsets=onsets)), code=code)
    events = EVENTS | {"codes": "code"}
    assert load(tmp_path, "s.mat", events=events).flashes["letter"].tolist() == [0] * 24 + [1] * 24
    for speller in ({"pause_s": 0.5}, {"sequences": 1}):
        assert load(tmp_path, "s.mat", events=events, speller=speller).flashes["letter"].nunique() == 4
    assert "the codes 1 to 5, but 6, 7" in refusal(
        tmp_path, "s.mat", events=events, speller={"shape": [2, 3]}
    )
