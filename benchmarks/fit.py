"""Single fits against scikit-learn, on one thread and on real EEG wherever there is some of the size."""

import time
import tracemalloc
import warnings
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path_gram
from threadpoolctl import threadpool_limits
from timing import arguments, paper_channels, print_table, real_trials, side_by_side

from p300sda import GSDA, AutoSDA
from p300sda.classifiers import best_channels
from p300sda.classifiers.methods import fit_method
from p300sda.classifiers.training import TrainingSet
from p300sda.regularization import lars_en
from p300sda.regularization.elastic_net import hypersurface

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


def joined_recordings(data_dir):
    """3210 x 320: no one recording here is of the paper's size."""
    (wide,), (short,) = (real_trials(data_dir, name) for name in ("bci-competition-2b", "bci2000"))
    return map(np.concatenate, zip(labelled(paper_channels(wide)), labelled(short), strict=True))


def all_64_channels(data_dir):
    return labelled(real_trials(data_dir, "bci-competition-2b")[0])


def autosda_section(data_dir):
    (X, y), (X_wide, y_wide) = joined_recordings(data_dir), all_64_channels(data_dir)
    # Each flash of the first half is set beside one of the second, as 64 channels more.
    doubled = np.hstack([X_wide[:1080], X_wide[1080:]])
    cases = [
        ("two 10-channel recordings, joined", X, y, 15),
        ("64 channels, twice", doubled, y_wide[:1080], 1),
    ]
    rows = []
    for name, flat, labels, repeats in cases:
        trials = flat.reshape(len(flat), -1, 32)
        AutoSDA().fit(trials, labels)
        ours, theirs = side_by_side(
            partial(AutoSDA().fit, trials, labels),
            partial(LinearDiscriminantAnalysis("lsqr", "auto").fit, flat, labels),
            repeats=repeats,
        )
        shape = " x ".join(map(str, trials.shape))
        rows.append([name, shape, f"{1e3 * ours:.0f}", f"{1e3 * theirs:.0f}", f"{theirs / ours:.1f}x"])
    print_table(["EEG", "trials", "AutoSDA, ms", "scikit-learn's shrinkage LDA, ms", "speed-up"], rows)


def channels_section(data_dir):
    def fit(X, y, count=None):
        training = TrainingSet.of(X, y)
        fit_method("autosda", training.with_channels(best_channels(training, count)) if count else training)

    rows = []
    for (flat, y), times, count, repeats in [
        (labelled(real_trials(data_dir, "akimpech-epochs")[0]), 14, 4, 15),
        (joined_recordings(data_dir), 32, 4, 15),
        (all_64_channels(data_dir), 32, 8, 3),
    ]:
        X = flat.reshape(len(flat), -1, times)
        plain, chosen = side_by_side(partial(fit, X, y), partial(fit, X, y, count), repeats=repeats)
        rows.append([" x ".join(map(str, X.shape)), count, f"{1e3 * plain:.0f}", f"{chosen / plain:.2f}x"])
    print_table(["trials", "`best_channels`", "plain fit, ms", "choosing and fitting"], rows)


def wide_section(data_dir):
    """Simulated noise, in which no few features stand out: the slowest case."""
    rows = []
    for shape in (600, 256, 32), (600, 1024, 32), (600, 32, 1024):
        X, y = np.random.default_rng(0).normal(size=shape), np.arange(600) % 6 == 0
        AutoSDA().fit(X[:, :2, :2], y)
        tracemalloc.start()
        (seconds,) = side_by_side(partial(AutoSDA().fit, X, y), repeats=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([" x ".join(map(str, shape)), f"{seconds:.1f}", X.nbytes >> 20, peak >> 20])
    print_table(["simulated trials", "AutoSDA, s", "the trials, MB", "the fit's peak, MB"], rows)


def gsda_section(data_dir):
    (X, y), (X_wide, y_wide) = joined_recordings(data_dir), all_64_channels(data_dir)
    cases = [
        ("two 10-channel recordings, joined", X, y, 15),
        ("their first flashes", X[:360], y[:360], 9),
        ("Akimpech epochs, first subject", *labelled(real_trials(data_dir, "akimpech-epochs")[0]), 9),
        ("64 channels, first flashes", X_wide[:360], y_wide[:360], 3),
    ]
    header = ["EEG", "trials x features", "GSDA, ms", "plain, ms", "speed-up", "paths alone"]
    print_table(
        [*header, "GCV's cost", "ICOMP's cost", "weights differ by"], [compare(*case) for case in cases]
    )


def square_section(data_dir):
    """With as many features as trials the adaptive stop hardly binds, and the paths are long."""
    X, y = all_64_channels(data_dir)
    late, whole = GSDA("l-hypersurface", "ols"), GSDA("l-hypersurface", "ols")
    late.fit(X[:, :32], y)

    def trace_whole_paths():
        with patch.object(hypersurface, "_LONG", np.inf):
            whole.fit(X, y)

    ours, plain = side_by_side(partial(late.fit, X, y), trace_whole_paths, repeats=1)
    gap = np.abs(late.beta_ - whole.beta_).max() / np.abs(whole.beta_).max()
    print_table(
        ["`gsda_stop` at 2160 x 2048, s", "with every path traced from 0, s", "share", "weights differ by"],
        [[f"{ours:.1f}", f"{plain:.1f}", f"{ours / plain:.2f}", f"{gap:.0e}"]],
    )


SECTIONS = {
    "autosda": autosda_section,
    "channels": channels_section,
    "wide": wide_section,
    "gsda": gsda_section,
    "square": square_section,
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for section in options.sections:
            SECTIONS[section](options.data_dir)
