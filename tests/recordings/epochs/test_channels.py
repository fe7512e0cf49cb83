"""Which channels are features, and what they are called."""

import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import (
    choose_features,
    require_one_order,
    with_bids_channels,
    with_names,
)
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.recording import Recording

NOISE = np.random.default_rng(0).normal(size=(40, 6000))


def features(recording):
    return [recording.names[row] for row in choose_features(recording, Reading(), [])[0]]


def test_measures_beside_the_eeg_are_known_by_name():
    others = ["Low Alpha", "Gamma_TP10", "CQ_O1", "EQ.OVERALL", "HSI_AF7", "MagX", "MOT.Q1", "Heart_Rate"]
    others += ["Analog Channel 1", "Sampling Rate", "TRG", "Optics3", "Validation Indicator", "Attention"]
    eeg = ["Fz", "TP10", "EXG Channel 0", "EEG 001", "E12", "A1", "M2", "FFC1h", "Ch3", "Cz-A1", "Nz", "CB1"]
    assert features(Recording(NOISE[: len(others + eeg)], channels=others + eeg)) == eeg


def test_slower_streams_are_known_by_their_look_but_railed_or_repeated_eeg_is_kept():
    held = NOISE[0, :600].repeat(10)
    railed = np.where(np.arange(6000) < 4500, 187500, NOISE[1])
    assert features(Recording(np.vstack([NOISE[2], held, railed, np.arange(6000) % 256]))) == ["Ch1", "Ch3"]
    assert features(Recording(NOISE[:2].repeat(4, axis=1))) == ["Ch1", "Ch2"]


def test_bids_states_nothing_with_na(tmp_path):
    rows = ["name\ttype\tstatus", "a\tn/a\tn/a", "b\tEEG\tbad", "C\tEOG\tgood", "d\t\tgood", "e\teeg\tn/a"]
    (tmp_path / "channels.tsv").write_text("\n".join(rows))
    recording = Recording(NOISE[:5], channels=list("abcde"))
    assert features(with_bids_channels(recording, tmp_path / "channels.tsv")) == ["a", "d", "e"]


def test_names_go_by_position_and_overriding_a_label_is_noted():
    recording = Recording(NOISE[:4], channels=["C3", "Cz", "C4", "Status"])
    swapped = with_names(recording, ["C4", "Cz", "C3"])
    assert swapped.names == ["C4", "Cz", "C3", "Status"]
    assert "C3 is now C4, C4 is now C3" in swapped.notes[0]
    assert not with_names(recording, ["c3", "cz", "c4"]).notes


def test_names_for_the_eeg_alone_pass_over_a_nameless_counter_and_trigger():
    signal = np.vstack([np.arange(6000), NOISE[:2], np.arange(6000) % 50 == 0])
    assert with_names(Recording(signal), ["Cz", "Pz"]).names == ["Ch1", "Cz", "Pz", "Ch4"]


def test_runs_in_different_orders_cannot_share_one_list_of_names():
    names = ["Fz", "Cz"]
    require_one_order([["Cz", "Fz", "STI"], ["cz", "fz"], ["EEG 1", "EEG 2"]], names)
    require_one_order([None, ["Fz", "Cz"]], names)
    require_one_order([["Cz", "Fz"], ["Fz", "Cz"]], [])
    for stated in ([["Fz", "Cz"], ["Cz", "Fz"]], [None, ["Cz", "Fz"]]):
        with pytest.raises(InputError, match="different orders"):
            require_one_order(stated, names)
