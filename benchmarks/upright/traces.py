"""Loggers' traces of upright containers at a UR5e's wrist, whose liquid another solver gives."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lsim
from scipy.spatial.transform import Rotation

from benchmarks.upright.solver import Array, G, Liquid
from benchmarks.upright.sweep import MOTION, TIMES_S

SHAPES = ("cylinder", "cup", "shoulder")
_NOISE = np.repeat([0.2, 0.006], 3)  # N and N·m, white at 500 Hz
_BIAS = np.repeat([2.0, 0.1], 3)
_SENSOR_M = 0.1  # below the axis


class Truth(NamedTuple):
    shape: str
    viscosity_cst: float
    width_cm: float  # at the surface
    depth_cm: float
    wall_ratio: float
    decay_per_s: float
    resonance_hz: float


def judged_trace(folder: Path, seed: int) -> tuple[Path, Truth]:
    """It is solved unless the folder has it already."""
    path, known = (folder / f"{seed}.{suffix}" for suffix in ("csv", "json"))
    if known.exists():
        return path, Truth(**json.loads(known.read_text()))
    rng, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    radius, depth = rng.uniform(0.025, 0.055), rng.uniform(0.06, 0.16)
    viscosity_cst, wall_ratio = np.exp(rng.uniform(*np.log([[1, 0.001], [1500, 0.015]])))
    taper, bulge, neck = rng.uniform([0.1, 0.05, 0.015], [0.3, 0.25, 0.04])

    def radius_m(z: Array) -> Array:
        if shape == "cup":
            return radius * (1 - taper * (1 - z / depth))
        return radius * (1 + (shape == "shoulder") * bulge * np.tanh((depth - z) / neck))

    liquid = Liquid(radius_m, depth, viscosity_cst, wall_ratio)
    pivot_m = depth / 2 + rng.uniform(0.18, 0.32)
    write_trace(path, 1.0, *liquid.wrench(TIMES_S, MOTION[0], pivot_m), rng)
    truth = Truth(shape, viscosity_cst, 200 * radius, 100 * depth, wall_ratio, *liquid.pole())
    known.write_text(json.dumps(truth._asdict()))
    return path, truth


def write_trace(
    path: Path,
    scale: float,
    mass_kg: float,
    force_n: Array,
    torque_nm: Array,
    rng: np.random.Generator,
) -> None:
    """From the liquid's load under the scaled sweep, as `Liquid.wrench` gives it.

    It adds a springy hand, a delay, a bias and noise, in a frame that is turned at random.
    """
    angles, _, accelerations = scale * MOTION
    hand_kg, hand_m, grip_hz, delay_s = rng.uniform([0.8, 0.13, 15, 0], [1.6, 0.18, 30, 0.02])
    hand_n = hand_kg * (G * angles + hand_m * accelerations)
    sideways_n = force_n + hand_n
    about_nm = torque_nm - hand_m * hand_n - 0.002 * accelerations + _SENSOR_M * sideways_n
    omega = 2 * np.pi * grip_hz
    spring = [omega**2], [1, 0.2 * omega, omega**2]
    wrench = np.zeros((len(TIMES_S), 6))
    for column, load in ((0, sideways_n), (4, about_nm)):
        wrench[:, column] = np.interp(TIMES_S - delay_s, TIMES_S, lsim(spring, load, TIMES_S)[1])
    wrench[:, 2] = -G * (hand_kg + mass_kg)
    turn = Rotation.random(None, rng)
    wrench = turn.apply(wrench.reshape(-1, 3)).reshape(-1, 6)
    wrench += rng.normal(0, _BIAS) + rng.normal(0, _NOISE, wrench.shape)
    path.parent.mkdir(parents=True, exist_ok=True)
    header = "time_s,angle_rad,fx,fy,fz,tx,ty,tz"
    formats = ["%.3f", "%.7f", *["%.4f"] * 6]
    np.savetxt(path, np.c_[TIMES_S, angles, wrench], formats, ",", header=header, comments="")
