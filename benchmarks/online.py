"""What causal filtering costs, how fast a stream runs, and how good the weights exported to BCI2000 are.

python benchmarks/online.py --data-dir DIR [causal] [stream] [export]
"""

import math
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from timing import arguments, print_table

import p300sda
from p300sda.classifiers.methods import make_method
from p300sda.classifiers.metrics import auc
from p300sda.recordings import load_manifest, load_trials
from p300sda.recordings.epochs.preprocessing import BlockMeans
from p300sda.recordings.simulation import simulate_run, write_bci2000
from p300sda.study import Pipeline
from p300sda.study.export.weights import export_classifier

CONTINUOUS = [
    "bci2000",
    "openvibe",
    "gtec",
    "bci-competition-2b",
    "guess-the-number",
    "muse",
    "shaabani",
    "guger2009",
]
EXPORTED = ["guger2009", "shaabani", "bci-competition-2b"]
CAUSAL = Pipeline(preprocessing={"causal": True})
CHANNELS, RATE_HZ, CHUNK = 16, 256, 8


def causal(data_dir):
    """AutoSDA in the default's ten contiguous folds, with either filter."""
    rows, everyone = [], []
    for dataset in CONTINUOUS:
        aucs = []
        for pipeline in (Pipeline(speller=None), CAUSAL.model_copy(update={"speller": None})):
            with tempfile.TemporaryDirectory() as out:
                results = p300sda.run(
                    None, pipeline, dataset=dataset, data_dir=data_dir, out=out, jobs=1, quiet=True
                )
            assert results.failures.empty, results.failures
            aucs.append(results.subjects["auc"].to_numpy())
        everyone += zip(*aucs, strict=True)
        rows.append([dataset, len(aucs[0]), *np.mean(aucs, axis=1)])
    rows.append(["all subjects", len(everyone), *np.mean(everyone, axis=0)])
    print_table(
        ["data set", "subjects", "default", "causal", "difference"],
        [
            [name, count, f"{usual:.3f}", f"{forward:.3f}", f"{forward - usual:+.3f}"]
            for name, count, usual, forward in rows
        ],
    )


def stream(_):
    """A simulated hour: one run of ten letters, played over and over."""
    with tempfile.TemporaryDirectory() as folder:
        write_bci2000(Path(folder, "a.dat"), simulate_run("CALIBRATION", CHANNELS))
        Path(folder, "data_manifest.yaml").write_text("datasets: {simulated: {files: a.dat}}")
        model = p300sda.train(folder, CAUSAL, quiet=True)
    run = simulate_run("HELLOWORLD", CHANNELS, run=2)
    starts = np.arange(0, run.signal.shape[1] - CHUNK + 1, CHUNK)
    bounds = np.searchsorted(run.onsets, [starts, starts + CHUNK]).T
    pushes = round(3600 * RATE_HZ / CHUNK)

    def play(with_letters, seconds, memory):
        live = model.stream(run.channels, RATE_HZ)
        for number in range(pushes):
            place = number % len(starts)
            start, new = starts[place], slice(*bounds[place])
            chunk, onsets = run.signal[:, start : start + CHUNK], run.onsets[new] + (live.n_samples - start)
            began = time.thread_time()
            if not with_letters:
                live.push(chunk, onsets)
            elif len(live.push(chunk, onsets, run.codes[new])) and live.letter.waiting == 0:
                live.next_letter()
            seconds[number] = time.thread_time() - began
            if number in (pushes // 6, pushes - 1):
                memory.append(tracemalloc.get_traced_memory()[0] / 1e6)

    rows = []
    for with_letters, work in enumerate(["scores", "scores, and the letter after each"]):
        play(with_letters, seconds := np.empty(pushes), [])
        tracemalloc.start()
        play(with_letters, np.empty(pushes), memory := [])
        tracemalloc.stop()
        times = [f"{1e3 * each:.3f}" for each in np.percentile(seconds, [50, 99, 100])]
        rows.append(
            [
                work,
                f"{3600 / seconds.sum():.0f}",
                *times,
                " / ".join(f"{each - seconds.nbytes / 1e6:.2f}" for each in memory),
            ]
        )
    print_table(
        ["work", "times real time", "median push, ms", "99th percentile", "worst", "MB at 10 / 60 minutes"],
        rows,
    )


def held_out(subject):
    """For each labelled run, the AUC of weights from the others: ours, and stepwise LDA's in two forms."""
    pipeline = Pipeline()
    whole = export_classifier(subject, pipeline, pipeline.methods[0], map)
    rate_hz, length = whole.classifier.rate_hz, math.ceil(whole.classifier.rate_hz / 20)
    blocks = BlockMeans.of(length, rate_hz, 0, whole.classifier.weights.shape[1] // length)
    trials = load_trials(subject, blocks)
    labels, runs = (
        trials.flashes["label"].to_numpy(),
        trials.flashes[["session", "run"]].agg("/".join, axis=1),
    )
    # The first block stands in for a baseline, which BCI2000 can compute too.
    forms = trials.data, trials.data[..., 1:] - trials.data[..., :1]
    for name in runs[labels >= 0].unique():
        test, train = (runs == name).to_numpy(), (runs != name).to_numpy() & (labels >= 0)
        others = subject.entry.model_copy(update={"runs": tuple(runs[train].unique())})
        rest = replace(
            subject, entry=others, runs=tuple(run for run in subject.runs if not run.is_named(name))
        )
        export = export_classifier(rest, pipeline, pipeline.methods[0], map)
        assert len(export.scores.dropna(subset="score")) == train.sum()
        channels = [trials.channels.index(channel) for channel in export.classifier.names]
        weights = export.classifier.weights.reshape(len(channels), -1, length).sum(axis=2)
        scores = [np.tensordot(trials.data[test][:, channels], weights, 2)]
        scores += [
            make_method("stepwise_lda").fit(X[train], labels[train]).decision_function(X[test]) for X in forms
        ]
        yield [auc(each, labels[test]) for each in scores]


def export(data_dir):
    rows = []
    for dataset in EXPORTED:
        subjects = load_manifest(None, data_dir).subjects(dataset)
        rows.append([dataset, *np.mean([np.mean(list(held_out(each)), axis=0) for each in subjects], axis=0)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(
        ["data set", "exported", "stepwise LDA", "stepwise LDA, less the first block"],
        [[name, *(f"{each:.3f}" for each in aucs)] for name, *aucs in rows],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (causal, stream, export)}
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            parts[name](options.data_dir)
