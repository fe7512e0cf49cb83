"""What a reader must know before trusting a figure. The terminal and the page both say it."""

from typing import Any

import pandas as pd

from p300sda.report.text.rows import common_aucs, of_dataset, of_method, ranked_methods
from p300sda.report.text.words import count
from p300sda.settings.wording import listed
from p300sda.study.batch.significance import SIGNIFICANCE, has_power
from p300sda.study.results import Results

MOST_NAMES = 30


def at_chance(row: Any) -> bool:
    """Of a row of `subjects`. Where there is no test, the interval stands in."""
    return bool(row.auc_low <= 0.5 if pd.isna(row.p_chance) else row.p_chance >= SIGNIFICANCE)


def chance_lines(results: Results, dataset: str) -> list[str]:
    """Who is not above chance with the leading method, and who has no test."""
    leader = ranked_methods(results, dataset)[0]
    rows = list(of_method(results.subjects, dataset, leader).itertuples())
    untested = [row for row in rows if pd.isna(row.p_chance)]
    lines = []
    if names := [row.subject for row in rows if row.p_chance >= SIGNIFICANCE]:
        who = f"{len(names)} of {count(len(rows), 'subject')}"
        lines.append(
            f"Not above chance with {leader} (p >= {SIGNIFICANCE}), {who}: {listed(names, MOST_NAMES)}."
        )
    if untested:
        if results.index["format_version"] < 2:
            lines.append(
                "These results predate the test of chance, and their intervals are too narrow near 0.5. "
                "Run them again."
            )
        else:
            lines.append(
                f"No test of chance was possible for {listed([row.subject for row in untested], MOST_NAMES)}."
            )
        if names := [row.subject for row in untested if at_chance(row)]:
            lines.append(f"The AUC's interval reaches 0.5 for {listed(names, MOST_NAMES)}.")
    return lines


def overruled(results: Results, dataset: str) -> dict[str, str]:
    """By subject, the audit's findings that the manifest lets pass."""
    rows = of_dataset(results.recordings, dataset)
    return {name: text for name, text in zip(rows["subject"], rows["overruled"], strict=True) if text}


def overruled_lines(results: Results, dataset: str, most: int) -> list[str]:
    found = overruled(results, dataset)
    lines = [f"Overruled in the manifest, for {name}: {text.rstrip('.')}." for name, text in found.items()]
    rest = f"Findings are overruled for {listed(list(found)[most:], MOST_NAMES)} too."
    return lines[:most] + [rest] * (len(lines) > most)


def best_is_marked(results: Results, dataset: str) -> bool:
    """Whether the subjects on whom no method failed are enough to tell any two methods apart."""
    return len(of_dataset(results.summary, dataset)) > 1 and has_power(*common_aucs(results, dataset).shape)


def pairs_can_differ(results: Results, dataset: str) -> bool:
    """The same of at least one pair, which is tested on all the subjects that have both."""
    pairs = of_dataset(results.comparisons, dataset)
    return len(pairs) > 0 and has_power(
        int(pairs["subjects"].max()), len(of_dataset(results.summary, dataset))
    )
