"""The commands as Python functions, for notebooks and scripts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from p300sda import report
from p300sda.errors import InputError
from p300sda.recordings import Manifest, load_manifest
from p300sda.settings.validation import validate_settings
from p300sda.settings.wording import listed
from p300sda.study.pipeline import OTHER_SUBJECTS, Method, Pipeline, load_pipeline
from p300sda.study.workers import Workers

if TYPE_CHECKING:
    from p300sda.models.model import Model
    from p300sda.models.prior import SavedPrior
    from p300sda.recordings import Subject
    from p300sda.study.results import Results

ManifestLike = Manifest | str | Path | None
PipelineLike = Pipeline | str | Path


def run(
    manifest: ManifestLike = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subjects: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results:
    """Evaluate a pipeline on a manifest's subjects, and write the results and their report into `out`.

    Whatever `out` already holds is reused. A subject that fails is in `Results.failures`; it raises nothing.
    """
    from p300sda.study.batch.running import run_batch

    pipeline, console = load_pipeline(pipeline), _console(quiet)
    workers = Workers(jobs, scheduler, console)
    manifest, chosen = select_subjects(manifest, dataset, subjects, data_dir)
    if out is None:
        datasets = "+".join(dict.fromkeys(subject.dataset for subject in chosen))
        out = Path("results", re.sub(r"[^\w+-]+", "_", f"{datasets[:80]}-{pipeline.name[:40]}"))
    folder = Path(out).expanduser()
    return run_batch(manifest, chosen, pipeline, folder, workers, console, _write_report)


def train(
    manifest: ManifestLike = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subject: str | None = None,
    data_dir: str | Path | None = None,
    method: str | None = None,
    prior: str | Path | None = None,
    jobs: int | None = None,
    quiet: bool = False,
) -> Model:
    """Fit one method on all the labelled flashes of one subject. `prior` is a saved one, or "others"."""
    from p300sda.study.final_model import train_model
    from p300sda.study.validation.cohort import find_prior

    pipeline = load_pipeline(pipeline)
    chosen_method = _method(pipeline, method, prior)
    manifest, chosen = select_subject(manifest, dataset, subject, data_dir)
    source = chosen_method.prior
    cohort = manifest.subjects(chosen.dataset, None) if source == OTHER_SUBJECTS else []
    with (workers := Workers(jobs, "threads", _console(quiet))).started(1):
        lender = find_prior(source, cohort, pipeline, workers) if source else None
        return train_model(chosen, pipeline, chosen_method, lender, workers.map_fits)


def make_prior(
    manifest: ManifestLike = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subjects: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    quiet: bool = False,
) -> SavedPrior:
    """A prior from the subjects of one data set. It raises if any of them cannot be used."""
    from p300sda.study.validation.cohort import gather_summaries, saved_prior

    pipeline = load_pipeline(pipeline)
    _, chosen = select_subjects(manifest, dataset, subjects, data_dir)
    if len({each.dataset for each in chosen}) > 1:
        raise InputError("a prior is made from one data set. Choose it with --dataset.")
    with (workers := Workers(jobs, None, _console(quiet))).started(len(chosen)):
        cohort = gather_summaries(chosen, pipeline, workers)
    if cohort.left_out:
        reasons = "".join(f"\n{name}: {reason}" for name, reason in cohort.left_out.items())
        raise InputError(
            f"some subjects cannot be used. Mend them, or name the rest with --subjects.{reasons}"
        )
    return saved_prior(cohort, chosen, pipeline)


def select_subjects(
    manifest: ManifestLike,
    dataset: str | None,
    names: str | Sequence[str] | None,
    data_dir: str | Path | None,
) -> tuple[Manifest, list[Subject]]:
    if not isinstance(manifest, Manifest):
        manifest = load_manifest(manifest, data_dir)
    elif data_dir is not None:
        manifest = load_manifest(manifest.path, data_dir)
    only = [names] if isinstance(names, str) else [str(name) for name in names or ()]
    return manifest, manifest.subjects(dataset, only or None)


def select_subject(
    manifest: ManifestLike, dataset: str | None, name: str | None, data_dir: str | Path | None
) -> tuple[Manifest, Subject]:
    manifest, chosen = select_subjects(manifest, dataset, name, data_dir)
    if len(chosen) > 1:
        names = listed([each.name for each in chosen])
        raise InputError(f"a model is for one subject. Choose with --dataset and --subject (found {names}).")
    return manifest, chosen[0]


def _method(pipeline: Pipeline, name: str | None, prior: str | Path | None) -> Method:
    """The pipeline's method of that name, or else the built-in one."""
    own = {method.name: method.model_dump() for method in pipeline.methods}
    if name is None and len(own) > 1:
        raise InputError(
            f"pipeline {pipeline.name} has several methods. Choose with --method: {listed(list(own))}."
        )
    settings = own.get(name or pipeline.methods[0].name, {"name": name})
    return validate_settings(settings | ({"prior": str(prior)} if prior else {}), Method, "train")


def _write_report(results: Results) -> None:
    report.write_report(results, results.folder)


def _console(quiet: bool) -> Console:
    return Console(stderr=True, quiet=quiet, highlight=False, emoji=False, soft_wrap=True)
