"""What the adaptive speller keeps of one selection."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, softmax

from p300sda.arrays import Floats
from p300sda.speller.calibration import USUAL_RELIABILITY
from p300sda.speller.decoding import Selection
from p300sda.speller.language import Context
from p300sda.speller.overlap import with_free_gain


@dataclass(eq=False)
class Record:
    """Its contrasts stay in the flashes' unit, since the whitening changes as the speller learns."""

    flashes: Floats  # (flashes, channels, times); emptied once they are no longer needed
    responses: Floats  # (flashes, items): the size of each flash's response, were the item attended
    new_word: bool
    contrasts: Floats = field(init=False)  # (items, channels, times)
    sizes: Floats = field(init=False)  # (items,)
    evidence: Floats = field(init=False)  # for each item against none, by what the other selections show
    log_prior: Floats = field(init=False)  # what the text around it adds to that
    idle_share: float = 0.0  # of the selections around it
    silence: float = 0.0  # the probability that the user has no response at all

    def weigh(self, weights: Floats) -> None:
        """Make the contrasts. Each is centred in its letter, so that neither drift nor offsets enter it."""
        standing_out = self.responses - weights @ self.responses / weights.sum()
        self.contrasts = np.tensordot(standing_out.T * weights, self.flashes, 1)
        self.sizes = weights @ standing_out**2

    def judge(self, match: Floats, energy: Floats) -> None:
        """From each item's contrast times the response, and what that would be if the item was attended."""
        explained, log_widening = with_free_gain(match, energy)
        self.evidence = (explained - log_widening) / 2

    def lesson(self) -> tuple[Floats, float]:
        """The contrast and the size of the attended item, averaged over which it was; 0 if there was none."""
        shares = self.probabilities * (not self.idle)
        return np.tensordot(shares, self.contrasts, 1), float(shares @ self.sizes)

    @property
    def probabilities(self) -> Floats:
        """(items,), if any was attended."""
        return softmax(self.evidence + self.log_prior)

    @property
    def attention(self) -> float:
        """The evidence that some item was attended."""
        return float(np.logaddexp.reduce(self.evidence) - np.log(len(self.evidence)))

    @property
    def idleness(self) -> float:
        """If the user has a response."""
        return float(expit(logit(self.idle_share) - self.attention)) if self.idle_share else 0.0

    @property
    def idle(self) -> bool:
        return self.idleness > 0.5

    def following(self, context: Context) -> Context:
        """The context after this selection, from that after the one before."""
        context = context.new_word() if self.new_word else context
        return context.after(None if self.idle else int(np.argmax(self.evidence + self.log_prior)))

    def selection(self) -> Selection:
        probabilities = self.probabilities
        confidence = USUAL_RELIABILITY * float(probabilities.max())
        idleness = self.silence + (1 - self.silence) * self.idleness
        return Selection(int(probabilities.argmax()), confidence, idleness, len(self.responses))
