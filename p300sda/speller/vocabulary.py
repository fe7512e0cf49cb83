"""The words of a language and how often each is used: from wordfreq, or from a user's file."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from p300sda import limits
from p300sda.errors import InputError, import_extra

_TEXT_BYTES = 20_000_000
_MOST_WORDS = 50_000
_WORD = re.compile(r"[^\W\d_]{1,40}(?:['\u2019][^\W\d_]{1,40})?")
_COUNTED_LINE = re.compile(r"\s*(\S+?)[\s,;]+(\d{1,15}(?:\.\d+)?(?:e-\d\d?)?)\s*")


@dataclass(frozen=True)
class Vocabulary:
    """Words in lower case, with a count or a frequency each."""

    name: str  # a language's code, or a file's name
    words: tuple[str, ...] = field(repr=False)
    counts: tuple[float, ...] = field(repr=False)
    from_file: bool = False

    @property
    def unlisted_share(self) -> float:
        """Of the words of further text, by Good and Turing's rule: that of the words which were seen once."""
        return min(self.counts.count(1) / sum(self.counts), 0.5)

    @property
    def digest(self) -> str:
        """Changes with the words or their counts."""
        return hashlib.sha256(repr((self.words, self.counts)).encode()).hexdigest()

    def stored(self) -> dict[str, Any]:
        """For an archive's header. wordfreq's lists have a licence of their own, and are only named."""
        return {"name": self.name} | ({"words": self.words, "counts": self.counts} if self.from_file else {})

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Vocabulary:
        if "words" not in stored:
            return _from_wordfreq(stored["name"])
        counts = dict(zip(map(str, stored["words"]), map(float, stored["counts"]), strict=True))
        return _commonest(str(stored["name"]), counts, from_file=True)


def is_language_code(language: str | Path) -> bool:
    """Two or three small letters, such as "en". Anything else names a file."""
    return isinstance(language, str) and re.fullmatch("[a-z]{2,3}", language) is not None


def load_vocabulary(language: str | Path | None) -> Vocabulary | None:
    """What a `language` setting names: a code, or a UTF-8 file of text, of words, or of words and counts."""
    if language is None:
        return None
    return _from_wordfreq(language) if is_language_code(language) else _from_file(Path(language))


@lru_cache(4)
def _from_wordfreq(code: str) -> Vocabulary:
    wordfreq = import_extra("wordfreq", "language")
    if code not in (known := wordfreq.available_languages("small")):
        raise InputError(f'no language "{code}". Give a text file, or one of {", ".join(sorted(known))}.')
    frequencies = wordfreq.get_frequency_dict(code, "small")
    return _commonest(code, {word: share for word, share in frequencies.items() if _WORD.fullmatch(word)})


def _from_file(path: Path) -> Vocabulary:
    try:
        limits.require(path.stat().st_size, _TEXT_BYTES, f"bytes in {path.name}")
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")).lower()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(
            f'cannot read the language {path}: {cause}. "language" is a text file, or a code such as en.'
        ) from error
    counts: dict[str, Any] = Counter()
    lines = [_COUNTED_LINE.fullmatch(line) for line in text.splitlines() if line.strip()]
    if lines[1:] and all(lines[1:]):  # the first may be a heading
        for line in filter(None, lines):
            for word in _WORD.findall(line[1]):
                counts[word] += float(line[2])
    else:
        counts.update(_WORD.findall(text))
    return _commonest(path.name, counts, from_file=True)


def _commonest(name: str, counts: Mapping[str, float], from_file: bool = False) -> Vocabulary:
    kept = [(word, float(count)) for word, count in Counter(counts).most_common(_MOST_WORDS) if count > 0]
    if not kept:
        raise InputError(f'the language {name} holds no words. "language" is a text, or a list of words.')
    words, frequencies = zip(*kept, strict=True)
    return Vocabulary(name, words, frequencies, from_file)
