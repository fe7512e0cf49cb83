"""The six figures of Urmanov et al. (2002), and a table, from a run of their experiment."""

from pathlib import Path

import numpy as np
import pandas as pd
from rich import box
from rich.table import Column, Table
from scipy.ndimage import gaussian_filter1d

from p300sda.errors import InputError
from p300sda.models.storage import as_csv
from p300sda.regularization.tikhonov import phillips
from p300sda.report.drawing import paper
from p300sda.report.drawing.charts import Axis, Lines, Series, look
from p300sda.report.own_files import OwnFiles

DRAWS = (10, 100_000)
NOISE_LEVEL = 0.01
NOISE_LEVELS = np.geomspace(0.001, 0.1, 9)
DRAWS_PER_LEVEL = 10  # as in the paper
FAILURE = 10  # times the error of the best alpha

_STEP = 0.005  # of a density's histogram, in decades
_NAMES = {"best": "Best possible", "discrepancy": "Discrepancy", "cl": "CL", "icomp": "ICOMP"}
_LOOKS = {"best": look(6, dash="-"), "discrepancy": look(2), "cl": look(1), "icomp": look(0)}
_CASES = {
    "known": ["known"],
    "overestimated": ["variance x 1.5", "sigma x 1.5"],
    "underestimated": ["variance x 0.5", "sigma x 0.5"],
}


def write_phillips(folder: Path | str, draws: int = 1000, seed: int = 0, format: str = "png") -> Table:
    """Run the experiment, write its figures and `phillips.csv` to `folder`, and return a table to print."""
    paper.check_format(format)
    if not DRAWS[0] <= draws <= DRAWS[1]:
        raise InputError(f"the number of draws must be from {DRAWS[0]} to {DRAWS[1]}, not {draws}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    at_one_level = phillips.run_experiment(np.full(draws, NOISE_LEVEL), seed)
    by_level = phillips.run_experiment(np.repeat(NOISE_LEVELS, DRAWS_PER_LEVEL), seed)
    charts = {f"density_{case}": _densities(at_one_level, readings) for case, readings in _CASES.items()}
    charts |= {f"noise_level_{case}": _by_level(by_level, readings) for case, readings in _CASES.items()}
    summary = _summary(at_one_level)
    files = {"phillips.csv": as_csv(summary)}
    for number, (name, chart) in enumerate(charts.items(), start=1):
        figure = paper.draw(chart, paper.WIDTH_IN * chart.columns)
        files[f"phillips_{number}_{name}.{format}"] = paper.render(figure, format)
    OwnFiles(Path(folder), Path(folder, ".p300sda-phillips.json"), f"{draws} draws, seed {seed}").write(files)
    return _table(summary, draws)


def _choices(experiment: phillips.Experiment, assumed: str) -> dict[str, phillips.Choices]:
    chosen = {rule: experiment.chosen[assumed, rule] for rule in phillips.RULES_COMPARED}
    return {"best": experiment.best, **chosen}


def _summary(experiment: phillips.Experiment) -> pd.DataFrame:
    limit = FAILURE * experiment.best.error
    rows = [
        (assumed, rule, np.median(choices.alpha), np.median(choices.error), np.mean(choices.error > limit))
        for assumed in phillips.ASSUMED_NOISE
        for rule, choices in _choices(experiment, assumed).items()
    ]
    return pd.DataFrame(
        rows, columns=["assumed_noise", "rule", "median_alpha", "median_error", "failed_share"]
    )


def _table(summary: pd.DataFrame, draws: int) -> Table:
    _, _, alpha, error, _ = summary.iloc[0]
    table = Table(
        *("Assumed noise", "Rule"),
        *(Column(heading, justify="right") for heading in ("Median alpha", "Median error", "Failed")),
        title=f"Phillips problem, {NOISE_LEVEL:.0%} noise, {draws} draws",
        caption=f"The best possible alpha has median {alpha:.3g} and error {error:.3g}. "
        f"A draw has failed if its relative error is over {FAILURE} times the best.",
        box=box.SIMPLE_HEAD,
    )
    for assumed, rule, alpha, error, failed in summary[summary["rule"] != "best"].to_numpy():
        table.add_row(assumed, _NAMES[rule], f"{alpha:.3g}", f"{error:.3g}", f"{failed:.1%}")
    return table


def _densities(experiment: phillips.Experiment, readings: list[str]) -> Lines:
    """A panel for each reading of "50%". ICOMP's peak is 50 times as tall as the others' tails."""
    panels: dict[str, list[Series]] = {}
    for assumed in readings:
        logs = {rule: np.log10(choices.alpha) for rule, choices in _choices(experiment, assumed).items()}
        low, high = np.percentile(list(logs.values()), [2, 100], axis=1)  # wild draws would squeeze the rest
        edges = np.arange(low.min() - 0.2, high.max() + 0.1, _STEP)
        series = panels[f"Assumed noise: {assumed}"] = []
        for rule, values in logs.items():
            bandwidth = 0.67 * np.ptp(np.percentile(values, [25, 75])) * len(values) ** -0.2  # Silverman's
            shares = gaussian_filter1d(
                np.histogram(values, edges)[0] / len(values), max(bandwidth / _STEP, 1)
            )
            style: dict = _LOOKS[rule] | {"marker": ""}
            series.append(Series(10 ** (edges[1:] - _STEP / 2), shares / _STEP, _NAMES[rule], **style))
    y = Axis("Density per decade (square-root scale)", scale="root")
    return Lines(panels, Axis("Chosen alpha", scale="log"), y, 2.8, len(panels))


def _by_level(experiment: phillips.Experiment, readings: list[str]) -> Lines:
    panels = {
        f"Assumed noise: {assumed}": [
            Series(
                100 * NOISE_LEVELS,
                each.alpha.reshape(-1, DRAWS_PER_LEVEL).mean(1),
                _NAMES[rule],
                **_LOOKS[rule],
            )
            for rule, each in _choices(experiment, assumed).items()
        ]
        for assumed in readings
    }
    x = Axis("Noise level (% of the signal's RMS)", scale="log")
    return Lines(panels, x, Axis(f"Mean alpha over {DRAWS_PER_LEVEL} draws", scale="log"), 2.8, len(panels))
