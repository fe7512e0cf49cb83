"""The audit's false alarms, what it finds of faults put into real EEG, and what it costs.

python benchmarks/audit.py --data-dir DIR [sound] [edges] [released] [faults] [time]
"""

import tempfile
import time
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
from scipy import signal as dsp
from timing import print_table, run_parts

import p300sda
from p300sda import InputError
from p300sda.recordings import Markers, Recording, load_manifest, load_trials, subjects_in_memory
from p300sda.recordings.audit.contrast import contrast_of
from p300sda.recordings.audit.signature import Signature
from p300sda.recordings.loading import joining, runs
from p300sda.recordings.readers.subjects import recordings_of
from p300sda.recordings.simulation import simulate_dataset, simulate_run
from p300sda.study.audit.copies import copies_between

CONTINUOUS = ["bci2000", "openvibe", "gtec", "guger2009", "muse", "guess-the-number"]
OTHERS = ["gtec-fif", "bci-competition-2b", "shaabani", "openvibe-ov", "bids-openbci", "unicorn-xdf"]
DATASETS = [*CONTINUOUS, *OTHERS, "akimpech-epochs"]
AUDITS_NOTES = ("the labels show", "unusual time", "gain may have changed", "far too", "look swapped")

# Each subject's AUC in a default run of version 0.1.0, which had no audit.
RELEASED = {
    "bci2000": "0.9839",
    "openvibe": "0.9805",
    "gtec": "0.9804 0.9654 0.9188",
    "gtec-fif": "0.9804",
    "bci-competition-2b": "0.9193",
    "guess-the-number": "0.8742 0.8493",
    "muse": "0.7913",
    "akimpech-epochs": "0.9114 0.9462 0.9239 0.7336 0.8599 0.9642 0.8539 0.8825 0.9404 0.9239 0.8815 0.8942 "
    "0.8951 0.8850 0.8783 0.9188 0.9506 0.8502 0.9752 0.9638 0.9588 0.9484 0.8469 0.8846 0.9544",
}


@dataclass(frozen=True)
class Run:
    signal: np.ndarray
    rate_hz: float
    onsets: np.ndarray
    labels: np.ndarray
    size: float = 1.0  # a usual channel's standard deviation in the epochs

    def recording(self):
        return Recording(
            self.signal, self.rate_hz, annotations={"flashes": Markers(self.onsets, self.labels + 1)}
        )

    def part(self, start, stop):
        """Between two shares of its flashes."""
        flashes = slice(*(round(share * len(self.onsets)) for share in (start, stop)))
        onsets, margin = self.onsets[flashes], round(1.5 * self.rate_hz)
        first = max(0, onsets[0] - margin)
        signal = self.signal[:, first : onsets[-1] + margin]
        return replace(self, signal=signal, onsets=onsets - first, labels=self.labels[flashes])

    def mapped(self, function):
        return replace(self, signal=function(self.signal))

    def filtered(self, band_hz, causal=False):
        sections = dsp.butter(4, band_hz, "bandpass", fs=self.rate_hz, output="sos")
        return self.mapped(lambda x: (dsp.sosfilt if causal else dsp.sosfiltfilt)(sections, x - x[:, :1]))

    def after_targets(self, shape, delay_s=0.0):
        train = np.bincount(self.onsets + round(delay_s * self.rate_hz), self.labels, self.signal.shape[1])
        return self.size * dsp.fftconvolve(train, shape)[: len(train)]

    def leak(self, height, delay_s=0.0, high_hz=None):
        """60 ms after each target."""
        wave = height * self.after_targets(np.ones(round(0.06 * self.rate_hz)), delay_s)
        return (
            dsp.sosfiltfilt(dsp.butter(4, high_hz, fs=self.rate_hz, output="sos"), wave) if high_hz else wave
        )

    def with_sensor(self, *leak):
        noise = np.random.default_rng(0).normal(0, 0.1 * self.size, self.signal.shape[1])
        return self.mapped(lambda x: np.vstack([x, noise + self.leak(*leak)]))

    def with_crosstalk(self, *leak, rows=slice(None)):
        weights = np.zeros(len(self.signal))
        weights[rows] = np.linspace(0.7, 1.3, len(weights))[rows]
        return self.mapped(lambda x: x + np.outer(weights, self.leak(*leak)))


def outcome(subject):
    """Whether the audit refuses or notes anything, and the trials if they load."""
    try:
        trials = load_trials(subject)
    except InputError:
        return "refused", None
    notes = " ".join(trials.notes)
    named = "left out" if "the labels show" in notes else "named"
    return named if any(words in notes for words in AUDITS_NOTES) else "passed", trials


def subject_of(*parts):
    keys = {"events": {"target": 2, "nontarget": 1}}
    return subjects_in_memory({"s": [part.recording() for part in parts]}, keys)[0]


def real_runs(data_dir):
    """The first run of each subject."""
    for dataset in CONTINUOUS:
        for subject in load_manifest(None, data_dir).subjects(dataset):
            trials, recording = load_trials(subject), next(iter(recordings_of(subject)))[1]()
            names = list(subject.entry.channel_names or recording.names)
            flashes = trials.flashes[: trials.accounting["used"][0]]
            rate_hz = recording.rate_hz or subject.entry.rate_hz
            signal = recording.signal[[names.index(name) for name in trials.channels]].astype(float)
            onsets = np.rint(flashes["onset_s"].to_numpy() * rate_hz).astype(int)
            run = Run(signal, rate_hz, onsets, flashes["label"].to_numpy()).part(0, 1)
            yield replace(run, size=np.median(load_trials(subject_of(run)).data.std(axis=2)))


def simulated_subject(number):
    """Every second one has a response of up to 40 uV on top of the simulator's, the same in every flash."""
    rng = np.random.default_rng(number)
    channels, size_uv = rng.choice([3, 8, 10, 16, 32]), number % 2 * rng.uniform(5, 40)
    response = dsp.windows.gaussian(129, rng.uniform(8, 20))
    parts = []
    for index in range(rng.integers(1, 4)):
        made = simulate_run("CAT", channels, 10, (number,), index)
        run = Run(made.signal, made.rate_hz, made.onsets, made.labels, size_uv)
        added = np.outer(np.linspace(0.3, 1, channels), run.after_targets(response, 0.08))
        parts.append(replace(run, signal=run.signal + added))
    return subject_of(*parts)


def sound(data_dir):
    def row(name, groups):
        outcomes = [[outcome(subject) for subject in group] for group in groups]
        kinds = [kind for group in outcomes for kind, _ in group]
        signatures = [
            {str(i): each.signature for i, (_, each) in enumerate(group) if each} for group in outcomes
        ]
        counts = [kinds.count(kind) for kind in ("refused", "left out", "named")]
        return [name, len(kinds), *counts, sum(len(copies_between(each)) for each in signatures)]

    rng, manifest = np.random.default_rng(0), load_manifest(None, data_dir)
    permuted = (
        [subject_of(replace(run, labels=rng.permutation(run.labels)))]
        for run in real_runs(data_dir)
        for _ in range(20)
    )
    rows = [
        row("real", map(manifest.subjects, DATASETS)),
        row("real, labels permuted", permuted),
        row("simulated, half of them strong responders", [map(simulated_subject, range(200))]),
    ]
    print_table(
        ["sound subjects", "tried", "refused", "channel left out", "other note", "copies between"], rows
    )


def edges(data_dir):
    """The search for steps tries every sample of every channel, so it has the most chances to err."""
    rng, rows = np.random.default_rng(0), []
    made = (simulate_run("SPARSE", 10, subject=(number,)) for number in range(50))
    simulated = (Run(each.signal, each.rate_hz, each.onsets, each.labels) for each in made)
    for name, sound_runs, draws in (("real", real_runs(data_dir), 200), ("simulated", simulated, 100)):
        found = []
        for run in sound_runs:
            recording, channels = run.recording(), list(range(len(run.signal)))
            for _ in range(draws):
                found.append(
                    bool(contrast_of(recording, channels, run.onsets, rng.permutation(run.labels)).edges)
                )
        rows.append([name, len(found), sum(found)])
    print_table(["runs with permuted labels", "tried", "steps found"], rows)


def released(data_dir):
    rows = []
    for dataset, figures in RELEASED.items():
        with tempfile.TemporaryDirectory() as out:
            now = p300sda.run(dataset=dataset, data_dir=data_dir, out=out, quiet=True).subjects["auc"]
        changes = now.to_numpy() - np.array(figures.split(), float)
        rows.append([f"`{dataset}`", len(changes), f"{changes.mean():+.4f}", f"{changes.min():+.4f}"])
    print_table(["AUC less version 0.1.0's", "subjects", "mean", "lowest"], rows)


def reversed_labels(run):
    return replace(run, labels=1 - run.labels)


def resampled(run):
    signal = dsp.resample_poly(run.signal, 1, 2, axis=1, padtype="line")
    return replace(run, signal=signal, rate_hz=run.rate_hz / 2, onsets=run.onsets // 2)


def halves(change):
    return lambda run: [run.part(0, 0.5), change(run.part(0.52, 1))]


def moved(seconds):
    return lambda run: [replace(run, onsets=run.onsets + round(seconds * run.rate_hz))]


FAULTS = {
    "Copy: rescaled, re-referenced, channels reversed": lambda r: [
        r,
        r.mapped(lambda x: 2 * (x - x[0] / 2)[::-1]),
    ],
    "Copy: filtered to 2-8 Hz": lambda r: [r, r.filtered([2, 8])],
    "Copy: causally filtered to 1-10 Hz": lambda r: [r, r.filtered([1, 10], causal=True)],
    "Copy: resampled, labels reversed": lambda r: [r, reversed_labels(resampled(r))],
    "Copy: markers 0.1 s later": lambda r: [r, *moved(0.1)(r)],
    "Copy: a fifth of the run, filtered to 1-30 Hz": lambda r: [r, r.filtered([1, 30]).part(0.4, 0.6)],
    "Sensor: 5 SD": lambda r: [r.with_sensor(5)],
    "Sensor: 5 SD, 0.3 s late, filtered at 10 Hz": lambda r: [r.with_sensor(5, 0.3, 10)],
    "Sensor: 5 SD, in one of two runs": lambda r: [
        r.part(0, 0.5).with_sensor(0),
        r.part(0.52, 1).with_sensor(5),
    ],
    "Crosstalk in one channel: 1 SD": lambda r: [r.with_crosstalk(1, rows=[1])],
    "Crosstalk in all: 5 SD": lambda r: [r.with_crosstalk(5)],
    "Crosstalk in all: 1 SD": lambda r: [r.with_crosstalk(1)],
    "Crosstalk in all: 0.3 SD": lambda r: [r.with_crosstalk(0.3)],
    "Crosstalk in all: 1 SD, 0.25 s late": lambda r: [r.with_crosstalk(1, 0.25)],
    "Crosstalk in all: 2 SD, filtered at 15 Hz": lambda r: [r.with_crosstalk(2, 0, 15)],
    "Crosstalk in all: 2 SD, 0.25 s late, filtered at 15 Hz": lambda r: [r.with_crosstalk(2, 0.25, 15)],
    "Second run: labels reversed": halves(reversed_labels),
    "Second run: polarity reversed": halves(lambda r: r.mapped(np.negative)),
    "Second run: gain 2": halves(lambda r: r.mapped(lambda x: 2 * x)),
    "Second run: gain 3": halves(lambda r: r.mapped(lambda x: 3 * x)),
    "Second run: average reference": halves(lambda r: r.mapped(lambda x: x - x.mean(axis=0))),
    "Second run: an electrode as reference": halves(lambda r: r.mapped(lambda x: x - x[0])),
    "Second run: a dead electrode, which is no ground for refusal": halves(
        lambda r: r.mapped(lambda x: np.vstack([0 * x[0], x[1:]]))
    ),
    "Markers 0.4 s late": moved(0.4),
    "Markers 0.5 s early": moved(-0.5),
}


def faults(data_dir):
    real, kinds, rows = list(real_runs(data_dir)), ("refused", "left out", "named", "passed"), []
    for name, fault in {"None, as two runs": halves(lambda run: run), **FAULTS}.items():
        found = [outcome(subject_of(*fault(run)))[0] for run in real]
        rows.append([name, *map(found.count, kinds)])
    print_table(
        [f"fault in {len(real)} real recordings", "refused", "channel left out", "named", "passed"], rows
    )


def cost(data_dir):
    spent = []

    def timed(module, name):
        function = getattr(module, name)

        def stand_in(*arguments):
            start = time.process_time()
            result = function(*arguments)
            spent.append(time.process_time() - start)
            return result

        return mock.patch.object(module, name, stand_in)

    rows = []
    with tempfile.TemporaryDirectory() as folder, timed(joining, "audited"), timed(runs, "contrast_of"):
        p300sda.run(dataset="bci2000", data_dir=data_dir, out=f"{folder}/warm", jobs=1, quiet=True)
        simulated = simulate_dataset(f"{folder}/lab", subjects=8)
        for manifest, dataset in ((simulated, "simulated"), (None, "akimpech-epochs"), (None, "shaabani")):
            spent.clear()
            start, keys = time.process_time(), {} if manifest else {"data_dir": data_dir}
            results = p300sda.run(
                manifest, dataset=dataset, out=f"{folder}/{dataset}", jobs=1, quiet=True, **keys
            )
            share = sum(spent) / (time.process_time() - start)
            rows.append([f"`{dataset}`", f"{1000 * sum(spent) / len(results.subjects):.0f}", f"{share:.1%}"])
    print_table(["default run", "audit, ms of CPU a subject", "share of the run"], rows)

    rng, rows = np.random.default_rng(0), []
    noise = (rng.normal(size=(1000, 4, 32)) for _ in range(1000))
    signatures = [Signature.of_run("", epochs, np.arange(32) / 32) for epochs in noise]
    for count in (10, 100, 1000):
        start = time.process_time()
        found = copies_between({str(number): signatures[number] for number in range(count)})
        rows.append([count, f"{1000 * (time.process_time() - start) / count:.1f}", len(found)])
    print_table(["simulated subjects of 1000 flashes", "search between them, ms a subject", "copies"], rows)


if __name__ == "__main__":
    run_parts(__doc__, sound=sound, edges=edges, released=released, faults=faults, time=cost)
