import numpy as np
import pytest
from scipy.integrate import quad

from p300sda.regularization.tikhonov.phillips import phillips_problem, run_experiment


@pytest.fixture(scope="module")
def experiment():
    return run_experiment(np.full(1000, 0.01))


def test_matrix_has_the_reference_values():
    A, x = phillips_problem(64)
    assert A[0, [0, 1, 16]] == pytest.approx([0.3743983807584, 0.3708071807791, 3.008096207869e-4], rel=1e-9)
    assert np.linalg.cond(A) == pytest.approx(4.394815e5, rel=1e-6)
    assert np.linalg.norm(x) == pytest.approx(2.99839525282, rel=1e-11)


def test_another_size_matches_quadrature():
    def integrand(u, distance):
        return (1 - abs(u)) * (1 + np.cos(np.pi * (u + distance) / 3)) * (abs(u + distance) < 3)

    expected = [quad(integrand, -1, 1, args=(distance,), points=[0])[0] for distance in range(12)]
    assert phillips_problem(12)[0][0] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("assumed", "medians", "tolerance"),
    [  # (alpha, error) of the discrepancy principle, CL and ICOMP, from an independent replication
        ("known", [(0.279, 0.033), (0.133, 0.053), (0.226, 0.032)], 0.04),
        ("sigma x 1.5", [(0.501, 0.040), (0.182, 0.038), (0.282, 0.031)], 0.04),
        ("variance x 0.5", [(0.003, 4.2), (0.0012, 11), (0.186, 0.037)], 0.1),
        ("sigma x 0.5", [(5e-4, 26), (3e-5, 304), (0.140, 0.050)], 0.2),
    ],
)
def test_medians(experiment, assumed, medians, tolerance):
    for rule, expected in zip(["discrepancy", "cl", "icomp"], medians, strict=True):
        choices = experiment.chosen[assumed, rule]
        assert np.median([choices.alpha, choices.error], axis=1) == pytest.approx(expected, rel=tolerance)
        assert (choices.error >= experiment.best.error * (1 - 1e-9)).all()


def test_only_icomp_survives_a_halved_variance(experiment):
    error = {
        rule: np.median(c.error)
        for (noise, rule), c in experiment.chosen.items()
        if noise == "variance x 0.5"
    }
    assert error["icomp"] < 0.042
    assert error["cl"] > 1
    assert error["discrepancy"] > 1
