from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from p300sda import AutoSDA, InputError
from p300sda.classifiers.blas import scipy_on_one_thread
from tests.classifiers.erps import simulated


def threads():
    return sorted(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_only_one_blas_keeps_its_threads():
    with threadpool_limits(2, "blas"), scipy_on_one_thread():
        assert threads().count(2) == 1


def test_fits_leave_the_threads_as_they_were():
    X, y = simulated()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threads()
        list(pool.map(lambda _: AutoSDA().fit(X, y), range(12)))
        with pytest.raises(InputError), scipy_on_one_thread():
            raise InputError("a fit that fails")
        assert threads() == before
