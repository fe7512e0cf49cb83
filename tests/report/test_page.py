import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from rich.console import Console

import p300sda
from p300sda.report import methods_paragraph, terminal_table, write_report
from p300sda.report.drawing import gallery, plots
from p300sda.report.subjects import read_subjects
from p300sda.report.text import markup, tables
from p300sda.report.text.headlines import headlines
from p300sda.study import load_results
from tests.conftest import ROOT
from tests.report.invented import CHANNELS, invent, rows_of

FORMULA, MATHS = "=1+<b>x", "$a_b$"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append((self.lasttag, data))


def printed(results, **options):
    console = Console(width=100, **options)
    with console.capture() as capture:
        console.print(terminal_table(results))
    return capture.get()


@pytest.fixture(scope="module")
def awkward():
    subjects = {FORMULA: ("Fz", MATHS, "Pz"), MATHS: ("FZ", "Pz")}
    failure = (FORMULA, "[bold]S9", "no file \x1b[2J<b>s9.dat")
    return invent({FORMULA: subjects}, methods=[MATHS, "_x"], failures=[failure])


@pytest.fixture(scope="module")
def folder(awkward, tmp_path_factory):
    return write_report(awkward, tmp_path_factory.mktemp("report")).parent


def test_page_fetches_nothing_and_its_links_resolve(folder):
    page = Page(folder / "report.html")
    ids = [value for name, value in page.attributes if name == "id"]
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert all(link.startswith("data:") or link[1:] in ids for link in links)
    assert "script" not in page.tags
    assert len(ids) == len(set(ids))
    assert page.tags.count("svg") == page.tags.count("figure") == 14 + 2 * 5
    assert next(text for tag, text in page.texts if tag == "h2") == "Summary"
    assert ("span", "Simulated data") in page.texts


def test_names_stay_text_in_the_page_and_its_figures(folder):
    page = Page(folder / "report.html")
    assert "b" not in page.tags
    assert {("a", FORMULA), ("td", MATHS), ("td", "_x")} <= set(page.texts)
    assert {("text", FORMULA), ("text", MATHS), ("text", "_x")} <= set(page.texts)


def test_names_stay_text_in_markdown_latex_and_the_terminal(awkward, folder):
    from markdown_it import MarkdownIt  # comes with rich

    html = MarkdownIt().enable("table").render((folder / "table.md").read_text(encoding="utf-8"))
    assert ">=1+&lt;b&gt;x</td>" in html
    assert f">{MATHS}</td>" in html
    latex = (folder / "table.tex").read_text(encoding="utf-8")
    assert r"=1+\textless{}b\textgreater{}x" in latex
    assert r"\$a\_b\$ & " in latex
    assert f"{FORMULA}, [bold]S9: no file  [2J<b>s9.dat" in printed(awkward)


def test_a_cell_cannot_break_its_row():
    table = tables.TextTable("t", ["a", "b"], [["[1]|x\n&\\", tables.Bold("50%")]])
    assert r"| \[1\]\|x \&\\ | **50%** |" in markup.markdown(table)
    assert r"{[}1{]}\textbar{}x \&\textbackslash{} & \textbf{50\%} \\" in markup.latex(table)


def test_the_same_results_give_the_same_bytes(awkward, folder, tmp_path):
    assert write_report(awkward, tmp_path).read_bytes() == (folder / "report.html").read_bytes()


def test_terminal_shows_mean_sd_paper_and_the_best():
    results = invent()
    auc = results.subjects.query("method == 'gsda_stop'")["auc"]
    cell = f"{auc.mean():.3f} ± {auc.std():.3f}"
    assert re.search(rf"gsda_stop \* +{cell} +0.90 ± 0.02", printed(results))
    styled = printed(results, force_terminal=True, color_system="standard")
    assert f"\x1b[1m{cell}" in styled
    assert "\x1b[1msda" not in styled


def test_no_method_is_called_best_without_enough_subjects(awkward):
    assert "*" not in printed(awkward)
    assert "significantly" not in " ".join(headlines(awkward, FORMULA))
    assert "significantly better than each" in " ".join(headlines(invent(), "lab"))


def test_accounting_adds_up():
    table = tables.accounting_table(invent(), "lab")
    total = dict(zip(table.headings, table.rows[-1], strict=True))
    assert (total["Found"], total["Used"], total["Dropped too near a file's end"]) == ("1,694", "1,680", "14")


def test_a_run_in_which_everyone_failed_still_says_why(tmp_path):
    results = invent({}, failures=[("lab", "S1", "truncated file")])
    assert ("td", "truncated file") in Page(write_report(results, tmp_path)).texts
    assert "S1: truncated file" in printed(results)


def test_a_large_study_stays_small(tmp_path):
    wide = {f"subject-{k}": [f"E{channel}" for channel in range(128)] for k in range(120)}
    results = invent({"wide": wide, "one": {"S": CHANNELS}}, methods=[f"m{k}" for k in range(12)])
    path = write_report(results, tmp_path)
    assert path.stat().st_size < 120 * 40e3
    assert ("a", "subject-119") in Page(path).texts


def test_the_report_loads_no_slow_library_that_it_can_do_without():
    code = (
        "import sys, p300sda.report.text.terminal;"
        "import p300sda.report.page;"
        "assert not {'mne', 'sklearn', 'numba', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def everywhere(results):
    return " ".join(headlines(results, "lab")), " ".join(printed(results).split())


def test_the_summary_shows_what_casts_doubt_on_a_result():
    results = invent()
    results.subjects.loc[[0, 3, 5], "p_chance"] = 0.3, 0.05, 0.049  # A's is not the leading method's
    results.recordings.loc[6, "overruled"] = "copy: two runs are alike"
    for text in everywhere(results):
        assert "Not above chance with gsda_stop (p >= 0.05), 1 of 7 subjects: B." in text
        assert "for G: copy: two runs are alike." in text
        assert "All subjects: channel Fz is flat." in text
    assert "Simulated data" in printed(results)
    assert [row[0] for row in tables.subject_table(results, "lab").rows if "†" in "".join(row)] == ["A", "B"]


def test_six_subjects_cannot_tell_five_methods_apart():
    results = invent({"lab": dict.fromkeys("ABCDEF", CHANNELS)}, methods=list("vwxyz"))
    assert results.summary["best"].any()  # as version 1 has it
    assert "*" not in printed(results)
    assert "with 6 subjects, no paired test of 5 methods can reach 5%" in everywhere(results)[1]
    assert "significantly" not in everywhere(results)[0]


def test_a_letter_accuracy_says_what_it_counts():
    results = invent({"lab": {"A": CHANNELS}}, methods=["m"])
    results.speller["correct"] = [10, 20, 95, 96, 97, 98, 99, 99, 99, 99]
    for text in everywhere(results):
        assert "With 10 sequences m gets 99 of 100 letters right (99.0%)" in text
        assert re.search(
            r"With 3 sequences it gets 95 of 100 selections right.*of 30 letters, regrouped", text
        )


def test_a_method_does_not_lead_by_failing_on_the_hard_subjects():
    results = invent(methods=["worse", "better"], failures=[("lab", "A", "it raised", "worse")])
    results.subjects.loc[1, "auc"] = 0.1
    results = replace(results, subjects=results.subjects.drop(index=0))
    results.summary[["subjects", "auc"]] = [[6, 0.8], [7, 0.7]]
    assert re.match("better has .* in the 6 subjects on whom no method failed", everywhere(results)[0])
    assert "1 failed evaluation lab, A: method worse: it raised" in everywhere(results)[1]
    assert "worse 6" in everywhere(results)[1]


def test_version_1_results_give_a_report_that_claims_no_test_of_chance(tmp_path):
    results = load_results(ROOT / "tests/fixtures/version_1/results")
    html = write_report(results, tmp_path).read_text(encoding="utf-8")
    assert "predate the test of chance" in html and "predate" in printed(results)
    assert "tested against chance" not in html
    assert html.count('class="subject"') == 2
    assert not re.search(r"\bnan\b|None", re.sub('base64,[^"]*', "", html))


def test_conditions_groups_and_channels_reach_the_page(lab, tmp_path):
    manifest = lab / "data_manifest.yaml"
    design = "    conditions: {early: [1], late: [2]}\n    groups: {old: [sim01, sim02], young: [sim03]}\n"
    manifest.write_text(manifest.read_text() + design)
    methods = [{"name": "two", "method": "sda", "best_channels": 2}]
    pipeline = p300sda.Pipeline(methods=methods, evaluation={"folds": 2}, speller=None)
    results = p300sda.run(lab, pipeline, out=tmp_path / "out", jobs=1, quiet=True)
    texts = Page(tmp_path / "out/report.html").texts
    for title in (
        "AUC of two in each condition",
        "The response in each group",
        "How often each channel is chosen",
    ):
        assert ("h4", title) in texts
    aucs = results.conditions.pivot(index="subject", columns="condition", values="auc")
    moved = results.transfer.query("trained_on == 'early'")["auc"]
    for values in aucs["late"], moved, results.subjects["auc"][:2]:
        assert ("td", f"{values.mean():.3f} ± {values.std():.3f}") in texts
    gap = (aucs["early"] - aucs["late"]).mean()
    assert f"condition early minus late is {gap:+.3f}" in " ".join(printed(results).split())


def test_the_adaptive_speller_is_shown_as_typed_and_as_revised():
    results = invent({"lab": dict.fromkeys("AB", CHANNELS)}, methods=["free"])
    results.pipeline["methods"][0]["method"] = "adaptive"
    wrong = {"A": [(1, 1), (2, 1), (2, 0)], "B": [(1, 1), (1, 0), (1, 0)]}  # typed, revised
    rows = [["lab", name, "free", 10, k + 1, k + 1, *own[k]] for name, own in wrong.items() for k in range(3)]
    results = replace(results, adaptive=rows_of("adaptive", rows), stopping=results.stopping[:0])
    plates = gallery.plates(results, "lab", read_subjects(results, "lab"))["speller"]
    typed, revised = plates[-1].chart.panels["10 sequences"]
    assert (list(typed.y), list(revised.y)) == ([100, 75, 50], [100, 25, 0])
    faultless = results.adaptive.assign(wrong_typed=0, wrong_revised=0, missed_typed=0, idle=4, false_typed=1)
    *_, while_idle = plots.adaptive_errors({10: faultless}).panels["10 sequences"]
    assert list(while_idle.y) == [25, 25, 25]
    assert plots.adaptive_errors({10: faultless.assign(idle=0)}).y.limits[1] > 5  # no axis of hundredths
    assert "Once revised, 6 of 6 are right" in everywhere(results)[0]
    text = methods_paragraph(results, "lab")
    assert "without labels" in text
    assert not re.search("cross-validation|out-of-fold|Dynamic stopping|training data", text)
