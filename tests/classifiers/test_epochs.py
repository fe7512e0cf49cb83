import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

from p300sda import GSDA, AutoSDA, InputError, fit_prior
from p300sda.classifiers import ShrinkageLDA
from tests.classifiers.erps import simulated

X, Y = simulated(60)


def epochs(order=slice(None), rate_hz=32, tmin_s=0):
    info = mne.create_info(np.array(list("abcde"))[order].tolist(), rate_hz, "eeg")
    return mne.EpochsArray(X[:, order], info, tmin=tmin_s, verbose="error")


OTHER_TIMES = [{"tmin_s": 1 / 32}, {"rate_hz": 31.25}]
REVERSED = slice(None, None, -1)


@pytest.mark.parametrize("kind", [AutoSDA, GSDA, ShrinkageLDA])
def test_epochs_cut_at_other_times_are_refused(kind):
    model = kind().fit(epochs(), Y)
    assert_allclose(model.decision_function(epochs(rate_hz=32.01)), model.decision_function(X))
    for other in OTHER_TIMES:
        with pytest.raises(InputError, match=r"those of the fit had 16 samples from 0 to 0\.4688 s"):
            model.predict(epochs(**other))


def test_a_new_fit_forgets_the_old_times():
    model = AutoSDA().fit(epochs(), Y).fit(epochs(tmin_s=-0.25), Y)
    assert model.times_s_[0] == -0.25
    assert model.fit(X, Y).times_s_ is None


def test_a_prior_matches_channels_by_name():
    prior, plain = fit_prior([(epochs(), Y), (epochs(REVERSED), Y)]), fit_prior([(X, Y), (X, Y)])
    assert_allclose(prior.scorer(epochs(REVERSED)), plain.scorer(X))
    expected = AutoSDA(plain).fit(X, Y).decision_function(X)
    assert_allclose(AutoSDA(prior).fit(epochs(REVERSED), Y).decision_function(epochs()), expected)
    assert_allclose(AutoSDA(prior).fit(X, Y).decision_function(epochs(REVERSED)), expected)
    with pytest.raises(InputError, match="no channel e"):
        prior.scorer(epochs(slice(4)))


@pytest.mark.parametrize("other", OTHER_TIMES)
def test_a_prior_checks_the_times(other):
    prior = fit_prior([(epochs(), Y)])
    for use in (prior.scorer, lambda new: AutoSDA(prior).fit(new, Y)):
        with pytest.raises(InputError, match="those of the prior"):
            use(epochs(**other))
    with pytest.raises(InputError, match=r"subject 2 .* earlier subjects"):
        fit_prior([(epochs(), Y), (epochs(**other), Y)])


def test_scikit_learn_can_cut_epochs_into_folds():
    found, expected = (cross_val_score(AutoSDA(), each, Y, cv=2, scoring="roc_auc") for each in (epochs(), X))
    assert_allclose(found, expected)


def test_a_continuous_recording_is_refused():
    raw = mne.io.RawArray(X[0], mne.create_info(5, 32, "eeg"), verbose="error")
    with pytest.raises(InputError, match="not RawArray"):
        AutoSDA().fit(raw, Y[:5])
