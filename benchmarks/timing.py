"""What the benchmarks share: their data option, real trials, a stopwatch and Markdown tables."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from p300sda.models.axes import channel_positions
from p300sda.recordings import Preprocessing, load_manifest, load_trials

PAPER_CHANNELS = ["Fz", "C3", "Cz", "C4", "P3", "Pz", "P4", "PO7", "PO8", "Oz"]


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data-dir", type=Path, required=True, help="the folder of public recordings")
    return parser


def run_parts(description, **parts):
    """Call the parts that the command line names, or all, with the folder of recordings."""
    parser = arguments(description)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of {', '.join(parts)}")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.data_dir)


def real_trials(data_dir, dataset):
    """Each subject's trials, after the paper's preprocessing."""
    return [
        load_trials(subject, Preprocessing()) for subject in load_manifest(None, data_dir).subjects(dataset)
    ]


def paper_channels(trials):
    """A recording of many channels, cut down to the paper's ten."""
    if len(trials.channels) <= len(PAPER_CHANNELS):
        return trials
    picked = channel_positions(trials.channels, PAPER_CHANNELS, "the benchmark")
    return replace(trials, data=trials.data[:, picked], channels=tuple(PAPER_CHANNELS))


def side_by_side(*jobs, repeats):
    """Each job's median seconds. They take turns, so that a busy moment slows all alike."""
    seconds = np.empty((repeats, len(jobs)))
    for turn, place in np.ndindex(seconds.shape):
        start = time.perf_counter()
        jobs[place]()
        seconds[turn, place] = time.perf_counter() - start
    return np.median(seconds, axis=0)


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
