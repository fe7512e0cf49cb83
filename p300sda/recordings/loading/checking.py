"""`p300sda check`: everything that is wrong with a subject, at once, and what was read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings.epochs.cutting import DROP_REASONS, USED
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.events.markers import described
from p300sda.recordings.loading.joining import aligned, joined, require_both_classes, run_notes
from p300sda.recordings.loading.runs import epoch_run, recordings_of
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED, Trials
from p300sda.settings.wording import listed


@dataclass(frozen=True)
class SubjectCheck:
    """Prints as plain text."""

    dataset: str
    subject: str
    facts: dict[str, str]
    notes: tuple[str, ...]  # worth knowing
    problems: tuple[str, ...]  # each would make the subject fail

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        verdict = "ok" if self.ok else f"{len(self.problems)} problem{'s' * (len(self.problems) > 1)}"
        rows = [
            *self.facts.items(),
            *(("note", note) for note in self.notes),
            *(("PROBLEM", text) for text in self.problems),
        ]
        lines = [
            f"{self.dataset}, subject {self.subject}: {verdict}",
            *(f"  {name:9} {text}" for name, text in rows),
        ]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def check_subject(
    subject: Subject, preprocessing: Preprocessing | None = None, folds: int = 10
) -> SubjectCheck:
    """Make the checks of `load_trials`, but go on after a fault."""
    files_by_problem: dict[str, list[str]] = defaultdict(list)

    @contextmanager
    def noted(*files: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            files_by_problem[str(error).removeprefix(f"subject {subject.name}").lstrip(":, ")] += files

    runs: list[RunEpochs] = []
    with noted():
        for run, read in recordings_of(subject):
            with noted(run.path.name):
                epochs = epoch_run(subject, run, read(), preprocessing or Preprocessing())
                aligned(epochs, runs[0] if runs else epochs)
                runs.append(epochs)
    facts, notes = _facts(runs) if runs else {}, tuple(run_notes(runs))
    if runs or not files_by_problem:
        with noted():
            trials = joined(subject, runs)
            facts, notes = facts | _letter_facts(trials), trials.notes
            if not files_by_problem:  # or the labels may be in the files that failed
                require_both_classes(trials, runs)
                _require_enough(trials, folds)
    problems = [f"{listed(files, 6)}: {text}" if files else text for text, files in files_by_problem.items()]
    return SubjectCheck(subject.dataset, subject.name, facts, notes, tuple(problems))


def _require_enough(trials: Trials, folds: int) -> None:
    for label, name in ((TARGET, "targets"), (NONTARGET, "non-targets")):
        if (count := np.count_nonzero(trials.flashes["label"] == label)) < folds:
            raise InputError(
                f'{count} {name} are too few for {folds} folds. Add runs, or lower "folds" in the pipeline.'
            )


def _facts(runs: list[RunEpochs]) -> dict[str, str]:
    first = runs[0]
    fate, labels = np.concatenate([run.fate for run in runs]), np.concatenate([run.labels for run in runs])
    dropped = [
        f"{np.count_nonzero(fate == index)} {why.replace('_', ' ')}"
        for index, why in enumerate(DROP_REASONS)
        if (fate == index).any()
    ]
    used = np.count_nonzero(fate == USED)
    classes = ((TARGET, "target"), (NONTARGET, "non-target"), (UNLABELLED, "unlabelled"))
    counts = [(np.count_nonzero(labels[fate == USED] == label), name) for label, name in classes]
    intervals_ms = 1000 * np.concatenate([np.diff(run.onsets_s) for run in runs])
    spacing = 'unknown, so folds leave no gap (see "epochs: flash_interval_s")'
    if len(intervals_ms) and np.isfinite(intervals_ms).all():
        least, usual, most = np.quantile(intervals_ms, [0, 0.5, 1])
        spacing = f"{usual:.1f} ms between flashes (least {least:.1f}, most {most:.1f})"
    return {
        "files": f"{len(runs)}: {listed([run.run.path.name for run in runs], 6)}",
        "channels": f"{len(first.channels)}, in {first.unit}: {listed(first.channels, 70)}",
        "rate": listed(list(dict.fromkeys(f"{run.rate_hz:.5g}" for run in runs)))
        + " Hz"
        + ", as epochs" * first.arrived_as_epochs,
        "flashes": f"{len(fate)} found = {used} used + {len(fate) - used} dropped"
        + (f" ({', '.join(dropped)})" if dropped else ""),
        "classes": ", ".join(f"{count} {name}" for count, name in counts if count or name != "unlabelled"),
        "spacing": spacing,
        "markers": f"{first.run.path.name} has, {described(first.markers)}",
    }


def _letter_facts(trials: Trials) -> dict[str, str]:
    letters, codes = (
        trials.flashes[name][trials.flashes[name] != UNKNOWN].nunique() for name in ("letter", "code")
    )
    items = f"{len(trials.speller.items)} items" if trials.speller else "no speller, so no text is decoded"
    return {"letters": f"{letters or 'none'}; {codes or 'no'} stimulus codes; {items}"}
