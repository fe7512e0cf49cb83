import pytest

from p300sda import GSDA, AutoSDA


@pytest.mark.filterwarnings("ignore")  # MOABB's own, of which there are many
def test_estimators_run_in_a_moabb_evaluation(tmp_path, monkeypatch):
    for name in ("MNE_DATA", "MOABB_RESULTS", "_MNE_FAKE_HOME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    pytest.importorskip("moabb")
    from moabb.datasets.fake import FakeDataset
    from moabb.evaluations import WithinSessionEvaluation
    from moabb.paradigms import P300

    class WithResponse(FakeDataset):
        def _generate_raw(self, *arguments, **options):
            raw = super()._generate_raw(*arguments, **options)
            onsets = (
                raw.annotations.onset[raw.annotations.description == "Target"] * raw.info["sfreq"]
            ).astype(int)
            for onset in onsets:
                raw._data[0, onset + 30 : onset + 60] += 3 * raw._data[1].std()
            return raw

    dataset = WithResponse(
        ["Target", "NonTarget"],
        n_sessions=1,
        n_runs=1,
        n_subjects=1,
        paradigm="p300",
        annotations=True,
        stim=False,
        seed=0,
    )
    evaluation = WithinSessionEvaluation(
        paradigm=P300(resample=16, fmax=7, tmax=1),
        datasets=[dataset],
        hdf5_path=str(tmp_path),
        overwrite=True,
    )
    results = evaluation.process({"gsda": GSDA(), "autosda": AutoSDA()})
    assert sorted(results["pipeline"]) == ["autosda", "gsda"]
    assert (results["score"] > 0.9).all()
