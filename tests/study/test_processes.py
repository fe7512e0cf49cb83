"""In scripts of their own, since a fork needs a process with no other thread."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from filelock import FileLock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

OPENING = """
import os, signal, sys, threading, time
from rich.console import Console
from p300sda.study.workers import Workers

sys.parents_mark = True
workers = Workers(2, None, Console(quiet=True))
def is_fork(_):
    import sys
    return hasattr(sys, "parents_mark")
"""


def script(text, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", OPENING + textwrap.dedent(text), *map(str, arguments)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


@pytest.mark.parametrize(("threads", "forked"), [(0, True), (1, False)])
def test_workers_are_forks_unless_another_thread_runs(threads, forked):
    text = """
        for _ in range(int(sys.argv[1])):
            threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        with workers.started(16):
            print(workers.scheduler, {outcome for _, outcome in workers.run(is_fork, range(4), "")})
    """
    assert script(text, threads).communicate(timeout=60) == (f"processes {{{forked}}}\n", "")


def test_a_killed_fork_costs_no_other_job():
    text = """
        def job(item):
            return 10 * item if item != 2 else os.kill(os.getpid(), signal.SIGKILL)
        with workers.started(4):
            found = dict(workers.run(job, range(4), ""))
        print(type(found.pop(2)).__name__, sorted(found.values()))
    """
    assert script(text).communicate(timeout=60)[0] == "Failure [0, 10, 30]\n"


@pytest.mark.parametrize("how", ["killed", "interrupted"])
def test_forks_and_their_lock_go_with_their_parent(tmp_path, how):
    text = """
        from filelock import FileLock
        def job(item):
            print(flush=True)
            time.sleep(600)
        try:
            with FileLock(sys.argv[1]), workers.started(4):
                list(workers.run(job, range(4), ""))
        except KeyboardInterrupt:
            pass
    """
    process = script(text, tmp_path / "lock")
    process.stdout.readline(), process.stdout.readline()
    process.kill() if how == "killed" else os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=30)[1]  # the pipes close when the last fork has gone
    assert "Traceback" not in errors
    with FileLock(tmp_path / "lock", timeout=0) as lock:
        assert lock.is_locked
