"""Channel x time maps: what the classes look like, and what a model picked up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.sda.divergence import kl_divergence
from p300sda.study.validation.fitting import Trainer


def class_maps(trainer: Trainer) -> dict[str, Floats]:
    whole, shape = trainer.whole, trainer.whole.trial_shape
    variances = np.stack([whole.all_trials[whole.labels == label].var(axis=0) for label in (0, 1)])
    return {
        "erp": whole.class_means.reshape(2, *shape),
        "erp_sem": np.sqrt(variances / np.maximum(whole.counts - 1, 1)[:, None]).reshape(2, *shape),
        "divergence": kl_divergence(whole).reshape(shape),
    }


def model_maps(trainer: Trainer, scorers: Sequence[Any]) -> dict[str, Floats]:
    """The folds' mean weights, how often each was kept, and the activation pattern, in one array.

    Weights also cancel noise, so they do not show where the response is. The pattern, each feature's
    covariance with the score (Haufe et al. 2014), does.
    """
    if not all(isinstance(scorer, Scorer) for scorer in scorers):
        return {}
    whole = trainer.whole
    by_fold = np.concatenate([scorer.coef for scorer in scorers])
    weights = by_fold.mean(axis=0)
    scores = whole.all_trials @ weights
    pattern = (scores - scores.mean()) @ whole.all_trials / (whole.n * (scores.std() or 1))
    return {"maps": np.stack([weights, (by_fold != 0).mean(axis=0), pattern]).reshape(3, *whole.trial_shape)}
