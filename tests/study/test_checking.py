"""`check` passes what `run` accepts and refuses what it refuses, in files and in memory."""

import shutil
from unittest.mock import Mock

import numpy as np
import pytest

import p300sda
from p300sda.recordings.loading import subjects as loading
from tests.study.conftest import quick, run
from tests.study.test_conditions import EVENTS, PIPELINE, SPELLER, raw_of


def copy_subject(lab):
    shutil.copy(lab / "sim01_run1.dat", lab / "sim02_run3.dat")


def fewer_channels(lab):
    path = lab / "data_manifest.yaml"
    path.write_text(f"{path.read_text()}    subjects: {{sim03: {{channels: [Fz, Cz]}}}}\n")


@pytest.mark.parametrize(
    ("change", "keys", "refused"),
    [
        (None, {"evaluation": {"scheme": "sessions"}}, ["sim01", "sim02", "sim03"]),
        (None, {"evaluation": {"folds": 100}}, ["sim01", "sim02", "sim03"]),
        (copy_subject, {}, ["sim01", "sim02"]),
        (copy_subject, {"evaluation": {"scheme": "subjects"}}, ["sim01", "sim02", "sim03"]),
        (fewer_channels, {}, []),
        (fewer_channels, {"methods": [{"method": "autosda", "prior": "others"}]}, ["sim03"]),
    ],
)
def test_check_and_run_agree(lab, tmp_path, change, keys, refused):
    if change:
        change(lab)
    pipeline = quick(**{"methods": ["bayesian_lda"], "speller": None} | keys)
    assert [each.subject for each in p300sda.check(lab, pipeline, quiet=True) if not each.ok] == refused
    assert run(lab, tmp_path / "out", pipeline).failures["subject"].tolist() == refused


def test_a_copy_is_found_on_resuming_and_can_be_overruled(lab, tmp_path):
    pipeline = quick(methods=["bayesian_lda"], speller=None)
    assert run(lab, tmp_path / "out", pipeline).failures.empty
    copy_subject(lab)
    reasons = run(lab, tmp_path / "out", pipeline).failures["reason"]
    assert reasons.str.contains(r"sim01_run1.dat .* sim02_run3.dat .* the same EEG").tolist() == [True, True]
    with pytest.raises(p300sda.InputError, match="the same EEG"):
        p300sda.make_prior(lab, pipeline, quiet=True)
    (path := lab / "data_manifest.yaml").write_text(f"{path.read_text()}    overrule: [copy]\n")
    results = run(lab, tmp_path / "out", pipeline)
    assert results.recordings["overruled"].str.contains("the same EEG").tolist() == [True, True, False]


def test_check_reads_each_file_once_whatever_the_variants(lab, monkeypatch):
    monkeypatch.setattr(loading, "epoch_run", spy := Mock(wraps=loading.epoch_run))
    pipeline = quick(methods=["bayesian_lda", {"name": "two", "method": "autosda", "channels": ["Cz", "Pz"]}])
    assert p300sda.check(lab, pipeline, subjects="sim01", quiet=True)[0].ok
    assert spy.call_count == len(list(lab.glob("sim01*.dat")))


def test_recordings_in_memory_equal_their_files_and_are_left_unchanged(tmp_path):
    raws = {name: raw_of(number, 1) for number, name in enumerate(("a", "b"))}
    before = raws["a"].get_data()
    for name, raw in raws.items():
        raw.save(tmp_path / f"{name}_raw.fif", fmt="double", verbose="error")
    keys = {"events": EVENTS, "speller": SPELLER}
    manifest = {"datasets": {"data": {"files": "{subject}_raw.fif", **keys}}}
    (tmp_path / "data_manifest.yaml").write_text(str(manifest))
    in_memory = p300sda.run(raws, PIPELINE, out=tmp_path / "memory", quiet=True, **keys)
    np.testing.assert_allclose(
        in_memory.folds["auc"], run(tmp_path, tmp_path / "files", PIPELINE).folds["auc"]
    )

    p300sda.make_prior(raws, PIPELINE, subjects="b", quiet=True, **keys).save(prior := tmp_path / "prior.npz")
    model = p300sda.train(raws["a"], PIPELINE, method="autosda", prior=prior, quiet=True, **keys)
    assert model.predict(raw_of(0, 2)).auc > 0.7
    np.testing.assert_array_equal(raws["a"].get_data(), before)

    raws["b"] = (
        raws["a"].copy().crop(10).apply_function(lambda values: 3 * values, picks="eeg", verbose="error")
    )
    with pytest.warns(p300sda.FailureWarning, match="the same EEG"):
        assert p300sda.run(raws, PIPELINE, out=tmp_path / "memory", quiet=True, **keys).subjects.empty


def test_a_manifests_keys_are_no_arguments_beside_a_manifest(simulated):
    with pytest.raises(p300sda.InputError, match='unknown argument "events"'):
        p300sda.run(simulated, events={"target": 1})
