"""Each condition of a subject by itself, and each as the training for another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.models.letters import find_letters
from p300sda.models.storage import Rows
from p300sda.speller.calibration import Calibration
from p300sda.speller.letter import Letter
from p300sda.study.validation.cohort import trials_at
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation, Validated
from p300sda.study.validation.fitting import Trainer
from p300sda.study.validation.spelling import speller_tables
from p300sda.study.validation.splits import Split


class Spelled(NamedTuple):
    letters: int = 0  # that have a target
    correct: int = 0  # from all their flashes
    accuracy: float = np.nan
    bits_per_minute: float = np.nan  # with dynamic stopping


@dataclass
class ByCondition:
    """One method's rows of the tables of these names."""

    conditions: Rows = field(default_factory=list)
    transfer: Rows = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Condition(NamedTuple):
    rows: Integers  # among all the subject's flashes
    validation: CrossValidation
    validated: dict[str, Validated]


def by_condition(whole: CrossValidation) -> dict[str, ByCondition]:
    """For each method of a subject's cross-validation."""
    found: dict[str, ByCondition] = defaultdict(ByCondition)
    column, conditions = whole.trials.flashes["condition"], {}
    for name in filter(None, column.dropna().unique()):
        try:
            conditions[name] = condition = _validate(whole, np.flatnonzero(column == name))
            reasons = {method: each.reason for method, each in condition.validation.failures.items()}
        except InputError as error:
            reasons = {method.name: str(error) for method in whole.methods}
        for method, reason in reasons.items():
            found[method].notes.append(f'condition "{name}" has no result: {reason}')
    for name, (_, validation, validated) in conditions.items():
        for method, each in validated.items():
            spelled = _spelled(validation, validation.design.calibrated(each.calibrations), each.scores)
            sizes = {"condition": name, "flashes": len(validation.design.timeline.labelled)}
            found[method].conditions.append(
                sizes | validation.design.auc(each.scores)._asdict() | spelled._asdict()
            )
    if whole.pipeline.evaluation.scheme != "subjects":
        for source, target in permutations(conditions, 2):
            for method, row in _transfer(whole, conditions[source], conditions[target]).items():
                found[method].transfer.append({"trained_on": source, "condition": target} | row)
    return found


def _validate(whole: CrossValidation, rows: Integers) -> _Condition:
    """A condition is often one run or session, so those schemes give way to contiguous folds."""
    evaluation = whole.pipeline.evaluation
    scheme = "contiguous" if evaluation.scheme in ("runs", "sessions") else evaluation.scheme
    plain = {"scheme": scheme, "step": "blocks", "learning_curve": (), "channel_curve": ()}
    pipeline = whole.pipeline.model_copy(update={"evaluation": evaluation.model_copy(update=plain)})
    trials = trials_at(whole.trials, rows)
    if not whole.design.timeline.has_both_classes(np.intersect1d(rows, whole.design.timeline.labelled)):
        raise InputError("it lacks targets or non-targets")
    trainer = Trainer.of(trials, whole.trainer.artefacts)
    validation = replace(
        whole, trials=trials, trainer=trainer, design=Design.of(trials, pipeline), pipeline=pipeline
    )
    return _Condition(rows, validation, validation.run())


def _transfer(whole: CrossValidation, source: _Condition, target: _Condition) -> dict[str, dict[str, float]]:
    """The model and the decoder both come from the source alone."""
    split = Split(np.intersect1d(source.rows, whole.design.timeline.apart_from(target.rows)), target.rows)
    letters = find_letters(target.validation.trials) if whole.pipeline.speller else []
    rows = {}
    for method, (tested,) in whole.test([split], "transfer").items():
        calibrated = []
        if letters and method in source.validated:
            calibration = source.validation.calibration(source.validated[method].scores)
            calibrated = [(letter, calibration) for letter in letters]
        rows[method] = (
            {"n_train": len(split.train)}
            | target.validation.design.auc(tested.scores, one_model=True)._asdict()
            | _spelled(target.validation, calibrated, tested.scores)._asdict()
        )
    return rows


def _spelled(
    validation: CrossValidation, letters: Sequence[tuple[Letter, Calibration]], scores: Floats
) -> Spelled:
    spelling, pace = validation.pipeline.speller, validation.design.pace
    if not (letters and spelling and pace):
        return Spelled()
    tables = speller_tables(validation.trials, letters, scores, spelling, pace)
    right = [row["spelled"] == row["target"] for row in tables["letters"] if row["target"]]
    rates = [row["bits_per_minute"] for row in tables["stopping"] if row["threshold"] == spelling.confidence]
    return Spelled(len(right), sum(right), float(np.mean(right)), rates[0]) if right else Spelled()
