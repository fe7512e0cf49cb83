"""Write docs/api.md from the docstrings. A test fails while the page is behind them."""

import inspect
import re
from importlib import import_module
from pathlib import Path

from numpydoc.docscrape import NumpyDocString

import p300sda

PAGE = Path(__file__).with_name("api.md")
# Beside everything in p300sda.__all__: what the manual imports from further in, or gets back from a call.
FURTHER = {
    "p300sda.classifiers": "ShrinkageLDA BayesianLDA StepwiseLDA ToeplitzLDA XdawnTangent",
    "p300sda.recordings": "Manifest Subject SubjectCheck Speller Preprocessing "
    "simulate_dataset simulate_run write_manifest",
    "p300sda.models.stream": "Stream LetterSoFar",
    "p300sda.models.uncalibrated": "Uncalibrated",
    "p300sda.regularization": "lars_en Path solve_tikhonov TikhonovResult TikhonovCurve",
    "p300sda.report": "export_figures write_report methods_paragraph",
    "p300sda.study": "Overview Fit",
    "p300sda.study.erp.clusters": "Clusters",
    "p300sda.study.erp.settings": "Erp Window",
    "p300sda.study.export.outcome": "Export",
}
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns")


def public():
    """Each public class and function, by the name that users write."""
    names = [("p300sda", name) for name in p300sda.__all__]
    names += [(module, name) for module, own in FURTHER.items() for name in own.split()]
    found = {f"{module}.{name}": getattr(import_module(module), name) for module, name in names}
    return {name: value for name, value in found.items() if not inspect.ismodule(value)}


def methods_of(value):
    """A class's methods that are written for users, as their docstrings show."""
    if not inspect.isclass(value):
        return {}
    functions = inspect.getmembers(value, inspect.isfunction)
    return {
        name: function
        for name, function in functions
        if function.__module__.startswith("p300sda") and "\n-----" in (inspect.getdoc(function) or "")
        if not name.startswith("_")
    }


def parameters_of(value):
    """Those that a user passes. A class with no Parameters section is one that they only get back."""
    if inspect.isclass(value) and not NumpyDocString(inspect.getdoc(value))["Parameters"]:
        return []
    if hasattr(value, "model_fields"):
        return [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in value.model_fields]
    own = inspect.signature(value).parameters.values()
    return [each.replace(annotation=each.empty) for each in own if each.name not in ("self", "cls")]


def entry(name, value, level):
    doc = NumpyDocString(inspect.getdoc(value))
    lines = [f"{'#' * level} `{name}`", ""]
    if parameters := parameters_of(value):
        lines += [f"`{name.rpartition('.')[2]}{inspect.Signature(parameters)}`", ""]
    lines += [*doc["Summary"], "", *doc["Extended Summary"], "", *doc["Notes"], ""]
    for section in filter(doc.get, LISTS):
        lines += [f"{section}:", ""]
        for item in doc[section]:
            head = f"`{item.name}`" + f" ({item.type})" * bool(item.type) if item.name else f"`{item.type}`"
            lines.append(f"- {head}: {' '.join(map(str.strip, item.desc))}".rstrip(": "))
        lines.append("")
    if doc["Examples"]:
        lines += ["```pycon", *doc["Examples"], "```", ""]
    return lines


def page():
    lines = [
        "# API reference",
        "",
        "`python docs/make_api.py` writes this page from the docstrings.",
        "The examples run in a folder that holds `lab`,",
        'from `p300sda.recordings.simulate_dataset("lab", subjects=2, letters=6, sequences=5)`.',
        "",
        "| name | what it is |",
        "|---|---|",
    ]
    for name, value in public().items():
        lines.append(
            f"| [`{name}`](#{name.lower().replace('.', '')}) | {inspect.getdoc(value).splitlines()[0]} |"
        )
    for name, value in public().items():
        lines += ["", *entry(name, value, 2)]
        for method, function in methods_of(value).items():
            lines += entry(f"{name.rpartition('.')[2]}.{method}", function, 3)
    return re.sub(r"\n{3,}", "\n\n", re.sub("(?<!`)``(?!`)", "`", "\n".join(lines)))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
