"""The error rates of a subject's interval and of `p_chance`.

python benchmarks/uncertainty.py --data-dir DIR [--draws 600] [--sections permuted known]

It takes about five minutes on two cores.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from timing import arguments, print_table, real_trials

from p300sda import Pipeline
from p300sda.classifiers.metrics import auc
from p300sda.recordings import Trials
from p300sda.study.validation.cohort import trials_at
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer

PIPELINE = Pipeline(methods=["autosda", "shrinkage_lda"], speller=None)
DATASETS = ("gtec", "bci2000", "openvibe", "muse", "guger2009", "akimpech-epochs")
SECTIONS = ("permuted", "known")
NULL_SIZES = (300, 600, 1200, 3000)
CHANNELS, TIMES, STEP = 8, 16, 3  # of simulated epochs, which overlap
GAINS = (0.4, 0.8, 1.2, 1.6)
FRESH_FLASHES = 60_000  # or the error of the truth itself would count against the interval


def validated(trials, methods=PIPELINE.methods):
    design = Design.of(trials, PIPELINE)
    trainer = Trainer.of(trials, PIPELINE.artefacts)
    return design, CrossValidation(trials, trainer, design, PIPELINE, methods).run()


def permuted(trials, size, seed):
    """A stretch of real EEG with its labels shuffled."""
    random = np.random.default_rng(seed)
    rows = np.flatnonzero(trials.flashes["label"] >= 0)
    start = random.integers(max(1, len(rows) - size + 1))
    part = trials_at(trials, rows[start : start + size])
    flashes = part.flashes.assign(label=random.permutation(part.flashes["label"]))
    design, found = validated(replace(part, flashes=flashes))
    return [
        {"method": name, "flashes": size} | design.auc(each.scores)._asdict() for name, each in found.items()
    ]


def simulated(flashes, gain, random):
    """Slow, correlated noise, with a response added at two flashes of each twelve."""
    labels = random.permuted(np.tile(np.arange(12) < 2, (flashes // 12, 1)), axis=1).ravel().astype(int)
    mixing = np.linalg.cholesky(0.6 + 0.4 * np.eye(CHANNELS))
    signal = mixing @ lfilter([0.6], [1, -0.8], random.normal(size=(CHANNELS, STEP * flashes + TIMES)))
    samples = STEP * np.arange(flashes)[:, None] + np.arange(TIMES)
    response = np.outer(np.linspace(0.3, 1, CHANNELS), np.exp(-0.5 * ((np.arange(TIMES) - 6) / 1.5) ** 2))
    for epoch in samples[labels == 1]:
        signal[:, epoch] += gain * response
    table = {
        "session": "1",
        "run": "1",
        "onset_s": samples[:, 0] / TIMES,
        "label": labels,
        "code": -1,
        "letter": -1,
    }
    data, names = signal[:, samples].transpose(1, 0, 2).copy(), tuple(map(str, range(CHANNELS)))
    return Trials(data, pd.DataFrame(table), names, np.arange(TIMES) / TIMES, "a.u.", pd.DataFrame())


def known(flashes, gain, seed, fresh):
    """The truth is the AUC of the folds' models on fresh flashes of the same subject."""
    random = np.random.default_rng([seed, flashes])
    design, found = validated(simulated(flashes, gain, random), PIPELINE.methods[:1])
    own, labels = found["autosda"], fresh.flashes["label"].to_numpy()
    truth = np.mean([auc(fold.fitted.score(fresh.data), labels) for fold in own.folds[1::4]])
    stated, plain = design.auc(own.scores), replace(design, crossed=False).auc(own.scores)
    widths = [each.auc_high - each.auc_low for each in (stated, plain)]
    return truth, stated.auc_low < truth < stated.auc_high, *widths


def percent(values):
    return f"{100 * np.mean(values):.1f}%"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--draws", type=int, default=600)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    subjects = [trials for name in DATASETS for trials in real_trials(options.data_dir, name)[:3]]
    parallel = Parallel(n_jobs=-1)

    if "permuted" in options.sections:
        at_chance(subjects, options.draws, parallel)
    if "known" in options.sections:
        with_responses(options.draws, parallel)


def at_chance(subjects, count, parallel):
    jobs = []
    for seed in range(count):
        size = NULL_SIZES[seed % len(NULL_SIZES)]
        long_enough = [each for each in subjects if len(each.data) >= 0.9 * size]
        jobs.append(delayed(permuted)(long_enough[seed // len(NULL_SIZES) % len(long_enough)], size, seed))
    draws = pd.DataFrame([row for rows in parallel(jobs) for row in rows])
    groups = [*draws.query("method == 'autosda'").groupby(["method", "flashes"])]
    groups += [((name, "all"), rows) for name, rows in draws.groupby("method")]
    print("Real EEG with its labels permuted")
    print_table(
        ["method", "flashes", "draws", "interval covers 0.5", "p_chance < 0.05", "p_chance < 0.01"],
        [
            [*key, len(rows), percent(rows.eval("auc_low < 0.5 < auc_high"))]
            + [percent(rows["p_chance"] < level) for level in (0.05, 0.01)]
            for key, rows in groups
        ],
    )


def with_responses(count, parallel):
    rows = []
    for flashes in (360, 1800):
        for gain in GAINS:
            fresh = simulated(FRESH_FLASHES, gain, np.random.default_rng(flashes))
            jobs = (delayed(known)(flashes, gain, seed, fresh) for seed in range(count // 3))
            outcomes = parallel(jobs)
            truth, covered, width, plain = np.mean(outcomes, axis=0)
            rows.append([flashes, f"{truth:.2f}", len(outcomes), percent(covered), f"{width / plain:.2f}"])
    print("Simulated subjects of known AUC, AutoSDA")
    print_table(
        ["flashes", "true AUC", "draws", "covered", "width, over that without the added variance"], rows
    )


if __name__ == "__main__":
    main()
