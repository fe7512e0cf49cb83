"""AutoSDA against the baselines: every figure in docs/autosda.md. It takes 13 minutes of CPU time."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from timing import arguments, paper_channels, print_table, real_trials, side_by_side

from p300sda.classifiers import scorer
from p300sda.classifiers.autosda import estimator as auto
from p300sda.classifiers.autosda import noise
from p300sda.classifiers.autosda.fit_prior import summarise_subject
from p300sda.classifiers.autosda.prior import join_priors
from p300sda.classifiers.methods import make_method
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.training import TrainingSet
from p300sda.models.letters import find_letters
from p300sda.recordings import Preprocessing
from p300sda.speller.overlap import fit_overlap
from p300sda.study.pipeline import Evaluation
from p300sda.study.validation.splits import Timeline, calibration_splits, learning_splits, make_folds
from p300sda.study.validation.statistics import paired_test

BASELINES = ["shrinkage_lda", "bayesian_lda", "stepwise_lda", "toeplitz_lda", "xdawn_tangent"]
METHODS = [*BASELINES, "gsda_stop", "gsda_gcv", "autosda"]
CONTINUOUS = ["gtec", "bci2000", "openvibe", "bci-competition-2b"]
ALL = None  # as a number of training flashes: the ten contiguous folds
MAIN = [(group, size) for group in ("Akimpech", "continuous") for size in (ALL, 360)]
# Positions of the subjects that played no part in choosing the method.
SET_ASIDE = {"Akimpech": slice(3, None, 4), "continuous": slice(1, 2)}


def unchanged_response(observed, *rest, estimate=auto.estimate_response):
    return replace(estimate(observed, *rest), mean=observed)


def separable_only(sample, n, channels, level):
    return level * np.eye(len(sample))


def scales_only(rows, rank_of_other_axis, trials):
    deviation = np.sqrt(np.sum(rows**2, axis=0) / (trials * rank_of_other_axis))
    return noise.Whitener(np.diag(1 / deviation), np.diag(deviation), np.eye(len(deviation)), len(deviation))


WITHOUT = {
    "separable whitening": (noise.Whitener, "of", scales_only),
    "the stationary and sample covariances": (noise, "_structured", separable_only),
    "trial weights in training": (noise, "reliability", np.ones_like),
    "trial weights in scoring": (scorer, "reliability", np.ones_like),
    "empirical Bayes": (auto, "estimate_response", unchanged_response),
    "the lasso": (auto, "_sparse", lambda covariance, difference, dense, uncertainty: dense),
}


@dataclass
class Outcome:
    """A method on one subject's splits."""

    auc: float
    kept: float  # the share of features
    scores: list
    labels: list


def with_artefacts(trials, seed):
    """Simulated: 5% of trials, training and test alike, get a bump or a burst of 20 standard deviations."""
    random = np.random.default_rng(seed)
    data, (channels, times) = trials.data.copy(), trials.data.shape[1:]
    for row in random.choice(len(data), len(data) // 20, replace=False):
        bump = np.exp(-0.5 * ((np.arange(times) - random.uniform(0, times)) / (times / 10)) ** 2)
        course = bump if row % 2 else random.normal(size=times)
        data[row] += 20 * trials.data.std() * np.outer(random.normal(size=channels), course)
    return replace(trials, data=data)


@cache
def subjects(group):
    match group:
        case "Akimpech":
            return real_trials(options.data_dir, "akimpech-epochs")
        case "continuous":
            return [
                paper_channels(each) for name in CONTINUOUS for each in real_trials(options.data_dir, name)
            ]
        case "64 channels":
            return real_trials(options.data_dir, "bci-competition-2b")
        case "artefacts":
            chosen = subjects("Akimpech")[::5] + subjects("continuous")
            return [with_artefacts(trials, seed) for seed, trials in enumerate(chosen)]
    return real_trials(options.data_dir, group)


def training_set(trials, rows):
    return TrainingSet.of(trials.data[rows], trials.flashes["label"].to_numpy()[rows])


def evaluate(trials, method, size, without=None, prior=None):
    timeline = Timeline.of(trials, Preprocessing())
    splits = make_folds(timeline, Evaluation()) if size is ALL else learning_splits(timeline, size)
    scores, kept = [], []
    with ExitStack() as stack:
        if without:
            stack.enter_context(patch.object(*WITHOUT[without]))
        for split in splits:
            if size == 0:
                scores.append(prior.scorer(trials.data[split.test]))
                continue
            model = make_method(method, **{"prior": prior} if prior else {})
            scores.append(model.fit_on(training_set(trials, split.train)).scorer_(trials.data[split.test]))
            kept.append(model.summary()["features"] / trials.data[0].size)
    labels = [timeline.labels[split.test] for split in splits]
    return Outcome(np.mean(list(map(auc, scores, labels))), np.mean(kept or 1), scores, labels)


def in_parallel(function, jobs):
    return Parallel(options.jobs)(delayed(function)(*job) for job in jobs)


@cache
def outcomes(group, size, method, without=None):
    return in_parallel(evaluate, [(trials, method, size, without) for trials in subjects(group)])


def aucs(*key):
    return np.array([outcome.auc for outcome in outcomes(*key)])


def best_baseline(group, size):
    return max(BASELINES, key=lambda method: aucs(group, size, method).mean())


def titles(columns):
    return [f"{group}, {size or 'all'}" for group, size in columns]


def comparison(columns):
    rows = [[f"`{method}`", *(f"{aucs(*each, method).mean():.3f}" for each in columns)] for method in METHODS]
    leads = [aucs(*each, "autosda") - aucs(*each, best_baseline(*each)) for each in columns]
    rows.append(["lead over the best baseline", *(f"{lead.mean():+.3f}" for lead in leads)])
    rows.append(["subjects where it leads", *(f"{np.sum(lead > 0)} of {len(lead)}" for lead in leads)])
    return rows, leads


def auc_section():
    rows, leads = comparison(MAIN)
    rows.append(["Wilcoxon's p", *(f"{paired_test(lead).p:.1g}" for lead in leads)])
    aside = [lead[SET_ASIDE[group]].mean() for lead, (group, _) in zip(leads, MAIN, strict=True)]
    rows.append(["lead on the subjects set aside", *(f"{lead:+.3f}" for lead in aside)])
    margins = [aucs(*each, "autosda") - np.max([aucs(*each, m) for m in BASELINES], axis=0) for each in MAIN]
    rows.append(["subjects where some baseline is better", *(np.sum(margin < 0) for margin in margins)])
    rows.append(
        ["worst margin to a subject's best baseline", *(f"{margin.min():+.3f}" for margin in margins)]
    )
    print_table(["mean AUC", *titles(MAIN)], rows)


def stress_section():
    columns = [(group, size) for group in ("muse", "64 channels", "artefacts") for size in (ALL, 360)]
    columns.append(("guess-the-number", ALL))
    print_table(["mean AUC", *titles(columns)], comparison(columns)[0])


def prior_section():
    sizes, rows = (0, 180, 360, 720), []
    for group in ("Akimpech", "gtec"):
        cohort = subjects(group)
        summaries = [summarise_subject(training_set(trials, slice(None))) for trials in cohort]
        priors = [join_priors(summaries[:own] + summaries[own + 1 :]) for own in range(len(cohort))]
        best = [aucs(group, size, best_baseline(group, size)).mean() for size in sizes[1:]]
        rows.append([group, "best baseline", "", *(f"{value:.3f}" for value in best)])
        rows.append(
            [group, "`autosda`", "", *(f"{aucs(group, size, 'autosda').mean():.3f}" for size in sizes[1:])]
        )
        rows.append([group, f"`autosda`, prior of {len(cohort) - 1}"])
        for size in sizes:
            jobs = [
                (trials, "autosda", size, None, prior) for trials, prior in zip(cohort, priors, strict=True)
            ]
            rows[-1].append(f"{np.mean([outcome.auc for outcome in in_parallel(evaluate, jobs)]):.3f}")
    print_table(["data", "training flashes:", *map(str, sizes)], rows)


def letter_errors(trials, method, outcome, overlap):
    """(sequences, wrong) for each disjoint group of 2 or 5 sequences of each letter."""
    timeline = Timeline.of(trials, Preprocessing())
    folds, onsets_s = make_folds(timeline, Evaluation()), trials.flashes["onset_s"].to_numpy()
    nested = [
        (
            split.test,
            make_method(method).fit_on(training_set(trials, split.train)).scorer_(trials.data[split.test]),
        )
        for split in (calibration_splits(timeline, folds) if overlap else [])
    ]
    errors = []
    for fold, fold_scores in zip(folds, outcome.scores, strict=True):
        # The decoder learns from training flashes, scored by models that saw neither them nor the fold.
        scores = np.full(len(onsets_s), np.nan)
        for test, nested_scores in nested:
            if np.isin(fold.test, test).all():
                scores[test] = nested_scores
        scores[fold.test] = fold_scores
        if overlap:
            rows = fold.train[np.isfinite(scores[fold.train])]
            decoder = fit_overlap(scores[rows], timeline.labels[rows], timeline.letters[rows], onsets_s[rows])
        for letter in find_letters(trials):
            if letter.target is None or not np.isin(letter.rows, fold.test).all():
                continue
            for count in (2, 5):
                length = count * letter.sequence_length
                for start in range(0, letter.sequences // count * length, length):
                    rows, lit = letter.rows[start : start + length], letter.lit[start : start + length]
                    evidence = (
                        decoder.log_likelihoods(scores[rows], lit, onsets_s[rows])[-1]
                        if overlap
                        else scores[rows] @ lit
                    )
                    errors.append((count, evidence.argmax() != letter.target))
    return errors


def letters_section():
    rows = []
    summed = [(method, False) for method in [*BASELINES, "gsda_stop", "autosda"]]
    for method, overlap in [*summed, ("bayesian_lda", True), ("autosda", True)]:
        rows.append([f"`{method}`", "overlap" if overlap else "sum"])
        header = ["wrong letters", "decoder"]
        for group in ("Akimpech", "continuous"):
            pairs = zip(subjects(group), outcomes(group, ALL, method), strict=True)
            jobs = [(trials, method, outcome, overlap) for trials, outcome in pairs if find_letters(trials)]
            counts, wrong = np.concatenate(in_parallel(letter_errors, jobs)).T
            for count in (2, 5):
                rows[-1].append(f"{wrong[counts == count].mean():.1%}")
                header.append(f"{group}, {count} sequences (n = {np.sum(counts == count)})")
    print_table(header, rows)


def calibration_section():
    rows = []
    for method in [*BASELINES, "autosda"]:
        rows.append([f"`{method}`"])
        for column in MAIN:
            found = outcomes(*column, method)
            scores = np.concatenate([part for outcome in found for part in outcome.scores])
            labels = np.concatenate([part for outcome in found for part in outcome.labels])
            slope = LogisticRegression(C=1e6).fit(scores[:, None], labels).coef_.item()
            gaps = np.bincount(np.digitize(expit(scores), np.linspace(0.1, 0.9, 9)), expit(scores) - labels)
            error = np.abs(gaps).sum() / len(labels)
            rows[-1].append(f"{log_loss(labels, expit(scores)):.3f} / {slope:.2f} / {error:.1%}")
    print_table(["log loss / slope / calibration error", *titles(MAIN)], rows)


def ingredients_section():
    columns = [*MAIN, ("muse", ALL), ("64 channels", 360)]
    rows = [
        [
            name,
            *(f"{np.mean(aucs(*each, 'autosda', name) - aucs(*each, 'autosda')):+.3f}" for each in columns),
        ]
        for name in WITHOUT
    ]
    print_table(["change in AUC without", *titles(columns)], rows)
    kept = [np.mean([outcome.kept for outcome in outcomes(*each, "autosda")]) for each in columns]
    print_table(["", *titles(columns)], [["features kept", *(f"{share:.0%}" for share in kept)]])


def speed_section():
    from pyriemann.estimation import XdawnCovariances
    from pyriemann.tangentspace import TangentSpace

    recordings = [each for each in subjects("continuous") if each.data.shape[1:] == (10, 32)]
    X = np.concatenate([each.data / each.data.std() for each in recordings])
    y = np.concatenate([each.flashes["label"] for each in recordings])
    X, y = X[y >= 0][:3000], y[y >= 0][:3000]
    stock = make_pipeline(
        XdawnCovariances(4, estimator="oas"), TangentSpace(), LogisticRegression(max_iter=1000)
    )
    fits = {
        "`autosda`": lambda: make_method("autosda").fit(X, y),
        "scikit-learn's shrinkage LDA": lambda: LinearDiscriminantAnalysis("lsqr", "auto").fit(
            X.reshape(len(X), -1), y
        ),
        "`xdawn_tangent`": lambda: make_method("xdawn_tangent").fit(X, y),
        "the same, with pyRiemann's own OAS": lambda: stock.fit(X, y),
    }
    seconds = side_by_side(*fits.values(), repeats=5)
    print_table(
        [f"fit at {len(X)} x {X[0].size}, one thread", "ms", "relative"],
        [
            [name, f"{1000 * each:.0f}", f"{each / seconds[0]:.1f}"]
            for name, each in zip(fits, seconds, strict=True)
        ],
    )


SECTIONS = {
    "auc": auc_section,
    "stress": stress_section,
    "prior": prior_section,
    "letters": letters_section,
    "calibration": calibration_section,
    "ingredients": ingredients_section,
    "speed": speed_section,
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--jobs", type=int, default=-1, help="processes; all cores by default")
    options = parser.parse_args()
    with threadpool_limits(1):
        for section in options.sections:
            SECTIONS[section]()
