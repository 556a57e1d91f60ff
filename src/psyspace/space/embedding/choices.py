"""The likelihood of triplets and odd-one-out choices."""

from copy import copy
from typing import Self

import numpy as np

from psyspace.frozen import Floats, Ints
from psyspace.space.embedding.loss import AnswerLoss, cells_of
from psyspace.space.judgements.triplets import Triplets

_BLOCK = 32_768  # trials whose working arrays stay in the processor's cache
_LARGEST_EXPONENT = 500.0


class ChoiceLoss(AnswerLoss):
    """P(a pair is judged most alike) = exp(−d²) / Σ exp(−d²), summed over the pairs on offer.

    A triplet offers the anchor's two pairs, and an odd-one-out trial offers all three.
    """

    def __init__(self, data: Triplets, source: Ints | int = 0) -> None:
        self.cells, self._offered = cells_of(len(data.items), data.pair_codes(), source)
        self._wins = np.bincount(self._offered[0], minlength=len(self.cells.first)).astype(float)
        self._added_wins: Floats | None = None

    def as_expected(self, squares: Floats) -> Self:
        """The loss of the same trials, had each pair been chosen just as often as these `squares` predict."""
        twin = copy(self)
        twin._wins = self._by_cell(self._shares(squares)[1])
        twin._added_wins = twin._wins - self._wins
        return twin

    def __call__(self, squares: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        total, shares = self._shares(squares)
        if self._added_wins is not None:
            total += float(self._added_wins @ squares)
        return total, self._wins - self._by_cell(shares), own

    def information(self, squares: Floats, own: Floats) -> tuple[Floats, Floats]:
        shares = self._shares(squares)[1]
        shares -= shares**2
        return self._by_cell(shares), own

    def guesses(self) -> Floats:
        shown = np.bincount(self._offered.ravel())
        return (shown / len(self._offered) - self._wins) / np.sqrt(shown)

    def each(self, squares: Floats, own: Floats) -> Floats:
        return np.log1p(_odds(squares, self._offered).sum(axis=0))

    def hits(self, squares: Floats, own: Floats) -> Floats:
        offered = squares[self._offered]
        nearest = offered == offered.min(axis=0)
        return nearest[0] / nearest.sum(axis=0)

    def compared(self, squares: Floats, own: Floats) -> tuple[Floats, Floats, Floats]:
        """The probability of each trial's likeliest answer, and whether it was given."""
        return self._shares(squares)[1].max(axis=0), self.hits(squares, own), np.ones(self._offered.shape[1])

    def _shares(self, squares: Floats) -> tuple[float, Floats]:
        """The loss, and the probability of each pair on offer."""
        total, shares = 0.0, np.empty(self._offered.shape)
        for start in range(0, len(shares[0]), _BLOCK):
            block = slice(start, start + _BLOCK)
            odds = _odds(squares, self._offered[:, block])
            chosen = np.reciprocal(1 + odds.sum(axis=0), out=shares[0, block])
            np.multiply(odds, chosen, out=shares[1:, block])
            total -= np.log(chosen).sum()
        return total, shares

    def _by_cell(self, values: Floats) -> Floats:
        return np.bincount(self._offered.ravel(), values.ravel()).astype(float, copy=False)


def _odds(squares: Floats, offered: Ints) -> Floats:
    """The odds of each rival against the chosen pair."""
    exponents = squares.take(offered[0]) - squares.take(offered[1:])
    return np.exp(np.minimum(exponents, _LARGEST_EXPONENT, out=exponents), out=exponents)
