"""Tables large enough for pandas to parse in parallel read as small ones do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from p300sda.recordings.readers.delimited.tables import read_table

ROWS = 1_200_000
SAVED_AS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title and blank lines": lambda text: "My study\n\n" + text.replace("\n", "\n\n", 2) + "\n\n",
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "late comment": lambda text: text + "# the end\n",
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_large_table(tmp_path, saved_as):
    values = np.random.default_rng(0).normal(size=(1000, 2)).round(3)
    text = "Cz,Pz\n" + "".join(f"{cz},{pz}\n" for cz, pz in values) * (ROWS // len(values))
    (path := tmp_path / "large.csv").write_bytes(SAVED_AS[saved_as](text).encode())
    table = read_table(path)
    assert table.names == ["Cz", "Pz"]
    assert_allclose(table.numbers("Pz"), np.tile(values[:, 1], ROWS // len(values)))
