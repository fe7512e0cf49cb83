"""A subject's runs: their order, their names, their conditions, and those that the manifest chooses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import SubjectEntry
from p300sda.recordings.manifest.sidecars import entities
from p300sda.recordings.names import natural_key
from p300sda.recordings.readers import Readers, format_of
from p300sda.recordings.subject import Run
from p300sda.settings.wording import listed


def distinctly_named(runs: Sequence[Run], entry: SubjectEntry) -> list[Run]:
    """In order. Files that share a session and a run are told apart by their condition, else by a number."""
    runs = sorted(runs, key=lambda run: list(map(natural_key, (run.session, run.run, str(run.path)))))
    if isinstance(entity := entry.conditions, str) and entity not in ("session", "run"):
        runs = [replace(run, condition=_entity_of(run, entity)) for run in runs]
    if len({_place(run) for run in runs}) < len({(_place(run), run.condition) for run in runs}):
        is_numbered = len({run.run for run in runs}) > 1
        runs = [
            replace(run, run=f"{run.condition}.{run.run}" if is_numbered else str(run.condition))
            for run in runs
        ]
    sharing, seen, named = Counter(map(_place, runs)), Counter[tuple[str, str]](), []
    has_prefix = len({run.run for run in runs}) > 1
    for run in runs:
        seen[_place(run)] += 1
        number = f"{run.run}." * has_prefix + str(seen[_place(run)])
        named.append(replace(run, run=number) if sharing[_place(run)] > 1 else run)
    # Beside other files, a file's name stands for all the runs in it.
    per_session = Counter(run.session for run in named)
    return [
        replace(run, aliases=(*run.aliases, run.run)) if per_session[run.session] > 1 else run
        for run in named
    ]


def _place(run: Run) -> tuple[str, str]:
    return run.session, run.run


def _entity_of(run: Run, entity: str) -> str:
    if entity not in (found := entities(run.path)):
        raise InputError(
            f'the name {run.path.name} has no "{entity}-". Set "conditions" in the manifest to session, run, '
            "a BIDS entity, or the runs of each condition."
        )
    return found[entity]


def with_condition(run: Run, entry: SubjectEntry) -> Run:
    """Where the manifest gives the conditions by session or by run."""
    conditions = entry.conditions
    if conditions in ("session", "run"):
        return replace(run, condition=run.session if conditions == "session" else run.run)
    if not isinstance(conditions, dict):
        return run
    fitting = [name for name, runs in conditions.items() if any(map(run.is_named, runs))]
    if len(fitting) != 1:
        where = f"the conditions {listed(fitting)}" if fitting else "no condition"
        raise InputError(
            f'session/run {run.session}/{run.run} is in {where}. List it once under "conditions" in the '
            'manifest, or leave it out with "runs".'
        )
    return replace(run, condition=fitting[0])


def is_chosen(run: Run, entry: SubjectEntry) -> bool:
    return not entry.runs or any(map(run.is_named, entry.runs))


def chosen_files(runs: list[Run], entry: SubjectEntry, readers: Readers) -> list[Run]:
    """The files that "runs" names, and those that may turn out to hold a run that it names."""
    unopened = [run for run in runs if format_of(run.path, entry, readers) in ("mat", "npz", *readers)]
    chosen = {run for run in runs if is_chosen(run, entry)}
    for name in entry.runs:
        if not any(run.is_named(name) for run in runs):
            session, _, inner = name.rpartition("/")
            holders = [
                run
                for run in unopened
                if run.is_named(f"{session}/*") and not (run.aliases and inner.isdecimal())
            ]
            if not holders:
                raise InputError(
                    f'no file for run {absent(entry.runs, runs)}. Restore it, or change "runs" in the '
                    "manifest."
                )
            chosen.update(holders)
    return [run for run in runs if run in chosen]


def absent(names: Sequence[str], runs: Sequence[Run]) -> str:
    """Those of `names` that mean none of the runs, for a message."""
    lacking = [name for name in names if not any(run.is_named(name) for run in runs)]
    return listed(lacking, 10) if lacking else ""
