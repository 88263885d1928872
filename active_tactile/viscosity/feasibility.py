"""Whether a sensor is quiet enough for a container's slosh, judged before any shake.

The yardstick is a liquid of 100 cSt that half fills the container, shaken at its resonance as hard
as the rig and the surface's tilt allow. Thinner liquids ring as widely, and thicker ones less.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.arm.limits import MAX_FREQUENCY_HZ
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.containers import Container
from active_tactile.viscosity.modes import slosh_modes

Array = NDArray[np.float64]

GRAVITY = 9.81
YARDSTICK_CST, SHAKING_S = 100.0, 6.0
# The viscosity goes as the square of the damping, so with all else known a factor of 1.25 needs a
# ratio of 1.96 × 2 / ln 1.25 = 18. Twice that leaves room for the rig's unknowns.
GOOD_RATIO, LEAST_RATIO = 36.0, 9.0
# The liquid's depth below the axis and below the sensor, and the steepest tilt of its surface.
_UPRIGHT, _LYING = (0.25, 0.15, 0.2), (0.0, 0.0, 0.05)
# An upright run must shake as if its liquid were thin and far from the axis, and much of its wave
# looks like the hand's own load. With this share left, the verdicts agree with closed loops.
USABLE_UPRIGHT_SHARE = 0.2


@dataclass(frozen=True)
class ExpectedSlosh:
    """Amplitudes of the slosh's sideways force, and of its torque at the wrist and in the joint."""

    resonance_hz: float
    force_n: float
    wrist_torque_nm: float
    joint_torque_nm: float

    @classmethod
    def of(cls, container: Container, ceiling: Ceiling) -> "ExpectedSlosh":
        mode = slosh_modes(container, 0.5)[0]
        resonance, viscosity = float(mode.rad_s), 1e-6 * YARDSTICK_CST
        wall = np.sqrt(viscosity * resonance / 8) * mode.wall_per_m
        decay = wall + viscosity / 2 * mode.bulk_per_m2
        axis_m, wrist_m, tilt_rad = _LYING if container.kind == "lying" else _UPRIGHT
        hz = min(resonance / (2 * np.pi), ceiling.frequency_hz, MAX_FREQUENCY_HZ)
        omega = 2 * np.pi * hz
        drive = abs(GRAVITY - axis_m * omega**2) * ceiling.largest_amplitude_rad(Shake(hz))
        swing_m = drive / np.hypot(resonance**2 - omega**2, 2 * decay * omega)
        moment = float(mode.mass_kg * min(swing_m, tilt_rad * GRAVITY / resonance**2))
        wrist_nm, joint_nm = (moment * abs(GRAVITY - d * omega**2) for d in (wrist_m, axis_m))
        return cls(resonance / (2 * np.pi), moment * omega**2, wrist_nm, joint_nm)


def amplitude_noise(times_s: Array, samples: Array, frequency_hz: float) -> Array:
    """(channels,): how far noise like this moves a sine's amplitude, fitted over SHAKING_S.

    It comes from the power near that frequency, so a hum or a drift elsewhere does not count.
    """
    times_s = times_s - times_s[0]
    samples = samples - np.polyval(np.polyfit(times_s, samples, 1), times_s[:, None])
    span_s = times_s[-1]
    taper = np.sin(np.pi * times_s / span_s) ** 2
    band_hz = np.arange(max(frequency_hz / 2, 2 / span_s), 1.5 * frequency_hz + 2, 1 / span_s)
    spectrum = (np.exp(-2j * np.pi * np.outer(band_hz, times_s)) * taper) @ samples
    variance = np.mean(np.abs(spectrum) ** 2, axis=0) / np.sum(taper**2)  # of white noise like it
    return np.sqrt(2 * variance * span_s / (len(times_s) * SHAKING_S))
