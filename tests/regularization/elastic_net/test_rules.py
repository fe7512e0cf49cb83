from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from p300sda.regularization.elastic_net import hypersurface, information
from p300sda.regularization.elastic_net.gram import Gram
from p300sda.regularization.elastic_net.problem import Problem
from p300sda.regularization.elastic_net.rules import RULES
from p300sda.regularization.elastic_net.warm_start import point_at

SEEDS = range(6)


def regression(seed, n=200, p=30, signal=0.6, **limits):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    X += 0.7 * np.roll(X, 1, axis=1)
    t = X[:, :6] @ rng.normal(size=6) * signal + rng.normal(size=n)
    X, t = X - X.mean(axis=0), (t - t.mean()) / t.std()
    X /= np.linalg.norm(X, axis=0)
    d1, d2 = np.exp(0.3 * rng.normal(size=(2, p)))
    return X, t, Problem(Gram(X.T @ X), X.T @ t, n, d1, d2, **limits)


def measure(X, t, problem, b, lambda2):
    """psi1, psi2, RSS and df, from their definitions."""
    gram = X[:, b != 0].T @ X[:, b != 0]
    df = np.trace(np.linalg.solve(gram + lambda2 * np.diag(problem.l2_weights[b != 0]), gram))
    return np.abs(b) @ problem.l1_weights, b**2 @ problem.l2_weights, np.sum((t - X @ b) ** 2), df


def every_knot(problem, grid):
    return [(lambda2, b) for lambda2 in grid for b in problem.path(lambda2).coefs[1:]]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("bound", [1, 8, 20, 1000])
@pytest.mark.parametrize("long", [0, 400], ids=["begun late", "traced whole"])
def test_skipping_paths_does_not_change_the_authors_rule(seed, bound, long, monkeypatch):
    monkeypatch.setattr(hypersurface, "_LONG", long)
    X, t, problem = regression(seed, l1_bound=bound)
    knots = every_knot(problem, np.logspace(0, -6, 10))
    lambda2, b = min(knots, key=lambda knot: np.sum((t - (1 + knot[0]) * X @ knot[1]) ** 2))
    solution = RULES["l-hypersurface"](problem)
    assert_allclose(solution.coef * (1 + solution.at("lambda2")), b * (1 + lambda2), atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_begun_late_is_the_end_of_the_whole_path(seed):
    *_, problem = regression(seed)
    whole, nearby = problem.path(0.01), problem.path(0.03)
    l1, weights = whole.l1[9:11].mean(), (0.01 * problem.l2_weights, problem.l1_weights)
    start = point_at(problem.gram.rows, problem.correlation, *weights, l1, np.sign(nearby.coefs[12]))
    late = problem.path(0.01, start=start)
    assert late.l1[0] == pytest.approx(l1)
    for name in ("coefs", "lambda1", "l2", "fit", "df", "trace_inverse", "log_det", "log_weights"):
        assert_allclose(getattr(late, name)[1:], getattr(whole, name)[10:], atol=1e-9, err_msg=name)


@pytest.mark.parametrize("seed", range(3))
def test_gcv_finds_the_minimum_of_an_exhaustive_search(seed):
    X, t, problem = regression(seed, n=400, p=120)

    def score(knot):
        *_, rss, df = measure(X, t, problem, knot[1], knot[0])
        return rss / (len(t) - df - 1) ** 2

    solution, knots = RULES["gcv"](problem), every_knot(problem, information.GRID)
    assert score((solution.at("lambda2"), solution.coef)) == pytest.approx(min(map(score, knots)), rel=1e-3)
    assert len(solution.surface.rss) < len(knots)


def test_icomp_without_an_l1_term_is_the_papers_equation():
    X, t, problem = regression(0)
    alpha, variance, m = 0.4, 0.7, X.shape[1]
    path = replace(problem, l2_weights=np.ones(m)).path(alpha**2)
    inverse = np.linalg.inv(X.T @ X + alpha**2 * np.eye(m))
    hat, v = X @ inverse @ X.T, np.linalg.eigvalsh(inverse)
    c1 = m / 2 * np.log(v.mean() / np.prod(v) ** (1 / m))
    equation_2_3 = np.sum((hat @ t - t) ** 2) / variance + 2 * np.trace(hat) + 2 * c1
    intercept = 2
    assert information.icomp_along(path, len(t), variance)[-1] == pytest.approx(equation_2_3 + intercept)


def test_evidence_without_an_l1_term_is_the_gaussian_marginal_likelihood():
    X, t, problem = regression(0, n=40, p=8)
    basis = np.linalg.svd(np.ones((1, len(t))))[2][1:]  # the n - 1 dimensions that centring leaves

    def deviance(lambda2):
        shape = basis @ (np.eye(len(t)) + X / (lambda2 * problem.l2_weights) @ X.T) @ basis.T
        variance = basis @ t @ np.linalg.solve(shape, basis @ t) / len(basis)
        return -2 * multivariate_normal(cov=variance * shape).logpdf(basis @ t)

    low, high = (information.evidence_along(problem.path(lambda2), len(t))[-1] for lambda2 in (0.01, 2.0))
    assert low - high == pytest.approx(deviance(0.01) - deviance(2.0))


@pytest.mark.parametrize("bound", [10, np.inf])
def test_balancing_equations_hold(bound):
    imbalances = []
    for seed in range(12):
        X, t, problem = regression(seed, l1_bound=bound)
        solution = RULES["balancing"](problem)
        lambda1, lambda2 = solution.at("lambda1"), solution.at("lambda2")
        psi1, psi2, rss, df = measure(X, t, problem, solution.coef, lambda2)
        gamma = (len(t) - 1 - df) / df
        if bound == np.inf:
            gamma *= 1.5
            assert lambda1 * psi1 == pytest.approx(lambda2 * psi2, rel=1e-8)
        imbalances.append(abs(np.log(gamma * lambda2 * psi2 / rss)))
        assert (
            imbalances[-1] < 1 / df
        )  # where the root falls in a jump of df, it is off by less than that jump
    assert np.median(imbalances) < 1e-3


@pytest.mark.parametrize("bound", [10, np.inf])
def test_balancing_hands_over_to_gcv_where_it_would_diverge(bound):
    *_, problem = regression(0, l1_bound=bound)
    weak = replace(problem, correlation=0.05 * problem.correlation)
    solution = RULES["balancing"](weak)
    assert (solution.fell_back, solution.surface.rule) == (True, "gcv")
    assert solution.coef.any()


@pytest.mark.parametrize("seed", SEEDS)
def test_corner_against_a_brute_force_search(seed):
    X, t, problem = regression(seed)
    knots = every_knot(problem, np.logspace(1, -4, 6))
    points = np.array([measure(X, t, problem, b, lambda2)[:3] for lambda2, b in knots])
    counted = np.flatnonzero(len(t) - points[:, 2] >= (len(t) - points[:, 2].min()) / 2)
    logs = np.log(points[counted])
    nearest = counted[np.argmin(np.sum(((logs - logs.min(axis=0)) / np.ptp(logs, axis=0)) ** 2, axis=1))]
    assert_allclose(RULES["corner"](problem).coef, knots[nearest][1], atol=1e-9)


@pytest.mark.parametrize("rule", sorted(set(RULES) - {"cv"}))
def test_the_surface_describes_the_returned_weights(rule):
    X, t, problem = regression(1, l1_bound=30)
    solution = RULES[rule](problem)
    expected = measure(X, t, problem, solution.coef, solution.at("lambda2"))
    assert_allclose(
        [solution.at("l1"), solution.at("l2"), solution.at("rss"), solution.at("df") - 1], expected
    )
