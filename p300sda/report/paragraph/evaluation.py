"""Sentences on what was measured and tested."""

import pandas as pd

from p300sda.report.paragraph.classifiers import amplitude_limit
from p300sda.report.text import doubts
from p300sda.report.text.rows import adaptive_methods, of_dataset
from p300sda.report.text.words import count, in_words, span
from p300sda.speller.vocabulary import is_language_code
from p300sda.study.results import Results

SCHEMES = {
    "contiguous": "cross-validation within each subject, on {folds} folds of consecutive flashes",
    "shuffled": "stratified cross-validation within each subject, on {folds} shuffled folds (seed {seed})",
    "letters": "leaving out one letter at a time within each subject ({folds} folds)",
    "runs": "leaving out one run at a time within each subject ({folds} folds)",
    "sessions": "leaving out one session at a time within each subject ({folds} folds)",
    "subjects": "testing on each subject after training on all the others",
    "chronological": "testing each of {folds} {step} of a subject on a model of all that came before it",
}
MOST_NAMED_CHANNELS = 12
_TESTS = {"condition": "conditions by paired t-tests", "group": "groups by Welch's t-tests"}
DECODERS = {
    "sum": "by summing the scores of each item's flashes",
    "overlap": "by maximum likelihood, allowing for the overlap of responses to neighbouring flashes",
}


def evaluation_sentences(results: Results, dataset: str) -> list[str]:
    settings, rows = results.pipeline["evaluation"], of_dataset(results.subjects, dataset)
    sentences, replayed = [], rows["method"].isin(adaptive_methods(results))
    if len(folds := rows["folds"][~replayed]):
        scheme = SCHEMES[settings["scheme"]].format(**settings | {"folds": span(folds)})
        sentences.append(f"The area under the ROC curve (AUC) was measured by {scheme}")
        if settings["scheme"] in ("contiguous", "letters", "chronological"):
            sentences.append("Training epochs that overlapped a test epoch in time were left out")
        sentences.append("All parameters were learnt from training data alone")
    if replayed.any():
        sentences.append(
            "The adaptive speller got each subject's selections in their recorded order, without labels or "
            "folds. It sought the text under which all selections share one response, and revised earlier "
            "selections after each new one. Its area under the ROC curve (AUC) is of the scores that each "
            "letter got before it was learnt from"
        )
    sentences.append(
        "Each subject's 95% interval was computed over blocks of consecutive flashes, since neighbouring "
        "flashes are not independent"
    )
    if rows["p_chance"].notna().any():
        sentences.append(
            "Each AUC was tested against chance, one-sided, by its spread over rotations of the labels, "
            "allowing for any dependence between folds"
        )
    everyone = rows["subject"].nunique()
    for method, size in rows["method"].value_counts().reindex(results.methods, fill_value=0).items():
        if size < everyone:
            sentences.append(f"The method {method} failed on {count(everyone - size, 'subject')}")
    if doubts.pairs_can_differ(results, dataset):
        sentences.append(
            "Methods were compared by two-sided Wilcoxon signed-rank tests with Holm's correction"
        )
    if sizes := sorted(set(of_dataset(results.learning, dataset)["flashes"])):
        sentences.append(
            f"For learning curves, we trained on {in_words([f'{size:,}' for size in sizes])} consecutive "
            "flashes and tested on the rest"
        )
    if sizes := sorted(set(of_dataset(results.channel_curve, dataset)["channels"])):
        sentences.append(
            f"The choice of channels was repeated for {in_words(list(map(str, sizes)))} channels"
        )
    return sentences


def speller_sentences(results: Results, dataset: str, recordings: pd.DataFrame) -> list[str]:
    rows = of_dataset(results.speller, dataset)
    if rows.empty:
        return []
    settings = results.pipeline["speller"]
    spellers = recordings[recordings["subject"].isin(rows["subject"])]
    decoded = f"Letters were decoded among {span(spellers['items'])} items"
    if rows["method"].isin(adaptive_methods(results)).all():
        sentences = [decoded]
    else:
        sentences = [
            f"{decoded} from out-of-fold scores, {DECODERS[settings['decoder']]}",
            "Dynamic stopping ended a letter once an item's posterior probability reached a threshold",
        ]
    if (rows["selections"] > rows["letters"]).any() or rows["letters"].isna().any():
        sentences.append(
            "At a fixed number of sequences, each disjoint group of a letter's sequences was a selection"
        )
    if settings.get("idle"):
        sentences.append("Nothing was typed where the scores suggested that no item was attended")
    if language := settings.get("language"):
        words = f'wordfreq\'s list "{language}" (Robyn Speer)' if is_language_code(language) else language
        sentences.append(
            f"Each letter's prior came from the letters decoded before it and the words of {words}"
        )
    if len(timed := spellers[spellers["flash_s"].notna()]):
        measured = timed["pause_measured"].astype(bool)
        how = "as recorded" if measured.all() else "assumed" + " where not recorded" * bool(measured.any())
        sentences.append(
            f"Wolpaw's information transfer rate and the correct letters a minute count "
            f"{span(1000 * timed['flash_s'], '.4g')} ms a flash and a pause of "
            f"{span(timed['pause_s'], '.3g')} s a letter ({how})"
        )
    return sentences


def erp_sentences(results: Results, dataset: str) -> list[str]:
    rows = of_dataset(results.erp, dataset)
    if rows.empty:
        return []
    settings, windows = results.pipeline["erp"], []
    for name, own in rows.groupby("window", sort=False):
        window, channels = settings["windows"][name], list(own["channel"].unique())
        where = in_words(channels) if len(channels) <= MOST_NAMED_CHANNELS else f"{len(channels)} channels"
        windows.append(
            f"{name} ({1000 * window['start_s']:g} to {1000 * window['end_s']:g} ms at {where}; "
            f"{100 * window['fraction']:g}% of the {window['polarity']} area)"
        )
    limit = amplitude_limit(settings)
    return [
        "From the difference between the target and non-target averages we took the mean amplitude, the "
        f"peak and the fractional-area latency for {in_words(windows)}, with standard errors from a "
        "bootstrap over blocks of consecutive flashes, widened so that 1.96 of them give a 95% interval",
        *([f"The averages left out epochs in which a channel's range exceeded {limit}"] if limit else []),
    ]


def design_sentences(results: Results, dataset: str) -> list[str]:
    sentences = []
    if conditions := list(of_dataset(results.conditions, dataset)["condition"].unique()):
        by_file = results.pipeline["evaluation"]["scheme"] in ("runs", "sessions")
        how = ", on folds of consecutive flashes" * by_file
        sentences.append(f"Each condition ({', '.join(conditions)}) was also evaluated by itself{how}")
    if len(of_dataset(results.transfer, dataset)):
        sentences.append("Models trained on one condition were tested on each other one")
    tested = of_dataset(results.contrasts, dataset).dropna(subset="p")
    if tests := [words for factor, words in _TESTS.items() if factor in set(tested["factor"])]:
        sentences.append(f"We compared {in_words(tests)}, with Holm's correction within each measure")
    return sentences
