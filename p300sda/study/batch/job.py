"""The job that is done for each subject, wherever it runs: from its files to the parts of its results."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from p300sda.models.axes import Axes, channel_positions
from p300sda.models.prior import SavedPrior
from p300sda.models.storage import Part
from p300sda.recordings import Subject, Trials, load_trials
from p300sda.recordings.trials import TARGET, UNLABELLED
from p300sda.settings.wording import listed
from p300sda.study.pipeline import Method, Pipeline
from p300sda.study.validation.cohort import Cohort, CohortTrials, find_prior, gather_trials
from p300sda.study.validation.design import Design, fold_numbers
from p300sda.study.validation.evaluation import AcrossSubjects, CrossValidation
from p300sda.study.validation.fitting import Trainer
from p300sda.study.validation.maps import class_maps
from p300sda.study.workers import Mapper, Workers


@dataclass(frozen=True, eq=False)
class Context:
    """What the jobs of one data set have in common."""

    pipeline: Pipeline
    priors: Mapping[str, Cohort | SavedPrior] = field(default_factory=dict)  # by the methods' `prior` setting
    cohort_trials: CohortTrials | None = None
    map_fits: Mapper = map


def context_for(
    methods: list[Method], cohort: list[Subject], pipeline: Pipeline, workers: Workers
) -> Context:
    sources = {method.prior for method in methods if method.prior}
    priors = {source: find_prior(source, cohort, pipeline, workers) for source in sources}
    across = methods and pipeline.evaluation.scheme == "subjects"
    return Context(
        pipeline, priors, gather_trials(cohort, pipeline, workers) if across else None, workers.map_fits
    )


def evaluate_subject(context: Context, task: tuple[Subject, list[Method]]) -> dict[str | None, Part]:
    """A part for each method, and under None one that describes the recording."""
    subject, methods = task
    pipeline = context.pipeline
    recorded = load_trials(subject, pipeline.preprocessing)
    design = Design.of(recorded, pipeline)
    trainer = Trainer.of(recorded, pipeline.artefacts)
    parts: dict[str | None, Part] = {None: _describe(recorded, design, trainer)}

    # Whatever comes from other subjects brings their channels, in their order.
    for source in dict.fromkeys(method.prior for method in methods):
        group = [method for method in methods if method.prior == source]
        lender = context.cohort_trials.cohort if context.cohort_trials else context.priors.get(source or "")
        trials = recorded
        if lender and lender.axes != Axes.of(recorded):
            lender.axes.applied_to(recorded, lender.owner)
            trials = lender.axes.load(subject, pipeline.preprocessing, lender.owner)
        own = trainer if trials is recorded else Trainer.of(trials, pipeline.artefacts)
        if context.cohort_trials:
            found = AcrossSubjects(
                trials, own, design, pipeline, group, cohort_trials=context.cohort_trials, name=subject.name
            ).run()
        else:
            prior = lender.prior_for(subject) if lender else None
            found = CrossValidation(trials, own, design, pipeline, group, prior, context.map_fits).run()
        for name, part in found.items():
            if isinstance(lender, Cohort) and lender.left_out:
                note = f"it learnt nothing from {listed(list(lender.left_out))}, which could not be used"
                part.header["tables"].setdefault("notes", []).append({"note": note})
            parts[name] = _in_recorded_channels(part, trials, recorded)
    return parts


def _in_recorded_channels(part: Part, used: Trials, recorded: Trials) -> Part:
    if "maps" not in part.arrays:
        return part
    maps = np.zeros((len(part.arrays["maps"]), *recorded.data.shape[1:]))
    maps[:, channel_positions(recorded.channels, used.channels, Cohort.owner)] = part.arrays["maps"]
    return Part(part.header, part.arrays | {"maps": maps})


def _describe(trials: Trials, design: Design, trainer: Trainer) -> Part:
    labels = design.timeline.labels
    sizes: dict[str, Any] = {
        "channels": len(trials.channels),
        "times": len(trials.times_s),
        "flashes": len(labels),
        "targets": np.sum(labels == TARGET),
        "unlabelled": np.sum(labels == UNLABELLED),
        "unit": trials.unit,
        "arrived_as_epochs": trials.arrived_as_epochs,
        "items": len(trials.speller.items) if trials.speller else 0,
    }
    tables = {
        "recordings": [sizes | (asdict(design.pace) if design.pace else {})],
        "accounting": trials.accounting.to_dict("records"),
        "notes": [{"note": note} for note in (*trials.notes, *design.notes)],
    }
    header = {
        "tables": tables,
        "channels": trials.channels,
        "unit": trials.unit,
        "positions": trials.positions,
    }
    flashes = {name: trials.flashes[name].to_numpy() for name in ("onset_s", "code", "letter")}
    names = {name: trials.flashes[name].to_numpy().astype(str) for name in ("session", "run")}
    arrays = {"times_s": trials.times_s, "labels": labels, "folds": fold_numbers(design.folds, len(labels))}
    return Part(header, arrays | flashes | names | class_maps(trainer))
