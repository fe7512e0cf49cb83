"""A prior from a data set's subjects, saved for studies and models of other people."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from p300sda.errors import InputError
from p300sda.models import storage
from p300sda.models.axes import Axes
from p300sda.models.digests import recording_digests, stored_signature
from p300sda.recordings import Preprocessing, Subject, Trials
from p300sda.recordings.audit.copies import runs_seen
from p300sda.recordings.audit.signature import Signature
from p300sda.settings.validation import validate_settings

if TYPE_CHECKING:
    from p300sda.classifiers import Prior


class Source(TypedDict):
    """A subject that a prior was made from."""

    dataset: str
    subject: str
    files: list[str]  # digests


@dataclass(frozen=True, eq=False)
class SavedPrior:
    """What some subjects' responses have in common, with which AutoSDA needs less calibration of a new one.

    `make_prior` makes one. Once saved, a method or `train` names its file as ``prior``.

    Attributes
    ----------
    prior : Prior
        For ``AutoSDA(prior=...)``.
    axes : Axes
        The ``channels`` that it needs, and the ``times_s`` of an epoch.
    preprocessing : dict
        The keys that it was made with, which a pipeline that uses it must have too.
    sources : list of dict
        The ``dataset``, the ``subject`` and digests of the ``files`` of each one that it was made from.
    signatures : tuple of Signature
        One for each source, by which it knows their EEG again. Files of version 1 have none.

    Examples
    --------
    >>> import p300sda
    >>> p300sda.make_prior("lab", subjects=["sim02"], quiet=True)
    SavedPrior(1 subject, 10 channels, 32 times)
    """

    prior: Prior
    axes: Axes
    preprocessing: dict[str, Any]
    sources: list[Source]
    signatures: tuple[Signature, ...] = ()

    owner = "the prior"

    def __post_init__(self) -> None:
        # So that AutoSDA holds mne.Epochs to these axes too.
        named = replace(self.prior, channels=list(self.axes.channels), times_s=np.array(self.axes.times_s))
        object.__setattr__(self, "prior", named)

    @classmethod
    def of(
        cls,
        prior: Prior,
        axes: Axes,
        preprocessing: Preprocessing,
        subjects: Sequence[Subject],
        signatures: Mapping[str, Signature],
    ) -> SavedPrior:
        """It was made from those of the subjects that have a signature, by name."""
        used = [subject for subject in subjects if subject.name in signatures]
        sources = [
            Source(dataset=each.dataset, subject=each.name, files=recording_digests(each)) for each in used
        ]
        kept = tuple(signatures[each.name] for each in used)
        return cls(prior, axes, preprocessing.model_dump(mode="json"), sources, kept)

    def require_apart(self, subject: Subject, trials: Trials) -> None:
        """Refuse a subject that it was made from, under any name and in any form: it would flatter them."""
        digests, advice = set(recording_digests(subject)), 'Make it without them, or use the prior "others".'
        for source, known in zip_longest(self.sources, self.signatures):
            fact = f"the prior includes this subject (as {source['subject']} of {source['dataset']})"
            if digests.intersection(source["files"]):
                raise InputError(f"{fact}. {advice}")
            if known and trials.signature and runs_seen(trials.signature, known).any():
                raise InputError(f"{fact}: the two share EEG. {advice}")
            if (source["dataset"], source["subject"]) == (subject.dataset, subject.name):
                raise InputError(f"{fact}. {advice} If this is another person, give them another name.")

    def prior_for(self, subject: Subject) -> Prior:
        """The same for every subject, unlike a cohort's."""
        return self.prior

    def save(self, path: str | Path) -> None:
        """Write the prior as an archive of plain arrays.

        Parameters
        ----------
        path : str or Path
            An existing file is replaced only if it is another prior.

        Examples
        --------
        >>> import p300sda
        >>> p300sda.make_prior("lab", subjects=["sim02"], quiet=True).save("prior.npz")
        """
        header = asdict(self.axes) | {"preprocessing": self.preprocessing, "sources": self.sources}
        arrays = storage.arrays_of(self.prior, "prior")
        for place, signature in enumerate(self.signatures):
            arrays |= storage.arrays_of(signature, f"signature{place}")
        storage.save_own(Path(path).expanduser(), "prior", storage.Part(header, arrays))

    def __repr__(self) -> str:
        return (
            f"SavedPrior({len(self.sources)} subject{'s' * (len(self.sources) != 1)}, "
            f"{len(self.axes.channels)} channels, {len(self.axes.times_s)} times)"
        )


def load_prior(path: str | Path, preprocessing: Preprocessing) -> SavedPrior:
    """Refuses one that was made with other preprocessing."""
    from p300sda.classifiers import Prior

    header, arrays = storage.load_archive(path := Path(path).expanduser(), "prior")
    with storage.reading(path, "prior"):
        sources = [
            Source(dataset=each["dataset"], subject=each["subject"], files=list(each["files"]))
            for each in header["sources"]
        ]
        signatures = [stored_signature(arrays, f"signature{place}") for place in range(len(sources))]
        # Keys that did not exist when it was made get their defaults.
        theirs = validate_settings(header["preprocessing"], Preprocessing, path.name).model_dump(mode="json")
        saved = SavedPrior(
            storage.from_arrays(Prior, arrays, "prior"),
            Axes.restored(header),
            theirs,
            sources,
            tuple(filter(None, signatures)) if all(signatures) else (),
        )
    ours = preprocessing.model_dump(mode="json")
    if differences := [f"{key} {theirs[key]}, not {ours[key]}" for key in ours if ours[key] != theirs[key]]:
        raise InputError(
            f"{path} was made with other preprocessing than the pipeline's: {'; '.join(differences)}"
        )
    return saved
