"""A speller that learns the user's response from their spelling, and never sees a label."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from p300sda import limits
from p300sda.arrays import Booleans, Floats
from p300sda.classifiers.autosda.prior import Prior
from p300sda.classifiers.blas import scipy_on_one_thread
from p300sda.classifiers.epochs import pick, same_times
from p300sda.classifiers.scorer import Scorer
from p300sda.errors import InputError
from p300sda.speller.adaptive.background import Background
from p300sda.speller.adaptive.expectation import Expectation
from p300sda.speller.adaptive.record import Record
from p300sda.speller.adaptive.revision import revise
from p300sda.speller.adaptive.settled import Settled
from p300sda.speller.calibration import USUAL_RELIABILITY
from p300sda.speller.decoding import Selection, as_text
from p300sda.speller.language import first_context
from p300sda.speller.overlap import usual_responses
from p300sda.speller.vocabulary import load_vocabulary

_SEARCHED = 20  # the latest selections, whose texts are searched together
_BACKGROUND_FLASHES = 1200  # the noise is fitted to the latest so many


class AdaptiveSpeller:
    """Spell with no calibration: one selection's flashes at a time, and never a label.

    Every selection holds the same response, in the flashes of one item. The speller looks for the text under
    which that is likeliest, and revises its earlier selections as it learns. Any flash pattern will do.

    Parameters
    ----------
    items : sequence of str
        What the user can choose from. A string gives one item for each character.
    times_s : array, (times,)
        The time of each sample of an epoch, in seconds from its flash.
    prior : Prior, optional
        From `fit_prior`, on other people with the same channels and times. It helps the first letters most.
    language : str or Path, optional
        A code such as "en", which needs the ``language`` extra, or a file of text or of words.
    idle : bool, default True
        Whether to allow for selections in which no item was attended. Nothing is learnt from those.

    Attributes
    ----------
    selections_ : list of int
        The likeliest item's position for every selection so far, as revised.
    idle_ : list of bool
        For each, whether more probably no item was attended. Its likeliest item is then not typed.
    confidences_ : list of float
        For each, the probability that the user meant its likeliest item, if they attended to any.
    text_ : str
        The revised selections that are not idle.
    scorer_ : callable or None
        From (flashes, channels, times) to each one's log-odds of a target, by what has been learnt so far.

    Examples
    --------
    >>> import p300sda
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> speller = p300sda.AdaptiveSpeller(trials.speller.items, trials.times_s)
    >>> for _, flashes in trials.flashes.groupby("letter"):
    ...     lit = trials.speller.lights(flashes["code"].to_numpy())
    ...     probabilities = speller.update(trials.data[flashes.index], lit)
    >>> probabilities.shape, len(speller.selections_)
    ((36,), 6)
    """

    def __init__(
        self,
        items: Sequence[str],
        times_s: ArrayLike,
        prior: Prior | None = None,
        language: str | Path | None = None,
        *,
        idle: bool = True,
    ) -> None:
        self.items, self.times_s = tuple(map(str, items)), _numbers(times_s, "times_s")
        self.prior, self.language, self.idle = prior, language, idle
        if len(self.items) < 2:
            raise InputError(f"a speller needs at least two items, not {len(self.items)}")
        if self.times_s.ndim != 1 or np.any(np.diff(self.times_s) <= 0):
            raise InputError("times_s must rise, with one time for each sample of an epoch")
        if not np.any((self.times_s > 0.1) & (self.times_s < 1)):
            raise InputError("times_s must be in seconds from the flash, and reach between 0.1 and 1")
        if prior is not None and not isinstance(prior, Prior):
            raise InputError(f"prior must come from fit_prior; this is a {type(prior).__name__}")
        if prior is not None and prior.times_s is not None and not same_times(self.times_s, prior.times_s):
            raise InputError("times_s are not the prior's. Cut both subjects' epochs alike.")
        self.scorer_: Scorer | None = None
        self._channels = None if prior is None else prior.channels
        self._shape = None if prior is None else prior.trial_shape
        self._settled = Settled(first_context(self.items, load_vocabulary(language)))
        self._searched: list[Record] = []
        self._latest: list[Record] = []  # those that still have their flashes

    @scipy_on_one_thread()
    def update(
        self, X: ArrayLike, lit: ArrayLike, new_word: bool = False, *, onsets_s: ArrayLike | None = None
    ) -> Floats:
        """Make one selection, learn from it, and revise the earlier ones.

        Parameters
        ----------
        X : array of shape (flashes, channels, times), or mne.Epochs
            The selection's epochs, in the order of their flashes.
        lit : array of bool, (flashes, items)
            The items that each flash lit.
        new_word : bool, default False
            Tells the language model that a word begins here, though no space was typed.
        onsets_s : array, (flashes,), optional
            The flashes' times, which show where some were lost. Without them, none was.

        Returns
        -------
        array, (items,)
            The probability that the user meant each item. It sums to 1: as far as they seem idle, it is
            what it was before the flashes.

        Examples
        --------
        >>> import numpy as np, p300sda
        >>> speller = p300sda.AdaptiveSpeller(["yes", "no", "help"], np.arange(16) / 20)
        >>> noise, lit = np.random.default_rng(0).normal(size=(30, 8, 16)), np.tile(np.eye(3), (10, 1))
        >>> bool(speller.update(noise, lit).max() < 0.9)
        True
        """
        picked = pick(X, self._channels, self.times_s, "the speller")
        flashes, lit, onsets_s = self._checked(picked.trials, lit, onsets_s)
        self._channels, self._shape = picked.channels, flashes.shape[1:]
        record = Record(flashes, usual_responses(lit, onsets_s), bool(new_word))
        self._latest.append(record)
        self._searched.append(record)
        if len(self._searched) > _SEARCHED:
            self._settled.add(self._searched.pop(0))
        background = self._background()
        expectation = Expectation.usual(self.times_s, background.strong)
        if self.prior is not None:
            expectation = expectation.like(self.prior.responses)
        learnt = revise(self._settled, self._searched, background, expectation, self.idle)
        self.scorer_ = background.scorer(learnt.weights, learnt.gap, float(lit.mean()))
        known = USUAL_RELIABILITY * (1 - record.selection().idleness)
        return known * record.probabilities + (1 - known) * np.exp(learnt.context.log_prior)

    def _background(self) -> Background:
        """Fit it to the latest selections' flashes, weigh those by it, and let go of earlier ones."""
        while sum(len(record.flashes) for record in self._latest[1:]) >= _BACKGROUND_FLASHES:
            self._latest.pop(0).flashes = np.empty(0)
        background = Background.of(np.concatenate([record.flashes for record in self._latest]), self.times_s)
        ends = np.cumsum([len(record.flashes) for record in self._latest])
        pairs = list(zip(self._latest, np.split(background.weights, ends[:-1]), strict=True))
        for record, weights in pairs[-_SEARCHED:]:
            record.weigh(weights)
        return background

    def _checked(
        self, X: ArrayLike, lit: ArrayLike, onsets_s: ArrayLike | None
    ) -> tuple[Floats, Booleans, Floats]:
        flashes, lights = _numbers(X, "X"), _numbers(lit, "lit")
        if flashes.ndim != 3 or not flashes.size or flashes.shape[2] != len(self.times_s):
            raise InputError(f"X must be (flashes, channels, {len(self.times_s)} times), not {flashes.shape}")
        if self._shape not in (None, flashes.shape[1:]):
            whose = "the earlier ones" if self._searched else "the prior's"
            raise InputError(f"these epochs have shape {flashes.shape[1:]}, but {whose} had {self._shape}")
        limits.require(flashes[0].size, limits.FEATURES, "values in an epoch")
        if lights.shape != (len(flashes), len(self.items)) or not np.isin(lights, (0, 1)).all():
            raise InputError(
                f"lit must be booleans of shape ({len(flashes)} flashes, {len(self.items)} items); "
                f"it has shape {lights.shape}"
            )
        onsets = np.full(len(flashes), np.nan) if onsets_s is None else np.asarray(onsets_s, np.float64)
        if onsets.shape != (len(flashes),):
            raise InputError(f"onsets_s must hold a time for each of the {len(flashes)} flashes")
        return flashes, lights == 1, onsets

    def revised(self, positions: slice = slice(None)) -> list[Selection]:
        """All that is known of the selections so far.

        Parameters
        ----------
        positions : slice, optional
            Which of them; by default, all.

        Returns
        -------
        list of Selection
            Each has the ``likeliest`` item, its ``confidence``, the probability of ``idleness``, and the
            ``item`` that is typed, or None.

        Examples
        --------
        >>> import p300sda
        >>> p300sda.AdaptiveSpeller("ABC", [0.2, 0.4]).revised()
        []
        """
        return [record.selection() for record in [*self._settled.records, *self._searched][positions]]

    @property
    def selections_(self) -> list[int]:
        return [each.likeliest for each in self.revised()]

    @property
    def idle_(self) -> list[bool]:
        return [each.idle for each in self.revised()]

    @property
    def confidences_(self) -> list[float]:
        return [each.confidence for each in self.revised()]

    @property
    def text_(self) -> str:
        return as_text([self.items[each.likeliest] for each in self.revised() if not each.idle])

    def __repr__(self) -> str:
        sizes = f"{len(self.items)} items, {len(self.revised())} selections"
        return f"AdaptiveSpeller({sizes}, {self.text_[-60:]!r})"


def _numbers(given: ArrayLike, name: str) -> Floats:
    """A copy, which the caller cannot change later."""
    try:
        numbers = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} holds NaN or infinite values")
    return numbers
