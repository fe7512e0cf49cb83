"""What `solve_tikhonov` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.regularization.tikhonov.arguments import Numbers

PerColumn = Any  # a float for a vector y, an array for a matrix


@dataclass(frozen=True, eq=False)
class TikhonovCurve:
    """The rule's criterion over the alphas that were searched. For y of shape (n, k), each is (points, k).

    Attributes
    ----------
    alpha : (points,) array
        Rising, evenly on a logarithmic axis. It is the same for all columns of y.
    criterion : (points,) array
        What the rule minimises.
    rss : (points,) array
        |Ax - y|^2.
    penalty : (points,) array
        |L(x - x0)|^2. Against `rss`, on logarithmic axes, it is the L-curve.

    Examples
    --------
    >>> from p300sda.regularization import solve_tikhonov
    >>> result = solve_tikhonov([[1, 0], [0, 0.1], [1, 1]], [1.0, 0.3, 2.9], sigma=0.1)
    >>> best = result.curve.alpha[result.curve.criterion.argmin()]
    >>> bool(0.9 < best / result.alpha < 1.1)
    True
    """

    alpha: Floats
    criterion: Floats
    rss: Floats
    penalty: Floats

    def __repr__(self) -> str:
        return f"<TikhonovCurve: {len(self.alpha)} alphas from {self.alpha[0]:.3g} to {self.alpha[-1]:.3g}>"


@dataclass(frozen=True, eq=False)
class TikhonovResult:
    """What `solve_tikhonov` found. For y of shape (n, k), every number and array gains a last axis of k.

    Attributes
    ----------
    x : (m,) array
        The solution.
    alpha : float
        The weight of the penalty.
    rule : str
        The rule that chose alpha, or "fixed".
    sigma : float
        The noise's standard deviation.
    sigma_estimated : bool
        Whether sigma was estimated from y.
    rss : float
        The residual sum of squares, |Ax - y|^2.
    df : float
        The effective number of parameters: the trace of the hat matrix. With the iterative method it is an
        estimate; with a fixed alpha too, it is NaN, as is a sigma that was not given.
    notes : tuple of str
        What to doubt in this solution.
    curve : TikhonovCurve or None
        The rule's criterion against alpha, worked out when first asked for. None for a fixed alpha.
    alpha_interval : (2,) array or None
        With `bootstrap`, the central 95% of the repeats' alphas.
    x_change : float or None
        With `bootstrap`, the greater of |x(end) - x| / |x| at that interval's two ends.

    Examples
    --------
    >>> from p300sda.regularization import solve_tikhonov
    >>> solve_tikhonov([[1, 0], [0, 1], [1, 1]], [1.0, 2.1, 2.9], sigma=0.1).x.round(1)
    array([0.9, 2. ])
    """

    x: Numbers
    alpha: PerColumn
    rule: str
    sigma: PerColumn
    sigma_estimated: bool
    rss: PerColumn
    df: PerColumn
    notes: tuple[str, ...]
    alpha_interval: Floats | None = None
    x_change: PerColumn = None
    _trace_curve: Callable[[], TikhonovCurve] | None = field(default=None, repr=False)

    @cached_property
    def curve(self) -> TikhonovCurve | None:
        """The rule's criterion against alpha. For many columns it is large, so it waits until asked for."""
        return self._trace_curve() if self._trace_curve else None

    def __repr__(self) -> str:
        alpha, sigma, df = (f"{np.median(value):.3g}" for value in (self.alpha, self.sigma, self.df))
        medians = "medians: " * (self.x.ndim > 1)
        figures = f"{medians}alpha {alpha} ({self.rule}), sigma {sigma}, df {df}"
        return f"<TikhonovResult: x of shape {self.x.shape}; {figures}>"
