"""What a user's labelled scores tell of how to read their other scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.speller.letter import Letter
from p300sda.speller.overlap import Overlap, fit_overlap
from p300sda.speller.spans import Spans

USUAL_RELIABILITY = 0.98
_USUAL_LETTERS = 4  # beside a user's own letters, the usual reliability counts as so many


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
    """From the labelled flashes whose score is not NaN. `letters` made of them show the user's reliability.

    Cross-validation gives no letters. The fold that held out a user's one slip would be the only one to find
    them wholly reliable, and so the wrong letter would get the highest confidence.
    """
    labels, numbers, onsets_s = (flashes[name].to_numpy() for name in ("label", "letter", "onset_s"))
    rows = np.flatnonzero(np.isfinite(scores) & (labels >= 0))
    fitted = DECODERS[decoder][0](scores[rows], labels[rows].astype(np.int64), numbers[rows], onsets_s[rows])
    right, expected = USUAL_RELIABILITY * _USUAL_LETTERS, float(_USUAL_LETTERS)
    for letter in letters:
        if letter.target is not None and np.isfinite(scores[letter.rows]).all():
            evidence = fitted.log_likelihoods(scores[letter.rows], letter.lit, letter.onsets_s)[-1]
            right += evidence.argmax() == letter.target
            expected += 1 / np.exp(evidence - evidence.max()).sum()
    return Calibration(fitted, float(min(right / expected, 1)))
