import numpy as np
import pandas as pd
import pytest
import scipy.io

from p300sda.errors import InputError
from p300sda.recordings import (
    check_subject,
    draft_manifest,
    load_manifest,
    load_trials,
    simulate_dataset,
    write_manifest,
)
from p300sda.recordings.drafting.pattern_guess import guess_pattern
from tests.recordings.lab import (
    assert_is_the_simulated,
    frame_of,
    raw_of,
    save_fif,
    save_mat,
    simulated,
    subjects_of,
)
from tests.recordings.readers.test_formats import write_bids

RUN = simulated()


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["S1.mat", "S2.mat", "S10.mat"], "{subject}.mat"),
        (["only.edf"], "{subject}.edf"),
        (["x/AB_char1.mat", "x/AB_char2.mat", "x/CD_char1.mat"], "x/{subject}_char{run}.mat"),
        (["p01/p01_1.edf", "p01/p01_2.edf", "p02/p02_1.edf"], "{subject}/{subject}_{run}.edf"),
        (["sub-1/day2/run3.csv", "sub-1/day2/run4.csv"], "sub-{subject}/day{session}/run{run}.csv"),
        (["A/1/run1.mat", "A/2/run1.mat", "C/1/run2.mat"], "{subject}/{session}/run{run}.mat"),
        (["a.xdf.gz", "b.xdf.gz"], "{subject}.xdf.gz"),
        (["run1.csv", "run2.csv"], "run{run}.csv"),
        (["anna_run1.edf", "p2_run1.edf"], "{subject}_run{run}.edf"),
        (["AB001/ABS001R01.dat", "AB002/ABS002R01.dat"], "**/{subject}S{session}R{run}.dat"),
        (["anna/first try.edf", "bob/x/2020-01-01.edf"], "{subject}/**/*.edf"),
        (["OpenBCI-RAW-2021-03-04_12-30-00.txt", "OpenBCI-RAW-2021-03-05_09-01-59.txt"], "OpenBCI-RAW-*.txt"),
        (["mindMonitor_2020-01-01--12-00-00.csv"], "mindMonitor_*.csv"),
        (["20180213122712_P01.easy", "20180214093000_P02.easy"], "*_{subject}.easy"),
        (["anna/rec-[2020.01.01-12.00.00].ov", "bob/rec-[2020.01.02-13.10.05].ov"], "{subject}/rec-[*].ov"),
        (["S1_04.03.21.edf", "S1_05.03.21.edf", "S2_05.03.21.edf"], "{subject}_*.edf"),
        (
            ["a/2020-01-01/run1.csv", "a/2020-01-08/run1.csv", "b/2020-01-08/run2.csv"],
            "{subject}/{session}/run{run}.csv",
        ),
        (["sub-1_ses-20200101.edf", "sub-1_ses-20200108.edf"], "sub-{subject}_ses-{session}.edf"),
        (["10234567.edf", "10234568.edf"], "{subject}.edf"),
        (["2020-01-01.edf", "2020-01-02.edf"], "*.edf"),
        (
            [
                "u1_RSVP_Mon_06_Jan_2020_12hr00min00sec_-0700/raw.csv",
                "u2_RSVP_Tue_07_Jan_2020_09hr10min05sec_-0700/raw.csv",
            ],
            "{subject}_RSVP_*/raw.csv",
        ),
    ],
)
def test_patterns_are_guessed_from_names(paths, pattern):
    assert guess_pattern(paths) == pattern


def test_a_mixed_folder_gives_a_manifest_that_runs(tmp_path):
    save_fif(tmp_path / "a #1.fif", raw_of(RUN, names=('say "non-target"', "Target: yes")))
    frame_of(RUN).to_csv(tmp_path / "b.csv", index=False)
    save_mat(tmp_path / "c.mat", trig=None)
    pd.DataFrame({"onset": RUN.onsets / 256, "kind": RUN.labels + 5}).to_csv(
        tmp_path / "c_events.tsv", sep="\t", index=False
    )
    (tmp_path / "log.txt").write_text("It rained.\n")
    path = write_manifest(tmp_path)
    subjects = load_manifest(path).subjects()
    assert sorted(subject.name for subject in subjects) == ["a #1", "b", "c"]
    for subject in subjects:
        assert_is_the_simulated(load_trials(subject), atol=1e-3)
    assert '"1" x 40, "2" x 8' in path.read_text()
    assert "target: [2]  # GUESS" in path.read_text()


def test_event_files_in_a_folder_of_their_own_are_found(tmp_path):
    for name in ("eeg", "events"):
        (tmp_path / name).mkdir()
    for subject in ("p1", "p2"):
        save_mat(tmp_path / f"eeg/{subject}.mat", trig=None)
        pd.DataFrame({"sample": RUN.onsets, "kind": RUN.labels}).to_csv(
            tmp_path / f"events/{subject}.csv", index=False
        )
    first, second = load_manifest(write_manifest(tmp_path)).subjects()
    assert (first.name, second.files[1]) == ("p1", tmp_path / "events/p2.csv")
    assert_is_the_simulated(load_trials(second))


def test_responses_among_the_markers_are_not_guessed_to_be_flashes(tmp_path):
    raw = raw_of(RUN)
    raw.annotations.append(RUN.onsets[RUN.labels == 1] / 256 + 0.4, 0, "9")
    save_fif(tmp_path / "s.fif", raw)
    draft = draft_manifest(tmp_path)
    assert "target: [2]  # GUESS" in draft
    assert "nontarget: [1]" in draft
    assert "codes:" not in draft


def pulses(values, width=1):
    channel = np.zeros(RUN.signal.shape[1])
    channel[RUN.onsets[:, None] + np.arange(width)] = np.asarray(values)[..., None]
    return channel


def annotated(*series):
    """The simulated run with (names, which flashes, lag in seconds) as its only markers."""
    raw = raw_of(RUN).set_annotations(None)
    for names, which, lag_s in series:
        raw.annotations.append(
            RUN.onsets[which] / 256 + lag_s, 0, np.broadcast_to(names, 48)[which].astype(str)
        )
    return raw


ALL, TARGETS = RUN.labels >= 0, RUN.labels == 1
MARKINGS = {
    "on and off around each flash": [(RUN.labels + 7, ALL, 0), ("on", ALL, 0), ("off", ALL, 0.06)],
    "a marker beside the flash": [("f", ALL, 0), ("t", TARGETS, 0)],
    "100 added for a target": [(RUN.codes + 100 * RUN.labels, ALL, 0)],
    "a cue that says target": [
        (np.where(TARGETS, "Target", "NonTarget"), ALL, 0),
        ("show target", np.arange(48) % 24 == 0, -1.5),
    ],
}


@pytest.mark.parametrize("marking", MARKINGS)
def test_the_classes_are_guessed_from_the_markers_timing(tmp_path, marking):
    save_fif(tmp_path / "s.fif", annotated(*MARKINGS[marking]))
    assert_is_the_simulated(load_trials(load_manifest(write_manifest(tmp_path)).subjects()[0]), atol=1e-3)


def test_nameless_rows_of_time_codes_and_labels_in_two_runs(tmp_path):
    rows = np.vstack(
        [np.arange(RUN.signal.shape[1]) / 256, RUN.signal, pulses(RUN.codes, 9), pulses(RUN.labels, 9)]
    )
    other = rows.copy()
    other[1:5] = simulated(run=2).signal[:, : rows.shape[1]]
    scipy.io.savemat(tmp_path / "p1.mat", {"p1": {"first": rows, "second": other}})
    trials = load_trials(load_manifest(write_manifest(tmp_path)).subjects()[0])
    assert trials.flashes["label"].tolist() == 2 * RUN.labels.tolist()
    assert trials.flashes["code"].tolist() == 2 * RUN.codes.tolist()
    assert trials.channels == ("Ch2", "Ch3", "Ch4", "Ch5")


def test_no_source_or_matrix_is_offered_without_evidence(tmp_path):
    frame = frame_of(RUN).assign(marker=pulses(RUN.labels * 0 + 5), status=pulses(np.arange(48) % 2 + 1))
    frame.to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "s_labels.txt").write_text("The cap was loose.\n")
    draft = draft_manifest(tmp_path)
    assert "target: []  # FILL IN" in draft
    assert "source:" not in draft
    assert "ABCDEF" not in draft


def test_a_bids_folder_is_recognised(tmp_path):
    write_bids(tmp_path / "study")
    subjects = load_manifest(write_manifest(tmp_path / "study", tmp_path / "elsewhere.yaml")).subjects()
    assert [len(subject.runs) for subject in subjects] == [2, 1]
    assert load_trials(subjects[1]).flashes["label"].tolist() == RUN.labels.tolist()


def test_what_the_files_cannot_answer_is_asked_for_and_nothing_is_overwritten(tmp_path):
    with pytest.raises(InputError, match="holds no recording"):
        draft_manifest(tmp_path)
    save_mat(tmp_path / "s.mat", fs=None)
    path = write_manifest(tmp_path)
    assert "rate_hz:  # FILL IN" in path.read_text()
    path.write_text("mine")
    for write in (write_manifest, simulate_dataset):
        with pytest.raises(InputError, match="is left as it is"):
            write(tmp_path)
    assert path.read_text() == "mine"


def test_check_reports_every_problem_at_once_with_what_it_could_read(tmp_path):
    signal = RUN.signal.copy()
    signal[1], signal[0, RUN.onsets[0]] = 0, np.nan
    save_mat(tmp_path / "run1.mat", eeg=signal)
    save_mat(tmp_path / "run2.mat", fs=None)
    save_mat(tmp_path / "run3.mat", fs=None)
    save_mat(tmp_path / "run4.mat", channels=["Fz", "C3", "Cz", "Pz"])
    (tmp_path / "run5.mat").write_bytes(b"MATLAB")
    check = check_subject(subjects_of(tmp_path, "run{run}.mat")[0])
    assert [problem.partition(":")[0] for problem in check.problems] == [
        "run2.mat, run3.mat",
        "run4.mat",
        "run5.mat",
    ]
    for words in (
        "lab, subject lab: 3 problems",
        "48 found = 47 used + 1 dropped (1 bad span)",
        "256 Hz",
        "187.5 ms",
        "flat channel: C3",
        "Fz, C3, Cz, C4",
    ):
        assert words in str(check)


def test_the_simulator_is_seeded_and_its_targets_carry_a_p300(tmp_path):
    simulate_dataset(tmp_path / "a", subjects=3, letters=1)
    paths = [
        simulate_dataset(tmp_path / name, subjects=2, letters=7, seed=seed)
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    ]
    first, same, other = ((path.parent / "sim01_run1.dat").read_bytes() for path in paths)
    assert first == same != other
    subjects = load_manifest(paths[0]).subjects()
    assert [(subject.name, subject.simulated) for subject in subjects] == [("sim01", True), ("sim02", True)]
    trials = load_trials(subjects[0])
    targets = trials.flashes["label"] == 1
    difference = (trials.data[targets].mean(axis=0) - trials.data[~targets].mean(axis=0))[
        trials.channels.index("Pz")
    ]
    assert (trials.data.shape, targets.sum(), trials.notes) == ((1260, 10, 32), 210, ())
    assert 0.25 < trials.times_s[difference.argmax()] < 0.5
