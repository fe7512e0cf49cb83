"""`p300sda check`: every step of a run that comes before a fit, going on after a fault."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import groupby

from p300sda.recordings import Subject, SubjectCheck, check_subject
from p300sda.study.audit.verdicts import Evidence, judge_subjects
from p300sda.study.batch.job import Context, Prepared, alike
from p300sda.study.batch.running import cohorts_for
from p300sda.study.choosing import Chosen
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.cohort import find_lender
from p300sda.study.validation.fitting import check_methods
from p300sda.study.workers import Failure, Workers, attempt


def check_study(chosen: Chosen, pipeline: Pipeline, workers: Workers) -> list[SubjectCheck]:
    """In the order of the subjects, and without their trials."""
    check_methods(pipeline.methods)
    cohorts, checks = cohorts_for(chosen, pipeline), []
    with workers.started(len(chosen.subjects)):
        for dataset, subjects in groupby(chosen.subjects, lambda subject: subject.dataset):
            context = _context(cohorts.get(dataset, []), pipeline, workers)
            checks += _check_dataset(list(subjects), context, workers)
    return checks


def _check_dataset(subjects: list[Subject], context: Context, workers: Workers) -> list[SubjectCheck]:
    checks, evidence = {}, {}
    for subject, outcome in workers.run(partial(_check, context), subjects, "Checking"):
        if isinstance(outcome, Failure):
            outcome = SubjectCheck(subject.dataset, subject.name, {}, (), (outcome.reason,)), None
        checks[subject.name], evidence[subject.name] = outcome
    for subject, refused, text in judge_subjects(filter(None, (evidence[each.name] for each in subjects))):
        check = checks[subject.name]
        checks[subject.name] = (
            replace(check, problems=(*check.problems, text))
            if refused
            else replace(check, notes=(*check.notes, f"overruled: {text}"))
        )
    return [checks[subject.name] for subject in subjects]


def _context(cohort: list[Subject], pipeline: Pipeline, workers: Workers) -> Context:
    """Its cohorts have axes and members, but nothing fitted."""
    lenders = {
        first.name: find_lender(lambda *_: None, first, cohort, pipeline, workers)
        for first, *_ in alike(pipeline.methods, pipeline)
    }
    return Context(pipeline, {name: lender for name, lender in lenders.items() if lender})


def _check(context: Context, subject: Subject) -> tuple[SubjectCheck, Evidence | None]:
    pipeline = context.pipeline
    read = check_subject(subject, pipeline.preprocessing, pipeline.variants[1:])
    check = replace(read, trials=None, variants=())
    if read.trials is None or not read.ok:
        return check, None
    evidence = Evidence.of(subject, read.trials)
    prepared = attempt(partial(Prepared.of, context=context, loaded=[read.trials, *read.variants]), subject)
    if isinstance(prepared, Failure):
        return replace(check, problems=(prepared.reason,)), evidence
    outcomes = [attempt(prepared.inputs, group[0]) for group in alike(pipeline.methods, pipeline)]
    problems = tuple(dict.fromkeys(each.reason for each in outcomes if isinstance(each, Failure)))
    return replace(check, notes=(*check.notes, *prepared.design.notes), problems=problems), evidence
