import io
import os
import signal
from functools import partial

import pytest
from rich.console import Console
from threadpoolctl import threadpool_info

from p300sda import InputError
from p300sda.study.workers import Failure, Workers
from tests.study.conftest import assert_same_tables, run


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


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_parallel_runs_equal_the_serial_one(simulated, tmp_path, finished, scheduler):
    assert_same_tables(run(simulated, tmp_path, jobs=2, scheduler=scheduler), finished)


def test_any_error_fails_its_item_alone():
    found = outcomes(lambda item: 1 / item, [1, 0, 2])
    assert "unexpected ZeroDivisionError" in found.pop(0).reason
    assert found == {1: 1, 2: 0.5}


def test_blas_has_one_thread_in_a_job():
    def threads(_):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    assert outcomes(threads, [0]) == {0: {1}}


def test_a_killed_process_costs_no_other_job(tmp_path):
    found = outcomes(dying_job(tmp_path), [1, 2, 3, 4], scheduler="processes")
    assert isinstance(found.pop(2), Failure)
    assert found == {1: 10, 3: 30, 4: 40}


def test_dask_equals_the_serial_run_and_outlives_a_killed_worker(simulated, tmp_path, finished):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        assert outcomes(dying_job(tmp_path), [1, 3], scheduler=cluster.scheduler_address) == {1: 10, 3: 30}
        assert (tmp_path / "died").exists()
        assert_same_tables(run(simulated, tmp_path / "out", scheduler=cluster.scheduler_address), finished)


@pytest.mark.parametrize(("jobs", "scheduler"), [(0, None), (-2, None), (1, "slurm")])
def test_bad_options(jobs, scheduler):
    with pytest.raises(InputError):
        Workers(jobs, scheduler, Console())
