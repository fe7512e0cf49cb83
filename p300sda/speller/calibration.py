"""What a user's labelled scores tell of how to read their other scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import pdtrc, softmax

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.speller.letter import Letter
from p300sda.speller.overlap import Overlap, fit_overlap
from p300sda.speller.spans import Spans

USUAL_RELIABILITY = 0.98
_USUAL_LETTERS = 4  # beside a user's own letters, the usual reliability counts as so many
_HARDLY_EVER = 0.01
_FOLD_RELIABILITIES = [1 - (1 - USUAL_RELIABILITY) * 2**doublings for doublings in range(6)]


class Decoder(Protocol):
    def log_likelihoods(
        self, scores: Floats, lit: Booleans, onsets_s: Floats, spans: Spans | None = None
    ) -> Floats:
        """(spans, items): the evidence of one letter's scores for each item, against none being attended.

        Without `spans`, row k is from the flashes up to k.
        """


@dataclass(frozen=True, eq=False)
class SummedScores:
    """Scores taken as independent and Gaussian, so that the likeliest item has the greatest sum."""

    slope: Floats
    midpoint: Floats

    def log_likelihoods(
        self, scores: Floats, lit: Booleans, onsets_s: Floats, spans: Spans | None = None
    ) -> Floats:
        return (spans or Spans.growing(len(scores))).sums(
            (self.slope * (scores - self.midpoint))[:, None] * lit
        )


def fit_summed(scores: Floats, labels: Integers, letters: Integers, onsets_s: Floats) -> SummedScores:
    means = np.array([scores[labels == label].mean() for label in (0, 1)])
    spread = np.std(scores - means[labels]) or 1.0
    # Scores no better than chance still rank the items, with next to no confidence.
    separation = max((means[1] - means[0]) / spread, 1e-3)
    return SummedScores(np.array(separation / spread), np.array(means.mean()))


DECODERS: dict[str, tuple[Callable[..., Decoder], Any]] = {
    "overlap": (fit_overlap, Overlap),
    "sum": (fit_summed, SummedScores),
}


@dataclass(frozen=True, eq=False)
class Calibration:
    """A decoder finds the item that a user attended to. `reliability` is how often they meant that one."""

    decoder: Any  # a Decoder that is a dataclass of arrays
    reliability: float = USUAL_RELIABILITY

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Entries for an archive's header, and its arrays."""
        name = next(name for name, (_, kind) in DECODERS.items() if isinstance(self.decoder, kind))
        arrays = {f"decoder.{field}": np.asarray(array) for field, array in asdict(self.decoder).items()}
        return {"decoder": name, "reliability": self.reliability}, arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Calibration:
        """Undo `stored`. Numbers that do not fit together raise a ValueError, here and not at some letter."""
        fields = {
            name.removeprefix("decoder."): array
            for name, array in arrays.items()
            if name.startswith("decoder.")
        }
        calibration = cls(DECODERS[header["decoder"]][1](**fields), float(header["reliability"]))
        with np.errstate(all="ignore"):
            evidence = calibration.decoder.log_likelihoods(np.ones(1), np.eye(1, 2, dtype=bool), np.zeros(1))
        if not (np.isfinite(evidence).all() and 0 <= calibration.reliability <= 1):
            raise ValueError("the decoder's numbers do not make sense")
        return calibration


def calibrate(
    decoder: str, scores: Floats, flashes: pd.DataFrame, letters: Sequence[Letter] = ()
) -> Calibration:
    """From the labelled flashes whose score is not NaN. `letters` made of them show a user's reliability."""
    fitted, letters = DECODERS[decoder][0](*_labelled(scores, flashes)), _scored(letters, scores)
    return Calibration(fitted, _Tally.decoded(letters, fitted, scores).reliability)


def calibrate_fold(
    decoder: str, scores: Floats, flashes: pd.DataFrame, letters: Sequence[Letter]
) -> Calibration:
    """As `calibrate`, but with the usual reliability unless the letters refute it, and then a coarse one.

    The fold that holds out a slip sees one fewer than the other folds. If that showed in its reliability, the
    wrong letter would get the highest confidence.
    """
    labelled, letters = _labelled(scores, flashes), _scored(letters, scores)
    fitted, summed = DECODERS[decoder][0](*labelled), fit_summed(*labelled)
    evidence = summed.slope * (scores - summed.midpoint)  # plain sums spare most users the decoder's work
    if (
        _Tally.of(letters, [evidence[each.rows] @ each.lit for each in letters]).slips_often
        and (tally := _Tally.decoded(letters, fitted, scores)).slips_often
    ):
        return Calibration(fitted, min(_FOLD_RELIABILITIES, key=lambda each: abs(each - tally.reliability)))
    return Calibration(fitted)


def _labelled(scores: Floats, flashes: pd.DataFrame) -> tuple[Floats, Integers, Integers, Floats]:
    labels, numbers, onsets_s = (flashes[name].to_numpy() for name in ("label", "letter", "onset_s"))
    rows = np.flatnonzero(np.isfinite(scores) & (labels >= 0))
    return scores[rows], labels[rows].astype(np.int64), numbers[rows], onsets_s[rows]


def _scored(letters: Sequence[Letter], scores: Floats) -> list[Letter]:
    return [each for each in letters if each.target is not None and np.isfinite(scores[each.rows]).all()]


@dataclass(frozen=True)
class _Tally:
    letters: int
    right: int
    expected: float  # to be right, if the user never slips

    @classmethod
    def of(cls, letters: Sequence[Letter], evidence: Sequence[Floats]) -> _Tally:
        """From each letter's evidence for the items."""
        if not letters:
            return cls(0, 0, 0.0)
        right = np.sum(np.argmax(evidence, axis=1) == [each.target for each in letters])
        return cls(len(letters), int(right), float(softmax(evidence, axis=1).max(axis=1).sum()))

    @classmethod
    def decoded(cls, letters: Sequence[Letter], decoder: Decoder, scores: Floats) -> _Tally:
        evidence = [
            decoder.log_likelihoods(scores[each.rows], each.lit, each.onsets_s)[-1] for each in letters
        ]
        return cls.of(letters, evidence)

    @property
    def reliability(self) -> float:
        return min((self.right + USUAL_RELIABILITY * _USUAL_LETTERS) / (self.expected + _USUAL_LETTERS), 1.0)

    @property
    def slips_often(self) -> bool:
        """Whether a user of the usual reliability would hardly ever get so many wrong, by Poisson's law."""
        wrong, usual = self.letters - self.right, self.letters - USUAL_RELIABILITY * self.expected
        return wrong > 0 and pdtrc(wrong - 1, usual) < _HARDLY_EVER
