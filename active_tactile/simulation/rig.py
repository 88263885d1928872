"""The built-in simulator: a lagging arm rocks a bottle, and the pads feel the liquid move."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.errors import InputError
from active_tactile.simulation.conditions import GRASPED_AT_S, Conditions, draw_grasp
from active_tactile.simulation.liquid import DENSITY, STEP_S, Liquid
from active_tactile.simulation.pads import Pads, ShakeOnsets, pad_loads

VISCOSITY_LIMITS_CST = (1e-3, 1e9)
_STEP_NS = round(STEP_S * 1e9)
_STEPS_PER_JOINT_STATE = 2
_DEFAULT_CONDITIONS = Conditions()

Command = Callable[[NDArray[np.float64]], ArrayLike]
"""From times since the grasp's start, in seconds, to angles from the pose."""


@dataclass(frozen=True)
class Samples:
    """All that the rig tells of a stretch of time. Stamps count from the grasp's start."""

    frame_stamps_ns: NDArray[np.int64]
    texels: NDArray[np.uint16]
    joint_stamps_ns: NDArray[np.int64]
    angles_rad: NDArray[np.float64]
    speeds_rad_s: NDArray[np.float64]

    @classmethod
    def joined(cls, pieces: Sequence["Samples"]) -> "Samples":
        """Consecutive stretches as one."""
        columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
        return cls(*map(np.concatenate, columns))


def check_viscosity(viscosity_cst: float) -> None:
    """Refuse a viscosity that cannot be simulated."""
    low, high = VISCOSITY_LIMITS_CST
    if not low <= viscosity_cst <= high:
        raise InputError(
            f"the viscosity must be a positive number of cSt, from {low:g} to {high:g}, "
            f"not {viscosity_cst:g}"
        )


class SimulatedGrasps:
    """Grasps that advance together. Each depends on its own viscosity, seed and commands alone."""

    def __init__(
        self,
        viscosities_cst: Sequence[float],
        seeds: Sequence[int],
        conditions: Conditions = _DEFAULT_CONDITIONS,
    ) -> None:
        for viscosity_cst in viscosities_cst:
            check_viscosity(viscosity_cst)
        self._conditions = conditions
        self.draws = [draw_grasp(seed, conditions) for seed in seeds]
        self._liquid = Liquid(
            viscosities_cst, [draw.fill for draw in self.draws], conditions.bottle
        )
        self._pads = [
            Pads(seed, conditions.tactile_delay_s, GRASPED_AT_S, conditions.slip_texels_per_s)
            for seed in seeds
        ]
        self._encoders = [np.random.default_rng([seed, 2]) for seed in seeds]
        self._lag_steps = np.array([[max(draw.arm_lag_s / STEP_S, 1.0)] for draw in self.draws])
        self._commands = np.zeros((len(seeds), math.ceil(self._lag_steps.max()) + 3))
        self._onsets = [ShakeOnsets(STEP_S) for _ in seeds]
        self._now_ns = 0
        self._next_step = 0

        times = np.arange(round(GRASPED_AT_S / STEP_S), 0, dtype=np.float64) * STEP_S
        tilts = np.array([draw.pickup_tilt(times) for draw in self.draws])
        self._feel(times, tilts, np.zeros_like(tilts))

    @property
    def now_s(self) -> float:
        """How far the grasps have advanced."""
        return self._now_ns / 1e9

    def advance(self, commanded_angles: Command, duration_s: float) -> list[Samples]:
        """Follow commands of shape (grasps, times). How time is cut into calls changes nothing."""
        self._now_ns += round(duration_s * 1e9)
        steps = np.arange(self._next_step, self._now_ns // _STEP_NS + 1)
        self._next_step += len(steps)
        times = steps.astype(np.float64) * STEP_S
        commands = np.broadcast_to(commanded_angles(times), (len(self.draws), len(steps)))
        angles, speeds, accelerations = self._follow(steps, commands)
        frames = self._feel(times, angles, accelerations)

        reported = steps % _STEPS_PER_JOINT_STATE == 0
        return [
            Samples(
                stamps[stamps >= 0],
                texels[stamps >= 0],
                steps[reported] * _STEP_NS,
                encoder.normal(angle[reported], self._conditions.encoder_noise_rad),
                speed[reported],
            )
            for (stamps, texels), encoder, angle, speed in zip(
                frames, self._encoders, angles, speeds, strict=True
            )
        ]

    def _follow(
        self, steps: NDArray[np.int64], commands: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """(3, grasps, steps): the arm's angle, speed and acceleration, which lag the command."""
        kept = self._commands.shape[1]
        history = np.hstack([self._commands, commands])
        self._commands = history[:, -kept:]
        for grasp, changes in enumerate(np.diff(history[:, kept - 1 :])):
            for time_s in self._onsets[grasp].times_s(steps, changes):
                self._pads[grasp].begin_shake(time_s)

        whole, part = np.divmod(self._lag_steps, 1)
        later = np.arange(kept - 1, history.shape[1] + 1) - whole.astype(int)
        lagged = self._conditions.arm_gain * (
            (1 - part) * np.take_along_axis(history, later, axis=1)
            + part * np.take_along_axis(history, later - 1, axis=1)
        )
        before, now, after = lagged[:, :-2], lagged[:, 1:-1], lagged[:, 2:]
        return np.stack(
            [now, (after - before) / (2 * STEP_S), (after - 2 * now + before) / STEP_S**2]
        )

    def _feel(
        self,
        times: NDArray[np.float64],
        tilts: NDArray[np.float64],
        accelerations: NDArray[np.float64],
    ) -> list[tuple[NDArray[np.int64], NDArray[np.uint16]]]:
        bottle, contents = self._conditions.bottle, self._conditions.contents
        moments = -bottle.inertia_kgm2 * accelerations
        if contents == "liquid":
            moments += self._liquid.advance(tilts)
        elif contents == "solid":
            mass = DENSITY * bottle.fill * np.pi * bottle.radius_m**2 * bottle.length_m
            moments -= mass * bottle.length_m**2 / 12 * accelerations
        return [
            pads.sense(times, pad_loads(moment, draw.grip_n))
            for pads, moment, draw in zip(self._pads, moments, self.draws, strict=True)
        ]


class SimulatedGrasp:
    """One grasp of one liquid, just picked up at time 0."""

    def __init__(
        self, viscosity_cst: float, seed: int, conditions: Conditions = _DEFAULT_CONDITIONS
    ) -> None:
        self._batch = SimulatedGrasps([viscosity_cst], [seed], conditions)

    def advance(self, commanded_angle: Command, duration_s: float) -> Samples:
        """Follow the command for a while. How time is cut into calls changes nothing."""
        return self._batch.advance(commanded_angle, duration_s)[0]
