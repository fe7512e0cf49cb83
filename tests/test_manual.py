"""The reference is complete, and every example in it and in the manual runs."""

import doctest
import inspect
import re
import runpy
import shutil
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString

from p300sda.recordings import simulate_dataset
from tests.conftest import ROOT

REFERENCE = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
PUBLIC = REFERENCE["public"]()
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
MANUAL = {
    name: path.read_text(encoding="utf-8")
    for name, path in PAGES.items()
    if name not in ("api.md", "architecture.md")
}


def python_blocks(text):
    """All but those that need a cluster or a download, which a comment before them marks."""
    return re.findall(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def tutorial_lab(tmp_path_factory):
    return simulate_dataset(tmp_path_factory.mktemp("lab"), subjects=2, letters=6, sequences=5).parent


@pytest.fixture
def beside_lab(tutorial_lab, tmp_path, monkeypatch):
    shutil.copytree(tutorial_lab, tmp_path / "lab")
    monkeypatch.chdir(tmp_path)


def undescribed(value):
    doc = NumpyDocString(inspect.getdoc(value) or "")
    # "X, y" with no type is parsed as one name, or as a type.
    described = ",".join(item.name or item.type for item in doc["Parameters"] if any(item.desc))
    return {each.name for each in REFERENCE["parameters_of"](value)} - set(re.findall(r"\w+", described))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_described_in_full(name):
    value = PUBLIC[name]
    doc = NumpyDocString(inspect.getdoc(value) or "")
    assert not undescribed(value)
    assert any(line.startswith(">>>") for line in doc["Examples"])
    if inspect.isfunction(value):
        assert doc["Returns"] or inspect.signature(value).return_annotation in (None, "None")
    elif not issubclass(value, Exception):
        assert doc["Attributes"] or doc["Parameters"]
        assert (
            doc["Parameters"]
            or not hasattr(value, "fit")
            or hasattr(value, "__dataclass_fields__")
            or not inspect.signature(value).parameters
        )
    for method, function in REFERENCE["methods_of"](value).items():
        assert not undescribed(function), method


def test_the_check_notices_a_missing_parameter():
    def function(first, second):
        """Do it.

        Parameters
        ----------
        first : int
            Described.
        second : int
        """

    assert undescribed(function) == {"second"}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstrings_example_runs(name, beside_lab):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for value in [PUBLIC[name], *REFERENCE["methods_of"](PUBLIC[name]).values()]:
        runner.run(doctest.DocTestParser().get_doctest(inspect.getdoc(value), {}, name, None, None))
    assert runner.tries > runner.failures == 0


@pytest.mark.parametrize("page", [name for name, text in MANUAL.items() if python_blocks(text)])
def test_a_pages_python_runs(page, beside_lab):
    names = {"__name__": "__main__"}
    for block in python_blocks(MANUAL[page]):
        exec(compile(block, page, "exec"), names)
    assert len(names) > 2


def test_the_reference_has_every_name_that_the_manual_imports():
    text = "".join(MANUAL.values())
    imports = re.findall(r"from (p300sda[\w.]*) import ([\w, ]+)", text)
    shown = [(module, name.strip()) for module, names in imports for name in names.split(",")]
    shown += re.findall(r"\b(p300sda(?:\.[a-z_]+)*)\.(\w+)\(", text)
    assert shown
    documented = list(PUBLIC.values())
    assert [name for module, name in shown if getattr(import_module(module), name) not in documented] == []


def test_the_api_page_is_up_to_date():
    assert PAGES["api.md"].read_text(encoding="utf-8") == REFERENCE["page"](), "run: python docs/make_api.py"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page].read_text(encoding="utf-8")
    ):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                file
            )
