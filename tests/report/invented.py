"""Results of any shape, made of random numbers, so that the report is tested without fitting anything."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from p300sda.study.batch.columns import TABLES, TEXT_COLUMNS
from p300sda.study.erp.waves import ALL, Erps, Quality, Waves
from p300sda.study.pipeline import Pipeline
from p300sda.study.results import Fit, Overview, Results

CHANNELS = ("Fz", "C3", "Cz", "C4", "P3", "Pz", "P4", "PO7", "PO8", "Oz")
TIMES_S = np.arange(32) / 32
WAVE = np.exp(-(((TIMES_S - 0.35) / 0.1) ** 2))


@dataclass(frozen=True, eq=False, repr=False)
class InventedResults(Results):
    archives: dict

    def recording(self, dataset, subject):
        return self.archives[dataset, subject]

    def fit(self, dataset, subject, method):
        return self.archives[dataset, subject, method]


def pipeline_settings(methods=(), /, **changes):
    settings = Pipeline(**changes).model_dump(mode="json")
    if methods:  # not through Pipeline, which would refuse odd names
        settings["methods"] = [settings["methods"][0] | {"name": name} for name in methods]
    return settings | {"reference": {"source": "Table 1", "auc": {}}}


def invent(datasets=None, methods=("sda", "gsda_stop"), failures=(), speller=True, linear=True, scale=1):
    """`datasets` maps each name to {subject: channels}."""
    datasets = {"lab": dict.fromkeys("ABCDEFG", CHANNELS)} if datasets is None else datasets
    rng = np.random.default_rng(0)
    rows, archives = {name: [] for name in TABLES}, {}
    labels = (np.arange(240) % 6 == 0).astype(int)
    for dataset, subjects in datasets.items():
        for subject, channels in subjects.items():
            who = [dataset, subject]
            signal = np.outer(rng.uniform(1, 5, len(channels)), WAVE)
            erp = np.array([0 * signal, signal]) + rng.normal(0, 0.3, (2, *signal.shape))
            errors = np.full((3, *signal.shape), 0.3 * scale)
            quality = Quality(scale * rng.uniform(4, 6, len(channels)), np.zeros(len(channels)), labels < 0)
            waves = {ALL: Waves(np.array([200, 40]), scale * erp, errors, signal**2 / 500)}
            axes = tuple(channels), TIMES_S, "uV", {}
            flashes = {"session": np.full(240, "1"), "run": np.repeat(["1", "2"], 120)}
            archives[dataset, subject] = Overview(
                *axes,
                scale * erp,
                errors[:2],
                signal**2 / 99,
                labels,
                0 * labels + 1,
                flashes,
                Erps(*axes, waves, quality),
            )
            measures = [signal[0].mean(), 0.2, signal[0].max(), 0.4, 0.344, 0.02, 0.35, 0.01]
            rows["erp"].append([*who, ALL, "P300", channels[0], 0.25, 0.5, "uV", 40, 200, *measures])
            rows["recordings"].append(
                [*who, len(channels), 32, 240, 40, 0, "uV", False, 36, 0.1875, 4.0, True]
            )
            rows["accounting"].append([*who, "1", "1", f"{subject}.fif", 242, 240])
            rows["notes"].append([*who, f"channel {channels[0]} is flat"])
            skill = rng.uniform(0.7, 0.85)
            for index, method in enumerate(methods):
                auc, key = skill + 0.01 * index + rng.normal(0, 0.002), [*who, method]
                maps = (signal, signal / 5, scale * signal, _surface()) if linear else (None,) * 4
                archives[tuple(key)] = Fit(rng.normal(2 * auc * labels), *maps)
                rows["subjects"].append([*key, auc, auc - 0.03, auc + 0.02, 10, 80.0, 0.02, 1e-4])
                rows["folds"].append([*key, 1, auc, 216, 24, 0.02, 80])
                if speller:
                    _add_speller(rows, key, auc)
        _add_statistics(rows, dataset, methods)
    rows["failures"] = list(failures)
    tables = {name: rows_of(name, rows[name]) for name in TABLES}
    tables["accounting"]["dropped_edge"] = 2
    index = {
        "format_version": 2,
        "pipeline": pipeline_settings(methods),
        "versions": {"p300sda": "0.1.0", "mne": "1.10.0"},
        "datasets": {name: {"simulated": True, "credit": ""} for name in datasets},
    }
    return InventedResults(Path(), index, **tables, archives=archives)


def rows_of(name, rows):
    """Columns that the rows stop short of are empty."""
    columns = TABLES[name].split()
    empty = ["" if column in TEXT_COLUMNS else np.nan for column in columns]
    return pd.DataFrame([[*row, *empty[len(row) :]] for row in rows], columns=columns)


def _add_speller(rows, key, auc):
    for k in range(1, 11):
        right, seconds = 1 - (1.3 - auc) ** k, 4 + 2.25 * k
        rates = [seconds, 300 * right**2 / seconds, 60 * right / seconds]
        rows["speller"].append(
            [*key, k, 100, round(100 * right), right, 12 * k, *rates, 100 if k > 5 else 30]
        )
        if k in (2, 3, 5):
            rows["stopping"].append([*key, 1 - 0.1**k, 100, round(100 * right), right, right, 9 * k, *rates])
    rows["letters"] += [[*key, k, "1", "1", "CAT"[k], "CAR"[k], 0.9] for k in range(3)]
    rows["learning"] += [[*key, flashes, 1, auc - 20 / flashes] for flashes in (180, 360, 720, 1440)]


def _add_statistics(rows, dataset, methods):
    auc = {m: pd.Series([r[3] for r in rows["subjects"] if (r[0], r[2]) == (dataset, m)]) for m in methods}
    for method, own in auc.items():
        rows["summary"].append(
            [dataset, method, len(own), own.mean(), own.std(), 80, 0.02, method == methods[-1], 0.9, 0.02]
        )
    for one, other in itertools.combinations(methods, 2):
        gap = (auc[one] - auc[other]).mean()
        rows["comparisons"].append(
            [dataset, one, other, len(auc[one]), gap, gap - 0.002, gap + 0.002, -1, 0.01, 0.02]
        )


def _surface():
    lambda2, l1 = (
        grid.ravel()
        for grid in np.meshgrid(np.geomspace(1, 1e-6, 10), np.arange(0, 300, 10.0), indexing="ij")
    )
    rss = 2000 + 800 * np.exp(-l1 / 80 / (1 + lambda2))
    columns = {
        "lambda2": lambda2,
        "l1": l1,
        "l2": l1**2 / 40,
        "rss": rss,
        "df": l1 / 3,
        "criterion": rss + l1,
    }
    return columns | {"lambda1": 1 / (1 + l1), "chosen": int(np.argmin(rss + l1)), "rule": "icomp"}
