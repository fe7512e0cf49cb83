import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from rich.console import Console

from p300sda.report import terminal_table, write_report
from p300sda.report.text import markup, tables
from p300sda.report.text.headlines import headlines
from tests.report.invented import CHANNELS, invent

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
    assert page.tags.count("svg") == page.tags.count("figure") == 13
    assert next(text for tag, text in page.texts if tag == "h2") == "Summary"
    assert ("span", "Simulated data") in page.texts


def test_names_stay_text_in_the_page_and_its_figures(folder):
    page = Page(folder / "report.html")
    assert "b" not in page.tags
    for tag in ("td", "text"):
        assert {(tag, FORMULA), (tag, MATHS), (tag, "_x")} <= set(page.texts)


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
    assert path.stat().st_size < 2e6
    assert ("td", "subject-119") in Page(path).texts


def test_the_report_loads_no_slow_library_that_it_can_do_without():
    code = (
        "import sys, p300sda.report.text.terminal;"
        "import p300sda.report.page;"
        "assert not {'mne', 'sklearn', 'numba', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_summary_shows_what_casts_doubt_on_a_result():
    results = invent()
    results.subjects.loc[1, "auc_low"] = 0.49
    summary = " ".join(headlines(results, "lab"))
    assert "For 1 subject it is not clearly above chance" in summary
    assert "All subjects: channel Fz is flat." in summary
    assert "All subjects: channel Fz is flat." in printed(results)
    assert "Simulated data" in printed(results)
