"""The table that a run prints."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from p300sda.report.text import doubts, tables
from p300sda.report.text.design_tables import contrast_lines
from p300sda.report.text.letters import letter_lines
from p300sda.report.text.rows import datasets, ranked_methods
from p300sda.study.results import Results

MOST_NOTES = 10


def terminal_table(results: Results) -> Group:
    """Each data set's AUC table and notes, then who is missing and why, for rich to print."""
    parts: list[RenderableType] = []
    for dataset in datasets(results):
        table = tables.auc_table(results, dataset)
        # A pipe or a log file shows no bold.
        note = table.note.replace("Bold:", "* and bold:")
        parts += [_text(table.title, "bold"), _grid(table), _text(note, "dim")]
        leader = ranked_methods(results, dataset)[0]
        parts += map(_text, contrast_lines(results, dataset, leader) + letter_lines(results, dataset, leader))
        warnings = doubts.chance_lines(results, dataset) + doubts.overruled_lines(
            results, dataset, MOST_NOTES
        )
        parts += [_text(line, "bold yellow") for line in warnings]
        parts += [_text(line, "yellow") for line in [*tables.note_lines(results, dataset, MOST_NOTES), ""]]
    failures = tables.failure_table(results)
    if failures.rows:
        parts.append(_text(failures.title, "bold red"))
        parts += [_text(f"  {dataset}, {subject}: {reason}") for dataset, subject, reason in failures.rows]
    return Group(*parts)


def _grid(table: tables.TextTable) -> Table:
    first, *others = table.headings
    columns = (Column(heading, justify="right", overflow="fold") for heading in others)
    grid = Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD, show_edge=False)
    for name, *cells in table.rows:
        row = [_text(cell, "bold" if isinstance(cell, tables.Bold) else "") for cell in (name, *cells)]
        if isinstance(name, tables.Bold):
            row[0].append(" *")
        grid.add_row(*row)
    return grid


def _text(words: str, style: str = "") -> Text:
    """Neither rich's markup nor the terminal's control codes are read from a user's names."""
    return Text("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in words), style)
