"""Join the subjects' rows into the study's tables, and compare the methods."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from p300sda.models.storage import Rows
from p300sda.study.batch.folder import Slot
from p300sda.study.pipeline import Pipeline
from p300sda.study.results import TABLES
from p300sda.study.validation.statistics import holm, paired_test

SIGNIFICANCE = 0.05


def make_tables(
    headers: Iterable[tuple[Slot, Mapping[str, Any]]], failures: Rows, pipeline: Pipeline
) -> dict[str, pd.DataFrame]:
    rows: dict[str, Rows] = defaultdict(list, failures=failures)
    for slot, header in headers:
        owner = {"dataset": slot.dataset, "subject": slot.subject}
        for name, own_rows in header["tables"].items():
            if name == "notes" and slot.method:
                rows[name] += [owner | {"note": f"{slot.method}: {row['note']}"} for row in own_rows]
            else:
                rows[name] += [
                    owner | ({"method": slot.method} if slot.method else {}) | row for row in own_rows
                ]
    for dataset in dict.fromkeys(row["dataset"] for row in rows["subjects"]):
        summary, comparisons = _compare(
            [row for row in rows["subjects"] if row["dataset"] == dataset], pipeline
        )
        rows["summary"] += [{"dataset": dataset} | row for row in summary]
        rows["comparisons"] += [{"dataset": dataset} | row for row in comparisons]
    return {name: _table(rows[name], columns.split()) for name, columns in TABLES.items()}


def _table(rows: Rows, columns: list[str]) -> pd.DataFrame:
    further = sorted({name for row in rows for name in row} - set(columns))
    return pd.DataFrame(rows, columns=columns + further)


def _compare(subjects: Rows, pipeline: Pipeline) -> tuple[Rows, Rows]:
    """One data set's rows of "summary" and "comparisons". Every subject has every method."""
    values = {
        method.name: np.array(
            [
                [row["auc"], row["features"], row["seconds"]]
                for row in subjects
                if row["method"] == method.name
            ]
        )
        for method in pipeline.methods
    }
    aucs = {name: columns[:, 0] for name, columns in values.items()}
    comparisons: Rows = [
        {"method": first, "other": second, "subjects": len(aucs[first])}
        | asdict(paired_test(aucs[first] - aucs[second]))
        for first, second in combinations(aucs, 2)
    ]
    top, worse = max(aucs, key=lambda name: aucs[name].mean()), set()
    for row, p_holm in zip(comparisons, holm(np.array([row["p"] for row in comparisons])), strict=True):
        row["p_holm"] = p_holm
        winner, loser = (
            (row["method"], row["other"]) if row["effect_size"] > 0 else (row["other"], row["method"])
        )
        if winner == top and p_holm < SIGNIFICANCE:
            worse.add(loser)
    published = pipeline.reference.auc if pipeline.reference else {}
    summary = [
        {"method": name, "subjects": len(columns), "best": name not in worse}
        | dict(zip(("auc", "features", "seconds"), columns.mean(axis=0), strict=True))
        | {"auc_sd": aucs[name].std(ddof=1) if len(columns) > 1 else np.nan}
        | dict(zip(("reference_auc", "reference_sd"), published.get(name, (np.nan, np.nan)), strict=True))
        for name, columns in values.items()
    ]
    return summary, comparisons
