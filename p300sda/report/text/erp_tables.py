"""ERP measures, of one subject and over subjects."""

from collections.abc import Sequence
from typing import Any

from p300sda.report.text.rows import of_dataset
from p300sda.report.text.tables import TextTable, from_columns
from p300sda.report.text.words import mean_and_sd, unit_symbol
from p300sda.study.results import Results

MOST_IN_A_VIEW = 24
_MEASURES = {  # heading, column, its standard error's
    "Mean": ("mean_amplitude", "mean_amplitude_se"),
    "Peak": ("peak_amplitude", "peak_amplitude_se"),
    "Peak latency": ("peak_latency_s", "peak_latency_se_s"),
    "Area latency": ("area_latency_s", "area_latency_se_s"),
}


def subject_erp_table(rows: Sequence[Any]) -> TextTable:
    """From one subject's rows of `erp`."""
    shown = rows[:MOST_IN_A_VIEW]
    columns = _where(shown)
    for heading, (name, error) in _MEASURES.items():
        columns[heading] = [_cell(name, getattr(row, name), getattr(row, error), row.unit) for row in shown]
    rest = f" {len(rows) - len(shown)} more rows are in erp.csv." * (len(shown) < len(rows))
    note = f"Target minus non-target, ± standard error.{rest}"
    return from_columns("ERP measures", columns, note, len(columns) - len(_MEASURES))


def erp_table(results: Results, dataset: str) -> TextTable:
    rows = of_dataset(results.erp, dataset)
    if rows["subject"].nunique() < 2:
        return subject_erp_table(list(rows.itertuples()))
    groups = of_dataset(results.recordings, dataset).set_index("subject")["group"]
    keys = ["group", "condition", "window", "channel", "unit", "start_s", "end_s"]
    rows = rows.assign(group=rows["subject"].map(groups)).round({"start_s": 6, "end_s": 6})
    alike = rows.groupby(keys, sort=False)[[name for name, _ in _MEASURES.values()]]
    means, sds = alike.mean().reset_index(), alike.std()
    columns = {"Group": list(means["group"])} if means["group"].any() else {}
    columns |= _where(list(means.itertuples()))
    text_columns = len(columns)
    columns["Subjects"] = list(map(str, alike.size()))
    for heading, (name, _) in _MEASURES.items():
        columns[heading] = [
            _cell(name, *each) for each in zip(means[name], sds[name], means["unit"], strict=True)
        ]
    note = (
        "Target minus non-target: mean ± SD over subjects. Noise inflates a peak, more so with few targets."
    )
    return from_columns("ERP measures", columns, note, text_columns)


def _where(rows: Sequence[Any]) -> dict[str, list[str]]:
    conditions = {"Condition": [row.condition or "all" for row in rows]}
    return (conditions if any(row.condition for row in rows) else {}) | {
        "Window": [f"{row.window} {_span_ms(row)}" for row in rows],
        "Channel": [row.channel for row in rows],
    }


def _span_ms(row: Any) -> str:
    return f"({1000 * row.start_s:.0f} to {1000 * row.end_s:.0f} ms)".replace(" ", "\N{NO-BREAK SPACE}")


def _cell(measure: str, value: float, spread: float, unit: str) -> str:
    if measure.endswith("_s"):
        return f"{mean_and_sd(1000 * value, 1000 * spread, '.0f')} ms"
    size = max(abs(value), spread)
    form = ".2g" if 0 < size < 0.1 else ".2f" if size < 100 else ",.0f"
    return f"{mean_and_sd(value, spread, form)} {unit_symbol(unit)}"
