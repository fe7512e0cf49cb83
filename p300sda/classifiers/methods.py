"""The methods that a pipeline can name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from p300sda import classifiers

if TYPE_CHECKING:
    from p300sda.classifiers.base import Classifier
    from p300sda.classifiers.scorer import Scorer
    from p300sda.classifiers.training import TrainingSet

# Estimators are named, not imported, so that settings can be checked without loading scikit-learn.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "autosda": ("AutoSDA", {}),
    # Table 1 of Peterson and Spies (2019)
    "sda": ("SDA", {"selection": "l-hypersurface", "stop": 64}),
    "gsda": ("GSDA", {"selection": "l-hypersurface", "stop": 64}),
    "gsda_bm": ("GSDA", {"selection": "balancing", "stop": 64}),
    "gsda_bmstop": ("GSDA", {"selection": "balancing", "stop": "ols"}),
    "gsda_stop": ("GSDA", {"selection": "l-hypersurface", "stop": "ols"}),
    # Rules that choose both penalties
    "gsda_icomp": ("GSDA", {"selection": "icomp", "stop": None}),
    "gsda_gcv": ("GSDA", {"selection": "gcv", "stop": None}),
    "gsda_balancing": ("GSDA", {"selection": "balancing", "stop": None}),
    "gsda_corner": ("GSDA", {"selection": "corner", "stop": None}),
    "gsda_evidence": ("GSDA", {"selection": "evidence", "stop": None}),
    "gsda_cv": ("GSDA", {"selection": "cv", "stop": None}),
    # Baselines
    "shrinkage_lda": ("ShrinkageLDA", {}),
    "bayesian_lda": ("BayesianLDA", {}),
    "stepwise_lda": ("StepwiseLDA", {}),
    "toeplitz_lda": ("ToeplitzLDA", {}),
    "xdawn_tangent": ("XdawnTangent", {}),
}


def make_method(name: str, **overrides: Any) -> Classifier:
    """A new, unfitted estimator."""
    estimator, parameters = METHODS[name]
    return getattr(classifiers, estimator)(**parameters | overrides)


@dataclass(frozen=True, eq=False)
class MethodFit:
    scorer: Scorer
    columns: dict[str, float | str]  # what the fit chose, for a table of folds
    surface: Any = None  # of the rule's criterion, for SDA and GSDA


def fit_method(name: str, training: TrainingSet, **overrides: Any) -> MethodFit:
    """Fit on two classes. The default method needs no estimator, and so no import of scikit-learn."""
    if name == "autosda":
        from p300sda.classifiers.autosda.fit import fit_autosda

        scorer = fit_autosda(training, **overrides).scorer
        return MethodFit(scorer, {"features": scorer.features})
    model = make_method(name, **overrides).fit_on(training)
    return MethodFit(model.scorer_, model.summary(), getattr(model, "surface_", None))


def parameters_of(name: str) -> set[str]:
    """Those that a pipeline may set. A prior is not one of them: the study makes it."""
    return set() if name == "autosda" else set(make_method(name).get_params())
