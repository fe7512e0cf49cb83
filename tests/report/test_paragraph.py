from typing import get_args

from p300sda.classifiers.methods import METHODS
from p300sda.regularization.elastic_net.rules import RULES
from p300sda.report import methods_paragraph
from p300sda.report.paragraph import classifiers, evaluation
from p300sda.study.pipeline import Evaluation, Spelling
from tests.report.invented import invent, pipeline_settings


def described(results=None, **settings):
    pipeline = pipeline_settings(**settings)
    results = results or invent(methods=[method["name"] for method in pipeline["methods"]])
    results.index["pipeline"] = pipeline
    return methods_paragraph(results, "lab")


def test_every_choice_that_a_pipeline_offers_has_words():
    assert set(classifiers.ESTIMATORS) == {estimator for estimator, _ in METHODS.values()} | {"adaptive"}
    assert set(classifiers.SELECTIONS) == set(RULES)
    assert set(evaluation.SCHEMES) == set(get_args(Evaluation.model_fields["scheme"].annotation))
    assert set(evaluation.DECODERS) == set(get_args(Spelling.model_fields["decoder"].annotation))


def test_defaults():
    text = described()
    for fact in ("simulated EEG from 7 subjects", "0.1 to 12 Hz", "0 to 1000 ms", "320 features", "10 folds"):
        assert fact in text
    for untrue in ("re-referenced", "winsorised", "rejected", "Wilcoxon", "could not be", "None", "nan"):
        assert untrue not in text.replace("discriminant", "")


def test_each_setting_reaches_the_text():
    text = described(
        invent(methods=["gsda", "autosda"], failures=[("lab", "H", "missing"), ("lab", "A", "raised", "x")]),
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
    results = invent(methods=["autosda"], speller=False)
    results.recordings["arrived_as_epochs"] = True
    text = described(results)
    assert "not filtered again" in text
    assert "Butterworth" not in text
    assert "Letters" not in text


def test_what_one_method_alone_did_is_said_of_it_alone():
    from sklearn.linear_model import RidgeClassifier

    text = described(
        preprocessing={"causal": True},
        evaluation={"scheme": "chronological", "step": "runs"},
        speller={"language": "es", "idle": False},
        methods=[
            {"name": "few", "method": "sda", "best_channels": 4, "artefacts": {"winsorise_percent": 1}},
            {"name": "short", "method": "sda", "preprocessing": {"tmax_s": 0.6}, "channels": ["Cz", "Pz"]},
            ("mine", RidgeClassifier()),
        ],
    )
    for fact in (
        *("forward only", "each of 10 runs", '"es"', "4 channels [few]", "1% [few].", "tmax_s = 0.6 [short]"),
        *("Cz, Pz [short]", "(RidgeClassifier) [mine]", "P300 (250 to 500 ms at Fz"),
    ):
        assert fact in text
    for untrue in ("backward)", "Nothing was typed", "condition", "Welch", "overruled"):
        assert untrue not in text
