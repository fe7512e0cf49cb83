"""A subject whose labels are all reversed, which only the other subjects show."""

import numpy as np
import pytest
import yaml

import p300sda
from p300sda.recordings.audit.labels import majorities
from tests.recordings import lab
from tests.recordings.audit.runs import sound
from tests.study.conftest import run


def save(folder, name, number, swapped=False):
    made = sound(1, number)
    epochs = lab.plain_epochs(made.signal, made.onsets)
    np.savez(folder / f"{name}.npz", X=epochs, y=(made.labels ^ swapped) + 1, sfreq=32)


def test_a_reversed_subject_is_refused_once_another_shows_it(tmp_path):
    pipeline = p300sda.Pipeline(methods=["shrinkage_lda"], evaluation={"folds": 3})
    keys = {"files": "{subject}.npz", "events": {"target": 2, "nontarget": 1}}
    (manifest := tmp_path / "data_manifest.yaml").write_text(yaml.safe_dump({"datasets": {"lab": keys}}))
    save(tmp_path, "anna", 0, swapped=True)
    assert run(tmp_path, tmp_path / "out", pipeline).notes["note"].str.contains("look swapped").any()

    save(tmp_path, "ben", 1)
    results = run(tmp_path, tmp_path / "out", pipeline)  # which reuses Anna's
    [reason] = results.failures["reason"]
    assert "240 targets and 48 non-targets, but subject ben has 48 and 240" in reason
    assert set(results.erp["subject"]) == set(results.subjects["subject"]) == {"ben"}
    assert [each.problems for each in p300sda.check(tmp_path, pipeline, quiet=True)] == [(reason,), ()]

    keys["subjects"] = {"anna": {"overrule": ["reversed_labels"]}}
    manifest.write_text(yaml.safe_dump({"datasets": {"lab": keys}}))
    overruled = run(tmp_path, tmp_path / "out", pipeline).recordings["overruled"]
    assert overruled.str.startswith("reversed_labels").tolist() == [True, False]


@pytest.mark.parametrize(
    ("counts", "sign"),
    [((13, 90), -1), ((90, 13), 1), ((14, 6), 0), ((1650, 1350), 0), ((300, 0), 0), ((0, 0), 0)],
)
def test_only_a_clear_majority_counts(counts, sign):
    assert majorities(np.array([counts])).item() == sign
