"""How a file is known again by its bytes, and EEG by its signature."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Booleans
from p300sda.models import storage
from p300sda.recordings import Subject, Trials
from p300sda.recordings.audit.copies import runs_seen
from p300sda.recordings.audit.signature import Signature
from p300sda.recordings.readers.digests import file_digest


def recording_digests(subject: Subject) -> list[str]:
    """Of the files that hold the signal: small ones, such as headers, may be alike for different people."""
    sizes = {path: path.stat().st_size for path in subject.files}
    return [file_digest(path) for path, size in sizes.items() if 10 * size >= max(sizes.values())]


def known_runs(
    subject: Subject, trials: Trials, signature: Signature | None, digests: Collection[str]
) -> Booleans:
    """For each row of the trials' accounting, whether its EEG is among that which was learnt from.

    Files of version 1 have no signature, and know only the very same bytes.
    """
    if signature is not None and trials.signature is not None:
        return runs_seen(trials.signature, signature)
    same = [
        run.path.name
        for run in subject.runs
        if set(digests) & set(recording_digests(replace(subject, runs=(run,))))
    ]
    return np.isin(trials.accounting["file"].to_numpy(str), same)


def stored_signature(arrays: Mapping[str, NDArray[Any]], prefix: str) -> Signature | None:
    """From an archive's arrays. One whose parts do not fit together raises a ValueError."""
    if f"{prefix}.sizes" not in arrays:
        return None
    signature = storage.from_arrays(Signature, arrays, prefix)
    if (
        not 0
        <= signature.sizes.min()
        <= signature.sizes.sum()
        == len(signature.sketches)
        == len(signature.digests)
    ):
        raise ValueError("the signature's numbers do not make sense")
    return signature.only(np.ones(len(signature.sizes), bool))
