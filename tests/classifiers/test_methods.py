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


def test_compiling_ahead_reaches_every_kernel_without_scikit_learn():
    script = """
import sys
from p300sda.classifiers import methods, passes
from p300sda.regularization.elastic_net.lars_kernel import advance
methods._run_each_kernel()
assert all(each.signatures for each in (advance, *vars(passes).values()) if hasattr(each, "signatures"))
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
