"""The band-pass filter: MNE's Butterworth, run forward and backward. `causal.py` runs it forward only."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.epochs.preprocessing import BlockMeans, Preprocessing

_CACHED_VALUES = 1 << 17


class Butterworth(NamedTuple):
    sections: Floats  # of second order
    steady: Floats  # their delays after a constant 1
    ringing: int  # in samples


@lru_cache(maxsize=64)  # MNE measures the filter's ringing, which takes longer than to filter a short stretch
def butterworth(rate_hz: float, settings: Preprocessing) -> Butterworth:
    from scipy.signal import sosfilt_zi

    if settings.high_hz >= rate_hz / 2:
        raise InputError(
            f'at {rate_hz:g} Hz there is nothing above {rate_hz / 2:g} Hz to filter out. Check "rate_hz" in '
            f'the manifest, or lower "high_hz" ({settings.high_hz:g}) in the pipeline.'
        )
    band, design = (settings.low_hz, settings.high_hz), {"order": settings.filter_order, "ftype": "butter"}
    try:
        with quiet_mne() as mne:
            made = mne.filter.create_filter(None, rate_hz, *band, method="iir", iir_params=design)
    except RuntimeError as error:
        raise InputError(
            f'no stable filter for this band at {rate_hz:g} Hz. Check "rate_hz", or raise "low_hz".'
        ) from error
    return Butterworth(made["sos"], sosfilt_zi(made["sos"]), int(made["padlen"]))


def filtered(stretch: Floats, rate_hz: float, settings: Preprocessing) -> Iterator[Floats]:
    """Each channel of a clean (channels, samples) stretch in turn. A few at a time stay in the cache."""
    from scipy.ndimage import uniform_filter1d

    for rows in np.array_split(stretch, min(len(stretch), stretch.size // _CACHED_VALUES + 1)):
        if isinstance(settings, BlockMeans):
            length = settings.block_samples
            yield from uniform_filter1d(rows, length, axis=1, origin=-(length // 2))
        else:
            yield from _forward_and_backward(rows, butterworth(rate_hz, settings))


def _forward_and_backward(rows: Floats, design: Butterworth) -> Floats:
    """As `mne.filter.filter_data` does it, whose set-up for each call would take as long as this."""
    from scipy.signal import sosfilt

    pad = min(design.ringing, rows.shape[1] - 1)
    before, after = 2 * rows[:, :1] - rows[:, pad:0:-1], 2 * rows[:, -1:] - rows[:, -2 : -pad - 2 : -1]
    values = np.hstack([before, rows, after])
    for _ in range(2):
        values = sosfilt(design.sections, values, zi=design.steady[:, None] * values[:, :1])[0][:, ::-1]
    return values[:, pad : pad + rows.shape[1]]
