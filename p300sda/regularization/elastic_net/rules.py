"""The rules that choose an elastic net's parameters."""

from collections.abc import Callable

from p300sda.regularization.elastic_net import balancing, cross_validation, hypersurface, information
from p300sda.regularization.elastic_net.problem import Problem, Solution

RULES: dict[str, Callable[[Problem], Solution]] = {
    "l-hypersurface": hypersurface.least_residual,
    "balancing": balancing.balancing,
    "icomp": information.icomp,
    "gcv": information.gcv,
    "evidence": information.evidence,
    "corner": hypersurface.corner,
    "cv": cross_validation.cross_validation,
}
