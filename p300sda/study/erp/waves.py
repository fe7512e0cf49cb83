"""A subject's averages as a results folder keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.models.storage import arrays_of, from_arrays
from p300sda.recordings.names import channel_key
from p300sda.settings.wording import listed

ALL = ""  # stands for a condition, and means every labelled flash


@dataclass(frozen=True, eq=False, repr=False)
class Waves:
    """The averages of one subject in one condition."""

    counts: Integers  # (2,): non-targets, targets
    means: Floats  # (2, channels, times)
    errors: Floats  # (3, channels, times): standard errors of the two means, and of their difference
    r2: Floats  # (channels, times): squared correlation of amplitude and label, with the difference's sign

    @property
    def difference(self) -> Floats:
        return self.means[1] - self.means[0]

    def __repr__(self) -> str:
        return f"Waves of {self.counts[1]} targets and {self.counts[0]} non-targets"


@dataclass(frozen=True, eq=False)
class Quality:
    noise: Floats  # (channels,): the standard deviation within a median epoch
    disturbed_share: Floats  # (channels,): of the epochs
    in_bad_stretch: Booleans  # (flashes,)


@dataclass(frozen=True, eq=False, repr=False)
class Erps:
    """One subject's averages, by condition."""

    channels: tuple[str, ...]
    times_s: Floats
    unit: str
    positions: dict[str, tuple[float, float, float]]
    waves: dict[str, Waves]
    quality: Quality | None  # version 1 results have none

    def __repr__(self) -> str:
        return f"Erps of {len(self.channels)} channels; conditions: {listed(list(filter(None, self.waves)))}"


def signed_r2(counts: Integers, means: Floats, variances: Floats) -> Floats:
    """From each class's count, and its (channels, times) means and variances."""
    shares, difference = counts / counts.sum(), means[1] - means[0]
    between = shares.prod() * difference**2
    total = between + np.tensordot(shares, variances, 1)
    return np.sign(difference) * np.divide(between, total, out=np.zeros_like(total), where=total > 0)


def erp_arrays(waves: Mapping[str, Waves], quality: Quality) -> dict[str, Any]:
    """As members of an archive."""
    stacked = {
        f"erp.{f.name}": np.stack([getattr(each, f.name) for each in waves.values()]) for f in fields(Waves)
    }
    return stacked | {"erp.conditions": np.array(list(waves), dtype=str)} | arrays_of(quality, "quality")


def read_erps(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Erps:
    """From the archive of a subject's recording, of either format version."""
    if "erp.conditions" in arrays:
        parts = zip(*(arrays[f"erp.{field.name}"] for field in fields(Waves)), strict=True)
        waves = {str(name): Waves(*part) for name, part in zip(arrays["erp.conditions"], parts, strict=True)}
        quality = from_arrays(Quality, arrays, "quality")
    else:  # its errors took flashes to be independent, and so give the variances back
        counts = np.array([np.sum(arrays["labels"] == label) for label in (0, 1)])
        means, errors, quality = arrays["erp"], arrays["erp_sem"], None
        r2 = signed_r2(counts, means, errors**2 * (counts - 1)[:, None, None])
        waves = {ALL: Waves(counts, means, np.stack([*errors, np.hypot(*errors)]), r2)}
    positions = {name: tuple(xyz) for name, xyz in header["positions"].items()}
    return Erps(tuple(header["channels"]), arrays["times_s"], header["unit"], positions, waves, quality)


def on_common_channels(subjects: Mapping[str, Erps], condition: str) -> tuple[list[str], Floats]:
    """The channels that all of them have, and their (subjects, 2, channels, times) means there."""
    (first_name, first), *_ = subjects.items()
    rows = [{channel_key(name): row for row, name in enumerate(each.channels)} for each in subjects.values()]
    channels = [name for name in first.channels if all(channel_key(name) in own for own in rows)]
    for name, each in subjects.items():
        same_times = each.times_s.shape == first.times_s.shape and np.allclose(each.times_s, first.times_s)
        if not (channels and same_times and each.unit == first.unit):
            problem = (
                f"{first_name} and {name} differ in unit or sample times" if channels else "share no channel"
            )
            raise InputError(f"the subjects {problem}, and cannot be averaged. Name fewer subjects.")
    means = [
        each.waves[condition].means[:, [own[channel_key(name)] for name in channels]]
        for each, own in zip(subjects.values(), rows, strict=True)
    ]
    return channels, np.stack(means)


def having(subjects: Mapping[str, Erps], conditions: Sequence[str]) -> dict[str, Erps]:
    """Those with averages in all these conditions. There must be one."""
    found = {name: each for name, each in subjects.items() if each.waves.keys() >= set(conditions)}
    if not found:
        known = sorted({condition for each in subjects.values() for condition in each.waves} - {ALL})
        wanted = " and ".join(f'"{condition}"' for condition in conditions)
        raise InputError(f"no subject has an average of condition {wanted} (found {listed(known)})")
    return found
