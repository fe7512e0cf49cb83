from dataclasses import replace

import numpy as np
import pytest
import scipy.io

from p300sda import InputError
from p300sda.classifiers.metrics import auc
from p300sda.recordings.simulation import write_bci2000
from p300sda.study import Pipeline
from p300sda.study.export.weights import export_classifier
from tests.models import replay
from tests.models.responder import responder
from tests.recordings.lab import save_mat, subjects_of

RUN = responder("EXPORT", sequences=8)
LATER = responder("YES", sequences=15, run=2)


def exported(folder, files="a.dat", pipeline=None, **keys):
    pipeline = Pipeline(**pipeline or {})
    [subject] = subjects_of(folder, files, **{"events": {}} | keys)
    return export_classifier(subject, pipeline, pipeline.methods[0], map)


def replayed(export, signal, onsets):
    return replay.scores(replay.parameters_in(export.classifier.parameters()), signal, 256, onsets)


def with_timing(path, post_sequence):
    """The file, with BCI2000's timing in its header."""
    timing = {"StimulusDuration": "62.5ms", "ISIMinDuration": "125ms", "PostSequenceDuration": post_sequence}
    lines = "Source int SampleBlockSize= 16\r\n" + "".join(
        f"Application float {k}= {v}\r\n" for k, v in timing.items()
    )
    content, heading = path.read_bytes(), b"[ Parameter Definition ]\r\n"
    size = int(content.split()[3])
    content = content.replace(b"%8d" % size, b"%8d" % (size + len(lines)), 1)
    path.write_bytes(content.replace(heading, heading + lines.encode(), 1))


@pytest.fixture
def folder(tmp_path):
    write_bci2000(tmp_path / "a.dat", RUN)
    return tmp_path


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    write_bci2000((folder := tmp_path_factory.mktemp("export")) / "a.dat", RUN)
    return exported(folder)


def test_the_replay_makes_the_selections_that_bci2000_made(real_data):
    parameters, signal, states = replay.read_dat(real_data / "bci2000" / "speller.dat")
    onsets = replay.rises(states["StimulusCode"])
    scores, codes = replay.scores(parameters, signal, 256, onsets), states["StimulusCode"][onsets]
    chosen = [
        replay.selection(*each, 6, 8)
        for each in zip(scores.reshape(5, -1), codes.reshape(5, -1), strict=True)
    ]
    assert chosen == states["SelectedTarget"][replay.rises(states["SelectedTarget"])].tolist()
    assert len(set(chosen)) == 5


def test_the_file_spells_a_later_run_when_replayed(export, tmp_path):
    export.save(tmp_path / "a.prm")
    content = (tmp_path / "a.prm").read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n") == 5
    parameters = replay.parameters_in(content.decode("ascii"))
    assert parameters["AlignChannels"][0] == "0"
    scores = replay.scores(parameters, LATER.signal, 256, LATER.onsets)
    chosen = [
        replay.selection(*each, 6, 6)
        for each in zip(scores.reshape(3, -1), LATER.codes.reshape(3, -1), strict=True)
    ]
    assert chosen == [25, 5, 19]  # Y, E, S
    assert auc(scores, LATER.labels) == pytest.approx(export.auc, abs=0.06)


def test_an_offset_or_a_drift_changes_no_score(export):
    drift = np.arange(6)[:, None] * (1e4 - 0.5 * np.arange(LATER.signal.shape[1]))
    plain, drifting = (
        replayed(export, signal, LATER.onsets) for signal in (LATER.signal, LATER.signal + drift)
    )
    np.testing.assert_allclose(drifting, plain, atol=1e-8)


@pytest.mark.parametrize(
    "pipeline",
    [
        {"preprocessing": {"tmin_s": 0.1, "tmax_s": 0.7}},
        {"preprocessing": {"reference": "average"}},
        {
            "preprocessing": {"reference": ["Fz", "Cz"]},
            "methods": [{"method": "gsda_stop", "channels": ["Pz", "Cz"]}],
        },
        {"methods": [{"method": "autosda", "best_channels": 2}]},
    ],
)
def test_the_printed_figures_are_those_of_such_a_file(tmp_path, pipeline):
    """Export from all letters but the last fold's: its replay must give that fold's scores."""
    run = responder("FIVES")
    write_bci2000(tmp_path / "a.dat", run)
    write_bci2000(
        tmp_path / "b.dat",
        replace(run, onsets=run.onsets[:288], codes=run.codes[:288], labels=run.labels[:288], text="FIVE"),
    )
    whole, first = (exported(tmp_path, name, pipeline) for name in ("a.dat", "b.dat"))
    signal = replay.read_dat(tmp_path / "a.dat")[1]
    np.testing.assert_allclose(
        replayed(first, signal, run.onsets[288:]), whole.scores["score"][288:], atol=1e-3
    )
    by_letter = (
        whole.scores["score"].to_numpy().reshape(5, -1),
        run.codes.reshape(5, -1),
        run.labels.reshape(5, -1),
    )
    assert whole.auc == pytest.approx(
        np.mean([auc(scores, labels) for scores, _, labels in zip(*by_letter, strict=True)])
    )
    right = [
        replay.selection(scores[part], codes[part], 6, 6) == target
        for scores, codes, _, target in zip(*by_letter, [6, 9, 22, 5, 19], strict=True)
        for part in (slice(0, 36), slice(36, 72))
    ]
    assert whole.speller.set_index("sequences").loc[3].tolist() == [10, sum(right)]


def test_the_advice_is_the_fewest_sequences_from_which_on_the_letters_are_right(export, folder):
    accuracy = export.speller.set_index("sequences").eval("correct / selections")
    assert accuracy.loc[export.sequences :].min() >= 0.95 > accuracy[export.sequences - 1]
    assert f"Advised number of sequences: {export.sequences}." in export.summary
    noise = replace(RUN, signal=10 * np.random.default_rng(0).normal(size=RUN.signal.shape))
    write_bci2000(folder / "noise.dat", noise)
    assert exported(folder, "noise.dat").sequences is None


def test_markers_that_lead_move_the_weights_and_not_the_onsets(export, folder):
    write_bci2000(folder / "early.dat", replace(RUN, onsets=RUN.onsets - 32))
    shifted = exported(folder, "early.dat", events={"shift_s": 0.125})
    expected = replayed(export, LATER.signal, LATER.onsets)
    np.testing.assert_allclose(replayed(shifted, LATER.signal, LATER.onsets - 32), expected, atol=1e-6)


def test_channels_keep_the_amplifiers_numbers(folder):
    export = exported(folder, channels=["Pz", "Cz"])
    assert (export.classifier.numbers, export.classifier.names) == ((3, 6), ("Cz", "Pz"))
    rows = np.vstack([np.arange(RUN.signal.shape[1]) / 256, RUN.signal])
    save_mat(folder / "a.mat", RUN, eeg=rows, channels=["time", *RUN.channels])
    other = exported(folder, "a.mat", channels=["Pz", "Cz"], events={"target": 2, "nontarget": 1})
    assert (other.classifier.numbers, other.sequences) == ((3, 6), None)
    assert "Check that its source gives the channels in this order" in other.summary


def test_the_epoch_fits_into_the_pause_after_a_letter(folder):
    with_timing(folder / "a.dat", "500ms")
    assert 630 < exported(folder).classifier.epoch_ms <= 687.5
    with pytest.raises(InputError, match=r"PostSequenceDuration add up to 0\.688 s"):
        exported(folder, pipeline={"preprocessing": {"tmax_s": 0.8}})


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ({"preprocessing": {"low_hz": 1}}, "low_hz"),
        ({"preprocessing": {"tmin_s": -0.1}}, "tmin_s"),
        ({"preprocessing": {"baseline_s": [-0.2, 0]}}, "baseline_s"),
        ({"preprocessing": {"tmax_s": 0.1}}, "tmax_s"),
        ({"artefacts": {"winsorise_percent": 1}}, "winsorise_percent"),
        ({"methods": [{"method": "autosda", "prior": "others"}]}, "prior"),
    ],
)
def test_a_pipeline_that_bci2000_could_not_run_is_refused(folder, pipeline, message):
    with pytest.raises(InputError, match=message):
        exported(folder, pipeline=pipeline)


def test_recordings_that_fit_no_one_amplifier_are_refused(tmp_path):
    write_bci2000(tmp_path / "1.dat", RUN)
    write_bci2000(tmp_path / "2.dat", responder("A", sequences=3, run=2, rate_hz=512.0))
    with pytest.raises(InputError, match=r"2\.dat: it is sampled at 512 Hz"):
        exported(tmp_path, "{run}.dat")
    write_bci2000(
        tmp_path / "2.dat", replace(LATER, signal=LATER.signal[::-1], channels=LATER.channels[::-1])
    )
    with pytest.raises(InputError, match="different orders"):
        exported(tmp_path, "{run}.dat")
    epochs = np.stack([RUN.signal[:, at : at + 200] for at in RUN.onsets])
    scipy.io.savemat(tmp_path / "e.mat", {"X": epochs, "y": RUN.labels, "fs": 256})
    with pytest.raises(InputError, match="ready-cut epochs"):
        exported(tmp_path, "e.mat")


def test_a_labs_own_parameter_file_is_not_replaced(export, tmp_path):
    (own := tmp_path / "own.prm").write_text("Source int SamplingRate= 256Hz\n")
    with pytest.raises(InputError, match="left as it is"):
        export.save(own)
    for _ in range(2):
        export.save(tmp_path / "new.prm")
    assert own.read_text() == "Source int SamplingRate= 256Hz\n"


def test_a_response_that_jitters_gets_fixed_weights_and_a_note(export, tmp_path):
    write_bci2000(tmp_path / "a.dat", responder("EXPORT", sequences=8, jitter_s=0.1))
    found, later = exported(tmp_path), responder("YES", sequences=15, run=2, jitter_s=0.1)
    assert "latency varies" in " ".join(found.notes)
    assert "latency" not in " ".join(export.notes)
    assert auc(replayed(found, later.signal, later.onsets), later.labels) == pytest.approx(
        found.auc, abs=0.06
    )
