"""Spelling with no calibration, with a language, and while idle: the figures of docs/speller.md.

python benchmarks/adaptive.py --data-dir DIR [--only SECTION ...]
"""

import copy
import string
import time
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import em_decoder
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits
from timing import arguments, print_table, side_by_side

import p300sda
from p300sda.classifiers.autosda.prior import join_priors
from p300sda.models.letters import find_letters
from p300sda.recordings import Preprocessing
from p300sda.speller.adaptive.speller import AdaptiveSpeller
from p300sda.speller.settings import Spelling
from p300sda.study import Pipeline
from p300sda.study.final_model import train_model
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer
from p300sda.study.validation.spelling import speller_tables

AKIMPECH, ALL = "akimpech-epochs", 1000  # sequences
CASES = [
    *((AKIMPECH, sequences) for sequences in (3, 5, ALL)),
    *(
        (name, sequences)
        for name in ("guger2009", "shaabani", "bci2000", "guess-the-number")
        for sequences in (5, ALL)
    ),
]
# No choice in the adaptive speller was made by its results on these.
SET_ASIDE = {"ASR", "DMA", "ICE", "JLP", "LAC", "WFG", "s8", "D", "gtn01", "gtn02"}
# Written for this benchmark. Each subject spells the next 16 characters.
TEXTS = {
    "en": "please open the window a little I would like some warm tea when Marta comes back ask her about "
    "the letter from the bank my left shoulder hurts more at night we could watch the football match"
    " on Sunday turn the radio down and bring my glasses the new nurse is kind but speaks too fast "
    "remind Oskar to water the tomatoes in room 12 yesterday I dreamt of sailing near the harbour "
    "thank you for the lovely flowers",
    "es": "por favor abre un poco la ventana quiero una taza de caldo cuando vuelva Marta pregunta por la "
    "carta del banco me duele el hombro izquierdo por la noche podemos ver el partido del domingo "
    "baja la radio y trae mis gafas la enfermera nueva es amable pero habla muy deprisa dile a Oskar"
    " que riegue los tomates del cuarto 12 ayer estuve pensando en navegar cerca del puerto gracias "
    "por las flores tan bonitas",
}


class Replayed(NamedTuple):
    """Arrays with an entry for each selection."""

    target: np.ndarray  # -1 where the user was idle
    typed: np.ndarray
    stated: np.ndarray  # the greatest probability that `update` returned
    typed_idle: np.ndarray
    revised: np.ndarray
    revised_stated: np.ndarray
    revised_idle: np.ndarray

    @classmethod
    def joined(cls, parts):
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def attended(self):
        return Replayed(*(column[self.target >= 0] for column in self))

    def errors(self):
        own = self.attended()
        return pair(own.typed != own.target, own.revised != own.target)


def pair(*shares):
    return " / ".join(f"{100 * np.mean(each):.1f}" for each in shares) if len(shares[0]) else ""


def label(dataset, sequences):
    return [f"`{dataset}`", "all" if sequences == ALL else sequences]


@cache
def subjects(dataset):
    return {each.name: each for each in p300sda.load_manifest(None, OPTIONS.data_dir).subjects(dataset)}


@cache
def trials_of(dataset, name):
    return p300sda.load_trials(subjects(dataset)[name], Preprocessing())


@cache
def own_prior(dataset, name):
    trials = trials_of(dataset, name)
    return p300sda.fit_prior([(trials.data, trials.flashes["label"])])


def prior_for(dataset, name):
    return join_priors([own_prior(dataset, other) for other in subjects(dataset) if other != name])


def letters_of(dataset, name, sequences):
    return [letter.first(sequences) for letter in find_letters(trials_of(dataset, name))]


def replayed(trials, letters, prior=None, language=None):
    speller = AdaptiveSpeller(trials.speller.items, trials.times_s, prior, language)
    typed = []
    for letter in letters:
        shares = speller.update(
            trials.data[letter.rows], letter.lit, letter.new_word, onsets_s=letter.onsets_s
        )
        typed.append((speller.selections_[-1], shares.max(), speller.idle_[-1]))
    targets = [-1 if letter.target is None else letter.target for letter in letters]
    columns = targets, *zip(*typed, strict=True), speller.selections_, speller.confidences_, speller.idle_
    return Replayed(*map(np.array, columns))


@cache
def adaptive(dataset, name, sequences, with_prior):
    prior = prior_for(dataset, name) if with_prior else None
    return replayed(trials_of(dataset, name), letters_of(dataset, name, sequences), prior)


def pooled(dataset, sequences, with_prior, names=None):
    return Replayed.joined(
        adaptive(dataset, name, sequences, with_prior) for name in names or subjects(dataset)
    )


def settings_of(dataset):
    """Alone, and with a prior if there are other subjects."""
    return (False, True) if len(subjects(dataset)) > 1 else (False,)


@cache
def cross_validated(dataset, name):
    """The default pipeline's AutoSDA: each letter with its calibration, the scores, and the pace."""
    trials, pipeline = trials_of(dataset, name), Pipeline()
    design, trainer = Design.of(trials, pipeline), Trainer.of(trials, pipeline.artefacts)
    found = CrossValidation(trials, trainer, design, pipeline, pipeline.methods).run()["autosda"]
    return design.calibrated(found.calibrations), found.scores, design.pace


def supervised(dataset, name, change=lambda letters: letters, **settings):
    pairs, scores, pace = cross_validated(dataset, name)
    pairs = zip(
        change([letter for letter, _ in pairs]), [calibration for _, calibration in pairs], strict=True
    )
    tables = speller_tables(trials_of(dataset, name), list(pairs), scores, Spelling(**settings), pace)
    return {table: pd.DataFrame(rows) for table, rows in tables.items()}


def supervised_errors(dataset, names, sequences):
    def shortened(letters):
        return [letter.first(sequences) for letter in letters]

    letters = pd.concat([supervised(dataset, name, shortened)["letters"] for name in names])
    letters = letters[letters["target"] != ""] if len(letters) else letters
    return pair(letters["likeliest"] != letters["target"]) if len(letters) else ""


def errors_section():
    """Wrong letters in %, as typed / after revision"""
    rows = []
    aside = [name for name in subjects(AKIMPECH) if name in SET_ASIDE]
    for dataset, sequences, names in [*((*case, None) for case in CASES), (AKIMPECH, 5, aside)]:
        found = [pooled(dataset, sequences, each, names) for each in settings_of(dataset)]
        heading = ["its subjects set aside", sequences] if names else label(dataset, sequences)
        errors = [*(each.errors() for each in found), ""][:2]
        reference = supervised_errors(dataset, names or subjects(dataset), sequences)
        rows.append([*heading, len(found[0].attended().target), *errors, reference])
    print_table(["data", "sequences", "letters", "alone", "with a prior", "supervised"], rows)


def em_section():
    """Beside Kindermans's EM decoder: wrong letters in %, as typed / after revision"""
    rows = []
    for dataset, sequences in [(AKIMPECH, ALL), *(case for case in CASES if case[1] == 5)]:
        rows.append([*label(dataset, sequences), pooled(dataset, sequences, False).errors()])
        for features in (em_decoder.each_epoch_standardised, em_decoder.each_channel_standardised):
            wrong = []
            for name in subjects(dataset):
                # It has no notion of idleness, so it is spared those selections.
                letters = [each for each in letters_of(dataset, name, sequences) if each.target is not None]
                shown = [(trials_of(dataset, name).data[each.rows], each.lit) for each in letters]
                wrong.append(
                    np.array(em_decoder.decode(shown, features)) != [each.target for each in letters]
                )
            rows[-1].append(pair(*np.hstack(wrong)))
    print_table(["data", "sequences", "adaptive", "EM", "EM, channels standardised"], rows)


def probabilities_section():
    """Stated / right in %"""
    rows = []
    for dataset, sequences in CASES:
        cells = []
        for with_prior in settings_of(dataset):
            own = pooled(dataset, sequences, with_prior).attended()
            cells += [
                pair(own.stated, own.typed == own.target),
                pair(own.revised_stated, own.revised == own.target),
            ]
        rows.append([*label(dataset, sequences), *[*cells, "", ""][:4]])
    print_table(["data", "sequences", "alone, typed", "revised", "with a prior, typed", "revised"], rows)

    rows, random = [], np.random.default_rng(0)
    for kind, with_prior in [
        ("white noise", False),
        ("EEG in another order", False),
        ("EEG in another order", True),
    ]:
        parts = []
        for name in subjects(AKIMPECH):
            trials = trials_of(AKIMPECH, name)
            data = (
                random.normal(size=trials.data.shape)
                if kind == "white noise"
                else random.permutation(trials.data)
            )
            prior = prior_for(AKIMPECH, name) if with_prior else None
            parts.append(replayed(replace(trials, data=data), letters_of(AKIMPECH, name, 5), prior))
        found = Replayed.joined(parts)
        stated = [pair(found.stated), pair(found.stated >= 0.9)]
        rows.append(
            [kind + ", with a prior" * with_prior, *stated, pair(~found.typed_idle, ~found.revised_idle)]
        )
    print_table(
        ["no response, 5 sequences", "mean stated, %", "stated at 90% or more", "not empty, typed / revised"],
        rows,
    )


def respelling(text, number, items):
    """A change of the letters of subject `number`: their items are permuted, so that they spell the text."""

    def change(letters):
        random, changed = np.random.default_rng(number), []
        for at, letter in enumerate(letters, 16 * number):
            wanted = items.index(text[at % len(text)].upper().replace(" ", "_"))
            order = random.permutation(len(items))
            found = list(order).index(letter.target)
            order[[wanted, found]] = order[[found, wanted]]
            changed.append(replace(letter, lit=letter.lit[:, order], target=wanted))
        return changed

    return change


def language_section():
    """Akimpech's EEG, relabelled to other texts"""
    names = list(subjects(AKIMPECH))
    items = list(trials_of(AKIMPECH, names[0]).speller.items)
    jumble = "".join(np.random.default_rng(0).choice(list(string.ascii_lowercase), 400))
    stopping, errors = [], []
    for kind, language, text in [
        ("English", "en", TEXTS["en"]),
        ("Spanish", "es", TEXTS["es"]),
        ("random letters", "en", jumble),
    ]:
        changes = {name: respelling(text, number, items) for number, name in enumerate(names)}
        curves = []
        for setting in (None, language):
            tables = [
                supervised(AKIMPECH, name, changes[name], language=setting, confidence=confidence)[
                    "stopping"
                ].query(f"threshold == {confidence}")
                for name in names
                for confidence in (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.995)
            ]
            sums = pd.concat(tables).eval("total = flashes * selections").groupby("threshold").sum()
            curves.append(
                ((sums["correct"] / sums["selections"]).cummax(), sums["total"] / sums["selections"])
            )
        stopping.append([kind])
        for accuracy in (0.85, 0.9, 0.93):
            without, helped = (np.interp(accuracy, *curve, left=np.nan, right=np.nan) for curve in curves)
            stopping[-1].append(f"{without:.1f} to {helped:.1f} ({helped / without - 1:+.0%})")
        errors.append([kind])
        for with_prior in (False, True):
            for setting in (None, language):
                found = Replayed.joined(
                    replayed(
                        trials_of(AKIMPECH, name),
                        changes[name](letters_of(AKIMPECH, name, 2)),
                        prior_for(AKIMPECH, name) if with_prior else None,
                        setting,
                    )
                    for name in names
                )
                errors[-1].append(found.errors())
    print_table(
        ["flashes a letter, without and with the language", *(f"{each}% right" for each in (85, 90, 93))],
        stopping,
    )
    print_table(
        ["wrong at 2 sequences, typed / revised", "alone", "with the language", "with a prior", "with both"],
        errors,
    )


def idle_section():
    """False and missed selections"""
    pipeline, parts = Pipeline(), []
    for subject in subjects("shaabani").values():
        for run in subject.runs:
            other = tuple(each for each in subject.runs if each.session == run.session and each != run)
            model = train_model(replace(subject, runs=(run,)), pipeline, pipeline.methods[0], None, map)
            parts.append(model.predict(replace(subject, runs=other)).letters)
    letters = pd.concat(parts)
    idle, empty = letters["was_idle"].to_numpy(), (letters["spelled"] == "").to_numpy()

    def counts(idle, empty):
        return [
            f"{np.sum(idle & ~empty)} of {idle.sum()}" * idle.any().item(),
            f"{np.sum(~idle & empty)} of {np.sum(~idle)}",
        ]

    rows = [["`shaabani`, a model of the day's other run", *counts(idle, empty)]]
    letters = pd.concat([supervised(AKIMPECH, name)["letters"] for name in subjects(AKIMPECH)])
    empty = (letters["spelled"] == "")[letters["likeliest"] == letters["target"]].to_numpy()
    rows.append(
        [
            f"`{AKIMPECH}`, cross-validated, of the letters that are right",
            *counts(np.zeros_like(empty), empty),
        ]
    )
    for dataset, sequences in [("shaabani", ALL), (AKIMPECH, 5), (AKIMPECH, ALL), ("guger2009", ALL)]:
        found = pooled(dataset, sequences, False)
        cells = [counts(found.target < 0, empty) for empty in (found.typed_idle, found.revised_idle)]
        heading = "{}, adaptive, {} sequences, typed / revised".format(*label(dataset, sequences))
        rows.append([heading, *(" / ".join(filter(None, each)) for each in zip(*cells, strict=True))])
    print_table(["", "false", "missed"], rows)


def time_section():
    """Milliseconds for an update at 10 channels x 32 times, with bci2000's five letters again and again"""
    trials, random = trials_of("bci2000", "speller"), np.random.default_rng(0)
    X, y = random.normal(size=(3000, 320)), np.arange(3000) % 6 == 0
    lda, rows = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"), []
    for sequences, language in [(ALL, None), (5, "en")]:
        letters = letters_of("bci2000", "speller", sequences)
        speller = AdaptiveSpeller(trials.speller.items, trials.times_s, language=language)

        def update(speller, letters=letters):
            letter = letters[random.integers(len(letters))]
            speller.update(trials.data[letter.rows], letter.lit)

        at = {}
        for number in range(1, 500):
            update(speller)
            if number in (49, 499):
                at[number] = copy.deepcopy(speller)
        jobs = [lambda each=each: update(each) for each in at.values()]
        seconds = side_by_side(*jobs, lambda: lda.fit(X, y), repeats=11)
        rows.append([len(letters[0].rows), language or "", *(f"{1000 * each:.0f}" for each in seconds)])
    print_table(["flashes", "language", "50th letter", "500th letter", "shrinkage LDA on 3000 x 320"], rows)


SECTIONS = {
    "errors": errors_section,
    "em": em_section,
    "probabilities": probabilities_section,
    "language": language_section,
    "idle": idle_section,
    "time": time_section,
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    OPTIONS = parser.parse_args()
    with threadpool_limits(1):
        for section in OPTIONS.only:
            print(f"## {SECTIONS[section].__doc__}\n")
            SECTIONS[section]()
    print(f"{time.process_time():.0f} s of CPU time")
