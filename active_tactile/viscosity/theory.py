"""What physics alone expects of a container, and how surely."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtri

from active_tactile.viscosity.containers import Container, parse_container
from active_tactile.viscosity.damping import Pole, pole
from active_tactile.viscosity.fit.features import RunFeatures
from active_tactile.viscosity.fit.unknowns import UNKNOWNS, USUAL_RAD_S
from active_tactile.viscosity.modes import (
    DENSITY,
    GRAVITY,
    Array,
    Mode,
    mode_table,
    scaled,
    slosh_modes,
)
from active_tactile.viscosity.observation_model import (
    FILLS,
    LOG10_CST,
    PARTS,
    WIDTHS_CM,
    ObservationModel,
)
from active_tactile.viscosity.quantities import FILL, WIDTH

# How much a real container differs from its model, as standard deviations.
WIDTH_SPREAD = 0.033
LENGTH_SPREAD = 0.02
# Deviations of the logarithms, from the misfits that `python -m benchmarks.upright.damping`
# prints. The decay's is doubled for real walls. The resonance's grows with the damping ratio.
DECAY_UNCERTAINTY = 0.1
RESONANCE_UNCERTAINTY = 0.012
# The damping ratio that the wall adds at any size of wave is log-normal. A film on water about
# doubles the boundary layer's decay (Miles 1967). The median is that of the robot's bag of
# real_liquids.md, and the spread a factor of 2.3.
WALL_RATIO, WALL_RATIO_SPREAD = 0.0037, 0.83
# Surface tension over density, in m³/s²: from oil's 3.5e-5 to water's 7.3e-5. A clinging contact
# line or a round corner changes the resonance by as much, so it counts as an error too.
_TENSION = 4e-5
FASTEST_LYING_HZ = 2.4  # `lying:12x7` at two thirds is slower, and `upright:15x20` faster.
_SHALLOW = 0.75  # tanh kH, half full. Below it, waves steepen.
_USUAL_MOMENT_NM = 1.0  # a radian, of the settled liquid that the fit's prior is written for
_MIDDLE = len(FILLS) // 2


@dataclass(frozen=True, eq=False)
class Theory:
    """`modes` are at the nodes of the second state, and `resized` the same, wider and longer."""

    container: Container
    modes: Mode
    resized: tuple[Mode, Mode]

    @property
    def shallow(self) -> bool:
        return self._tanh_depth < _SHALLOW

    @cached_property
    def tables(self) -> Array:
        """(2, viscosities, nodes): the logarithms of the viscous decay and of the resonance."""
        return self._tables(self.modes)

    def pole_at(self, states: Array) -> Pole:
        """At (states, 2) log10 cSt and fills."""
        modes = Mode(*(np.interp(states[:, 1], FILLS, field) for field in self.modes))
        return pole(modes, 10 ** states[:, 0])

    def pipeline(self, **known: tuple[float, float]) -> RunFeatures:
        """For shallow liquid, the rig's prior is that of half a fill, rocked about its middle.

        `known` gives other unknowns of the fit a mean and a spread.
        """
        low_hz, high_hz = (end(self.modes.rad_s) / (2 * np.pi) for end in (np.min, np.max))
        if not self.shallow:
            return RunFeatures.for_resonances(low_hz, high_hz, shallow=False, **known)
        half, axis_m = Mode(*np.array(self.modes)[:, _MIDDLE]), self.container.height_m / 2
        moment_nm = half.mass_kg * (GRAVITY / half.rad_s) ** 2
        centroid_m = (half.level_m + half.height_m) / 2 - axis_m
        means = {
            "log_depth": np.log(np.arctanh(self._tanh_depth) * (USUAL_RAD_S / half.rad_s) ** 2),
            "lever_s2": (axis_m - half.height_m) / GRAVITY,
            "weight": DENSITY * GRAVITY * self.container.volume_m3 / 2 * centroid_m / moment_nm,
            "inertia_s2": UNKNOWNS["inertia_s2"].mean,
        }
        # Against a small container, the hand looms larger.
        looming = dict.fromkeys(
            ["weight", "inertia_s2"], max(float(_USUAL_MOMENT_NM / moment_nm), 1)
        )
        rig = {
            name: (float(mean), float(UNKNOWNS[name].spread * looming.get(name, 1)))
            for name, mean in means.items()
        }
        return RunFeatures.for_resonances(low_hz, high_hz, shallow=True, **rig | known)

    def uncalibrated(self) -> ObservationModel:
        """Each part holds an equal share of the wall's prior."""
        levels = (np.arange(8 * PARTS).reshape(-1, PARTS, 1, 1, order="F") + 0.5) / (8 * PARTS)
        walls = WALL_RATIO * np.exp(WALL_RATIO_SPREAD * ndtri(levels)) * self.modes.rad_s
        decays = np.logaddexp(self.tables[0], np.log(walls))
        decay = decays.mean(axis=0)
        decay_std = np.hypot(decays.std(axis=0), DECAY_UNCERTAINTY * np.exp(self.tables[0] - decay))
        ratio = np.minimum(np.exp(self.tables[0]) / self.modes.rad_s, 1)
        resonance_std = np.hypot(RESONANCE_UNCERTAINTY * (0.7 + 6 * ratio), self._tension)
        return self.observation_model(
            np.array(np.broadcast_arrays(decay, self.tables[1])),
            np.array(np.broadcast_arrays(decay_std, resonance_std)),
            np.ones(2),
        )

    def observation_model(
        self, means: Array, deviations: Array, fit_scales: Array
    ) -> ObservationModel:
        effects = np.array([self._tables(each) - self.tables for each in self.resized])
        effects[:, 0] *= np.minimum(np.exp(self.tables[0] - means[0].mean(axis=0)), 1)
        second = FILL if self.container.sized else WIDTH
        return ObservationModel(
            means, deviations, effects[:, :, None], fit_scales, second, self.shallow
        )

    def scaled(self, factor: float) -> "Theory":
        wider, longer = (scaled(each, factor) for each in self.resized)
        return Theory(self.container.stretched(factor), scaled(self.modes, factor), (wider, longer))

    @property
    def _tanh_depth(self) -> float:
        """tanh kH of the channel that is as long as the surface, and rings alike."""
        return float((self.modes.rad_s**2 * self.modes.length_m)[_MIDDLE] / (np.pi * GRAVITY))

    @property
    def _tension(self) -> Array:
        """What it adds to the logarithm of the resonance."""
        wavenumber = np.maximum(np.pi / self.modes.length_m, self.modes.rad_s**2 / GRAVITY)
        return _TENSION * wavenumber**2 / GRAVITY / 2

    def _tables(self, modes: Mode) -> Array:
        decay, resonance = np.log(pole(modes, 10 ** LOG10_CST[:, None]))
        return np.array([decay, resonance + self._tension])


@lru_cache(maxsize=16)
def theory_of(container: Container) -> Theory:
    half = slosh_modes(container, 0.5)[0]
    if not container.sized:  # Its width is that of the one that rings alike, and so has no error.
        modes = scaled(half, WIDTHS_CM / (100 * half.length_m))
        return Theory(container, modes, (modes, modes))
    modes = mode_table(container, FILLS)

    def resized(*factors: float) -> Mode:
        """It changes at every fill as it does half full."""
        change = np.divide(slosh_modes(container.stretched(factors), 0.5)[0], half)
        return Mode(*np.array(modes) * change[:, None])

    wider = resized(1, 1 + WIDTH_SPREAD, 1 + WIDTH_SPREAD)
    return Theory(container, modes, (wider, resized(1 + LENGTH_SPREAD, 1, 1)))


def theory_that_rings_so(states: Array, resonances_hz: Array, upright: bool = False) -> Theory:
    """Of a usual container, scaled to fit grasps at these (grasps, 2) log10 cSt and fills."""
    usual = theory_of(parse_container("upright:8x24" if upright else "lying:25x8"))

    def misfit(factor: float) -> float:
        expected_hz = usual.scaled(factor).pole_at(states).resonance_hz
        return float(np.abs(np.log(expected_hz / resonances_hz)).sum())

    return usual.scaled(minimize_scalar(misfit, bounds=(0.2, 4.0), method="bounded").x)
