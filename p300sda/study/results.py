"""A results folder, as tables and arrays. Reading one needs neither the recordings nor a classifier."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.models.storage import check_stamp, load_archive, load_table, reading

INDEX_FILE = "run.json"
REPORT_FILE = "report.html"

# Each table is <name>.csv and has at least these columns, which docs/results.md defines.
TABLES = {
    "summary": "dataset method subjects auc auc_sd features seconds best reference_auc reference_sd",
    "comparisons": "dataset method other subjects difference difference_low difference_high "
    "effect_size p p_holm",
    "subjects": "dataset subject method auc auc_low auc_high folds features seconds",
    "folds": "dataset subject method fold auc n_train n_test seconds features",
    "speller": "dataset subject method sequences selections correct accuracy flashes seconds "
    "bits_per_minute letters_per_minute",
    "stopping": "dataset subject method threshold selections correct accuracy confidence flashes seconds "
    "bits_per_minute letters_per_minute",
    "letters": "dataset subject method letter session run target spelled confidence",
    "learning": "dataset subject method flashes placement auc",
    "recordings": "dataset subject channels times flashes targets unlabelled unit arrived_as_epochs items "
    "flash_s pause_s pause_measured",
    "accounting": "dataset subject session run file found used",
    "notes": "dataset subject note",
    "failures": "dataset subject reason",
}
TEXT_COLUMNS = frozenset(
    {"dataset", "subject", "method", "other", "session", "run", "file", "target", "spelled", "unit"}
    | {"note", "reason", "held_out"}
)


@dataclass(frozen=True, eq=False)
class Overview:
    """A subject's labelled trials, whatever the method. Class axes are (non-target, target)."""

    channels: tuple[str, ...]
    times_s: Floats
    unit: str  # "uV" or "a.u."
    positions: dict[str, tuple[float, float, float]]  # in metres; empty unless the files give them
    erp: Floats  # (2, channels, times)
    erp_sem: Floats  # (2, channels, times)
    divergence: Floats
    labels: Integers  # (flashes,): 1 target, 0 non-target, -1 unlabelled
    folds: Integers  # (flashes,): the fold that tested each flash, from 1; 0 for an unlabelled flash
    flashes: dict[str, Any]  # the arrays session, run, onset_s, code and letter, each (flashes,)


@dataclass(frozen=True, eq=False)
class Fit:
    """What one method made of one subject. The maps are (channels, times), and None unless it is linear."""

    scores: Floats  # (flashes,): log-odds of a target, each from a model that did not train on that flash
    weights: Floats | None  # the mean over folds
    kept: Floats | None  # the share of folds that kept each feature
    pattern: Floats | None  # covariance of each feature with the standardised score, in the recording's unit
    surface: dict[str, Any] | None  # the fields of the first fold's `surface_`, for SDA and GSDA


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Everything that one run found. Rows follow the order of the manifest and of the pipeline's methods."""

    folder: Path
    index: dict[str, Any]  # run.json

    summary: pd.DataFrame
    comparisons: pd.DataFrame
    subjects: pd.DataFrame  # means over folds, with a 95% interval for the AUC
    folds: pd.DataFrame  # also whatever each method chose, such as its lambdas
    speller: pd.DataFrame  # letter accuracy at each fixed number of sequences; `seconds` is per selection
    stopping: pd.DataFrame  # dynamic stopping at each threshold; `confidence` is the mean stated one
    letters: pd.DataFrame  # each letter from all its flashes; `target` is "" where it is unlabelled
    learning: pd.DataFrame  # AUC after training on `flashes` consecutive flashes
    recordings: pd.DataFrame  # a row of sizes and timings for each subject
    accounting: pd.DataFrame  # for each file, found = used + the `dropped_<reason>` columns
    notes: pd.DataFrame  # what the user should know
    failures: pd.DataFrame  # the subjects that are in no other table, and why

    @property
    def pipeline(self) -> dict[str, Any]:
        """The pipeline's settings, with every default filled in."""
        return self.index["pipeline"]

    @property
    def methods(self) -> list[str]:
        return [method["name"] for method in self.pipeline["methods"]]

    @property
    def versions(self) -> dict[str, str]:
        return self.index["versions"]

    def recording(self, dataset: str, subject: str) -> Overview:
        """Read from disk at each call, so that a large study need not fit in memory."""
        header, arrays = self._archive(dataset, subject, None)
        return Overview(
            channels=tuple(header["channels"]),
            unit=header["unit"],
            positions={name: tuple(xyz) for name, xyz in header["positions"].items()},
            flashes={name: arrays[name] for name in ("session", "run", "onset_s", "code", "letter")},
            **{name: arrays[name] for name in ("times_s", "erp", "erp_sem", "divergence", "labels", "folds")},
        )

    def fit(self, dataset: str, subject: str, method: str) -> Fit:
        """Read from disk at each call."""
        header, arrays = self._archive(dataset, subject, method)
        surface = header["surface"]
        if surface is not None:
            surface |= dict(zip(surface.pop("columns"), arrays["surface"], strict=True))
        weights, kept, pattern = arrays.get("maps", (None, None, None))
        return Fit(arrays["scores"], weights, kept, pattern, surface)

    def scores(self, dataset: str, subject: str) -> pd.DataFrame:
        """A row for each flash, and a column `score_<method>` of out-of-fold scores for each method."""
        recording = self.recording(dataset, subject)
        scores = {f"score_{method}": self.fit(dataset, subject, method).scores for method in self.methods}
        return pd.DataFrame(recording.flashes | {"label": recording.labels, "fold": recording.folds} | scores)

    def _archive(
        self, dataset: str, subject: str, method: str | None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        entry = self.index["subjects"].get(dataset, {}).get(subject)
        if entry is None:
            raise InputError(f'{self.folder} has no results for subject "{subject}" of "{dataset}"')
        if method is not None and method not in entry["methods"]:
            raise InputError(f'{self.folder} has no method "{method}" (found {", ".join(self.methods)})')
        name = entry["recording"] if method is None else entry["methods"][method]
        return load_archive(self.folder / name, "subject")

    def __repr__(self) -> str:
        table = self.summary[["dataset", "method", "subjects", "auc", "auc_sd"]]
        return f"Results in {self.folder}\n{table.to_string(index=False, float_format='{:.3f}'.format)}"


def load_results(folder: str | Path) -> Results:
    """Open a folder that `run` wrote, in this release or an earlier one."""
    folder = Path(folder)
    path = folder / INDEX_FILE
    if not path.is_file():
        raise InputError(f"{folder} holds no finished run: it has no {INDEX_FILE}")
    with reading(path, "results"):
        index = json.loads(path.read_bytes())
        check_stamp(path, "results", index)
        if not index.keys() >= {"pipeline", "versions", "datasets", "subjects"}:
            raise ValueError("a key is missing")
    tables = {name: load_table(folder / f"{name}.csv", TEXT_COLUMNS) for name in TABLES}
    for name, columns in TABLES.items():
        if missing := np.setdiff1d(columns.split(), tables[name].columns).tolist():
            raise InputError(f"{folder / name}.csv is damaged: it has no column {', '.join(missing)}")
    return Results(folder, index, **tables)
