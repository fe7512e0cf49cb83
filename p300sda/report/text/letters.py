"""What was spelled, and how much of it was right."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

from p300sda.report.text.rows import adaptive_methods, by_subject, comparable_rows, of_method
from p300sda.report.text.tables import TextTable
from p300sda.report.text.words import ABSENT, count
from p300sda.study.results import Results

USABLE_ACCURACY = 0.9
UNKNOWN, NOTHING = "·", "∅"
KEY = f"{UNKNOWN} is a target that is not known, and {NOTHING} is no item: the user was idle, or taken to be."


class Spelled(NamedTuple):
    target: str
    spelled: str
    right: bool | None

    @classmethod
    def of(cls, row: Any) -> Self:
        """From a row of `letters`."""
        idle = row.was_idle == 1
        right = row.spelled == row.target if row.target or idle else None
        return cls(row.target or (NOTHING if idle else UNKNOWN), row.spelled or NOTHING, right)


def tally(letters: Sequence[Spelled]) -> tuple[int, int]:
    """How many are right, and of how many that can be told."""
    known = [each.right for each in letters if each.right is not None]
    return sum(known), len(known)


def letter_table(results: Results, dataset: str, method: str) -> TextTable:
    rows = []
    for subject, own in by_subject(of_method(results.letters, dataset, method), dataset).items():
        letters = [Spelled.of(row) for row in own]
        targets, spelled, _ = zip(*letters, strict=True)
        gap, (right, known) = " " * (max(map(len, spelled + targets)) > 1), tally(letters)
        rows.append(
            [subject, gap.join(targets), gap.join(spelled), f"{right} of {known}" if known else ABSENT]
        )
    revised = ", as revised at the end" * (method in adaptive_methods(results))
    note = f"From all of each letter's flashes{revised}. {KEY}"
    return TextTable(f"Text spelled by {method}", ["Subject", "Target", "Spelled", "Right"], rows, note, 3)


def letter_lines(results: Results, dataset: str, method: str) -> list[str]:
    """Accuracy at the most sequences that the subjects share, and at the fewest that are usable."""
    everyone = of_method(results.speller, dataset, method)
    if everyone.empty:
        return []
    rows = comparable_rows(everyone, "sequences")
    letters = of_method(results.letters, dataset, method)
    true_letters = int((letters["subject"].isin(rows["subject"]) & (letters["target"] != "")).sum())
    points = dict(list(rows.groupby("sequences")))
    most = max(points)
    usable = [
        k for k, own in points.items() if own["correct"].sum() >= USABLE_ACCURACY * own["selections"].sum()
    ]
    subjects, others = rows["subject"].nunique(), everyone["subject"].nunique()
    who = f", in the {subjects} of {others} subjects with that many," * (subjects < others)
    lines = [f"With {count(most, 'sequence')}{who} {method} gets {_accuracy(points[most], true_letters)}."]
    if len(replay := of_method(results.adaptive, dataset, method)):
        replay = replay[(replay["sequences"] == most) & replay["subject"].isin(rows["subject"])]
        total, wrong = replay.groupby("subject")[["letters", "wrong_revised"]].last().sum().astype(int)
        lines.append(
            f"That is as typed, with no calibration. Once revised, {total - wrong:,} of {total:,} are right."
        )
    if usable and usable[0] < most:
        lines.append(
            f"With {count(usable[0], 'sequence')} it gets {_accuracy(points[usable[0]], true_letters)}."
        )
    idle, false, missed = points[most][["idle", "false", "missed"]].sum().astype(int)
    if idle:
        lines.append(f"It typed something in {false:,} of {count(idle, 'idle selection')}.")
    if missed:
        lines.append(
            f"It took {count(missed, 'attended selection')} for idle; "
            "the accuracy counts the likeliest item there."
        )
    return lines


def _accuracy(rows: pd.DataFrame, true_letters: int) -> str:
    correct, selections = int(rows["correct"].sum()), int(rows["selections"].sum())
    letters = int(rows["letters"].sum()) or true_letters  # version 1 has no such column
    share, speed = f"right ({correct / selections:.1%})", rows["letters_per_minute"].mean()
    pace = "" if pd.isna(speed) else f", or {speed:.1f} correct letters a minute"
    if selections <= letters:
        return f"{correct:,} of {count(selections, 'letter')} {share}{pace}"
    return (
        f"{correct:,} of {selections:,} selections {share}{pace}; these are the sequences of "
        f"{count(letters, 'letter')}, regrouped"
    )
