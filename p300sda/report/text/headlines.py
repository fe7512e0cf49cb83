"""The few sentences that open the report."""

import pandas as pd

from p300sda.report.text import doubts
from p300sda.report.text.design_tables import contrast_lines
from p300sda.report.text.letters import letter_lines
from p300sda.report.text.rows import common_aucs, of_dataset, of_method, ranked_methods
from p300sda.report.text.tables import flash_totals, note_lines
from p300sda.report.text.words import count, dropped_flashes, in_words
from p300sda.study.results import Results

MOST_NOTES = 3


def headlines(results: Results, dataset: str) -> list[str]:
    leader = ranked_methods(results, dataset)[0]
    lines = [_auc(results, dataset, leader), _tests(results, dataset, leader)]
    lines += [*doubts.chance_lines(results, dataset), *doubts.overruled_lines(results, dataset, MOST_NOTES)]
    lines += contrast_lines(results, dataset, leader)
    lines += [*letter_lines(results, dataset, leader), _flashes(results, dataset)]
    lines += note_lines(results, dataset, MOST_NOTES)
    return [line for line in lines if line]


def _auc(results: Results, dataset: str, leader: str) -> str:
    rows = of_method(results.subjects, dataset, leader)
    auc, first = rows["auc"], rows.iloc[0]
    opening = f"{leader} has a mean AUC of {auc.mean():.3f}"
    common = common_aucs(results, dataset)
    if common.shape[1] > 1 and len(common):
        among = f" in the {count(len(common), 'subject')} on whom no method failed" * (
            len(common) < len(rows)
        )
        opening += f", the highest{among}"
    if len(rows) > 1:
        return f"{opening}. Subjects range from {auc.min():.3f} to {auc.max():.3f}."
    if pd.isna(first["auc_low"]):
        return f"{opening}."
    return f"{opening} (95% interval {first['auc_low']:.3f} to {first['auc_high']:.3f})."


def _tests(results: Results, dataset: str, leader: str) -> str:
    summary = of_dataset(results.summary, dataset)
    if not doubts.best_is_marked(results, dataset):
        powerless = len(summary) > 1 and not doubts.pairs_can_differ(results, dataset)
        return "There are too few subjects to tell whether the methods differ." * powerless
    tied = [row.method for row in summary.itertuples() if row.best and row.method != leader]
    if not tied:
        return "It is significantly better than each of the other methods."
    if len(tied) == len(summary) - 1:
        return "No other method is significantly worse."
    return f"It is significantly better than the other methods, except {in_words(tied)}."


def _flashes(results: Results, dataset: str) -> str:
    totals = flash_totals(results, dataset).sum()
    if dropped := dropped_flashes(totals):
        return f"Of {totals['found']:,} flashes found, {totals['used']:,} were used. Dropped: {dropped}."
    return f"All {totals['found']:,} flashes found were used."
