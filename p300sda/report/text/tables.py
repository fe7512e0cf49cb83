"""The results as tables of finished text, which the terminal, HTML, Markdown and LaTeX all show alike."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from p300sda.report.text import doubts
from p300sda.report.text.rows import adaptive_methods, common_aucs, of_dataset
from p300sda.report.text.words import (
    ABSENT,
    count,
    drop_reason,
    in_words,
    interval,
    mean_and_sd,
    number,
    p_value,
)
from p300sda.study.batch.significance import SIGNIFICANCE
from p300sda.study.results import Results


class Bold(str):
    """A cell to emphasise."""


@dataclass(frozen=True)
class TextTable:
    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str = ""
    text_columns: int = 1  # these come first, and are aligned left


def auc_table(results: Results, dataset: str) -> TextTable:
    summary = of_dataset(results.summary, dataset)
    subjects = len(of_dataset(results.recordings, dataset))
    tested = doubts.best_is_marked(results, dataset)
    published = bool(summary["reference_auc"].notna().any())
    rows = []
    for row in summary.itertuples():
        cell: Callable[[str], str] = Bold if tested and row.best else str
        reference = [mean_and_sd(row.reference_auc, row.reference_sd, ".2f")] if published else []
        costs = (
            number(row.features, ".0f"),
            number(row.seconds * 1000, ",.0f" if row.seconds >= 0.01 else ".1f"),
        )
        rows.append([cell(row.method), cell(mean_and_sd(row.auc, row.auc_sd)), *reference, *costs])

    note = ["Simulated data."] if results.index["datasets"][dataset]["simulated"] else []
    note.append("Mean ± SD over subjects." if subjects > 1 else "Mean over folds.")
    if replayed := [name for name in adaptive_methods(results) if name in set(summary["method"])]:
        note.append(
            f"No labels and no folds for {in_words(replayed)}: each letter is scored from those before it."
        )
    if tested:
        note.append(
            "Bold: the highest, and those not significantly below it (paired Wilcoxon tests, "
            "Holm's correction, 5% level)."
        )
    elif len(summary) > 1:
        common = len(common_aucs(results, dataset))
        few = count(common, "subject") + " on whom none failed" * (common < subjects)
        note.append(
            f"No method is marked best: with {few}, no paired test of {len(summary)} methods can reach 5%."
        )
    if short := [f"{row.method} {row.subjects}" for row in summary.itertuples() if row.subjects < subjects]:
        note.append(f"Some means are over fewer subjects, since a method failed: {', '.join(short)}.")
    if published:
        note.append(f"Paper: {results.pipeline['reference']['source']}, on its own epochs.")
    headings = ["Method", "AUC", *["Paper"] * published, "Features", "Fit (ms)"]
    return TextTable(f"{dataset}: {count(subjects, 'subject')}", headings, rows, " ".join(note))


def failure_table(results: Results) -> TextTable:
    """A row with no method is a subject who has no result at all."""
    rows = [
        [row.dataset, row.subject, f"method {row.method}: " * _unnamed(row) + row.reason]
        for row in results.failures.itertuples()
    ]
    fits = int((results.failures["method"] != "").sum())
    parts = [count(n, what) for n, what in [(len(rows) - fits, "subject"), (fits, "failed evaluation")] if n]
    title = f"Missing from these results: {' and '.join(parts)}"
    return TextTable(title, ["Data set", "Subject", "Why"], rows, text_columns=3)


def _unnamed(failure: Any) -> bool:
    return bool(failure.method) and not failure.reason.startswith(f"method {failure.method}")


def from_columns(title: str, columns: Mapping[str, Iterable[str]], note: str, text_columns: int) -> TextTable:
    return TextTable(
        title, list(columns), list(map(list, zip(*columns.values(), strict=True))), note, text_columns
    )


def p_cell(p: float) -> str:
    return (Bold if p < SIGNIFICANCE else str)(p_value(p))


def comparison_table(results: Results, dataset: str) -> TextTable:
    rows = of_dataset(results.comparisons, dataset)
    rows = rows[rows["subjects"] > 1]
    columns = {
        "Method": rows["method"],
        "Minus": rows["other"],
        "AUC difference": [number(value, "+.4f") for value in rows["difference"]],
        "95% interval": [
            interval(row.difference_low, row.difference_high, "+.4f") for row in rows.itertuples()
        ],
        "Effect size": [number(value, "+.2f") for value in rows["effect_size"]],
        "p (Holm)": map(p_cell, rows["p_holm"]),
    }
    note = "Wilcoxon signed-rank tests over subjects. The effect size is the rank-biserial correlation."
    note += " With so few subjects, none of them can reach 5%." * (
        not doubts.pairs_can_differ(results, dataset)
    )
    return from_columns("Paired tests between methods", columns, note, 2)


def subject_table(results: Results, dataset: str) -> TextTable:
    cells: dict[str, dict[str, str]] = {}
    for row in of_dataset(results.subjects, dataset).itertuples():
        ends = "" if pd.isna(row.auc_low) else f"\n({interval(row.auc_low, row.auc_high, '.2f')})"
        cells.setdefault(row.subject, {})[row.method] = (
            number(row.auc, ".3f") + " †" * doubts.at_chance(row) + ends
        )
    rows = [[name, *(row.get(method, ABSENT) for method in results.methods)] for name, row in cells.items()]
    note = "With 95% intervals. † Not above chance."
    return TextTable("AUC of each subject", ["Subject", *results.methods], rows, note)


def stopping_table(results: Results, dataset: str) -> TextTable:
    shown = {
        "threshold": ("Threshold", "g"),
        "confidence": ("Stated confidence", ".1%"),
        "accuracy": ("Accuracy", ".1%"),
        "flashes": ("Flashes a letter", ".1f"),
        "bits_per_minute": ("Bits/min", ".1f"),
        "letters_per_minute": ("Correct letters/min", ".1f"),
    }
    groups = of_dataset(results.stopping, dataset).groupby(["method", "threshold"], sort=False)
    means = groups[list(shown)[1:]].mean().reset_index()
    columns = {title: [number(mean, form) for mean in means[name]] for name, (title, form) in shown.items()}
    note = "Flashing stops once the likeliest letter's probability passes the threshold. Means over subjects."
    return from_columns("Dynamic stopping", {"Method": means["method"], **columns}, note, 1)


def flash_totals(results: Results, dataset: str) -> pd.DataFrame:
    """For each subject: files, found, used, and `dropped_<reason>` for each reason that occurs."""
    files = of_dataset(results.accounting, dataset).assign(files=1)
    reasons = [name for name in files if name.startswith("dropped_") and files[name].sum()]
    return files.groupby("subject", sort=False)[["files", "found", "used", *reasons]].sum().astype(int)


def accounting_table(results: Results, dataset: str) -> TextTable:
    totals = flash_totals(results, dataset)
    headings = ["Files", "Found", "Used", *(f"Dropped {drop_reason(name)}" for name in totals.columns[3:])]
    totals = totals.join(
        of_dataset(results.recordings, dataset).set_index("subject")[["targets", "unlabelled"]]
    )
    rows: list[list[str]] = [[name, *(f"{cell:,}" for cell in row)] for name, *row in totals.itertuples()]
    if len(rows) > 1:
        rows.append([Bold("All"), *(Bold(f"{cell:,}") for cell in totals.sum())])
    note = "Found = used + dropped. Targets and unlabelled flashes are among the used."
    return TextTable("Flashes of each subject", ["Subject", *headings, "Targets", "Unlabelled"], rows, note)


def note_table(results: Results, dataset: str, most_names: int | None = None) -> TextTable:
    """Each note once, with the subjects that it concerns."""
    everyone = len(of_dataset(results.recordings, dataset))
    rows, notes = [], of_dataset(results.notes, dataset)
    for note, names in notes.groupby("note", sort=False)["subject"].unique().items():
        shown = list(names[:most_names])
        rest = f" and {len(names) - len(shown)} more" * (len(shown) < len(names))
        rows.append(["All subjects" if len(names) == everyone > 1 else ", ".join(shown) + rest, note])
    return TextTable("Notes", ["Subjects", "Note"], rows, text_columns=2)


def note_lines(results: Results, dataset: str, most: int) -> list[str]:
    lines = [f"{who}: {note.rstrip('.')}." for who, note in note_table(results, dataset, 4).rows]
    if len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"{len(lines) - most} more notes are in the report's flash accounting."]
