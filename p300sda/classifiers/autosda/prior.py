"""What other subjects tell about a new one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.scorer import Scorer
from p300sda.errors import InputError


@dataclass(frozen=True, eq=False)
class Prior:
    """The AutoSDA fits of some subjects. It holds none of their trials."""

    responses: Floats  # (subjects, channels, times), each whitened by its own noise, so without unit
    coefs: Floats  # (subjects, features)
    intercepts: Floats

    @property
    def trial_shape(self) -> tuple[int, ...]:
        return self.responses.shape[1:]

    @property
    def scorer(self) -> Scorer:
        """The subjects' mean model, for one who has no calibration. Its trials must be in their unit."""
        return Scorer(self.coefs.mean(axis=0, keepdims=True), self.intercepts.mean(keepdims=True))


def join_priors(subjects: Sequence[Prior]) -> Prior:
    if not subjects:
        raise InputError("a prior needs at least one other subject")
    if len(shapes := {subject.trial_shape for subject in subjects}) > 1:
        raise InputError(
            f"a prior's subjects need the same channels and times; their trials have shapes {sorted(shapes)}"
        )
    return Prior(
        np.concatenate([subject.responses for subject in subjects]),
        np.concatenate([subject.coefs for subject in subjects]),
        np.concatenate([subject.intercepts for subject in subjects]),
    )
