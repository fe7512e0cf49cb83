import subprocess
import sys

from numpy.testing import assert_array_equal

from p300sda import AutoSDA
from p300sda.classifiers.methods import fit_method
from p300sda.classifiers.training import TrainingSet
from tests.classifiers.erps import simulated


def test_the_default_method_is_the_estimator():
    X, y = simulated()
    fit, model = fit_method("autosda", TrainingSet.of(X, y)), AutoSDA().fit(X, y)
    assert_array_equal(fit.scorer(X), model.decision_function(X))
    assert fit.columns == model.summary()


def test_the_default_method_needs_no_scikit_learn():
    script = """
import sys, numpy as np
from p300sda.classifiers.methods import fit_method
from p300sda.classifiers.training import TrainingSet
fit_method("autosda", TrainingSet.of(np.random.default_rng(0).normal(size=(40, 2, 3)), np.arange(40) % 2))
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_what_is_compiled_ahead_is_what_a_fit_needs():
    script = """
import numpy as np
from p300sda import GSDA, AutoSDA
from p300sda.classifiers import compiling, passes
from p300sda.regularization.elastic_net.lars_kernel import advance

def compiled():
    return [list(each.signatures) for each in (advance, *vars(passes).values()) if hasattr(each, "py_func")]

exec(compiling._RUN_THE_SOLVER)
compiling._run_the_passes()
ahead = compiled()
for model in GSDA(), AutoSDA():
    model.fit(np.random.default_rng(0).normal(size=(40, 2, 3)), np.arange(40) % 2)
assert compiled() == ahead
"""
    subprocess.run([sys.executable, "-c", script], check=True)
