"""Which shakes are safe after the run so far, and which of them to make next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.constants import g

from active_tactile.hardware.arm.limits import SLOW_HZ
from active_tactile.hardware.shake import Shake
from active_tactile.probing import ActionSpace
from active_tactile.viscosity import policy
from active_tactile.viscosity.contents import PATIENCE_S, possible_liquids, viscosity_shares
from active_tactile.viscosity.detection import USUAL_WRIST, expected_evidence, knows_pose
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.response import Array
from active_tactile.viscosity.slosh_grid import BESSEL_ROOT, Mask, grid_of, resonances_of
from active_tactile.viscosity.tilt import safe_shakes, still_possible
from active_tactile.viscosity.weighing import NOT_WEIGHED, Weighing

# Only free ringing is beyond a rig's reach, so the fit's checks need a rest of this length, or of
# two decay times if that is less.
_RINGING_S = 1.5
# A search's shakes fade over this long, or over this many cycles. Sharper ones ring the hand, and
# then a fit often misses a slosh that it should have found.
_SMOOTH_FADE_S, _SMOOTH_FADE_CYCLES = 0.5, 0.85
# A search looks for liquids up to this thick, and one that should give this evidence is taken to be
# hidden a quarter of the time. Each shake is charged these seconds, since a run has only a few.
# Other values, from half to twice these, did about as well in simulation.
_SOUGHT_CST, _TELLING_EVIDENCE, _OVERHEAD_S = 700.0, 60.0, 4.0
_MOST_DEPTH_OVER_WIDTH = 6.0  # A measuring cylinder's is 5.4.
_SIZE_MARGIN = 1.05  # in resonance, and so a tenth in width
_PLANNED_LOG10_CST = (-0.5, 3.5)


@dataclass(frozen=True, eq=False)
class Chooser:
    """`run` is of the shakes `done`, and `state` the likeliest. It may not be `trusted`."""

    model: PhysicalModel
    state: Array
    fill_known: bool
    done: tuple[Shake, ...] = ()
    run: RunValues | None = None
    trusted: bool = False
    weighing: Weighing = NOT_WEIGHED
    possible_before: Mask = field(default_factory=lambda: np.array(True))  # one shake ago

    def safe(self, space: ActionSpace, made: Sequence[Shake]) -> ActionSpace:
        if not space.unbounded:  # These were recorded, and will move nothing.
            return space
        grid, run, ringing_rad = grid_of(self.model), self.run, np.inf
        if run and self.trusted and run.sloshes and grid.shallow and len(made) == len(self.done):
            ringing_rad = run.wave_rad  # Steep waves die sooner than linear ones.
        lever_m = abs(run.lever_m) if run and knows_pose(run) else 0.0
        return safe_shakes(grid, space, made, self.possible, ringing_rad, lever_m)

    def rate(self, space: ActionSpace) -> tuple[tuple[Shake, ...], policy.Ratings]:
        """The shakes that are safe and give the run what it lacks, and their ratings."""
        gentlest = min(space.shakes, key=lambda one: (one.frequency_hz, one.amplitude_rad))
        shakes, run = self.safe(space, self.done).shakes or (gentlest,), self.run
        if needed := self._need():
            shakes = tuple(filter(needed, shakes)) or shakes
        if run and run.sloshes:
            state = np.array([self.state[0].clip(*_PLANNED_LOG10_CST), self.state[1]])
            ratings = policy.rate(self.model, state, run, self.done, shakes, self.fill_known)
            # A faint slosh may be misread, and so may what more shakes would tell of it.
            settled = run.sloshes_clearly or sum(s.period_s for s in self.done) > PATIENCE_S
            return shakes, ratings._replace(enough=ratings.enough and settled and not needed)
        if grid_of(self.model).shallow and not run:
            return shakes, policy.rate_first(self.model, shakes)
        if not run:  # A burst rings most resonances at once, and the slow shake then listens.
            shortest_s = min(shake.duration_s for shake in shakes)
            shakes = tuple(shake for shake in shakes if shake.duration_s == shortest_s)
        nats = self._search_nats(shakes)
        return shakes, policy.Ratings(nats / [s.period_s + _OVERHEAD_S for s in shakes], nats)

    def _search_nats(self, shakes: Sequence[Shake]) -> Array:
        """By how much each would lower the log of the chance that a liquid is still hidden."""
        run = self.run
        if not (run and (knows_pose(run) or self.model.pipeline.band.shallow)):
            run = USUAL_WRIST
        liquids = possible_liquids(self.model, run, self.weighing)
        evidence = expected_evidence(liquids.modes, liquids.distances_m, run, self.done, shakes)
        hidden = (liquids.chances / (1 + evidence / _TELLING_EVIDENCE) ** 2).sum(axis=(1, 3))
        hidden = hidden @ viscosity_shares(_SOUGHT_CST)
        return np.log(hidden[0] / hidden[1:]).clip(0)

    def _need(self) -> Callable[[Shake], bool] | None:
        run = self.run
        if run and run.sloshes:
            rest_s = min(_RINGING_S, 2 / max(run.decay_per_s, 1))
            rested = any(shake.rest_s >= rest_s for shake in self.done)
            return None if rested else lambda shake: shake.rest_s >= rest_s
        if (
            run
            and run.force_noise_n
            and not knows_pose(run)
            and self.done[-1].frequency_hz > SLOW_HZ
        ):
            return lambda shake: shake.frequency_hz < SLOW_HZ
        return lambda s: (
            s.fade_s >= _SMOOTH_FADE_S or s.fade_s * s.frequency_hz >= _SMOOTH_FADE_CYCLES
        )

    def _wide_enough(self) -> Mask:
        """The resonances that the container's name and the weighed amount leave open.

        Until a slow shake has shown how it hangs, and so let wider ones show, all are.
        """
        grid, highest_hz = grid_of(self.model), np.inf
        if self.run and knows_pose(self.run) and not grid.shallow:
            width_m = np.cbrt(4e-6 * self._least_ml / np.pi / _MOST_DEPTH_OVER_WIDTH) or 1e-3
            narrowest_hz = np.sqrt(g * 2 * BESSEL_ROOT / width_m) / (2 * np.pi)
            highest_hz = _SIZE_MARGIN * min(resonances_of(self.model).high_hz, narrowest_hz)
        return (grid.resonances_hz <= highest_hz) | (grid.resonances_hz == grid.resonances_hz[0])

    @cached_property
    def possible(self) -> Mask:
        """The points of the model's grid at which the liquid may be."""
        if not (self.run and self.trusted):
            return np.array(True)
        grid = grid_of(self.model)
        possible = still_possible(grid, self.run, self._least_ml, self.done, self.possible_before)
        return possible & self._wide_enough()

    @cached_property
    def _least_ml(self) -> float:
        """That the container holds, if it was weighed."""
        volumes_ml = self.weighing.volumes_ml
        return float(np.quantile(volumes_ml, 0.01) if len(volumes_ml) else 0)
