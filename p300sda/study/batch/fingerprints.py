"""Everything that a saved result depends on, so that a rerun can tell what has changed."""

import hashlib
import json
import os
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import p300sda
from p300sda.recordings import Subject
from p300sda.recordings.readers.digests import file_digest
from p300sda.settings.plugins import code_digest
from p300sda.speller.vocabulary import load_vocabulary
from p300sda.study.method import Method
from p300sda.study.pipeline import Pipeline

Fingerprint = dict[str, str]  # what it depends on, in the words of a message -> a digest of that

LIBRARIES = ("numpy", "scipy", "scikit-learn", "mne", "numba", "pandas", "pyriemann")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


@cache
def versions() -> dict[str, str]:
    found = {"p300sda": p300sda.__version__, "python": platform.python_version()}
    for library in LIBRARIES:
        for distribution in metadata.distributions(name=library):
            found.setdefault(library, distribution.version)
    return found


@cache
def _software() -> str:
    """The source counts too: installs from git differ without a new version number."""
    package = Path(p300sda.__file__).parent
    return digest([versions(), [file_digest(path) for path in sorted(package.rglob("*.py"))]])


def file_states(subject: Subject) -> list[tuple[int, int, int]]:
    """Quick to take, and different after any write: shows a change since the files were digested."""
    states = []
    for path in subject.files:
        with suppress(OSError):
            status = path.stat()
            states.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return states


def subject_fingerprints(subjects: Sequence[Subject], pipeline: Pipeline) -> list[Fingerprint]:
    """What all of a subject's results depend on, whatever the method."""
    scheme = pipeline.evaluation.scheme
    unused = {"shuffled": set(), "contiguous": {"seed"}, "chronological": {"seed"}}.get(
        scheme, {"seed", "folds"}
    )
    settings = pipeline.model_dump(mode="json", exclude={"evaluation": unused})
    if pipeline.speller and (vocabulary := load_vocabulary(pipeline.speller.language)):
        settings["speller"]["language"] = vocabulary.digest
    # The variants share their flashes and folds, so each bears on all.
    settings["variants"] = sorted(
        str((each.model_dump(), channels)) for each, channels in pipeline.variants[1:]
    )
    common = {
        name: digest(settings[name])
        for name in ("preprocessing", "artefacts", "evaluation", "speller", "variants")
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [own | common | {"software": _software()} for own in pool.map(_own_fingerprint, subjects)]


def _own_fingerprint(subject: Subject) -> Fingerprint:
    runs = [(run.session, run.run, run.path.name, run.condition) for run in subject.runs]
    files = [runs, subject.unreadable is None, subject.content_digests()]
    return {
        "files": digest(files),
        "manifest": digest([subject.settings, subject.moabb, subject.entry.overrule]),
    }


def method_fingerprint(method: Method, pipeline: Pipeline) -> Fingerprint:
    """What one method's results depend on besides, other subjects aside."""
    own = {"method": digest(method.model_dump(mode="json", exclude={"name", "prior"}))}
    if method.estimator is not None:
        own["method's code"] = code_digest([method.estimator, method.parameters])
    if method.prior and not pipeline.learns_from_others(method):
        own["prior"] = file_digest(Path(method.prior))
    return own
