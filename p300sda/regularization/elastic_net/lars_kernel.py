"""The compiled steps of LARS-EN. `lars.py` states the problem and drives them.

With M the penalised Gram matrix and A the active set, one array `factor` of |A| rows holds everything:
R in the active columns, where R'R = inverse(M[A, A]), and R M[A, j] in each inactive column j. Adding a
feature appends a row and dropping one reflects a row away, so no step solves a triangular system, and the
diagonal and determinant of inverse(M) follow from that one row.
"""

from typing import cast

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.jit import kernel, part_of_kernel

# Rows of `state`. SLOPE is the change per unit of level: of the weight if active, else of the correlation.
COEF, CORRELATION, SLOPE, SIGN, INVERSE_DIAGONAL, COLLINEAR, REACH = range(7)
# A feature's column of `factor` and its product with `factor`; the same for the feature expected next.
COLUMN, ROW, NEXT_COLUMN, NEXT_ROW = range(7, 11)
# Columns of `knots`. The last five describe the active set of the segment that ends at the knot.
LEVEL, L1, L2, FIT, SIZE, DF, TRACE_INVERSE, LOG_DET, LOG_WEIGHTS = range(9)
# Why `advance` returned
FULL, NEEDS_ROW, L1_BOUND, FEATURE_LIMIT, PATH_END = range(5)

# Tolerances are relative, so the path is the same in any unit.
_COLLINEAR = 1e-11  # share of a column's squared length that must lie outside the active span
_TIED = 1e-11
# A function that is passed a plain integer constant is compiled once more, for that value.
_NONE, _FIRST = cast(int, np.int64(-1)), cast(int, np.int64(0))


@kernel
def advance(
    gram_rows: Floats,
    slots: Integers,
    target_correlation: Floats,
    d1: Floats,
    d2: Floats,
    lambda2: float,
    l1_bound: float,
    max_features: int,
    state: Floats,
    factor: Floats,
    now: Floats,
    knots: Floats,
    coefs: Floats,
    count: int,
) -> tuple[int, int]:
    """Follow the path from the point `now`, filling `knots` and `coefs` from row `count`.

    Returns the new count and the reason. After FULL or NEEDS_ROW, a further call carries on.
    """
    coef, correlation, slope, sign = state[COEF], state[CORRELATION], state[SLOPE], state[SIGN]
    expected = _NONE
    while count < len(knots):
        feature, step, l1_rate = _next_event(state, d1, now[LEVEL])
        size, ending = int(now[SIZE]), FULL
        if step >= now[LEVEL] * (1 - _TIED):
            step, ending = now[LEVEL], PATH_END
        if now[L1] + step * l1_rate >= l1_bound:
            step, ending = (l1_bound - now[L1]) / l1_rate, L1_BOUND
        entering = ending == FULL and sign[feature] == 0
        pivot = 0.0
        if ending == FULL:
            if slots[feature] < 0:
                return count, NEEDS_ROW
            if entering:
                diagonal = gram_rows[slots[feature], feature] + lambda2 * d2[feature]
                pivot = diagonal - _take_column(factor, size, feature, state[COLUMN])
                if pivot <= _COLLINEAR * diagonal:
                    state[COLLINEAR, feature] = 1
                    continue
                if size == max_features:
                    ending = FEATURE_LIMIT
                elif size == len(factor):
                    return count, FULL

        for j in range(len(coef)):
            move = step * slope[j]
            coef[j] += move if sign[j] != 0 else 0.0
            correlation[j] -= move if sign[j] == 0 else 0.0
        now[LEVEL] -= step
        if ending == FULL and not entering:
            coef[feature] = 0.0
        if step > 0:
            measure(state, target_correlation, d1, d2, lambda2, now)
            for j in range(len(now)):
                knots[count, j] = now[j]
            for j in range(len(coef)):
                coefs[count, j] = coef[j]
            count += 1
        if ending != FULL:
            return count, ending

        if entering:
            expected = _prepare_row(state, factor, size, feature, expected)
            _add(state, factor, size, feature, pivot, gram_rows[slots[feature]], d1[feature])
        else:
            expected = _NONE
            pivot = _drop(state, factor, size, feature, gram_rows[slots[feature]], d1[feature], now[LEVEL])
        change = 1.0 if entering else -1.0
        now[SIZE] += change
        now[LOG_DET] += change * np.log(pivot)
        now[LOG_WEIGHTS] += change * np.log(d2[feature])
    return count, FULL


@part_of_kernel
def _next_event(state: Floats, d1: Floats, level: float) -> tuple[int, float, float]:
    """The feature that next enters or leaves, the fall in level until then, and the l1 norm's growth rate."""
    coef, correlation, slope, sign = state[COEF], state[CORRELATION], state[SLOPE], state[SIGN]
    collinear, reach = state[COLLINEAR], state[REACH]
    l1_rate = 0.0
    for j in range(len(coef)):
        # The bound that a correlation meets first is on the side where it would end up at level 0.
        side = 1.0 if correlation[j] - level * slope[j] > 0 else -1.0
        active = sign[j] != 0
        gap = sign[j] * coef[j] if active else level * d1[j] - side * correlation[j]
        rate = -sign[j] * slope[j] if active else d1[j] - side * slope[j]
        least_rate = 0.0 if active else _TIED * d1[j]
        distance = (gap if gap > 0 else 0.0) / rate
        reach[j] = distance if (rate > least_rate) & (collinear[j] == 0) else np.inf
        l1_rate += d1[j] * sign[j] * slope[j]
    first = _least(reach)
    return first, reach[first] if reach[first] > _TIED * level else 0.0, l1_rate


@part_of_kernel
def _least(values: Floats) -> int:
    first, least = 0, np.inf
    for j in range(len(values)):
        if values[j] < least:
            first, least = j, values[j]
    return first


@kernel
def measure(
    state: Floats, target_correlation: Floats, d1: Floats, d2: Floats, lambda2: float, now: Floats
) -> None:
    coef, inverse_diagonal = state[COEF], state[INVERSE_DIAGONAL]
    l1 = l2 = fit = trace = weighted_trace = 0.0
    for j in range(len(coef)):
        l1 += d1[j] * abs(coef[j])
        l2 += d2[j] * coef[j] * coef[j]
        fit += target_correlation[j] * coef[j]
        trace += inverse_diagonal[j]
        weighted_trace += d2[j] * inverse_diagonal[j]
    now[L1], now[L2], now[FIT], now[TRACE_INVERSE] = l1, l2, fit, trace
    now[DF] = now[SIZE] - lambda2 * weighted_trace


@part_of_kernel
def _prepare_row(state: Floats, factor: Floats, size: int, feature: int, expected: int) -> int:
    """Set ROW to COLUMN @ factor. Returns the runner-up, if its product was computed alongside."""
    row, next_row, reach = state[ROW], state[NEXT_ROW], state[REACH]
    if feature == expected:
        for j in range(len(row)):
            row[j] = next_row[j]
        _project(state, factor, size - 1, size)
        return _NONE
    reach[feature] = np.inf
    runner_up = _least(reach)
    _take_column(factor, size, runner_up, state[NEXT_COLUMN])
    for j in range(len(row)):
        row[j] = next_row[j] = 0.0
    _project(state, factor, _FIRST, size)
    next_row[feature] = 0.0  # `_add` clears that column
    return runner_up


@part_of_kernel
def _add(
    state: Floats, factor: Floats, size: int, feature: int, pivot: float, gram_row: Floats, weight: float
) -> None:
    """Append the feature's row. `_prepare_row` has left what it needs in ROW."""
    slope, sign, inverse_diagonal, row = state[SLOPE], state[SIGN], state[INVERSE_DIAGONAL], state[ROW]
    for i in range(size):
        factor[i, feature] = 0.0
    scale = 1 / np.sqrt(pivot)
    sign[feature] = 1.0 if state[CORRELATION, feature] > 0 else -1.0
    gain = (weight * sign[feature] - slope[feature]) * scale
    slope[feature], row[feature] = 0.0, -1.0
    new_row = factor[size]
    for j in range(len(row)):
        value = ((gram_row[j] if sign[j] == 0 else 0.0) - row[j]) * scale
        new_row[j] = value
        slope[j] += gain * value
        inverse_diagonal[j] += value * value * abs(sign[j])


@part_of_kernel
def _drop(
    state: Floats, factor: Floats, size: int, feature: int, gram_row: Floats, weight: float, level: float
) -> float:
    """Reflect all of the feature's column into the last row, and discard that row. Returns its pivot."""
    slope, sign, inverse_diagonal = state[SLOPE], state[SIGN], state[INVERSE_DIAGONAL]
    row, column, active_gram = state[ROW], state[COLUMN], state[REACH]
    length = np.sqrt(_take_column(factor, size, feature, column))
    for i in range(size):
        column[i], state[NEXT_COLUMN, i] = column[i] / length, 0.0
    for j in range(len(row)):
        row[j] = state[NEXT_ROW, j] = 0.0
    _project(state, factor, _FIRST, size)
    gain, bound = slope[feature] / length, weight * sign[feature]
    sign[feature] = 0.0
    last = factor[size - 1]
    side, damping = 1.0 if column[size - 1] >= 0 else -1.0, 1 / (1 + abs(column[size - 1]))
    for j in range(len(row)):
        slope[j] -= gain * row[j]
        inverse_diagonal[j] = (inverse_diagonal[j] - row[j] * row[j]) * abs(sign[j])
        row[j] = (row[j] + side * last[j]) * damping
        active_gram[j] = gram_row[j] * abs(sign[j])
        state[COLLINEAR, j] = 0.0
    for i in range(size - 1):
        kept, share, projection = factor[i], column[i], 0.0
        for j in range(len(row)):
            value = kept[j] - share * row[j]
            kept[j] = value
            projection += value * active_gram[j]
        kept[feature] = projection
    slope[feature], state[CORRELATION, feature] = bound - gain / length, bound * level
    return 1 / (length * length)


@part_of_kernel
def _take_column(factor: Floats, size: int, feature: int, out: Floats) -> float:
    """Copy a column, and return its squared length."""
    total = 0.0
    for i in range(size):
        out[i] = factor[i, feature]
        total += out[i] * out[i]
    return total


@part_of_kernel
def _project(state: Floats, factor: Floats, start: int, size: int) -> None:
    """Add COLUMN @ factor to ROW, and NEXT_COLUMN @ factor to NEXT_ROW, over the rows from `start`.

    Reading `factor` is what takes the time, so the second product is nearly free.
    """
    u, v, first, second = state[COLUMN], state[NEXT_COLUMN], state[ROW], state[NEXT_ROW]
    end_of_fours = size - (size - start) % 4
    for i in range(start, end_of_fours, 4):
        u0, u1, u2, u3 = u[i], u[i + 1], u[i + 2], u[i + 3]
        v0, v1, v2, v3 = v[i], v[i + 1], v[i + 2], v[i + 3]
        for j in range(len(first)):
            a, b, c, d = factor[i, j], factor[i + 1, j], factor[i + 2, j], factor[i + 3, j]
            first[j] += u0 * a + u1 * b + u2 * c + u3 * d
            second[j] += v0 * a + v1 * b + v2 * c + v3 * d
    for i in range(end_of_fours, size):
        u0, v0 = u[i], v[i]
        for j in range(len(first)):
            first[j] += u0 * factor[i, j]
            second[j] += v0 * factor[i, j]
