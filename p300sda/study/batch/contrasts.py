"""Tests between conditions, which are paired, and between groups of subjects, which are not."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from p300sda.models.storage import Rows
from p300sda.study.batch.significance import holm

FAMILY = ["dataset", "measure", "method", "window", "channel"]
_OF_METHODS = ["auc", "accuracy", "bits_per_minute"]
# No peaks: noise raises a peak, so the level with fewer flashes would seem to have the larger one.
_OF_ERPS = ["mean_amplitude", "area_latency_s"]


def contrast_rows(tables: Mapping[str, pd.DataFrame]) -> Rows:
    """Conditions over everybody and within each group; groups over all flashes and within each condition."""
    if tables["conditions"].empty and not tables["recordings"]["group"].astype(bool).any():
        return []
    rows: Rows = []
    for key, values in _measured(tables).groupby(FAMILY, sort=False):
        family = dict(zip(FAMILY, key, strict=True))
        by_condition = values.pivot(index=["subject", "group"], columns="condition", values="value")
        by_condition = by_condition[values["condition"].unique()]
        for factor, tests in (("condition", _conditions(by_condition)), ("group", _groups(by_condition))):
            own = [family | {"factor": factor} | test for test in tests]
            adjusted = holm(np.array([row["p"] for row in own]))
            rows += [row | {"p_holm": p} for row, p in zip(own, adjusted, strict=True)]
    return rows


def _measured(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each subject, condition and measure. The condition "" is all of a subject's flashes."""
    owner, by_method = ["dataset", "subject"], ["dataset", "subject", "method"]
    letters = tables["letters"].query("target != ''")
    accuracy = (
        letters.assign(accuracy=letters["spelled"] == letters["target"]).groupby(by_method)["accuracy"].mean()
    )
    overall = tables["subjects"][[*by_method, "auc"]].join(accuracy, on=by_method).assign(condition="")
    erp = tables["erp"]
    # Amplitudes in amplifier counts cannot be set beside microvolts.
    erp = erp.assign(
        mean_amplitude=erp["mean_amplitude"].where(erp.groupby("dataset")["unit"].transform("nunique") == 1)
    )
    parts = [
        overall.melt([*by_method, "condition"], _OF_METHODS[:2], "measure"),
        tables["conditions"].melt([*by_method, "condition"], _OF_METHODS, "measure"),
        erp.melt([*owner, "condition", "window", "channel"], _OF_ERPS, "measure"),
    ]
    long = pd.concat([part.astype({"value": float}) for part in parts if len(part)]).dropna(subset="value")
    long = long.merge(tables["recordings"][[*owner, "group"]], on=owner)
    return long.assign(**{name: long[name].fillna("") if name in long else "" for name in FAMILY})


def _conditions(values: pd.DataFrame) -> Iterator[dict[str, object]]:
    groups = values.index.get_level_values("group")
    for within in dict.fromkeys(["", *(groups if groups.nunique() > 1 else [])]):
        for level, other in combinations(filter(None, values.columns), 2):
            both = values.loc[(groups == within) | (not within), [level, other]].dropna()
            if len(both):
                yield _test(within, level, other, both[level], both[other], paired=True)


def _groups(values: pd.DataFrame) -> Iterator[dict[str, object]]:
    for within, column in values.items():
        samples = {group: sample for group, sample in column.dropna().groupby("group", sort=False) if group}
        for level, other in combinations(samples, 2):
            yield _test(str(within), level, other, samples[level], samples[other], paired=False)


def _test(
    within: str, level: str, other: str, first: pd.Series, second: pd.Series, paired: bool
) -> dict[str, object]:
    from p300sda.study.validation.statistics import t_test  # SciPy is slow to import

    sides = {
        "within": within,
        "level": level,
        "other": other,
        "subjects": len(first),
        "other_subjects": len(second),
    }
    means = {"mean": first.mean(), "other_mean": second.mean()}
    return sides | means | t_test(first.to_numpy(), second.to_numpy(), paired)._asdict()
