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
# ROW is the product of one column of `factor` with `factor`. The rows from AHEAD hold four such products,
# made in advance, and PLACE says in which of them each feature's is, if any.
ROW, PLACE = 7, 8
AHEAD = cast(int, np.int64(9))  # a function that is passed a plain constant is compiled again for that value
STATE_ROWS = AHEAD + 4
# Columns of `knots`. The last five describe the active set of the segment that ends at the knot.
LEVEL, L1, L2, FIT, SIZE, DF, TRACE_INVERSE, LOG_DET, LOG_WEIGHTS = range(9)
# Why `advance` returned
FULL, NEEDS_ROW, L1_BOUND, FEATURE_LIMIT, PATH_END = range(5)

# Tolerances are relative, so the path is the same in any unit.
_COLLINEAR = 1e-11  # share of a column's squared length that must lie outside the active span
_TIED = 1e-11
_STALE = cast(int, np.int64(-1))  # of the rows that the products made in advance cover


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
    covered = _STALE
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
            if covered == _STALE or state[PLACE, feature] == 0:
                covered = _look_ahead(state, factor, size, feature)
            _complete_row(state, factor, covered, size, feature)
            if entering:
                diagonal = gram_rows[slots[feature], feature] + lambda2 * d2[feature]
                pivot = diagonal - state[ROW, feature]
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
            _add(state, factor, size, feature, pivot, gram_rows[slots[feature]], d1[feature])
        else:
            covered = _STALE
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
def _look_ahead(state: Floats, factor: Floats, size: int, feature: int) -> int:
    """Multiply `factor` by the feature's column, and by those of the three that are due after it.

    Reading `factor` is what takes the time, and the four are nearly always the next to move. Returns how many
    rows the products cover.
    """
    reach, place = state[REACH], state[PLACE]
    for j in range(len(place)):
        place[j] = 0.0
    first = _foresee(state, feature, AHEAD)
    second = _foresee(state, _least(reach), AHEAD + 1)
    third = _foresee(state, _least(reach), AHEAD + 2)
    fourth = _foresee(state, _least(reach), AHEAD + 3)
    u, v, w, x = state[AHEAD], state[AHEAD + 1], state[AHEAD + 2], state[AHEAD + 3]
    for i in range(0, size - 2, 3):
        u0, u1, u2 = factor[i, first], factor[i + 1, first], factor[i + 2, first]
        v0, v1, v2 = factor[i, second], factor[i + 1, second], factor[i + 2, second]
        w0, w1, w2 = factor[i, third], factor[i + 1, third], factor[i + 2, third]
        x0, x1, x2 = factor[i, fourth], factor[i + 1, fourth], factor[i + 2, fourth]
        for j in range(len(u)):
            a, b, c = factor[i, j], factor[i + 1, j], factor[i + 2, j]
            u[j] += u0 * a + u1 * b + u2 * c
            v[j] += v0 * a + v1 * b + v2 * c
            w[j] += w0 * a + w1 * b + w2 * c
            x[j] += x0 * a + x1 * b + x2 * c
    return size - size % 3


@part_of_kernel
def _foresee(state: Floats, feature: int, place: int) -> int:
    state[REACH, feature], state[PLACE, feature] = np.inf, place
    for j in range(state.shape[1]):
        state[place, j] = 0.0
    return feature


@part_of_kernel
def _complete_row(state: Floats, factor: Floats, covered: int, size: int, feature: int) -> None:
    """Set ROW to the product of the feature's column with all of `factor`."""
    row, foreseen = state[ROW], state[int(state[PLACE, feature])]
    for j in range(len(row)):
        row[j] = foreseen[j]
    for i in range(covered, size):
        share = factor[i, feature]
        for j in range(len(row)):
            row[j] += share * factor[i, j]


@part_of_kernel
def _add(
    state: Floats, factor: Floats, size: int, feature: int, pivot: float, gram_row: Floats, weight: float
) -> None:
    """Append the feature's row. ROW holds its column's product."""
    slope, sign, inverse_diagonal, row = state[SLOPE], state[SIGN], state[INVERSE_DIAGONAL], state[ROW]
    for i in range(size):
        factor[i, feature] = 0.0
    for place in range(PLACE, STATE_ROWS):  # its own product is spent, and the others lose that column
        state[place, feature] = 0.0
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
    row, active_gram = state[ROW], state[REACH]
    length = np.sqrt(row[feature])
    gain, bound = slope[feature] / length, weight * sign[feature]
    sign[feature] = 0.0
    last = factor[size - 1]
    side, damping = 1.0 if last[feature] >= 0 else -1.0, 1 / (length + abs(last[feature]))
    for j in range(len(row)):
        lost = row[j] / length
        slope[j] -= gain * lost
        inverse_diagonal[j] = (inverse_diagonal[j] - lost * lost) * abs(sign[j])
        row[j] = (lost + side * last[j]) * damping
        active_gram[j] = gram_row[j] * abs(sign[j])
        state[COLLINEAR, j] = 0.0
    for i in range(size - 1):
        kept, share, projection = factor[i], factor[i, feature], 0.0
        for j in range(len(row)):
            value = kept[j] - share * row[j]
            kept[j] = value
            projection += value * active_gram[j]
        kept[feature] = projection
    slope[feature], state[CORRELATION, feature] = bound - gain / length, bound * level
    return 1 / (length * length)
