import json
from dataclasses import replace

import numpy as np
import pytest

import p300sda
from p300sda import InputError, load_manifest, load_model
from p300sda.recordings.simulation import simulate_run, write_bci2000
from tests.study.conftest import quick

PIPELINE = quick(methods=["autosda"], artefacts={"winsorise_percent": 1})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_bci2000(folder / "ann.dat", simulate_run("CALIBRATION", subject=(0, 2)))
    (folder / "data_manifest.yaml").write_text("datasets: {lab: {files: '{subject}.dat'}}")
    return p300sda.train(folder, PIPELINE, quiet=True)


@pytest.fixture
def record(tmp_path):
    """Write a later recording of the same simulated subject."""

    def write(change=lambda run: run, **options):
        write_bci2000(
            path := tmp_path / "new.dat",
            change(simulate_run("YES", sequences=40, subject=(0, 2), run=2, **options)),
        )
        return path

    return write


def test_a_loaded_model_gives_identical_scores_and_letters(model, record, tmp_path):
    model.save(tmp_path / "model")
    first, second = (each.predict(record()) for each in (model, load_model(tmp_path / "model")))
    assert first.flashes.equals(second.flashes)
    assert first.letters.equals(second.letters)
    assert first.text == "YES"
    assert first.auc > 0.7


def test_unlabelled_with_more_channels_in_another_order(model, record):
    def change(run):
        names = [name.upper() for name in run.channels[::-1]]
        signal = np.vstack([run.signal[:1] ** 2 / 50, run.signal[::-1]])
        return replace(run, signal=signal, channels=["T7", *names], labels=0 * run.labels)

    expected, found = model.predict(record()), model.predict(record(change))
    np.testing.assert_allclose(found.flashes["score"], expected.flashes["score"], atol=0.02)
    assert (found.text, found.auc) == ("YES", None)


def test_another_rate(model, record):
    assert model.predict(record(rate_hz=512.0)).text == "YES"


def test_mismatches_are_explained(model, record):
    with pytest.raises(InputError, match="Oz"):
        model.predict(record(channels=9))
    with pytest.raises(InputError, match="another unit or gain"):
        model.predict(record(lambda run: replace(run, signal=run.signal / 30)))


def test_predicting_the_training_files_is_pointed_out(simulated):
    model = p300sda.train(simulated, quick(), subject="sim01", method="gsda_stop", quiet=True)
    own, other, _ = (" ".join(model.predict(each).notes) for each in load_manifest(simulated).subjects())
    assert "trained on some of these files" in own
    assert "trained on" not in other


def rewritten(path, header=(), **arrays):
    with np.load(path) as archive:
        members = dict(archive)
    text = json.dumps(json.loads(members["header"].tobytes()) | dict(header))
    np.savez(path, **members | {"header": np.frombuffer(text.encode(), np.uint8)} | arrays)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.unlink(), "no such file"),
        (lambda path: rewritten(path, {"format_version": 99}), "Upgrade"),
        (lambda path: rewritten(path, {"format": "p300sda prior"}), "not a p300sda model"),
        (
            lambda path: rewritten(
                path, {"origin": {"swing": 1, "speller": {"items": ["A"], "lit": {1: [1]}}}}
            ),
            "damaged",
        ),
        (lambda path: rewritten(path, **{"signature.sizes": np.array([7])}), "damaged"),
        (lambda path: rewritten(path, {"channels": ["Cz"]}), "damaged"),
        (lambda path: rewritten(path, **{"scorer.intercept": np.array([np.nan])}), "damaged"),
        (lambda path: rewritten(path, limits=np.array([print], object)), "damaged"),
    ],
)
def test_damaged_and_newer_files_are_refused(model, tmp_path, damage, message):
    model.save(path := tmp_path / "model.npz")
    damage(path)
    with pytest.raises(InputError, match=message):
        load_model(path)


def test_a_flipped_bit_is_refused_or_harmless(model, tmp_path):
    model.save(path := tmp_path / "model.npz")
    sound, random = path.read_bytes(), np.random.default_rng(0)
    trials = random.normal(size=(3, len(model.axes.channels), len(model.axes.times_s)))
    for position in [*random.integers(len(sound), size=50), *range(len(sound) - 600, len(sound), 3)]:
        damaged = bytearray(sound)
        damaged[position] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            loaded = load_model(path)
        except InputError:
            continue
        np.testing.assert_array_equal(loaded.score(30 * trials), model.score(30 * trials))


def test_saving_replaces_only_its_own_kind(model, record, tmp_path):
    (path := tmp_path / "mine").write_text("mine")
    for save in (model.save, model.predict(record()).save_scores):
        with pytest.raises(InputError, match="left as it is"):
            save(path)
        for _ in range(2):
            save(tmp_path / save.__name__)
    assert path.read_text() == "mine"


def test_train_wants_one_subject_and_one_savable_method(simulated):
    with pytest.raises(InputError, match="sim01, sim02, sim03"):
        p300sda.train(simulated)
    with pytest.raises(InputError, match="--method"):
        p300sda.train(simulated, "paper", subject="sim01")
