"""What BCI2000 would compute from a .dat file and some parameters. It shares no code with the package."""

import math
import re

import numpy as np


def parameters_in(text):
    """Name -> the words of its value."""
    found = re.findall(r"(?m)^\S+ \w+ (\w+)= (.*?)(?://.*)?\r?$", text)
    return {name: words.split() for name, words in found}


def read_dat(path):
    """The parameters, the signal in microvolts, and each state by name."""
    content = path.read_bytes()
    first = dict(re.findall(r"(\w+)= +(\w+)", content[: content.index(b"\n")].decode()))
    size, n_channels, n_bytes = (int(first[key]) for key in ("HeaderLen", "SourceCh", "StatevectorLen"))
    header = content[:size].decode("latin-1")
    frame = [("signal", first.get("DataFormat", "int16"), n_channels), ("states", "u1", n_bytes)]
    frames = np.frombuffer(content, frame, offset=size)
    bits, states = np.unpackbits(frames["states"], axis=1, bitorder="little"), {}
    for name, length, byte, bit in re.findall(r"(?m)^(\w+) (\d+) \d+ (\d+) (\d+)\s*$", header):
        start = 8 * int(byte) + int(bit)
        states[name] = bits[:, start : start + int(length)] @ 2 ** np.arange(int(length))
    parameters = parameters_in(header)
    offset, gain = (
        np.array([float(word.removesuffix("muV")) for word in parameters[name][1 : n_channels + 1]])
        for name in ("SourceChOffset", "SourceChGain")
    )
    return parameters, ((frames["signal"] - offset) * gain).T, states


def rises(state):
    return np.flatnonzero(np.diff((state > 0).astype(int), prepend=0) == 1)


def scores(parameters, signal, rate_hz, onsets):
    """For each flash, the sum over the classifier's rows. A speller adds up all of its outputs."""
    count, *numbers = parameters["TransmitChList"]
    sent = signal[[int(number) - 1 for number in numbers[: int(count)]]]
    assert parameters["SpatialFilterType"][0] == "0"
    length = math.ceil(float(parameters["EpochLength"][0].removesuffix("ms")) / 1000 * rate_hz)
    words = parameters["Classifier"]
    start, total = words.index("}") + 1, np.zeros(len(onsets))
    for channel, element, _, weight in np.reshape(words[start : start + 4 * int(words[0])], (-1, 4)):
        assert 1 <= int(channel) <= len(sent)
        assert 1 <= int(element) <= length
        total += float(weight) * sent[int(channel) - 1, onsets + int(element) - 1]
    return total


def selection(flash_scores, codes, n_rows, n_columns):
    """The item, from 1, at the best row and the best column."""
    means = [flash_scores[codes == code].mean() for code in range(1, n_rows + n_columns + 1)]
    return int(np.argmax(means[:n_rows]) * n_columns + np.argmax(means[n_rows:]) + 1)
