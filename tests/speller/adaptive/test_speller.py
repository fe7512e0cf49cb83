"""On simulated epochs: a wave at 0.3 s in two of four mixed channels."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from p300sda import InputError, fit_prior
from p300sda.classifiers.metrics import auc
from p300sda.speller.adaptive.speller import AdaptiveSpeller

ITEMS, TIMES_S = "ABCDEFGHI", np.arange(10) / 16
GRID = np.arange(9).reshape(3, 3)
PATTERNS = {
    "matrix": np.array([np.isin(range(9), line) for line in (*GRID, *GRID.T)]),
    "single": np.eye(9, dtype=bool),
    "pairs": np.eye(9, dtype=bool) | np.roll(np.eye(9, dtype=bool), 2, axis=1),
}
RESPONSE = np.outer([1, -1, 0, 0], np.exp(-(((TIMES_S - 0.3) / 0.07) ** 2)) * np.cos(25 * (TIMES_S - 0.3)))
MIXING = np.eye(4) + 0.5


def selections(text, size=1.6, sequences=6, pattern="matrix", seed=0):
    """(X, lit, labels) for each character. At "~", the user is idle."""
    random = np.random.default_rng(seed)
    for character in text:
        lit = np.concatenate([random.permutation(PATTERNS[pattern]) for _ in range(sequences)])
        labels = lit[:, ITEMS.index(character)] if character in ITEMS else np.zeros(len(lit), bool)
        yield (
            MIXING @ (random.normal(size=(len(lit), 4, 10)) + size * labels[:, None, None] * RESPONSE),
            lit,
            labels,
        )


def spelled(shown, **settings):
    speller = AdaptiveSpeller(ITEMS, TIMES_S, **settings)
    return speller, np.array([speller.update(X, lit) for X, lit, _ in shown])


def positions(text):
    return np.array([ITEMS.index(character) for character in text])


@pytest.mark.parametrize("pattern", PATTERNS)
def test_it_spells_under_any_flash_pattern(pattern):
    speller, probabilities = spelled(selections("BIGCHIEF", sequences=10, pattern=pattern))
    assert speller.text_ == "BIGCHIEF"
    assert speller.selections_ == positions("BIGCHIEF").tolist()
    assert_allclose(probabilities.sum(axis=1), 1)
    X, _, labels = next(selections("A", sequences=50, seed=1))
    assert auc(speller.scorer_(X), labels.astype(int)) > 0.9


def test_revision_mends_early_errors_and_the_probabilities_do_not_overstate():
    text, typed, revised, stated = "HIDEABADGE", [], [], []
    for seed in range(12):
        speller, probabilities = spelled(selections(text, sequences=3, seed=seed))
        typed.append(probabilities.argmax(axis=1) == positions(text))
        revised.append(speller.selections_ == positions(text))
        stated.append(probabilities.max(axis=1))
    assert np.mean(revised) > np.mean(typed) + 0.03
    assert -0.2 < np.mean(stated) - np.mean(typed) < 0.05  # low, since it allows for EEG's dependence


def test_on_noise_it_claims_nothing():
    for seed in range(3):
        speller, probabilities = spelled(selections("~" * 16, seed=seed))
        assert speller.text_ == ""
        assert probabilities.max() < 0.9


def test_an_idle_selection_types_nothing_and_teaches_nothing():
    speller, probabilities = spelled(selections("~~BAD~~C~AGE~", sequences=12))
    assert speller.text_ == "BADCAGE"
    assert speller.idle_ == [character == "~" for character in "~~BAD~~C~AGE~"]
    assert probabilities[-1].max() < 0.3
    X, _, labels = next(selections("A", sequences=200, seed=1))

    def gap():
        scores = speller.scorer_(X)
        return scores[labels].mean() - scores[~labels].mean()

    before = gap()
    for idle, lit, _ in selections("~" * 8, sequences=12, seed=2):
        speller.update(idle, lit)
    assert gap() > 0.95 * before  # taken for letters, they would halve it
    assert len(spelled(selections("BAD~", sequences=12), idle=False)[0].text_) == 4


def test_a_long_session_keeps_its_text_and_lets_go_of_old_flashes():
    text = "~" * 26 + "FACE" * 11
    speller, _ = spelled(selections(text, sequences=12))
    assert speller.text_.endswith("FACE" * 11)
    assert sum(speller.idle_) >= 24
    assert sum(len(record.flashes) for record in [*speller._settled.records, *speller._searched]) < 1400


def test_a_prior_helps_the_first_letter_and_does_not_know_its_subjects_text():
    others = [
        [np.concatenate(each) for each in zip(*selections("A" * 8, seed=s), strict=True)] for s in (50, 51)
    ]
    prior = fit_prior((X, labels) for X, _, labels in others)
    alone, helped = (
        np.mean(
            [spelled(selections("I", sequences=4, seed=seed), prior=each)[1][0] for seed in range(20)], axis=0
        )
        for each in (None, prior)
    )
    assert helped[8] > alone[8] + 0.2
    assert helped[0] < 0.03


def test_a_language_mends_errors(tmp_path):
    (words := tmp_path / "words.txt").write_text("faded faded beach beach cage cage hide hide")
    errors = []
    for language in (None, words):
        errors.append(0)
        for seed in range(4):
            speller = AdaptiveSpeller(ITEMS, TIMES_S, language=language)
            for at, (X, lit, _) in enumerate(selections("BEACHFADED", size=1.5, sequences=2, seed=seed)):
                speller.update(X, lit, new_word=at == 5)
            errors[-1] += np.sum(speller.selections_ != positions("BEACHFADED"))
    assert errors[1] < errors[0] / 2


def test_unit_offset_a_flat_channel_and_an_artefact_do_not_matter():
    shown = list(selections("CAFE", sequences=10))
    expected = spelled(shown)[1]
    assert_allclose(spelled((1e-6 * X + 0.02, lit, y) for X, lit, y in shown)[1], expected, atol=1e-3)
    shown[2][0][7] *= 1e4
    assert spelled((np.pad(X, [(0, 0), (0, 1), (0, 0)]), lit, y) for X, lit, y in shown)[0].text_ == "CAFE"


@pytest.mark.parametrize("flashes", [np.zeros((6, 4, 10)), np.ones((1, 4, 10)), np.eye(2, 10)[:, None]])
def test_next_to_no_data_gives_next_to_no_confidence(flashes):
    probabilities = spelled([(flashes, PATTERNS["matrix"][: len(flashes)], None)] * 3)[1]
    assert_allclose(probabilities, 1 / 9, atol=0.15)


def test_bad_input_is_refused_and_changes_nothing():
    (X, lit, _), (later, later_lit, _) = selections("AB")
    speller, _ = spelled([(X, lit, None)])
    untouched = pickle.loads(pickle.dumps(speller))
    for arguments, message in [
        ((X[:, :3], lit), "the earlier ones had"),
        ((X[:, :, :5], lit), "10 times"),
        ((X[:0], lit[:0]), "X must be"),
        ((X * np.nan, lit), "NaN"),
        ((X, lit[:, :8]), "9 items"),
        ((X, lit * 3), "booleans"),
        (("EEG", lit), "numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            speller.update(*arguments)
    assert_allclose(speller.update(later, later_lit), untouched.update(later, later_lit))
    for arguments, message in [(("A", TIMES_S), "two items"), ((ITEMS, TIMES_S * 1000), "seconds")]:
        with pytest.raises(InputError, match=message):
            AdaptiveSpeller(*arguments)


def test_epochs_too_wide_for_a_full_covariance_are_still_spelled(monkeypatch):
    monkeypatch.setattr("p300sda.speller.adaptive.background._MOST_DENSE_FEATURES", 39)
    speller, _ = spelled(selections("CAFE", sequences=10))
    X, _, labels = next(selections("A", sequences=50, seed=1))
    assert speller.text_ == "CAFE"
    assert auc(speller.scorer_(X), labels.astype(int)) > 0.9
