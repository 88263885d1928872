"""The meter of a viscosity model that was learnt at one fill, with no physics to tell another."""

from dataclasses import replace

import numpy as np

from active_tactile.inference import Model
from active_tactile.inference.belief import Marginal, cell_widths
from active_tactile.probing import Estimate, Reading
from active_tactile.probing.estimator_meter import EstimatorMeter
from active_tactile.probing.stored import pipeline_of
from active_tactile.viscosity.quantities import FILL, VISCOSITY

# In log10 cSt: how far such a model is misled by a fill or a bottle that differs too little to be
# flagged. See benchmarks/results/viscosity.md.
UNKNOWN_FILL_STD = 0.35
_SAME_FILL = 0.01
_OVERCONFIDENT = (
    "do not rely on this interval: with the paper's features, about half of simulated runs miss "
    "the truth"
)


class LearntMeter(EstimatorMeter):
    def __init__(
        self, model: Model, method: str, policy: str, seed: int, known_fill: float | None
    ) -> None:
        super().__init__(model, method, policy, seed, None, [VISCOSITY])
        self._known_fill, self._trained_fill = known_fill, model.metadata.get(FILL.name)
        self._notes = (_OVERCONFIDENT,) if pipeline_of(model).kind == "paper" else ()

    def _read(self) -> Reading:
        reading = self._allow_for_fill(super()._read())
        return replace(reading, notes=reading.notes + self._notes)

    def _allow_for_fill(self, reading: Reading) -> Reading:
        known, trained = self._known_fill, self._trained_fill
        own = reading.estimates[VISCOSITY.name]
        if known is None:
            note = "the model knows one fill, so the interval is widened unless the fill is known"
            return replace(reading, estimates={VISCOSITY.name: _widened(own)}, notes=(note,))
        estimates = {VISCOSITY.name: own, FILL.name: Estimate.known(FILL, known)}
        if not isinstance(trained, float):
            note = f"the model does not say its fill, so this holds only if that was {known:g} too"
            return replace(reading, estimates=estimates, notes=(note,))
        if abs(known - trained) > _SAME_FILL:
            cause = f"the model knows only a fill of {trained:g}"
            estimates[VISCOSITY.name] = _widened(own)
            return replace(reading, estimates=estimates, causes=(*reading.causes, cause))
        return replace(reading, estimates=estimates)


def _widened(estimate: Estimate) -> Estimate:
    """The same best value, and the density convolved with a Gaussian."""
    states, reach = estimate.states, 4 * UNKNOWN_FILL_STD
    points = np.linspace(states[0] - reach, states[-1] + reach, 400)
    kernel = np.exp(-0.5 * ((points[:, None] - states) / UNKNOWN_FILL_STD) ** 2)
    wide = Marginal(points, kernel @ (estimate.density * cell_widths(states)))
    best = float(VISCOSITY.to_state(estimate.value))
    found = Estimate.from_states(
        VISCOSITY, best, wide.shortest_interval(0.95), points, wide.density
    )
    return replace(found, open_end=estimate.open_end)
