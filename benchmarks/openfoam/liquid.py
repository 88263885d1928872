"""The built-in liquid against OpenFOAM's kept runs. It needs no OpenFOAM."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from active_tactile.simulation.liquid import STEP_S, Bottle, Liquid
from benchmarks.markdown import table
from benchmarks.openfoam.ringdown import fit_ringdown
from benchmarks.openfoam.runs import SAMPLE_S, Run, kept


def bottle_of(run: Run) -> Bottle:
    """OpenFOAM's liquid has no surface tension, so its wall adds no decay."""
    return Bottle(run.radius_m, run.length_m, run.fill, surface_decay_per_s=0.0)


def simulated_nm(run: Run) -> NDArray[np.float64]:
    """The built-in liquid's moment at the run's times."""
    angles = run.angles_rad(np.arange(-1, round(run.duration_s / STEP_S) + 2) * STEP_S)
    liquid = Liquid(run.viscosity_cst, bottle_of(run))
    moments = liquid.advance(angles[1:-1], np.diff(angles, 2) / STEP_S**2).moment_nm
    return moments[:: round(SAMPLE_S / STEP_S)]


def errors(run: Run, moments_nm: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The errors of decay and resonance, for the simulator; None if overdamped."""
    judged = fit_ringdown(run.times_s, moments_nm)
    if judged.decay_per_s >= 2 * np.pi * judged.resonance_hz:
        return None
    return np.divide(fit_ringdown(run.times_s, simulated_nm(run)), judged) - 1


def misfit(run: Run, moments_nm: NDArray[np.float64]) -> float:
    """The simulator's root-mean-square error, as a share of OpenFOAM's moment."""
    return float(np.linalg.norm(simulated_nm(run) - moments_nm) / np.linalg.norm(moments_nm))


def ring_downs() -> str:
    def cell(run: Run, moments_nm: NDArray[np.float64]) -> str:
        off = errors(run, moments_nm)
        return "overdamped" if off is None else f"{off[0]:+.0%}, {off[1]:+.1%}"

    runs = kept("tuning")
    rows = [
        [str(bottle), f"{bottle.fill:.0%}", *(cell(*each) for each in alike)]
        for bottle, alike in groupby(runs, lambda each: bottle_of(each[0]))
    ]
    liquids = dict.fromkeys(f"{run.viscosity_cst} cSt" for run, _ in runs)
    return (
        table(["Bottle", "Fill", *liquids], sorted(rows))
        + f"\nThe largest misfit of a whole moment is {max(misfit(*each) for each in runs):.1%}.\n"
    )


def convergence() -> str:
    usual = {(run.viscosity_cst, run.fill, run.length_m): each for run, each in kept("tuning")}
    rows = []
    for run, moments_nm in kept("convergence"):
        before = fit_ringdown(run.times_s, usual[run.viscosity_cst, run.fill, run.length_m])
        decay, resonance = np.divide(fit_ringdown(run.times_s, moments_nm), before) - 1
        change = f"{run.refine:g} times finer mesh" if run.refine > 1 else "half the time step"
        rows.append([change, run.viscosity_cst, run.fill, f"{decay:+.1%}", f"{resonance:+.1%}"])
    return table(["OpenFOAM with", "cSt", "Fill", "Decay", "Resonance"], rows)


def large_shakes() -> str:
    rows = [
        [run.viscosity_cst, run.fill, shake.frequency_hz, shake.amplitude_rad, f"{share:.0%}"]
        for run, moments_nm in kept("large")
        for shake, share in [(run.shakes[0], misfit(run, moments_nm))]
    ]
    third = [misfit(*each) for each in kept("third")]
    return (
        table(["cSt", "Fill", "Hz", "rad", "Misfit"], rows)
        + f"\nOn the third bottle it is {np.median(third):.0%} at the median, "
        + f"and {max(third):.0%} at most.\n"
    )


if __name__ == "__main__":
    print(ring_downs(), convergence(), large_shakes(), sep="\n")
