import json

import pytest

from p300sda.errors import InputError
from p300sda.report import export_figures, write_phillips, write_report
from p300sda.report.own_files import OwnFiles
from tests.report.invented import invent


def own(folder, source):
    return OwnFiles(folder, folder / ".p300sda-k.json", source)


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_figures_are_redrawn_when_their_results_change(tmp_path):
    results = invent({"lab": {"S": ["1"]}}, speller=False, linear=False)
    edited, *others = export_figures(results, tmp_path)
    edited.write_text("retouched")
    (tmp_path / "figures" / "kept.svg").write_text("mine")
    write_report(results, tmp_path)
    assert all(path.exists() for path in others)
    other = invent({"a": {"T": ["1"]}, "b": {"T": ["1"]}}, speller=False, linear=False)
    write_report(other, tmp_path)
    now = visible(tmp_path / "figures")
    assert (now.pop(edited.name), now.pop("kept.svg")) == (b"retouched", b"mine")
    assert {name[:2] for name in now} == {"a_", "b_"}


def test_own_files_are_replaced_and_a_foreign_one_stops_all_writing(tmp_path):
    folder = tmp_path / "out"
    own(folder, "old").write({"a": b"1", "b": b"1"})
    own(folder, "new").write({"a": b"2"})
    own(folder, "new").write({"c": b"2"})
    assert visible(folder) == {"a": b"2", "c": b"2"}
    (folder / "d").write_bytes(b"mine")
    with pytest.raises(InputError, match="holds d,"):
        own(folder, "newer").write({"a": b"3", "d": b"3"})
    assert visible(folder) == {"a": b"2", "c": b"2", "d": b"mine"}
    (folder / "d").unlink()
    own(folder, "newer").remove_stale()
    assert not folder.exists()


@pytest.mark.parametrize("damage", ["", "[1]", "3", json.dumps({"0 ../a": "old"})])
def test_a_damaged_list_owns_nothing(tmp_path, damage):
    own(tmp_path, "old").write({"a": b"1"})
    (tmp_path / ".p300sda-k.json").write_text(damage)
    own(tmp_path, "new").remove_stale()
    assert visible(tmp_path) == {"a": b"1"}


def test_phillips_leaves_a_foreign_figure(tmp_path):
    (tmp_path / "phillips_1_density_known.svg").write_text("mine")
    with pytest.raises(InputError, match="phillips_1_density_known"):
        write_phillips(tmp_path, draws=10, format="svg")
    assert visible(tmp_path) == {"phillips_1_density_known.svg": b"mine"}
