"""The band-pass filter: MNE's Butterworth, run forward and backward. `causal.py` runs it forward only."""

from functools import lru_cache
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.epochs.preprocessing import BlockMeans, Preprocessing


@lru_cache(maxsize=64)  # MNE measures the filter's ringing, which takes longer than to filter a short stretch
def butterworth(rate_hz: float, settings: Preprocessing) -> dict[str, Any]:
    """MNE's `iir_params`, with the second-order sections under "sos"."""
    if settings.high_hz >= rate_hz / 2:
        raise InputError(
            f'at {rate_hz:g} Hz there is nothing above {rate_hz / 2:g} Hz to filter out. Check "rate_hz" in '
            f'the manifest, or lower "high_hz" ({settings.high_hz:g}) in the pipeline.'
        )
    band, design = (settings.low_hz, settings.high_hz), {"order": settings.filter_order, "ftype": "butter"}
    try:
        with quiet_mne() as mne:
            return mne.filter.create_filter(None, rate_hz, *band, method="iir", iir_params=design)
    except RuntimeError as error:
        raise InputError(
            f'no stable filter for this band at {rate_hz:g} Hz. Check "rate_hz", or raise "low_hz".'
        ) from error


def filtered(stretch: Floats, rate_hz: float, settings: Preprocessing) -> Floats:
    """A clean (channels, samples) stretch, which may be overwritten."""
    if isinstance(settings, BlockMeans):
        from scipy.ndimage import uniform_filter1d

        length = settings.block_samples
        return uniform_filter1d(stretch, length, axis=1, origin=-(length // 2), output=np.float64)
    band, design = (settings.low_hz, settings.high_hz), dict(butterworth(rate_hz, settings))
    with quiet_mne() as mne:
        return mne.filter.filter_data(stretch, rate_hz, *band, method="iir", iir_params=design, copy=False)
