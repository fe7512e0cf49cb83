"""The job that is done for each subject, wherever it runs: from its files to the parts of its results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from p300sda.errors import InputError
from p300sda.models.prior import SavedPrior
from p300sda.models.storage import Part
from p300sda.recordings import Subject, Trials, load_variants
from p300sda.settings.wording import listed
from p300sda.study.batch.parts import method_part, note_rows, recording_part, replay_part
from p300sda.study.method import ADAPTIVE, Method
from p300sda.study.pipeline import Pipeline, Variant
from p300sda.study.validation.across_subjects import AcrossSubjects, lend_models
from p300sda.study.validation.cohort import Cohort, find_lender, in_axes, labelled_trials, own_prior
from p300sda.study.validation.conditions import by_condition
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer
from p300sda.study.workers import Failure, Mapper, Workers, attempt

Task = tuple[Subject, list[Method]]
Parts = dict[str | None, Part | Failure]  # by method; under None, the part that describes the recording


@dataclass(frozen=True, eq=False)
class Context:
    """What the jobs of one data set have in common."""

    pipeline: Pipeline
    lenders: Mapping[str, Cohort | SavedPrior] = field(default_factory=dict)  # by method
    map_fits: Mapper = map


def context_for(
    tasks: Sequence[Task], cohort: list[Subject], pipeline: Pipeline, workers: Workers
) -> Context:
    """Whatever the tasks borrow from a saved prior or from their `cohort`."""
    needed = {method.name: method for _, methods in tasks for method in methods}
    lenders: dict[str, Cohort | SavedPrior] = {}
    across = pipeline.evaluation.scheme == "subjects"
    for group in alike(list(needed.values()), pipeline):
        lender = find_lender(labelled_trials if across else own_prior, group[0], cohort, pipeline, workers)
        if across and isinstance(lender, Cohort):
            names, own = [subject.name for subject, _ in tasks], pipeline.for_method(group[0])
            lender = lend_models(lender, names, group, own, workers.map_here)
        lenders |= {method.name: lender for method in group if lender}
    return Context(pipeline, lenders, workers.map_fits)


def alike(methods: Sequence[Method], pipeline: Pipeline) -> list[list[Method]]:
    """Methods that see the same trials and prior, and so can share their work."""
    groups: dict[object, list[Method]] = {}
    for method in methods:
        key = (
            pipeline.variant(method),
            pipeline.for_method(method).artefacts,
            method.prior,
            method.method == ADAPTIVE,
        )
        groups.setdefault(key, []).append(method)
    return list(groups.values())


@dataclass(frozen=True, eq=False)
class Prepared:
    """A subject that is loaded, audited and divided into folds. `check` stops here."""

    subject: Subject
    context: Context
    variants: dict[Variant, Trials]
    design: Design
    trainer: Trainer

    @classmethod
    def of(cls, subject: Subject, context: Context, loaded: Sequence[Trials] = ()) -> Prepared:
        pipeline = context.pipeline
        loaded = loaded or load_variants(subject, pipeline.variants)
        variants = dict(zip(pipeline.variants, loaded, strict=True))
        return cls(
            subject,
            context,
            variants,
            Design.of(loaded[0], pipeline),
            Trainer.of(loaded[0], pipeline.artefacts),
        )

    @property
    def recorded(self) -> Trials:
        return next(iter(self.variants.values()))

    def inputs(self, method: Method) -> tuple[Trials, Trainer]:
        """What the method gets to see. Whatever comes from other subjects brings their channels."""
        pipeline, lender = self.context.pipeline, self.context.lenders.get(method.name)
        variant, artefacts = pipeline.variant(method), pipeline.for_method(method).artefacts
        trials = self.variants[variant]
        if lender is not None:
            lender.require_apart(self.subject, trials)
            trials = in_axes(trials, self.subject, [*self.variants, variant], lender.axes, lender.owner)
        as_recorded = trials is self.recorded and artefacts == pipeline.artefacts
        return trials, self.trainer if as_recorded else Trainer.of(trials, artefacts)

    def validation(self, group: list[Method]) -> CrossValidation:
        """For methods that are `alike`."""
        pipeline, lender = self.context.pipeline, self.context.lenders.get(group[0].name)
        given = *self.inputs(group[0]), self.design, pipeline, group
        if isinstance(lender, Cohort) and pipeline.evaluation.scheme == "subjects":
            return AcrossSubjects(*given, lent=lender.members[self.subject.name])
        prior = lender.prior_for(self.subject) if lender else None
        return CrossValidation(*given, prior, self.context.map_fits)


def evaluate_subject(context: Context, task: Task) -> Parts:
    subject, methods = task
    prepared = Prepared.of(subject, context)
    parts: Parts = {
        None: recording_part(prepared.recorded, prepared.design, prepared.trainer, context.pipeline)
    }
    for group in alike(methods, context.pipeline):
        outcome = attempt(partial(_replay if group[0].method == ADAPTIVE else _evaluate, prepared), group)
        parts |= (
            dict.fromkeys((each.name for each in group), outcome) if isinstance(outcome, Failure) else outcome
        )
    return parts


def _replay(prepared: Prepared, group: list[Method]) -> Parts:
    from p300sda.study.validation.replay import replay

    spelling, pace = prepared.context.pipeline.speller, prepared.design.pace
    if not (spelling and pace):
        raise InputError(
            'it has no letters to replay: that needs stimulus codes, and "speller" in the manifest'
        )
    (trials, _), lender = prepared.inputs(group[0]), prepared.context.lenders.get(group[0].name)
    replayed = replay(trials, spelling, pace, lender.prior_for(prepared.subject) if lender else None)
    tables = replayed.tables | {"notes": note_rows(*_lender_notes(lender))}
    part = replay_part(tables, replayed.scores, prepared.design)
    return {method.name: part for method in group}


def _lender_notes(lender: Cohort | SavedPrior | None) -> list[str]:
    if not isinstance(lender, Cohort):
        return []
    unused = f"it learnt nothing from {listed(list(lender.left_out))}, which could not be used"
    overruled = [f"it learnt from {name}, overruling {finding}" for name, finding in lender.overruled.items()]
    return [unused] * bool(lender.left_out) + overruled


def _evaluate(prepared: Prepared, group: list[Method]) -> Parts:
    validation, parts = prepared.validation(group), Parts()
    notes = _lender_notes(prepared.context.lenders.get(group[0].name))
    try:
        validated, conditions = validation.run(), by_condition(validation)
    except InputError:
        if len(validation.failures) < len(group):
            raise
        validated = {}
    for name, found in validated.items():
        parts[name] = part = method_part(validation, found, prepared.recorded)
        tables, own = part.header["tables"], conditions[name]
        tables |= {"conditions": own.conditions, "transfer": own.transfer}
        tables["notes"] += note_rows(*notes, *own.notes)
    return parts | {
        each.name: validation.failures[each.name] for each in group if each.name in validation.failures
    }
