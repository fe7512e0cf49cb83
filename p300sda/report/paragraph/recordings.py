"""Sentences on the data, and on how they became epochs."""

from typing import Any

import pandas as pd

from p300sda.report.text import doubts
from p300sda.report.text.rows import of_dataset
from p300sda.report.text.tables import flash_totals
from p300sda.report.text.words import count, dropped_flashes, in_words, span
from p300sda.study.results import Results


def data_sentences(results: Results, dataset: str, recordings: pd.DataFrame) -> list[str]:
    about = results.index["datasets"][dataset]
    kind = "simulated EEG" if about["simulated"] else "EEG"
    each = " each" * (len(recordings) > 1)
    labelled = recordings["flashes"] - recordings["unlabelled"]
    sentences = [
        f"We analysed {kind} from {count(len(recordings), 'subject')} (data set {dataset}), with "
        f"{span(recordings['channels'])} channels and {span(labelled)} labelled flashes{each}, of which "
        f"{span(recordings['targets'])} were targets"
    ]
    if about["credit"]:
        sentences.append(f"Source: {' '.join(about['credit'].split()).rstrip('.')}")
    sizes = recordings["group"].value_counts(sort=False).drop("", errors="ignore")
    if len(sizes):
        groups = [f"{name} ({count(size, 'subject')})" for name, size in sizes.items()]
        sentences.append(
            f"The groups were {in_words(groups)}" if groups[1:] else f"One group was named, {groups[0]}"
        )
    if missing := int((of_dataset(results.failures, dataset)["method"] == "").sum()):
        sentences.append(f"{count(missing, 'further subject')} could not be analysed")
    if overruled := doubts.overruled(results, dataset):
        sentences.append(
            f"We overruled findings of the software's audit for {count(len(overruled), 'subject')}"
        )
    totals = flash_totals(results, dataset).sum()
    if dropped := dropped_flashes(totals):
        sentences.append(f"Of the {totals['found']:,} flashes recorded, we dropped {dropped}")
    return sentences


def preprocessing_sentences(results: Results, recordings: pd.DataFrame) -> list[str]:
    settings: dict[str, Any] = results.pipeline["preprocessing"]
    low_hz, high_hz, reference = settings["low_hz"], settings["high_hz"], settings["reference"]
    band = f"band-pass filtered from {low_hz:g} to" if low_hz else "low-pass filtered at"
    window = f"{1000 * settings['tmin_s']:g} to {1000 * settings['tmax_s']:g} ms after each flash"
    as_epochs = recordings["arrived_as_epochs"].astype(bool)
    direction = "forward only" if settings.get("causal") else "forward and backward"
    sentences = []
    if not as_epochs.all():
        sentences.append(
            f"Continuous recordings were {band} {high_hz:g} Hz (Butterworth filter of order "
            f"{settings['filter_order']}, run {direction}), and epochs from {window} were "
            f"sampled at {settings['rate_hz']:g} Hz"
        )
        if low_hz and settings.get("fault_ratio") and results.index["format_version"] > 1:
            sentences.append("Any epoch that lay on a slow wave far larger than EEG had that wave removed")
    if as_epochs.any():
        whose = "" if as_epochs.all() else f" of {count(as_epochs.sum(), 'subject')}"
        sentences.append(
            f"The data{whose} came as epochs, which were not filtered again; we kept what they held of "
            f"{window}, at no more than {settings['rate_hz']:g} Hz"
        )
    if reference:
        to = "the common average" if reference == "average" else in_words(reference)
        sentences.append(f"Signals were re-referenced to {'the mean of ' * (' and ' in to)}{to}")
    if settings["baseline_s"]:
        start_ms, end_ms = (1000 * time_s for time_s in settings["baseline_s"])
        sentences.append(f"The mean from {start_ms:g} to {end_ms:g} ms was subtracted from each epoch")
    features = span(recordings["channels"] * recordings["times"])
    return [*sentences, f"This gave {span(recordings['times'])} samples a channel, or {features} features"]
