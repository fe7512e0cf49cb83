"""Channel x time maps of what a model picked up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.scorer import Scorer
from p300sda.study.validation.fitting import Trainer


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
