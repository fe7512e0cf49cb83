import io
import os
import shutil
import signal
import warnings
from functools import partial
from types import SimpleNamespace
from typing import get_args

import pytest
from joblib.externals.loky import ProcessPoolExecutor
from rich.console import Console
from threadpoolctl import threadpool_info

from p300sda import InputError, load_pipeline
from p300sda.classifiers.methods import fit_method
from p300sda.classifiers.training import TrainingSet
from p300sda.settings.plugins import load_plugin
from p300sda.study.pipeline import Scheme
from p300sda.study.workers import Failure, Workers, _processes_pay
from tests.classifiers import test_sda
from tests.study.conftest import assert_same_tables, quick, run
from tests.study.test_own_methods import PLUGIN


def outcomes(job, items, jobs=2, scheduler="threads"):
    workers = Workers(jobs, scheduler, Console(file=io.StringIO()))
    with workers.started(len(items)):
        return dict(workers.run(job, items, ""))


def dying_job(folder):
    """Kills its own worker: once for item 1, and always for item 2. Local, so that it travels by value."""

    def job(parent, item):
        assert os.getpid() != parent
        if item == 2 or (item == 1 and not (folder / "died").exists()):
            (folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 10 * item

    return partial(job, os.getpid())


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as started:
        yield started.scheduler_address


@pytest.fixture(scope="module")
def processes():
    """One pool for all the schemes, since starting its workers would take most of their time."""
    with ProcessPoolExecutor(1) as pool:
        yield SimpleNamespace(submit=pool.submit, shutdown=lambda **_: None)


@pytest.fixture(scope="module")
def two_days(simulated, tmp_path_factory):
    """Two subjects whose runs are sessions, and a plug-in that only this process has read."""
    folder = shutil.copytree(simulated.parent, tmp_path_factory.mktemp("days") / "lab")
    manifest = folder / "data_manifest.yaml"
    manifest.write_text(manifest.read_text().replace("{run}", "{session}") + "    exclude_subjects: sim03\n")
    (folder / "lab.py").write_text(PLUGIN)
    return folder, load_plugin(folder / "lab.py").methods


@pytest.mark.parametrize("scheme", get_args(Scheme))
def test_every_scheme_gives_the_serial_result_on_every_backend(
    two_days, processes, cluster, tmp_path, monkeypatch, scheme
):
    monkeypatch.setattr("p300sda.study.processes.process_pool", lambda *_, **__: processes)
    folder, plugged = two_days
    methods = ["autosda" if scheme == "subjects" else {"method": "autosda", "prior": "others"}]
    pipeline = load_pipeline(quick(methods=methods, evaluation={"scheme": scheme, "folds": 2}), plugged)
    serial = run(folder, tmp_path / "serial", pipeline)
    assert serial.subjects["method"].tolist() == ["autosda", "mine"] * 2
    for number, scheduler in enumerate(("threads", "processes", cluster)):
        assert_same_tables(run(folder, tmp_path / str(number), pipeline, jobs=2, scheduler=scheduler), serial)


@pytest.mark.parametrize(
    ("subjects", "jobs", "forks", "expected"),
    [
        (4, 2, True, True),
        (3, 2, True, False),
        (4, 32, True, False),
        (4, 2, False, False),
        (16, 2, False, True),
    ],
)
def test_processes_are_chosen_only_with_subjects_to_fill_them(monkeypatch, subjects, jobs, forks, expected):
    monkeypatch.setattr("p300sda.study.processes.can_fork", lambda: forks)
    assert _processes_pay(subjects, jobs) == expected


def test_any_error_fails_its_item_alone():
    found = outcomes(lambda item: 1 / item, [1, 0, 2])
    assert "unexpected ZeroDivisionError" in found.pop(0).reason
    assert found == {1: 1, 2: 0.5}


def test_a_rule_without_a_solution_is_not_printed_as_a_warning():
    X, y = test_sda.simulated()
    X[y == 1] -= 0.98 * (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    with warnings.catch_warnings(action="error"):
        found = outcomes(lambda name: fit_method(name, TrainingSet.of(X, y)), ["gsda_balancing"])
    assert found["gsda_balancing"].columns["converged"] is False


def test_blas_has_one_thread_in_a_job():
    def threads(_):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    assert outcomes(threads, [0]) == {0: {1}}


def test_a_killed_process_costs_no_other_job(tmp_path):
    found = outcomes(dying_job(tmp_path), [1, 2, 3, 4], scheduler="processes")
    assert isinstance(found.pop(2), Failure)
    assert found == {1: 10, 3: 30, 4: 40}


def test_dask_outlives_a_killed_worker(cluster, tmp_path):
    assert outcomes(dying_job(tmp_path), [1, 3], scheduler=cluster) == {1: 10, 3: 30}
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize(("jobs", "scheduler"), [(0, None), (-2, None), (1, "slurm")])
def test_bad_options(jobs, scheduler):
    with pytest.raises(InputError):
        Workers(jobs, scheduler, Console())
