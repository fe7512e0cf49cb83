import ast
import subprocess
import sys

import pytest

from tests.conftest import ROOT

MAY_IMPORT = {
    "regularization": set(),
    "recordings": set(),
    "classifiers": {"regularization"},
    "study": {"classifiers", "regularization", "recordings"},
    "report": {"study", "classifiers", "regularization", "recordings"},
}


def layers_imported(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: a relative import would escape this test"
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {name.split(".")[1] for name in names if name.startswith("p300sda.")} & {*MAY_IMPORT, "cli"}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    paths = list((ROOT / "p300sda" / layer).rglob("*.py"))
    assert paths
    for path in paths:
        assert layers_imported(path) <= MAY_IMPORT[layer] | {layer}, path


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
