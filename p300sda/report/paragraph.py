"""A methods paragraph, from the settings and sizes of a run."""

from p300sda.study.results import Results


def methods_paragraph(results: Results, dataset: str) -> str:
    return f"Recordings of {dataset} were analysed with p300sda {results.versions['p300sda']}."
