"""Which figures a data set gets, with their captions."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from p300sda.report.drawing import plots
from p300sda.report.drawing.averages import Averages, average
from p300sda.report.drawing.charts import MOST_NAMED_ROWS, Chart, Map, Plate
from p300sda.report.subjects import Analysed
from p300sda.report.text.rows import comparable_rows, of_dataset, of_method, ranked_methods
from p300sda.report.text.words import count, span
from p300sda.study.erp.scalp import flat_positions
from p300sda.study.results import Results

MOST_REPLAYS = 4
_SPELLER_CURVES = {
    "speller_accuracy": ("percent", "Letter accuracy", "Letters right (%)"),
    "speller_bits": ("bits_per_minute", "Information transfer rate", "Bits a minute"),
    "speller_letters": ("letters_per_minute", "Spelling speed", "Correct letters a minute"),
}


def plates(
    results: Results, dataset: str, subjects: Sequence[Analysed], method: str | None = None
) -> dict[str, list[Plate]]:
    """By section of the report."""
    averages = average(subjects)
    ranked = [method] if method else ranked_methods(results, dataset)
    return {
        "performance": list(_performance(results, dataset, averages, ranked[0])),
        "channels": list(_channels(results, dataset)),
        "design": list(_design(results, dataset, ranked[0])),
        "speller": [*_speller(results, dataset, ranked[0]), *_adaptive(results, dataset, ranked)],
        "signals": list(_signals(averages, ranked)),
        "regularization": list(_regularization(subjects, ranked)),
    }


def _mean_over(subjects: int) -> str:
    return f"Mean over {subjects} subjects." if subjects > 1 else "One subject."


def _curves_over(rows: pd.DataFrame) -> str:
    """Of a figure with a line for each method."""
    sizes = rows.groupby("method", sort=False)["subject"].nunique()
    fewer = ", ".join(f"{method} {size}" for method, size in sizes.items() if size < sizes.max())
    return _mean_over(sizes.max()) + f" Fewer where a method failed: {fewer}." * bool(fewer)


def _performance(results: Results, dataset: str, averages: Averages, leader: str) -> Iterator[Plate]:
    rows = of_dataset(results.subjects, dataset)
    subjects, whose = rows["subject"].nunique(), " for that method" * (len(rows) > plots.MOST_INTERVALS)
    caption = f"Ranked by {leader}. " * (subjects > 1) + f"Lines are 95% intervals{whose}. Chance is 0.5."
    yield Plate("auc", "AUC of each subject", caption, plots.auc_by_subject(rows, results.methods, leader))
    caption = f"Single flashes, from each subject's held-out scores, pooled. {_curves_over(rows)}"
    yield Plate("roc", "ROC curves", caption, plots.roc_curves(averages.roc, results.methods))
    if len(rows := of_dataset(results.learning, dataset)):
        rows = comparable_rows(rows, "flashes")
        who = _curves_over(rows)
        chart = plots.mean_curves(rows, results.methods, "flashes", "auc", "Calibration flashes", "AUC")
        yield Plate("learning", "Learning curves", f"Trained on consecutive flashes. {who}", chart)


def _channels(results: Results, dataset: str) -> Iterator[Plate]:
    if len(rows := of_dataset(results.channel_curve, dataset)):
        rows = comparable_rows(rows, "channels")
        caption = f"Channels are chosen from each fold's training flashes. {_curves_over(rows)}"
        chart = plots.mean_curves(rows, results.methods, "channels", "auc", "Channels", "AUC")
        yield Plate("channel_curve", "AUC against the number of channels", caption, chart)
    if len(rows := of_dataset(results.channels, dataset)):
        caption = "The share of folds that chose it, averaged over the subjects who have the channel."
        if rows["channel"].nunique() > MOST_NAMED_ROWS:
            caption += f" Only the first {MOST_NAMED_ROWS} are shown."
        yield Plate(
            "channels",
            "How often each channel is chosen",
            caption,
            plots.chosen_channels(rows, results.methods),
        )


def _design(results: Results, dataset: str, leader: str) -> Iterator[Plate]:
    for factor, table in ("condition", results.conditions), ("group", results.subjects):
        rows = of_method(table, dataset, leader)
        if len(rows := rows[rows[factor] != ""]):
            caption = f"A {'line' if factor == 'condition' else 'dot'} for each subject. Chance is 0.5."
            yield Plate(
                f"auc_{factor}s",
                f"AUC of {leader} in each {factor}",
                caption,
                plots.auc_by_level(rows, factor),
            )


def _speller(results: Results, dataset: str, leader: str) -> Iterator[Plate]:
    rows = of_dataset(results.speller, dataset)
    if rows.empty:
        return
    rows = comparable_rows(rows, "sequences").assign(percent=lambda table: 100 * table["accuracy"])
    who = _curves_over(rows)
    counted = "A sequence shows each stimulus once."
    if not (rows["selections"] == rows["letters"]).all():
        counted += " Each disjoint group of a letter's sequences counts."
    for name, (column, title, label) in _SPELLER_CURVES.items():
        if rows[column].notna().any():
            caption = counted if column == "percent" else "Pauses are included."
            chart = plots.mean_curves(rows, results.methods, "sequences", column, "Sequences a letter", label)
            yield Plate(name, title, f"{caption} {who}", chart)
    dynamic = of_dataset(results.stopping, dataset)
    if len(dynamic := dynamic[(dynamic["method"] == leader) & dynamic["subject"].isin(rows["subject"])]):
        caption = f"A point for each threshold. Up and to the left is better. {_curves_over(dynamic)}"
        chart = plots.stopping_curve(rows[rows["method"] == leader], dynamic)
        yield Plate("stopping", f"Dynamic stopping with {leader}", caption, chart)


def _adaptive(results: Results, dataset: str, ranked: list[str]) -> Iterator[Plate]:
    replayed = [method for method in ranked if len(of_method(results.adaptive, dataset, method))]
    for method in replayed:
        rows = of_method(results.adaptive, dataset, method)
        reach = rows.groupby("sequences")["subject"].nunique().nlargest(MOST_REPLAYS).sort_index()
        replays = {k: comparable_rows(rows[rows["sequences"] == k], "selections") for k in reach.index}
        sizes = pd.Series([each["subject"].nunique() for each in replays.values()])
        caption = "Typed: as each letter stood when it was selected. Revised: as it stands now. "
        caption += "Each is a share of the letters meant, or of the idle selections. " * bool(
            rows["idle"].any()
        )
        caption += f"Subjects pooled: {span(sizes)}."
        name = "adaptive" if len(replayed) == 1 else f"adaptive_{method}"
        yield Plate(name, f"Spelling with no calibration: {method}", caption, plots.adaptive_errors(replays))


def _signals(averages: Averages, ranked: list[str]) -> Iterator[Plate]:
    who, divergence = _mean_over(averages.subjects), averages.divergence
    caption = f"{who} Bands are standard errors over {'subjects' if averages.subjects > 1 else 'flashes'}."
    if len(divergence) > plots.MOST_ERP_CHANNELS:
        caption += f" The {plots.MOST_ERP_CHANNELS} of {len(divergence)} channels of greatest r²."
    yield Plate("erp", "Event-related potentials", caption, plots.erps(averages, "class"))
    caption = "Target minus non-target. " + caption.removeprefix(who).strip()
    for kind in ("condition", "group"):
        if averages.waves[kind]:
            sizes = ", ".join(f"{name} {averages.sizes[kind, name]}" for name in averages.waves[kind])
            chart: Chart = plots.erps(averages, kind)
            yield Plate(
                f"erp_{kind}s", f"The response in each {kind}", f"{caption} Subjects: {sizes}.", chart
            )
    caption = (
        f"The squared correlation of amplitude and label, with the sign of target minus non-target. {who}"
    )
    yield Plate("r2", "Signed r²", caption, plots.signed_map(averages.r2, "Signed r²"))
    caption = f"Symmetric Kullback-Leibler divergence between target and non-target amplitudes. {who}"
    chart = Map(divergence, "KL divergence (nats)", (0, divergence.max(axis=None) or 1))
    yield Plate("divergence", "Where the classes differ", caption, chart)
    linear = [method for method in ranked if method in averages.pattern]
    if not linear:
        return
    shares = {method: averages.kept[method].mean(axis=None) for method in linear}
    sparse = next((method for method in linear if shares[method] < 0.99), linear[0])
    sparsest = min(linear, key=lambda method: shares[method])
    shown = {"kept": sparse} | ({"kept_sparsest": sparsest} if shares[sparsest] < shares[sparse] / 2 else {})
    for name, method in shown.items():
        title = f"Features kept by {method}" + ", the sparsest" * (name != "kept")
        chart = Map(100 * averages.kept[method], "Folds (%)", (0, 100))
        who = _mean_over(averages.sizes["kept", method])
        yield Plate(name, title, f"How often each feature had a weight other than zero. {who}", chart)
    pattern, label = averages.pattern[linear[0]], f"Pattern ({averages.unit})"
    who = _mean_over(averages.sizes["pattern", linear[0]])
    caption = f"Each feature's covariance with the standardised score: the activity that it picks up. {who}"
    yield Plate("pattern", f"Activation pattern of {linear[0]}", caption, plots.signed_map(pattern, label))
    if places := flat_positions(list(pattern.index), averages.positions):
        caption = "Its strongest moment in each part of the epoch, seen from above with the nose up. "
        caption += f"Colour away from the {count(len(places), 'electrode')} (dots) is interpolated."
        yield Plate("scalp", "The pattern on the scalp", caption, plots.scalp_maps(pattern, places, label))


def _regularization(subjects: Sequence[Analysed], ranked: list[str]) -> Iterator[Plate]:
    for method in ranked:
        by_auc = sorted(
            (each for each in subjects if method in each.fits), key=lambda each: each.rows[method].auc
        )
        subject = by_auc[len(by_auc) // 2]
        if (visited := subject.fits[method].surface) is None:
            continue
        caption = "The fit against each penalty, with a line along the path of each lambda2. "
        caption += f"First fold of subject {subject.name}{', whose AUC is the median' * (len(by_auc) > 1)}."
        yield Plate("hypersurface", f"L-hypersurface of {method}", caption, plots.hypersurface(visited))
        if np.isfinite([visited[name][visited["chosen"]] for name in ("df", "criterion")]).all():
            caption = f'What the rule "{visited["rule"]}" scored along the same paths.'
            yield Plate("criterion", f"The criterion of {method}", caption, plots.criterion(visited))
        return
