"""Run a pipeline on many subjects, doing only what an earlier run into the same folder has not done."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from p300sda.recordings import Subject
from p300sda.settings.wording import listed
from p300sda.study.audit.verdicts import Evidence, judge_subjects
from p300sda.study.batch.fingerprints import (
    digest,
    file_states,
    method_fingerprint,
    subject_fingerprints,
    versions,
)
from p300sda.study.batch.folder import Slot, claimed, publish
from p300sda.study.batch.tables import make_tables
from p300sda.study.choosing import Chosen
from p300sda.study.pipeline import Pipeline
from p300sda.study.results import Results, load_results
from p300sda.study.workers import Failure, Workers

if TYPE_CHECKING:
    from p300sda.study.batch.job import Parts


@dataclass(eq=False)
class Entry:
    """One subject's place in a run. Its dicts are by method, with None for the recording's own part."""

    subject: Subject
    slots: dict[str | None, Slot]
    headers: dict[str | None, dict[str, Any] | None]
    states: list[tuple[int, int, int]]  # of its files, before they were digested
    failures: dict[str | None, Failure] = field(default_factory=dict)
    overruled: list[str] = field(default_factory=list)  # findings between subjects

    @property
    def missing(self) -> list[str | None]:
        return [name for name, header in self.headers.items() if header is None]

    @property
    def finished(self) -> list[str]:
        """The methods that have results."""
        return (
            []
            if None in self.failures
            else [name for name, header in self.headers.items() if name and header]
        )

    def finish(self, outcome: Parts | Failure) -> None:
        if isinstance(outcome, Failure):
            self.failures[None] = outcome
        elif file_states(self.subject) != self.states:
            self.failures[None] = Failure(
                "its files changed while they were being read. Run the command again."
            )
        else:
            # The recording's part comes last: while it is missing, the whole subject is said to be.
            for name in reversed(self.missing):
                if isinstance(part := outcome[name], Failure):
                    self.failures[name] = part
                else:
                    self.slots[name].save(part)
                    self.headers[name] = part.header

    def evidence(self) -> Evidence:
        [row] = (self.headers[None] or {})["tables"]["recordings"]
        counts = row["targets"], row["flashes"] - row["unlabelled"] - row["targets"]
        return Evidence(self.subject, self.slots[None].signature(), counts)

    def superseded(self) -> list[Path]:
        """The files of earlier runs whose place has been taken."""
        return [path for name, slot in self.slots.items() if self.headers[name] for path in slot.superseded()]

    def rows(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each of its rows, with the name of its table."""
        owner = {"dataset": self.subject.dataset, "subject": self.subject.name}
        if not self.finished:
            reasons = [self.failures[None]] if None in self.failures else self.failures.values()
            reason = "\n".join(dict.fromkeys(each.reason for each in reasons))
            yield "failures", owner | {"method": "", "reason": reason}
            return
        for name, failure in self.failures.items():
            yield "failures", owner | {"method": name, "reason": failure.reason}
        for name in (None, *self.finished):
            for table, rows in (self.headers[name] or {})["tables"].items():
                yield from ((table, owner | self._completed(row, table, name)) for row in rows)

    def _completed(self, row: dict[str, Any], table: str, method: str | None) -> dict[str, Any]:
        """With what a saved part leaves out, as it can change while the part stays valid."""
        group = {"group": self.subject.group or ""}
        if table == "recordings":
            return row | group | {"overruled": "; ".join(filter(None, [row["overruled"], *self.overruled]))}
        if method is None:
            return row
        if table == "notes":
            return {"note": f"{method}: {row['note']}"}
        return row | {"method": method} | (group if table == "subjects" else {})


def run_batch(
    chosen: Chosen,
    pipeline: Pipeline,
    folder: Path,
    workers: Workers,
    console: Console,
    report: Callable[[Results], Any],
) -> Results:
    """Bring `folder` up to date. If its results change, `report` is called while it is still held."""
    cohorts = cohorts_for(chosen, pipeline)
    with claimed(folder, console):
        entries = list(_plan(chosen.subjects, cohorts, pipeline, folder))
        _explain(entries, console)
        if pending := [entry for entry in entries if entry.missing]:
            with workers.started(len(pending)):
                _compute(pending, cohorts, pipeline, workers)
        _judge(entries)
        tables = make_tables((row for entry in entries for row in entry.rows()), pipeline)
        changed = publish(folder, tables, _index(entries, pipeline))
        for path in [path for entry in entries for path in entry.superseded()]:
            path.unlink()
        results = load_results(folder)
        if changed:
            report(results)
    return results


def cohorts_for(chosen: Chosen, pipeline: Pipeline) -> dict[str, list[Subject]]:
    """All the subjects of each data set, so that one's result does not depend on who else was asked for."""
    if not any(map(pipeline.learns_from_others, pipeline.methods)):
        return {}
    return {
        name: chosen.everyone_in(name) for name in dict.fromkeys(each.dataset for each in chosen.subjects)
    }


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
            borrowed = {"other subjects": others} if pipeline.learns_from_others(method) else {}
            further[dataset, method.name] = method_fingerprint(method, pipeline) | borrowed
    erp = {"erp": digest(pipeline.erp.model_dump(mode="json", exclude_unset=True))}
    for subject, state in zip(subjects, states, strict=True):
        slot = partial(Slot, folder, subject.dataset, subject.name)
        common = fingerprints[subject.dataset, subject.name]
        slots: dict[str | None, Slot] = {None: slot(None, common | erp)}
        slots |= {
            each.name: slot(each.name, common | further[subject.dataset, each.name])
            for each in pipeline.methods
        }
        yield Entry(subject, slots, {name: each.header() for name, each in slots.items()}, state)


def _judge(entries: Sequence[Entry]) -> None:
    """From the saved parts, so that no subject is read twice and a resumed run is judged whole.

    No fit has been misled by now: a cohort is judged too, before anything is learnt from it.
    """
    read = {id(entry.subject): entry for entry in entries if entry.headers[None]}
    for subject, refused, text in judge_subjects(entry.evidence() for entry in read.values()):
        if refused:
            read[id(subject)].failures[None] = Failure(text)
        else:
            read[id(subject)].overruled.append(text)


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
    # Data sets that borrow nothing from their subjects make one queue.
    for dataset in cohorts or [None]:
        tasks = [
            (entry.subject, [method for method in pipeline.methods if method.name in entry.missing])
            for entry in entries
            if dataset in (None, entry.subject.dataset)
        ]
        context = context_for(tasks, cohorts.get(dataset or "", []), pipeline, workers)
        for (subject, _), outcome in workers.run(partial(evaluate_subject, context), tasks, "Evaluating"):
            by_name[subject.dataset, subject.name].finish(outcome)


def _index(entries: Sequence[Entry], pipeline: Pipeline) -> dict[str, Any]:
    files: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry in entries:
        if entry.finished:
            files[entry.subject.dataset][entry.subject.name] = {
                "settings": entry.subject.settings,
                "recording": entry.slots[None].name,
                "methods": {name: entry.slots[name].name for name in entry.finished},
            }
    settings = pipeline.model_dump(mode="json")
    # Results get sent to others, and a path tells of its machine.
    for block, key in [
        *((method, "prior") for method in settings["methods"]),
        (settings["speller"], "language"),
    ]:
        if block and block[key]:
            block[key] = Path(block[key]).name
    subjects = [entry.subject for entry in entries]
    return {
        "pipeline": settings,
        "versions": versions(),
        "datasets": {each.dataset: {"simulated": each.simulated, "credit": each.credit} for each in subjects},
        "subjects": files,
    }
