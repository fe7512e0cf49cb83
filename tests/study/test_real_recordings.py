from dataclasses import replace

import pytest

import p300sda
from p300sda.study import Pipeline
from tests.study.conftest import run


def only(dataset, real_data):

    return replace(p300sda.load_manifest(None, real_data), default_dataset=dataset)


def test_the_default_model_spells_ham(real_data, tmp_path):
    p300sda.train(dataset="bci-competition-2b", data_dir=real_data, quiet=True).save(tmp_path / "model")
    prediction = p300sda.load_model(tmp_path / "model").predict(
        real_data / "bci-competition-2b/AAS012R03.mat"
    )
    assert (prediction.text, prediction.auc) == ("HAM", None)
    assert not any("trained on some" in note for note in prediction.notes)


def test_bci2000_spells_its_text_with_each_letter_left_out(real_data, tmp_path):
    results = run(only("bci2000", real_data), tmp_path, Pipeline(methods=["gsda_stop"]))
    assert "".join(results.letters["spelled"]) == "AH71K"
    assert results.subjects["auc"].item() == pytest.approx(0.99, abs=0.015)
    assert results.recordings[["items", "flash_s"]].values.tolist() == [[48, 0.1875]]
