import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from p300sda.recordings import simulate_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings, which cannot be shipped with the project."""
    folder = Path(os.environ.get("P300SDA_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real recordings in {folder}; set P300SDA_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """The manifest of three small simulated subjects. Read only."""
    return simulate_dataset(
        tmp_path_factory.mktemp("simulated"), subjects=3, letters=10, channels=6, sequences=4
    )


@pytest.fixture
def lab(simulated, tmp_path):
    """A copy to alter."""
    return shutil.copytree(simulated.parent, tmp_path / "lab")
