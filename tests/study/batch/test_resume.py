import errno
import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

from p300sda import InputError, load_results
from p300sda.models import storage
from p300sda.study.batch import job
from p300sda.study.batch.folder import REPORT_FILES
from tests.study.conftest import QUICK, assert_same_tables, quick, run


@pytest.fixture
def out(finished, tmp_path):
    """A finished run's folder, to run into again."""
    return shutil.copytree(finished.folder, tmp_path / "out")


@pytest.fixture
def computed(monkeypatch):
    """The subjects and methods that jobs are started for."""
    tasks, evaluate = {}, job.evaluate_subject

    def recording(shared, task):
        tasks[task[0].name] = [method.name for method in task[1]]
        return evaluate(shared, task)

    monkeypatch.setattr(job, "evaluate_subject", recording)
    return tasks


def test_an_unchanged_rerun_does_nothing_even_if_the_files_have_moved(lab, out, finished, computed):
    for name in REPORT_FILES:
        (out / name).touch()
    results = run(lab, out, report=lambda _: pytest.fail("the report was not due"))
    assert computed == {}
    assert_same_tables(results, finished)


def test_adding_a_method_computes_only_that(simulated, out, computed, tmp_path):
    pipeline, log = quick(methods=["sda", *QUICK["methods"]]), io.StringIO()
    resumed = run(simulated, out, pipeline, log=log)
    assert computed == {name: ["sda"] for name in ("sim01", "sim02", "sim03")}
    assert "new method sda" in log.getvalue()
    assert_same_tables(resumed, run(simulated, tmp_path / "fresh", pipeline))


def test_only_settings_that_matter_count(simulated, out, computed):
    run(simulated, out, quick(description="other", evaluation={"seed": 5}))
    assert computed == {}
    results = run(simulated, out, quick(evaluation={"folds": 3}), "sim01", log=(log := io.StringIO()))
    assert "evaluation changed" in log.getvalue()
    assert results.folds["fold"].max() == 3
    assert len(list(out.glob("details/*sim01*/*"))) == 3


def test_a_file_replaced_by_noise_of_the_same_size_and_date(lab, out, finished, computed):
    path = lab / "sim02_run1.dat"
    before = path.stat()
    path.write_bytes(np.random.default_rng(0).bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    results = run(lab, out, log=(log := io.StringIO()))
    assert list(computed) == ["sim02"]
    assert "files changed" in log.getvalue()
    assert results.failures["subject"].tolist() == ["sim02"]
    assert "sim02_run1.dat" in results.failures["reason"][0]
    others = finished.subjects.query("subject != 'sim02'").reset_index(drop=True)
    pd.testing.assert_frame_equal(results.subjects, others)


def test_a_file_that_changes_during_the_run_is_not_saved_under_its_old_content(lab, tmp_path, monkeypatch):
    evaluate = job.evaluate_subject

    def after_a_swap(shared, task):
        shutil.copy(lab / "sim02_run1.dat", lab / "sim01_run1.dat")
        return evaluate(shared, task)

    monkeypatch.setattr(job, "evaluate_subject", after_a_swap)
    assert "changed while" in run(lab, tmp_path / "out", subjects="sim01").failures["reason"][0]


def test_damaged_parts_and_tables_are_made_again(simulated, out, finished, computed):
    (part,) = out.glob("details/*sim03*/method-gsda_stop*")
    part.write_bytes(part.read_bytes()[:-200])
    (out / "folds.csv").write_text("edited")
    assert_same_tables(run(simulated, out), finished)
    assert computed == {"sim03": ["gsda_stop"]}


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_an_interrupt_loses_nothing(simulated, tmp_path, finished, computed, fault):
    writes = iter(range(4))

    def failing(descriptor):
        if next(writes, None) is None:
            raise fault

    with pytest.MonkeyPatch.context() as patch, pytest.raises((InputError, KeyboardInterrupt)):
        patch.setattr(storage.os, "fsync", failing)
        run(simulated, tmp_path)
    assert not list(tmp_path.rglob("*partial"))
    with pytest.raises(InputError, match="no finished run"):
        load_results(tmp_path)
    computed.clear()
    assert_same_tables(run(simulated, tmp_path), finished)
    assert computed == {"sim02": ["gsda_stop"], "sim03": QUICK["methods"]}


def test_a_killed_run_resumes(simulated, tmp_path, finished, computed):
    script = f"""
import time, p300sda
from p300sda.study.batch import job
from p300sda.study import Pipeline
evaluate = job.evaluate_subject
job.evaluate_subject = lambda *given: evaluate(*given) if given[1][0].name == "sim01" else time.sleep(99)
p300sda.run({str(simulated)!r}, Pipeline(**{QUICK!r}), out={str(tmp_path)!r}, jobs=2, quiet=True)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and not list(tmp_path.glob("details/*/recording*")):
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert_same_tables(run(simulated, tmp_path), finished)
    assert list(computed) == ["sim02", "sim03"]


def test_a_second_run_waits_for_the_first(simulated, out, computed):
    log, seen = io.StringIO(), []
    second = threading.Thread(target=run, args=(simulated, out, quick(methods=["sda"])), kwargs={"log": log})

    def while_held(results):
        second.start()
        while second.is_alive() and "Waiting" not in log.getvalue():
            time.sleep(0.01)
        seen.append(load_results(out).methods)

    run(simulated, out, report=while_held)
    second.join()
    assert "Waiting for another run" in log.getvalue()
    assert [*seen, load_results(out).methods] == [QUICK["methods"], ["sda"]]


@pytest.mark.parametrize("name", ["folds.csv", "report.html", "run.json", "table.tex", "details"])
def test_files_of_others_are_never_replaced(simulated, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"holds {name}, which p300sda did not write"):
        run(simulated, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_files_of_others_are_never_deleted(simulated, out):
    mine = [out / "notes.txt", next(out.glob("details/*sim01*")) / "recording.mine.npz"]
    for path in mine:
        path.write_text("mine")
    run(simulated, out, quick(evaluation={"folds": 2}), "sim01")
    assert [path.read_text() for path in mine] == ["mine", "mine"]
