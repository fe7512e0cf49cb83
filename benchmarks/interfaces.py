"""Time and peak memory of what users call, on simulated recordings.

python benchmarks/interfaces.py [commands|sizes|estimators] [--data-dir DIR]

commands: each command, and a run that compiles the kernels. With --data-dir, Akimpech and its rerun too.
sizes: the default run beside the MNE script, from 120 to 37,800 flashes and 3 to 128 channels.
estimators: one fit beside scikit-learn's shrinkage LDA, at those sizes.
"""

import tempfile
from pathlib import Path

from batch import PEER, fresh_run, main
from processes import COST_COLUMNS, measure, p300sda, simulated_study
from timing import print_table

SIZES = [(120, 3), (3780, 10), (37800, 10), (1080, 128)]  # flashes, channels
MOST_PEER_CHANNELS = 64  # beyond, the script takes many minutes

SAVE_TRIALS = """
import sys, numpy, p300sda
trials = p300sda.load_trials(p300sda.load_manifest(sys.argv[1]).subjects()[0])
numpy.savez(sys.argv[2], X=trials.data, y=trials.flashes["label"])
"""
FIT_TWICE = """
import sys, time, numpy
X, y = numpy.load(sys.argv[1]).values()
for _ in range(2):
    started = time.perf_counter()
    {}
    print(time.perf_counter() - started)
"""
ESTIMATORS = {
    "scikit-learn's shrinkage LDA": "from sklearn.discriminant_analysis import *; "
    "LinearDiscriminantAnalysis(solver='lsqr', shrinkage='auto').fit(X.reshape(len(X), -1), y)",
    **{f"`{name}()`": f"import p300sda; p300sda.{name}().fit(X, y)" for name in ("SDA", "GSDA", "AutoSDA")},
}


def commands(scratch, data_dir):
    study, out = simulated_study(scratch, 4), Path(tempfile.mkdtemp(dir=scratch))
    model, recording = out / "model.npz", study / "s001_raw.fif"
    run = ("run", study, "--pipeline", "paper", "--out")
    costs = {
        "`--help`": p300sda("--help"),
        "`init`, 4 subjects": p300sda("init", study, "--out", out / "manifest.yaml"),
        "`check`": p300sda("check", study),
        "`run --pipeline paper`, compiling": p300sda(*run, out / "cold", NUMBA_CACHE_DIR=out / "numba"),
        "`run --pipeline paper`": p300sda(*run, out / "warm"),
        "the same again": p300sda(*run, out / "warm"),
        "`report`": p300sda("report", out / "warm"),
        "`prior`": p300sda("prior", study, "--out", out / "prior.npz"),
        "`train`, 1 subject": p300sda("train", study, "--subject", "s000", "--out", model),
        "`predict`": p300sda("predict", model, recording),
        "`demo`": p300sda("demo", "--out", out / "demo"),
        "`phillips`": p300sda("phillips", "--out", out / "phillips"),
    }
    if data_dir:
        akimpech = ("run", "--pipeline", "paper", "--data-dir", data_dir, "--out", out / "akimpech")
        costs["`run --pipeline paper`, Akimpech (real)"] = p300sda(*akimpech)
        costs["Akimpech again"] = p300sda(*akimpech)
    print_table(["command", *COST_COLUMNS], [[name, *cost.cells] for name, cost in costs.items()])


def sizes(scratch, _):
    rows = []
    for flashes, channels in SIZES:
        study = simulated_study(scratch, 1, flashes, channels)
        peer = measure(PEER, study).cells if channels <= MOST_PEER_CHANNELS else ["not run", "", ""]
        rows.append([f"{flashes:,} x {channels}", *fresh_run(study, "default").cells, *peer])
    print_table(["flashes x channels", *COST_COLUMNS, *(f"script: {name}" for name in COST_COLUMNS)], rows)


def estimators(scratch, _):
    rows, trials = [], Path(scratch, "trials.npz")
    for flashes, channels in SIZES:
        measure("-c", SAVE_TRIALS, simulated_study(scratch, 1, flashes, channels), trials)
        for name, fit in ESTIMATORS.items():
            cost = measure("-c", FIT_TWICE.format(fit), trials)
            cold_s, warm_s = map(float, cost.printed.split()[-2:])
            rows.append(
                [f"{flashes:,} x {channels}", name, f"{cold_s:.2f}", f"{warm_s:.3f}", f"{cost.peak_mb:.0f}"]
            )
    print_table(["flashes x channels", "estimator", "import and fit (s)", "next fit (s)", "peak (MB)"], rows)


if __name__ == "__main__":
    main(__doc__, commands, sizes, estimators)
