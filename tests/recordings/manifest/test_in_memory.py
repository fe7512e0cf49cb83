"""Recordings that are Python objects, and those that a lab's own function reads."""

import pickle

import cloudpickle
import mne
import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.recordings import (
    Markers,
    Recording,
    load_manifest,
    load_trials,
    subject_from_files,
    subjects_in_memory,
)
from tests.recordings.lab import (
    EVENTS,
    assert_is_the_simulated,
    load,
    raw_of,
    refusal,
    save_fif,
    simulated,
    subjects_of,
)

RUN = simulated()
KEYS = {"events": EVENTS}
FLASHES = np.c_[RUN.onsets, 0 * RUN.onsets, RUN.labels + 1]


def epochs_of(**options):
    return mne.Epochs(raw_of(RUN), FLASHES, tmin=0, tmax=1, baseline=None, verbose="error", **options)


def recording_of(run):
    return Recording(run.signal, 256, run.channels, annotations={"lab": Markers(run.onsets, run.labels + 1)})


OBJECTS = {
    "annotated_raw": lambda: raw_of(RUN),
    "cropped_raw": lambda: raw_of(RUN, stim=True).crop(tmin=1),
    "projected_raw": lambda: raw_of(RUN).set_eeg_reference(projection=True, verbose="error"),
    "loaded-epo": lambda: epochs_of(preload=True),
    "coarse-epo": lambda: epochs_of(preload=True, decim=8),
    "unloaded-epo": lambda: epochs_of(reject={"eeg": 9e-5}),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_gives_what_its_file_gives_and_is_left_unchanged(tmp_path, name):
    given = OBJECTS[name]()
    before = pickle.dumps(given)
    [subject] = subjects_in_memory({"anna": given}, KEYS)
    trials, digests = load_trials(subject), subject.content_digests()
    assert pickle.dumps(given) == before
    assert pickle.loads(pickle.dumps(subject)).content_digests() == digests
    save_fif(tmp_path / f"{name}.fif", given)
    from_file = load(tmp_path, f"{name}.fif")
    np.testing.assert_allclose(trials.data, from_file.data, atol=1e-5)
    assert trials.flashes.drop(columns="onset_s").equals(from_file.flashes.drop(columns="onset_s"))


def test_the_digests_follow_the_samples_the_markers_and_the_bad_channels():
    raws = [raw_of(RUN), raw_of(RUN, RUN.signal + 1), raw_of(RUN, names=("2", "1")), raw_of(RUN)]
    raws[3].info["bads"] = ["Cz"]
    subjects = subjects_in_memory(dict(enumerate([*raws, raw_of(RUN)])), KEYS)
    digests = [tuple(subject.content_digests()) for subject in subjects]
    assert (len(set(digests)), digests[0]) == (4, digests[4])


def test_events_that_only_number_the_epochs_give_no_times():
    events = np.c_[np.arange(48), FLASHES[:, 1:]]
    epochs = mne.EpochsArray(epochs_of().get_data(verbose="error"), raw_of(RUN).info, events, verbose="error")
    [subject] = subjects_in_memory({"a": epochs}, KEYS | {"epochs": {"flash_interval_s": 0.25}})
    assert load_trials(subject).flashes["onset_s"].tolist() == (np.arange(48) / 4).tolist()


def test_runs_conditions_groups_and_a_subjects_own_keys(tmp_path):
    save_fif(tmp_path / "b.fif", raw_of(simulated(run=2)))
    data = {
        "a": {"slow": [recording_of(RUN), tmp_path / "b.fif"], "fast": raw_of(simulated(run=3))},
        "b": raw_of(RUN),
    }
    a, b = subjects_in_memory(data, KEYS | {"groups": {"old": "b"}, "subjects": {"b": {"channels": "Cz"}}})
    assert [(run.run, run.condition) for run in a.runs] == [("1", "slow"), ("2", "slow"), ("3", "fast")]
    assert (a.files, a.group, b.group, load_trials(b).channels) == (
        (tmp_path / "b.fif",),
        None,
        "old",
        ("Cz",),
    )


@pytest.mark.parametrize(
    ("data", "keys", "words"),
    [
        ({"a": RUN.signal}, {}, "subject a: expected an mne.Raw, mne.Epochs or Recording, not ndarray"),
        ({"a": []}, {}, "subject a: no recording"),
        ([1], {}, "by subject"),
        ({"a": "a.fif"}, {"event": {}}, 'Did you mean "events"'),
        ({"a": "a.fif"}, {"subjects": {"b": {}}}, "keys for b"),
    ],
)
def test_bad_arguments_are_explained(data, keys, words):
    with pytest.raises(InputError, match=words):
        subjects_in_memory(data, keys)


def test_an_object_is_read_with_a_models_settings_but_not_its_text_or_runs():
    settings = KEYS | {
        "format": "mine",
        "runs": ["7"],
        "conditions": "task",
        "speller": {"text": "AB", "shape": [6, 6]},
    }
    subject = subject_from_files(raw_of(RUN), settings)
    assert_is_the_simulated(load_trials(subject))
    assert not subject.entry.speller.text


def test_an_event_file_goes_with_a_studys_object_but_never_with_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1.csv").write_text("onset,value\n4,1\n5,2\n")
    keys = {"events": EVENTS | {"file": "{run}.csv"}}
    assert len(load_trials(*subjects_in_memory({"a": raw_of(RUN)}, keys)).data) == 2
    assert_is_the_simulated(load_trials(subject_from_files(raw_of(RUN), keys)))


def test_a_raw_whose_file_has_gone_fails_alone(tmp_path):
    save_fif(tmp_path / "s_raw.fif", raw_of(RUN))
    [subject] = subjects_in_memory({"a": mne.io.read_raw(tmp_path / "s_raw.fif", verbose="error")}, KEYS)
    (tmp_path / "s_raw.fif").unlink()
    assert subject.content_digests() == ["unreadable"]
    with pytest.raises(InputError, match="subject a, recording 1: MNE cannot load it"):
        load_trials(subject)


def own_subject(folder, reader, **keys):
    (folder / "s.lab").write_text("1")
    subjects_of(folder, "s.lab")
    manifest = (folder / "manifest.yaml").read_text() + "".join(
        f"    {key}: {value}\n" for key, value in keys.items()
    )
    (folder / "manifest.yaml").write_text(manifest)
    return load_manifest(folder / "manifest.yaml", readers={keys.get("format", "lab"): reader}).subjects()[0]


@pytest.mark.parametrize("make", [raw_of, recording_of])
@pytest.mark.parametrize("keys", [{}, {"format": "mine"}])
def test_a_labs_reader_is_chosen_by_format_or_ending_and_travels_to_workers(tmp_path, make, keys):
    subject = own_subject(tmp_path, lambda path: make(simulated(run=int(path.read_text()))), **keys)
    for _ in range(2):  # the reader's own arrays stay as they are
        assert_is_the_simulated(load_trials(pickle.loads(cloudpickle.dumps(subject))))


def test_a_reader_that_asks_for_the_keys_gets_them_and_may_return_several_runs(tmp_path):
    subject = own_subject(
        tmp_path, lambda path, keys: [raw_of(simulated(run=int(n))) for n in keys.signal], signal="[2, 3]"
    )
    assert load_trials(subject).accounting[["run", "used"]].values.tolist() == [["1", 48], ["2", 48]]


def test_the_digests_follow_a_readers_code_and_any_file_that_it_opens(tmp_path):
    def reader(path):
        return Recording(np.loadtxt(path.with_name("elsewhere.txt"), ndmin=2))

    (tmp_path / "elsewhere.txt").write_text("1 2 3")
    first = own_subject(tmp_path, reader).content_digests()
    assert own_subject(tmp_path, reader).content_digests() == first
    assert own_subject(tmp_path, lambda path: reader(path)).content_digests() != first
    (tmp_path / "elsewhere.txt").write_text("1 2 4")
    assert own_subject(tmp_path, reader).content_digests() != first


@pytest.mark.parametrize(
    ("reader", "words"),
    [
        (lambda path: 1 / 0, 'reader of "lab" raised ZeroDivisionError'),
        (lambda path: None, "not NoneType"),
        (lambda path: Recording(RUN.signal.T, 256, RUN.channels), "Channels come before samples"),
        (lambda path: Recording(RUN.signal, annotations=Markers([1], ["a"])), "Markers by name"),
        (lambda path: Markers([1, 2], ["a"]), "differ in shape"),
    ],
)
def test_a_readers_fault_names_the_subject_and_the_file(tmp_path, reader, words):
    with pytest.raises(InputError, match=f"subject lab, s.lab: .*{words}"):
        load_trials(own_subject(tmp_path, reader))


def test_a_manifest_cannot_name_code(tmp_path):
    assert "--plugin" in refusal(tmp_path, "s.lab", format="os:system")
