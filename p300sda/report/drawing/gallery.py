"""Which figures a data set gets, with their captions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from p300sda.errors import InputError
from p300sda.report.drawing import canvas, curves, scalp, signals, surface
from p300sda.report.drawing.averages import Averages, average, comparable_rows
from p300sda.report.text.tables import datasets, of_dataset, ranked_methods
from p300sda.report.text.words import count
from p300sda.study.results import Results

_SPELLER_CURVES = {
    "speller_accuracy": (
        "percent",
        "Letter accuracy",
        "Letters right (%)",
        "A sequence shows each stimulus once.",
    ),
    "speller_bits": ("bits_per_minute", "Information transfer rate", "Bits a minute", "Pauses are included."),
    "speller_letters": (
        "letters_per_minute",
        "Spelling speed",
        "Correct letters a minute",
        "Pauses are included.",
    ),
}


@dataclass(frozen=True)
class Plate:
    name: str
    title: str
    caption: str
    figure: Figure


def figures(results: Results, method: str | None = None) -> dict[str, Figure]:
    """The report's figures by name, such as "roc"; with several data sets, "<data set>/roc".

    A figure of one method shows the best of those that have it, unless `method` names another.
    """
    if method is not None and method not in results.methods:
        raise InputError(f'these results have no method "{method}" (found {", ".join(results.methods)})')
    names = datasets(results)
    return {
        f"{dataset}/{plate.name}" if len(names) > 1 else plate.name: plate.figure
        for dataset in names
        for section in plates(results, dataset, method).values()
        for plate in section
    }


def export_figures(results: Results, folder: Path | str, format: str = "svg") -> list[Path]:
    """Write each figure to `folder`/figures, as "svg", "pdf" or "png"."""
    canvas.check_format(format)
    target = Path(folder) / "figures"
    target.mkdir(parents=True, exist_ok=True)
    paths: dict[str, Path] = {}
    for name, figure in figures(results).items():
        stem = re.sub(r"[^\w-]+", "_", name)[-100:]
        while stem.casefold() in paths:  # two data sets' names may differ only in what a file name can't hold
            stem += "_"
        paths[stem.casefold()] = target / f"{stem}.{format}"
        canvas.save(figure, paths[stem.casefold()])
    return list(paths.values())


def plates(results: Results, dataset: str, method: str | None = None) -> dict[str, list[Plate]]:
    """By section of the report."""
    averages = average(results, dataset)
    ranked = [method] if method else ranked_methods(results, dataset)
    with canvas.style():
        return {
            "performance": list(_performance(results, dataset, averages, ranked[0])),
            "speller": list(_speller(results, dataset, ranked[0])),
            "signals": list(_signals(averages, ranked)),
            "regularization": list(_regularization(results, dataset, ranked)),
        }


def _mean_over(subjects: int) -> str:
    return f"Mean over {subjects} subjects." if subjects > 1 else "One subject."


def _performance(results: Results, dataset: str, averages: Averages, leader: str) -> Iterator[Plate]:
    rows = of_dataset(results.subjects, dataset)
    subjects = rows["subject"].nunique()
    whose = "" if len(rows) <= curves.MOST_INTERVALS else " for that method"
    yield Plate(
        "auc",
        "AUC of each subject",
        f"Ranked by {leader}. " * (subjects > 1) + f"Lines are 95% intervals{whose}. Chance is 0.5.",
        curves.auc_by_subject(rows, results.methods, leader),
    )
    yield Plate(
        "roc",
        "ROC curves",
        f"Single flashes, from out-of-fold scores with the folds pooled. {_mean_over(subjects)}",
        curves.roc_curves(averages.roc),
    )
    if len(learning := of_dataset(results.learning, dataset)):
        learning = comparable_rows(learning, "flashes")
        yield Plate(
            "learning",
            "Learning curves",
            "Trained on consecutive flashes, and tested on the others. "
            + _mean_over(learning["subject"].nunique()),
            curves.mean_curves(learning, results.methods, "flashes", "auc", "Calibration flashes", "AUC"),
        )


def _speller(results: Results, dataset: str, leader: str) -> Iterator[Plate]:
    rows = of_dataset(results.speller, dataset)
    if rows.empty:
        return
    rows = comparable_rows(rows, "sequences").assign(percent=lambda table: 100 * table["accuracy"])
    who = _mean_over(rows["subject"].nunique())
    for name, (column, title, label, caption) in _SPELLER_CURVES.items():
        if rows[column].notna().any():
            figure = curves.mean_curves(
                rows, results.methods, "sequences", column, "Sequences a letter", label
            )
            yield Plate(name, title, f"{caption} {who}", figure)
    dynamic = of_dataset(results.stopping, dataset)
    dynamic = dynamic[(dynamic["method"] == leader) & dynamic["subject"].isin(rows["subject"])]
    if len(dynamic):
        yield Plate(
            "stopping",
            f"Dynamic stopping with {leader}",
            f"A point for each confidence threshold. Up and to the left is better. {who}",
            curves.stopping_curve(rows[rows["method"] == leader], dynamic),
        )


def _signals(averages: Averages, ranked: list[str]) -> Iterator[Plate]:
    who, channels = _mean_over(averages.subjects), len(averages.divergence)
    chosen = f" The {signals.MOST_ERP_CHANNELS} of {channels} channels with the greatest divergence."
    yield Plate(
        "erp",
        "Event-related potentials",
        f"{who} Bands are standard errors over {'subjects' if averages.subjects > 1 else 'flashes'}."
        + chosen * (channels > signals.MOST_ERP_CHANNELS),
        signals.erps(averages),
    )
    yield Plate(
        "divergence",
        "Where the classes differ",
        f"Symmetric Kullback-Leibler divergence between target and non-target amplitudes. {who}",
        signals.channel_time_map(averages.divergence, "KL divergence (nats)"),
    )
    linear = [method for method in ranked if method in averages.pattern]
    if not linear:
        return
    shares = {method: averages.kept[method].mean(axis=None) for method in linear}
    sparse = next((method for method in linear if shares[method] < 0.99), linear[0])
    sparsest = min(linear, key=lambda method: shares[method])
    shown = {"kept": sparse} | ({"kept_sparsest": sparsest} if shares[sparsest] < shares[sparse] / 2 else {})
    for name, method in shown.items():
        yield Plate(
            name,
            f"Features kept by {method}" + ", the sparsest" * (name != "kept"),
            f"How often each feature had a weight other than zero. {who}",
            signals.channel_time_map(100 * averages.kept[method], "Folds (%)", (0, 100)),
        )
    pattern, label = averages.pattern[linear[0]], f"Pattern ({averages.unit})"
    limit = pattern.abs().max(axis=None) or 1
    yield Plate(
        "pattern",
        f"Activation pattern of {linear[0]}",
        "Each feature's covariance with the standardised score. Unlike the weights, which also cancel noise, "
        f"it shows the activity that the classifier picks up. {who}",
        signals.channel_time_map(pattern, label, (-limit, limit), "RdBu_r"),
    )
    if places := scalp.flat_positions(pattern.index, averages.positions):
        yield Plate(
            "scalp",
            "The pattern on the scalp",
            "Its strongest moment in each part of the epoch, seen from above with the nose up. Colour away "
            f"from the {count(len(places), 'electrode')} (dots) is interpolated.",
            scalp.scalp_maps(pattern, places, label),
        )


def _regularization(results: Results, dataset: str, ranked: list[str]) -> Iterator[Plate]:
    rows = of_dataset(results.subjects, dataset)
    for method in ranked:
        by_auc = rows[rows["method"] == method].sort_values("auc")["subject"]
        subject = by_auc.iloc[len(by_auc) // 2]
        visited = results.fit(dataset, subject, method).surface
        if visited is not None:
            break
    else:
        return
    which = f"First fold of subject {subject}{', whose AUC is the median' * (len(by_auc) > 1)}."
    yield Plate(
        "hypersurface",
        f"L-hypersurface of {method}",
        f"The fit against each penalty, with a line along the path of each lambda2. {which}",
        surface.hypersurface(visited),
    )
    if np.isfinite([visited[name][visited["chosen"]] for name in ("df", "criterion")]).all():
        yield Plate(
            "criterion",
            f"The criterion of {method}",
            f'What the rule "{visited["rule"]}" scored along the same paths.',
            surface.criterion(visited),
        )
