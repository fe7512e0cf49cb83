import csv
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.text import Text
from numpy.testing import assert_allclose

from p300sda.errors import InputError
from p300sda.report import export_figures, figures, write_phillips
from p300sda.report.drawing.averages import FALSE_POSITIVE_RATES, average, roc_curve
from p300sda.report.subjects import read_subjects
from p300sda.report.text.rows import comparable_rows
from p300sda.study.erp import scalp
from tests.report.invented import CHANNELS, invent

EVERY_FIGURE = {
    *("auc", "roc", "learning", "speller_accuracy", "speller_bits", "speller_letters", "stopping"),
    *("erp", "r2", "divergence", "kept", "pattern", "scalp", "hypersurface", "criterion"),
}


@pytest.fixture(scope="module")
def results():
    return invent()


@pytest.fixture(scope="module")
def drawn(results):
    return figures(results)


def test_figures_show_the_results(results, drawn):
    assert set(drawn) == EVERY_FIGURE
    best = results.subjects.query("method == 'gsda_stop'").sort_values("auc", ascending=False)
    axes = drawn["auc"].axes[0]
    assert_allclose(axes.lines[-1].get_xdata(), best["auc"])
    assert [text.get_text() for text in axes.get_yticklabels()] == list(best["subject"])
    divergence = np.mean([results.recording("lab", name).divergence for name in best["subject"]], axis=0)
    assert_allclose(drawn["divergence"].axes[0].images[0].get_array(), divergence)
    surface = results.fit("lab", "A", "gsda_stop").surface
    star = drawn["hypersurface"].axes[0].lines[-1].get_xydata()
    assert_allclose(star, [[surface[name][surface["chosen"]] for name in ("l1", "rss")]])
    assert drawn["roc"]._repr_png_()[0].startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("subjects", "channels", "methods", "scale"),
    [
        (1, ["Fz", "Cz", "Pz"], ["autosda"], 1e-7),
        (
            40,
            [f"EEG channel number {k}" for k in range(128)],
            [f"a_long_name_of_a_method_{k}" for k in range(12)],
            1e6,
        ),
        (3, CHANNELS, ["sda", "gsda", "gsda_bm", "gsda_bmstop", "gsda_stop"], 1),
    ],
)
def test_no_label_overlaps_another_or_leaves_its_figure(subjects, channels, methods, scale, monkeypatch):
    boxes, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if isinstance(renderer, RendererAgg) and text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-0.5)))

    monkeypatch.setattr(Text, "draw", record)
    results = invent(
        {"lab": {f"WOMAN-WORK-MWMWMWMW-{k}": channels for k in range(subjects)}}, methods, scale=scale
    )
    for name, figure in figures(results).items():
        FigureCanvasAgg(figure).draw()
        figure.set_layout_engine("none")
        boxes.clear()
        figure.canvas.draw()
        assert len(boxes) > 5
        assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)], name
        assert not [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4], name


def test_only_what_the_results_hold_is_drawn():
    results = invent({"a/b": {"S": CHANNELS}, "a:b": {"S": ["1", "2"]}}, speller=False, linear=False)
    assert set(figures(results)) == {
        f"{d}/{f}" for d in ("a/b", "a:b") for f in ("auc", "roc", "erp", "r2", "divergence")
    }
    with pytest.raises(InputError, match="found sda, gsda_stop"):
        figures(results, method="lda")


@pytest.mark.parametrize(("format", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_export_keeps_data_sets_apart_and_inside_the_folder(tmp_path, format, start):
    results = invent(
        {"../a": {"被験者" if format == "svg" else "Zoë": ["1"]}, "..:a": {"S": ["1"]}},
        speller=False,
        linear=False,
    )
    paths = export_figures(results, tmp_path, format)
    assert len(paths) == 10
    assert set(paths) == set((tmp_path / "figures").iterdir())
    assert all(path.read_bytes().startswith(start) for path in paths)


def test_channels_are_averaged_by_name_among_subjects_of_one_unit():
    results = invent({"lab": {"A": ["Fz", "Pz"], "B": ["PZ", "Oz"], "C": ["Pz"]}})
    results.archives["lab", "C"] = replace(results.archives["lab", "C"], unit="a.u.")
    a, b = (results.recording("lab", name).erp[1] for name in "AB")
    averages = average(read_subjects(results, "lab"))
    mean, error = averages.waves["class"]["Target"]
    assert (averages.subjects, averages.unit, list(mean.index)) == (2, "µV", ["Fz", "Pz", "Oz"])
    assert_allclose(mean, [a[0], (a[1] + b[0]) / 2, b[1]])
    assert_allclose(error.loc["Pz"], np.abs(a[1] - b[0]) / 2, atol=1e-7)


def test_roc_matches_scikit_learn_with_ties():
    from sklearn import metrics

    labels = np.arange(500) % 6 == 0
    scores = np.random.default_rng(0).normal(labels).round(1)
    false, true, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    assert_allclose(roc_curve(scores, labels), np.interp(FALSE_POSITIVE_RATES, false, true))
    assert_allclose(roc_curve(np.zeros(500), labels), FALSE_POSITIVE_RATES)


def test_a_mean_curve_has_the_same_subjects_at_every_point():
    lengths = {"short": 2, "a": 5, "b": 5, "long": 9}
    table = pd.DataFrame(
        [(name, k) for name, n in lengths.items() for k in range(n)], columns=["subject", "k"]
    )
    assert comparable_rows(table, "k").groupby("subject").size().to_dict() == {"a": 5, "b": 5, "long": 5}


def test_scalp_positions_agree_with_mne():
    import mne

    measured = mne.channels.make_standard_montage("biosemi64").get_positions()["ch_pos"]
    by_name = scalp.flat_positions(list(measured), {})
    unnamed = {f"#{name}": tuple(xyz + np.array([0, 0.01, 0.04])) for name, xyz in measured.items()}
    by_measure = scalp.flat_positions(list(unnamed), unnamed)
    assert len(by_name) == len(by_measure) == 64
    assert_allclose(list(by_name.values()), list(by_measure.values()), atol=0.05)
    assert by_name["C3"][0] < 0 < by_name["Fz"][1]
    assert_allclose(
        scalp.flat_positions(["Fz", "Cz", "C4", "EEG t5"], {})["EEG t5"], by_name["P7"], atol=0.02
    )
    assert not scalp.flat_positions(["Fz", "Cz", "Pz", "Oz", "EOG"], {})


def test_phillips_writes_six_figures_and_both_readings(tmp_path):
    assert write_phillips(tmp_path, draws=50, format="svg").row_count == 15
    drawings = [path.read_text(encoding="utf-8") for path in sorted(tmp_path.glob("*.svg"))]
    assert ["variance x 0.5" in svg and "sigma x 0.5" in svg for svg in drawings] == [False, False, True] * 2
    with (tmp_path / "phillips.csv").open() as file:
        errors = {
            (row["assumed_noise"], row["rule"]): float(row["median_error"]) for row in csv.DictReader(file)
        }
    assert errors["variance x 0.5", "icomp"] < 0.05 < 1 < errors["variance x 0.5", "cl"]


@pytest.mark.parametrize("options", [{"draws": 0}, {"seed": -1}, {"format": "gif"}])
def test_phillips_refuses_bad_options(tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        write_phillips(tmp_path, **options)
