"""A subject's findings as the rows and arrays that are saved."""

from __future__ import annotations

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.scorer import LatencyScorer
from p300sda.classifiers.sda.divergence import kl_divergence
from p300sda.models.storage import Part, Rows, arrays_of
from p300sda.recordings import Trials
from p300sda.recordings.names import channel_key
from p300sda.recordings.trials import TARGET, UNLABELLED
from p300sda.study.erp.measures import measure_erps
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.design import Design, fold_numbers
from p300sda.study.validation.evaluation import CrossValidation, Validated
from p300sda.study.validation.fitting import Trainer
from p300sda.study.validation.maps import model_maps
from p300sda.study.validation.spelling import speller_tables


def note_rows(*notes: str) -> Rows:
    return [{"note": note} for note in notes]


def recording_part(trials: Trials, design: Design, trainer: Trainer, pipeline: Pipeline) -> Part:
    """What holds whatever the method."""
    labels, erps = design.timeline.labels, measure_erps(trials, pipeline.erp)
    sizes: dict[str, Any] = {
        "channels": len(trials.channels),
        "times": len(trials.times_s),
        "flashes": len(labels),
        "targets": np.sum(labels == TARGET),
        "unlabelled": np.sum(labels == UNLABELLED),
        "unit": trials.unit,
        "arrived_as_epochs": trials.arrived_as_epochs,
        "items": len(trials.speller.items) if trials.speller else 0,
        "overruled": "; ".join(trials.overruled),
    }
    tables = {
        "recordings": [sizes | (asdict(design.pace) if design.pace else {})],
        "accounting": trials.accounting.to_dict("records"),
        "erp": erps.rows,
        "notes": note_rows(*trials.notes, *design.notes, *erps.notes),
    }
    header = {
        "tables": tables,
        "channels": trials.channels,
        "unit": trials.unit,
        "positions": trials.positions,
    }
    flashes = {name: trials.flashes[name].to_numpy() for name in ("onset_s", "code", "letter")}
    names = {
        name: trials.flashes[name].fillna("").to_numpy().astype(str)
        for name in ("session", "run", "condition")
    }
    arrays = {"times_s": trials.times_s, "labels": labels, "folds": fold_numbers(design.folds, len(labels))}
    divergence = {"divergence": kl_divergence(trainer.whole).reshape(trials.data.shape[1:])}
    signature = arrays_of(trials.signature, "signature")
    return Part(header, arrays | flashes | names | divergence | erps.arrays | signature)


def method_part(validation: CrossValidation, found: Validated, recorded: Trials) -> Part:
    design, trials, spelling = validation.design, validation.trials, validation.pipeline.speller
    folds = [
        {"fold": number, "auc": validation.auc(fold), "n_test": len(fold.scores)} | fold.fitted.columns
        for number, fold in enumerate(found.folds, 1)
    ]
    means = {name: np.mean([row.get(name, np.nan) for row in folds]) for name in ("features", "seconds")}
    unsettled = sum(not row.get("converged", True) for row in folds)
    tables = {
        "folds": folds,
        "subjects": [design.auc(found.scores)._asdict() | means | {"folds": len(folds)}],
        "learning": [
            {"flashes": size, "placement": placement, "auc": validation.auc(outcome)}
            for size, outcomes in found.by_flashes.items()
            for placement, outcome in enumerate(outcomes, 1)
        ],
        "channels": _chosen_channels(found, trials),
        "channel_curve": [
            {"channels": count, "auc": np.mean([validation.auc(outcome) for outcome in outcomes])}
            for count, outcomes in found.by_channels.items()
        ],
        "notes": note_rows(f"its rule had no solution in {unsettled} of {len(folds)} folds, so GCV chose")
        * bool(unsettled),
    }
    if jittering := sum(isinstance(fold.fitted.scorer, LatencyScorer) for fold in found.folds):
        tables["notes"] += note_rows(
            f"the response's latency varies, and the scores of {jittering} of {len(folds)} folds allow for "
            "it. The maps show the best fixed weights, which do not."
        )
    if (letters := design.calibrated(found.calibrations)) and spelling and design.pace:
        tables |= speller_tables(trials, letters, found.scores, spelling, design.pace)
    surface, arrays = _surface(found.folds[0].fitted.surface)
    axes, maps = _maps(validation, found, recorded)
    return Part({"tables": tables, "surface": surface} | axes, {"scores": found.scores} | arrays | maps)


def replay_part(tables: dict[str, Rows], scores: Floats, design: Design) -> Part:
    """Of the adaptive speller, which has no folds."""
    row = design.auc(scores, one_model=True)._asdict() | {"folds": 0, "features": np.nan, "seconds": np.nan}
    return Part({"tables": tables | {"subjects": [row]}, "surface": None}, {"scores": scores})


def _chosen_channels(found: Validated, trials: Trials) -> Rows:
    chosen = [fold.fitted.channels for fold in found.folds if fold.fitted.channels is not None]
    if not chosen:
        return []
    shares = np.bincount(np.concatenate(chosen), minlength=len(trials.channels)) / len(chosen)
    return [{"channel": name, "chosen": share} for name, share in zip(trials.channels, shares, strict=True)]


def _maps(
    validation: CrossValidation, found: Validated, recorded: Trials
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """In the recording's channels where that is possible; else with axes of their own."""
    used = validation.trials
    scorers = [fold.fitted.over_all(*used.data.shape[1:]) for fold in found.folds]
    if not (maps := model_maps(validation.trainer, scorers)):
        return {}, {}
    rows = {channel_key(name): row for row, name in enumerate(recorded.channels)}
    own = [rows.get(channel_key(name)) for name in used.channels]
    if None in own or not np.array_equal(used.times_s, recorded.times_s):
        return {"channels": used.channels, "times_s": used.times_s.tolist()}, maps
    spread = np.zeros((len(maps["maps"]), *recorded.data.shape[1:]))
    spread[:, np.array(own)] = maps["maps"]
    return {}, {"maps": spread}


def _surface(surface: Any) -> tuple[dict[str, Any] | None, dict[str, Floats]]:
    """A criterion's surface as its scalars, and one array with a row for each of its columns."""
    if surface is None:
        return None, {}
    values = {each.name: getattr(surface, each.name) for each in fields(surface)}
    columns = [name for name, value in values.items() if np.ndim(value) == 1]
    scalars = {name: value for name, value in values.items() if name not in columns}
    return scalars | {"columns": columns}, {"surface": np.stack([values[name] for name in columns])}
