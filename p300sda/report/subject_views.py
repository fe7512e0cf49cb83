"""What the page shows of each subject, and who needs a look."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from p300sda.report.drawing.charts import Plate
from p300sda.report.drawing.subject_plots import subject_plates
from p300sda.report.subjects import Analysed
from p300sda.report.text import doubts, letters
from p300sda.report.text.erp_tables import subject_erp_table
from p300sda.report.text.rows import by_subject, of_dataset, ranked_methods
from p300sda.report.text.tables import TextTable, flash_totals
from p300sda.report.text.words import interval, p_equals
from p300sda.settings.wording import listed
from p300sda.study.erp.quality import opposed, poor_channels, swamped
from p300sda.study.erp.waves import ALL, Erps
from p300sda.study.results import Results

WORRYING_SHARE = 0.1  # of the flashes, dropped or in bad stretches
WORRYING_ACCURACY = 0.7  # below it, a speller is not thought usable
FEWEST_FOR_OUTLIERS = 8
LEAST_GAP = 0.1  # of AUC, from an outlier to the median


@dataclass(frozen=True, eq=False)
class SubjectView:
    name: str
    headline: str
    concerns: list[str]
    plates: list[Plate]
    letters: list[letters.Spelled]
    measures: TextTable
    notes: list[str]


def subject_views(results: Results, dataset: str, subjects: Sequence[Analysed]) -> Iterator[SubjectView]:
    """Each shows the leading method, or the next where that one failed."""
    ranked, fits = ranked_methods(results, dataset), of_dataset(results.subjects, dataset)
    spelled, measured, notes = (
        by_subject(table, dataset) for table in (results.letters, results.erp, results.notes)
    )
    totals, overruled = flash_totals(results, dataset), doubts.overruled(results, dataset)
    dropped = 1 - totals["used"] / totals["found"]
    floors = {method: _outlier_floor(aucs.to_numpy()) for method, aucs in fits.groupby("method")["auc"]}
    upside_down = opposed({each.name: each.recording.erps for each in subjects})
    for analysed in subjects:
        subject, row = analysed.name, analysed.rows[analysed.first_of(ranked) or ""]
        typed = [letters.Spelled.of(each) for each in spelled.get(subject, []) if each.method == row.method]
        right, known = letters.tally(typed)
        failed = [method for method in results.methods if method not in analysed.fits]
        concerns = {
            "not above chance": doubts.at_chance(row),
            "AUC far below the others'": row.auc < floors[row.method],
            f"{right} of {known} letters right": right < WORRYING_ACCURACY * known,
            f"{dropped[subject]:.0%} of flashes dropped": dropped[subject] > WORRYING_SHARE,
            **_signal_concerns(analysed.recording.erps),
            "response opposite to the others' (are labels or polarity reversed?)": subject in upside_down,
            "an audit finding is overruled": subject in overruled,
            f"{listed(failed, 5)} failed": bool(failed),
        }
        yield SubjectView(
            name=subject,
            headline=_auc(row) + f", {right} of {known} letters" * bool(known),
            concerns=[words for words, holds in concerns.items() if holds],
            plates=subject_plates(analysed, row.method),
            letters=typed,
            measures=subject_erp_table(measured.get(subject, [])),
            notes=[each.note for each in notes.get(subject, [])],
        )


def _auc(row: Any) -> str:
    ends = "" if np.isnan(row.auc_low) else f" ({interval(row.auc_low, row.auc_high, '.2f')})"
    chance = "" if np.isnan(row.p_chance) else f", {p_equals(row.p_chance)}"
    return f"AUC {row.auc:.3f}{ends}{chance}"


def _outlier_floor(aucs: np.ndarray) -> float:
    """Tukey's lower fence."""
    if len(aucs) < FEWEST_FOR_OUTLIERS:
        return 0
    low, median, high = np.percentile(aucs, [25, 50, 75])
    return min(low - 1.5 * (high - low), median - LEAST_GAP)


def _signal_concerns(erps: Erps) -> dict[str, bool]:
    if erps.quality is None:
        return {}
    share = erps.quality.in_bad_stretch.mean()
    poor = [erps.channels[row] for row in np.flatnonzero(poor_channels(erps.quality))]
    return {
        f"{share:.0%} of flashes in bad stretches": share > WORRYING_SHARE,
        "artefacts or drift swamp the averages": swamped(erps.waves[ALL], erps.quality),
        f"poor channel{'s' * (len(poor) > 1)} {listed(poor, 8)}": bool(poor),
    }
