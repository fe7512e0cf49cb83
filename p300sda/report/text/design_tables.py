"""Conditions within subjects and groups between them: each by itself, and their differences."""

from typing import Any

import pandas as pd

from p300sda.report.text.rows import of_dataset, of_method
from p300sda.report.text.tables import TextTable, from_columns, p_cell
from p300sda.report.text.words import ABSENT, count, interval, mean_and_sd, number, p_equals, unit_symbol
from p300sda.study.results import Results

MOST_HEADLINES = 4
_MEASURES = {  # their words, what they are multiplied by, and their format
    "auc": ("AUC", 1, "+.3f"),
    "accuracy": ("Letters right (%)", 100, "+.1f"),
    "bits_per_minute": ("Bits a minute", 1, "+.1f"),
    "mean_amplitude": ("Mean amplitude ({unit})", 1, "+.3g"),
    "area_latency_s": ("Area latency (ms)", 1000, "+.0f"),
}


def design_tables(results: Results, dataset: str) -> list[TextTable]:
    subjects = of_dataset(results.subjects, dataset)
    letters = of_dataset(results.letters, dataset)
    letters = letters[letters["target"] != ""]
    tallies = (letters["spelled"] == letters["target"]).groupby([letters["subject"], letters["method"]])
    grouped = subjects[subjects["group"] != ""]
    if len(grouped):
        grouped = grouped.join(tallies.agg(letters="size", correct="sum"), on=["subject", "method"])
    return [
        _levels("Each condition", of_dataset(results.conditions, dataset), {"condition": "Condition"}),
        _levels("Each group", grouped, {"group": "Group"}),
        _levels(
            "Trained on one condition, tested on another",
            of_dataset(results.transfer, dataset),
            {"trained_on": "Trained on", "condition": "Tested on"},
        ),
        _contrasts(results, dataset),
    ]


def _levels(title: str, rows: pd.DataFrame, keys: dict[str, str]) -> TextTable:
    if rows.empty:
        return TextTable(title, [], [])
    spelled = bool(rows["letters"].sum())
    cells = []
    for names, own in rows.groupby(["method", *keys], sort=False):
        correct, letters = own[["correct", "letters"]].sum().astype(int)
        right = f"{correct:,} of {letters:,}" if letters else ABSENT
        cells.append(
            [*names, str(len(own)), mean_and_sd(own["auc"].mean(), own["auc"].std()), *[right] * spelled]
        )
    headings = ["Method", *keys.values(), "Subjects", "AUC", *["Letters right"] * spelled]
    note = "Mean ± SD over subjects." + " Letters are from all their flashes." * spelled
    return TextTable(title, headings, cells, note, 1 + len(keys))


def _contrasts(results: Results, dataset: str) -> TextTable:
    rows = list(of_dataset(results.contrasts, dataset).itertuples())
    unit = unit_symbol(of_dataset(results.recordings, dataset)["unit"].iloc[0])
    columns = {
        "Measure": [_MEASURES[row.measure][0].format(unit=unit) for row in rows],
        "Of": [row.method or f"{row.window} at {row.channel}" for row in rows],
        "Contrast": [
            f"{row.level} minus {row.other}" + f", in {row.within}" * bool(row.within) for row in rows
        ],
        "Subjects": map(_subjects, rows),
        "Difference": [_difference(row)[0] for row in rows],
        "95% interval": [_difference(row)[1] for row in rows],
        "Cohen's d": [number(row.effect_size, "+.2f") for row in rows],
        "p (Holm)": [p_cell(row.p_holm) for row in rows],
    }
    note = (
        "Paired t-tests between conditions, and Welch's between groups. Holm's correction covers the "
        "contrasts of one measure, not the several measures, methods and channels."
    )
    return from_columns("Differences between conditions and groups", columns, note, 3)


def contrast_lines(results: Results, dataset: str, method: str) -> list[str]:
    """The AUC's contrasts over everybody and all flashes, whatever their outcome."""
    rows = of_method(results.contrasts, dataset, method)
    rows = rows[(rows["measure"] == "auc") & (rows["within"] == "") & rows["p_holm"].notna()]
    if len(rows) > MOST_HEADLINES:
        return []
    return [
        f"The AUC of {row.factor} {row.level} minus {row.other} is {_difference(row)[0]} (95% interval "
        f"{_difference(row)[1]}; Holm's {p_equals(row.p_holm)}; "
        f"{count(row.subjects, 'subject') if row.factor == 'condition' else _subjects(row) + ' subjects'})."
        for row in rows.itertuples()
    ]


def _subjects(row: Any) -> str:
    return str(row.subjects) if row.factor == "condition" else f"{row.subjects} and {row.other_subjects}"


def _difference(row: Any) -> tuple[str, str]:
    _, factor, form = _MEASURES[row.measure]
    ends = interval(factor * row.difference_low, factor * row.difference_high, form)
    return number(factor * row.difference, form), ends
