"""The same EEG twice."""

from p300sda.errors import InputError
from p300sda.recordings.epochs.run_epochs import RunEpochs


def require_distinct(runs: list[RunEpochs]) -> None:
    """A copy of a run would put the same trials in training and in testing."""
    seen: dict[bytes, RunEpochs] = {}
    for run in runs:
        if run.data[:1].any() and (earlier := seen.setdefault(run.data[0].tobytes(), run)) is not run:
            raise InputError(
                f"{earlier.run.path.name} and {run.run.path.name} hold the same recording, which would give "
                'a false AUC. Narrow "files" in the manifest.'
            )
