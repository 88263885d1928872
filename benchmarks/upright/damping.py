"""Fit the two numbers of `viscosity/damping.py` to the Navier-Stokes equations. It takes 15 s."""

from itertools import product

import numpy as np
from scipy.optimize import least_squares

from active_tactile.viscosity.containers import parse_container, revolved
from active_tactile.viscosity.damping import pole
from active_tactile.viscosity.modes import Mode, slosh_modes
from benchmarks.markdown import table
from benchmarks.openfoam.ringdown import fit_ringdown
from benchmarks.openfoam.runs import kept
from benchmarks.upright.solver import Liquid

# The radius at the bottom and at the surface, and the depth.
UPRIGHT_M = ((0.032, 0.032, 0.1), (0.05, 0.05, 0.04), (0.03, 0.045, 0.1))
UPRIGHT_CST = (10, 30, 100, 200, 400, 1000, 1500)
RINGING_RATIO = 0.7  # A slosh that is damped more has no resonance to speak of.
RESONANCE_WEIGHT = 4  # It is measured so much better than the decay.


def upright():
    for (bottom, top, depth), cst in product(UPRIGHT_M, UPRIGHT_CST):
        liquid = Liquid(np.polynomial.Polynomial([bottom, (top - bottom) / depth]), depth, cst)
        yield cst, *liquid.pole(), *slosh_modes(revolved([bottom, top], [0, depth]), 0.999)[0]


def lying():
    for run, moments_nm in kept("tuning"):
        mode = slosh_modes(parse_container(run.container), run.fill)[0]
        yield run.viscosity_cst, *fit_ringdown(run.times_s, moments_nm), *mode


def misfits(cases, *numbers):
    """(2, cases): of the logarithms of the decay and the resonance."""
    return np.log(cases[1:3] / pole(Mode(*cases[3:]), cases[0], *numbers))


def main():
    sets = {"Upright, linear equations": upright(), "Lying, OpenFOAM": lying()}
    ringing = {
        name: np.transpose([one for one in cases if one[1] < RINGING_RATIO * 2 * np.pi * one[2]])
        for name, cases in sets.items()
    }
    every, weights = np.hstack(list(ringing.values())), [[1], [RESONANCE_WEIGHT]]
    best = least_squares(lambda numbers: (misfits(every, *numbers) * weights).ravel(), [1, 0.3]).x
    print(f"WALL_FACTOR {best[0]:.2f}, STIFFENING_LIMIT {best[1]:.2f}\n")
    rows = [
        [name, cases.shape[1], *(f"{rms:.1%}" for rms in np.sqrt(np.mean(misfits(cases) ** 2, 1)))]
        for name, cases in ringing.items()
    ]
    print(table(["Judge", "Cases", "Decay, rms", "Resonance, rms"], rows))


if __name__ == "__main__":
    main()
