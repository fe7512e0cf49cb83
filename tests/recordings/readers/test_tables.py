"""CSV recordings and event files, as Windows and spreadsheets save them."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.recordings.lab import EVENTS, assert_is_the_simulated, frame_of, load, refusal, save_mat, simulated

RUN = simulated()
FRAME = frame_of(RUN)
RECORDING = FRAME.to_csv(index=False, lineterminator="\n")
EVENT_FILE = pd.DataFrame({"onset": RUN.onsets / 256, "duration": 0.0625, "kind": RUN.labels + 1}).to_csv(
    index=False, lineterminator="\n"
)


def inserted(text, line, new):
    lines = text.split("\n")
    return "\n".join([*lines[:line], new, *lines[line:]])


def padding(text):
    return "," * text.partition("\n")[0].count(",")


def quoted(text, change=str):
    return re.sub(r"[^,\n]+", lambda cell: f'"{change(cell[0])}"', text)


SAME = {
    "semicolons": lambda text: text.replace(",", ";"),
    "bars": lambda text: "// note\n" + text.replace(",", "|"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": lambda text: quoted(text, lambda cell: cell.replace(".", ",")),
    "blanks": lambda text: text.replace(",", "  "),
    "blanks after commas": lambda text: text.replace(",", " , "),
    "quoted": quoted,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "titles": lambda text: f"P300 study; day 1\nSubject,7{padding(text)[1:]}\n{padding(text)}\n\n{text}",
    "title with a quote": lambda text: f'"Screen: 24\n{text}',
    "comments": lambda text: "# made by hand, for once\n" + inserted(text, 30, "# a pause") + "# end\n",
    "commented header": lambda text: "# " + text,
    "units row": lambda text: inserted(text, 1, "s" + padding(text).replace(",", ",\u00b5V")),
    "empty rows": lambda text: inserted(inserted(text, 20, padding(text)), 1, "") + f"{padding(text)}\n\n \n",
    "empty columns": lambda text: "," + text.replace("\n", ",,\n,").removesuffix(","),
    "empty marker cells": lambda text: text.replace(",0\n", ",\n"),
    "short rows": lambda text: text.replace(",0\n", "\n"),
    "upper case": str.upper,
    "no last newline": str.rstrip,
    "markers as 2.0": lambda text: text.replace("\n", ".0\n").replace(".0\n", "\n", 1),
    "header again": lambda text: text + text.partition("\n")[0] + "\n",
    "blanks between thousands": lambda text: text.replace("\n4.0,", "\n0\u00a0004.0,"),
    "typeset minus": lambda text: text.replace(",-", ",\u2212"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_recording_in_another_form_gives_the_same(tmp_path, form):
    (tmp_path / "s.csv").write_bytes(SAME[form](RECORDING).encode())
    assert_is_the_simulated(load(tmp_path, "s.csv"), atol=1e-3)


@pytest.mark.parametrize("form", SAME)
def test_an_event_file_in_another_form_gives_the_same(tmp_path, form):
    save_mat(tmp_path / "s.mat", trig=None)
    (tmp_path / "events.csv").write_bytes(SAME[form](EVENT_FILE).encode())
    assert_is_the_simulated(load(tmp_path, "s.mat", events=EVENTS | {"file": "events.csv"}))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (RECORDING.replace(".", ",").encode(), "both as separator and as decimal mark"),
        (RECORDING.encode("utf-16"), 'Save it as "CSV UTF-8"'),
        (
            inserted(RECORDING, 3000, "11.7,1,#DIV/0!,1,1,0").encode(),
            'line 3001 has "#DIV/0!" in the column "C3"',
        ),
        (inserted(RECORDING, 3000, "11.7,1,1,1,1,0,5").encode(), "line 3001"),
        ((RECORDING + "20.9,1.5,-3").encode(), "truncated: its last row has 3 of 6 cells"),
        (RECORDING.replace("C3", "Fz").encode(), 'two columns are named "Fz"'),
        (FRAME.assign(time="1.49E+09").to_csv(index=False).encode(), "a spreadsheet may have rounded them"),
        (b"time,Fz,marker\n", "no rows"),
        (b"sample\tFz\n1,024\t5\n1,025\t6\n1,026\t7\n", 'whether the comma in "1,025" is a decimal mark'),
    ],
    ids=range(9),
)
def test_what_is_ambiguous_or_broken_names_its_cause(tmp_path, content, words):
    (tmp_path / "s.csv").write_bytes(content)
    assert words in refusal(tmp_path, "s.csv")


def test_units_in_a_windows_encoded_header(tmp_path):
    frame = FRAME.assign(time=FRAME["time"] * 1000, Cz=FRAME["Cz"] / 1000)
    header = ["Time (ms)", "Fz (\u00b5V)", "C3 [uV]", "Cz (mV)", "C4 (\u00b5V)", "Marker"]
    frame.to_csv(tmp_path / "s.csv", index=False, header=header, encoding="cp1252")
    trials = load(tmp_path, "s.csv")
    assert_is_the_simulated(trials, atol=1e-3)
    assert (trials.channels, trials.unit) == (tuple(RUN.channels), "uV")


def test_no_header_text_markers_dates_and_a_rate_in_the_title(tmp_path):
    FRAME.drop(columns="time").to_csv(tmp_path / "bare.csv", index=False, header=False)
    assert_is_the_simulated(load(tmp_path, "bare.csv", rate_hz=256), atol=1e-3)
    (tmp_path / "titled.txt").write_text(
        "%Sample Rate = 256 Hz\n" + FRAME.drop(columns="time").to_csv(index=False)
    )
    assert_is_the_simulated(load(tmp_path, "titled.txt"), atol=1e-3)
    dates = pd.Timestamp("2020-01-01 23:59:50") + pd.to_timedelta(FRAME["time"], "s")
    FRAME.assign(time=dates, marker=np.array(["", "No", "Yes "])[FRAME["marker"]]).to_csv(
        tmp_path / "s.csv", index=False
    )
    assert_is_the_simulated(load(tmp_path, "s.csv", events={"target": "yes", "nontarget": "no"}), atol=1e-3)


def test_times_of_day_and_a_repeated_header(tmp_path):
    clock = (pd.Timestamp("2020-01-01 09:59:50") + pd.to_timedelta(FRAME["time"], "s")).dt.strftime(
        "%H:%M:%S.%f"
    )
    FRAME.assign(time=clock).to_csv(tmp_path / "s.csv", index=False)
    assert_is_the_simulated(load(tmp_path, "s.csv"), atol=1e-3)
    (tmp_path / "s.csv").write_text(inserted(RECORDING, RUN.onsets[30] + 1, RECORDING.partition("\n")[0]))
    assert load(tmp_path, "s.csv").accounting["dropped_break"].item() == 5


@pytest.mark.parametrize("style", ["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%y %I:%M:%S,%f %p", "%d %b %Y %H:%M:%S.%f"])
def test_dates_in_a_spreadsheets_style_across_midnight(tmp_path, style):
    dates = pd.Timestamp("2020-02-01 23:59:50") + pd.to_timedelta(FRAME["time"], "s")
    FRAME.assign(time=dates.dt.strftime(style)).to_csv(tmp_path / "s.csv", index=False)
    assert_is_the_simulated(load(tmp_path, "s.csv"), atol=1e-3)


def test_rounded_and_bunched_stamps_are_no_dropouts_but_lost_rows_are(tmp_path):
    bunched = FRAME["time"].groupby(FRAME.index // 12).transform("max")
    for stamps in (FRAME["time"].round(3), FRAME["time"].round(2), bunched):
        frame = FRAME.assign(time=stamps + 1.6e9)
        frame.to_csv(tmp_path / "s.csv", index=False)
        assert_is_the_simulated(load(tmp_path, "s.csv", rate_hz=256), atol=0.1)
        frame.drop(range(RUN.onsets[30] + 4, RUN.onsets[30] + 40)).to_csv(tmp_path / "s.csv", index=False)
        assert load(tmp_path, "s.csv").accounting["dropped_break"].item() == 6
