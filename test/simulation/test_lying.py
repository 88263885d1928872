import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.errors import InputError
from active_tactile.simulation.lying import (
    BottleSize,
    impedance,
    inviscid_rad_s,
    section,
    slosh_mode,
)

BOTTLE = BottleSize()


@given(st.floats(0.05, 0.95))
def test_a_section_is_that_of_a_sum_over_strips(fill):
    cut = section(fill, 1.0)
    edges = np.linspace(-1, cut.level_m, 20_001)
    heights = (edges[1:] + edges[:-1]) / 2
    strips = 2 * np.sqrt(1 - heights**2) * np.diff(edges)
    assert strips.sum() == pytest.approx(np.pi * fill, rel=1e-4)
    assert cut.centroid_m == pytest.approx(np.average(heights, weights=strips), abs=1e-4)
    assert cut.depth_m == pytest.approx(strips.sum() / (2 * np.sqrt(1 - edges[-1] ** 2)), rel=1e-4)


@given(st.floats(-1, 2.5), st.floats(0.3, 0.7), st.floats(0, 0.5))
def test_a_ringing_mode_is_a_root_of_the_dispersion_relation(log10_cst, fill, surface):
    decay, resonance_hz = slosh_mode(10**log10_cst, fill, BOTTLE, surface)
    root = -decay + 1j * np.sqrt((2 * np.pi * resonance_hz) ** 2 - decay**2)
    restoring = root * impedance(root, 10**log10_cst, fill, BOTTLE, surface)
    assert restoring == pytest.approx(-(inviscid_rad_s(fill, BOTTLE) ** 2), rel=1e-4)


@pytest.mark.parametrize("size", ["12x7", "25x8", "35x6"])
def test_the_decay_rises_with_the_viscosity_far_past_critical_damping(size):
    viscosities, fills = np.geomspace(0.1, 1e5, 121)[:, None], np.linspace(0.05, 0.95, 19)
    decay, resonance_hz = slosh_mode(viscosities, fills, BottleSize.parse(size))
    assert (np.diff(decay, axis=0) > 0).all()
    assert (resonance_hz > 0).all()
    assert (np.diff(resonance_hz[viscosities[:, 0] < 100], axis=1) > 0).all()


@pytest.mark.parametrize("text", ["25x8", "25 × 8 cm", "25,0X8.0", "25cm*8cm"])
def test_a_bottle_is_read_as_people_write_it(text):
    assert BottleSize.parse(text) == BOTTLE
    assert str(BottleSize.parse(text)) == "25x8"


@pytest.mark.parametrize("text", ["", "25", "8x25", "250x80", "0.25x0.08", "25x0", "0x0", "nanx8"])
def test_a_bottle_outside_the_theory_is_refused(text):
    with pytest.raises(InputError, match=r"length|a container is"):
        BottleSize.parse(text)
