"""The simulator's upright liquid against the linearised Navier-Stokes equations.

It compares their first poles, and then one oscillator fitted to each one's force after a short
shake. With --table it prints the solver's poles over the closed forms', which
`simulation/upright.py` interpolates.
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from scipy.optimize import least_squares

from active_tactile.hardware.shake import Shake
from active_tactile.simulation import upright
from active_tactile.simulation.conditions import Conditions, draw_grasp
from active_tactile.simulation.liquid import STEP_S
from active_tactile.simulation.load import HeldLoad
from active_tactile.simulation.lying import GRAVITY
from benchmarks.upright.solver import Liquid

TIMES_S = np.arange(0, 20, STEP_S)
MOTION = Shake(3.5, 0.002, 0.5, fade_s=0.25).motion(TIMES_S)
BELOW_M = 0.25
# Widths and depths in cm. The table was made at a width of 6.4 cm.
SIZES_CM = ((5, 10), (5, 3), (7.5, 12), (7.5, 3), (11, 15), (11, 4))
VISCOSITIES_CST = (3, 20, 70, 250, 600, 1000)


def oscillator(force_n: np.ndarray, rad_s: float) -> np.ndarray:
    """The decay and the resonance that fit a slosh's force from 0.6 to 1.3 times `rad_s`."""
    s = 0.4 + 1j * np.linspace(0.6, 1.3, 100) * rad_s
    transform = np.exp(-np.outer(s, TIMES_S))
    response = -(transform @ force_n) / (transform @ (GRAVITY * MOTION[0] + BELOW_M * MOTION[2]))

    def misfit(pole: np.ndarray) -> np.ndarray:
        mode = s**2 / (s**2 + 2 * pole[0] * s + pole[1] ** 2)
        basis = np.c_[mode, mode / s, np.ones_like(s)]
        basis, wanted = np.r_[basis.real, basis.imag], np.r_[response.real, response.imag]
        return wanted - basis @ np.linalg.lstsq(basis, wanted, rcond=None)[0]

    return least_squares(misfit, [1.0, rad_s], method="lm").x


def compare(width_cm: float, depth_cm: float, viscosity_cst: float) -> np.ndarray:
    """The simulator's errors in decay and resonance, of the pole and as fitted, and in force."""
    container = upright.Upright(width_cm / 100, depth_cm / 50, empty_kg=0.0)
    conditions = Conditions(container, grasp="above", below_axis_m=BELOW_M)
    draw = replace(draw_grasp(0, conditions), bottle=container)
    simulated, frozen = (
        HeldLoad(viscosity_cst, replace(conditions, contents=contents), draw).advance(
            TIMES_S, MOTION
        )[0][:, 0]
        for contents in ("liquid", "solid")
    )
    liquid = Liquid(lambda z: width_cm / 200 + 0 * z, container.depth_m, viscosity_cst)
    solved = liquid.wrench(TIMES_S, MOTION[0], BELOW_M + container.depth_m / 2)[1]
    ours, theirs = (oscillator(force - frozen, liquid.rad_s) for force in (simulated, solved))
    modes = upright.slosh_modes(viscosity_cst, container)
    pole = np.r_[modes.decay_per_s[0], modes.rad_s[0] / (2 * np.pi)] / liquid.pole()
    return np.r_[pole - 1, ours / theirs - 1, np.std(simulated - solved) / np.std(solved - frozen)]


def table() -> None:
    """For each depth and viscosity: the bulk's damping ratio, and the three factors."""
    for depth_m in (0.096, 0.0192):
        container = upright.Upright(0.064, 2 * depth_m)
        for viscosity_cst in (1, 10, 50, 150, 400, 1000, 2000)[: 7 if depth_m > 0.05 else 6]:
            with patch.object(upright, "_FACTORS", np.ones_like(upright._FACTORS)):
                mass_kg, _, rad_s, decay = np.array(upright.slosh_modes(viscosity_cst, container))[
                    :, 0
                ]
            drag, spring, loads = Liquid(lambda z: 0.032 + 0 * z, depth_m, viscosity_cst)._reduced
            zero, load = np.zeros_like(drag), loads[:, 0]
            poles, shapes = np.linalg.eig(np.block([[zero, np.eye(len(drag))], [-spring, -drag]]))
            driven = np.linalg.solve(shapes, np.r_[0 * load, load])
            masses_kg = 2000 * np.abs(load @ shapes[: len(drag)] * driven) * poles.imag
            pole, bulk = poles[masses_kg.argmax()], 2e-6 * viscosity_cst * (1.8412 / 0.032) ** 2
            factors = -pole.real / decay, abs(pole) / rad_s, masses_kg.max() / mass_kg
            print(depth_m, *np.round([bulk / rad_s, *factors], 4))


def main() -> None:
    print(
        "| cSt | Decay | Resonance | Fitted decay | Fitted resonance | Force |\n" + "|---" * 6 + "|"
    )
    for viscosity_cst in VISCOSITIES_CST:
        errors = np.array([compare(*size, viscosity_cst) for size in SIZES_CM])
        ranges = (f"{each.min():+.1%} to {each.max():+.1%}" for each in errors.T[:4])
        print(f"| {viscosity_cst} |", " | ".join(ranges), f"| {errors[:, 4].max():.0%} at most |")


if __name__ == "__main__":
    table() if "--table" in sys.argv else main()
