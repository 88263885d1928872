import numpy as np
import pytest

from active_tactile.viscosity.containers import parse_container, revolved
from active_tactile.viscosity.damping import pole
from active_tactile.viscosity.modes import mode_table, slosh_modes
from benchmarks.openfoam.ringdown import fit_ringdown
from benchmarks.openfoam.runs import kept
from benchmarks.upright.solver import Liquid


def test_a_thin_liquid_loses_what_its_boundary_layer_does():
    (mode,) = slosh_modes(parse_container("upright:10x20"), 0.5)
    layer = np.sqrt(1e-8 * mode.rad_s / 8) * mode.wall_per_m
    decay, resonance_hz = pole(mode, 0.01, wall_factor=1)
    assert decay == pytest.approx(layer, rel=0.01)
    assert mode.rad_s - 2 * np.pi * resonance_hz == pytest.approx(layer, rel=0.02)


@pytest.mark.parametrize(("cst", "detuning"), [(8, 0.005), (120, 0.02), (900, 0.06)])
def test_a_shoulder_that_no_number_was_fitted_to_rings_as_the_equations_say(cst, detuning):
    """A thick liquid's resonance is known less well, and the observation model allows for that."""

    def radius_m(z):
        return 0.035 * (1 + 0.15 * np.tanh((0.12 - z) / 0.03))

    heights_m = 0.12 * (1 - np.linspace(1, 0, 10) ** 2)
    (mode,) = slosh_modes(revolved(radius_m(heights_m), heights_m), 0.999)
    (decay, resonance_hz), judged = pole(mode, cst), Liquid(radius_m, 0.12, cst).pole()
    assert decay == pytest.approx(judged[0], rel=0.1)
    assert resonance_hz == pytest.approx(judged[1], rel=detuning)


def test_lying_bottles_ring_as_in_openfoam():
    for run, moments_nm in kept("tuning")[::4]:
        found = pole(slosh_modes(parse_container(run.container), run.fill)[0], run.viscosity_cst)
        if run.viscosity_cst <= 500:
            judged = fit_ringdown(run.times_s, moments_nm)
            assert found.decay_per_s == pytest.approx(judged.decay_per_s, rel=0.1)
            assert found.resonance_hz == pytest.approx(judged.resonance_hz, rel=0.03)


@pytest.mark.parametrize("name", ["12x7", "35x6", "box:4x4x20", "box:35x4x5"])
def test_the_decay_rises_with_the_viscosity_far_past_critical_damping(name):
    modes = mode_table(parse_container(name), [0.1, 0.5, 0.9])
    decay, resonance_hz = pole(modes, np.geomspace(0.1, 1e5, 121)[:, None])
    assert (np.diff(decay, axis=0) > 0).all()
    assert (resonance_hz > 0).all()
