import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image

from p300sda.report.drawing import svg
from p300sda.report.drawing.charts import Axis, Lines, Map, Series
from p300sda.report.drawing.ticks import Scale


def parsed(chart):
    return ElementTree.fromstring(svg.draw(chart, 'a "title" <b>'))


def number(label):
    return float(label.replace("\N{MINUS SIGN}", "-"))


@pytest.mark.parametrize(("scale", "forward"), [("linear", np.positive), ("log", np.log10)])
def test_a_line_read_off_the_ticks_gives_its_values_back(scale, forward):
    x, y = np.array([2, 30, 45, 400, 900.0]), np.array([-3e-7, 1e-7, np.nan, 4e-7, 2e-7])
    root = parsed(Lines({"": [Series(x, y, colour="#123456")]}, Axis("x", scale=scale), Axis("y")))
    path = root.find("path[@stroke='#123456']").get("d")
    assert path.count("M") == 2
    drawn = np.array(re.findall(r"[\d.]+", path), float).reshape(-1, 2)
    ticks = [text for text in root.iter("text") if text.text not in "xy"]
    across = [(float(text.get("x")), forward(number(text.text))) for text in ticks if not text.get("class")]
    up = [(float(text.get("y")) - 4, number(text.text)) for text in ticks if text.get("class")]
    for pairs, pixels, values in (across, drawn[:, 0], forward(x)), (up, drawn[:, 1], y):
        read = np.polyval(np.polyfit(*np.transpose(pairs), 1), pixels)
        assert_allclose(read, values[np.isfinite(y)], atol=0.005 * np.ptp(read))


@given(
    st.floats(-1, 1),
    st.floats(-4, 1),
    st.integers(-12, 12),
    st.sampled_from(["linear", "log"]),
    st.integers(4, 9),
)
def test_ticks_are_few_and_true_in_any_unit(start, log_width, power, kind, most):
    start = 10.0**start if kind == "log" else start
    scale = Scale.fitting(Axis("", scale=kind), [np.array([start, start + 10**log_width]) * 10.0**power])
    ticks = scale.ticks(most)
    assert 1 <= len(ticks) <= most + 1
    assert_allclose([number(label) for label in ticks.values()], list(ticks), rtol=1e-9)
    assert np.all(np.abs(scale.place(list(ticks), -1, 1)) < 1 + 1e-6)


@pytest.mark.parametrize("values", [[], [np.nan], [0.0, 0.0], [5.0], [np.inf, 1]])
def test_nothing_to_show_is_no_error(values):
    series = Series(values, values, "a", marker="s", band=(values, values))
    assert not re.search("nan|inf", svg.draw(Lines({"": [series]}, Axis("x"), Axis("y")), ""))


def test_a_map_has_its_first_channel_on_top_and_the_colours_of_its_bar():
    values = pd.DataFrame([[-1, 0, 1], [1, 1, 9]], ["top", "bottom"], [0, 0.1, 0.2])
    root = parsed(Map(values, "v", (-1, 1), ["#0000ff", "#ffffff", "#ff0000"]))
    cells, bar = (
        np.array(Image.open(io.BytesIO(base64.b64decode(image.get("href").split(",")[1]))).convert("RGB"))
        for image in root.iter("image")
    )
    blue, white, red = [0, 0, 255], [255] * 3, [255, 0, 0]
    assert cells.tolist() == [[blue, white, red], [red] * 3]
    assert bar[[0, -1], 0].tolist() == [red, blue]
    heights = {text.text: float(text.get("y", 0)) for text in root.iter("text")}
    assert heights["top"] < heights["bottom"] and heights["1.0"] < heights["\N{MINUS SIGN}1.0"]


def test_a_head_has_its_colour_at_the_electrode():
    places = np.array([[-0.5, 0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]])
    values = pd.DataFrame({0.3: [1.0, 0, 0, 0]})
    assert_allclose(svg.interpolate(places, values.to_numpy(), places), values, atol=1e-12)
    source = parsed(Map(values, "v", (0, 1), ["#000000", "#ffffff"], places)).find("image").get("href")
    shades = np.array(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))))
    assert max(np.unravel_index(shades.argmax(), shades.shape)) < len(shades) / 2  # front left
