"""`p300sda check`: everything that is wrong with a subject, at once, and what was read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.recordings.epochs.cutting import DROP_REASONS, USED
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.events.markers import described
from p300sda.recordings.events.targets import rows_by_letter
from p300sda.recordings.loading.joining import run_notes
from p300sda.recordings.loading.subjects import as_variants, load_subject
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED, Speller, Trials, labelled_item
from p300sda.settings.wording import listed

_MARKS = {"no item fits": "?", "idle": "~", "unlabelled": "*"}
_MOST_SHOWN = 200


@dataclass(frozen=True)
class SubjectCheck:
    """What `check_subject` found. It prints as plain text.

    Attributes
    ----------
    dataset, subject : str
        Their names.
    facts : dict of str
        What was read: files, channels, rate, flashes and so on, each in a line.
    notes : tuple of str
        What is worth knowing.
    problems : tuple of str
        Each would make the subject fail.
    trials : Trials or None
        Those of the files that could be read.
    summary : str
        Its channels, rate and flashes in a line.
    variants : tuple of Trials
        As `trials`, for each of the further ways to epoch it.
    ok : bool
        Whether there is no problem.

    Examples
    --------
    >>> from p300sda import load_manifest
    >>> from p300sda.recordings import check_subject
    >>> check_subject(load_manifest("lab").subjects()[0]).facts["classes"]
    '60 target, 300 non-target'
    """

    dataset: str
    subject: str
    facts: dict[str, str]
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    trials: Trials | None = None
    summary: str = ""
    variants: tuple[Trials, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        verdict = "ok" if self.ok else f"{len(self.problems)} problem{'s' * (len(self.problems) > 1)}"
        rows = [*self.facts.items(), *(("note", note) for note in self.notes)]
        rows += [("PROBLEM", text) for text in self.problems]
        lines = [
            f"{self.dataset}, subject {self.subject}: {verdict}" + f" ({self.summary})" * bool(self.summary)
        ]
        lines += [f"  {name:9} {text}" for name, text in rows]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def check_subject(
    subject: Subject,
    preprocessing: Preprocessing | None = None,
    variants: Sequence[tuple[Preprocessing, Sequence[str] | None]] = (),
) -> SubjectCheck:
    """Load a subject as `load_trials` does, but go on after a fault.

    Parameters
    ----------
    subject : Subject
        One of ``load_manifest(path).subjects()``.
    preprocessing : Preprocessing, optional
        As for `load_trials`.
    variants : list of (Preprocessing, list of str or None), optional
        More ways to epoch it, as for `load_variants`.

    Returns
    -------
    SubjectCheck
        Every problem, and what could be read.

    Examples
    --------
    >>> from p300sda import load_manifest
    >>> from p300sda.recordings import check_subject
    >>> check_subject(load_manifest("lab").subjects()[0]).ok
    True
    """
    wanted = as_variants([(preprocessing or Preprocessing(), None), *variants])
    distinct = list(dict.fromkeys(wanted))
    loading = load_subject(subject, distinct, go_on=True)
    runs, trials = loading.runs[0], loading.trials[0] if loading.trials else None
    facts = (_facts(runs) if runs else {}) | (_letter_facts(trials) if trials else {})
    notes = (
        (*trials.notes, *(f"overruled {line}" for line in trials.overruled))
        if trials
        else tuple(run_notes(runs))
    )
    problems = [f"{listed(files, 6)}: {text}" if files else text for text, files in loading.problems.items()]
    summary = _summary(runs) if runs else ""
    further = tuple(loading.trials[distinct.index(each)] for each in wanted[1:]) if trials else ()
    return SubjectCheck(
        subject.dataset, subject.name, facts, notes, tuple(problems), trials, summary, further
    )


def _summary(runs: list[RunEpochs]) -> str:
    flashes = sum(len(run.data) for run in runs)
    targets = sum(np.count_nonzero(run.labels[run.fate == USED] == TARGET) for run in runs)
    return f"{len(runs[0].channels)} channels, {_rates(runs)}, {flashes} flashes, {targets} targets"


def _rates(runs: list[RunEpochs]) -> str:
    return listed(list(dict.fromkeys(f"{run.rate_hz:.5g}" for run in runs))) + " Hz"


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
        "files": f"{len(runs)}: {listed([run.run.label for run in runs], 6)}",
        "channels": f"{len(first.channels)}, in {first.unit}: {listed(first.channels, 70)}",
        "rate": _rates(runs) + ", as epochs" * first.arrived_as_epochs,
        "flashes": f"{len(fate)} found = {used} used + {len(fate) - used} dropped"
        + (f" ({', '.join(dropped)})" if dropped else ""),
        "classes": ", ".join(f"{count} {name}" for count, name in counts if count or name != "unlabelled"),
        "spacing": spacing,
        "markers": f"{first.run.label} has, {described(first.markers)}",
    }


def _letter_facts(trials: Trials) -> dict[str, str]:
    letters, codes = (
        trials.flashes[name][trials.flashes[name] != UNKNOWN].nunique() for name in ("letter", "code")
    )
    items = f"{len(trials.speller.items)} items" if trials.speller else "no speller, so no text is decoded"
    facts = {"letters": f"{letters or 'none'}; {codes or 'no'} stimulus codes; {items}"}
    return facts | ({"text": _labelled_text(trials, trials.speller)} if trials.speller else {})


def _labelled_text(trials: Trials, speller: Speller) -> str:
    """What the labels spell. A wrong matrix shows as gibberish."""
    codes, letters, labels = (trials.flashes[name].to_numpy() for name in ("code", "letter", "label"))
    signs, marks = [], {}
    for rows in rows_by_letter(letters).values():
        if (item := labelled_item(speller.lights(codes[rows]), labels[rows])) is not None:
            signs.append(speller.items[item])
        else:
            kind = (
                "no item fits"
                if TARGET in labels[rows]
                else "idle"
                if NONTARGET in labels[rows]
                else "unlabelled"
            )
            marks[kind] = _MARKS[kind]
            signs.append(_MARKS[kind])
    text = (" " if any(len(sign) > 1 for sign in signs) else "").join(signs[:_MOST_SHOWN])
    legend = "".join(f"; {mark}: {kind}" for kind, mark in marks.items())
    return f'the labels spell "{text}{"..." * (len(signs) > _MOST_SHOWN)}"{legend}'
