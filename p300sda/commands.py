"""What each command does and prints. Each returns whether all went well."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

import p300sda
from p300sda import recordings, study
from p300sda import report as reporting
from p300sda.errors import InputError
from p300sda.recordings.manifest.listing import MANIFEST_NAME

DEMO_SUBJECTS = 4


def _console() -> Console:
    """Users' text is never markup."""
    return Console(markup=False, highlight=False, emoji=False)


def _say(text: object) -> None:
    _console().print(str(text), soft_wrap=True)


def _show(results: study.Results) -> bool:
    Console().print(reporting.terminal_table(results))
    _say(f"Report: {results.folder / 'report.html'}")
    return results.failures.empty


def demo(out: Path, **options: Any) -> bool:
    from p300sda.study.batch.folder import require_own_or_free

    require_own_or_free(out)
    _say(f"Simulating {DEMO_SUBJECTS} subjects in {out / 'simulated'}")
    return _show(
        p300sda.run(recordings.simulate_dataset(out / "simulated", DEMO_SUBJECTS), out=out, **options)
    )


def init(folder: Path, out: Path | None) -> bool:
    path = recordings.write_manifest(folder, out)
    _say(f"{path.read_text(encoding='utf-8')}\nWrote {path}. Read it, then run: p300sda check {path}")
    return True


def check(
    manifest: Path | None,
    dataset: str | None,
    data_dir: Path | None,
    pipeline: str,
    subjects: list[str] | None,
    jobs: int | None,
) -> bool:
    from p300sda.api import select_subjects
    from p300sda.study.workers import Failure, Workers

    settings = study.load_pipeline(pipeline)
    _, chosen = select_subjects(manifest, dataset, subjects, data_dir)
    job = partial(
        recordings.check_subject, preprocessing=settings.preprocessing, folds=settings.evaluation.folds
    )
    with (workers := Workers(jobs, "threads", Console(stderr=True))).started(len(chosen)):
        outcomes = {id(subject): outcome for subject, outcome in workers.run(job, chosen, "Checking")}
    failed = []
    for subject in chosen:
        outcome = outcomes[id(subject)]
        _say(
            f"subject {subject.name}: {outcome.reason}\n" if isinstance(outcome, Failure) else f"{outcome}\n"
        )
        if isinstance(outcome, Failure) or not outcome.ok:
            failed.append(subject.name)
    _say(f"{len(chosen) - len(failed)} of {len(chosen)} subjects can be run.")
    if failed:
        _say(f"Problems: {', '.join(failed)}")
    return not failed


def run(**options: Any) -> bool:
    return _show(p300sda.run(**options))


def report(folder: Path, figures: str | None) -> bool:
    results = study.load_results(folder)
    reporting.write_report(results, folder)
    _show(results)
    if figures:
        _say(f"{len(reporting.export_figures(results, folder, figures))} figures: {folder / 'figures'}")
    return True


def train(out: Path, **options: Any) -> bool:
    from p300sda.models.storage import require_replaceable

    require_replaceable(out, "model")
    model = p300sda.train(**options)
    model.save(out)
    for note in model.info["notes"]:
        _say(f"Note: {note}")
    _say(
        "Trained {method} on {flashes} flashes of {subject}. Cross-validated AUC: {auc:.3f}".format(
            **model.info
        )
    )
    _say(f"Model: {out}")
    return True


def predict(
    model: Path,
    files: list[Path],
    dataset: str | None,
    data_dir: Path | None,
    subject: str | None,
    out: Path | None,
) -> bool:
    loaded = p300sda.load_model(model)
    if len(files) == 1 and (
        files[0].suffix.lower() in (".yaml", ".yml") or (files[0] / MANIFEST_NAME).is_file()
    ):
        from p300sda.api import select_subject

        prediction = loaded.predict(select_subject(files[0], dataset, subject, data_dir)[1])
    elif dataset or data_dir or subject:
        raise InputError("--dataset, --data-dir and --subject go with a manifest, not with recordings")
    else:
        prediction = loaded.predict(files)

    if not prediction.letters.empty:
        table = Table(
            "letter", "spelled", "confidence", "target", f"stopping at {loaded.confidence:g}", box=None
        )
        for row in prediction.letters.itertuples():
            early = f"{row.early} after {row.early_flashes} of {row.flashes} flashes"
            table.add_row(str(row.letter), row.spelled, f"{row.confidence:.3f}", row.target, early)
        _console().print(table)
    for note in prediction.notes:
        _say(f"Note: {note}")
    _say(
        f"Scored {len(prediction.flashes)} flashes."
        + (f" AUC: {prediction.auc:.3f}" if prediction.auc is not None else "")
    )
    if prediction.text:
        _say(f"Text: {prediction.text}")
    if out:
        prediction.save_scores(out)
        _say(f"Scores: {out}")
    return True


def prior(out: Path, **options: Any) -> bool:
    from p300sda.models.storage import require_replaceable

    require_replaceable(out, "prior")
    saved = p300sda.make_prior(**options)
    saved.save(out)
    _say(f"Prior from {len(saved.sources)} subjects and {len(saved.axes.channels)} channels: {out}")
    return True


def phillips(out: Path, **options: Any) -> bool:
    Console().print(reporting.write_phillips(out, **options))
    _say(f"Figures: {out}")
    return True
