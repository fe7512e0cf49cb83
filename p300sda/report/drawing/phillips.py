"""The six figures of Urmanov et al. (2002), and a table, from a run of their experiment."""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich import box
from rich.table import Table

from p300sda.errors import InputError
from p300sda.regularization.tikhonov.phillips import (
    ASSUMED_NOISE,
    RULES_COMPARED,
    Choices,
    Experiment,
    run_experiment,
)
from p300sda.report.drawing import canvas

DRAWS = (10, 100_000)
NOISE_LEVEL = 0.01
NOISE_LEVELS = np.geomspace(0.001, 0.1, 9)
DRAWS_PER_LEVEL = 10  # as in the paper
FAILURE = 10  # times the error of the best alpha

_NAMES = {"best": "Best possible", "discrepancy": "Discrepancy", "cl": "CL", "icomp": "ICOMP"}
_SERIES = {"best": 20, "discrepancy": 2, "cl": 1, "icomp": 0}  # 20 is a solid black line
_CASES = {
    "known": ["known"],
    "overestimated": ["variance x 1.5", "sigma x 1.5"],
    "underestimated": ["variance x 0.5", "sigma x 0.5"],
}


def write_phillips(folder: Path | str, draws: int = 1000, seed: int = 0, format: str = "png") -> Table:
    """Run the experiment, write its figures and `phillips.csv` to `folder`, and return a table to print."""
    canvas.check_format(format)
    if not DRAWS[0] <= draws <= DRAWS[1]:
        raise InputError(f"the number of draws must be from {DRAWS[0]} to {DRAWS[1]}, not {draws}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    at_one_level = run_experiment(np.full(draws, NOISE_LEVEL), seed)
    by_level = run_experiment(np.repeat(NOISE_LEVELS, DRAWS_PER_LEVEL), seed)
    drawers = {"density": partial(_density, at_one_level), "noise_level": partial(_by_level, by_level)}
    for number, (kind, case) in enumerate(((kind, case) for kind in drawers for case in _CASES), start=1):
        figure = _figure(drawers[kind], _CASES[case])
        canvas.save(figure, folder / f"phillips_{number}_{kind}_{case}.{format}")

    with (folder / "phillips.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["assumed_noise", "rule", "median_alpha", "median_error", "failed_share"])
        for assumed in ASSUMED_NOISE:
            for rule, choices in _series(at_one_level, assumed).items():
                writer.writerow([assumed, rule, *_summary(choices, at_one_level)])
    return _table(at_one_level)


def _series(experiment: Experiment, assumed: str) -> dict[str, Choices]:
    return {"best": experiment.best} | {rule: experiment.chosen[assumed, rule] for rule in RULES_COMPARED}


def _summary(choices: Choices, experiment: Experiment) -> tuple[float, float, float]:
    failed = choices.error > FAILURE * experiment.best.error
    return float(np.median(choices.alpha)), float(np.median(choices.error)), float(failed.mean())


def _table(experiment: Experiment) -> Table:
    alpha, error, _ = _summary(experiment.best, experiment)
    table = Table(
        "Assumed noise",
        "Rule",
        title=f"Phillips problem, {NOISE_LEVEL:.0%} noise, {len(experiment.best.alpha)} draws",
        caption=f"The best possible alpha has median {alpha:.3g} and error {error:.3g}. "
        f"A draw has failed if its relative error is over {FAILURE} times the best.",
        box=box.SIMPLE_HEAD,
    )
    for heading in ("Median alpha", "Median error", "Failed"):
        table.add_column(heading, justify="right")
    for assumed in ASSUMED_NOISE:
        for row, rule in enumerate(RULES_COMPARED):
            alpha, error, failed = _summary(experiment.chosen[assumed, rule], experiment)
            table.add_row(
                "" if row else assumed, _NAMES[rule], f"{alpha:.3g}", f"{error:.3g}", f"{failed:.1%}"
            )
    return table


def _figure(draw: Callable[[Axes, str], None], readings: list[str]) -> Figure:
    """A panel for each reading of "50%"."""
    with canvas.style():
        figure = Figure((canvas.WIDTH_IN * len(readings), 3.5), layout="constrained")
        panels = figure.subplots(1, len(readings), sharex=True, sharey=True, squeeze=False)[0]
        for axes, assumed in zip(panels, readings, strict=True):
            draw(axes, assumed)
            axes.set_title(f"Assumed noise: {assumed}")
        figure.legend(panels[0].lines, _NAMES.values(), loc="outside lower center", ncols=4, columnspacing=1)
    return figure


def _density(experiment: Experiment, axes: Axes, assumed: str) -> None:
    from scipy.ndimage import gaussian_filter1d

    logs = {rule: np.log10(choices.alpha) for rule, choices in _series(experiment, assumed).items()}
    low, high = np.percentile(list(logs.values()), [2, 100], axis=1)
    step = 0.005
    edges = np.arange(min(map(np.min, logs.values())) - 0.5, high.max() + 0.5, step)
    shown = (edges[1:] > low.min() - 0.2) & (
        edges[1:] < high.max() + 0.1
    )  # a few wild draws would squeeze all the rest
    for rule, values in logs.items():
        bandwidth = 0.67 * np.ptp(np.percentile(values, [25, 75])) * len(values) ** -0.2  # Silverman's
        density = gaussian_filter1d(np.histogram(values, edges, density=True)[0], max(bandwidth / step, 1))
        axes.plot(
            10 ** (edges[1:] - step / 2)[shown],
            density[shown],
            **canvas.series_style(_SERIES[rule], marker=""),
        )
    canvas.log_axis(axes, "x")
    # ICOMP's peak is 50 times as tall as the others' tails.
    axes.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    axes.set_yticks([tick for tick in (0, 1, 5, 10, 20, 40, 60) if tick < axes.get_ylim()[1]])
    axes.set(xlabel="Chosen alpha", ylabel="Density per decade (square-root scale)")


def _by_level(experiment: Experiment, axes: Axes, assumed: str) -> None:
    for rule, choices in _series(experiment, assumed).items():
        axes.plot(
            100 * NOISE_LEVELS,
            choices.alpha.reshape(-1, DRAWS_PER_LEVEL).mean(axis=1),
            **canvas.series_style(_SERIES[rule]),
        )
    canvas.log_axis(axes, "x")
    canvas.log_axis(axes, "y")
    axes.set(xlabel="Noise level (% of the signal's RMS)", ylabel=f"Mean alpha over {DRAWS_PER_LEVEL} draws")
