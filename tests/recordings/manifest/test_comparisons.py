"""Conditions within subjects, groups between them, and BIDS's entities."""

import itertools

import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.recordings import load_trials
from p300sda.recordings.readers.subjects import recordings_of
from tests.recordings.lab import refusal, save_mat, simulated, subjects_of


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def runs_of(subject):
    return [(run.session, run.run, run.condition) for run, _ in recordings_of(subject)]


def test_conditions_in_file_names_keep_the_runs_distinct(tmp_path):
    for number, name in enumerate(["a_Fast_1", "a_slow_1", "a_slow_2", "b_fast_1"], 1):
        save_mat(tmp_path / f"{name}.mat", simulated(run=number))
    a, b = subjects_of(tmp_path, "{subject}_{condition}_{run}.mat")
    assert runs_of(a) == [("1", "Fast.1", "Fast"), ("1", "slow.1", "slow"), ("1", "slow.2", "slow")]
    assert runs_of(b) == [("1", "1", "Fast")]
    assert load_trials(a).flashes["condition"].tolist() == ["Fast"] * 48 + ["slow"] * 96
    first_runs = subjects_of(tmp_path, "{subject}_{condition}_{run}.mat", runs=[1])[0]
    assert [run.path.stem for run in first_runs.runs] == ["a_Fast_1", "a_slow_1"]


def test_a_file_that_moves_to_another_condition_changes_the_settings(tmp_path):
    touch(tmp_path, "x/1.edf", "y/2.edf", "y/3.edf")
    [before] = subjects_of(tmp_path, "{condition}/{run}.edf")
    (tmp_path / "y/2.edf").rename(tmp_path / "x/2.edf")
    assert subjects_of(tmp_path, "{condition}/{run}.edf")[0].settings != before.settings


def test_conditions_by_session_or_run_may_be_counterbalanced(tmp_path):
    for subject, day, run in itertools.product("ab", "12", "12"):
        np.savez(tmp_path / f"{subject}_{day}_{run}.npz", eeg=np.zeros((2, 9)))

    def conditions(**keys):
        subjects = subjects_of(tmp_path, "{subject}_{session}_{run}.npz", **keys)
        return ["".join(run[2] for run in runs_of(subject)) for subject in subjects]

    assert conditions(conditions="session") == ["1122"] * 2
    assert conditions(conditions="run") == ["1212"] * 2
    crossed = {"b": {"conditions": {"x": "2/*", "y": "01/*"}}}
    assert conditions(conditions={"x": "1/*", "y": ["2/1", "2/2"]}, subjects=crossed) == ["xxyy", "yyxx"]
    with pytest.raises(InputError, match="subject a: session/run 2/2 is in no condition"):
        conditions(conditions={"x": "1/*", "y": "2/1"})
    with pytest.raises(InputError, match="1/1 is in the conditions x, y"):
        conditions(conditions={"x": "1/*", "y": "1"})


def touch_bids(folder, *entities):
    touch(folder, *(f"sub-01/eeg/sub-01_{names}_eeg.edf" for names in entities))


def test_bids_tasks_as_conditions(tmp_path):
    touch_bids(tmp_path, "task-ear", "task-eye", "task-rest")
    [subject] = subjects_of(tmp_path, bids={"task": ["ear", "eye"]}, conditions="task")
    assert runs_of(subject) == [("1", "ear", "ear"), ("1", "eye", "eye")]
    assert len(subjects_of(tmp_path, bids={}, conditions="task")[0].runs) == 3
    assert 'has no "acq-"' in refusal(tmp_path, bids={"task": "eye"}, conditions="acq")


def test_two_versions_of_a_bids_run_must_be_chosen_between(tmp_path):
    touch_bids(tmp_path, "task-p_acq-dry_run-1", "task-p_acq-wet_run-2")
    assert len(runs_of(*subjects_of(tmp_path, bids={}))) == 2
    touch_bids(tmp_path, "task-p_acq-dry_run-2")
    assert '"bids: acq"' in refusal(tmp_path, bids={})
    assert runs_of(*subjects_of(tmp_path, bids={"acq": "wet"})) == [("1", "2", None)]
    assert [run[2] for run in runs_of(*subjects_of(tmp_path, bids={}, conditions="acq"))] == [
        "dry",
        "dry",
        "wet",
    ]
    assert 'Did you mean "wet"' in refusal(tmp_path, bids={"acq": "wett"})
    touch(tmp_path, "sub-01/eeg/sub-01_task-p_acq-wet_run-2_eeg.bdf")
    assert "two versions of one run. Remove one" in refusal(tmp_path, bids={"acq": "wet"})


def test_groups_from_the_manifest_change_no_setting(tmp_path):
    touch(tmp_path, "s1.edf", "s2.edf", "s3.edf")
    groups = {"ALS": ["S1", "s9"], "control": "s3"}
    subjects = subjects_of(tmp_path, "{subject}.edf", groups=groups, exclude_subjects="s9")
    assert [subject.group for subject in subjects] == ["ALS", None, "control"]
    assert subjects[0].settings == subjects[1].settings
    assert 'subject "s9" that is not found' in refusal(tmp_path, "{subject}.edf", groups=groups)
    assert 'groups "a" and "b"' in refusal(tmp_path, "{subject}.edf", groups={"a": "s1", "b": "s1"})


@pytest.mark.parametrize("typed", ["3", "03", "s3", "S_03", "sub-S03"])
def test_an_exclusion_that_just_misses_its_subject_is_refused(tmp_path, typed):
    touch(tmp_path, "S03.edf", "S13.edf", "S30.edf")
    assert 'Write "S03"' in refusal(tmp_path, "{subject}.edf", exclude_subjects=typed)


@pytest.mark.parametrize("typed", ["S04", "P03", "0", "S", "S103", "S03b"])
def test_a_subject_whose_files_are_gone_may_stay_excluded(tmp_path, typed):
    touch(tmp_path, "S03.edf", "S13.edf", "S30.edf")
    assert len(subjects_of(tmp_path, "{subject}.edf", exclude_subjects=typed)) == 3


def test_groups_from_participants_tsv_stay_text(tmp_path):
    touch(tmp_path, *(f"study/sub-{name}/eeg/sub-{name}_task-p_eeg.edf" for name in ("01", "02", "03", "04")))
    keys = {"bids": {"folder": "study"}}
    assert "participants.tsv, which cannot be read" in refusal(tmp_path, groups="arm", **keys)
    table = "\ufeffparticipant_id\tage\tArm\r\nsub-01\t30\t01\r\nsub-02\t31\tn/a\r\n"
    table += "sub-03\t\tNA \r\nsub-04\t2\tna\r\nsub-05\t2\tx\r\n\r\n"
    (tmp_path / "study/participants.tsv").write_bytes(table.encode())
    assert [subject.group for subject in subjects_of(tmp_path, groups="arm", **keys)] == [
        "01",
        None,
        "NA",
        "NA",
    ]
    assert 'Did you mean "Arm"' in refusal(tmp_path, groups="Arms", **keys)


def test_groups_from_folders_never_merge_two_people(tmp_path):
    touch(tmp_path, "young/s1.edf", "old/s2.edf")
    assert [subject.group for subject in subjects_of(tmp_path, "{group}/{subject}.edf")] == ["young", "old"]
    touch(tmp_path, "old/s1.edf")
    assert "s1 has files in the groups old, young" in refusal(tmp_path, "{group}/{subject}.edf")


def test_a_subject_is_the_same_in_any_letter_case_and_however_its_accents_are_stored(tmp_path):
    for name in ("Zoe\u0308", "Rene\u0301", "s03"):
        (tmp_path / f"{name}.mat").touch()
    (tmp_path / "participants.tsv").write_text("participant_id\tage\nZo\u00eb\told\n", encoding="utf-8")
    [subject] = subjects_of(tmp_path, "{subject}.mat", groups="age", exclude_subjects=["S03", "Ren\u00e9"])
    assert (subject.name, subject.group) == ("Zoe\u0308", "old")
    (tmp_path / "participants.tsv").write_text("participant_id,age\ns03,old\n")
    with pytest.raises(InputError, match="Save it with tabs"):
        subjects_of(tmp_path, "{subject}.mat", groups="age")
