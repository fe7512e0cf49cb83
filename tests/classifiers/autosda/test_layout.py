import numpy as np
import pytest
from numpy.testing import assert_allclose

from p300sda import AutoSDA, InputError, fit_prior
from p300sda.classifiers import ShrinkageLDA
from tests.classifiers.erps import simulated

X, Y = simulated(400)
FLAT, RANDOM = X.reshape(400, -1), np.random.default_rng(0)
TABLES = {
    "shuffled columns": FLAT[:, RANDOM.permutation(80)],
    "a unit for each column": FLAT * 10 ** RANDOM.uniform(-2, 2, 80),
    "a prime number of columns": FLAT[:, :79],
    "independent columns": RANDOM.normal(size=(400, 60)) + 0.2 * Y[:, None],
    "one column that is no sample": np.c_[FLAT[:, :79], 4 * Y + RANDOM.normal(size=400)],
    "counts": RANDOM.poisson(0.3 + 0.2 * Y[:, None], (400, 24)),
    "one time": FLAT[:, :, None],
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gets_shrinkage_lda(name):
    table = TABLES[name]
    model = AutoSDA().fit(table, Y)
    assert model.layout_ is None
    assert_allclose(model.decision_function(table), ShrinkageLDA().fit(table, Y).decision_function(table))


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X / X.std(axis=0),
        lambda X: X * [[1], [1], [0], [1], [1]],
        lambda X: X - X.mean(axis=1, keepdims=True),
        lambda X: (
            X
            + 300 * (np.arange(400) % 22 == 0)[:, None, None] * np.random.default_rng(1).normal(size=X.shape)
        ),
    ],
    ids=["standardised", "a flat channel", "average reference", "artefacts"],
)
def test_flat_rows_of_eeg_keep_their_layout(change):
    assert AutoSDA().fit(change(X).reshape(400, -1), Y).layout_ == (5, 16)


def test_a_table_makes_no_prior():
    with pytest.raises(InputError, match="look like a table"):
        fit_prior([(TABLES["shuffled columns"], Y)])
