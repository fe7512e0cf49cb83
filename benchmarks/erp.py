"""How often the ERP measures' intervals hold the truth, and how often the cluster test errs, on real EEG.

python benchmarks/erp.py --data-dir DIR

The labels are moved to other flashes, which keeps their pattern in time and leaves the real responses as
noise. A simulated P300 of known size then follows each new target, in every epoch that overlaps it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from timing import arguments, real_trials

from p300sda.study.erp.clusters import cluster_test
from p300sda.study.erp.measures import measure_erps
from p300sda.study.erp.settings import Erp
from p300sda.study.erp.waves import read_erps

DATASETS = ("bci2000", "gtec", "openvibe", "muse", "guess-the-number")
ERRORS = {
    "mean_amplitude": "mean_amplitude_se",
    "area_latency_s": "area_latency_se_s",
    "peak_amplitude": "peak_amplitude_se",
    "peak_latency_s": "peak_latency_se_s",
}
CENTRE_S, WIDTH_S = 0.36, 0.06


def relabelled(trials, rng):
    """Turned in a circle, by at least a tenth of the flashes."""
    labels = trials.flashes["label"].to_numpy()
    shift = rng.integers(len(labels) // 10, len(labels) - len(labels) // 10)
    return replace(trials, flashes=trials.flashes.assign(label=np.roll(labels, shift)))


def responses(trials):
    """(flashes, 1, times), of height 1."""
    waves = np.zeros((len(trials.flashes), 1, len(trials.times_s)))
    for rows in trials.flashes.groupby(["session", "run"]).indices.values():
        onsets_s, labels = (trials.flashes[name].to_numpy()[rows] for name in ("onset_s", "label"))
        lags_s = onsets_s[:, None] - onsets_s[labels == 1]
        flash, target = np.nonzero(np.abs(lags_s) < 2)
        since_s = lags_s[flash, target, None] + trials.times_s
        np.add.at(waves[:, 0], rows[flash], np.exp(-(((since_s - CENTRE_S) / WIDTH_S) ** 2) / 2))
    return waves


def covered(trials, rng):
    """Whether each measure is within 1.96 standard errors of its noise-free value, at a random channel."""
    channel = rng.integers(len(trials.channels))
    trials = relabelled(trials, rng)
    trials = replace(trials, data=trials.data[:, [channel]], channels=(trials.channels[channel],))
    signal = 0.5 * np.median(trials.data.std(axis=2)) * responses(trials)
    truth, found = (
        measure_erps(replace(trials, data=data), Erp()).rows[0] for data in (signal, signal + trials.data)
    )
    truth["peak_latency_s"] = CENTRE_S
    return {name: abs(found[name] - truth[name]) < 1.96 * found[error] for name, error in ERRORS.items()}


def false_cluster(subjects, rng):
    """Whether any cluster reaches 5% once no subject's labels mean anything."""
    cohort = {}
    for name, trials in enumerate(subjects):
        header = {"channels": trials.channels, "unit": trials.unit, "positions": {}}
        labels = rng.permutation(trials.flashes["label"])
        arrays = measure_erps(
            replace(trials, flashes=trials.flashes.assign(label=labels)), Erp(windows={})
        ).arrays
        cohort[str(name)] = read_erps(header, arrays | {"times_s": trials.times_s})
    return (cluster_test([cohort], permutations=200, seed=int(rng.integers(2**31))).table["p"] < 0.05).any()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--draws", type=int, default=400)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    print("| data set | targets | " + " | ".join(ERRORS) + " |\n" + "|---" * 6 + "|")
    for dataset in DATASETS:
        subjects = real_trials(options.data_dir, dataset)
        shares = pd.DataFrame(
            [covered(subjects[k % len(subjects)], rng) for k in range(options.draws)]
        ).mean()
        targets = min((each.flashes["label"] == 1).sum() for each in subjects)
        print(f"| `{dataset}` | {targets} | " + " | ".join(f"{share:.0%}" for share in shares) + " |")
    subjects = real_trials(options.data_dir, "akimpech-epochs")[:10]
    short = [replace(each, data=each.data[:360], flashes=each.flashes[:360]) for each in subjects]
    rate = np.mean([false_cluster(short, rng) for _ in range(options.draws)])
    print(f"\nA false cluster among 10 Akimpech subjects with shuffled labels: {rate:.1%} of {options.draws}")


if __name__ == "__main__":
    main()
