import numpy as np
import pytest

from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.damping import pole
from active_tactile.viscosity.modes import slosh_modes
from benchmarks.openfoam.liquid import errors, misfit
from benchmarks.openfoam.ringdown import fit_ringdown
from benchmarks.openfoam.runs import kept


def test_a_ring_down_is_that_of_openfoam_in_the_simulator_and_in_theory():
    ringing = 0
    for run, moments_nm in kept("tuning"):
        assert misfit(run, moments_nm) < 0.05
        if (simulated := errors(run, moments_nm)) is not None:
            ringing += 1
            mode = slosh_modes(parse_container(run.container), run.fill)[0]
            theory = np.divide(pole(mode, run.viscosity_cst), fit_ringdown(run.times_s, moments_nm))
            off = np.array([simulated, theory - 1])
            assert np.abs(off[:, 0]).max() < 0.15
            assert np.abs(off[:, 1]).max() < (0.02 if run.viscosity_cst <= 200 else 0.05)
    assert ringing == 28


@pytest.mark.parametrize("index", [0, 1, 2, 5, 7])
def test_a_large_slosh_below_the_roof_is_that_of_openfoam(index):
    assert misfit(*kept("large")[index]) < 0.12
