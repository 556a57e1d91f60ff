"""The likelihood of choices by raters who lapse and differ, without a parameter for each of them.

Both make large differences in distance count for less than they would for one attentive rater. A spare
dimension can imitate that by curving the space, so numbers of dimensions are compared under this loss.
"""

import numpy as np
from scipy.special import expit

from psyspace.frozen import Floats
from psyspace.space.embedding.choices import ChoiceLoss

# The priors are about 2% of guesses and a power of 1.
_LAPSE_LOGIT, _LAPSE_SD, _LOG_POWER_SD = -4.0, 1.5, 0.1
_TYPICAL_SQUARE = 4.0
_TOLD_APART = 0.2  # roughly the share of guesses that stand out, which only scales the steps


class LenientChoiceLoss(ChoiceLoss):
    """Its own parameters set a share of guesses, and a power to which squared distances are raised."""

    n_own = n_standard = 2

    def __call__(self, squares: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        bent, by_square, by_power = _bend(squares, own)
        shares, lapse = self._shares(bent)[1], _lapse(own)
        attentive = (1 - lapse) * shares[0]
        chances = attentive + lapse / len(shares)
        attentive /= chances  # the chance that each answer was no guess
        shares[0] -= 1
        by_cell = -self._by_cell(shares * attentive)
        by_own = np.array([_LAPSE_SD * np.sum(attentive - (1 - lapse)), by_power @ by_cell])
        return -float(np.log(chances).sum()), by_cell * by_square, by_own

    def information(self, squares: Floats, own: Floats) -> tuple[Floats, Floats]:
        bent, by_square, by_power = _bend(squares, own)
        by_cell = super().information(bent, own)[0]
        of_guesses = _TOLD_APART * _LAPSE_SD**2 * _lapse(own) * self._offered.shape[1]
        return by_cell * by_square**2, np.array([of_guesses, by_power**2 @ by_cell])

    def each(self, squares: Floats, own: Floats) -> Floats:
        attentive, lapse = np.exp(-super().each(_bend(squares, own)[0], own)), _lapse(own)
        return -np.log((1 - lapse) * attentive + lapse / len(self._offered))

    def without_space(self) -> tuple[float, Floats]:
        return 1.0, np.zeros(self.n_own)


def _lapse(own: Floats) -> float:
    return float(expit(_LAPSE_LOGIT + _LAPSE_SD * own[0]))


def _bend(squares: Floats, own: Floats) -> tuple[Floats, Floats, Floats]:
    """The squares to their power, with the slopes against the squares and against that parameter."""
    power = np.exp(_LOG_POWER_SD * own[1].clip(-30, 30))
    shares = squares / _TYPICAL_SQUARE + 0.01  # a low power is infinitely steep at 0
    logs = power * np.log(shares)
    bent = _TYPICAL_SQUARE * np.exp(logs)
    return bent, power * bent / (_TYPICAL_SQUARE * shares), _LOG_POWER_SD * bent * logs
