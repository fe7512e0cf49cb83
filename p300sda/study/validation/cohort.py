"""What other subjects lend to the one under test: a prior, or their trials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from p300sda.arrays import Integers
from p300sda.errors import InputError
from p300sda.models.axes import Axes
from p300sda.models.digests import recording_digests
from p300sda.models.letters import find_letters
from p300sda.models.prior import SavedPrior, load_prior
from p300sda.recordings import Subject, load_trials
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.speller.decoding import Letter
from p300sda.study.pipeline import OTHER_SUBJECTS, Pipeline
from p300sda.study.validation.fitting import Trainer
from p300sda.study.workers import Failure, Workers

if TYPE_CHECKING:
    from p300sda.classifiers import Prior


@dataclass(frozen=True, eq=False)
class Cohort:
    """Something from each subject of a data set that could give it, by name."""

    axes: Axes
    members: dict[str, Any]
    left_out: dict[str, str]  # name -> reason

    owner = "the rest of the data set"

    def others(self, name: str | None) -> list[str]:
        others = [member for member in self.members if member != name]
        if not others:
            raise InputError("the data set has no other usable subject to learn from")
        return others

    def prior_for(self, subject: Subject | None) -> Prior:
        from p300sda.classifiers.autosda.prior import join_priors

        return join_priors([self.members[other] for other in self.others(subject.name if subject else None)])


@dataclass(frozen=True, eq=False)
class CohortTrials:
    """The labelled trials of a whole cohort, so that its moments are computed once."""

    cohort: Cohort  # of each member's rows
    trainer: Trainer
    flashes: pd.DataFrame
    letters: list[Letter]

    def rows_without(self, name: str) -> Integers:
        return np.concatenate([self.cohort.members[other] for other in self.cohort.others(name)])


def gather_summaries(subjects: Sequence[Subject], pipeline: Pipeline, workers: Workers) -> Cohort:
    """A cohort to make priors from."""
    return _gather(_summary, subjects, pipeline, workers)


def gather_trials(subjects: Sequence[Subject], pipeline: Pipeline, workers: Workers) -> CohortTrials | None:
    """None if no subject can be read."""
    cohort = _gather(_labelled_trials, subjects, pipeline, workers)
    if not cohort.members:
        return None
    members: list[Trials] = list(cohort.members.values())
    starts = np.cumsum([0, *(len(each.data) for each in members)])
    rows = {name: np.arange(*span) for name, span in zip(cohort.members, pairwise(starts), strict=True)}
    letters = [
        replace(letter, rows=letter.rows + start)
        for each, start in zip(members, starts, strict=False)
        for letter in find_letters(each)
    ]
    flashes = pd.concat([each.flashes for each in members], keys=range(len(members)), names=["member", None])
    flashes["letter"] = flashes.groupby(["member", "letter"], sort=False).ngroup()
    unit = "uV" if all(each.unit == "uV" for each in members) else "a.u."
    data, labels = np.concatenate([each.data for each in members]), flashes["label"].to_numpy(np.int64)
    trainer = Trainer(data, labels, unit, pipeline.artefacts)
    return CohortTrials(replace(cohort, members=rows), trainer, flashes, letters)


def _labelled_trials(trials: Trials, rows: Integers, pipeline: Pipeline) -> Trials:
    return replace(trials, data=trials.data[rows], flashes=trials.flashes.iloc[rows])


def _summary(trials: Trials, rows: Integers, pipeline: Pipeline) -> Any:
    from p300sda.classifiers.autosda.fit_prior import summarise_subject

    return summarise_subject(Trainer.of(trials, pipeline.artefacts).training_set(rows)[0])


Contribution = Callable[[Trials, Integers, Pipeline], Any]


def _contribute(
    contribution: Contribution, pipeline: Pipeline, axes: Axes | None, subject: Subject
) -> tuple[Axes, Any]:
    settings = pipeline.preprocessing
    trials = load_trials(subject, settings)
    if axes:
        axes.applied_to(trials, Cohort.owner)  # refuses a channel that the manifest leaves out
        trials = axes.load(subject, settings, Cohort.owner)
    labelled = np.flatnonzero(trials.flashes["label"] != UNLABELLED)
    return Axes.of(trials), contribution(trials, labelled, pipeline)


def _gather(
    contribution: Contribution, subjects: Sequence[Subject], pipeline: Pipeline, workers: Workers
) -> Cohort:
    """The commonest layout is the cohort's; subjects with another are read again in that one."""
    outcomes: dict[str, Any] = dict.fromkeys(subject.name for subject in subjects)

    def read(which: Sequence[Subject], axes: Axes | None) -> None:
        job = partial(_contribute, contribution, pipeline, axes)
        for subject, outcome in workers.run(job, which, "Learning from other subjects"):
            outcomes[subject.name] = outcome

    def usable() -> dict[str, Any]:
        return {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, Failure)}

    read(subjects, None)
    all_axes = {name: axes for name, (axes, _) in usable().items()}
    commonest = max(counts := Counter(all_axes.values()), key=counts.__getitem__, default=Axes((), ()))
    read([subject for subject in subjects if all_axes.get(subject.name, commonest) != commonest], commonest)
    left_out = {name: outcome.reason for name, outcome in outcomes.items() if isinstance(outcome, Failure)}
    return Cohort(commonest, {name: member for name, (_, member) in usable().items()}, left_out)


def saved_prior(cohort: Cohort, subjects: list[Subject], pipeline: Pipeline) -> SavedPrior:
    sources = [
        {"dataset": subject.dataset, "subject": subject.name, "files": recording_digests(subject)}
        for subject in subjects
        if subject.name in cohort.members
    ]
    preprocessing = pipeline.preprocessing.model_dump(mode="json")
    return SavedPrior(cohort.prior_for(None), cohort.axes, preprocessing, sources)


def find_prior(
    source: str, cohort: list[Subject], pipeline: Pipeline, workers: Workers
) -> Cohort | SavedPrior:
    """What a method's `prior` setting names."""
    if source == OTHER_SUBJECTS:
        return gather_summaries(cohort, pipeline, workers)
    return load_prior(source, pipeline.preprocessing)
