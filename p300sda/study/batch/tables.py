"""Join the subjects' rows into the study's tables, and compare the methods."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from p300sda.models.storage import Rows
from p300sda.study.batch.columns import TABLES
from p300sda.study.batch.contrasts import contrast_rows
from p300sda.study.batch.significance import SIGNIFICANCE, has_power, holm
from p300sda.study.pipeline import Pipeline


def make_tables(
    named_rows: Iterable[tuple[str, dict[str, Any]]], pipeline: Pipeline
) -> dict[str, pd.DataFrame]:
    rows: dict[str, Rows] = defaultdict(list)
    for name, row in named_rows:
        rows[name].append(row)
    tables = {name: _table(rows[name], columns.split()) for name, columns in TABLES.items()}
    for dataset, subjects in tables["subjects"].groupby("dataset", sort=False):
        for name, own in zip(("summary", "comparisons"), _compare(subjects, pipeline), strict=True):
            rows[name] += [{"dataset": dataset} | row for row in own]
    rows["contrasts"] = contrast_rows(tables)
    return tables | {
        name: _table(rows[name], TABLES[name].split()) for name in ("summary", "comparisons", "contrasts")
    }


def _table(rows: Rows, columns: list[str]) -> pd.DataFrame:
    further = sorted({name for row in rows for name in row} - set(columns))
    return pd.DataFrame(rows, columns=columns + further)


def _compare(subjects: pd.DataFrame, pipeline: Pipeline) -> tuple[Rows, Rows]:
    """One data set's rows of "summary" and "comparisons"."""
    methods = [method.name for method in pipeline.methods if method.name in set(subjects["method"])]
    aucs = subjects.pivot(index="subject", columns="method", values="auc")[methods]
    comparisons = _comparisons(aucs) if len(methods) > 1 else []
    complete = aucs.dropna()  # a method that failed on the hard subjects must not lead for that
    marking = len(complete) > 0 and has_power(len(complete), len(methods))
    top, worse = complete.mean().idxmax() if marking else None, set()
    for row in comparisons:
        pair = row["method"], row["other"]
        winner, loser = pair if row["effect_size"] > 0 else pair[::-1]
        if winner == top and row["p_holm"] < SIGNIFICANCE:
            worse.add(loser)
    published = pipeline.reference.auc if pipeline.reference else {}
    means = subjects.groupby("method")[["auc", "features", "seconds"]].mean()
    summary = [
        {"method": name, "subjects": aucs[name].count(), "best": marking and name not in worse}
        | means.loc[name].to_dict()
        | {"auc_sd": aucs[name].std()}
        | dict(zip(("reference_auc", "reference_sd"), published.get(name, (np.nan, np.nan)), strict=True))
        for name in methods
    ]
    return summary, comparisons


def _comparisons(aucs: pd.DataFrame) -> Rows:
    """Each pair of methods is tested on the subjects that have both."""
    from p300sda.study.validation.statistics import paired_test  # SciPy is slow to import

    rows: Rows = [
        {"method": method, "other": other} | asdict(paired_test(differences.to_numpy()))
        for method, other in combinations(aucs.columns, 2)
        if len(differences := (aucs[method] - aucs[other]).dropna())
    ]
    adjusted = holm(np.array([row["p"] for row in rows]))
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]
