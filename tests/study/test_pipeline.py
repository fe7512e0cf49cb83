import pytest

from p300sda import InputError, load_pipeline
from p300sda.cli import _OPTIONS
from p300sda.study import Pipeline
from p300sda.study.pipeline import BUILT_IN
from tests.study.conftest import quick, run


@pytest.mark.parametrize("name", sorted(path.stem for path in BUILT_IN.glob("*.yaml")))
def test_built_in_pipelines_load_and_are_in_the_help(name):
    assert load_pipeline(name).name == name
    assert name in _OPTIONS["--pipeline"]["help"]


def test_the_default_file_states_the_defaults():
    default = load_pipeline("default")
    assert default == Pipeline(name="default", description=default.description)
    assert [method.method for method in default.methods] == ["autosda"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method: [sda]", 'Did you mean "methods"'),
        ("methods: [gsda_stp]", 'Did you mean "gsda_stop"'),
        ("methods: []", "methods"),
        ("methods: [sda, sda]", "listed twice"),
        ("methods: [{name: ../x, method: sda}]", "name"),
        ("methods: [{method: sda, prior: others}]", "takes no prior"),
        ("evaluation: {folds: 1}", "folds"),
        ("evaluation: {scheme: subjects, learning_curve: [10]}", "within a subject"),
        ("preprocessing: {reject_uv: 100}", '"reject_uv" belongs under "artefacts"'),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_pipeline(path)


def test_one_method_needs_no_brackets(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("methods: sda")
    assert [method.name for method in load_pipeline(path).methods] == ["sda"]


@pytest.mark.parametrize(
    ("parameters", "message"), [({"stp": 1}, 'no parameter "stp"'), ({"stop": -1}, "stop")]
)
def test_a_bad_parameter_is_refused_once(simulated, tmp_path, parameters, message):
    with pytest.raises(InputError, match=message):
        run(simulated, tmp_path, quick(methods=[{"method": "gsda", "parameters": parameters}]))


def test_parameters_reach_the_estimator(simulated, tmp_path):
    pipeline = quick(methods=[{"name": "five", "method": "gsda", "parameters": {"max_features": 5}}])
    assert set(run(simulated, tmp_path, pipeline, "sim01").folds["features"]) == {5}
