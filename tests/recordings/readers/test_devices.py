"""Acquisition programs' text files give what the plain table of the same EEG gives."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from p300sda.recordings import load_manifest, load_trials, write_manifest
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers import read_recording
from tests.recordings import devices
from tests.recordings.lab import assert_is_the_simulated, frame_of, load, refusal, simulated, trigger_of

RUN = simulated()
MARKER = trigger_of(RUN).astype(int)
CONTENT = (RUN.signal, RUN.channels, 256, MARKER)


@pytest.mark.parametrize("device", devices.WRITERS)
def test_each_layout_runs_from_its_draft_with_only_the_eeg_as_features(tmp_path, device):
    name, write, _ = devices.WRITERS[device]
    write(tmp_path / name, *CONTENT)
    (subject,) = load_manifest(write_manifest(tmp_path)).subjects()
    trials = load_trials(subject)
    if "OpenBCI" in device:
        assert trials.channels == tuple(f"EXG Channel {number}" for number in range(4))
    else:
        assert trials.channels == tuple(RUN.channels)
    assert trials.flashes["label"].tolist() == RUN.labels.tolist()
    # Stamps that were rounded to a millisecond, or came in bursts, tell the rate and the onsets less exactly.
    is_exact = device not in ("Mind Monitor", "OpenBCI GUI 5")
    assert_allclose(trials.flashes["onset_s"], RUN.onsets / 256, atol=1e-4 if is_exact else 0.002)
    assert_allclose(trials.data, load_trials_of_plain(tmp_path), atol=2e-3 if is_exact else 1)


def load_trials_of_plain(folder):
    frame_of(RUN).to_csv(folder / "plain.csv", index=False)
    return load(folder, "plain.csv").data


def test_a_manifest_that_names_the_prefixed_columns_keeps_them(tmp_path):
    devices.write_emotivpro(tmp_path / "s.csv", *CONTENT)
    events = {"source": "MarkerValueInt", "target": 2, "nontarget": 1}
    assert load(tmp_path, "s.csv", events=events, channels=["EEG.Cz"]).channels == ("EEG.Cz",)
    assert load(tmp_path, "s.csv", events=events, channels=["cz"]).channels == ("Cz",)


def test_a_long_interpolation_is_a_bad_span_and_a_short_one_is_not(tmp_path):
    flags = np.zeros(len(MARKER), int)
    flags[100:103] = flags[700:760] = 1
    devices.write_emotivpro(tmp_path / "s.csv", *CONTENT, interpolated=flags)
    assert list(read_recording(tmp_path / "s.csv", Reading()).bad_spans) == [(700, 760)]


def test_marker_rows_without_stamps_go_with_the_sample_above(tmp_path):
    markers = pd.DataFrame({"cue": RUN.labels + 1, "code": RUN.codes}, index=RUN.onsets + 0.5)
    frame = pd.concat([frame_of(RUN).drop(columns=["time", "marker"]), markers]).sort_index()
    frame.assign(remark="fine").to_csv(tmp_path / "s.csv", index=False)
    trials = load(
        tmp_path, "s.csv", rate_hz=256, events={"source": "cue", "target": 2, "nontarget": 1, "codes": "code"}
    )
    assert_is_the_simulated(trials, atol=1e-3)
    assert trials.flashes["code"].tolist() == RUN.codes.tolist()


def test_rows_of_nan_are_samples_even_under_a_marker(tmp_path):
    frame = frame_of(RUN)
    frame.loc[RUN.onsets[30] - 2 : RUN.onsets[30] + 2, RUN.channels] = np.nan
    frame.to_csv(tmp_path / "s.csv", index=False)
    assert read_recording(tmp_path / "s.csv", Reading()).signal.shape[1] == len(frame)


def test_one_row_a_second_is_not_taken_for_milliseconds(tmp_path):
    devices.write_mind_monitor(tmp_path / "s.csv", *CONTENT)
    frame = pd.read_csv(tmp_path / "s.csv", low_memory=False).dropna(subset="RAW_Fz")
    frame[::252].to_csv(tmp_path / "s.csv", index=False)
    assert read_recording(tmp_path / "s.csv", Reading()).rate_hz == pytest.approx(1, rel=0.05)


def test_openvibe_markers_without_their_dates_are_refused(tmp_path):
    devices.write_openvibe(tmp_path / "s.csv", *CONTENT)
    text = (tmp_path / "s.csv").read_text()
    (tmp_path / "s.csv").write_text(text.replace(":32779", "", 1))
    assert "do not list the same number" in refusal(tmp_path, "s.csv")


def test_easy_is_in_nanovolts_and_needs_its_info_only_for_an_unusual_montage(tmp_path):
    devices.write_easy(tmp_path / "s.easy", *CONTENT)
    assert load(tmp_path, "s.easy").unit == "uV"
    (tmp_path / "s.info").unlink()
    assert "there is no s.info" in refusal(tmp_path, "s.easy")
    eeg = np.vstack([RUN.signal, simulated(run=2).signal[:, : len(MARKER)]])
    devices.write_easy(tmp_path / "s.easy", eeg, list("abcdefgh"), 256, MARKER)
    (tmp_path / "s.info").unlink()
    assert load(tmp_path, "s.easy", channel_names=[*RUN.channels, *"efgh"]).channels[3:5] == ("C4", "e")


TURNED = {
    "pandas": lambda frame: frame.to_csv(),
    "no names": lambda frame: frame.to_csv(header=False, index=False),
    "blanks": lambda frame: frame.to_csv(header=False, sep=" ").replace(" ", "   "),
    "spreadsheet": lambda frame: (
        "\ufeffMy study;;\r\n\r\n" + frame.to_csv(header=False, sep=";", decimal=",")
    ),
    "quoted commas": lambda frame: frame.to_csv(header=False, decimal=",", lineterminator="\r\n"),
    "empty marker cells": lambda frame: frame.replace(0, np.nan).to_csv(header=False, sep="\t"),
}


@pytest.mark.parametrize("form", TURNED)
def test_a_row_for_each_channel(tmp_path, form):
    (tmp_path / "s.csv").write_bytes(TURNED[form](frame_of(RUN).drop(columns="time").T).encode())
    trials = load(tmp_path, "s.csv", rate_hz=256)
    assert_is_the_simulated(trials, atol=1e-3)
    assert trials.channels[0] == ("Ch1" if form == "no names" else "Fz")


def test_broken_rows_of_channels_name_their_cause(tmp_path):
    text = frame_of(RUN).T.to_csv(header=False)
    for broken, words in (
        (text[: len(text) - 5000], "truncated"),
        (text[: text.index("marker") + 50], "truncated"),
        (text.replace(f",{frame_of(RUN).C3[3000]},", ",#REF!,", 1), '"#REF!" in the row "C3"'),
    ):
        (tmp_path / "s.csv").write_text(broken)
        assert words in refusal(tmp_path, "s.csv")


@pytest.mark.parametrize("row", [10, 3000])
def test_a_cell_beyond_the_header_is_named_by_its_line(tmp_path, row):
    lines = frame_of(RUN).to_csv(index=False).splitlines()
    lines[row] += ",2"
    (tmp_path / "s.csv").write_text("\n".join(lines))
    assert f"line {row + 1} has 7 cells for 6 columns" in refusal(tmp_path, "s.csv")
