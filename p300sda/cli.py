"""The command line: parse, call one function of `commands`, set the exit status.

It imports nothing heavy, so that --help answers at once.
"""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from p300sda import __version__
from p300sda.errors import InputError

INTERRUPTED = 130
FIGURE_FORMATS = ("svg", "pdf", "png")

_OPTIONS: dict[str, dict[str, Any]] = {
    "manifest": {
        "nargs": "?",
        "type": Path,
        "metavar": "MANIFEST",
        "help": "a manifest, or the folder that holds it (default: the project's own, of public data sets)",
    },
    "--dataset": {"metavar": "NAME", "help": "one data set of the manifest"},
    "--data-dir": {
        "type": Path,
        "metavar": "DIR",
        "help": "where the files are (default: beside the manifest)",
    },
    "--subjects": {"nargs": "+", "action": "extend", "metavar": "NAME", "help": "only these subjects"},
    "--pipeline": {
        "default": "default",
        "metavar": "NAME|FILE",
        "help": "a YAML file, or one of default, paper, selection, compare, calibration, demo, "
        "across-letters, across-runs, across-sessions, across-subjects, chronological, "
        "no-calibration (default: %(default)s)",
    },
    "--plugin": {"type": Path, "metavar": "FILE", "help": "a Python file of yours, with METHODS or READERS"},
    "--language": {
        "metavar": "CODE|FILE|none",
        "help": "favour the words of a language (such as en), or of a text file",
    },
    "--jobs": {"type": int, "metavar": "N", "help": "cores to use (default: all)"},
}
_SOURCE = ("manifest", "--dataset", "--data-dir", "--pipeline", "--plugin")
_NEW = ("--dataset", "--data-dir", "--plugin", "--language")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="p300sda",
        description="Offline P300 analysis: from EEG recordings to each subject's AUC, letters and a report.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"p300sda {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str, *shared: str) -> Any:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        for option in shared:
            added.add_argument(option, **_OPTIONS[option])
        return added

    def out(to: argparse.ArgumentParser, metavar: str, default: str) -> None:
        to.add_argument("--out", type=Path, metavar=metavar, default=default, help="default: %(default)s")

    demo = command("demo", "Simulate some subjects and analyse them. Needs no data.", "--pipeline", "--jobs")
    demo.set_defaults(pipeline="demo")
    out(demo, "DIR", "results/demo")

    init = command("init", "Look at a folder of recordings and write a manifest for it.")
    init.add_argument("folder", type=Path, metavar="FOLDER")
    init.add_argument("--out", type=Path, metavar="FILE", help="default: FOLDER/data_manifest.yaml")

    command(
        "check", "Read every subject's files and list all their problems.", *_SOURCE, "--subjects", "--jobs"
    )

    run = command(
        "run", "Cross-validate a pipeline; write tables and a report.", *_SOURCE, "--subjects", "--jobs"
    )
    run.add_argument(
        "--out", type=Path, metavar="DIR", help="resumed if it exists (default: results/DATASET-PIPELINE)"
    )
    run.add_argument("--scheduler", metavar="ADDRESS", help='a Dask scheduler, or "threads" or "processes"')

    report = command("report", "Print a results folder's table, and write its report again.")
    report.add_argument("folder", type=Path, metavar="DIR")
    report.add_argument("--figures", choices=FIGURE_FORMATS, help="also write each figure to DIR/figures")

    train = command(
        "train", "Fit a model on one subject's labelled flashes, and save it.", *_SOURCE, "--jobs"
    )
    export = command(
        "export", "Fit a classifier for BCI2000, and save it as a .prm file.", *_SOURCE, "--jobs"
    )
    out(export, "FILE", "classifier.prm")
    for each in (train, export):
        each.add_argument("--subject", "--subjects", metavar="NAME", help="needed if there are several")
        each.add_argument("--method", metavar="NAME", help="default: the pipeline's")
    train.add_argument(
        "--prior", metavar="FILE|others", help="a saved prior, or the data set's other subjects"
    )
    out(train, "FILE", "model.npz")

    predict = command("predict", "Score and spell a new recording with a saved model.", *_NEW)
    predict.add_argument("model", type=Path, metavar="MODEL")
    spell = command("spell", "Spell recordings with no model and no labels.", *_NEW, "--pipeline")
    spell.add_argument("--prior", type=Path, metavar="FILE", help="from the command prior")
    spell.add_argument("--save", type=Path, metavar="FILE", help="save what it has learnt as a model")
    for each in (predict, spell):
        each.add_argument("files", type=Path, nargs="+", metavar="FILE", help="recordings, or one manifest")
        each.add_argument("--subject", "--subjects", metavar="NAME", help="with a manifest of several")
        each.add_argument(
            "--out", type=Path, metavar="FILE", help="write each flash's score to this CSV file"
        )

    prior = command("prior", "Save a prior from a data set's subjects.", *_SOURCE, "--subjects", "--jobs")
    out(prior, "FILE", "prior.npz")

    phillips = command("phillips", "Repeat the Phillips experiment on rules for Tikhonov's parameter.")
    phillips.add_argument("--draws", type=int, default=1000, metavar="N", help="default: %(default)s")
    phillips.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    phillips.add_argument("--format", choices=FIGURE_FORMATS, default="png", help="default: %(default)s")
    out(phillips, "DIR", "results/phillips")
    return parser


def execute(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    options = vars(_parser().parse_args(arguments or ["--help"]))
    if options.get("subjects"):
        options["subjects"] = [name for names in options["subjects"] for name in names.split(",") if name]
    try:
        from p300sda import commands

        return 0 if getattr(commands, options.pop("command"))(**options) else 1
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. A run keeps its finished subjects: start it again to resume.", file=sys.stderr)
        return INTERRUPTED


def main() -> None:
    # Subjects and folds fill the cores; a pool of BLAS threads would only take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make nearly a million lasting objects, which the collector would search again and again.
    gc.set_threshold(1_000_000)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
