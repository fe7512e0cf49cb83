"""The rows of the results' tables that a part of the report is about."""

from collections import defaultdict
from typing import Any

import pandas as pd

from p300sda.study.results import Results


def of_dataset(table: pd.DataFrame, dataset: str) -> pd.DataFrame:
    return table[table["dataset"] == dataset]


def of_method(table: pd.DataFrame, dataset: str, method: str) -> pd.DataFrame:
    return table[(table["dataset"] == dataset) & (table["method"] == method)]


def by_subject(table: pd.DataFrame, dataset: str) -> dict[str, list[Any]]:
    """As named tuples, which are far quicker to go through than a data frame for each subject."""
    rows = defaultdict(list)
    for row in of_dataset(table, dataset).itertuples():
        rows[row.subject].append(row)
    return dict(rows)


def datasets(results: Results) -> list[str]:
    """Those with at least one finished subject."""
    return list(results.summary["dataset"].unique())


def adaptive_methods(results: Results) -> list[str]:
    """Those that learn as they spell, with no labels and no folds."""
    return [method["name"] for method in results.pipeline["methods"] if method["method"] == "adaptive"]


def common_aucs(results: Results, dataset: str) -> pd.DataFrame:
    """Subjects by methods, of those on whom no method failed. One that always failed is left out."""
    aucs = of_dataset(results.subjects, dataset).pivot(index="subject", columns="method", values="auc")
    return aucs[[method for method in results.methods if method in aucs]].dropna()


def ranked_methods(results: Results, dataset: str) -> list[str]:
    """From the highest mean AUC down. A method that failed on the hard subjects does not lead for that."""
    summary = of_dataset(results.summary, dataset).set_index("method")
    means = common_aucs(results, dataset).mean() if len(summary) > 1 else summary["auc"]
    return list(means.fillna(summary["auc"]).sort_values(ascending=False, kind="stable").index)


def comparable_rows(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """The values of `x` that at least half the subjects reach, from the subjects who reach them all.

    A mean curve would otherwise jump wherever a subject with a short recording drops out.
    """
    reach = table.groupby(x)["subject"].nunique()
    table = table[table[x].isin(reach.index[2 * reach >= reach.max()])]
    points = table.groupby("subject")[x].transform("nunique")
    return table[points == points.max()]
