"""The figures for a paper, as matplotlib objects or as files."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from p300sda.errors import InputError
from p300sda.report.drawing import gallery, paper
from p300sda.report.drawing.charts import Plate
from p300sda.report.drawing.subject_plots import subject_plates
from p300sda.report.own_files import exported_figures
from p300sda.report.subjects import read_subjects
from p300sda.report.text.rows import datasets, ranked_methods
from p300sda.settings.wording import listed
from p300sda.study.results import Results


def figures(results: Results, method: str | None = None, subject: str | None = None) -> dict[str, Figure]:
    """Draw the report's figures with matplotlib.

    Parameters
    ----------
    results : Results
        From `p300sda.run` or `p300sda.load_results`.
    method : str, optional
        The method that figures of one method show. By default, the best of those that have such a figure.
    subject : str, optional
        Draw this subject's view instead of the group's figures.

    Returns
    -------
    dict of str to matplotlib.figure.Figure
        By name, such as "roc"; with several data sets, "<data set>/roc".

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.report import figures
    >>> results = p300sda.run("lab", out="results", quiet=True)
    >>> figures(results)["roc"].savefig("roc.pdf")
    """
    if method is not None and method not in results.methods:
        raise InputError(f'these results have no method "{method}" (found {", ".join(results.methods)})')
    names = datasets(results)
    drawn = {
        f"{dataset}/{plate.name}" if len(names) > 1 else plate.name: paper.draw(plate.chart)
        for dataset in names
        for plate in _plates(results, dataset, method, subject)
    }
    if subject is not None and not drawn:
        found = listed(list(results.subjects["subject"].unique()))
        raise InputError(f'these results have no such figures of subject "{subject}" (found {found})')
    return drawn


def _plates(results: Results, dataset: str, method: str | None, subject: str | None) -> list[Plate]:
    ranked = [name for name in ranked_methods(results, dataset) if method in (None, name)]
    subjects = read_subjects(results, dataset, subject)
    if subject is None:
        sections = gallery.plates(results, dataset, subjects, method).values() if ranked else []
        return [plate for section in sections for plate in section]
    shown = subjects[0].first_of(ranked) if subjects else None
    return subject_plates(subjects[0], shown) if shown else []


def export_figures(results: Results, folder: Path | str, format: str = "svg") -> list[Path]:
    """Write each figure as a file in `folder`/figures.

    Figures exported there from other results are removed. A file that p300sda did not write, or that has
    been edited since, is never replaced or removed.

    Parameters
    ----------
    results : Results
        From `p300sda.run` or `p300sda.load_results`.
    folder : str or Path
        Made if need be.
    format : {"svg", "pdf", "png"}
        Text stays editable in the first two.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.report import export_figures
    >>> results = p300sda.run("lab", out="results", quiet=True)
    >>> export_figures(results, "paper", format="svg")[0].name
    'auc.svg'
    """
    paper.check_format(format)
    return exported_figures(results, folder).write(_rendered(results, format))


def redraw_figures(results: Results, folder: Path, format: str) -> None:
    """In place of stale ones. A name that someone else's file has taken is passed over."""
    own = exported_figures(results, folder)
    own.write({name: file for name, file in _rendered(results, format).items() if not own.holds(name)})


def _rendered(results: Results, format: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, figure in figures(results).items():
        stem = re.sub(r"[^\w-]+", "_", name)[-100:]
        # Two data sets' names may differ only in what a file name cannot hold.
        while f"{stem}.{format}".casefold() in map(str.casefold, files):
            stem += "_"
        files[f"{stem}.{format}"] = paper.render(figure, format)
    return files
