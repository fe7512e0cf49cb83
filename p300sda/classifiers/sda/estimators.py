"""Sparse discriminant analysis (Clemmensen et al. 2011) and its generalized form (Peterson et al. 2017)."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from p300sda.arrays import Floats
from p300sda.classifiers.base import Classifier
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.sda.divergence import kl_divergence, penalty_weights
from p300sda.classifiers.sda.regression import best_scores, standardised
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError
from p300sda.regularization.elastic_net.problem import Problem, Solution
from p300sda.regularization.elastic_net.rules import RULES

_OLS_SHARE = 0.1
_INNER_FOLDS = 5
_MAX_ALTERNATIONS = 30
_SCORE_TOLERANCE = 1e-4
_ROUNDING = 1e-12


class SDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Classifier):
    """Regresses class scores t on the features X, centred and scaled to unit length:

        minimise  |t - Xb|^2 + lambda2 * sum(d2 * b^2)   subject to   sum(d1 * |b|) <= stop

    with d1 = d2 = 1, then applies LDA to Xb. K classes give K - 1 such directions.

    Parameters
    ----------
    selection : str
        The rule that chooses the penalties: "gcv", "icomp", "evidence", "cv", "corner", "balancing" or
        "l-hypersurface".
    stop : float, "ols" or None
        The bound above. "ols" is a tenth of the least-squares solution's l1 norm. None leaves it to the
        rule, but "l-hypersurface" cannot choose a stop, and reads None as "ols".
    max_features : int, optional
        A further stop, on the number of features in each direction.
    lambda2 : float, optional
        A fixed value, in place of the rule's choice.

    Attributes
    ----------
    coef_, intercept_ : array
        The decision function, in X's units. With two classes it gives log-odds.
    beta_ : array, (directions, features)
        (1 + lambda2) * b.
    lambda1_, lambda2_, stop_, df_ : float
        The chosen penalties, sum(d1 * |b|) there, and the degrees of freedom. With more than two classes
        these, `ended_` and `surface_` are lists, with an entry for each direction.
    ended_ : str
        Why the path ended: "l1 bound", "feature limit", "path end" or "criterion".
    surface_ : Surface
        The rule's criterion at every knot that it visited.
    converged_ : bool
        False if the rule had no solution and GCV stood in, of which the fit warns.
    l1_weights_, l2_weights_ : array, (features,)
        d1 and d2.

    Examples
    --------
    >>> import p300sda
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> model = p300sda.SDA(max_features=20).fit(trials.data, trials.flashes["label"])
    >>> model.transform(trials.data).shape
    (360, 1)
    """

    binary_only = False

    def __init__(
        self,
        selection: str = "gcv",
        stop: float | Literal["ols"] | None = None,
        *,
        max_features: int | None = None,
        lambda2: float | None = None,
    ) -> None:
        self.selection = selection
        self.stop = stop
        self.max_features = max_features
        self.lambda2 = lambda2

    def transform(self, X: ArrayLike) -> Floats:
        """Project trials on the discriminant directions.

        Parameters
        ----------
        X : array or mne.Epochs
            As for `decision_function`.

        Returns
        -------
        array, (trials, directions)
        """
        trials = self._checked(X)
        return (trials.reshape(len(trials), -1) - self.mean_) @ self.scalings_

    def summary(self) -> dict[str, float | str]:
        """What the fit chose for its first direction.

        Returns
        -------
        dict
            Columns for a table of folds: the number of `features` kept, the penalties and the stop.
        """
        names = ("lambda1", "lambda2", "stop", "ended", "converged")
        return super().summary() | {name: np.ravel(getattr(self, f"{name}_"))[0].item() for name in names}

    def _weights(self, training: TrainingSet) -> tuple[Floats, Floats]:
        """d1 and d2 of the features that vary."""
        ones = np.ones(len(standardised(training).varying))
        return ones, ones

    def _learn(self, training: TrainingSet) -> Scorer:
        self._check_parameters()
        features = standardised(training)
        scores = np.empty((0, len(training.classes)))
        fits: list[Solution] = []
        while len(scores) < len(training.classes) - 1:
            start = best_scores(features.class_sums, training.counts, scores)
            if np.abs(start @ features.class_sums).max() <= _ROUNDING * np.sqrt(training.n):
                break
            direction_scores, solution = self._alternate(training, start, scores)
            scores = np.vstack([scores, direction_scores])
            fits.append(solution)
        if not fits:
            raise InputError("the classes have the same mean in every feature, so nothing separates them")
        self.converged_ = not any(solution.fell_back for solution in fits)
        if not self.converged_:
            message = f'the "{self.selection}" rule has no solution for these trials, so GCV chose instead'
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

        beta = np.array([(1 + solution.at("lambda2")) * solution.coef for solution in fits])
        self._describe(training, fits, beta)
        return self._discriminate(training, beta)

    def _alternate(self, training: TrainingSet, scores: Floats, earlier: Floats) -> tuple[Floats, Solution]:
        """Fit weights to scores and scores to weights in turn. The last direction's scores are fixed."""
        class_sums, best = standardised(training).class_sums, None
        for _ in range(_MAX_ALTERNATIONS):
            solution = RULES[self.selection](self._problem(training, scores))
            # Each round chooses its penalties anew, so rounds can cycle: stop when RSS no longer falls.
            if best and solution.at("rss") >= best[1].at("rss"):
                break
            best = scores, solution
            if len(earlier) == len(scores) - 2:
                break
            scores = best_scores(class_sums @ solution.coef[:, None], training.counts, earlier)
            if abs(scores * best[0] @ training.counts) / training.n > 1 - _SCORE_TOLERANCE**2:
                break
        assert best is not None
        return best

    def _problem(self, training: TrainingSet, scores: Floats) -> Problem:
        features = standardised(training)
        correlation = scores @ features.class_sums
        if self.stop == "ols" or (self.stop is None and self.selection == "l-hypersurface"):
            bound = _OLS_SHARE * np.abs(features.gram.least_squares(correlation)).sum()
        else:
            bound = np.inf if self.stop is None else self.stop
        return Problem(
            features.gram,
            correlation,
            training.n,
            *self._weights(training),
            l1_bound=bound,
            max_features=self.max_features,
            lambda2=self.lambda2,
            holdouts=lambda: self._holdouts(training, scores),
        )

    def _holdouts(self, training: TrainingSet, scores: Floats) -> Iterator[tuple[Problem, Floats, Floats]]:
        """Each class is cut into consecutive blocks, since neighbouring flashes share noise."""
        if (folds := min(_INNER_FOLDS, training.counts.min())) < 2:
            raise InputError('selection="cv" needs at least two trials of each class')
        labels, fold_of = training.labels, np.empty(training.n, dtype=int)
        for label, count in enumerate(training.counts):
            fold_of[labels == label] = np.arange(count) * folds // count
        for fold in range(folds):
            part = training.subset(np.flatnonzero(fold_of != fold))
            centred = scores - scores @ part.counts / part.n
            part_scores = centred / np.sqrt(centred**2 @ part.counts / part.n)
            features = standardised(part)
            X = (training.X[fold_of == fold] - part.mean)[:, features.varying] / features.norms
            yield self._problem(part, part_scores), X, part_scores[labels[fold_of == fold]]

    def _describe(self, training: TrainingSet, fits: list[Solution], beta: Floats) -> None:
        features = standardised(training)

        def with_flat(values: Floats, fill: float) -> Floats:
            whole = np.full((*values.shape[:-1], training.all_trials.shape[1]), fill)
            whole[..., features.varying] = values
            return whole

        self.mean_ = training.mean
        self.beta_, self.scalings_ = with_flat(beta, 0.0), with_flat(beta / features.norms, 0.0).T
        self.l1_weights_, self.l2_weights_ = with_flat(np.array(self._weights(training)), np.inf)
        self._n_features_out = len(beta)

        def each(value: Callable[[Solution], Any]) -> Any:
            values = [value(solution) for solution in fits]
            return values[0] if len(training.classes) == 2 else values

        self.lambda1_ = each(lambda solution: solution.at("lambda1"))
        self.lambda2_ = each(lambda solution: solution.at("lambda2"))
        self.df_ = each(lambda solution: solution.at("df"))
        self.stop_ = each(lambda solution: solution.at("l1"))
        self.ended_ = each(lambda solution: solution.ended)
        self.surface_ = each(lambda solution: solution.surface)

    def _discriminate(self, training: TrainingSet, beta: Floats) -> Scorer:
        """LDA on the training trials' projections."""
        features, counts = standardised(training), training.counts
        means = features.class_sums @ beta.T / counts[:, None]
        total = beta @ features.gram.times(beta.T)
        # The floor keeps the log-odds finite where the classes do not overlap at all.
        within = total - (means.T * counts) @ means + np.sqrt(_ROUNDING) * np.diag(total.diagonal())
        slopes = np.linalg.solve(within / max(training.n - len(counts), 1), means.T).T
        coef = slopes @ self.scalings_.T
        intercept = np.log(counts / training.n) - (slopes * means).sum(axis=1) / 2 - coef @ training.mean
        if len(counts) == 2:
            return Scorer(np.diff(coef, axis=0), np.diff(intercept))
        return Scorer(coef, intercept)

    def _check_parameters(self) -> None:
        if self.selection not in RULES:
            raise InputError(f"selection must be one of {', '.join(RULES)}, not {self.selection!r}")
        if not (self.stop in (None, "ols") or (isinstance(self.stop, Real) and self.stop > 0)):
            raise InputError(f'stop must be a positive number, "ols" or None, not {self.stop!r}')
        if not (
            self.max_features is None or (isinstance(self.max_features, Integral) and self.max_features > 0)
        ):
            raise InputError(
                f"max_features must be a positive whole number or None, not {self.max_features!r}"
            )
        if not (self.lambda2 is None or (isinstance(self.lambda2, Real) and 0 <= self.lambda2 < np.inf)):
            raise InputError(f"lambda2 must be a number from 0 up or None, not {self.lambda2!r}")


class GSDA(SDA):
    """`SDA` with lighter penalties on the features whose class distributions differ more.

    Parameters
    ----------
    selection : str
        The rule that chooses the penalties: "gcv", "icomp", "evidence", "cv", "corner", "balancing" or
        "l-hypersurface".
    stop : float, "ols" or None
        The bound on the weighted l1 norm, as for `SDA`.
    max_features : int, optional
        A further stop, on the number of features in each direction.
    lambda2 : float, optional
        A fixed l2 penalty, in place of the rule's choice.

    Attributes
    ----------
    divergence_ : array, (features,)
        Each feature's symmetric Kullback-Leibler divergence, from which d1 and d2 follow. The other
        attributes are those of `SDA`.

    Examples
    --------
    >>> import p300sda
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> model = p300sda.GSDA("l-hypersurface", stop=5).fit(trials.data, trials.flashes["label"])
    >>> model.ended_
    'l1 bound'
    """

    def _weights(self, training: TrainingSet) -> tuple[Floats, Floats]:
        return penalty_weights(training)

    def _describe(self, training: TrainingSet, fits: list[Solution], beta: Floats) -> None:
        super()._describe(training, fits, beta)
        self.divergence_ = kl_divergence(training)
