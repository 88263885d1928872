"""A held mass that gives sideways on the fingers' spring, and the slosh modes that ride on it."""

import math

import numpy as np

from active_tactile.features.compiled import compiled
from active_tactile.simulation.lying import GRAVITY
from active_tactile.simulation.upright import Array, Modes
from active_tactile.simulation.wall import Wall, wall_decay_per_s

NO_MODES = Modes(*np.zeros((4, 0)))
GRIP_DAMPING_RATIO = 0.05  # our guess, for rubber pads
STIFFEST_GRIP_HZ = 35.0  # A stiffer one is rigid, since steps of 5 ms cannot follow it.


class Sway:
    """`mass_kg`, the modes' included, would ring at `grip_hz` if its contents were frozen."""

    def __init__(
        self, mass_kg: float, grip_hz: float, modes: Modes, wall: Wall, step_s: float
    ) -> None:
        self._mass_kg, self._modes, self._wall, self._step_s = mass_kg, modes, wall, step_s
        self._grip_rad_s = 2 * math.pi * grip_hz if grip_hz <= STIFFEST_GRIP_HZ else 0.0
        self._state = np.zeros((2, len(modes.mass_kg) + 1))  # places and speeds; the grip's last

    def advance(self, pulls: Array, accelerations: Array) -> Array:
        """Take a step for each sideways pull, in m/s² at the centre, and angular acceleration.

        Gives (3, steps): the force and the moment that this adds to a rigid load's, and the
        surface's tilt.
        """
        if not (self._grip_rad_s or len(self._modes.mass_kg)):
            return np.zeros((3, len(pulls)))
        constants = self._modes, self._wall, self._mass_kg, self._grip_rad_s, self._step_s
        return _advance(self._state, *constants, pulls, accelerations)


@compiled()
def _advance(
    state: Array,
    modes: Modes,
    wall: Wall,
    mass_kg: float,
    grip_rad_s: float,
    step_s: float,
    pulls: Array,
    accelerations: Array,
) -> Array:
    """Leapfrog with implicit drag, which is stable for any viscosity."""
    places, speeds, count = state[0], state[1], len(modes.mass_kg)
    springs = (2 / step_s * np.sin(modes.rad_s * step_s / 2)) ** 2
    results, forces, inertias = np.zeros((3, len(pulls))), np.empty(count), np.empty(count)
    for step in range(len(pulls)):
        grip = grip_rad_s * (grip_rad_s * places[-1] + 2 * GRIP_DAMPING_RATIO * speeds[-1])
        held_n, held_kg = mass_kg * (pulls[step] - grip), mass_kg
        for n in range(count):
            rad_s, decay = modes.rad_s[n], modes.decay_per_s[n]
            lost = wall_decay_per_s(wall, rad_s, speeds[n] * rad_s / GRAVITY)
            pull = pulls[step] - modes.above_m[n] * accelerations[step]
            forces[n] = pull - springs[n] * places[n] - 2 * (decay + lost) * speeds[n]
            # The wall's drag is taken at the step's end where it holds the wave still.
            inertias[n] = 1 + step_s * (decay + max(lost, 2 * lost - 1 / step_s))
            held_n -= modes.mass_kg[n] * forces[n] / inertias[n]
            held_kg -= modes.mass_kg[n] / inertias[n]
        giving = held_n / held_kg if grip_rad_s else 0.0
        results[0, step] = -mass_kg * giving
        results[1, step] = mass_kg * GRAVITY * places[-1]
        if count:
            results[2, step] = places[0] * modes.rad_s[0] ** 2 / GRAVITY
        for n in range(count):
            sliding = (forces[n] - giving) / inertias[n]
            results[0, step] -= modes.mass_kg[n] * sliding
            results[1, step] += modes.mass_kg[n] * (
                GRAVITY * places[n] - modes.above_m[n] * sliding
            )
            speeds[n] += step_s * sliding
        speeds[-1] += step_s * giving
        for n in range(count + 1):
            places[n] += step_s * speeds[n]
    return results
