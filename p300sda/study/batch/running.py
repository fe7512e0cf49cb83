"""Run a pipeline on many subjects, doing only what an earlier run into the same folder has not done."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from p300sda.models.digests import file_digest
from p300sda.models.storage import Part
from p300sda.recordings import Manifest, Subject
from p300sda.settings.wording import listed
from p300sda.study.batch.fingerprints import digest, file_states, subject_fingerprints, versions
from p300sda.study.batch.folder import Slot, claimed, publish
from p300sda.study.batch.tables import make_tables
from p300sda.study.pipeline import OTHER_SUBJECTS, Method, Pipeline
from p300sda.study.results import Results, load_results
from p300sda.study.workers import Failure, Workers


@dataclass(eq=False)
class Entry:
    """One subject's place in a run. Slots and headers are by method, with None for the recording's own."""

    subject: Subject
    slots: dict[str | None, Slot]
    headers: dict[str | None, dict[str, Any] | None]
    states: list[tuple[int, int, int]]  # of its files, before they were digested
    failure: Failure | None = None

    @property
    def missing(self) -> list[str | None]:
        return [name for name, header in self.headers.items() if header is None]

    def finish(self, outcome: dict[str | None, Part] | Failure) -> None:
        if isinstance(outcome, Failure):
            self.failure = outcome
        elif file_states(self.subject) != self.states:
            self.failure = Failure("its files changed while they were being read. Run the command again.")
        else:
            # The recording's part comes last: while it is missing, the whole subject is said to be.
            for name in reversed(self.missing):
                self.slots[name].save(outcome[name])
                self.headers[name] = outcome[name].header


def run_batch(
    manifest: Manifest,
    subjects: Sequence[Subject],
    pipeline: Pipeline,
    folder: Path,
    workers: Workers,
    console: Console,
    report: Callable[[Results], Any],
) -> Results:
    """Bring `folder` up to date. If its results change, `report` is called while it is still held."""
    cohorts = _cohorts(manifest, subjects, pipeline)
    with claimed(folder, console):
        entries = list(_plan(subjects, cohorts, pipeline, folder))
        _explain(entries, console)
        if pending := [entry for entry in entries if entry.missing]:
            _compute(pending, cohorts, pipeline, workers)

        finished = [entry for entry in entries if entry.failure is None]
        parts = [
            (entry.slots[name], header)
            for entry in finished
            for name, header in entry.headers.items()
            if header
        ]
        failures = [
            {"dataset": entry.subject.dataset, "subject": entry.subject.name, "reason": entry.failure.reason}
            for entry in entries
            if entry.failure
        ]
        changed = publish(
            folder, make_tables(parts, failures, pipeline), _index(subjects, finished, pipeline)
        )
        for path in [path for slot, _ in parts for path in slot.superseded()]:
            path.unlink()
        results = load_results(folder)
        if changed:
            report(results)
    return results


def _learns_from_others(method: Method, pipeline: Pipeline) -> bool:
    return method.prior == OTHER_SUBJECTS or pipeline.evaluation.scheme == "subjects"


def _cohorts(manifest: Manifest, subjects: Sequence[Subject], pipeline: Pipeline) -> dict[str, list[Subject]]:
    """All the subjects of each data set, so that one's result does not depend on who else was asked for."""
    if not any(_learns_from_others(method, pipeline) for method in pipeline.methods):
        return {}
    return {name: manifest.subjects(name, None) for name in dict.fromkeys(each.dataset for each in subjects)}


def _plan(
    subjects: Sequence[Subject], cohorts: dict[str, list[Subject]], pipeline: Pipeline, folder: Path
) -> Iterator[Entry]:
    states = [file_states(subject) for subject in subjects]
    everyone = [subject for cohort in cohorts.values() for subject in cohort] or subjects
    names = [(subject.dataset, subject.name) for subject in everyone]
    fingerprints = dict(zip(names, subject_fingerprints(everyone, pipeline), strict=True))
    further = {}
    for dataset in dict.fromkeys(subject.dataset for subject in subjects):
        others = digest(
            [(each["files"], each["manifest"]) for (name, _), each in fingerprints.items() if name == dataset]
        )
        for method in pipeline.methods:
            further[dataset, method.name] = own = {"method": digest([method.method, method.parameters])}
            if _learns_from_others(method, pipeline):
                own["other subjects"] = others
            elif method.prior:
                own["prior"] = file_digest(Path(method.prior))
    for subject, state in zip(subjects, states, strict=True):
        slot = partial(Slot, folder, subject.dataset, subject.name)
        common = fingerprints[subject.dataset, subject.name]
        slots: dict[str | None, Slot] = {None: slot(None, common)}
        slots |= {
            each.name: slot(each.name, common | further[subject.dataset, each.name])
            for each in pipeline.methods
        }
        yield Entry(subject, slots, {name: each.header() for name, each in slots.items()}, state)


def _explain(entries: Sequence[Entry], console: Console) -> None:
    by_reason = defaultdict(list)
    for entry in entries:
        causes = [None] if None in entry.missing else entry.missing
        reason = "; ".join(dict.fromkeys(entry.slots[name].why_missing() for name in causes))
        by_reason[reason].append(entry.subject.name)
    for reason, names in by_reason.items():
        count = f"{len(names)} subject{'s' * (len(names) > 1)}"
        line = (
            f"Computing {count} ({reason}): {listed(names, 8)}" if reason else f"Reusing {count} (unchanged)"
        )
        console.print(line, markup=False)


def _compute(
    entries: Sequence[Entry], cohorts: dict[str, list[Subject]], pipeline: Pipeline, workers: Workers
) -> None:
    # Imported here, so that a rerun with nothing to do loads no classifier.
    from p300sda.study.batch.job import context_for, evaluate_subject
    from p300sda.study.validation.fitting import check_methods

    check_methods(
        [method for method in pipeline.methods if any(method.name in each.missing for each in entries)]
    )
    by_name = {(entry.subject.dataset, entry.subject.name): entry for entry in entries}
    with workers.started(len(entries)):
        # Data sets that borrow nothing from their subjects make one queue.
        for dataset in cohorts or [None]:
            tasks = [
                (entry.subject, [method for method in pipeline.methods if method.name in entry.missing])
                for entry in entries
                if dataset in (None, entry.subject.dataset)
            ]
            needed = {method.name: method for _, methods in tasks for method in methods}.values()
            context = context_for(list(needed), cohorts.get(dataset or "", []), pipeline, workers)
            for (subject, _), outcome in workers.run(partial(evaluate_subject, context), tasks, "Evaluating"):
                by_name[subject.dataset, subject.name].finish(outcome)


def _index(subjects: Sequence[Subject], finished: Sequence[Entry], pipeline: Pipeline) -> dict[str, Any]:
    files: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry in finished:
        methods = {name: slot.name for name, slot in entry.slots.items() if name}
        files[entry.subject.dataset][entry.subject.name] = {
            "settings": entry.subject.settings,
            "recording": entry.slots[None].name,
            "methods": methods,
        }
    settings = pipeline.model_dump(mode="json")
    for method in settings["methods"]:  # results get sent to others, and a path tells of its machine
        method["prior"] = method["prior"] and Path(method["prior"]).name
    return {
        "pipeline": settings,
        "versions": versions(),
        "datasets": {each.dataset: {"simulated": each.simulated, "credit": each.credit} for each in subjects},
        "subjects": files,
    }
