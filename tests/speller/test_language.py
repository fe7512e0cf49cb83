import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p300sda import InputError
from p300sda.speller.language import FLOOR, first_context
from p300sda.speller.vocabulary import Vocabulary, _from_wordfreq, load_vocabulary

ITEMS = [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ123_", "Enter"]
WORDS = Vocabulary("own", ("cat", "car", "dog", "niño"), (600, 200, 150, 50))


def expected(text, vocabulary=WORDS, items=ITEMS):
    context = first_context(items, vocabulary)
    for item in text:
        context = context.after(None if item == "~" else items.index(item))
    return dict(zip(items, np.exp(context.log_prior), strict=True))


def test_letters_are_as_probable_as_the_words_that_they_continue():
    assert expected("CA")["T"] / expected("CA")["R"] == pytest.approx(3, rel=0.1)
    assert expected("")["C"] == pytest.approx(0.8, abs=0.1)
    assert expected("CAT")["_"] > 0.8


@given(st.lists(st.sampled_from(ITEMS), max_size=30))
def test_any_item_can_follow_any_text(text):
    probabilities = np.array(list(expected(text).values()))
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities.min() >= FLOOR / len(ITEMS) * (1 - 1e-9)


def test_words_end_at_spaces_at_other_items_and_unmarked_but_not_at_idleness():
    assert expected("DO_") == expected("DO1") == expected(["D", "Enter"]) == expected("")
    assert expected("D~O") == expected("DO")
    assert expected("CATD")["O"] > 0.8


def test_accents_and_case_follow_the_items():
    assert expected("NI")["N"] > 0.8
    assert expected("NI", items=[*ITEMS, "Ñ"])["Ñ"] > 0.8
    both = expected("Do", items=[*ITEMS, "o", "g"])
    assert both["G"] == both["g"] > 0.4


def test_items_that_cannot_spell_the_language_are_refused():
    with pytest.raises(InputError, match='only 0% of the words of language "own"'):
        first_context(["r1c1", "r1c2"], WORDS)


@pytest.mark.parametrize(
    "content",
    ["Yes, no; YES. 12 yes!", "yes\nno\nyes\nyes\n", "word,count\nyes,3\nno,1\n", "\ufeffyes 3\nno\t1"],
)
def test_a_text_a_list_and_a_table_of_counts_are_read_alike(tmp_path, content):
    (path := tmp_path / "words.txt").write_text(content, encoding="utf-8")
    vocabulary = load_vocabulary(path)
    assert (vocabulary.words, vocabulary.counts) == (("yes", "no"), (3, 1))
    assert Vocabulary.restored(json.loads(json.dumps(vocabulary.stored()))) == vocabulary


@pytest.mark.parametrize(
    ("content", "message"), [(b"1 2 3", "no words"), (b"\xff\xfe", "UTF-8"), (None, "cannot read")]
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_vocabulary(tmp_path / "words.txt")


def test_wordfreq_is_named_and_never_stored():
    pytest.importorskip("wordfreq")
    english = load_vocabulary("en")
    assert english.stored() == {"name": "en"}
    assert expected("Q", english)["U"] > 0.8
    with pytest.raises(InputError, match='no language "xx"'):
        load_vocabulary("xx")


def test_without_wordfreq_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    with pytest.raises(InputError, match=r"\[language\]"):
        _from_wordfreq.__wrapped__("en")
