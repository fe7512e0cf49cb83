"""report.html: one file, with no script and nothing to fetch."""

import json
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from p300sda.models.storage import replacing
from p300sda.report.drawing import gallery, svg
from p300sda.report.own_files import exported_figures
from p300sda.report.paragraph.whole import methods_paragraph
from p300sda.report.subject_views import subject_views
from p300sda.report.subjects import read_subjects
from p300sda.report.text import doubts, letters, markup, tables
from p300sda.report.text.design_tables import design_tables
from p300sda.report.text.erp_tables import erp_table
from p300sda.report.text.headlines import headlines
from p300sda.report.text.rows import datasets, ranked_methods
from p300sda.study.results import REPORT_FILE, Results


def write_report(results: Results, folder: Path | str) -> Path:
    """Write the report, and its AUC table in Markdown and LaTeX.

    Figures that were exported to the folder from other results are drawn again.

    Parameters
    ----------
    results : Results
        From `p300sda.run` or `p300sda.load_results`.
    folder : str or Path
        Gets report.html, table.md and table.tex. Made if need be.

    Returns
    -------
    Path
        Of report.html.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.report import write_report
    >>> results = p300sda.run("lab", out="results", quiet=True)
    >>> write_report(results, "paper").name
    'report.html'
    """
    folder = Path(folder)
    stale = exported_figures(results, folder).remove_stale()
    sections = [_section(results, name, number) for number, name in enumerate(datasets(results), 1)]
    failures = tables.failure_table(results)
    to_paste = [section["auc"] for section in sections]
    markdown = "\n".join(map(markup.markdown, to_paste + [failures] * bool(failures.rows)))
    latex = "\n".join(map(markup.latex, to_paste))
    html = _template().render(
        pipeline=results.pipeline["name"],
        sections=sections,
        failures=failures,
        markdown=markdown,
        latex=latex,
        settings=json.dumps(results.pipeline, indent=2, ensure_ascii=False),
        versions=results.versions,
        letter_key=letters.KEY,
    )
    for name, text in (REPORT_FILE, html), ("table.md", markdown), ("table.tex", latex):
        with replacing(folder / name) as file:
            file.write(text.encode(errors="replace"))
    if stale and sections:
        from p300sda.report.figure_files import redraw_figures  # matplotlib is slow to import

        for format in {path.suffix[1:] for path in stale}:
            redraw_figures(results, folder, format)
    return folder / REPORT_FILE


def _section(results: Results, dataset: str, number: int) -> dict[str, Any]:
    leader = ranked_methods(results, dataset)[0]
    subjects = read_subjects(results, dataset)
    views = list(subject_views(results, dataset, subjects))
    concerns = [[view.name, "; ".join(view.concerns)] for view in views if view.concerns]
    overruled = list(map(list, doubts.overruled(results, dataset).items()))
    return {
        "name": dataset,
        "views": views,
        "anchors": {view.name: f"subject-{number}-{index}" for index, view in enumerate(views, 1)},
        # Said once, and not under each subject's figure.
        "captions": {plate.name: plate for view in views for plate in view.plates}.values(),
        "concerns": tables.TextTable(
            f"Worth a look: {len(concerns)} of {len(views)}", ["Subject", "Why"], concerns, "", 2
        ),
        "overruled": tables.TextTable(
            "Audit findings that the manifest overrules", ["Subject", "Finding"], overruled, "", 2
        ),
        "design": [table for table in design_tables(results, dataset) if table.rows],
        "erp": erp_table(results, dataset),
        "about": results.index["datasets"][dataset],
        "headlines": headlines(results, dataset),
        "paragraph": methods_paragraph(results, dataset),
        "plates": gallery.plates(results, dataset, subjects),
        "auc": tables.auc_table(results, dataset),
        "comparisons": tables.comparison_table(results, dataset),
        "subjects": tables.subject_table(results, dataset),
        "letters": letters.letter_table(results, dataset, leader),
        "stopping": tables.stopping_table(results, dataset),
        "accounting": tables.accounting_table(results, dataset),
        "notes": tables.note_table(results, dataset),
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["bold"] = lambda cell: isinstance(cell, tables.Bold)
    environment.filters["svg"] = lambda plate: Markup(svg.draw(plate.chart, plate.title))
    return environment.get_template("page.html.jinja")
