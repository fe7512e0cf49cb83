"""A results folder, as tables and arrays. Reading one needs neither the recordings nor a classifier."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.models.storage import Part, check_stamp, load_archive, load_table, reading
from p300sda.settings.validation import as_list
from p300sda.settings.wording import listed, nearest_hint
from p300sda.study.batch.columns import COLUMNS_SINCE_2, OPTIONAL_TABLES, TABLES, TEXT_COLUMNS
from p300sda.study.erp.waves import ALL, Erps, read_erps

if TYPE_CHECKING:
    from mne import Evoked

    from p300sda.study.erp.clusters import Clusters

INDEX_FILE = "run.json"
REPORT_FILE = "report.html"


@dataclass(frozen=True, eq=False, repr=False)
class Overview:
    """One subject's recording, whatever the method. Class axes are (non-target, target).

    Attributes
    ----------
    channels : tuple of str
        Their names.
    times_s : ndarray, shape (times,)
        From the flash.
    unit : str
        "uV" or "a.u.".
    positions : dict
        Each electrode's place in metres. Empty unless the files give them.
    erp, erp_sem : ndarray, shape (2, channels, times)
        The averages, and their standard errors.
    divergence : ndarray, shape (channels, times)
        The symmetric Kullback-Leibler divergence between the classes, in nats.
    labels : ndarray, shape (flashes,)
        1 target, 0 non-target, -1 unlabelled.
    folds : ndarray, shape (flashes,)
        The fold that tested each flash, from 1, or 0.
    flashes : dict of ndarray
        Each flash's session, run, onset_s, code, letter and condition.
    erps : Erps
        The averages and signed r^2 of each condition, and the signal's quality.

    Examples
    --------
    >>> import p300sda
    >>> p300sda.run("lab", out="results", quiet=True).recording("simulated", "sim01").erp.shape
    (2, 10, 32)
    """

    channels: tuple[str, ...]
    times_s: Floats
    unit: str
    positions: dict[str, tuple[float, float, float]]
    erp: Floats
    erp_sem: Floats
    divergence: Floats
    labels: Integers
    folds: Integers
    flashes: dict[str, Any]
    erps: Erps

    def __repr__(self) -> str:
        return f"Overview of {len(self.labels)} flashes in {len(self.channels)} channels"


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What one method made of one subject. The maps are None unless the method is linear.

    Attributes
    ----------
    scores : ndarray, shape (flashes,)
        The log-odds of a target, each from a model that did not train on that flash.
    weights : ndarray, shape (channels, times)
        The mean over folds.
    kept : ndarray, shape (channels, times)
        The share of folds that kept each feature.
    pattern : ndarray, shape (channels, times)
        Each feature's covariance with the standardised score, in the recording's unit.
    surface : dict or None
        For SDA and GSDA, the fields of the first fold's ``surface_``.
    channels, times_s : sequence or None
        The maps' axes, if the method's own preprocessing makes them differ from the recording's.

    Examples
    --------
    >>> import p300sda
    >>> p300sda.run("lab", out="results", quiet=True).fit("simulated", "sim01", "autosda").pattern.shape
    (10, 32)
    """

    scores: Floats
    weights: Floats | None
    kept: Floats | None
    pattern: Floats | None
    surface: dict[str, Any] | None
    channels: list[str] | None = None
    times_s: list[float] | None = None

    def __repr__(self) -> str:
        return f"Fit with {np.isfinite(self.scores).sum()} scores, {'no ' * (self.weights is None)}maps"


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Everything that one run found. Rows follow the order of the manifest and of the pipeline's methods.

    Attributes
    ----------
    folder : Path
        Where it is saved.
    index : dict
        The content of run.json. `pipeline`, `methods` and `versions` are parts of it.
    summary, comparisons : DataFrame
        Each method over the subjects, and a paired test of each pair of methods.
    subjects, folds : DataFrame
        Each subject's AUC with its interval and ``p_chance``; each fold's, with what the method chose.
    letters, speller, stopping : DataFrame
        Each letter; accuracy and rates at fixed numbers of sequences, and with dynamic stopping.
    adaptive : DataFrame
        For the speller with no calibration: errors as typed and after revision, letter by letter.
    learning, channel_curve, channels : DataFrame
        AUC against the number of training flashes and of channels; how often each channel was chosen.
    conditions, transfer, contrasts : DataFrame
        Each condition by itself; trained on one and tested on another; tests between conditions and groups.
    erp : DataFrame
        Amplitudes and latencies of target minus non-target.
    recordings, accounting : DataFrame
        Each subject's sizes and timings; each file's flashes found, used and dropped.
    notes, failures : DataFrame
        What you should know; what is missing from the other tables, and why.

    Examples
    --------
    >>> import p300sda
    >>> results = p300sda.run("lab", out="results", quiet=True)
    >>> results.subjects.query("p_chance < 0.001")["subject"].tolist()
    ['sim01']
    """

    folder: Path
    index: dict[str, Any]
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    subjects: pd.DataFrame
    folds: pd.DataFrame
    speller: pd.DataFrame
    stopping: pd.DataFrame
    letters: pd.DataFrame
    adaptive: pd.DataFrame
    learning: pd.DataFrame
    channels: pd.DataFrame
    channel_curve: pd.DataFrame
    conditions: pd.DataFrame
    transfer: pd.DataFrame
    contrasts: pd.DataFrame
    erp: pd.DataFrame
    recordings: pd.DataFrame
    accounting: pd.DataFrame
    notes: pd.DataFrame
    failures: pd.DataFrame

    @property
    def pipeline(self) -> dict[str, Any]:
        """The pipeline's settings, with every default filled in."""
        return self.index["pipeline"]

    @property
    def methods(self) -> list[str]:
        return [method["name"] for method in self.pipeline["methods"]]

    @property
    def versions(self) -> dict[str, str]:
        return self.index["versions"]

    def recording(self, dataset: str, subject: str) -> Overview:
        """One subject's averages and flashes. They are read at each call, so a study need not fit in memory.

        Parameters
        ----------
        dataset, subject : str
            Their names, as in the tables.

        Returns
        -------
        Overview
            What holds whatever the method.
        """
        header, arrays = self._archive(dataset, subject, None)
        erps = read_erps(header, arrays)
        flashes = {name: arrays[name] for name in ("session", "run", "onset_s", "code", "letter")}
        return Overview(
            *(erps.channels, erps.times_s, erps.unit, erps.positions),
            *(erps.waves[ALL].means, erps.waves[ALL].errors[:2]),
            *(arrays["divergence"], arrays["labels"], arrays["folds"]),
            flashes | {"condition": arrays.get("condition", np.full(len(arrays["labels"]), ALL))},
            erps,
        )

    def fit(self, dataset: str, subject: str, method: str) -> Fit:
        """One method's scores and maps for one subject. They are read at each call.

        Parameters
        ----------
        dataset, subject, method : str
            Their names, as in the tables.

        Returns
        -------
        Fit
            Out-of-fold scores, weights and the pattern.
        """
        header, arrays = self._archive(dataset, subject, method)
        surface = header["surface"]
        if surface is not None:
            surface |= dict(zip(surface.pop("columns"), arrays["surface"], strict=True))
        weights, kept, pattern = arrays.get("maps", (None, None, None))
        return Fit(
            arrays["scores"], weights, kept, pattern, surface, header.get("channels"), header.get("times_s")
        )

    def scores(self, dataset: str, subject: str) -> pd.DataFrame:
        """Each flash of one subject, with its out-of-fold scores.

        Parameters
        ----------
        dataset, subject : str
            Their names, as in the tables.

        Returns
        -------
        DataFrame
            The flashes with their ``label`` and ``fold``, and a column ``score_<method>`` for each method.
        """
        recording, finished = (
            self.recording(dataset, subject),
            self.index["subjects"][dataset][subject]["methods"],
        )
        scores = {f"score_{method}": self.fit(dataset, subject, method).scores for method in finished}
        return pd.DataFrame(recording.flashes | {"label": recording.labels, "fold": recording.folds} | scores)

    def evoked(
        self,
        dataset: str | None = None,
        subject: str | None = None,
        *,
        condition: str | None = None,
        group: str | None = None,
    ) -> dict[str, Evoked]:
        """The averages as MNE's objects.

        Parameters
        ----------
        dataset : str, optional
            Needed if there are several.
        subject : str, optional
            By default, the grand average over subjects.
        condition, group : str, optional
            Only the flashes of this condition, or the subjects of this group.

        Returns
        -------
        dict of mne.Evoked
            Under "target", "nontarget" and "difference".
        """
        from p300sda.study.erp.evoked import as_evoked

        return as_evoked(self._erps(dataset, subject, group), condition)

    def cluster_test(
        self,
        dataset: str | None = None,
        *,
        conditions: str | Sequence[str] = (),
        groups: str | Sequence[str] = (),
        permutations: int = 1024,
        seed: int = 0,
    ) -> Clusters:
        """Where and when target minus non-target differs over subjects, by MNE's cluster permutation test.

        Parameters
        ----------
        dataset : str, optional
            Needed if there are several.
        conditions : str or list of str, optional
            One condition to test by itself, or two to test against each other.
        groups : str or list of str, optional
            One group to test against zero, or two to test against each other.
        permutations, seed : int
            How many are drawn, and from which seed.

        Returns
        -------
        Clusters
            Each cluster's extent and p-value.
        """
        from p300sda.study.erp.clusters import cluster_test

        samples = [self._erps(dataset, None, group) for group in as_list(groups) or [None]]
        return cluster_test(samples, as_list(conditions), permutations, seed)

    def _erps(self, dataset: str | None, subject: str | None, group: str | None) -> dict[str, Erps]:
        rows = self.recordings
        for column, wanted in (("dataset", dataset), ("subject", subject), ("group", group)):
            known = list(filter(None, rows[column].unique()))
            if wanted is not None and wanted not in known:
                raise InputError(f'{self.folder} has no {column} "{wanted}". {nearest_hint(wanted, known)}')
            rows = rows if wanted is None else rows[rows[column] == wanted]
        if len(datasets := list(rows["dataset"].unique())) != 1:
            raise InputError(f'give one data set as "dataset" (found {listed(datasets)})')
        return {name: self.recording(datasets[0], name).erps for name in rows["subject"]}

    def _archive(self, dataset: str, subject: str, method: str | None) -> Part:
        entry = self.index["subjects"].get(dataset, {}).get(subject)
        if entry is None:
            raise InputError(f'{self.folder} has no results for subject "{subject}" of "{dataset}"')
        if method is not None and method not in entry["methods"]:
            found = listed(list(entry["methods"]))
            raise InputError(f'{self.folder} has no method "{method}" for subject {subject} (found {found})')
        return load_archive(
            self.folder / (entry["recording"] if method is None else entry["methods"][method]), "subject"
        )

    def __repr__(self) -> str:
        table = self.summary[["dataset", "method", "subjects", "auc", "auc_sd"]]
        failed = f"\n{len(self.failures)} failures: see .failures" if len(self.failures) else ""
        return (
            f"Results in {self.folder}\n{table.to_string(index=False, float_format='{:.3f}'.format)}{failed}"
        )


def load_results(folder: str | Path) -> Results:
    """Open a folder that `run` wrote, in this release or an earlier one.

    Parameters
    ----------
    folder : str or Path
        The results folder. The recordings are not needed.

    Returns
    -------
    Results
        Tables that an earlier release did not write are empty, and such columns are NaN.

    Examples
    --------
    >>> import p300sda
    >>> _ = p300sda.run("lab", out="results", quiet=True)
    >>> p300sda.load_results("results").methods
    ['autosda']
    """
    folder = Path(folder)
    path = folder / INDEX_FILE
    if not path.is_file():
        raise InputError(f"{folder} holds no finished run: it has no {INDEX_FILE}")
    with reading(path, "results"):
        index = json.loads(path.read_bytes())
        check_stamp(path, "results", index)
        if not index.keys() >= {"pipeline", "versions", "datasets", "subjects"}:
            raise ValueError("a key is missing")
    return Results(folder, index, **{name: _table(folder, name, index) for name in TABLES})


def _table(folder: Path, name: str, index: dict[str, Any]) -> pd.DataFrame:
    columns = TABLES[name].split()
    if name in OPTIONAL_TABLES and name not in index.get("tables", ()):
        return pd.DataFrame(columns=columns)
    table = load_table(folder / f"{name}.csv", TEXT_COLUMNS)
    if index["format_version"] < 2:
        later = COLUMNS_SINCE_2.get(name, "").split()
        table = table.assign(**{each: "" if each in TEXT_COLUMNS else np.nan for each in later})
    if missing := [each for each in columns if each not in table]:
        raise InputError(f"{folder / name}.csv is damaged: it has no column {', '.join(missing)}")
    return table
