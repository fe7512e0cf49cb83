from typing import get_args

from p300sda.classifiers.methods import METHODS
from p300sda.regularization.elastic_net.rules import RULES
from p300sda.report import methods_paragraph
from p300sda.report.text import paragraph
from p300sda.study.pipeline import Evaluation, Spelling
from tests.report.invented import invent, pipeline_settings


def described(results=None, **settings):
    results = results or invent()
    results.index["pipeline"] = pipeline_settings(**settings)
    return methods_paragraph(results, "lab")


def test_every_choice_that_a_pipeline_offers_has_words():
    assert set(paragraph.ESTIMATORS) == {estimator for estimator, _ in METHODS.values()}
    assert set(paragraph.SELECTIONS) == set(RULES)
    assert set(paragraph.SCHEMES) == set(get_args(Evaluation.model_fields["scheme"].annotation))
    assert set(paragraph.DECODERS) == set(get_args(Spelling.model_fields["decoder"].annotation))


def test_defaults():
    text = described()
    for fact in ("simulated EEG from 7 subjects", "0.1 to 12 Hz", "0 to 1000 ms", "320 features", "10 folds"):
        assert fact in text
    for untrue in ("re-referenced", "winsorised", "rejected", "Wilcoxon", "could not be", "None", "nan"):
        assert untrue not in text.replace("discriminant", "")


def test_each_setting_reaches_the_text():
    text = described(
        invent(failures=[("lab", "H", "missing")]),
        preprocessing={"low_hz": None, "high_hz": 9, "reference": ["A1", "A2"], "baseline_s": [-0.2, 0]},
        artefacts={"reject_uv": 150, "winsorise_percent": 2.5},
        evaluation={"scheme": "shuffled", "seed": 7},
        methods=[{"method": "gsda", "parameters": {"stop": 20}}, {"method": "autosda", "prior": "others"}],
    )
    for fact in (
        *("low-pass filtered at 9 Hz", "the mean of A1 and A2", "-200 to 0 ms", "150 µV", "2.5%", "seed 7"),
        *("limited to 20 [gsda]", "learnt from the other subjects", "Wilcoxon", "1 further subject"),
    ):
        assert fact in text
    assert "overlapped a test epoch" not in text


def test_epochs_are_not_said_to_be_filtered():
    results = invent(speller=False)
    results.recordings["arrived_as_epochs"] = True
    text = described(results)
    assert "not filtered again" in text
    assert "Butterworth" not in text
    assert "Letters" not in text
