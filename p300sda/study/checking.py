"""`p300sda check`: every step of a run that comes before a fit, going on after a fault."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from p300sda.recordings import Subject, SubjectCheck, check_subject
from p300sda.recordings.audit.signature import Signature
from p300sda.study.audit.verdicts import judge_copies
from p300sda.study.batch.job import Context, Prepared, alike
from p300sda.study.batch.running import cohorts_for
from p300sda.study.choosing import Chosen
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.cohort import find_prior, gather
from p300sda.study.validation.fitting import check_methods
from p300sda.study.workers import Failure, Workers, attempt


def check_study(chosen: Chosen, pipeline: Pipeline, workers: Workers) -> list[SubjectCheck]:
    """In the order of the subjects, and without their trials."""
    check_methods(pipeline.methods)
    cohorts, checks, signed = cohorts_for(chosen, pipeline), {}, []
    subjects = chosen.subjects
    with workers.started(len(subjects)):
        for dataset in dict.fromkeys(subject.dataset for subject in subjects):
            job = partial(_check, _context(cohorts.get(dataset, []), pipeline, workers))
            for subject, outcome in workers.run(
                job, [s for s in subjects if s.dataset == dataset], "Checking"
            ):
                if isinstance(outcome, Failure):
                    outcome = SubjectCheck(subject.dataset, subject.name, {}, (), (outcome.reason,)), None
                checks[id(subject)], signature = outcome
                signed += [(subject, signature)] if signature else []
    order = {id(subject): place for place, subject in enumerate(subjects)}
    for subject, refused, text in judge_copies(sorted(signed, key=lambda each: order[id(each[0])])):
        check = checks[id(subject)]
        checks[id(subject)] = (
            replace(check, problems=(*check.problems, text))
            if refused
            else replace(check, notes=(*check.notes, f"overruled: {text}"))
        )
    return [checks[id(subject)] for subject in subjects]


def _context(cohort: list[Subject], pipeline: Pipeline, workers: Workers) -> Context:
    """Its cohorts have axes and members, but nothing fitted."""
    lenders = {}
    for first, *_ in alike(pipeline.methods, pipeline):
        if pipeline.learns_from_others(first):
            lenders[first.name] = gather(lambda *_: None, cohort, pipeline, first, workers)
        elif first.prior:
            lenders[first.name] = find_prior(first, cohort, pipeline, workers)  # type: ignore[assignment]
    return Context(pipeline, lenders)


def _check(context: Context, subject: Subject) -> tuple[SubjectCheck, Signature | None]:
    pipeline = context.pipeline
    check = check_subject(subject, pipeline.preprocessing, pipeline.variants[1:])
    trials, check = check.trials, replace(check, trials=None)
    if trials is None or not check.ok:
        return check, None
    prepared = attempt(
        lambda each: Prepared.of(each, context, [trials] * (len(pipeline.variants) == 1)), subject
    )
    if isinstance(prepared, Failure):
        return replace(check, problems=(prepared.reason,)), trials.signature
    outcomes = [attempt(prepared.inputs, group[0]) for group in alike(pipeline.methods, pipeline)]
    problems = tuple(dict.fromkeys(each.reason for each in outcomes if isinstance(each, Failure)))
    return replace(check, notes=(*check.notes, *prepared.design.notes), problems=problems), trials.signature
