"""A methods paragraph, from the settings and sizes of a run. It states only what was done."""

from collections import defaultdict
from typing import Any

import pandas as pd

from p300sda.classifiers.methods import METHODS
from p300sda.report.text import doubts
from p300sda.report.text.rows import of_dataset
from p300sda.report.text.tables import flash_totals
from p300sda.report.text.words import count, dropped_flashes, in_words, span
from p300sda.study.results import Results

Settings = dict[str, Any]

ESTIMATORS = {
    "SDA": "sparse discriminant analysis (SDA; Clemmensen et al., 2011)",
    "GSDA": "generalized sparse discriminant analysis (GSDA; Peterson et al., 2017)",
    "AutoSDA": "AutoSDA, a sparse discriminant classifier that sets its own parameters",
    "ShrinkageLDA": "linear discriminant analysis (LDA) with Ledoit-Wolf shrinkage",
    "BayesianLDA": "Bayesian LDA (Hoffmann et al., 2008)",
    "StepwiseLDA": "stepwise LDA",
    "ToeplitzLDA": "block-Toeplitz LDA (Sosulski and Tangermann, 2022)",
    "XdawnTangent": "logistic regression on xDAWN covariances in their tangent space",
}
SELECTIONS = {
    "l-hypersurface": "least residual on the L-hypersurface",
    "corner": "the corner of the L-hypersurface",
    "balancing": "the balancing principle",
    "icomp": "the ICOMP criterion",
    "gcv": "generalized cross-validation",
    "evidence": "Bayesian evidence",
    "cv": "inner cross-validation",
}
SCHEMES = {
    "contiguous": "cross-validation within each subject, on {folds} folds of consecutive flashes",
    "shuffled": "stratified cross-validation within each subject, on {folds} shuffled folds (seed {seed})",
    "letters": "leaving out one letter at a time within each subject ({folds} folds)",
    "runs": "leaving out one run at a time within each subject ({folds} folds)",
    "sessions": "leaving out one session at a time within each subject ({folds} folds)",
    "subjects": "testing on each subject after training on all the others",
}
DECODERS = {
    "sum": "by summing the scores of each item's flashes",
    "overlap": "by maximum likelihood, allowing for the overlap of responses to neighbouring flashes",
}
_CHOICES = {
    "estimator": ("Flashes were classified by", ESTIMATORS),
    "selection": ("Penalties were chosen by", SELECTIONS),
    "stop": ("The l1 norm of the weights was limited to", {"ols": "a tenth of the least-squares solution's"}),
    "prior": ("A prior was learnt from", {}),
}
_SOFTWARE = {"p300sda": "p300sda", "mne": "MNE-Python", "scikit-learn": "scikit-learn"}


def methods_paragraph(results: Results, dataset: str) -> str:
    """Say what was done to one data set, in words for a paper.

    Parameters
    ----------
    results : Results
        From `p300sda.run` or `p300sda.load_results`.
    dataset : str
        The data set's name in the manifest.

    Returns
    -------
    str
        One paragraph, written from the run's settings and sizes.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.report import methods_paragraph
    >>> results = p300sda.run("lab", out="results", quiet=True)
    >>> methods_paragraph(results, "simulated")[:42]
    'We analysed simulated EEG from 2 subjects '
    """
    pipeline, recordings = results.pipeline, of_dataset(results.recordings, dataset)
    software = [
        f"{name} {results.versions[key]}" for key, name in _SOFTWARE.items() if key in results.versions
    ]
    sentences = [
        *_data(results, dataset, recordings),
        *_preprocessing(pipeline["preprocessing"], recordings),
        *_artefacts(pipeline["artefacts"]),
        *_classifiers(pipeline["methods"]),
        *_evaluation(results, dataset),
        *_speller(results, dataset, recordings),
        f"We used {in_words(software)}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences)


def _data(results: Results, dataset: str, recordings: pd.DataFrame) -> list[str]:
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
    if missing := len(of_dataset(results.failures, dataset)):
        sentences.append(f"{count(missing, 'further subject')} could not be analysed")
    totals = flash_totals(results, dataset).sum()
    if dropped := dropped_flashes(totals):
        sentences.append(f"Of the {totals['found']:,} flashes recorded, we dropped {dropped}")
    return sentences


def _preprocessing(settings: Settings, recordings: pd.DataFrame) -> list[str]:
    low_hz, high_hz, reference = settings["low_hz"], settings["high_hz"], settings["reference"]
    band = f"band-pass filtered from {low_hz:g} to" if low_hz else "low-pass filtered at"
    window = f"{1000 * settings['tmin_s']:g} to {1000 * settings['tmax_s']:g} ms after each flash"
    as_epochs = recordings["arrived_as_epochs"].astype(bool)
    sentences = []
    if not as_epochs.all():
        sentences.append(
            f"Continuous recordings were {band} {high_hz:g} Hz (Butterworth filter of order "
            f"{settings['filter_order']}, run forward and backward), and epochs from {window} were "
            f"sampled at {settings['rate_hz']:g} Hz"
        )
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


def _artefacts(settings: Settings) -> list[str]:
    sentences, limits = [], []
    if settings["reject_uv"]:
        limits.append(f"{settings['reject_uv']:g} µV")
    if settings["reject_sd"]:
        limits.append(f"its median by {settings['reject_sd']:g} robust standard deviations")
    if limits:
        sentences.append(
            "Training epochs were rejected if a channel's peak-to-peak amplitude exceeded "
            f"{' or '.join(limits)}; no test epoch was rejected"
        )
    if percent := settings["winsorise_percent"]:
        sentences.append(f"Each channel was winsorised at {percent:g}% in each tail of the training epochs")
    return sentences


def _classifiers(methods: list[Settings]) -> list[str]:
    """A sentence for each kind of choice, with the methods that made each choice in brackets."""

    def whose(names: list[str]) -> str:
        return f" [{', '.join(names)}]" * (len(methods) > 1)

    choices: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for method in methods:
        estimator, parameters = METHODS.get(method["method"], (method["method"], {}))
        prior = method["prior"] and (
            "the other subjects" if method["prior"] == "others" else "earlier recordings"
        )
        for name, value in {
            "estimator": estimator,
            **parameters,
            **method["parameters"],
            "prior": prior,
        }.items():
            if value is not None:
                opening, words = _CHOICES.get(name, (f"The parameter {name} was set to", {}))
                choices[opening][words.get(str(value), str(value))].append(method["name"])
    return [
        f"{opening} {in_words([choice + whose(names) for choice, names in made.items()])}"
        for opening, made in choices.items()
    ]


def _evaluation(results: Results, dataset: str) -> list[str]:
    settings, rows = results.pipeline["evaluation"], of_dataset(results.subjects, dataset)
    scheme = SCHEMES[settings["scheme"]].format(folds=span(rows["folds"]), seed=settings["seed"])
    sentences = [f"The area under the ROC curve (AUC) was measured by {scheme}"]
    if settings["scheme"] in ("contiguous", "letters"):
        sentences.append("Training epochs that overlapped a test epoch in time were left out")
    sentences.append(
        "All parameters were learnt from training data alone. Each subject's 95% interval was "
        "computed over blocks of consecutive flashes, since neighbouring flashes are not independent"
    )
    if doubts.compared(results, dataset):
        sentences.append(
            "Methods were compared by two-sided Wilcoxon signed-rank tests with Holm's correction"
        )
    if sizes := sorted(set(of_dataset(results.learning, dataset)["flashes"])):
        sentences.append(
            f"For learning curves, we trained on {in_words([f'{size:,}' for size in sizes])} consecutive "
            "flashes and tested on the rest"
        )
    return sentences


def _speller(results: Results, dataset: str, recordings: pd.DataFrame) -> list[str]:
    rows = of_dataset(results.speller, dataset)
    if rows.empty:
        return []
    spellers = recordings[recordings["subject"].isin(rows["subject"])]
    sentences = [
        f"Letters were decoded among {span(spellers['items'])} items from out-of-fold scores, "
        + DECODERS[results.pipeline["speller"]["decoder"]],
        "Dynamic stopping ended a letter once an item's posterior probability reached a threshold",
    ]
    if len(timed := spellers[spellers["flash_s"].notna()]):
        measured = timed["pause_measured"].astype(bool)
        how = "as recorded" if measured.all() else "assumed" + " where not recorded" * bool(measured.any())
        sentences.append(
            f"Wolpaw's information transfer rate and the correct letters a minute count "
            f"{span(1000 * timed['flash_s'], '.4g')} ms a flash and a pause of "
            f"{span(timed['pause_s'], '.3g')} s a letter ({how})"
        )
    return sentences
