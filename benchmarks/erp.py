"""How often the ERP measures' intervals hold the truth, and how often the cluster test errs, on real EEG.

python benchmarks/erp.py --data-dir DIR [errors] [clusters] [opposite]

The labels are moved to other flashes, which keeps their pattern in time and leaves the real responses as
noise. A simulated P300 of random size, latency and width then follows each new target, in every
epoch that overlaps it. The cluster test gets real responses, in conditions or groups drawn at random.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from timing import arguments, print_table, real_trials

from p300sda.study.erp.blocks import Blocks
from p300sda.study.erp.clusters import cluster_test
from p300sda.study.erp.measures import measure_erps
from p300sda.study.erp.quality import opposed
from p300sda.study.erp.settings import Erp
from p300sda.study.erp.waves import ALL, Erps

# The form of the errors was chosen on bci2000, gtec, openvibe and muse, so those are not among these.
DATASETS = ("guess-the-number", "guger2009", "shaabani", "bci-competition-2b", "bids-openbci", "unicorn-xdf")
TARGETS = (3, 6, 13, 40, 130)
SIZES = (0.1, 0.5, 1.5)  # of the response, in standard deviations of an epoch
ERRORS = {
    "mean_amplitude": "mean_amplitude_se",
    "area_latency_s": "area_latency_se_s",
    "peak_amplitude": "peak_amplitude_se",
    "peak_latency_s": "peak_latency_se_s",
}


def relabelled(trials, n_targets, rng):
    """One channel, with the labels turned in a circle, and a stretch that has so many targets."""
    labels, channel = trials.flashes["label"].to_numpy(), rng.integers(len(trials.channels))
    labels = np.roll(labels, rng.integers(len(labels) // 10, len(labels) - len(labels) // 10))
    starts = np.r_[0, np.flatnonzero(labels == 1)[:-1] + 1, len(labels)]
    first = rng.integers(len(starts) - n_targets)
    rows = slice(starts[first], starts[first + n_targets])
    flashes = trials.flashes.assign(label=labels)[rows]
    return replace(trials, data=trials.data[rows, [channel]], flashes=flashes, channels=("Pz",))


def responses(trials, centre_s, width_s):
    """(flashes, 1, times), of height 1."""
    waves = np.zeros((len(trials.flashes), 1, len(trials.times_s)))
    for rows in trials.flashes.groupby(["session", "run"]).indices.values():
        onsets_s, labels = (trials.flashes[name].to_numpy()[rows] for name in ("onset_s", "label"))
        lags_s = onsets_s[:, None] - onsets_s[labels == 1]
        flash, target = np.nonzero(np.abs(lags_s) < 2)
        since_s = lags_s[flash, target, None] + trials.times_s
        np.add.at(waves[:, 0], rows[flash], np.exp(-(((since_s - centre_s) / width_s) ** 2) / 2))
    return waves


def covered(trials, size, rng):
    """Whether each measure that is given lies within 1.96 standard errors of its noise-free value."""
    centre_s, width_s = rng.uniform(0.3, 0.45), rng.uniform(0.04, 0.09)
    signal = size * np.median(trials.data.std(axis=2)) * responses(trials, centre_s, width_s)
    truth, found = (
        measure_erps(replace(trials, data=data), Erp()).rows[0] for data in (signal, signal + trials.data)
    )
    truth["peak_latency_s"] = centre_s
    misses = {name: abs(found[name] - truth[name]) / found[error] for name, error in ERRORS.items()}
    return {name: float(miss < 1.96) for name, miss in misses.items() if not np.isnan(miss)}


def errors(data_dir, draws):
    rng, studies, rows = np.random.default_rng(0), [real_trials(data_dir, name) for name in DATASETS], []
    for n_targets in TARGETS:
        enough = [
            [each for each in study if (each.flashes["label"] == 1).sum() >= n_targets] for study in studies
        ]
        enough, shares = list(filter(None, enough)), []
        for size in SIZES:
            found = []
            while len(found) < draws:
                study = enough[len(found) % len(enough)]
                trials = relabelled(study[rng.integers(len(study))], n_targets, rng)
                if (trials.flashes["label"] == 0).any():
                    found.append(covered(trials, size, rng))
            shares.append(pd.DataFrame(found).mean())
        rows.append(
            [n_targets, *(" / ".join(f"{100 * each[name]:.0f}" for each in shares) for name in ERRORS)]
        )
    print_table(["targets", *ERRORS], rows)


def averaged(trials, labels, rows_by_condition):
    waves = {name: Blocks.of(trials.data, labels, rows).waves() for name, rows in rows_by_condition.items()}
    return Erps(trials.channels, trials.times_s, trials.unit, {}, waves, None)


def in_conditions(trials, n_letters, rng):
    """Each condition gets so many of the subject's letters, drawn at random."""
    letters, labels = (trials.flashes[name].to_numpy() for name in ("letter", "label"))
    drawn = np.split(rng.permutation(letters.max() + 1), np.cumsum(list(n_letters.values())))
    rows = {name: np.flatnonzero(np.isin(letters, own)) for name, own in zip(n_letters, drawn, strict=False)}
    return averaged(trials, labels, rows)


def no_response(subjects, rng):
    rows = {ALL: np.arange(360)}
    return [[averaged(each, rng.permutation(each.flashes["label"]), rows) for each in subjects[:10]]], []


def two_conditions(**n_letters):
    return lambda subjects, rng: (
        [[in_conditions(each, n_letters, rng) for each in subjects[:10]]],
        n_letters,
    )


def two_groups(*sizes):
    """Each of so many subjects, with so many letters of each."""

    def drawn(subjects, rng):
        left = iter(subjects)
        return [
            [in_conditions(each, {ALL: n_letters}, rng) for each in islice(left, n_subjects)]
            for n_subjects, n_letters in sizes
        ], []

    return drawn


NO_EFFECT = {
    "10 subjects, labels shuffled": no_response,
    "Two conditions in 10 subjects, 2 letters each": two_conditions(a=2, b=2),
    "Two conditions in 10 subjects, 1 letter and 4": two_conditions(a=1, b=4),
    "Two groups of 4": two_groups((4, 2), (4, 2)),
    "Two groups of 10": two_groups((10, 2), (10, 2)),
    "A group of 5 with 1 letter each, and one of 15 with 4": two_groups((5, 1), (15, 4)),
}


def clusters(data_dir, draws):
    rng, subjects, rows = np.random.default_rng(0), real_trials(data_dir, "akimpech-epochs"), []
    for name, drawn in NO_EFFECT.items():
        found = []
        for _ in range(draws):
            groups, conditions = drawn([subjects[place] for place in rng.permutation(len(subjects))], rng)
            named = [
                {f"{side}/{n}": each for n, each in enumerate(group)} for side, group in enumerate(groups)
            ]
            table = cluster_test(named, conditions, 100, int(rng.integers(2**31))).table
            found.append((table["p"] <= 0.05).any())  # 5 of the 100 permutations
        rows.append([name, f"{np.mean(found):.1%}"])
    print_table(["no true effect", "some cluster reaches 5%"], rows)


def opposite(data_dir, draws):
    """Whom the report names for an opposite response, where one subject's labels are reversed or none's."""
    rng, rows = np.random.default_rng(0), []
    everyone = [
        [
            averaged(each, np.abs(turn - each.flashes["label"].to_numpy()), {ALL: np.arange(len(each.data))})
            for turn in (0, 1)
        ]
        for each in real_trials(data_dir, "akimpech-epochs")
    ]
    for size in (6, 25):
        groups = [rng.permutation(len(everyone))[:size] for _ in range(draws)]
        sound = [opposed({n: everyone[n][0] for n in group}) for group in groups]
        found = [group[0] in opposed({n: everyone[n][int(n == group[0])] for n in group}) for group in groups]
        rows.append([size, f"{np.mean(list(map(bool, sound))):.0%}", f"{np.mean(found):.0%}"])
    print_table(["subjects", "a sound one is named", "the reversed one is named"], rows)


def main():
    parts, parser = {"errors": errors, "clusters": clusters, "opposite": opposite}, arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int, default=400)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.data_dir, options.draws)


if __name__ == "__main__":
    main()
