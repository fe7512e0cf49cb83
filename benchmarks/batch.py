"""Whole runs on simulated continuous recordings, beside a script of MNE, scikit-learn and joblib.

python benchmarks/batch.py [speed|growth|across|wide]

speed: 24 paper-sized subjects. growth: ten times the flashes, and ten times the subjects.
across: the scheme `subjects`, on 10 and on 100 subjects.
wide: one subject of 64 channels and 15,300 flashes. Each takes one to four minutes.
"""

import argparse
import tempfile
import time
from pathlib import Path

from processes import COST_COLUMNS, measure, p300sda, simulated_study
from timing import print_table

PEER = Path(__file__).with_name("peer_script.py")
REPEATS = 3


def fresh_run(study, pipeline, *options):
    with tempfile.TemporaryDirectory() as out:
        return p300sda("run", study, "--pipeline", pipeline, "--out", out, *options)


def print_costs(costs):
    """Ratios are to the first row."""
    first = next(iter(costs.values()))
    rows = [
        [name, *cost.cells, f"{cost.wall_s / first.wall_s:.2f}", f"{cost.peak_mb / first.peak_mb:.2f}"]
        for name, cost in costs.items()
    ]
    print_table(["", *COST_COLUMNS, "time ratio", "memory ratio"], rows)


def speed(scratch, _):
    study = simulated_study(scratch, 24)
    jobs = {
        "script: shrinkage LDA": lambda: measure(PEER, study),
        "`run`: AutoSDA, letters and the report": lambda: fresh_run(study, "default"),
        "`run --pipeline paper`: five methods and the report": lambda: fresh_run(study, "paper"),
    }
    turns = [[job() for job in jobs.values()] for _ in range(REPEATS)]
    by_job = (sorted(costs, key=lambda cost: cost.wall_s) for costs in zip(*turns, strict=True))
    costs = {name: ranked[REPEATS // 2] for name, ranked in zip(jobs, by_job, strict=True)}
    print_costs(costs)


def growth(scratch, _):
    print_costs(
        {
            f"2 subjects of {n:,} flashes": fresh_run(simulated_study(scratch, 2, n), "default")
            for n in (3780, 37800)
        }
    )
    print_costs(
        {f"{n} x 900 flashes": fresh_run(simulated_study(scratch, n, 900), "default") for n in (25, 250)}
    )


def across(scratch, _):
    """In this process and after a first run, so that the imports do not hide the growth."""
    from p300sda import run

    seconds = {}
    for subjects in (2, 10, 100):
        study, started = simulated_study(scratch, subjects, 360), time.process_time()
        with tempfile.TemporaryDirectory() as out:
            run(study, "across-subjects", out=out, jobs=1, quiet=True)
        seconds[subjects] = time.process_time() - started
    rows = [[n, f"{seconds[n]:.2f}", f"{seconds[n] / seconds[10]:.1f}"] for n in (10, 100)]
    print_table(["subjects of 360 flashes", "CPU (s)", "ratio"], rows)


def wide(scratch, _):
    study = simulated_study(scratch, 1, 15300, 64)
    print_costs({"script: shrinkage LDA": measure(PEER, study), "`run`": fresh_run(study, "default")})


def main(description, *parts):
    """Run the part that the command line names, or the first."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=by_name, default=parts[0].__name__)
    parser.add_argument("--scratch", type=Path, help="keep the simulated recordings here, for the next time")
    parser.add_argument("--data-dir", type=Path, help="the folder of public recordings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for pipeline in ("paper", "default"):  # compiles the kernels, if that is due
            fresh_run(simulated_study(temporary, 1, 360), pipeline)
        by_name[options.part](options.scratch or temporary, options.data_dir)


if __name__ == "__main__":
    main(__doc__, speed, growth, across, wide)
