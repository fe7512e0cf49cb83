"""How probable each item is, given the text so far.

A word is either in the language's list, where it is as probable as it is frequent, or new, and then spelled
like the words of the list. A word may end without a space, as it does in most calibration texts. So the text
has several readings, one for each place at which its last word may have begun.
"""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.speller.vocabulary import Vocabulary

FLOOR = 0.05  # the share of probability that all items get alike, so that anything can be spelled
_SPACES = frozenset({" ", "_", "␣", "sp", "spc", "space", "<space>"})
_END = " "
_ORDER = 3  # letters of a new word that its next letter depends on
_NEW_WORDS = 0.1  # their least share of a text
_UNSPACED = 0.1  # the share of words that no space follows, where the speller has one
_READINGS = 4
_remembered = lru_cache(10_000)  # a search asks the same of many texts, at every letter


class Reading(NamedTuple):
    """The beginning of the word being spelled, and the probability of that if it is listed, or new."""

    beginning: str
    listed: float
    new: float


class Language:
    """A vocabulary, as it is typed on one speller's items."""

    def __init__(self, vocabulary: Vocabulary, items: Sequence[str]) -> None:
        keys = [
            _END if item.lower() in _SPACES else unicodedata.normalize("NFC", item).lower() for item in items
        ]
        counts = _typable(vocabulary, {key for key in keys if len(key) == 1} - {_END})
        self.words = sorted(counts)  # each with its _END
        self.alphabet = sorted(set().union(*self.words))
        self.running = np.cumsum([0, *(counts[word] for word in self.words)])
        self.unspaced = _UNSPACED if _END in keys else 1.0
        self.start = Reading("", 1 - (new := max(_NEW_WORDS, vocabulary.unlisted_share)), new)
        # (items, alphabet). Items that differ only in case share their letter's probability.
        typing = np.array(keys)[:, None] == np.array(self.alphabet)
        self.typing = typing / typing.sum(axis=0).clip(1)
        self.end = self.alphabet.index(_END)
        self._followers: dict[str, Counter[str]] = defaultdict(Counter)
        padded = [_END * _ORDER + word for word in self.words]
        grams = Counter(word[at : at + _ORDER + 1] for word in padded for at in range(len(word) - _ORDER))
        for gram, count in grams.items():
            for start in range(_ORDER + 1):
                self._followers[gram[start:-1]][gram[-1]] += count

    def following(self, reading: Reading) -> Floats:
        """(2, alphabet): the probability of the reading and then each letter, in a listed and a new word."""
        last = (_END * _ORDER + reading.beginning)[-_ORDER:]
        return np.array(
            [reading.listed * self._in_list(reading.beginning), reading.new * self._in_new_word(last)]
        )

    @_remembered
    def _in_list(self, beginning: str) -> Floats:
        bounds = [*(beginning + letter for letter in self.alphabet), beginning + chr(0x10FFFF)]
        counts = np.diff(self.running[[bisect_left(self.words, bound) for bound in bounds]])
        return counts / (counts.sum() or 1)

    @_remembered
    def _in_new_word(self, last: str) -> Floats:
        """Witten and Bell's interpolation: a context is trusted as far as its followers repeat."""
        shorter = self._in_new_word(last[1:]) if last else np.full(len(self.alphabet), 1 / len(self.alphabet))
        if not (followers := self._followers.get(last)):
            return shorter
        counts = np.array([followers[letter] for letter in self.alphabet])
        return (counts + len(followers) * shorter) / (counts.sum() + len(followers))


def _typable(vocabulary: Vocabulary, letters: set[str]) -> dict[str, float]:
    """The words that these letters can spell, with their counts. An accent that no item has is left off."""

    def typed(character: str) -> str:
        plain = unicodedata.normalize("NFKD", character.casefold())
        return character if character in letters else "".join(filter(str.isalnum, plain))

    table = {ord(character): typed(character) for character in set().union(*vocabulary.words)}
    counts: dict[str, float] = defaultdict(float)
    for word, count in zip(vocabulary.words, vocabulary.counts, strict=True):
        if (spelled := word.translate(table)) and letters.issuperset(spelled):
            counts[spelled + _END] += count
    if (share := sum(counts.values()) / sum(vocabulary.counts)) < 0.5:
        raise InputError(
            f'the speller\'s items can spell only {share:.0%} of the words of language "{vocabulary.name}". '
            'Name the items under "speller" in the manifest, or set another "language".'
        )
    return counts


@dataclass(frozen=True, eq=False)
class Context:
    """The text so far, as far as it bears on the next item. Begin one with `first_context`."""

    items: int
    language: Language | None = None
    readings: tuple[Reading, ...] = field(default=(), repr=False)

    @cached_property
    def log_prior(self) -> Floats:
        """(items,): the log of each one's probability."""
        if self.language is None:
            return np.full(self.items, -np.log(self.items))
        expected = self.language.typing @ sum(letters.sum(axis=0) for _, letters in self._continuations)
        return np.log((1 - FLOOR) * expected / expected.sum() + FLOOR / self.items)

    @_remembered
    def after(self, item: int | None) -> Context:
        """With this item typed, or with none. A space, or any item that is no letter, ends a word."""
        if self.language is None or item is None:
            return self
        letter = int(self.language.typing[item].argmax())
        if letter == self.language.end or not self.language.typing[item, letter]:
            return self.new_word()
        found = [
            (begun + self.language.alphabet[letter], odds[:, letter]) for begun, odds in self._continuations
        ]
        kept = nlargest(_READINGS, found, key=lambda reading: reading[1].sum())
        total = sum(odds.sum() for _, odds in kept)
        return Context(
            self.items, self.language, tuple(Reading(begun, *odds / total) for begun, odds in kept)
        )

    def new_word(self) -> Context:
        return self if self.language is None else _word_start(self.items, self.language)

    @cached_property
    def _continuations(self) -> list[tuple[str, Floats]]:
        """Each reading's beginning and followers, and those of a word that begins here with no space."""
        assert self.language is not None
        found = [(reading.beginning, self.language.following(reading)) for reading in self.readings]
        unspaced = self.language.unspaced * sum(odds[:, self.language.end].sum() for _, odds in found)
        return [*found, ("", unspaced * self.language.following(self.language.start))]


@lru_cache(4)
def _word_start(items: int, language: Language) -> Context:
    return Context(items, language, (language.start,))


def first_context(items: Sequence[str], vocabulary: Vocabulary | None = None) -> Context:
    """Before the first letter. Without a vocabulary, all items are equally probable, now and later."""
    language = None if vocabulary is None else _language(vocabulary, tuple(items))
    return Context(len(items), language).new_word()


_language = lru_cache(4)(Language)
