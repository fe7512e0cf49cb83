"""Poor channels, bad stretches and odd responses. It is for looking: nothing is dropped by it."""

from collections.abc import Mapping

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.errors import InputError
from p300sda.study.erp.waves import ALL, Erps, Quality, Waves, on_common_channels

DISTURBED = 4  # times the channel's usual swing
DEAD = 0.1  # of it
STRETCH_FLASHES = 25  # a blink, at the usual pace of flashes, disturbs about five
POOR_NOISE = 4  # times more or less than the median channel's
POOR_SHARE = 0.2
SWAMPED = 4  # times the error that median epochs would leave in an average
OPPOSITE, FEWEST_TO_OPPOSE = -0.5, 6  # a correlation with the other subjects' response, among so many


def signal_quality(data: Floats) -> Quality:
    """An epoch is disturbed if any channel is. A stretch is bad where most of its epochs are."""
    swings = np.concatenate([part.std(axis=2) for part in np.array_split(data, 1 + data.size // 2**16)])
    noise = np.median(swings, axis=0)
    disturbed = (swings > DISTURBED * noise) | (swings < DEAD * noise)
    totals = np.r_[0, np.cumsum(disturbed.any(axis=1))]
    reach = [-(STRETCH_FLASHES // 2)], [STRETCH_FLASHES // 2 + 1]
    starts, ends = np.clip(np.arange(len(data)) + np.array(reach), 0, len(data))
    return Quality(noise, disturbed.mean(axis=0), 2 * (totals[ends] - totals[starts]) > ends - starts)


def poor_channels(quality: Quality) -> Booleans:
    """Far noisier or quieter than the others, or often disturbed."""
    usual = np.median(quality.noise)
    odd = (quality.noise > POOR_NOISE * usual) | (quality.noise < usual / POOR_NOISE)
    return odd | (quality.disturbed_share > POOR_SHARE)


def swamped(waves: Waves, quality: Quality) -> bool:
    """Whether a few huge epochs, or slow drift, make the difference wave far noisier than it need be."""
    expected = np.median(quality.noise) * np.sqrt(np.sum(1 / waves.counts))
    return bool(np.median(waves.errors[2]) > SWAMPED * expected)


def opposed(subjects: Mapping[str, Erps]) -> list[str]:
    """Those whose response is the others' upside down, as with reversed labels or polarity."""
    if len(subjects) < FEWEST_TO_OPPOSE:
        return []
    try:
        means = on_common_channels(subjects, ALL)[1]
    except InputError:  # nor will they be averaged
        return []
    waves = means[:, 1] - means[:, 0]
    waves = (waves - waves.mean(axis=2, keepdims=True)).reshape(len(waves), -1)  # drift decides the mean
    waves /= np.linalg.norm(waves, axis=1, keepdims=True) + 1e-300
    others = waves.sum(axis=0) - waves
    is_opposed = np.sum(waves * others, axis=1) < OPPOSITE * np.linalg.norm(others, axis=1)
    return [name for name, holds in zip(subjects, is_opposed, strict=True) if holds]
