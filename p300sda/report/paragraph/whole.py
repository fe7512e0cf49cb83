"""The paragraph's sentences in order."""

from p300sda.errors import InputError
from p300sda.report.paragraph import evaluation
from p300sda.report.paragraph.classifiers import classifier_sentences
from p300sda.report.paragraph.recordings import data_sentences, preprocessing_sentences
from p300sda.report.text.rows import datasets, of_dataset
from p300sda.report.text.words import in_words
from p300sda.settings.wording import listed
from p300sda.study.results import Results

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
    if dataset not in datasets(results):
        raise InputError(f'these results have no data set "{dataset}" (found {listed(datasets(results))})')
    recordings, ran = (
        of_dataset(results.recordings, dataset),
        set(of_dataset(results.subjects, dataset)["method"]),
    )
    methods = [method for method in results.pipeline["methods"] if method["name"] in ran]
    software = [
        f"{name} {results.versions[key]}" for key, name in _SOFTWARE.items() if key in results.versions
    ]
    sentences = [
        *data_sentences(results, dataset, recordings),
        *preprocessing_sentences(results, recordings),
        *classifier_sentences(methods, results.pipeline["artefacts"]),
        *evaluation.evaluation_sentences(results, dataset),
        *evaluation.speller_sentences(results, dataset, recordings),
        *evaluation.erp_sentences(results, dataset),
        *evaluation.design_sentences(results, dataset),
        f"We used {in_words(software)}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences)
