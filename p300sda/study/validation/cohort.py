"""What other subjects lend to the one under test: a prior, or their trials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from p300sda.errors import InputError
from p300sda.models.axes import Axes
from p300sda.models.matching import roughness_of
from p300sda.models.prior import SavedPrior, load_prior
from p300sda.recordings import Subject, load_variants
from p300sda.recordings.audit.signature import Signature
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.study.audit.gains import judge_gains
from p300sda.study.audit.verdicts import Evidence, judge_subjects
from p300sda.study.method import OTHER_SUBJECTS, Method
from p300sda.study.pipeline import Pipeline, Variant
from p300sda.study.validation.fitting import Trainer
from p300sda.study.workers import Failure, Workers

if TYPE_CHECKING:
    from p300sda.classifiers import Prior

Contribution = Callable[[Trials, Pipeline], Any]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Something from each subject of a data set that could give it, by name."""

    axes: Axes
    members: dict[str, Any]
    left_out: dict[str, str]  # name -> reason
    signatures: dict[str, Signature]
    overruled: dict[str, str] = field(default_factory=dict)  # name -> a finding that would have left it out

    owner = "the rest of the data set"

    def others(self, name: str | None) -> list[str]:
        return [member for member in self.members if member != name]

    def require_apart(self, subject: Subject, trials: Trials) -> None:
        """The subject must be a sound member, and not the only one."""
        if subject.name in self.left_out:
            raise InputError(self.left_out[subject.name])
        if not self.others(subject.name):
            raise InputError("the data set has no other usable subject to learn from")

    def prior_for(self, subject: Subject | None) -> Prior:
        from p300sda.classifiers.autosda.prior import join_priors

        return join_priors([self.members[other] for other in self.others(subject.name if subject else None)])


def labelled_trials(trials: Trials, pipeline: Pipeline) -> Trials:
    labelled = trials_at(trials, np.flatnonzero(trials.flashes["label"] != UNLABELLED))
    # Here a subject whom the artefact limits refuse fails alone.
    Trainer.of(labelled, pipeline.artefacts).training_set(np.arange(len(labelled.data)))
    return labelled


def own_prior(trials: Trials, pipeline: Pipeline) -> Prior:
    from p300sda.classifiers.autosda.fit_prior import summarise_subject

    labelled = np.flatnonzero(trials.flashes["label"] != UNLABELLED)
    return summarise_subject(Trainer.of(trials, pipeline.artefacts).training_set(labelled)[0])


def trials_at(trials: Trials, rows: Any) -> Trials:
    return replace(trials, data=trials.data[rows], flashes=trials.flashes.iloc[rows].reset_index(drop=True))


def in_axes(trials: Trials, subject: Subject, variants: Sequence[Variant], axes: Axes, owner: str) -> Trials:
    """The trials of the last of `variants`, in a lender's channels and with the same flashes."""
    picked, (preprocessing, _) = axes.applied_to(trials, owner), variants[-1]
    if preprocessing.reference != "average" or len(picked.channels) == len(trials.channels):
        return picked
    # The average must be over the lender's channels alone.
    return axes.applied_to(load_variants(subject, [*variants, (preprocessing, axes.channels)])[-1], owner)


class _Given(NamedTuple):
    axes: Axes
    evidence: Evidence
    amplitude: float
    member: Any


def _contribute(
    contribution: Contribution, pipeline: Pipeline, variant: Variant, axes: Axes | None, subject: Subject
) -> _Given:
    (trials,) = load_variants(subject, [variant])
    trials = in_axes(trials, subject, [variant], axes, Cohort.owner) if axes else trials
    amplitude = float(np.median(roughness_of(trials.data[::8])))
    return _Given(Axes.of(trials), Evidence.of(subject, trials), amplitude, contribution(trials, pipeline))


def gather(
    contribution: Contribution,
    subjects: Sequence[Subject],
    pipeline: Pipeline,
    method: Method | None,
    workers: Workers,
) -> Cohort:
    """The commonest axes are the cohort's; subjects with others are read again in those.

    Whoever would mislead the others stays out, before anything is learnt from the cohort.
    """
    outcomes: dict[str, Any] = dict.fromkeys(subject.name for subject in subjects)

    own, variant = (
        (pipeline.for_method(method), pipeline.variant(method))
        if method
        else (pipeline, pipeline.variants[0])
    )

    def read(which: Sequence[Subject], axes: Axes | None) -> dict[str, _Given]:
        job = partial(_contribute, contribution, own, variant, axes)
        for subject, outcome in workers.run(job, which, "Learning from other subjects"):
            outcomes[subject.name] = outcome
        return {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, Failure)}

    given = read(subjects, None)
    counts = Counter(each.axes for each in given.values())
    axes = max(counts, key=counts.__getitem__, default=Axes((), ()))
    given = read([each for each in subjects if each.name in given and given[each.name].axes != axes], axes)
    left_out = {name: outcome.reason for name, outcome in outcomes.items() if name not in given}
    verdicts = list(judge_subjects(each.evidence for each in given.values()))
    if pipeline.evaluation.scheme == "subjects":  # a prior has no unit
        verdicts += judge_gains([(each.evidence.subject, each.amplitude) for each in given.values()])
    left_out |= {each.subject.name: each.text for each in verdicts if each.refused}
    overruled = {each.subject.name: each.text for each in verdicts if not each.refused}
    kept = {name: each for name, each in given.items() if name not in left_out}
    members = {name: each.member for name, each in kept.items()}
    signatures = {name: each.evidence.signature for name, each in kept.items()}
    return Cohort(axes, members, left_out, signatures, overruled)


def find_lender(
    contribution: Contribution,
    method: Method,
    cohort: Sequence[Subject],
    pipeline: Pipeline,
    workers: Workers,
) -> Cohort | SavedPrior | None:
    """What the method borrows from, if anything: the prior that it names, or the other subjects."""
    if method.prior not in (None, OTHER_SUBJECTS):
        return load_prior(str(method.prior), pipeline.for_method(method).preprocessing)
    return (
        gather(contribution, cohort, pipeline, method, workers)
        if pipeline.learns_from_others(method)
        else None
    )
