import subprocess
import sys

import pytest

from p300sda import InputError
from p300sda.settings.plugins import code_digest, load_plugin

LAB = """
import threading
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
import beside

GAIN, LOCK = 2, threading.Lock()

def flatten(X, power=1):
    with LOCK:
        return [GAIN * beside.squash(x) ** power for x in X if "a" in {"a", "b", "c"}]

class Mine(BaseEstimator):
    def __init__(self, size=3):
        super().__init__()
        self.size = size

    @property
    def twice(self):
        return self.size * 2

    def fit(self, X, y):
        return self

METHODS = {"mine": make_pipeline(FunctionTransformer(flatten), Mine(size=4))}
"""
BESIDE = "def squash(x):\n    return x.ravel() + 0\n"


def digest_of(folder, lab=LAB, beside=BESIDE):
    (folder / "lab.py").write_text(lab)
    (folder / "beside.py").write_text(beside)
    return code_digest(load_plugin(folder / "lab.py").methods["mine"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2,", "= 3,"),
        ("power=1", "power=2"),
        ("size=4", "size=5"),
        ("* 2", "* 3"),
        ("+ 0", "+ 1"),
        ("**", "-"),
    ],
)
def test_any_change_of_code_or_parameters_changes_the_digest(tmp_path, old, new):
    assert digest_of(tmp_path) != digest_of(tmp_path, LAB.replace(old, new), BESIDE.replace(old, new))


def test_comments_and_the_process_do_not(tmp_path):
    before = digest_of(tmp_path)
    assert digest_of(tmp_path, "# A comment\n" + LAB) == before
    script = (
        "from p300sda.settings.plugins import *; print(code_digest(load_plugin('lab.py').methods['mine']))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == before


def test_the_process_is_left_as_it_was(tmp_path):
    path = list(sys.path)
    digest_of(tmp_path)
    assert sys.path == path
    assert not {"beside", "p300sda_plugin"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n1 / 0", "lab.py, line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("methods = {}", "must define METHODS"),
        ("METHODS = [1]", "must define METHODS"),
    ],
)
def test_a_faulty_plugin_is_named(tmp_path, text, message):
    (tmp_path / "lab.py").write_text(text)
    with pytest.raises(InputError, match=message):
        load_plugin(tmp_path / "lab.py")
