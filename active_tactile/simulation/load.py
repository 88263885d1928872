"""What a held container does to the hand: its weight, inertia and slosh, and the grip's give."""

import math

import numpy as np

from active_tactile.simulation.conditions import Conditions, GraspDraw
from active_tactile.simulation.hand import Array, Hand
from active_tactile.simulation.liquid import STEP_S, Bottle, Liquid, frozen_load
from active_tactile.simulation.lying import GRAVITY, inviscid_rad_s
from active_tactile.simulation.sway import NO_MODES, Sway
from active_tactile.simulation.upright import slosh_modes

_KNOCK_S = 0.05


class HeldLoad:
    """`steepest_rad` is the largest tilt so far of the plane that fits the surface best."""

    def __init__(self, viscosity_cst: float, conditions: Conditions, draw: GraspDraw) -> None:
        self._conditions, self._container = conditions, draw.bottle
        self.hand = Hand(conditions.grasp, conditions.axis_tilt_rad, conditions.off_level_rad)
        self.place_m = np.array([conditions.beside_axis_m, 0, -conditions.below_axis_m])
        self.steepest_rad = 0.0
        self._filled = conditions.contents in ("liquid", "solid")
        self._mass_kg = draw.bottle.empty_kg + self._filled * draw.bottle.contents_kg
        self._liquid, modes = None, NO_MODES
        self._resting = GRAVITY * math.sin(conditions.off_level_rad) * self.hand.axis[1]
        if isinstance(draw.bottle, Bottle):
            self._slosh_rad_s = float(inviscid_rad_s(draw.fill, draw.bottle))
            if conditions.contents == "liquid":
                self._liquid = Liquid(
                    viscosity_cst, draw.bottle, draw.wall, self._resting / GRAVITY
                )
        else:
            liquid = slosh_modes(viscosity_cst, draw.bottle)
            self._slosh_rad_s = liquid.rad_s[0]
            if conditions.contents == "liquid":
                # To first order, a leaning container keeps the part of gravity along its walls.
                leaning = math.sqrt(math.cos(conditions.off_level_rad))
                modes = liquid._replace(rad_s=leaning * liquid.rad_s)
        self._sway = Sway(self._mass_kg, draw.grip_hz, modes, draw.wall, STEP_S)

    def advance(self, times_s: Array, motion: Array) -> tuple[Array, Array]:
        """The force at `place_m` and the moment about it, both (n, 3), at the next steps."""
        conditions, container = self._conditions, self._container
        if conditions.contents == "nothing":
            return np.zeros((len(times_s), 3)), np.zeros((len(times_s), 3))
        pulls, pitching = self.hand.pulls(self.place_m, motion), self.hand.axis[1] * motion[2]
        knocked = np.abs(times_s + STEP_S / 2 - conditions.knock_at_s - _KNOCK_S / 2) < _KNOCK_S / 2
        knock = knocked * conditions.knock_rad * GRAVITY / self._slosh_rad_s / _KNOCK_S
        sideways = pulls[:, 0] + knock
        push_n, moment_nm, tilts_rad = self._sway.advance(sideways - self._resting, pitching)
        moment_nm -= container.inertia_kgm2 * pitching
        if self._filled and isinstance(container, Bottle):
            tilts = np.arcsin(np.clip(sideways / GRAVITY, -1, 1))
            if self._liquid:
                load = self._liquid.advance(tilts, pitching)
                tilts_rad = self._liquid.surface_rad
            else:
                load = frozen_load(container, tilts, pitching)
            push_n, moment_nm = push_n + load.push_n, moment_nm + load.moment_nm
        elif self._filled:
            moment_nm -= container.frozen_inertia_kgm2 * pitching
        self.steepest_rad = float(np.abs(tilts_rad).max(initial=self.steepest_rad))
        forces_n = self._mass_kg * pulls
        forces_n[:, 0] += push_n + self._mass_kg * knock
        return forces_n, np.outer(moment_nm, [0.0, 1.0, 0.0])
