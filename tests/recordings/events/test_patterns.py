"""Any flash pattern, and labels that follow from what was to be selected."""

import numpy as np
import pandas as pd
import pytest

import p300sda
from p300sda.errors import InputError
from p300sda.models.letters import find_letters
from p300sda.recordings import check_subject, simulate_dataset
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.simulation import ITEMS, MATRIX, simulate_run, write_bci2000, write_events
from tests.recordings.lab import load, refusal, save_mat, simulated, subjects_of

RUN = simulated()
CODES = {"codes": "code"}
BOARDS = [simulate_run(text, 2, 2, run=k, pattern="checkerboard") for k, text in enumerate(["GO", "UP"])]


def held(run, values):
    state = np.zeros(run.signal.shape[1])
    state[run.onsets[:, None] + np.arange(8)] = np.asarray(values)[:, None]
    return state


def save_coded(path, run=RUN, **more):
    save_mat(path, run, trig=None, code=held(run, run.codes), **more)


def targets_of(trials):
    return "".join(trials.speller.items[letter.target] for letter in find_letters(trials))


def test_with_codes_and_labels_a_flash_is_where_the_code_rises(tmp_path):
    save_coded(tmp_path / "s.mat", label=held(RUN, RUN.labels))
    for source in ({}, {"source": "label"}):
        flashes = load(tmp_path, "s.mat", events=CODES | {"labels": "label"} | source).flashes
        assert flashes[["code", "label"]].values.T.tolist() == [RUN.codes.tolist(), RUN.labels.tolist()]


@pytest.mark.parametrize("text", ["anAN", {"1": "AN", "2": ["A", "N"]}])
def test_labels_follow_from_the_text(tmp_path, text):
    runs = [RUN, simulated(run=2)]
    for number, run in enumerate(runs, 1):
        save_coded(tmp_path / f"run{number}.mat", run)
    trials = load(tmp_path, "run{run}.mat", events=CODES, speller={"matrix": list(MATRIX), "text": text})
    assert trials.flashes["label"].tolist() == [*runs[0].labels, *runs[1].labels]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ANT", "its runs have 2 letters, but the text has 3"),
        ({"1": "A"}, "it has 2 letters, but its text has 1"),
        ("A!", '"!" was to be selected, but is none of the items'),
        ("AM", 'its letter 2 do not fit the target "M"'),
    ],
)
def test_a_text_that_does_not_fit_is_refused(tmp_path, text, words):
    save_coded(tmp_path / "s.mat", label=held(RUN, RUN.labels))
    speller = {"matrix": list(MATRIX), "text": text}
    assert words in refusal(tmp_path, "s.mat", events=CODES | {"labels": "label"}, speller=speller)


def test_a_selection_without_a_target_is_idle_only_if_that_is_stated(tmp_path):
    first = np.arange(48) < 24
    save_coded(tmp_path / "s.mat", label=held(RUN, RUN.labels * first))
    events, speller = CODES | {"labels": "label"}, {"matrix": list(MATRIX)}
    free = load(tmp_path, "s.mat", events=events, speller=speller)
    idle = load(tmp_path, "s.mat", events=events, speller=speller | {"text": ["A", "Idle"]})
    assert (set(free.flashes["label"][24:]), set(idle.flashes["label"][24:])) == ({-1}, {0})
    assert [letter.idle for letter in find_letters(free) + find_letters(idle)] == [False, False, False, True]


def save_blocks(path, labels, names):
    def blocks(values):
        return np.stack([values[..., start : start + 1800].T for start in RUN.onsets[[0, 24]] - 200])

    states = {"StimulusCode": blocks(held(RUN, RUN.codes)), "TargetChar": np.array(names, object)}
    states |= {} if labels is None else {"StimulusType": blocks(held(RUN, labels))}
    save_mat(path, eeg=None, trig=None, Signal=blocks(RUN.signal), **states)


def test_the_targets_of_blocks_give_labels_show_idleness_and_check_the_matrix(tmp_path):
    keys = {"events": {}, "speller": {"matrix": list(MATRIX)}}
    save_blocks(tmp_path / "s.mat", None, ["A", "N"])
    assert load(tmp_path, "s.mat", **keys).flashes["label"].tolist() == RUN.labels.tolist()
    save_blocks(tmp_path / "s.mat", RUN.labels * (np.arange(48) < 24), ["A", "Idle"])
    assert set(load(tmp_path, "s.mat", events={}).flashes["label"][24:]) == {0}
    save_blocks(tmp_path / "s.mat", RUN.labels, ["A", "N"])
    keys["speller"]["matrix"].reverse()
    assert 'targets are "A N", but its labels spell "5 T"' in refusal(tmp_path, "s.mat", **keys)


def test_fixed_groups_equal_the_matrix_that_they_describe(tmp_path):
    save_coded(tmp_path / "s.mat")
    groups = [*MATRIX, *map("".join, zip(*MATRIX, strict=True))]
    trials = load(tmp_path, "s.mat", events=CODES, speller={"groups": groups, "text": "AN"})
    assert trials.speller.items == tuple(ITEMS)
    np.testing.assert_array_equal(trials.speller.lights(trials.flashes["code"]), RUN.lit)
    with pytest.raises(InputError, match='"A" and "B" are in the same groups'):
        SpellerSettings(groups=["AB", "C"])


@pytest.mark.parametrize("written", [" ".join, "".join, lambda items: str(list(items))])
def test_groups_that_change_are_read_from_an_event_table(tmp_path, written):
    for number, run in enumerate(BOARDS):
        save_mat(tmp_path / f"run{number}.mat", run, trig=None)
        cells = [written([ITEMS[item] for item in np.flatnonzero(lit)]) for lit in run.lit]
        table = pd.DataFrame({"onset": run.onsets / 256, "shown": cells, "hit": run.labels})
        table.to_csv(tmp_path / f"run{number}.tsv", sep="\t", index=False)
    events = {"file": "{recording}.tsv", "lit": "shown", "labels": "hit"}
    trials = load(tmp_path, "run{run}.mat", events=events, speller={"matrix": list(MATRIX)})
    lit = np.vstack([run.lit for run in BOARDS])
    np.testing.assert_array_equal(trials.speller.lights(trials.flashes["code"]), lit)
    assert (targets_of(trials), find_letters(trials)[0].sequence_length) == ("GOUP", 18)


@pytest.mark.parametrize("key", ["labels", "attended"])
def test_a_missing_source_of_labels_is_named(tmp_path, key):
    save_coded(tmp_path / "s.mat")
    message = refusal(tmp_path, "s.mat", events=CODES | {key: "goal"}, speller={"matrix": list(MATRIX)})
    assert f'"goal" is missing, or marks none. Check "events: {key}"' in message


def test_groups_that_change_are_read_from_a_state_for_each_item(tmp_path):
    run = BOARDS[0]
    states = {f"lit_{k:02d}": held(run, lit) for k, lit in enumerate(run.lit.T)}
    states |= {"StimulusCode": held(run, run.codes), "StimulusType": held(run, run.labels)}
    save_mat(tmp_path / "s.mat", run, trig=None, **states)
    keys = {"events": {"lit": "lit_*"}, "speller": {"matrix": list(MATRIX)}}
    assert targets_of(load(tmp_path, "s.mat", **keys)) == "GO"
    assert "but names 10" in refusal(tmp_path, "s.mat", **keys | {"events": {"lit": "lit_1*"}})


def test_check_shows_what_the_labels_spell_under_the_given_matrix(tmp_path):
    save_coded(tmp_path / "s.mat", label=held(RUN, RUN.labels))
    for first, text in (("rows", "AN"), ("columns", "AI")):
        keys = {"events": CODES | {"labels": "label"}, "speller": {"matrix": list(MATRIX), "first": first}}
        check = check_subject(subjects_of(tmp_path, "s.mat", **keys)[0])
        assert f'the labels spell "{text}"' in str(check)
    assert str(check).splitlines()[0].endswith("ok (4 channels, 256 Hz, 48 flashes, 8 targets)")


@pytest.mark.parametrize("pattern", ["checkerboard", "single"])
def test_simulated_patterns_are_spelled_by_run_and_by_a_model(tmp_path, pattern):
    manifest = simulate_dataset(tmp_path, subjects=1, letters=12, pattern=pattern)
    pipeline = p300sda.Pipeline(methods=["autosda"], evaluation={"folds": 3})
    results = p300sda.run(manifest, pipeline, out=tmp_path / "out", jobs=1, quiet=True)
    assert "".join(results.letters["spelled"]) == "THE_QUICK_BR"
    new = simulate_run("NEW", sequences=15, subject=(0, 1), run=9, pattern=pattern)
    write_bci2000(tmp_path / "new.dat", new)
    write_events(tmp_path / "new_events.tsv", new)
    assert p300sda.train(manifest, pipeline, jobs=1, quiet=True).predict(tmp_path / "new.dat").text == "NEW"


def test_the_simulated_checkerboard_never_lights_neighbours_and_idle_users_have_no_targets(tmp_path):
    boards = BOARDS[0].lit.reshape(-1, 6, 6)
    assert not (boards[:, 1:] & boards[:, :-1]).any()
    assert not (boards[..., 1:] & boards[..., :-1]).any()
    manifest = simulate_dataset(tmp_path, subjects=1, letters=4, channels=2, sequences=2, idle=2)
    assert '"T~E~"; ~: idle' in check_subject(p300sda.load_manifest(manifest).subjects()[0]).facts["text"]
