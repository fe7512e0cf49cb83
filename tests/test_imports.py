import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.conftest import ROOT

PACKAGE = ROOT / "p300sda"
BELOW_MODELS = {"recordings", "speller", "classifiers", "regularization", "settings"}
MAY_IMPORT = {
    "settings": set(),
    "regularization": set(),
    "classifiers": {"regularization"},
    "speller": {"classifiers", "regularization", "settings"},
    "recordings": {"settings"},
    "models": BELOW_MODELS,
    "study": {"models", *BELOW_MODELS},
    "report": {"study", "models", *BELOW_MODELS},
}
MOST_ENTRIES = 14


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imported_by(path):
    """Every import counts, also one inside a function or for types alone."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: a relative import would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.fixture(scope="module")
def graph():
    """Module -> the modules that it imports. A name that a package exports counts as its own module."""
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    exported = {
        f"{module_name(stub)}.{alias.name}": f"{module_name(stub)}.{node.module or alias.name}"
        for stub in PACKAGE.rglob("*.pyi")
        for node in ast.parse(stub.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def home(name):
        return name if name in paths else exported.get(name, name.rpartition(".")[0])

    return {name: {home(each) for each in imported_by(path)} & paths.keys() for name, path in paths.items()}


def test_every_package_has_its_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == MAY_IMPORT.keys()


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(graph, layer):
    forbidden = {*MAY_IMPORT, "api", "commands", "cli"} - MAY_IMPORT[layer] - {layer}
    for name, imported in graph.items():
        if name.split(".")[1:2] == [layer]:
            assert not {each.split(".")[1] for each in imported if "." in each} & forbidden, name


def test_no_files_import_each_other_in_a_circle(graph):
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)  # a circle raises


def test_a_listing_stays_short():
    for folder in (path.parent for path in PACKAGE.glob("*/**/__init__.py")):
        assert len([path for path in folder.iterdir() if not path.name.startswith("__")]) <= MOST_ENTRIES, (
            folder
        )


@pytest.mark.parametrize(
    ("statement", "heavy"),
    [
        ("import p300sda.cli", {"sklearn", "scipy", "numba", "mne", "pandas", "matplotlib"}),
        ("from p300sda import SDA, GSDA, AutoSDA, fit_prior", {"numba", "mne", "matplotlib"}),
        ("from p300sda.regularization import solve_tikhonov", {"sklearn", "numba", "mne"}),
    ],
)
def test_slow_libraries_load_only_when_needed(statement, heavy):
    script = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not heavy & set(loaded.stdout.split())
