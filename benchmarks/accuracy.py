"""AutoSDA against the baselines, each at its best preprocessing: every figure in docs/autosda.md."""

from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from joblib import Memory, Parallel, delayed
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits
from timing import arguments, paper_channels, print_table

from p300sda import Pipeline, load_manifest, load_trials
from p300sda.classifiers import scorer
from p300sda.classifiers.autosda import fit, remaining, whitening
from p300sda.classifiers.autosda.fit_prior import summarise_subject
from p300sda.classifiers.autosda.prior import join_priors
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.training import TrainingSet
from p300sda.recordings import Preprocessing
from p300sda.speller.calibration import DECODERS
from p300sda.study.method import Artefacts, Method
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer
from p300sda.study.validation.spelling import speller_tables
from p300sda.study.validation.splits import Timeline, learning_splits, make_folds
from p300sda.study.validation.statistics import paired_test

LINEAR = ("shrinkage_lda", "bayesian_lda", "stepwise_lda", "toeplitz_lda")
BASELINES = (*LINEAR, "xdawn_tangent")
OURS = ("gsda_stop", "gsda_gcv", "autosda")
CONTINUOUS = ["gtec", "bci2000", "openvibe", "bci-competition-2b"]
ALL = None  # as a number of training flashes: the ten contiguous folds
MAIN = list(product(("Akimpech", "continuous"), (ALL, 360)))
UNSEEN = list(product(("shaabani", "guger2009"), (ALL, 360)))  # no constant of AutoSDA was chosen on these
HIGH_PASSES_HZ = (0.1, 0.5, 1.0)
WINSORISING_PERCENT = (None, 2, 10)


class Setting(NamedTuple):
    low_hz: float = HIGH_PASSES_HZ[0]
    winsorise_percent: float | None = None

    def __str__(self):
        return f"{self.low_hz:g} Hz, {self.winsorise_percent or 0}%"


DEFAULT = Setting()


def unchanged_response(observed, *rest, estimate=fit.estimate_response):
    return replace(estimate(observed, *rest), mean=observed)


def scales_only(covariance, observations, whitener=whitening.Whitener.of):
    return whitener(np.diag(covariance.diagonal()), observations)


WITHOUT = {
    "separable whitening": (whitening.Whitener, "of", scales_only),
    "the stationary and sample covariances": (remaining, "_shares", lambda *sizes: (0, 0, 1)),
    "trial weights in training": (whitening, "trial_weight", np.ones_like),
    "trial weights in scoring": (scorer, "trial_weight", np.ones_like),
    "empirical Bayes": (fit, "estimate_response", unchanged_response),
    "the lasso": (fit, "sparse_weights", lambda covariance, dense, uncertainty: dense),
}
FIXED_LATENCY = (fit, "seems_to_jitter", lambda *arguments: False)


def with_artefacts(trials, seed):
    """Simulated: 5% of trials, training and test alike, get a bump or a burst of 20 standard deviations."""
    random = np.random.default_rng(seed)
    data, (channels, times) = trials.data.copy(), trials.data.shape[1:]
    for row in random.choice(len(data), len(data) // 20, replace=False):
        bump = np.exp(-0.5 * ((np.arange(times) - random.uniform(0, times)) / (times / 10)) ** 2)
        course = bump if row % 2 else random.normal(size=times)
        data[row] += 20 * trials.data.std() * np.outer(random.normal(size=channels), course)
    return replace(trials, data=data)


def with_jitter(trials, jitter_s, seed):
    """Simulated: the epochs are shuffled into noise, and each target adds a peak of 3 standard deviations to
    every epoch that it falls in."""
    random = np.random.default_rng(seed)
    data, size = random.permutation(trials.data), 3 * np.median(trials.data.std(axis=(1, 2)))
    onsets_s, pattern = trials.flashes["onset_s"].to_numpy(), np.linspace(0.5, 1, data.shape[1])[:, None]
    for rows in trials.flashes.groupby(["session", "run"]).indices.values():
        times_s = onsets_s[rows, None, None] + trials.times_s
        for onset_s in onsets_s[rows][labels_of(trials)[rows] == 1]:
            peak_s = onset_s + random.normal(0.45, jitter_s)
            data[rows] += size * pattern * np.exp(-0.5 * ((times_s - peak_s) / 0.08) ** 2)
    return replace(trials, data=data)


@cache
def subjects(group, low_hz=DEFAULT.low_hz):
    match group:
        case "Akimpech":
            return subjects("akimpech-epochs", low_hz)
        case "continuous":
            return [paper_channels(each) for name in CONTINUOUS for each in subjects(name, low_hz)]
        case "64 channels":
            return subjects("bci-competition-2b", low_hz)
        case "artefacts":
            chosen = subjects("Akimpech", low_hz)[::5] + subjects("continuous", low_hz)
            return [with_artefacts(trials, seed) for seed, trials in enumerate(chosen)]
    preprocessing = Preprocessing() if low_hz == DEFAULT.low_hz else Preprocessing(low_hz=low_hz)
    return [
        load_trials(each, preprocessing) for each in load_manifest(None, options.data_dir).subjects(group)
    ]


def labels_of(trials):
    return trials.flashes["label"].to_numpy(np.int64)


def splits_of(trials, size):
    timeline = Timeline.of(trials, Preprocessing())
    splits = make_folds(timeline, Pipeline().evaluation) if size is ALL else learning_splits(timeline, size)
    return [(split.train, split.test) for split in splits]


def evaluate(data, labels, splits, methods, winsorise_percent=None, without=None, prior=None, **keys):
    """By method: its mean AUC, share of features kept, scores and labels. `keys` are a pipeline method's."""
    trainer = Trainer(data, labels, "", Artefacts(winsorise_percent=winsorise_percent))
    with ExitStack() as stack, threadpool_limits(1):
        if without:
            stack.enter_context(patch.object(*WITHOUT[without]))
        fits = [
            trainer.fit(train, [Method(name=name, **keys) for name in methods], prior) for train, _ in splits
        ]
        truth, found = [labels[test] for _, test in splits], {}
        for name in methods:
            scores = [fit[name].score(data[test]) for fit, (_, test) in zip(fits, splits, strict=True)]
            kept = np.mean([fit[name].columns["features"] for fit in fits]) / data[0].size
            mean = np.mean(list(map(auc, scores, truth)))
            found[name] = SimpleNamespace(
                auc=mean, kept=kept, scores=np.concatenate(scores), labels=np.concatenate(truth)
            )
    return found


@cache
def outcomes(group, size, methods, setting=DEFAULT, **keys):
    function = evaluate if "autosda" in methods else Memory(options.cache, verbose=0).cache(evaluate)
    return Parallel(options.jobs)(
        delayed(function)(
            trials.data,
            labels_of(trials),
            splits_of(trials, size),
            methods,
            setting.winsorise_percent,
            **keys,
        )
        for trials in subjects(group, setting.low_hz)
    )


def results(group, size, method, setting=None, **keys):
    """Each subject's outcome. A baseline gets its best setting, and our methods the default."""
    setting = setting or (best_setting(group, size, method) if method in BASELINES else DEFAULT)
    # The linear baselines share their moments, wherever they are all tried at the same settings.
    together = LINEAR if method in LINEAR and (group, size) != ("64 channels", ALL) else (method,)
    return [found[method] for found in outcomes(group, size, together, setting, **keys)]


def aucs(*key, **keys):
    return np.array([outcome.auc for outcome in results(*key, **keys)])


def best_setting(group, size, method):
    """By the test AUC, which flatters the baseline. Where fits are slow, it is that for 360 flashes."""
    ready_cut = group in ("Akimpech", "artefacts")
    grid = [
        Setting(*each) for each in product(HIGH_PASSES_HZ[: 1 if ready_cut else None], WINSORISING_PERCENT)
    ]
    if size is ALL and method == "xdawn_tangent" and group != "guess-the-number":
        return best_setting(group, 360, method)
    if size is ALL and group == "64 channels":
        grid = [best_setting(group, 360, method), DEFAULT]
    return max(grid, key=lambda each: aucs(group, size, method, each).mean())


def best_baseline(group, size):
    return max(options.baselines, key=lambda method: aucs(group, size, method).mean())


def titles(columns):
    return [f"{group}, {size or 'all'}" for group, size in columns]


def race(columns, ours=OURS, tested=False):
    rows = [
        [f"`{method}`", *(f"{aucs(*each, method).mean():.3f}" for each in columns)]
        for method in (*options.baselines, *ours)
    ]
    best = [(*each, best_baseline(*each)) for each in columns]
    pairs = [(aucs(*each[:2], "autosda"), aucs(*each)) for each in best]
    rows += [
        ["the best baseline's high-pass and winsorising", *(best_setting(*each) for each in best)],
        ["its AUC without them", *(f"{aucs(*each, DEFAULT).mean():.3f}" for each in best)],
        ["AutoSDA's lead", *(f"{np.mean(own - theirs):+.3f}" for own, theirs in pairs)],
        [
            "its share of the baseline's 1 - AUC",
            *(f"{np.mean(1 - a) / np.mean(1 - b):.2f}" for a, b in pairs),
        ],
        ["subjects where it leads", *(f"{np.sum(own > theirs)} of {len(own)}" for own, theirs in pairs)],
    ]
    if tested:
        rows.append(["Wilcoxon's p", *(f"{paired_test(own - theirs).p:.1g}" for own, theirs in pairs)])
    print_table(["mean AUC", *titles(columns)], rows)


def stress_section():
    race([*product(("muse", "64 channels", "artefacts"), (ALL, 360)), ("guess-the-number", ALL)], ["autosda"])


def few_section():
    """Whether the loss on guess-the-number comes from its tiny folds, its size, or a jittering response."""
    methods, random = ("autosda", "xdawn_tangent", "toeplitz_lda"), np.random.default_rng(0)

    def row(name, cases):
        found = [evaluate(*case, methods) for case in cases]
        return [name, *(f"{np.mean([each[method].auc for each in found]):.3f}" for method in methods)]

    def short(data, labels):
        return data, labels, [(np.arange(120), np.arange(130, min(len(data), 700)))]

    repeated = RepeatedStratifiedKFold(n_splits=5, n_repeats=8, random_state=0)
    own = [(each.data, labels_of(each)) for each in subjects("guess-the-number")]
    others = [(each.data[:, :3], labels_of(each)) for each in subjects("continuous") + subjects("muse")]
    rows = [
        row(
            "`guess-the-number`, 8 x 5 shuffled folds", [(*each, list(repeated.split(*each))) for each in own]
        ),
        row("7 other recordings, 3 channels, 120 flashes", [short(*each) for each in others]),
    ]
    for height, jitter_s in product((1.5, 3), (0, 0.1, 0.15)):
        cases = []
        for data, labels in others * 2:
            noise = random.permutation(data[labels == 0])[:600]
            targets = (np.arange(len(noise)) % 8 == 0).astype(np.int64)
            peaks_s = random.normal(0.45, jitter_s, (len(noise), 1, 1))
            wave = np.exp(-0.5 * ((np.arange(32) / 32 - peaks_s) / 0.08) ** 2) * [[0.5], [0.8], [1]]
            size = height * np.median(noise.std(axis=(1, 2)))
            cases.append(short(noise + targets[:, None, None] * size * wave, targets))
        rows.append(
            row(f"their noise and a simulated peak of {height} SD, jitter {1000 * jitter_s:g} ms", cases)
        )
    print_table(["mean AUC", *(f"`{method}`" for method in methods)], rows)


def prior_section():
    sizes, rows = (180, 360, 720), []
    for group in ("Akimpech", "gtec"):
        cohort = [(each.data, labels_of(each), each) for each in subjects(group)]
        trainings = [TrainingSet.of(data, labels) for data, labels, _ in cohort]
        summaries, joined = list(map(summarise_subject, trainings)), TrainingSet.joined(trainings)
        with_prior, pooled = [], []
        for own, (data, labels, trials) in enumerate(cohort):
            prior = join_priors(summaries[:own] + summaries[own + 1 :])
            found = [
                evaluate(data, labels, splits_of(trials, size), ["autosda"], prior=prior) for size in sizes
            ]
            with_prior.append([auc(prior.scorer(data), labels), *(each["autosda"].auc for each in found)])
            pooled.append(auc(fit.fit_autosda(joined.without_subject(own)).scorer(data), labels))
        best = [max(aucs(group, size, method).mean() for method in LINEAR) for size in sizes]
        rows += [
            [group, "best linear baseline", "", *(f"{value:.3f}" for value in best)],
            [group, "`autosda`", "", *(f"{aucs(group, size, 'autosda').mean():.3f}" for size in sizes)],
            [
                group,
                f"`autosda`, prior of {len(cohort) - 1}",
                *(f"{x:.3f}" for x in np.mean(with_prior, axis=0)),
            ],
            [group, "`autosda`, on the others' trials", f"{np.mean(pooled):.3f}", "", "", ""],
        ]
    print_table(["data", "own training flashes:", "0", *map(str, sizes)], rows)


def channels_section():
    def chosen(group, count):
        return aucs(group, ALL, "autosda", best_channels=count).mean()

    usual = [
        evaluate(each.data[:, kept], labels_of(each), splits_of(each, ALL), ["autosda"])["autosda"].auc
        for each in subjects("Akimpech")
        for kept in [[each.channels.index(name) for name in ("Cz", "Pz", "PO7", "PO8")]]
    ]
    cases = [("Akimpech", 4, f"{np.mean(usual):.3f}"), ("Akimpech", 2, ""), ("64 channels", 8, "")]
    rows = [
        [group, count, f"{chosen(group, count):.3f}", f"{aucs(group, ALL, 'autosda').mean():.3f}", fixed]
        for group, count, fixed in cases
    ]
    print_table(["data", "`best_channels`", "mean AUC", "all channels", "Cz Pz PO7 PO8"], rows)


def letter_counts(trials, method, winsorise_percent, decoders=DECODERS):
    """{(decoder, sequences): (selections, wrong)}, as `p300sda run` counts them."""
    pipeline = Pipeline(methods=[method], artefacts={"winsorise_percent": winsorise_percent})
    design, counts = Design.of(trials, pipeline), {}
    trainer = Trainer.of(trials, pipeline.artefacts)
    for decoder in decoders if design.letters else ():
        own = pipeline.model_copy(
            update={"speller": pipeline.speller.model_copy(update={"decoder": decoder})}
        )
        with threadpool_limits(1):
            found = CrossValidation(trials, trainer, design, own, own.methods).run()[method]
        letters = design.calibrated(found.calibrations)
        for row in speller_tables(trials, letters, found.scores, own.speller, design.pace)["speller"]:
            counts[decoder, row["sequences"]] = row["selections"], row["selections"] - row["correct"]
    return counts


def wrong_letters(counts, key):
    selections, wrong = np.sum([each[key] for each in counts if key in each], axis=0)
    return f"{wrong / selections:.1%} of {selections}"


def letters_section():
    rows = []
    for group in ("Akimpech", "continuous", "shaabani", "guger2009"):
        rival = best_baseline(group, ALL)
        for method, setting in ((rival, best_setting(group, ALL, rival)), ("autosda", DEFAULT)):
            found = Parallel(options.jobs)(
                delayed(letter_counts)(trials, method, setting.winsorise_percent)
                for trials in subjects(group, setting.low_hz)
            )
            keys = list(product(DECODERS, (2, 5)))
            rows.append([group, f"`{method}`", *(wrong_letters(found, key) for key in keys)])
    print_table(["wrong letters", "method", *(f"{name}, {count} sequences" for name, count in keys)], rows)


def calibration_cell(found):
    scores, labels = (
        np.concatenate([getattr(each, name) for each in found]) for name in ("scores", "labels")
    )
    slope = LogisticRegression(C=1e6).fit(scores[:, None], labels).coef_.item()
    gaps = np.bincount(np.digitize(expit(scores), np.linspace(0.1, 0.9, 9)), expit(scores) - labels)
    return f"{log_loss(labels, expit(scores)):.3f} / {slope:.2f} / {np.abs(gaps).sum() / len(labels):.1%}"


def jitter_section():
    rows = []
    for jitter_s, fixed in product((0.05, 0.1, 0.15), (True, False)):
        cohort = [with_jitter(each, jitter_s, seed) for seed, each in enumerate(subjects("continuous"))]
        with patch.object(*FIXED_LATENCY) if fixed else nullcontext():
            found = [
                evaluate(each.data, labels_of(each), splits_of(each, ALL), ["autosda"])["autosda"]
                for each in cohort
            ]
            letters = [letter_counts(each, "autosda", None, ["overlap"]) for each in cohort]
        rows.append(
            [
                f"{1000 * jitter_s:g} ms",
                "fixed weights" if fixed else "`autosda`",
                f"{np.mean([each.auc for each in found]):.3f}",
                calibration_cell(found),
                *(wrong_letters(letters, ("overlap", count)) for count in (2, 5)),
            ]
        )
    letters = (f"wrong letters, {count} sequences" for count in (2, 5))
    print_table(["jitter", "", "mean AUC", "log loss / slope / calibration error", *letters], rows)


def calibration_section():
    rows = [
        [f"`{name}`", *(calibration_cell(results(*each, name)) for each in MAIN)]
        for name in (*options.baselines, "autosda")
    ]
    print_table(["log loss / slope / calibration error", *titles(MAIN)], rows)


def ingredients_section():
    columns = [*MAIN, ("muse", ALL), ("64 channels", 360)]

    def change(column, name):
        return f"{np.mean(aucs(*column, 'autosda', without=name) - aucs(*column, 'autosda')):+.3f}"

    rows = [[name, *(change(each, name) for each in columns)] for name in WITHOUT]
    kept = [np.mean([outcome.kept for outcome in results(*each, "autosda")]) for each in columns]
    rows.append(["(features kept, with all)", *(f"{share:.0%}" for share in kept)])
    print_table(["change in AUC without", *titles(columns)], rows)


SECTIONS = {
    "unseen": lambda: race(UNSEEN),
    "auc": lambda: race(MAIN, tested=True),
    "letters": letters_section,
    "stress": stress_section,
    "few": few_section,
    "jitter": jitter_section,
    "prior": prior_section,
    "channels": channels_section,
    "calibration": calibration_section,
    "ingredients": ingredients_section,
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--baselines", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--jobs", type=int, default=-1, help="processes; all cores by default")
    parser.add_argument(
        "--cache", type=Path, help="a folder that keeps the other methods' results between runs"
    )
    options = parser.parse_args()
    for section in options.sections:
        SECTIONS[section]()
