"""What the search needs to know of a kind of judgement: its loss, as a function of squared distances."""

from typing import NamedTuple

import numpy as np

from psyspace.frozen import Floats, Ints


class Cells(NamedTuple):
    """The distinct pairs `first < second` that each source judged, sorted by source and then by pair."""

    size: int
    first: Ints
    second: Ints
    source: Ints


def cells_of(size: int, pairs: Ints, source: Ints | int = 0) -> tuple[Cells, Ints]:
    """The cells of the pairs with these codes, in any order and shape, and the cell of each."""
    keys = pairs + source * size**2
    if keys.max() < 10 * keys.size:  # a table of all keys is much quicker than sorting
        present = np.bincount(keys.ravel()) > 0
        distinct, cell = np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
    else:
        distinct, cell = np.unique(keys, return_inverse=True)
    return Cells(size, distinct // size % size, distinct % size, distinct // size**2), cell.reshape(
        keys.shape
    )


class Loss:
    """Minus the log-likelihood of some judgements.

    Methods take the squared distance of each cell, and the loss's `own` parameters, such as response biases.
    """

    cells: Cells
    n_own = 0
    # So many of those, at the end, have standard normal priors. The others share a learned SD.
    n_standard = 0
    # Set by a loss that is half a sum of squares, and that resizing the space leaves as it is.
    degrees_of_freedom = 0.0

    def __call__(self, squares: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        """The loss, and its slopes in the squared distances and in its own parameters."""
        raise NotImplementedError

    def information(self, squares: Floats, own: Floats) -> tuple[Floats, Floats]:
        """The loss's expected curvature in each squared distance and in each of its own parameters."""
        raise NotImplementedError

    def guesses(self) -> Floats:
        """Rough squared distances, less their mean, from the data alone."""
        raise NotImplementedError

    def each(self, squares: Floats, own: Floats) -> Floats:
        """The loss of each judgement, in the order of the data."""
        raise NotImplementedError

    def without_space(self) -> tuple[float, Floats]:
        """The squared distance and the own parameters that fit best if all items are equally far apart."""
        return 1.0, np.empty(0)

    def each_without_space(self, square: float, own: Floats) -> Floats:
        return self.each(np.full(len(self.cells.first), square), own)

    def compared(self, squares: Floats, own: Floats) -> tuple[Floats, Floats, Floats]:
        """Predicted values, the observed ones, and the number of judgements behind each."""
        raise NotImplementedError


class AnswerLoss(Loss):
    """The loss of judgements that each pick one of several answers."""

    def hits(self, squares: Floats, own: Floats) -> Floats:
        """For each judgement, 1 if it is the most probable answer and otherwise 0. Ties share the point."""
        raise NotImplementedError
