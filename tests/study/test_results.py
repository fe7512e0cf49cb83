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
    for name in AWKWARD:
        shutil.copy(lab / "sim01_run1.dat", lab / f"{name}_run1.dat")
    results = run(lab, tmp_path / "out", quick(methods=["sda"]), AWKWARD)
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


def test_the_best_are_those_not_significantly_below_the_top(tmp_path):
    random = np.random.default_rng(0)
    base = random.uniform(0.7, 0.9, 12)
    aucs = {"sda": base - 0.02, "gsda": base + 0.001, "gsda_stop": base + random.normal(0, 0.01, 12)}
    headers = [
        (
            Slot(tmp_path, "d", str(n), name, {}),
            {"tables": {"subjects": [{"auc": auc, "features": 1, "seconds": 1}]}},
        )
        for name, values in aucs.items()
        for n, auc in enumerate(values)
    ]
    tables = make_tables(headers, [], quick(methods=list(aucs)))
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
    (folder / "run.json").write_text(json.dumps(finished.index | {"format_version": 2}))
    for opening in (load_results, lambda out: run(simulated, out)):
        with pytest.raises(InputError, match=r"version 2.*Upgrade"):
            opening(folder)
    for text in ("[1", '{"format": "p300sda results", "format_version": 1}'):
        (folder / "run.json").write_text(text)
        with pytest.raises(InputError, match=r"run\.json is damaged"):
            load_results(folder)
