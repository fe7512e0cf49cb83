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
    for dataset, subjects in _table(rows["subjects"], ["dataset"]).groupby("dataset", sort=False):
        summary, comparisons = _compare(subjects, pipeline)
        rows["summary"] += [{"dataset": dataset} | row for row in summary]
        rows["comparisons"] += [{"dataset": dataset} | row for row in comparisons]
    return {name: _table(rows[name], columns.split()) for name, columns in TABLES.items()}


def _table(rows: Rows, columns: list[str]) -> pd.DataFrame:
    further = sorted({name for row in rows for name in row} - set(columns))
    return pd.DataFrame(rows, columns=columns + further)


def _compare(subjects: pd.DataFrame, pipeline: Pipeline) -> tuple[Rows, Rows]:
    """One data set's rows of "summary" and "comparisons"."""
    by_method = dict(iter(subjects.set_index("subject").groupby("method", sort=False)))
    aucs = {name: rows["auc"] for name, rows in by_method.items()}
    pairs = list(combinations(aucs, 2))
    tests = [paired_test((aucs[first] - aucs[second]).to_numpy()) for first, second in pairs]
    top, worse, comparisons = max(aucs, key=lambda name: aucs[name].mean()), set(), []
    for pair, test, p_holm in zip(pairs, tests, holm(np.array([test.p for test in tests])), strict=True):
        comparisons.append({"method": pair[0], "other": pair[1], "p_holm": p_holm} | asdict(test))
        winner, loser = pair if test.effect_size > 0 else pair[::-1]
        if winner == top and p_holm < SIGNIFICANCE:
            worse.add(loser)
    published = pipeline.reference.auc if pipeline.reference else {}
    summary = [
        {"method": name, "subjects": len(rows), "best": name not in worse, "auc_sd": aucs[name].std()}
        | rows[["auc", "features", "seconds"]].mean().to_dict()
        | dict(zip(("reference_auc", "reference_sd"), published.get(name, (np.nan, np.nan)), strict=True))
        for name, rows in by_method.items()
    ]
    return summary, comparisons
