"""A prior from a data set's subjects, saved for studies and models of other people."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from p300sda.errors import InputError
from p300sda.models import storage
from p300sda.models.axes import Axes
from p300sda.models.digests import recording_digests
from p300sda.recordings import Preprocessing, Subject

if TYPE_CHECKING:
    from p300sda.classifiers import Prior


@dataclass(frozen=True, eq=False)
class SavedPrior:
    prior: Prior
    axes: Axes
    preprocessing: dict[str, Any]
    sources: list[dict[str, Any]]  # each subject's data set, name and file digests

    owner = "the prior"

    def prior_for(self, subject: Subject) -> Prior:
        """Refuses a subject that it was made from, under any name: its scores would be flattered."""
        own = set(recording_digests(subject))
        for source in self.sources:
            same_name = (source["dataset"], source["subject"]) == (subject.dataset, subject.name)
            if same_name or own.intersection(source["files"]):
                raise InputError(
                    f"the prior includes this subject (as {source['subject']} of {source['dataset']}). "
                    'Make it without them, or use the prior "others".'
                )
        return self.prior

    def save(self, path: str | Path) -> None:
        header = asdict(self.axes) | {"preprocessing": self.preprocessing, "sources": self.sources}
        storage.save_own(Path(path), "prior", storage.Part(header, storage.arrays_of(self.prior, "prior")))


def load_prior(path: str | Path, preprocessing: Preprocessing) -> SavedPrior:
    from p300sda.classifiers import Prior

    header, arrays = storage.load_archive(path := Path(path), "prior")
    with storage.reading(path, "prior"):
        axes = Axes(tuple(header["channels"]), tuple(header["times_s"]))
        saved = SavedPrior(
            storage.from_arrays(Prior, arrays, "prior"), axes, header["preprocessing"], header["sources"]
        )
        ours = preprocessing.model_dump(mode="json")
        differences = [
            f"{key} {theirs}, not {ours[key]}"
            for key, theirs in saved.preprocessing.items()
            if ours[key] != theirs
        ]
    if differences:
        raise InputError(
            f"{path} was made with other preprocessing than the pipeline's: {'; '.join(differences)}"
        )
    return saved
