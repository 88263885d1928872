"""The built-in simulator: a lagging arm rocks a bottle, and a sensor feels the liquid move."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.errors import InputError
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.sdh.pads import FRAME_RATE_HZ
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.simulation.conditions import GRASPED_AT_S, Conditions, draw_grasp
from active_tactile.simulation.filters import Filter
from active_tactile.simulation.liquid import STEP_S
from active_tactile.simulation.load import HeldLoad
from active_tactile.simulation.pads import Pads, ShakeOnsets, pad_loads
from active_tactile.simulation.wrist import HUM_HZ, RATE_HZ, WRISTS, Wrist

# Raise it when a change to either simulator would mislead a model that was trained before.
REVISION = 2
# As far as the liquid has been compared with OpenFOAM, and as fast as the arm can brake: what
# `arm_shaker` makes of config/arms/sim.yaml.
CEILING = Ceiling(0.08, 5.0, 10.0, 1.72, 8.23, fast_acceleration_rad_s2=10.0)
VISCOSITY_LIMITS_CST = (1e-3, 1e9)
_STEP_NS = round(STEP_S * 1e9)
_STEPS_PER_JOINT_STATE = 2
_SLIDING_RAD_S = 0.001  # Dry friction is fully built up at about this speed.
_DEFAULT_CONDITIONS, _USUAL_PROFILE = Conditions(), ShakeProfile()

Command = Callable[[NDArray[np.float64]], ArrayLike]
"""From times since the grasp's start, in seconds, to angles from the pose."""


@dataclass(frozen=True)
class Samples:
    """All that the rig tells of a stretch of time. Stamps count from the grasp's start.

    `channels` holds a row for each frame: the pads' counts, or the wrist's force and torque.
    """

    frame_stamps_ns: NDArray[np.int64]
    channels: NDArray[Any]
    joint_stamps_ns: NDArray[np.int64]
    angles_rad: NDArray[np.float64]
    speeds_rad_s: NDArray[np.float64]

    @property
    def texels(self) -> NDArray[np.uint16]:
        """The `channels` of the pads."""
        return self.channels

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


def shake_command(
    frequency_hz: float | Shake, start_s: float, profile: ShakeProfile = _USUAL_PROFILE
) -> Command:
    """The command of a shake that begins at `start_s`: any Shake, or `profile` at a frequency."""
    shake = frequency_hz if isinstance(frequency_hz, Shake) else profile.at(frequency_hz)
    return lambda times_s: shake.motion(times_s - start_s)[0]


class SimulatedGrasp:
    """One grasp of one liquid, just picked up at time 0. `draw` is what chance decided for it."""

    def __init__(
        self, viscosity_cst: float, seed: int, conditions: Conditions = _DEFAULT_CONDITIONS
    ) -> None:
        check_viscosity(viscosity_cst)
        self.conditions = conditions
        self.draw = draw_grasp(seed, conditions)
        self._seed, self._load = seed, HeldLoad(viscosity_cst, conditions, self.draw)
        self._sensor = new_sensor(seed, conditions, STEP_S)
        self._tone_rad = np.random.default_rng([seed, 5]).uniform(0, 2 * np.pi)
        self._encoder = np.random.default_rng([seed, 2])
        self._lag_steps = max(self.draw.arm_lag_s / STEP_S, 1.0)
        self._commands = np.zeros((2, math.ceil(self._lag_steps) + 3))  # the joint's, the hand's
        self._onsets = ShakeOnsets(STEP_S)
        self._now_ns = 0
        self._next_step = 0

        times = np.arange(round(GRASPED_AT_S / STEP_S), 0, dtype=np.float64) * STEP_S
        self._feel(times, np.outer([1, 0, 0], self.draw.pickup_tilt(times)))
        self._load.steepest_rad, self._sensor_at_0 = 0.0, copy(self._sensor)

    @property
    def steepest_rad(self) -> float:
        """The surface's largest tilt against the container since time 0."""
        return self._load.steepest_rad

    @property
    def contents_kg(self) -> float:
        """The true mass of what is in the container."""
        return self.draw.bottle.contents_kg * (self.conditions.contents in ("liquid", "solid"))

    @property
    def contents_m3(self) -> float:
        return self.contents_kg / self.draw.bottle.density

    @property
    def now_s(self) -> float:
        """How far the grasp has advanced."""
        return self._now_ns / 1e9

    def shake(self, shake: Shake) -> Samples:
        """Shake once, and let the liquid rest."""
        return self.advance(shake_command(shake, self.now_s), shake.period_s)

    def advance(self, commanded_angle: Command, duration_s: float) -> Samples:
        """Follow the command for a while. How time is cut into calls changes nothing."""
        self._now_ns += round(duration_s * 1e9)
        steps = np.arange(self._next_step, self._now_ns // _STEP_NS + 1)
        self._next_step += len(steps)
        times = steps.astype(np.float64) * STEP_S
        commands = np.broadcast_to(commanded_angle(times), steps.shape)
        played = _with_play(commands, self._commands[1, -1], self.conditions.backlash_rad)
        kept, history = self._commands.shape[1], np.hstack([self._commands, [commands, played]])
        self._commands = history[:, -kept:]
        if isinstance(self._sensor, Pads):
            for time_s in self._onsets.times_s(steps, np.diff(history[0, kept - 1 :])):
                self._sensor.begin_shake(time_s)
        angles, speeds, _ = self._lagged(history[0])
        stamps, channels = self._feel(times, self._lagged(history[1]))

        reported = steps % _STEPS_PER_JOINT_STATE == 0
        return Samples(
            stamps[stamps >= 0],
            channels[stamps >= 0],
            steps[reported] * _STEP_NS,
            self._encoder.normal(angles[reported], self.conditions.encoder_noise_rad),
            speeds[reported],
        )

    def empty_hand(self, age_s: float = 10.0, duration_s: float = 2.0) -> Samples:
        """What the same wrist read in the same pose for a tare, until `age_s` before time 0."""
        nothing = replace(self.conditions, contents="nothing")
        before = SimulatedGrasp(1.0, self._seed + 2**32, nothing)
        if isinstance(before._sensor, Wrist) and isinstance(self._sensor_at_0, Wrist):
            before._sensor.follow(self._sensor_at_0, GRASPED_AT_S - age_s - duration_s)
        samples, earlier_ns = before.advance(np.zeros_like, duration_s), (age_s + duration_s) * 1e9
        return replace(
            samples,
            frame_stamps_ns=samples.frame_stamps_ns - round(earlier_ns),
            joint_stamps_ns=samples.joint_stamps_ns - round(earlier_ns),
        )

    def follow(self, other: "SimulatedGrasp") -> None:
        """Keep the gains, bias and drift of another grasp's wrist. Call it before `advance`."""
        if isinstance(self._sensor, Wrist) and isinstance(other._sensor, Wrist):
            self._sensor.follow(other._sensor, GRASPED_AT_S)
            self._sensor_at_0 = copy(self._sensor)

    def put_down(self) -> None:
        """Go on with an empty hand."""
        self.conditions = replace(self.conditions, contents="nothing")
        self._load = HeldLoad(1.0, self.conditions, self.draw)

    def _lagged(self, history: NDArray[np.float64]) -> NDArray[np.float64]:
        """(3, steps): an angle, speed and acceleration that lag the newest of these commands."""
        whole, part = divmod(self._lag_steps, 1)
        later = np.arange(self._commands.shape[1] - 1, len(history) + 1) - int(whole)
        lagged = (1 - part) * history[later] + part * history[later - 1]
        before, now, after = lagged[:-2], lagged[1:-1], lagged[2:]
        return self.conditions.arm_gain * np.array(
            [now, (after - before) / (2 * STEP_S), (after - 2 * now + before) / STEP_S**2]
        )

    def _feel(
        self, times: NDArray[np.float64], motion: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[Any]]:
        conditions, hand, speeds = self.conditions, self._load.hand, motion[1]
        forces_n, moments_nm = self._load.advance(times, motion)
        model, order = WRISTS[conditions.wrist], list(conditions.channel_order) or slice(None)
        friction_nm = conditions.friction_nm + (conditions.sensor == "wrist") * model.friction_nm
        foreign_nm = (
            conditions.tone_nm * np.sin(2 * np.pi * conditions.tone_hz * times + self._tone_rad)
            - friction_nm * np.tanh(speeds / _SLIDING_RAD_S)
            - conditions.drag_nm_s * speeds
        )
        moments_nm += np.outer(foreign_nm, hand.axis)
        if isinstance(self._sensor, Pads):
            grip_n = self.draw.grip_n * (conditions.contents != "nothing")
            return self._sensor.sense(times, pad_loads(moments_nm[:, 1], grip_n)[:, order])

        wrenches = hand.sensed(self._load.place_m, forces_n, moments_nm) + hand.own_wrench(motion)
        if model.hum_per_rad_s:
            hum = model.hum_per_rad_s * speeds * np.sin(2 * np.pi * HUM_HZ * times)
            wrenches += np.outer(hum, np.repeat([model.noise_n, model.noise_nm], 3))
        if model.joint_torque:
            torques = np.outer(hand.joint_torques(wrenches), np.eye(6)[-1])
            stamps, readings = self._sensor.sense(times, torques)
            return stamps, readings[:, -1:]
        stamps, readings = self._sensor.sense(times, wrenches)
        return stamps, readings[:, order]


def new_sensor(seed: int, conditions: Conditions, step_s: float) -> Pads | Wrist:
    """The sensor of one grasp, in either simulator."""
    timing = conditions.tactile_delay_s, GRASPED_AT_S
    filters = conditions.low_pass_hz, conditions.high_pass_hz, conditions.average_s
    if conditions.sensor == "wrist":
        return Wrist(seed, WRISTS[conditions.wrist], step_s, *timing, Filter(RATE_HZ, *filters))
    rubber = conditions.slip_texels_per_s, conditions.pad_law
    return Pads(seed, *timing, *rubber, Filter(FRAME_RATE_HZ, *filters))


def _with_play(angles: NDArray[np.float64], last: float, play_rad: float) -> NDArray[np.float64]:
    """What follows these angles through a backlash."""
    if not play_rad:
        return angles

    def dragged(held: float, angle: float) -> float:
        return min(max(held, angle - play_rad / 2), angle + play_rad / 2)

    return np.array(list(accumulate(angles.tolist(), dragged, initial=last))[1:])
