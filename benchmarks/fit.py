"""A whole GSDA fit against the same fit in NumPy and scikit-learn's LARS, on one thread and real EEG."""

import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path_gram
from threadpoolctl import threadpool_limits
from timing import arguments, paper_channels, print_table, real_trials, side_by_side

from p300sda import GSDA
from p300sda.regularization import lars_en

GRID = np.logspace(0, -6, 10)


def plain_problem(X, y):
    n, p = X.shape
    low, high = X.min(axis=0), X.max(axis=0)
    bins = np.minimum(((X - low) * (100 / (high - low))).astype(int), 99) + 100 * np.arange(p)
    a, b = (np.bincount(bins[y == label].ravel(), minlength=100 * p).reshape(p, 100) for label in (0, 1))
    both = (a > 0) & (b > 0)
    a, b = (np.where(both, counts / (counts * both).sum(axis=1, keepdims=True), 1) for counts in (a, b))
    divergence = ((a - b) * np.log(a / b)).sum(axis=1) / 2
    d2 = np.exp(np.log(divergence).mean()) / divergence
    share = (d2.max() - d2) / np.ptp(d2)

    Z = X - X.mean(axis=0)
    Z /= np.linalg.norm(Z, axis=0)
    t = (y - y.mean()) / y.std()
    gram, correlation = Z.T @ Z, Z.T @ t
    least_squares = np.linalg.solve(gram, correlation) if n > p else np.linalg.lstsq(Z, t)[0]
    return gram, correlation, 1 - share + share * d2, d2, 0.1 * np.abs(least_squares).sum()


def plain_fit(X, y, steps, lars_seconds):
    """The fit as one would write it, told for free how many steps each path needs."""
    gram, correlation, d1, d2, stop = plain_problem(X, y)
    best, in_lars = (np.inf, None), 0.0
    for lambda2, count in zip(GRID, steps, strict=True):
        lasso_gram = (gram + np.diag(lambda2 * d2)) / np.outer(d1, d1)
        start = time.perf_counter()
        path = lars_path_gram(correlation / d1, lasso_gram, n_samples=1, max_iter=count, method="lasso")[2]
        in_lars += time.perf_counter() - start
        before, after = np.abs(path[:, -2:]).sum(axis=0)
        path[:, -1] -= max(after - stop, 0) / (after - before) * (path[:, -1] - path[:, -2])
        betas = (1 + lambda2) * path.T / d1
        rss = np.sum((betas @ gram - 2 * correlation) * betas, axis=1)
        best = min(best, (rss.min(), betas[rss.argmin()]), key=lambda pair: pair[0])
    lars_seconds.append(in_lars)
    return best[1]


def compare(name, X, y, repeats):
    gram, correlation, d1, d2, stop = plain_problem(X, y)

    def ten_paths():
        return [
            len(lars_en(gram, correlation, lambda2, l1_weights=d1, l2_weights=d2, l1_bound=stop).l1) - 1
            for lambda2 in GRID
        ]

    steps, lars_seconds, weights = ten_paths(), [], []
    model = GSDA(selection="l-hypersurface", stop="ols").fit(X, y)
    ours, plain, paths, gcv, icomp = side_by_side(
        lambda: model.fit(X, y),
        lambda: weights.append(plain_fit(X, y, steps, lars_seconds)),
        ten_paths,
        lambda: GSDA("gcv").fit(X, y),
        lambda: GSDA("icomp").fit(X, y),
        repeats=repeats,
    )
    gap = np.abs(weights[0] - model.beta_[0]).max() / np.abs(model.beta_).max()
    ratios = plain / ours, np.median(lars_seconds) / paths, gcv / ours, icomp / ours
    shape = " x ".join(map(str, X.shape))
    return [
        name,
        shape,
        f"{1e3 * ours:.1f}",
        f"{1e3 * plain:.0f}",
        *(f"{r:.1f}x" for r in ratios),
        f"{gap:.0e}",
    ]


def labelled(trials):
    labels = trials.flashes["label"].to_numpy()
    X = trials.data[labels >= 0]
    return X.reshape(len(X), -1) / X.std(), labels[labels >= 0]


def main():
    parser = arguments(__doc__)
    parser.add_argument(
        "--long", action="store_true", help="add 2160 x 2048, which takes scikit-learn minutes"
    )
    options = parser.parse_args()
    (wide,), (short,) = (real_trials(options.data_dir, name) for name in ("bci-competition-2b", "bci2000"))
    X, y = map(np.concatenate, zip(labelled(paper_channels(wide)), labelled(short), strict=True))
    X_wide, y_wide = labelled(wide)
    cases = [
        ("two 10-channel recordings, joined", X, y, 15),
        ("their first flashes", X[:360], y[:360], 9),
        ("Akimpech epochs, first subject", *labelled(real_trials(options.data_dir, "akimpech-epochs")[0]), 9),
        ("64 channels, first flashes", X_wide[:360], y_wide[:360], 3),
        *[("64 channels", X_wide, y_wide, 1)] * options.long,
    ]
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        rows = [compare(*case) for case in cases]
    header = ["EEG", "trials x features", "GSDA, ms", "plain, ms", "speed-up", "paths alone"]
    print_table([*header, "GCV's cost", "ICOMP's cost", "weights differ by"], rows)


if __name__ == "__main__":
    main()
