"""How clean each channel is, and where a session went bad. It is for looking: nothing is dropped by it."""

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.study.erp.waves import Quality, Waves

DISTURBED = 4  # times the channel's usual swing
DEAD = 0.1  # of it
STRETCH_FLASHES = 25  # a blink, at the usual pace of flashes, disturbs about five
POOR_NOISE = 4  # times more or less than the median channel's
POOR_SHARE = 0.2
SWAMPED = 4  # times the error that median epochs would leave in an average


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
