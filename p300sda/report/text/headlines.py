"""The few sentences that open the report."""

import pandas as pd

from p300sda.report.drawing.averages import comparable_rows
from p300sda.report.text.tables import FEWEST_FOR_A_TEST, flash_totals, note_lines, of_dataset, ranked_methods
from p300sda.report.text.words import count, dropped_flashes, in_words
from p300sda.study.results import Results

USABLE_ACCURACY = 0.9
MOST_NOTES = 3


def headlines(results: Results, dataset: str) -> list[str]:
    leader = ranked_methods(results, dataset)[0]
    lines = [_auc(results, dataset, leader), _tests(results, dataset, leader)]
    lines += [_speller(results, dataset, leader), _flashes(results, dataset)]
    lines += note_lines(results, dataset, MOST_NOTES)
    return [line for line in lines if line]


def _own(table: pd.DataFrame, dataset: str, method: str) -> pd.DataFrame:
    return table[(table["dataset"] == dataset) & (table["method"] == method)]


def _auc(results: Results, dataset: str, leader: str) -> str:
    rows = _own(results.subjects, dataset, leader)
    auc, first = rows["auc"], rows.iloc[0]
    opening = f"{leader} has {'the highest' if len(results.methods) > 1 else 'a'} mean AUC"
    opening += f"{',' if len(results.methods) > 1 else ' of'} {auc.mean():.3f}"
    if len(rows) > 1:
        at_chance = int((rows["auc_low"] <= 0.5).sum())
        doubt = f" For {count(at_chance, 'subject')} it is not clearly above chance." * bool(at_chance)
        return f"{opening}. Subjects range from {auc.min():.3f} to {auc.max():.3f}.{doubt}"
    if pd.isna(first["auc_low"]):
        return f"{opening}."
    return f"{opening} (95% interval {first['auc_low']:.3f} to {first['auc_high']:.3f})."


def _tests(results: Results, dataset: str, leader: str) -> str:
    summary = of_dataset(results.summary, dataset)
    if len(summary) == 1 or summary["subjects"].max() < FEWEST_FOR_A_TEST:
        return ""
    tied = [row.method for row in summary.itertuples() if row.best and row.method != leader]
    if not tied:
        return "It is significantly better than each of the other methods."
    if len(tied) == len(summary) - 1:
        return "No other method is significantly worse."
    return f"It is significantly better than the other methods, except {in_words(tied)}."


def _speller(results: Results, dataset: str, leader: str) -> str:
    rows = _own(results.speller, dataset, leader)
    if rows.empty:
        return ""
    means = comparable_rows(rows, "sequences").groupby("sequences")[["accuracy", "letters_per_minute"]].mean()
    usable = means.index[means["accuracy"] >= USABLE_ACCURACY]
    sequences = usable[0] if len(usable) else means.index[-1]
    accuracy, speed = means.loc[sequences]
    line = f"With {count(sequences, 'sequence')} a letter it gets {accuracy:.1%} of letters right"
    return f"{line}." if pd.isna(speed) else f"{line}, which is {speed:.1f} correct letters a minute."


def _flashes(results: Results, dataset: str) -> str:
    totals = flash_totals(results, dataset).sum()
    if dropped := dropped_flashes(totals):
        return f"Of {totals['found']:,} flashes found, {totals['used']:,} were used. Dropped: {dropped}."
    return f"All {totals['found']:,} flashes found were used."
