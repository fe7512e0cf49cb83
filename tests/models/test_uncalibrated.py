import numpy as np
import pytest

import p300sda
from p300sda.models.uncalibrated import spell_unlabelled
from p300sda.recordings import Preprocessing, simulate_dataset
from p300sda.speller.settings import Spelling

QUICK = Preprocessing(high_hz=7, rate_hz=16, tmax_s=0.75)


def subject_of(folder, **settings):
    return p300sda.load_manifest(simulate_dataset(folder, subjects=1, channels=6, **settings)).subjects()[0]


def test_what_it_learnt_is_an_ordinary_model(tmp_path):
    subject = subject_of(tmp_path, letters=12, sequences=15)
    found = spell_unlabelled(subject, QUICK, Spelling())
    text = "".join(found.prediction.letters["target"])
    assert found.text == text
    found.model().save(tmp_path / "learnt.npz")
    model = p300sda.load_model(tmp_path / "learnt.npz")
    assert model.info["auc"] is None
    assert model.predict(subject).text == text


def test_too_little_to_learn_from_makes_no_model(tmp_path):
    found = spell_unlabelled(subject_of(tmp_path, letters=3, sequences=2), QUICK, Spelling())
    with pytest.raises(p300sda.InputError, match="sure of 0 of 3 letters"):
        found.model()


def test_letters_that_nothing_parts_are_refused_until_their_length_is_given(tmp_path):
    random = np.random.default_rng(0)
    codes, onsets = random.permuted(np.tile([1, 2, 3], (30, 1)), axis=1).ravel(), 64 + 16 * np.arange(90)
    trigger = np.zeros(1700)
    trigger[onsets] = codes
    np.savez(path := tmp_path / "new.npz", X=random.normal(size=(3, 1700)), trig=trigger, fs=64.0)
    keys = {"events": {"source": "trig", "codes": [1, 2, 3]}}
    with pytest.raises(p300sda.InputError, match=r'30 sequences with no pause.*"speller: sequences"'):
        p300sda.spell(path, speller={"items": list("abc")}, **keys)
    assert (
        len(p300sda.spell(path, speller={"items": list("abc"), "sequences": 10}, **keys).prediction.letters)
        == 3
    )
