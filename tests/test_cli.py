import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from p300sda.cli import execute
from p300sda.recordings import simulate_dataset
from tests.study.test_own_methods import PLUGIN

DOCS = Path(__file__).parents[1] / "docs"
QUICK = "{preprocessing: {high_hz: 3, rate_hz: 8}, methods: [gsda_stop], speller: null}"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder; give its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    Path("quick.yaml").write_text(QUICK)

    def run(line):
        status = execute(shlex.split(line))
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.fixture
def lab(command):
    return simulate_dataset("lab", subjects=2, letters=6, channels=4, sequences=4).parent


def test_the_tutorial(command):
    programs = {
        "python": lambda _, code: exec(code, {}),
        "rm": lambda path: Path(path).unlink(),
        "mv": shutil.move,
    }
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        if program == "p300sda":
            status, printed = command(shlex.join(arguments))
            assert status == 0, printed
        else:
            programs[program](*arguments)
    assert printed.endswith(blocks("tutorial.md", "text")[0].strip())
    assert {"dataset", "subject", "method", "fold", "auc"} <= set(pd.read_csv("results/folds.csv"))
    assert "<svg" in Path("results/report.html").read_text(encoding="utf-8")


def test_the_example_pipeline(command, lab):
    Path("example.yaml").write_text(blocks("pipelines.md", "yaml")[0])
    assert command("check lab --pipeline example.yaml")[0] == 0


def test_demo(command):
    status, printed = command("demo --pipeline quick.yaml --out here")
    assert status == 0
    assert "Simulated" in printed
    assert pd.read_csv("here/summary.csv")["auc"].item() > 0.65


def test_one_bad_subject_fails_alone(command, lab):
    Path("lab/sim02_run1.dat").write_text("not EEG")
    status, printed = command("check lab")
    assert status == 1
    assert "1 of 2 subjects can be run" in printed
    status, printed = command("run lab --pipeline quick.yaml --subjects sim01,sim02")
    assert status == 1
    assert "sim02_run1.dat" in printed
    assert set(pd.read_csv("results/simulated-quick/folds.csv")["subject"]) == {"sim01"}


def test_a_prior_a_model_and_scores_from_a_manifest(command, lab):
    for line in (
        "prior lab --pipeline quick.yaml --subjects sim02",
        "train lab --pipeline quick.yaml --subject sim01 --method autosda --prior prior.npz",
        "predict model.npz lab --subject sim02 --out scores.csv",
    ):
        status, printed = command(line)
        assert status == 0, printed
    assert len(pd.read_csv("scores.csv")) == 6 * 4 * 12


def test_a_plugins_method_runs_beside_the_pipelines(command, lab):
    Path("lab.py").write_text(PLUGIN)
    status, printed = command("run lab --pipeline quick.yaml --plugin lab.py --out out")
    assert status == 0, printed
    assert pd.read_csv("out/summary.csv")["method"].tolist() == ["gsda_stop", "mine"]
    Path("named.yaml").write_text("methods: [mine]")
    assert "needs --plugin" in command("run lab --pipeline named.yaml")[1]


def test_spell_learns_a_model_without_labels(command):
    simulate_dataset("lab", subjects=1, letters=12, sequences=15)
    status, printed = command("spell lab/sim01_run1.dat --save learnt.npz")
    assert status == 0, printed
    assert "Text: THE_QU" in printed
    assert command("predict learnt.npz lab/sim01_run2.dat")[1].endswith("Text: ICK_BR")


def test_no_calibration_replays_a_study(command, lab):
    status, printed = command("run lab --pipeline no-calibration --out out")
    assert status == 0, printed
    assert pd.read_csv("out/adaptive.csv")["selections"].max() == 6


def test_export(command, lab):
    status, printed = command("export lab --subject sim01 --out sim01.prm")
    assert status == 0, printed
    assert "AUC" in printed
    assert "matrix Classifier=" in Path("sim01.prm").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run none.yaml", "cannot read none.yaml"),
        ("run lab --pipeline papr", 'no pipeline "papr"'),
        ("run lab --subjects sim1", "Did you mean"),
        ("run lab --out quick.yaml", "cannot write in quick.yaml"),
        ("init lab", "data_manifest.yaml"),
        ("report lab", "no finished run"),
        ("train lab --subject sim01 --out quick.yaml", "left as it is"),
        ("predict quick.yaml lab/sim01_run1.dat", "not a p300sda model"),
        ("export lab --subject sim01 --out quick.yaml", "left as it is"),
        ("run lab --plugin none.py", "no plug-in file"),
        ("phillips --draws 0", "draws"),
    ],
)
def test_bad_input_gets_one_message(command, lab, line, message):
    status, printed = command(line)
    assert status == 1
    assert printed.startswith("error: ")
    assert message in printed


def imports_of(*arguments):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "p300sda", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return set(re.findall(r"\| +(\w+)", process.stderr))


def test_help_and_an_unchanged_rerun_import_little(command, lab):
    assert not imports_of("--help") & {"numpy", "pandas", "pydantic", "rich"}
    assert command("run lab --pipeline quick.yaml")[0] == 0
    rerun = imports_of("run", "lab", "--pipeline", "quick.yaml")
    assert "pandas" in rerun
    assert not rerun & {"sklearn", "numba", "mne", "matplotlib"}
