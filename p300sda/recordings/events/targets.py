"""What the user was to select: labels from a stated text, idle selections and free spelling."""

from collections.abc import Collection, Sequence

import numpy as np

from p300sda.arrays import Integers
from p300sda.errors import InputError
from p300sda.recordings.recording import Values
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED, Speller, labelled_item
from p300sda.settings.wording import listed

SET_BOUNDS = 'Set "speller: sequences" or "speller: pause_s" in the manifest to where its letters end.'


def with_targets(
    labels: Integers,
    codes: Integers,
    letters: Integers,
    speller: Speller | None,
    targets: Sequence[str],
    idle_words: Collection[str],
) -> Integers:
    """The labels, with those that follow from each letter's target. An empty target says nothing.

    Without a speller, only idleness follows.
    """
    labels, items = labels.copy(), speller.items if speller else ()
    for letter, rows in rows_by_letter(letters).items():
        if not 0 <= letter < len(targets) or not (target := targets[letter]):
            continue
        item = position_of(target, items)
        if item is None and target.casefold() in map(str.casefold, idle_words):
            implied = np.full(len(codes[rows]), NONTARGET)
        elif speller is None:
            continue
        elif item is None:
            raise InputError(
                f'"{target}" was to be selected, but is none of the items ({listed(items, 40)}). Check '
                '"speller" in the manifest: its items, "text" and "idle".'
            )
        else:
            implied = np.where(speller.lights(codes[rows])[:, item], TARGET, NONTARGET)
        known = codes[rows] != UNKNOWN if speller else np.ones(len(implied), bool)
        if (known & (labels[rows] != UNLABELLED) & (labels[rows] != implied)).any():
            raise InputError(
                f'the labels of its letter {letter + 1} do not fit the target "{target}". Check "speller" in '
                "the manifest: its text, and which items each code lit."
            )
        labels[rows] = np.where(known, implied, labels[rows])
    return labels


def require_layout_fits(
    labels: Integers, codes: Integers, letters: Integers, speller: Speller, targets: Sequence[str]
) -> None:
    """A file that has both labels and its targets' names shows whether the manifest's layout is right."""
    pairs = [
        (speller.items[stated], speller.items[found])
        for letter, rows in rows_by_letter(letters).items()
        if 0 <= letter < len(targets)
        and (stated := position_of(targets[letter], speller.items)) is not None
        and (found := labelled_item(speller.lights(codes[rows]), labels[rows])) is not None
    ]
    if sum(stated != found for stated, found in pairs) > len(pairs) / 2:
        stated_text, found_text = (" ".join(each[:12]) for each in zip(*pairs, strict=True))
        raise InputError(
            f'its targets are "{stated_text}", but its labels spell "{found_text}". Check "speller" in the '
            'manifest: the order of the items, and "first".'
        )


def position_of(name: str, items: Sequence[str]) -> int | None:
    """Of the item that is written so, or in another letter case. A blank stands for "_" too."""
    spellings = (name, name.upper(), name.lower(), name.title(), name.replace(" ", "_"))
    return next((items.index(each) for each in spellings if each in items), None)


def cell_text(cell: object) -> str:
    """A column with empty cells holds its whole numbers as floats."""
    return f"{cell:g}".replace("nan", "") if isinstance(cell, float) else str(cell)


def attended(cells: Values, letters: Integers, column: str) -> list[str]:
    """Each letter's target, from a column that names it at every flash."""
    targets = []
    for letter, rows in rows_by_letter(letters).items():
        names = set(map(cell_text, np.unique(cells[rows]).tolist())) - {"", "n/a"}
        if len(names) > 1:
            raise InputError(f'"{column}" holds {listed(sorted(names))} in letter {letter + 1}. {SET_BOUNDS}')
        targets.append(names.pop() if names else "")
    return targets


def rows_by_letter(letters: Integers) -> dict[int, slice]:
    numbers, starts, counts = (each.tolist() for each in np.unique(letters, True, return_counts=True))
    return {number: slice(at, at + count) for number, at, count in zip(numbers, starts, counts, strict=True)}


def without_free_spelling(labels: Integers, codes: Integers, letters: Integers, length: int) -> Integers:
    """A selection that showed every item and has no target has no labels. `length` is a sequence's."""
    labels, is_free = labels.copy(), False
    for rows in rows_by_letter(letters).values() if length and len(labels) > 1 else ():
        # A letter that is too short to tell, as where a run was cut off, is like the one before.
        is_whole = len(np.unique(codes[rows])) >= length or len(codes[rows]) >= 3 * length
        is_free = TARGET not in labels[rows] and (is_whole or is_free)
        if is_free:
            labels[rows] = UNLABELLED
    return labels


def is_labelled_throughout(labels: Integers, length: int) -> bool:
    """Whether targets keep coming, so that no stretch of free spelling can pass for non-targets."""
    between = np.diff(np.flatnonzero(np.r_[True, labels == TARGET, True]))
    return UNLABELLED not in labels and bool(between.max() <= 3 * length)


def changing_target(labels: Integers, codes: Integers, letters: Integers) -> int | None:
    """The first letter in which the targets stay on some codes and then move to others.

    Labels that are shuffled, or wrong here and there, do not stay.
    """
    rows = np.flatnonzero((labels != UNLABELLED) & (codes != UNKNOWN) & (letters != UNKNOWN))
    rows = rows[np.lexsort((codes[rows], letters[rows]))]  # each code's flashes in turn, letter by letter
    if len(rows) == 0:
        return None
    hits, letters = labels[rows] == TARGET, letters[rows]
    is_same = (np.diff(letters) == 0) & (np.diff(codes[rows]) == 0)
    starts = np.flatnonzero(np.r_[True, ~is_same])
    n_hits, counts = np.add.reduceat(hits, starts, dtype=np.int64), np.diff(starts, append=len(rows))
    clashes = np.bincount(letters[starts], np.minimum(n_hits, counts - n_hits))
    is_mixed = clashes >= np.maximum(2, 0.2 * np.bincount(letters, hits))
    inside = is_mixed[letters]
    again = hits[1:][is_same & hits[:-1] & inside[:-1]]
    stays = len(again) >= 6 and again.mean() >= max(0.45, 2 * hits[inside].mean())
    return int(is_mixed.argmax()) if stays else None


def speller_of_targets(
    targets: Sequence[str], labels: Integers, codes: Integers, letters: Integers
) -> Speller | None:
    """One item in each flash, where a file names each block's target and every code is some block's."""
    hits = (labels == TARGET) & (letters < len(targets)) & (letters != UNKNOWN)
    pairs = sorted({(code, targets[letter]) for code, letter in np.c_[codes, letters][hits].tolist()})
    items = tuple(item for _, item in pairs)
    if len(set(items)) == len(items) > 1 and [code for code, _ in pairs] == np.unique(codes).tolist():
        return Speller(items, {code: (position,) for position, (code, _) in enumerate(pairs)})
    return None
