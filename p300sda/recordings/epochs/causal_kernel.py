"""One sample after another: look for faults in it, then filter it. No sample ever waits for a later one."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats, Integers
from p300sda.jit import kernel, part_of_kernel

# What is known of each channel. Swings are peak-to-peak values within a block of samples.
CHANNEL = np.dtype(
    [
        ("previous", "f8"),
        ("origin", "f8"),  # its first sample in this stretch
        ("high", "f8"),  # in this block
        ("low", "f8"),
        ("high_before", "f8"),  # in the block before
        ("low_before", "f8"),
        ("usual_swing", "f8"),
        ("n_swings", "i8"),
        ("still_for", "i8"),  # samples since it last moved
        ("n_still", "i8"),  # in all
        ("n_faulty", "i8"),
        ("at_fault", "?"),  # in the last sample
    ]
)
# What is known of the signal as a whole, and the limits that it is held to. Lengths are in samples.
SIGNAL = np.dtype(
    [
        ("fault_ratio", "f8"),
        ("block", "i8"),
        ("frozen_after", "i8"),
        ("stuck_after", "i8"),
        ("origin_gain", "f8"),  # what the filter makes of a constant
        ("n_samples", "i8"),
        ("n_finite", "i8"),
        ("in_block", "i8"),
        ("continues", "?"),  # the next sample can be compared with the last
        ("stretch_start", "i8"),
        ("last_bad", "i8"),
    ]
)


@kernel
def follow(
    samples: Floats,
    signals: NDArray[Any],
    channels: NDArray[Any],
    sections: Floats,
    delays: Floats,
    ring: Floats,
    swings: Floats,
    marks: Integers,
) -> None:
    """Take (channels, n) samples, and update the one SIGNAL, each CHANNEL and the filter's `delays`.

    Sample t goes, filtered, to `ring[t % len(ring)]`. The same row of `swings` gets the usual swings up to
    it, and that of `marks` the first sample of its clean stretch and the last bad sample.
    """
    signal = signals[0]
    for column in range(samples.shape[1]):
        sample, now = samples[:, column], signal["n_samples"]
        row = now % len(ring)
        if _is_bad(sample, signal, channels):
            signal["last_bad"], signal["stretch_start"] = now, now + 1
        else:
            for index in range(len(channels)):
                channel = channels[index]
                if signal["stretch_start"] == now:
                    channel["origin"] = sample[index]
                    delays[index] = 0.0
                # Measured from its first sample, a stretch starts in the filter's steady state.
                value = _through(sample[index] - channel["origin"], sections, delays[index])
                ring[row, index] = value + signal["origin_gain"] * channel["origin"]
                swings[row, index] = channel["usual_swing"]
        marks[row, 0], marks[row, 1] = signal["stretch_start"], signal["last_bad"]
        signal["n_samples"] = now + 1


@part_of_kernel
def _through(value: float, sections: Floats, delays: Floats) -> float:
    """Second-order sections, in the transposed direct form."""
    for k in range(len(sections)):
        result = sections[k, 0] * value + delays[k, 0]
        delays[k, 0] = sections[k, 1] * value - sections[k, 4] * result + delays[k, 1]
        delays[k, 1] = sections[k, 2] * value - sections[k, 5] * result
        value = result
    return value


@part_of_kernel
def _is_bad(sample: Floats, signal: Any, channels: NDArray[Any]) -> bool:
    """Whether it is not a number, or every channel stands still, or one swings wildly or is stuck."""
    missing = False
    for index in range(len(channels)):
        channels[index]["at_fault"] = not abs(sample[index]) < 1e100
        missing |= channels[index]["at_fault"]
    if missing:
        signal["continues"] = False
        return True
    signal["n_finite"] += 1
    frozen, faulty = True, False
    for index in range(len(channels)):
        channel, value = channels[index], sample[index]
        channel["still_for"] = channel["still_for"] + 1 if value == channel["previous"] else 0
        channel["n_still"] += channel["still_for"] > 0
        channel["previous"] = value
        frozen &= channel["still_for"] >= signal["frozen_after"]
    if frozen:
        signal["continues"] = False
        return True

    signal["in_block"] = signal["in_block"] % signal["block"] + 1 if signal["continues"] else 1
    for index in range(len(channels)):
        channel, value = channels[index], sample[index]
        if not signal["continues"]:
            channel["high"] = channel["low"] = value
        if signal["in_block"] == 1:
            channel["high_before"], channel["low_before"] = channel["high"], channel["low"]
            channel["high"] = channel["low"] = value
        channel["high"], channel["low"] = max(channel["high"], value), min(channel["low"], value)
        swing = max(channel["high"], channel["high_before"]) - min(channel["low"], channel["low_before"])
        # A channel that has been still for most of the time is dead, and no reason to drop the others.
        if 2 * channel["n_still"] < signal["n_finite"] and (
            channel["still_for"] >= signal["stuck_after"]
            or swing > signal["fault_ratio"] * channel["usual_swing"] > 0
        ):
            channel["n_faulty"] += 1
            faulty = channel["at_fault"] = True
        if signal["in_block"] == signal["block"] and channel["high"] > channel["low"]:
            _learn_swing(channel, channel["high"] - channel["low"])
    signal["continues"] = True
    return faulty


@part_of_kernel
def _learn_swing(channel: Any, swing: float) -> None:
    """Steps that shrink as 1 / n lead to the median of all swings so far, with no need to keep them."""
    usual = channel["usual_swing"] if channel["n_swings"] else swing
    step = math.exp(2 / max(channel["n_swings"], 1))
    channel["usual_swing"] = min(max(swing, usual / step), usual * step)
    channel["n_swings"] += 1
