"""The posterior mean of a space with dimension weights, by Hamiltonian Monte Carlo.

Each rater's weights rest on few judgements, and the mode tailors the dimensions to their noise. The mean does
not, and predicts held-out judgements better, the more so the more dimensions there are.
"""

import numpy as np

from psyspace.frozen import Floats
from psyspace.space.embedding.choices import ChoiceLoss
from psyspace.space.embedding.model import Estimate, Model, Objective, Priors, weight_parts
from psyspace.space.scaling.majorisation import CLOSE
from psyspace.space.scaling.orientation import nearest_orthonormal

_WARM_UP = 10
_LEAPS = 20
_FEWEST_SOURCES = 8
_WIDE_SENSITIVITY = 0.4
_LOOSENING = 2


def posterior_mean(model: Model, mode: Estimate, draws: int, rng: np.random.Generator) -> Estimate:
    """One space with weights that stands for so many `draws`."""
    mean, squares = mean_of_draws(model, mode, draws, rng)
    return _predicting_like(model.loss, squares, mean) if isinstance(model.loss, ChoiceLoss) else mean


def mean_of_draws(
    model: Model, mode: Estimate, draws: int, rng: np.random.Generator
) -> tuple[Estimate, Floats]:
    """The mean coordinates and weights, and each cell's mean square. The priors' SDs are drawn too."""
    state = mode._replace(priors=mode.priors._replace(sensitivity=_WIDE_SENSITIVITY))
    scales, step, kept = np.sqrt(model.rates(state)), 0.2, []
    squares = np.zeros(len(model.loss.cells.first))
    for draw in range(-_WARM_UP, draws):
        objective = Objective(model, state)
        vector, chance = _proposal(objective, step * rng.uniform(0.7, 1.2) * scales, rng)
        if rng.random() < chance:
            points, logs, own = objective.unpacked(vector)
            state = state._replace(points=points, log_weights=logs, own=own)
        if draw > -_WARM_UP / 2:
            state = state._replace(priors=_drawn_priors(state, rng))
        if draw < 0:
            step *= np.exp(0.6 * (chance - 0.8))
        else:
            centred = state.points - state.points.mean(axis=0)
            kept.append((centred, np.exp(state.log_weights), state.own, state.priors))
            squares += model.squares(state) / draws
    points, weights, own, priors = (np.mean(values, axis=0) for values in zip(*kept, strict=True))
    # Where the weights hardly fix the axes, the draws turn, which would blur their mean.
    points = np.mean([drawn @ nearest_orthonormal(drawn.T @ points) for drawn, *_ in kept], axis=0)
    mean = mode._replace(points=points, log_weights=np.log(weights), own=own, priors=Priors(*priors.tolist()))
    return mean, squares


def _predicting_like(loss: ChoiceLoss, squares: Floats, mean: Estimate) -> Estimate:
    """The space near the `mean` whose choices are most like those of the draws' mean `squares`.

    Draws swap and mix their weaker dimensions, which blurs the mean coordinates but not the mean distances.
    Those are already shrunk, so the priors are loosened.
    """
    loose = Priors(*(_LOOSENING * width for width in mean.priors))._replace(noise=1.0)
    found = Model(loss.as_expected(squares), weighted=True).improve(mean._replace(priors=loose), CLOSE / 10)
    return mean._replace(points=found.points, log_weights=found.log_weights)


def _proposal(objective: Objective, steps: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    """The end of a leapfrog path with a step for each parameter, and the chance of accepting it."""
    vector, momentum = objective.start, rng.normal(size=len(steps))
    value, slope = objective(vector)
    energy = value + momentum @ momentum / 2
    with np.errstate(all="ignore"):  # a path that diverges is refused
        for _ in range(_LEAPS):
            momentum -= steps * slope / 2
            vector = vector + steps * momentum
            value, slope = objective(vector)
            momentum -= steps * slope / 2
        gain = float(energy - value - momentum @ momentum / 2)
    return vector, float(np.exp(min(gain, 0))) if np.isfinite(gain) else 0.0


def _drawn_priors(state: Estimate, rng: np.random.Generator) -> Priors:
    """Each SD given its values, under a prior that is flat in the SD."""

    def drawn(values: Floats, free: int) -> float:
        return float(np.sqrt(np.sum(values**2) / rng.chisquare(free - 1)))

    sources, dims = state.log_weights.shape
    means, rest = weight_parts(state.log_weights)
    priors = state.priors._replace(coordinates=drawn(state.points, state.points.size))
    if sources < _FEWEST_SOURCES:
        return priors
    priors = priors._replace(sensitivity=drawn(means, sources - 1))
    return priors._replace(weights=drawn(rest, (sources - 1) * (dims - 1))) if dims > 1 else priors
