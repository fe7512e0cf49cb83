import hashlib
import http.server
import json
import pickle
import re
import shutil
import textwrap
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest

from p300sda.errors import InputError
from p300sda.recordings import load_manifest, load_trials, subject_from_files
from p300sda.recordings.manifest import schema
from p300sda.settings.parsing import read_yaml
from p300sda.settings.validation import Settings
from tests.conftest import ROOT
from tests.recordings.lab import (
    EVENTS,
    assert_is_the_simulated,
    plain_epochs,
    raw_of,
    save_fif,
    save_mat,
    simulated,
    subjects_of,
)

RUN = simulated()


def manifest_from(folder, text, encoding="utf-8"):
    (folder / "m.yaml").write_bytes(text.encode(encoding))
    return load_manifest(folder / "m.yaml")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def listing(subjects):
    return {subject.name: [run.path.name for run in subject.runs] for subject in subjects}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_smallest_manifest(tmp_path, encoding):
    (tmp_path / "recordings").mkdir()
    raw_of(RUN, names=("Stimulus/S  1", "Stimulus/S  2")).export(
        tmp_path / "recordings/anna_b_run1.vhdr", verbose="error"
    )
    text = """datasets:\r
  mylab:\r
    files: "recordings/{subject}_run{run}.vhdr"\r
    events: {target: ["Stimulus/S  2"], nontarget: ["Stimulus/S  1"]}    # names, or trigger values\r
"""
    [subject] = pickle.loads(pickle.dumps(manifest_from(tmp_path, text, encoding).subjects()))
    assert (subject.dataset, subject.name) == ("mylab", "anna_b")
    assert sorted(path.suffix for path in subject.files) == [".eeg", ".vhdr", ".vmrk"]
    assert_is_the_simulated(load_trials(subject), atol=1e-4)


def test_ids_stay_text_windows_paths_work_and_runs_sort_naturally(tmp_path):
    touch(
        tmp_path,
        "Raw/01/run10.edf",
        "Raw/01/run2.EDF",
        "Raw/NO/run2.edf",
        "Raw/1.10/run2.edf",
        "Raw/NO/._run3.edf",
    )
    text = r"""
datasets:
  lab:
    files: .\raw\{subject}\run{run}.edf
    subjects:
      01: {rate_hz: 100}
      NO: {rate_hz: 200}
      1.10: {rate_hz: 300}
"""
    subjects = manifest_from(tmp_path, text).subjects()
    assert listing(subjects) == {"01": ["run2.EDF", "run10.edf"], "1.10": ["run2.edf"], "NO": ["run2.edf"]}
    assert [subject.settings["rate_hz"] for subject in subjects] == [100, 300, 200]


def test_overrides_are_laid_over_the_data_sets_keys(tmp_path):
    touch(tmp_path, "a_1.edf", "a_2.edf", "b_1.edf", "c_1.edf", "odd/name.edf")
    overrides = {"a": {"events": {"target": [5]}, "runs": [2]}, "b": {"files": "odd/*.edf"}}
    a, b = subjects_of(tmp_path, "{subject}_{run}.edf", subjects=overrides, exclude_subjects=["c"])
    assert listing([a, b]) == {"a": ["a_2.edf"], "b": ["name.edf"]}
    assert json.loads(json.dumps(a.settings)) == {
        "events": {"target": ["5"], "nontarget": ["1"]},
        "runs": ["2"],
    }


def test_files_that_share_a_run_get_distinct_names(tmp_path):
    touch(tmp_path, "a/x10.edf", "a/x9.edf")
    [subject] = subjects_of(tmp_path, "{subject}/*.edf")
    assert [(run.run, run.path.name) for run in subject.runs] == [("1", "x9.edf"), ("2", "x10.edf")]


def test_runs_chooses_among_files_by_their_numbers(tmp_path):
    touch(tmp_path, "x.edf", "y.edf", "z.edf")
    assert listing(subjects_of(tmp_path, "*.edf", runs=[1, 3])) == {"lab": ["x.edf", "z.edf"]}


def test_results_among_the_recordings_are_passed_over(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/version_1/results", tmp_path / "data")
    (tmp_path / "data/s1.csv").write_text("time,Cz")
    touch(tmp_path, "details/day1/s2.npz", "other/summary.csv")
    found = subjects_of(tmp_path, ["**/*.csv", "**/*.npz", "data/*.json"])
    assert listing(found) == {"lab": ["s1.csv", "s2.npz", "summary.csv"]}


def test_a_missing_file_fails_only_its_subject_and_an_absent_run_is_noted(tmp_path):
    for number, name in enumerate(["a_1", "a_2", "b_1", "c_1", "c_2"]):
        save_mat(tmp_path / f"{name}.mat", simulated(run=1 + number))
    a, b, _, d = subjects_of(tmp_path, "{subject}_{run}.mat", subjects={"d": None})
    assert len(load_trials(a).data) == 96
    assert load_trials(b).notes == ("no file for session/run 1/2, which most subjects have",)
    with pytest.raises(InputError, match="subject d: no file in"):
        load_trials(d)
    with pytest.raises(InputError, match=r"gone\.mat: there is no file"):
        load_trials(subjects_of(tmp_path, ["a_1.mat", "gone.mat"])[0])


def test_unknown_data_sets_and_subjects_get_the_nearest(tmp_path):
    touch(tmp_path, "anna.edf")
    manifest = manifest_from(tmp_path, "datasets: {mylab: {files: '{subject}.edf'}}")
    with pytest.raises(InputError, match='Did you mean "mylab"'):
        manifest.subjects("my-lab")
    with pytest.raises(InputError, match='Did you mean "anna"'):
        manifest.subjects(None, ["ana"])


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "datasets: {a: {files: x, chanels: [Cz]}}",
            'unknown key "chanels" in datasets.a. Did you mean "channels"?',
        ),
        ("datasets: {events: {files: x, subjects: {01: {events: {Traget: 1}}}}}", 'Did you mean "target"?'),
        ("datasets:\n  a:\n    files: x\n    files: y", 'line 4: the key "files" is repeated'),
        ('datasets: {a: {files: "C:\\data\\x.edf"}}', "Write paths with /"),
        ('datasets: {a: {files: "eeg\\new\\run.edf"}}', "Write the path with /"),
        ("datasets:\n  a:\n    files: {subject}.edf", 'Put "quotes" around'),
        ("datasets:\n\ta: 1", "spaces, not tabs"),
        ("datasets: {a: {files: '{subjet}.edf'}}", '"{subjet}" is not one of {subject}'),
        (
            "datasets: {a: {files: x, events: {target: 1, nontarget: [S 1]}}}",
            "under both target and nontarget",
        ),
        (
            "datasets: {a: {files: x, events: {nontarget: 1}, subjects: {s: {events: {target: 1}}}}}",
            "subject s: events",
        ),
        ("datasets: {a: {files: x, speller: {matrix: [AB, C]}}}", "differ in length"),
        ("datasets: {a: {rate_hz: 256}}", 'exactly one of "files"'),
        ("", 'the key "datasets" is missing'),
        ("datasets: !!python/object/apply:os.getcwd []", "not allowed"),
        ("[" * 30, "nested deeper than the limit"),
        ("[" * 100_000, "20 levels"),
        ("a: &a [*a]", "nest deeper than the limit"),
        (BOMB, "over the limit of 200,000 values"),
        ("#" * 4_000_001, "over the limit of 4,000,000"),
    ],
    ids=range(19),
)
def test_a_faulty_manifest_is_explained(tmp_path, text, words):
    with pytest.raises(InputError) as caught:
        manifest_from(tmp_path, text)
    assert words in str(caught.value)
    assert "m.yaml" in str(caught.value)


def test_all_faults_are_listed_at_once(tmp_path):
    with pytest.raises(InputError) as caught:
        manifest_from(
            tmp_path, "datasets: {a: {files: x, rate_hz: fast}, b: {files: x, unit: kg, sginal: y}}"
        )
    assert len(str(caught.value).splitlines()) == 3


PAGES = ("manifest", "events", "audit", "formats", "tables")


def test_the_manual_describes_every_key_and_its_examples_are_valid(tmp_path):
    page = "".join(
        path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md") if path.stem in PAGES
    )
    blocks = [
        value for value in vars(schema).values() if isinstance(value, type) and issubclass(value, Settings)
    ]
    assert [key for block in blocks for key in block.model_fields if f"`{key}`" not in page] == []
    for example in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        if not re.search("(?m)^datasets:", example):
            files = "" if re.search("(?m)^(files|bids):", example) else "files: x\n"
            example = "datasets:\n  mylab:\n" + textwrap.indent(files + example, "    ")
        assert all(
            len(keys.model_fields_set) > 1 for keys in manifest_from(tmp_path, example).datasets.values()
        )


def test_plain_values(tmp_path):
    (tmp_path / "v.yaml").write_text(
        "base: &b {x: 1}\nv: [01, NO, 1_0, 12:30, 2020-01-01, 1e-3, -2, 0xFF, '5', null, True]\nw: "
        "{<<: *b, y: 2}"
    )
    content = read_yaml(tmp_path / "v.yaml")
    assert content["v"] == ["01", "NO", "1_0", "12:30", "2020-01-01", 0.001, -2, 255, "5", None, True]
    assert content["w"] == {"x": 1, "y": 2}


def test_new_files_are_read_with_a_models_settings(tmp_path):
    save_mat(tmp_path / "train.mat", fs=None, channels=None)
    [trained] = subjects_of(
        tmp_path, "train.mat", rate_hz=256, channel_names=RUN.channels, events=EVENTS | {"flash": [1, 2, 3]}
    )
    fast = simulated(512.0)
    save_fif(tmp_path / "new.fif", raw_of(fast, names=("3", "3")).reorder_channels(["C4", "Cz", "Fz"]))
    trials = load_trials(
        subject_from_files([tmp_path / "new.fif"], json.loads(json.dumps(trained.settings)), ["Fz", "cz"])
    )
    np.testing.assert_allclose(trials.data, plain_epochs(fast.signal[[0, 2]], fast.onsets, 512), atol=1e-9)
    assert set(trials.flashes["label"]) == {-1}
    assert trials.flashes["letter"].nunique() == 2


def test_a_new_file_finds_its_event_file_and_does_not_inherit_the_training_target(tmp_path):
    for folder in (tmp_path, tmp_path / "later"):
        touch(folder, "eeg/.keep", "logs/.keep")
        save_mat(folder / "eeg/a.mat", trig=None)
        pd.DataFrame({"onset": RUN.onsets / 256, "item": RUN.codes}).to_csv(
            folder / "logs/a.csv", index=False
        )
    [trained] = subjects_of(
        tmp_path,
        "eeg/{subject}.mat",
        events={"file": "logs/{subject}.csv", "codes": list(range(1, 13)), "target": 3},
    )
    assert str(tmp_path) not in json.dumps(trained.settings)
    new = subject_from_files([tmp_path / "later/eeg/a.mat"], trained.settings)
    assert tmp_path / "later/logs/a.csv" in new.files
    flashes = load_trials(new).flashes
    assert (set(flashes["label"]), flashes["code"].tolist()) == ({-1}, RUN.codes.tolist())


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Two subjects' files on loopback: the manifest's `download` block, and the paths asked for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served, asked = tmp_path / "served", []
    served.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    for name in ("a.mat", "b.mat"):
        save_mat(served / name)
    checksums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in served.iterdir()}
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield {"url": f"http://127.0.0.1:{httpd.server_port}", "folder": "data", "sha256": checksums}, asked
        httpd.shutdown()


def test_a_download_fetches_only_what_is_due(tmp_path, server, capsys):
    download, asked = server
    entry = {"files": "data/{subject}.mat", "events": EVENTS, "download": download}
    manifest = manifest_from(tmp_path, json.dumps({"datasets": {"lab": entry}}))
    assert_is_the_simulated(load_trials(manifest.subjects(None, ["b"])[0]))
    assert "Downloading lab" in capsys.readouterr().err
    assert len(manifest.subjects()) == len(manifest.subjects()) == 2
    assert asked == ["/b.mat", "/a.mat"]
    (tmp_path / "data/a.mat").write_bytes(b"edited")
    assert_is_the_simulated(load_trials(manifest.subjects()[0]))
    assert (tmp_path / "data/a.mat.changed").read_bytes() == b"edited"
    with pytest.raises(InputError, match="Leave out --data-dir to download"):
        load_manifest(manifest.path, tmp_path / "served").subjects()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda path: path.write_bytes(b"other"), "does not have the checksum"),
        (lambda path: path.unlink(), "cannot download"),
    ],
)
def test_a_failed_download_leaves_no_file(tmp_path, server, change, words):
    change(tmp_path / "served/b.mat")
    with pytest.raises(InputError, match=words):
        subjects_of(tmp_path, "data/{subject}.mat", download=server[0])
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["a.mat"]


def test_a_download_cannot_leave_its_folder(tmp_path, server):
    with pytest.raises(InputError, match="outside the data folder"):
        subjects_of(tmp_path, "x", download=server[0] | {"sha256": {"../a.mat": "0" * 64}})
    assert server[1] == []
