import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p300sda import InputError, load_results
from p300sda.models.storage import as_csv, load_table
from p300sda.study.batch.folder import Slot
from p300sda.study.batch.tables import make_tables
from tests.study.conftest import quick, run

AWKWARD = ["01", "=1+<b>x", "NA", "NO", "con"]


def test_awkward_subject_names_stay_text(lab, tmp_path):
    for name, file in zip(AWKWARD, sorted(lab.glob("*.dat")), strict=False):
        file.rename(lab / f"{name}_run1.dat")
    results = run(lab, tmp_path / "out", quick(methods=["sda"], evaluation={"folds": 2}), AWKWARD)
    assert sorted(results.subjects["subject"]) == AWKWARD
    with (tmp_path / "out" / "folds.csv").open(newline="") as file:
        assert {row["subject"] for row in csv.DictReader(file)} == {"01", "'=1+<b>x", "NA", "NO", "con"}
    assert len(results.scores("simulated", "=1+<b>x")) > 0


@given(st.lists(st.text("=+-@' \t\r\n\",0aé", max_size=5), min_size=1, max_size=4))
def test_text_survives_csv_and_starts_no_formula(tmp_path_factory, names):
    table = pd.DataFrame({"subject": names, "auc": -0.25})
    (path := tmp_path_factory.getbasetemp() / "text.csv").write_bytes(as_csv(table))
    assert load_table(path, frozenset({"subject"})).to_dict("list") == table.to_dict("list")
    with path.open(newline="", encoding="utf-8") as file:
        assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in csv.reader(file))


def test_names_give_distinct_files_inside_the_folder(tmp_path):
    names = [Slot(tmp_path, "..", name, None, {}).name for name in ("../a", "..\\a", "A", "a", "x" * 999)]
    assert len({name.lower() for name in names}) == 5
    assert all(name.count("/") == 2 and ".." not in name and len(name) < 150 for name in names)


def compared(aucs):
    rows = [
        (
            "subjects",
            {"dataset": "d", "subject": str(n), "method": name, "auc": auc, "features": 1, "seconds": 1},
        )
        for name, values in aucs.items()
        for n, auc in enumerate(values)
    ]
    return make_tables(rows, quick(methods=list(aucs)))


@pytest.mark.parametrize(("subjects", "best"), [(8, []), (9, ["gsda_stop"])])
def test_nothing_is_marked_where_no_test_could_be_significant(subjects, best):
    names = ["sda", "gsda", "gsda_bm", "gsda_bmstop", "gsda_stop"]
    aucs = {name: 0.6 + 0.05 * step * np.linspace(1, 1.2, subjects) for step, name in enumerate(names)}
    assert compared(aucs)["summary"].query("best")["method"].tolist() == best


def test_a_method_does_not_lead_by_failing_on_the_hard_subjects():
    full = np.linspace(0.95, 0.55, 12)
    summary = compared({"sda": full, "gsda": full[:8] - 0.02})["summary"]
    assert summary["auc"].idxmax() == 1
    assert summary["best"].tolist() == [True, False]


def test_the_best_are_those_not_significantly_below_the_top():
    random = np.random.default_rng(0)
    base = random.uniform(0.7, 0.9, 12)
    aucs = {"sda": base - 0.02, "gsda": base + 0.001, "gsda_stop": base + random.normal(0, 0.01, 12)}
    tables = compared(aucs)
    assert tables["summary"]["best"].tolist() == [False, True, True]
    assert tables["summary"]["auc_sd"][0] == pytest.approx(base.std(ddof=1))
    first = tables["comparisons"].iloc[0]
    assert (first["difference"], first["effect_size"], first["p_holm"]) == pytest.approx(
        (-0.021, -1, 6 / 2**12)
    )


def test_the_accounting_adds_up(finished):
    accounting = finished.accounting
    assert (accounting["found"] == accounting["used"] + accounting.filter(like="dropped").sum(axis=1)).all()
    assert accounting.groupby("subject")["used"].sum().tolist() == finished.recordings["flashes"].tolist()


def test_newer_and_damaged_folders_are_refused(finished, simulated, tmp_path):
    folder = shutil.copytree(finished.folder, tmp_path / "out")
    (folder / "folds.csv").write_text("a,b\n1,2")
    with pytest.raises(InputError, match=r"folds\.csv is damaged"):
        load_results(folder)
    (folder / "run.json").write_text(json.dumps(finished.index | {"format_version": 99}))
    for opening in (load_results, lambda out: run(simulated, out)):
        with pytest.raises(InputError, match=r"version 99.*Upgrade"):
            opening(folder)
    for text in ("[1", '{"format": "p300sda results", "format_version": 1}'):
        (folder / "run.json").write_text(text)
        with pytest.raises(InputError, match=r"run\.json is damaged"):
            load_results(folder)


def test_optional_tables_come_and_go_and_never_replace_a_users_file(simulated, tmp_path):
    choosing = quick(methods=[{"method": "bayesian_lda", "best_channels": 2}], speller=None)
    assert len(run(simulated, tmp_path, choosing, "sim01").channels) == 6
    assert run(simulated, tmp_path, quick(methods="bayesian_lda", speller=None), "sim01").channels.empty
    assert not (tmp_path / "channels.csv").exists()
    (tmp_path / "channels.csv").write_text("mine")
    with pytest.raises(InputError, match=r"channels\.csv, which p300sda did not write"):
        run(simulated, tmp_path, choosing, "sim01")
    assert (tmp_path / "channels.csv").read_text() == "mine"
