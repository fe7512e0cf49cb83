"""The commands as Python functions, for notebooks and scripts."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from p300sda import report
from p300sda.errors import FailureWarning, InputError
from p300sda.settings.plugins import load_plugin
from p300sda.settings.wording import listed
from p300sda.study.choosing import Chosen, choose, new_recordings
from p300sda.study.method import OTHER_SUBJECTS
from p300sda.study.pipeline import Pipeline, load_pipeline
from p300sda.study.workers import Workers

if TYPE_CHECKING:
    from p300sda.models.model import Model
    from p300sda.models.prior import SavedPrior
    from p300sda.models.uncalibrated import Uncalibrated
    from p300sda.recordings import SubjectCheck
    from p300sda.study.export.outcome import Export
    from p300sda.study.results import Results

PipelineLike = Pipeline | str | Path
Readers = Mapping[str, Callable[..., Any]]


def run(
    manifest: Any = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subjects: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    out: str | Path | None = None,
    plugin: str | Path | None = None,
    readers: Readers | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **keys: Any,
) -> Results:
    """Cross-validate a pipeline on each subject, and write the results and their report.

    Parameters
    ----------
    manifest : str, Path, Manifest or dict, optional
        A manifest, or the folder that holds it; by default the project's own, of public data sets. Or
        recordings in memory: a dict from each subject's name to an `mne.Raw`, an `mne.Epochs` or a list of
        them. They are left unchanged.
    pipeline : str, Path or Pipeline
        The name of a built-in pipeline, a YAML file, or an object.
    dataset : str, optional
        One data set of the manifest. By default its default one, or all. It names recordings in memory.
    subjects : str or list of str, optional
        Only these subjects.
    data_dir : str or Path, optional
        Where the files are, if not beside the manifest.
    out : str or Path, optional
        The results folder, by default ``results/DATASET-PIPELINE``. What it already holds is reused.
    plugin : str or Path, optional
        A Python file of yours that defines ``METHODS`` or ``READERS``. It is run.
    readers : dict, optional
        Your own readers, by the name that ``format`` has in the manifest.
    jobs : int, optional
        The cores to use; by default all.
    scheduler : str, optional
        "threads", "processes", or the address of a Dask scheduler.
    quiet : bool
        Print no progress.
    **keys
        For recordings in memory, the manifest's keys, such as ``events={"target": 2, "nontarget": 1}``.

    Returns
    -------
    Results
        The tables, and the way to each subject's scores and maps.

    Warns
    -----
    FailureWarning
        If a subject, or a method on a subject, fails. The others finish, and `Results.failures` says why.

    Examples
    --------
    >>> import p300sda
    >>> results = p300sda.run("lab", out="results", quiet=True)
    >>> results.subjects["subject"].tolist()
    ['sim01', 'sim02']
    """
    from p300sda.study.batch.running import run_batch

    workers = Workers(jobs, scheduler, console := _console(quiet))
    pipeline, chosen = _study(manifest, pipeline, dataset, subjects, data_dir, plugin, readers, keys)
    if out is None:
        datasets = "+".join(dict.fromkeys(subject.dataset for subject in chosen.subjects))
        out = Path("results", re.sub(r"[^\w+-]+", "_", f"{datasets[:80]}-{pipeline.name[:40]}"))
    results = run_batch(chosen, pipeline, Path(out).expanduser(), workers, console, _write_report)
    if len(failures := results.failures):
        first = failures.iloc[0]
        names = listed(list(failures["subject"].unique()), 10)
        message = f'results are missing for {names} (see "failures"). {first["subject"]}: {first["reason"]}'
        warnings.warn(message, FailureWarning, stacklevel=2)
    return results


def check(
    manifest: Any = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subjects: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    plugin: str | Path | None = None,
    readers: Readers | None = None,
    jobs: int | None = None,
    quiet: bool = False,
    **keys: Any,
) -> list[SubjectCheck]:
    """Read and audit each subject as `run` would, fit nothing, and list every problem.

    Parameters
    ----------
    manifest, pipeline, dataset, subjects, data_dir, plugin, readers, jobs, quiet, **keys
        As for `run`.

    Returns
    -------
    list of SubjectCheck
        One for each subject, with what was read and what would make it fail.

    Examples
    --------
    >>> import p300sda
    >>> [each.ok for each in p300sda.check("lab", quiet=True)]
    [True, True]
    """
    from p300sda.study.checking import check_study

    pipeline, chosen = _study(manifest, pipeline, dataset, subjects, data_dir, plugin, readers, keys)
    return check_study(chosen, pipeline, Workers(jobs, "threads", _console(quiet)))


def train(
    manifest: Any = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subject: str | None = None,
    data_dir: str | Path | None = None,
    method: str | None = None,
    prior: str | Path | None = None,
    plugin: str | Path | None = None,
    readers: Readers | None = None,
    jobs: int | None = None,
    quiet: bool = False,
    **keys: Any,
) -> Model:
    """Fit one method on all the labelled flashes of one subject.

    Parameters
    ----------
    manifest, pipeline, dataset, data_dir, plugin, readers, jobs, quiet, **keys
        As for `run`. One subject's recordings in memory need no dict around them.
    subject : str, optional
        Needed if there are several.
    method : str, optional
        One of the pipeline's methods, or a built-in one. By default the pipeline's only one.
    prior : str or Path, optional
        A saved prior, or "others" for the data set's other subjects.

    Returns
    -------
    Model
        Ready to predict, and to be saved.

    Examples
    --------
    >>> import p300sda
    >>> model = p300sda.train("lab", subject="sim01", quiet=True)
    >>> model.info["flashes"]
    360
    """
    from p300sda.study.final_model import train_model
    from p300sda.study.validation.cohort import find_lender, own_prior

    pipeline, chosen = _study(manifest, pipeline, dataset, subject, data_dir, plugin, readers, keys)
    own, one = pipeline.one_method(method, prior), chosen.only_one
    cohort = chosen.everyone_in(one.dataset) if own.prior == OTHER_SUBJECTS else []
    with (workers := Workers(jobs, "threads", _console(quiet))).started(1):
        lender = find_lender(own_prior, own, cohort, pipeline, workers) if own.prior else None
        return train_model(one, pipeline, own, lender, workers.map_fits)


def make_prior(
    manifest: Any = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subjects: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    plugin: str | Path | None = None,
    readers: Readers | None = None,
    jobs: int | None = None,
    quiet: bool = False,
    **keys: Any,
) -> SavedPrior:
    """Learn from the subjects of one data set what to expect of a new one.

    Parameters
    ----------
    manifest, pipeline, dataset, subjects, data_dir, plugin, readers, jobs, quiet, **keys
        As for `run`.

    Returns
    -------
    SavedPrior
        Save it, and give the file to `train`, to `spell` or to a pipeline.

    Raises
    ------
    InputError
        If any of the subjects cannot be used.

    Examples
    --------
    >>> import p300sda
    >>> p300sda.make_prior("lab", subjects=["sim02"], quiet=True).save("prior.npz")
    """
    from p300sda.models.prior import SavedPrior
    from p300sda.study.validation.cohort import gather, own_prior

    pipeline, chosen = _study(manifest, pipeline, dataset, subjects, data_dir, plugin, readers, keys)
    if len({each.dataset for each in chosen.subjects}) > 1:
        raise InputError("a prior is made from one data set. Choose it with --dataset.")
    with (workers := Workers(jobs, None, _console(quiet))).started(len(chosen.subjects)):
        cohort = gather(own_prior, chosen.subjects, pipeline, None, workers)
    if cohort.left_out:
        reasons = "".join(f"\n{name}: {reason}" for name, reason in cohort.left_out.items())
        raise InputError(
            f"some subjects cannot be used. Mend them, or name the rest with --subjects.{reasons}"
        )
    return SavedPrior.of(
        cohort.prior_for(None), cohort.axes, pipeline.preprocessing, chosen.subjects, cohort.signatures
    )


def spell(
    recording: Any,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subject: str | None = None,
    data_dir: str | Path | None = None,
    prior: str | Path | None = None,
    language: str | Path | None = None,
    plugin: str | Path | None = None,
    readers: Readers | None = None,
    **keys: Any,
) -> Uncalibrated:
    """Spell one person's recordings with no model, by learning from the letters as they come.

    Parameters
    ----------
    recording : str, Path, mne.Raw, mne.Epochs, list or Manifest
        Recordings in the order in which they were made, or a manifest. Labels in them are not used.
    pipeline : str, Path or Pipeline
        Its ``preprocessing`` and ``speller`` are used.
    dataset, subject, data_dir : str, optional
        With a manifest, they choose its one subject.
    prior : str or Path, optional
        A saved prior from other people. It makes the first letters surer.
    language : str or Path, optional
        A code such as "en", a text file, or "none". By default the pipeline's.
    plugin, readers, **keys
        As for `run`.

    Returns
    -------
    Uncalibrated
        The text and the letters, and the way to an ordinary model.

    Examples
    --------
    >>> import p300sda
    >>> len(p300sda.spell("lab/sim01_run1.dat").prediction.letters)
    6
    """
    from p300sda.models.model import NO_LANGUAGE
    from p300sda.models.prior import load_prior
    from p300sda.models.uncalibrated import spell_unlabelled
    from p300sda.recordings import Subject, subject_from_files
    from p300sda.speller.settings import Spelling
    from p300sda.study.batch.fingerprints import versions

    pipeline, readers = load_pipeline(pipeline), {**load_plugin(plugin).readers, **(readers or {})}
    spelling = pipeline.speller or Spelling()
    if language is not None:
        spelling = spelling.model_copy(
            update={"language": None if language == NO_LANGUAGE else str(language)}
        )
    one = new_recordings(recording, dataset, subject, data_dir, readers, keys)
    if not isinstance(one, Subject):
        one = subject_from_files(one, keys, readers=readers)
    lender = None if prior is None else load_prior(prior, pipeline.preprocessing)
    with Workers(1, None, _console(quiet=True)).started(1):  # one BLAS thread, to round as the command does
        return spell_unlabelled(one, pipeline.preprocessing, spelling, lender, versions=versions())


def export(
    manifest: Any = None,
    pipeline: PipelineLike = "default",
    *,
    dataset: str | None = None,
    subject: str | None = None,
    data_dir: str | Path | None = None,
    method: str | None = None,
    out: str | Path | None = None,
    plugin: str | Path | None = None,
    readers: Readers | None = None,
    jobs: int | None = None,
    quiet: bool = False,
    **keys: Any,
) -> Export:
    """Fit a classifier that BCI2000 can run: fixed weights on unfiltered samples.

    Parameters
    ----------
    manifest, pipeline, dataset, subject, data_dir, method, plugin, readers, jobs, quiet, **keys
        As for `train`.
    out : str or Path, optional
        Save it there, as a ``.prm`` fragment.

    Returns
    -------
    Export
        The weights, with their cross-validated AUC and letters.

    Examples
    --------
    >>> import p300sda
    >>> exported = p300sda.export("lab", subject="sim01", out="sim01.prm", quiet=True)
    """
    from p300sda.study.export.parameters import require_replaceable
    from p300sda.study.export.weights import export_classifier

    if out is not None:
        require_replaceable(Path(out))
    pipeline, chosen = _study(manifest, pipeline, dataset, subject, data_dir, plugin, readers, keys)
    with (workers := Workers(jobs, "threads", _console(quiet))).started(1):
        exported = export_classifier(chosen.only_one, pipeline, pipeline.one_method(method), workers.map_fits)
    if out is not None:
        exported.save(out)
    return exported


def _study(
    source: Any,
    pipeline: PipelineLike,
    dataset: str | None,
    names: str | Sequence[str] | None,
    data_dir: str | Path | None,
    plugin: str | Path | None,
    readers: Readers | None,
    keys: Mapping[str, Any],
) -> tuple[Pipeline, Chosen]:
    plugged = load_plugin(plugin)
    pipeline = load_pipeline(pipeline, plugged.methods)
    return pipeline, choose(source, dataset, names, data_dir, {**plugged.readers, **(readers or {})}, keys)


def _write_report(results: Results) -> None:
    report.write_report(results, results.folder)


def _console(quiet: bool) -> Console:
    return Console(stderr=True, quiet=quiet, highlight=False, emoji=False, soft_wrap=True)
