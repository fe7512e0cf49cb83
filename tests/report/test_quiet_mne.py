import os

import pytest

from p300sda.quiet_mne import quiet_mne


@pytest.mark.parametrize("given", [None, "true"])
def test_the_environment_and_the_log_level_are_left_as_found(given, monkeypatch):
    from mne.utils import logger

    monkeypatch.delenv("MNE_USE_NUMBA", raising=False)
    if given:
        monkeypatch.setenv("MNE_USE_NUMBA", given)
    before = dict(os.environ), logger.level
    with pytest.raises(KeyError), quiet_mne():
        with quiet_mne():
            pass
        assert os.environ["MNE_USE_NUMBA"] == (given or "false")
        raise KeyError
    assert (dict(os.environ), logger.level) == before
