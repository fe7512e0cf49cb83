"""What the user was to select: labels from a stated text, idle selections and free spelling."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from p300sda.arrays import Integers
from p300sda.errors import InputError
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED, Speller
from p300sda.settings.wording import listed


def idle_letters(targets: Sequence[str], idle: Collection[str], speller: Speller | None) -> list[int]:
    """The letters whose stated target is a word for attending to nothing, and no item."""
    items = speller.items if speller else ()
    words = {word.casefold() for word in idle} - {item.casefold() for item in items}
    return [letter for letter, target in enumerate(targets) if target.casefold() in words]


def labels_for(
    targets: Sequence[str], idle: Collection[int], speller: Speller, codes: Integers, letters: Integers
) -> Integers:
    """A flash is a target if it lit its letter's target. Letters beyond the text are unlabelled."""
    labels = np.full(len(codes), UNLABELLED)
    for letter, rows in rows_by_letter(letters).items():
        if letter in idle:
            labels[rows] = NONTARGET
        elif letter < len(targets) and targets[letter]:
            lit = speller.lights(codes[rows])[:, _position(targets[letter], speller)]
            labels[rows] = np.where(lit, TARGET, NONTARGET)
    return np.where(codes == UNKNOWN, UNLABELLED, labels)


def _position(target: str, speller: Speller) -> int:
    spellings = [target, target.upper(), target.lower(), target.replace(" ", "_")]
    if (item := next((each for each in spellings if each in speller.items), None)) is None:
        raise InputError(
            f'"{target}" was to be selected, but is none of the items ({listed(speller.items, 40)}). Check '
            '"speller" in the manifest: its items, "text" and "idle".'
        )
    return speller.items.index(item)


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


def changing_target(labels: Integers, codes: Integers, letters: Integers) -> int | None:
    """The first letter in which the targets stay on some codes and then move to others.

    Labels that are shuffled, or wrong here and there, do not stay.
    """
    flashes = pd.DataFrame({"letter": letters, "code": codes, "hit": labels == TARGET})
    flashes = flashes[(labels != UNLABELLED) & (codes != UNKNOWN)]
    by_code = flashes.groupby(["letter", "code"])["hit"]
    hits, counts = by_code.sum(), by_code.size()
    clashes = np.minimum(hits, counts - hits).groupby("letter").sum()
    mixed = clashes.index[clashes >= np.maximum(2, 0.2 * hits.groupby("letter").sum())]
    inside = flashes["letter"].isin(mixed)
    again = by_code.shift(-1)[inside & flashes["hit"]].dropna()
    stays = len(again) >= 6 and again.mean() >= max(0.45, 2 * flashes["hit"][inside].mean())
    return int(mixed[0]) if stays else None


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
