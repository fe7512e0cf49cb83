"""Sentences on the methods, and on what each was given."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from p300sda.classifiers.methods import METHODS
from p300sda.report.text.words import count, in_words

Settings = dict[str, Any]

ESTIMATORS = {
    "adaptive": "an adaptive speller that needs no calibration",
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
_CHOICES = {
    "estimator": ("Flashes were classified by", ESTIMATORS),
    "selection": ("Penalties were chosen by", SELECTIONS),
    "stop": ("The l1 norm of the weights was limited to", {"ols": "a tenth of the least-squares solution's"}),
}


def classifier_sentences(methods: list[Settings], artefacts: Settings) -> list[str]:
    """A sentence for each kind of choice, with the methods that made each choice in brackets."""

    def whose(names: list[str]) -> str:
        return f" [{', '.join(names)}]" * (len(methods) > 1)

    choices: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for method in methods:
        for opening, choice in (
            *_classifier(method),
            *_inputs(method, artefacts | method.get("artefacts", {})),
        ):
            choices[opening][choice].append(method["name"])
    return [
        f"{opening} {in_words([choice + whose(names) for choice, names in made.items()])}"
        for opening, made in choices.items()
    ]


def _classifier(method: Settings) -> Iterator[tuple[str, str]]:
    """The opening of a sentence, and this method's way to end it."""
    own = f"our own estimator ({method['estimator']})" if method.get("estimator") else method["method"]
    estimator, parameters = METHODS.get(method["method"], (own, {}))
    for name, value in {"estimator": estimator, **parameters, **method["parameters"]}.items():
        if value is not None:
            opening, words = _CHOICES.get(name, (f"The parameter {name} was set to", {}))
            yield opening, words.get(str(value), str(value))
    if prior := method["prior"]:
        yield "A prior was learnt from", "the other subjects" if prior == "others" else "earlier recordings"


def _inputs(method: Settings, artefacts: Settings) -> Iterator[tuple[str, str]]:
    if channels := method.get("channels"):
        yield "The channels were limited to", ", ".join(map(str, channels))
    if best := method.get("best_channels"):
        yield "Backward elimination on each fold's training flashes kept at most", count(best, "channel")
    if changes := method.get("preprocessing"):
        keys = ", ".join(f"{key} = {'none' if value is None else value}" for key, value in changes.items())
        yield "On the same flashes and folds, the preprocessing was changed to", keys
    if limit := amplitude_limit(artefacts):
        opening = "Training epochs, but no test epochs, were rejected if a channel's range exceeded"
        yield opening, limit
    if percent := artefacts["winsorise_percent"]:
        yield "Each channel was winsorised, in each tail of the training epochs, at", f"{percent:g}%"


def amplitude_limit(settings: Settings) -> str:
    """What `reject_uv` and `reject_sd` let a range reach. Empty if neither is set."""
    words = {"reject_uv": "{:g} µV", "reject_sd": "its median by {:g} robust standard deviations"}
    return " or ".join(text.format(settings[key]) for key, text in words.items() if settings.get(key))
