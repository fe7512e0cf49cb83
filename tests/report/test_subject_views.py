from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from p300sda.errors import InputError
from p300sda.report import figures
from p300sda.report.subject_views import subject_views
from p300sda.report.subjects import read_subjects
from p300sda.report.text.erp_tables import erp_table
from tests.report.invented import CHANNELS, invent


def views(results):
    return {view.name: view for view in subject_views(results, "lab", read_subjects(results, "lab"))}


def test_each_trouble_leads_to_its_subject_and_to_nobody_else():
    results = invent({"lab": dict.fromkeys("ABCDEFGHI", CHANNELS)}, methods=["m"])
    results.letters["spelled"] = results.letters["target"]
    assert not any(view.concerns for view in views(results).values())
    results.subjects.loc[0, "p_chance"] = 0.2
    results.subjects.loc[1, "auc"] = 0.55
    results.letters.loc[6, "spelled"] = ""
    results.accounting.loc[3, "found"] = 480
    results.recording("lab", "E").erps.quality.in_bad_stretch[60:120] = True
    results.recording("lab", "F").erps.quality.noise[2] = 50
    results.recordings.loc[6, "overruled"] = "copy"
    results.recording("lab", "H").erps.waves[""].means[:] *= -1
    assert [view.concerns for view in views(results).values()] == [
        ["not above chance"],
        ["AUC far below the others'"],
        ["2 of 3 letters right"],
        ["50% of flashes dropped"],
        ["25% of flashes in bad stretches"],
        ["poor channel Cz"],
        ["an audit finding is overruled"],
        ["response opposite to the others' (are labels or polarity reversed?)"],
        [],
    ]


def test_the_session_shows_where_the_scores_and_the_signal_failed():
    results = invent({"lab": {"A": CHANNELS}}, methods=["m"])
    recording = results.recording("lab", "A")
    results.fit("lab", "A", "m").scores[:] = recording.labels * (np.arange(240) < 117)
    recording.erps.quality.in_bad_stretch[[*range(10, 20), *range(200, 240)]] = True
    session = next(plate.chart for plate in views(results)["A"].plates if plate.name == "session")
    series = {each.label: each for each in session.panels[""]}
    assert_allclose(series["AUC"].y, [1, 0.5])
    assert_allclose(series["Bad stretch"].x, [10.5, 20.5, np.nan, 200.5, 240.5, np.nan])
    assert_allclose(series[""].x, 120.5)


def test_an_idle_selection_is_right_if_nothing_is_typed():
    results = invent({"lab": {"A": CHANNELS}}, methods=["m"])
    results.letters[["target", "spelled", "was_idle"]] = [["", "", True], ["", "B", True], ["", "C", False]]
    assert [letter.right for letter in views(results)["A"].letters] == [True, False, None]


def test_a_subject_has_figures_for_a_paper_in_the_axes_of_its_method():
    results = invent({"lab": {"A": CHANNELS}}, methods=["m"])
    fit = results.fit("lab", "A", "m")
    own = {
        "channels": ["Pz"],
        "times_s": [0.1, 0.2],
        "kept": np.ones((1, 2)),
        "pattern": np.array([[1.0, 2]]),
    }
    results.archives["lab", "A", "m"] = replace(fit, **own)
    drawn = figures(results, subject="A")
    assert set(drawn) == {"erp", "session", "r2", "pattern", "quality"}
    assert_allclose(drawn["pattern"].axes[0].get_xlim(), [50, 250])
    with pytest.raises(InputError, match="found A"):
        figures(results, subject="B")


def test_amplitudes_in_different_units_are_never_averaged():
    results = invent({"lab": dict.fromkeys("ABC", CHANNELS)})
    results.erp[["mean_amplitude", "unit"]] = [[1.0, "uV"], [3.0, "uV"], [500.0, "a.u."]]
    table = erp_table(results, "lab")
    assert [row[table.headings.index("Mean")] for row in table.rows] == ["2.00 ± 1.41 µV", "500 a.u."]
