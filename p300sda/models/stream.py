"""A model at work on a live signal: samples and flashes go in, and scores and letters come out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from p300sda import limits
from p300sda.arrays import Booleans, Floats
from p300sda.errors import InputError
from p300sda.models.axes import Axes
from p300sda.models.matching import OTHER_UNIT, Origin, roughness_of
from p300sda.recordings import Preprocessing, Speller
from p300sda.recordings.epochs.causal import PIECE_S, CausalCutter
from p300sda.recordings.epochs.channels import rows_of
from p300sda.recordings.epochs.reference import referenced
from p300sda.recordings.epochs.sampling import USED
from p300sda.recordings.names import microvolts_in
from p300sda.settings.wording import listed
from p300sda.speller.calibration import Calibration
from p300sda.speller.decoding import Decoding, as_text
from p300sda.speller.language import Context
from p300sda.speller.settings import Spelling
from p300sda.speller.spans import Spans

LETTER_FLASHES = 2000  # the latest that count in one letter, so that memory stays flat if it never ends
_FLASHES_AHEAD = 16  # more than can reach into one epoch's score
_CHECKED_EPOCHS = 24  # by which the signal's unit is judged
_NO_EEG = 1e-3  # of the training amplitude: one such epoch is enough
_HIGHEST_RATE_HZ = 1e5
_LONGEST_GAP_S = 24 * 3600


@dataclass(frozen=True, eq=False)
class LetterSoFar:
    """What a stream's scores say of the current selection.

    Attributes
    ----------
    probabilities : ndarray of shape (items,)
        Of each of `Stream.items`, if any is attended.
    likeliest : str
        The most probable item.
    confidence : float
        That the user means it.
    idleness : float
        The probability that no item is attended. It starts at a half.
    spelled : str
        What would be typed now: `likeliest`, or nothing if the user is more likely idle.
    stop : bool
        Whether the item, and attention too, have reached the model's ``confidence``.
    flashes : int
        The scores that this rests on.
    waiting : int
        The selection's flashes whose epochs have not ended yet.

    Examples
    --------
    >>> import p300sda
    >>> causal = p300sda.study.Pipeline(preprocessing={"causal": True})
    >>> model = p300sda.train("lab", causal, subject="sim01", quiet=True)
    >>> letter = model.stream(model.axes.channels, 256).letter
    >>> letter.probabilities.shape, letter.stop
    ((36,), False)
    """

    probabilities: Floats = field(repr=False)
    likeliest: str
    confidence: float
    idleness: float
    spelled: str
    stop: bool
    flashes: int
    waiting: int


class LiveScores:
    """From samples to scores, by the steps that a file goes through."""

    def __init__(
        self,
        score: Callable[[Floats], Floats],
        axes: Axes,
        settings: Preprocessing,
        origin: Origin,
        channels: Sequence[str],
        rate_hz: float,
        unit: str | None,
    ) -> None:
        if not (isinstance(rate_hz, int | float | np.number) and 1 <= rate_hz <= _HIGHEST_RATE_HZ):
            raise InputError(f"rate_hz is a number from 1 to {_HIGHEST_RATE_HZ:.0f}, not {rate_hz!r}")
        if isinstance(channels, str) or not np.iterable(channels):
            raise InputError(f"channels is a list of names, not {channels!r}")
        names = origin.names_for(own := [str(name) for name in channels])
        advice = "it among the stream's channels: the model needs it"
        limits.require(len(names), limits.CHANNELS, "channels")
        rows = rows_of(axes.channels, names, advice)
        if twice := [names[row] for row in rows if names.count(names[row]) > 1]:
            raise InputError(f'two of the stream\'s channels are named "{twice[0]}"')
        reference = (
            rows_of(settings.reference, names, advice) if isinstance(settings.reference, tuple) else []
        )
        needed = rows + [row for row in reference if row not in rows]
        self._rows, self._n_features = np.array(needed), len(rows)
        self.names = [own[row] for row in needed]
        self._against = [needed.index(row) for row in reference] if settings.reference else None
        self._scale, self._score, self._roughness = _factor(unit, origin), score, origin.roughness
        self._ratios: list[float] = []
        self._ratio = 1.0
        self.n_channels, self.rate_hz = len(names), float(rate_hz)
        self.cutter = CausalCutter(len(needed), self.rate_hz, settings)

    @property
    def in_unit(self) -> bool:
        """Whether the amplitude of the first epochs is like that of the training ones."""
        return 1 / OTHER_UNIT < self._ratio < OTHER_UNIT

    def push(self, samples: NDArray[Any]) -> Floats:
        fate, epochs, _ = self.cutter.push(samples, self._rows)
        scores = np.full(len(fate), np.nan)
        if len(epochs):
            if self._against is not None:
                epochs = referenced(epochs, self._n_features, self._against)
            self._check_unit(epochs := epochs * self._scale)
            scores[fate == USED] = self._score(epochs)
        return scores

    def _check_unit(self, epochs: Floats) -> None:
        if self._roughness and len(self._ratios) < _CHECKED_EPOCHS:
            self._ratios += list(
                roughness_of(epochs[: _CHECKED_EPOCHS - len(self._ratios)]) / self._roughness
            )
            ratio = self._ratio = float(np.median(self._ratios))
            if 0 < ratio < _NO_EEG or (len(self._ratios) == _CHECKED_EPOCHS and not self.in_unit):
                self._ratios.clear()  # so that a caller who goes on is refused again
                raise InputError(
                    f"the signal's amplitude is {ratio:.3g} times that of the training recordings, so it has "
                    'another unit or gain, and its scores are wrong. Set "unit" when you begin the stream.'
                )


def _factor(unit: str | None, origin: Origin) -> float:
    if unit is None:
        return 1.0
    if not (microvolts := microvolts_in(str(unit))):
        raise InputError(f'unit is "V", "mV", "uV" or "nV", not {unit!r}')
    if origin.unit != "uV":
        raise InputError(
            "the unit of the training recordings is unknown, so none can be converted to it. Push samples as "
            'those files hold them, or train with "unit" in the manifest.'
        )
    return microvolts


class LiveLetters:
    """From scores to the current letter, by the decoding that a file's letters go through."""

    def __init__(
        self, speller: Speller, calibration: Calibration, spelling: Spelling, start: Context
    ) -> None:
        self.items, self._context = speller.items, start
        self.typed: list[str] = []
        self._lights = dict(zip(speller.lit, speller.lights(np.array(list(speller.lit))), strict=True))
        self._calibration, self._spelling = calibration, spelling
        self._begin()

    def _begin(self) -> None:
        """The selection's flashes are known by their numbers in the stream. The first ones have scores."""
        self._numbers, self._onsets_s = np.empty(0, np.int64), np.empty(0)
        self._lit, self._scores = np.empty((0, len(self.items)), bool), np.empty(0)
        self._decoding: Decoding | None = None

    def lit_by(self, codes: NDArray[Any]) -> Booleans:
        if strangers := [code for code in codes.tolist() if code not in self._lights]:
            known = (
                f"it has {listed(list(self._lights))}" if self._lights else 'its groups change: give "lit"'
            )
            raise InputError(f"the speller has no code {listed(strangers)} ({known})")
        return np.array([self._lights[code] for code in codes.tolist()])

    def add_flashes(self, first: int, onsets_s: Floats, lit: Booleans) -> None:
        self._numbers = np.concatenate([self._numbers, first + np.arange(len(lit))])
        self._onsets_s, self._lit = (
            np.concatenate([self._onsets_s, onsets_s]),
            np.concatenate([self._lit, lit]),
        )
        self._decoding = None

    def add_scores(self, first: int, scores: Floats) -> None:
        waiting = self._numbers[len(self._scores) :] - first
        self._scores, self._decoding = (
            np.concatenate([self._scores, scores[waiting[waiting < len(scores)]]]),
            None,
        )
        if len(self._scores) > LETTER_FLASHES or np.isnan(scores).any():
            kept = np.flatnonzero(np.isfinite(self._scores))[-LETTER_FLASHES:]
            rows = np.r_[kept, len(self._scores) : len(self._numbers)]
            self._numbers, self._onsets_s, self._lit = (
                self._numbers[rows],
                self._onsets_s[rows],
                self._lit[rows],
            )
            self._scores = self._scores[kept]

    def so_far(self, may_stop: bool) -> LetterSoFar:
        decoding = self._decoding = self._decoding or self._decoded()
        selection, scored = decoding.selection(), len(self._scores)
        likeliest = self.items[selection.likeliest]
        return LetterSoFar(
            decoding.probabilities[0].copy(),
            likeliest,
            selection.confidence,
            selection.idleness,
            likeliest if scored and not selection.idle else "",
            bool(scored and may_stop and decoding.stop(self._spelling.confidence)),
            scored,
            len(self._numbers) - scored,
        )

    def end(self, spelled: str, new_word: bool) -> None:
        if spelled and spelled not in self.items:
            raise InputError(f"the speller has no item {spelled!r} (it has {listed(self.items)})")
        context = self._context.after(self.items.index(spelled) if spelled else None)
        self._context = context.new_word() if new_word else context
        self.typed.append(spelled)
        self._begin()

    def _decoded(self) -> Decoding:
        """Of one row: after the last score."""
        evidence = np.zeros((1, len(self.items)))
        if scored := len(self._scores):
            # The next flashes take part with no score: their responses reach into the epochs before them.
            scores = np.concatenate([self._scores, np.zeros(min(len(self._lit) - scored, _FLASHES_AHEAD))])
            lit, onsets_s = self._lit[: len(scores)], self._onsets_s[: len(scores)]
            evidence = self._calibration.decoder.log_likelihoods(
                scores, lit, onsets_s, Spans(np.array([0]), np.array([scored]))
            )
        return Decoding.of(
            evidence, self._context.log_prior, self._calibration.reliability, self._spelling.idle
        )


class Stream:
    """Scores a live signal's flashes, and follows the letter being spelled. `Model.stream` begins one.

    Attributes
    ----------
    letter : LetterSoFar
        What the scores say of the current selection.
    items : tuple of str
        The speller's, in the order of the letter's probabilities.
    text : str
        What `next_letter` has typed.
    bad_channels : list of str
        Those of the model's that are NaN, flat or swinging wildly at the moment.
    n_samples : int
        How many have been pushed or lost, and so the number of the next one.

    Examples
    --------
    >>> import numpy as np
    >>> import p300sda
    >>> causal = p300sda.study.Pipeline(preprocessing={"causal": True})
    >>> model = p300sda.train("lab", causal, subject="sim01", quiet=True)
    >>> stream = model.stream(model.axes.channels, 256)
    >>> noise = np.random.default_rng(0).normal(scale=10, size=(10, 512))
    >>> len(stream.push(noise, onsets=[100, 400], codes=[3, 9]))
    1
    >>> stream.letter.flashes, stream.letter.waiting
    (1, 1)
    """

    def __init__(self, scores: LiveScores, letters: LiveLetters | None, shift_s: float) -> None:
        self._scores, self._any_letters, self._shift = scores, letters, shift_s * scores.rate_hz
        self._n_flashes = self._n_scores = 0
        self._last_onset = -np.inf

    @property
    def n_samples(self) -> int:
        return self._scores.cutter.n_samples

    @property
    def bad_channels(self) -> list[str]:
        return list(compress(self._scores.names, self._scores.cutter.bad_now))

    @property
    def items(self) -> tuple[str, ...]:
        return self._letters.items

    @property
    def letter(self) -> LetterSoFar:
        return self._letters.so_far(self._scores.in_unit)

    @property
    def text(self) -> str:
        return as_text(self._letters.typed)

    def push(
        self,
        samples: ArrayLike,
        onsets: ArrayLike = (),
        codes: ArrayLike | None = None,
        lit: ArrayLike | None = None,
    ) -> Floats:
        """Take the next samples, and any new flashes.

        Parameters
        ----------
        samples : array of shape (channels, n)
            Any number, or none. NaN marks samples that were lost.
        onsets : array of float
            New flashes in order, in samples since the stream began. They may lie between samples, ahead of
            the signal, or up to 30 s behind it.
        codes : array of int, optional
            Their stimulus codes, with which they count in `letter`.
        lit : array of bool of shape (flashes, items), optional
            In place of `codes`, the items that each one lit.

        Returns
        -------
        ndarray
            The log-odds of a target for the flashes whose epochs are now whole, in order. Every flash gets
            one, which is NaN if its epoch holds a gap or a fault.

        Examples
        --------
        >>> import numpy as np
        >>> import p300sda
        >>> causal = p300sda.study.Pipeline(preprocessing={"causal": True})
        >>> model = p300sda.train("lab", causal, subject="sim01", quiet=True)
        >>> model.stream(model.axes.channels, 256).push(np.full((10, 300), np.nan), [0])
        array([nan])
        """
        chunk = _numbers(samples, "samples")
        if chunk.ndim != 2 or len(chunk) != self._scores.n_channels:
            raise InputError(
                f"samples must be of shape ({self._scores.n_channels} channels, n), not {chunk.shape}"
            )
        if len(new := _numbers(onsets, "onsets").ravel()) or codes is not None or lit is not None:
            self._expect(new.astype(float) + self._shift, codes, lit)
        scores = self._scores.push(chunk)
        if len(scores) and self._any_letters:
            self._any_letters.add_scores(self._n_scores, scores)
        self._n_scores += len(scores)
        return scores

    def gap(self, n_samples: int = 0) -> Floats:
        """Say that the next samples do not follow on from the last. The filter starts afresh after it.

        Parameters
        ----------
        n_samples : int
            How many were lost, if the onsets go on counting them.

        Returns
        -------
        ndarray
            As for `push`: a NaN for each flash whose epoch ended in the gap.

        Examples
        --------
        >>> import p300sda
        >>> causal = p300sda.study.Pipeline(preprocessing={"causal": True})
        >>> model = p300sda.train("lab", causal, subject="sim01", quiet=True)
        >>> stream = model.stream(model.axes.channels, 256)
        >>> len(stream.gap(64)), stream.n_samples
        (0, 64)
        """
        if not (
            isinstance(n_samples, int | np.integer)
            and 0 <= n_samples <= _LONGEST_GAP_S * self._scores.rate_hz
        ):
            raise InputError(f"a gap is a whole number of samples, of at most a day, not {n_samples!r}")
        self._scores.cutter.interrupt()
        return self.push(np.broadcast_to(np.nan, (self._scores.n_channels, n_samples)))

    def next_letter(self, spelled: str | None = None, new_word: bool = False) -> str:
        """End the current selection. Flashes that are pushed from now on belong to the next.

        Parameters
        ----------
        spelled : str, optional
            The item that was typed, or "" for none, if not ``letter.spelled``.
        new_word : bool
            Tells a language model that the next item begins a word, although no space was typed.

        Returns
        -------
        str
            The item, which is added to `text`. Empty if the user was idle.

        Examples
        --------
        >>> import p300sda
        >>> causal = p300sda.study.Pipeline(preprocessing={"causal": True})
        >>> model = p300sda.train("lab", causal, subject="sim01", quiet=True)
        >>> stream = model.stream(model.axes.channels, 256)
        >>> stream.next_letter(), stream.next_letter("A"), stream.text
        ('', 'A', 'A')
        """
        self._letters.end(self.letter.spelled if spelled is None else spelled, new_word)
        return self._letters.typed[-1]

    def __repr__(self) -> str:
        return (
            f"Stream({self.n_samples} samples at {self._scores.rate_hz:g} Hz, "
            f"{self._n_flashes - self._n_scores} flashes waiting)"
        )

    @property
    def _letters(self) -> LiveLetters:
        if self._any_letters is None:
            raise InputError(
                'the model was trained with no speller, so it knows no items. Give "speller" to model.stream.'
            )
        return self._any_letters

    def _expect(self, onsets: Floats, codes: ArrayLike | None, lit: ArrayLike | None) -> None:
        """Everything is checked before anything is kept, so that a refused push changes nothing."""
        lights = self._lights(len(onsets), codes, lit)
        if len(onsets) == 0:
            return
        cutter = self._scores.cutter
        if not np.abs(onsets).max() < 2**53:
            raise InputError("onsets must be finite numbers of samples")
        if onsets[0] <= self._last_onset or (onsets[1:] <= onsets[:-1]).any():
            raise InputError(
                "each onset must be later than the one before. Give each once, in samples since the "
                "stream began."
            )
        if onsets[0] < cutter.earliest_onset:
            raise InputError(
                f"the onset {onsets[0]:g} is over {PIECE_S:g} s behind the signal, which is at sample "
                f"{self.n_samples}. Onsets count samples since the stream began."
            )
        cutter.expect(onsets)
        self._last_onset = onsets[-1]
        if lights is not None:
            self._letters.add_flashes(self._n_flashes, onsets / self._scores.rate_hz, lights)
        self._n_flashes += len(onsets)

    def _lights(self, count: int, codes: ArrayLike | None, lit: ArrayLike | None) -> Booleans | None:
        if codes is not None and lit is not None:
            raise InputError('give "codes" or "lit", not both')
        if codes is not None:
            if len(given := _numbers(codes, "codes").ravel()) != count:
                raise InputError(f"there are {count} onsets but {len(given)} codes")
            return self._letters.lit_by(given)
        if lit is None:
            return None
        lights, shape = _numbers(lit, "lit").astype(bool), (count, len(self.items))
        if lights.shape != shape and (count or lights.size):
            raise InputError(f"lit must be of shape ({count} flashes, {shape[1]} items), not {lights.shape}")
        return lights


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        if (array := np.asarray(values)).dtype.kind in "biuf":
            return array
    except ValueError:
        pass  # rows of different lengths
    raise InputError(f"{name} must be an array of real numbers")
