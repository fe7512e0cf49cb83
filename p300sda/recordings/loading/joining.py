"""A subject's files, joined into trials."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from p300sda.errors import InputError
from p300sda.recordings.audit.separation import FEWEST
from p300sda.recordings.audit.subject import audited
from p300sda.recordings.epochs.cutting import DROP_REASONS, USED
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.events.drift import require_no_drift
from p300sda.recordings.events.flash_patterns import recoded, with_all_groups
from p300sda.recordings.events.marker_checks import ONE_CLASS
from p300sda.recordings.events.markers import described
from p300sda.recordings.manifest.event_keys import Events
from p300sda.recordings.names import channel_key
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, Speller, Trials
from p300sda.settings.wording import listed


def joined(subject: Subject, runs: list[RunEpochs]) -> Trials:
    if not runs:
        raise InputError("there is no recording.")
    accounting = _accounting(runs)
    if accounting["used"].sum() == 0:
        dropped = ", ".join(f"{accounting[f'dropped_{why}'].sum()} {why}" for why in DROP_REASONS)
        causes = "".join(f" {note}." for note in run_notes(runs))
        raise InputError(f"every flash was dropped ({dropped}).{causes}")
    if not all(np.isfinite(np.vdot(run.data, run.data)) for run in runs):
        raise InputError("the signal holds numbers too large to be EEG. The file is damaged.")
    require_no_drift([run.responses for run in runs])  # together, weak responses show it too
    if not subject.for_prediction:
        _require_mixed_files(runs)
    audit = audited(subject, runs)
    runs, first = audit.runs, audit.runs[0]
    notes = [*subject.notes, *run_notes(runs), *audit.notes]
    runs, speller = _with_one_speller(runs, notes)
    return Trials(
        data=np.concatenate([run.data for run in runs]),
        flashes=_flash_table(runs),
        channels=tuple(first.channels),
        times_s=first.times_s,
        unit=first.unit if all(run.unit == first.unit for run in runs) else "a.u.",
        accounting=accounting,
        speller=speller,
        notes=tuple(notes),
        positions=first.positions,
        arrived_as_epochs=first.arrived_as_epochs,
        signature=audit.signature,
        overruled=audit.overruled,
    )


def _with_one_speller(runs: list[RunEpochs], notes: list[str]) -> tuple[list[RunEpochs], Speller | None]:
    if any(run.letters_in_doubt for run in runs):
        return runs, None
    spellers = [run.speller for run in runs if run.speller]
    if all(speller == spellers[0] for speller in spellers):
        return runs, spellers[0] if spellers else None
    if (speller := with_all_groups(spellers)) is None:
        notes.append("the runs have different speller matrices, so no letters are decoded")
        return runs, None
    return [replace(run, codes=recoded(run.codes, run.speller, speller)) for run in runs], speller


def _require_mixed_files(runs: list[RunEpochs]) -> None:
    """A file of non-targets alone looks unlabelled, so it is the targets' file that shows the fault."""
    apart = [run for run in runs if np.sum(run.labels == TARGET) >= FEWEST and NONTARGET not in run.labels]
    if apart and any(NONTARGET in run.labels or TARGET not in run.labels for run in runs):
        names = listed([run.run.label for run in apart], 4)
        raise InputError(
            f"there are only targets in {names}, and the non-targets are in other files. {ONE_CLASS}"
        )


def require_both_classes(trials: Trials, runs: list[RunEpochs], events: Events) -> None:
    key = "labels" if events.labels else "attended"
    if (column := getattr(events, key)) and not any((run.labels == TARGET).any() for run in runs):
        raise InputError(
            f'no flash is labelled target: "{column}" is missing, or marks none. Check "events: {key}"'
            + ' and "events: target"' * bool(events.labels)
            + " in the manifest."
        )
    for label, name in ((TARGET, "target"), (NONTARGET, "nontarget")):
        if not (trials.flashes["label"] == label).any():
            if any((run.labels == label).any() for run in runs):
                causes = "".join(f" {note}." for note in run_notes(runs))
                raise InputError(
                    f"every {name} flash was dropped, which leaves one class.{causes} If a channel is no "
                    'EEG, list it under "exclude_channels" in the manifest.'
                )
            raise InputError(
                f"no flash is labelled {name}, and training needs both classes ({runs[0].run.label} has, "
                f'{described(runs[0].markers)}). Check "events: {name}" in the manifest.'
            )


def aligned(run: RunEpochs, first: RunEpochs) -> RunEpochs:
    """The run with its channels in the first run's order."""
    other = first.run.label
    own, wanted = ([channel_key(name) for name in each.channels] for each in (run, first))
    advice = 'Set "channels" in the manifest to those that every run has.'
    if missing := [name for name in first.channels if channel_key(name) not in own]:
        raise InputError(
            f'no channel "{listed(missing)}", which {other} has (found {listed(run.channels, 70)}). {advice}'
        )
    if extra := [name for name in run.channels if channel_key(name) not in wanted]:
        raise InputError(f'channel "{listed(extra)}" is missing from {other}. {advice}')
    if run.times_s.shape != first.times_s.shape or not np.allclose(run.times_s, first.times_s, atol=1e-4):
        raise InputError(
            f'its epochs are sampled at other times than those of {other}. Separate them with "files".'
        )
    if own == wanted:
        return run
    order = [own.index(key) for key in wanted]
    return replace(run, data=run.data[:, order], swings=run.swings[order], channels=first.channels)


def _flash_table(runs: list[RunEpochs]) -> pd.DataFrame:
    columns, n_letters = defaultdict(list), 0
    has_letters = any((run.letters != UNKNOWN).any() for run in runs)
    for run in runs:
        used = run.fate == USED
        # Beside runs with pauses, a run with none is one selection.
        kept, letters = np.unique(run.letters[used], return_inverse=True)
        columns["session"].append(np.full(used.sum(), run.run.session))
        columns["run"].append(np.full(used.sum(), run.run.run))
        columns["onset_s"].append(run.onsets_s[used])
        columns["label"].append(run.labels[used])
        columns["code"].append(run.codes[used])
        columns["letter"].append(letters + n_letters if has_letters else run.letters[used])
        columns["shown"].append((np.arange(len(used)) + 1 if run.shown is None else run.shown)[used])
        columns["condition"].append(np.full(used.sum(), run.run.condition or ""))
        n_letters += len(kept)
    return pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})


def _accounting(runs: list[RunEpochs]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "session": run.run.session,
            "run": run.run.run,
            "file": run.run.path.name,
            "found": len(run.fate),
            "used": np.count_nonzero(run.fate == USED),
        }
        | {f"dropped_{why}": np.count_nonzero(run.fate == index) for index, why in enumerate(DROP_REASONS)}
        | {"targets_found": np.count_nonzero(run.labels == TARGET)}
        | {
            f"targets_lost_{why}": np.count_nonzero((run.fate == index) & (run.labels == TARGET))
            for index, why in enumerate(DROP_REASONS)
        }
        for run in runs
    )


def run_notes(runs: list[RunEpochs]) -> list[str]:
    """Each note once, with the files that it concerns unless it concerns them all."""
    files = defaultdict(list)
    for run in runs:
        for note in run.notes:
            files[note].append(run.run.label)
    return [
        note if len(names) == len(runs) else f"{listed(names, 4)}: {note}" for note, names in files.items()
    ]
