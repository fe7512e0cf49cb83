"""Time and peak memory of what users call, on simulated recordings.

python benchmarks/interfaces.py [commands|features|first|sizes|estimators] [--data-dir DIR]

commands: each command. With --data-dir, Akimpech and its rerun too.
features: each further feature from the command and from Python, on a small and a large subject.
first: the first demo after an install, which compiles the kernels, against a later one.
sizes: the default run beside the MNE script, from 120 to 37,800 flashes and 3 to 128 channels.
estimators: one fit beside scikit-learn's shrinkage LDA, at those sizes.
"""

import shutil
import tempfile
from importlib.util import find_spec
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

FEATURE_SIZES = [(720, 4), (7200, 32)]
FEATURES = {
    "`check`": ("check", "{}"),
    "`run`": ("run", "{}"),
    "with a plug-in's ridge classifier": ("run", "methods: [autosda, mine]"),
    "with a variant": (
        "run",
        "methods: [autosda, {name: short, method: autosda, preprocessing: {tmax_s: 0.6}}]",
    ),
    "`best_channels: 3`": ("run", "methods: [{method: autosda, best_channels: 3}]"),
    "with `language: en`": ("run", "speller: {language: en}"),
    "causal and chronological": (
        "run",
        "{preprocessing: {causal: true}, evaluation: {scheme: chronological}}",
    ),
    "`spell`": ("spell", "{}"),
    "`export`": ("export", "{}"),
}
PLUGIN = """
from mne.decoding import Vectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
METHODS = {"mine": make_pipeline(Vectorizer(), RidgeClassifier())}
"""
CALL_TWICE = """
import sys, tempfile, time, p300sda
for _ in range(2):
    started = time.perf_counter()
    {}
print(round(time.perf_counter() - started, 1))
"""


def commands(scratch, data_dir):
    study, out = simulated_study(scratch, 4), Path(tempfile.mkdtemp(dir=scratch))
    model, recording = out / "model.npz", study / "s001_raw.fif"
    run = ("run", study, "--pipeline", "paper", "--out")
    costs = {
        "`--help`": p300sda("--help"),
        "`init`, 4 subjects": p300sda("init", study, "--out", out / "manifest.yaml"),
        "`check`": p300sda("check", study),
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


def features(scratch, _):
    """Python's time is that of a second call, after the imports."""
    plugin = Path(scratch, "plugin.py")
    plugin.write_text(PLUGIN)
    rows = {name: [] for name in FEATURES}
    for flashes, channels in FEATURE_SIZES:
        study = simulated_study(scratch, 1, flashes, channels)
        for name, (command, keys) in FEATURES.items():
            out = Path(tempfile.mkdtemp(dir=scratch))
            (pipeline := out / "pipeline.yaml").write_text(keys)
            options = {"pipeline": pipeline} | ({"plugin": plugin} if "mine" in keys else {})
            flags = [word for key, value in options.items() for word in (f"--{key}", value)]
            flags += ["--out", out / "results"] * (command in ("run", "export"))
            arguments = ", ".join(
                [repr(str(study)), *(f"{key}={str(each)!r}" for key, each in options.items())]
            )
            arguments += ", out=tempfile.mkdtemp(dir=sys.argv[1])" * (command == "run")
            twice = measure("-c", CALL_TWICE.format(f"p300sda.{command}({arguments})"), out)
            rows[name] += [f"{p300sda(command, study, *flags).wall_s:.1f}", twice.printed.split()[-1]]
    sizes = [
        f"{n:,} x {channels}: {way} (s)" for n, channels in FEATURE_SIZES for way in ("command", "Python")
    ]
    print_table(["flashes x channels", *sizes], [[name, *cells] for name, cells in rows.items()])


def first(scratch, _):
    """A fresh copy of the package stands for an install."""
    costs = []
    for _ in range(3):
        site = Path(tempfile.mkdtemp(dir=scratch))
        package = Path(find_spec("p300sda").origin).parent
        shutil.copytree(package, site / "p300sda", ignore=shutil.ignore_patterns("__pycache__"))
        if not (package / "pipelines").is_dir():
            shutil.copytree(package.parent / "pipelines", site / "pipelines")
        measure("-m", "compileall", "-q", site)
        demos = [("-P", "-m", "p300sda", "demo", "--out", site / str(turn)) for turn in range(2)]
        costs.append([measure(*demo, PYTHONPATH=site).wall_s for demo in demos])
    first_s, later_s = sorted(costs, key=lambda pair: pair[0] / pair[1])[1]
    print_table(
        ["first `demo` (s)", "a later one (s)", "ratio"],
        [[f"{x:.2f}" for x in (first_s, later_s, first_s / later_s)]],
    )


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
    main(__doc__, commands, features, first, sizes, estimators)
