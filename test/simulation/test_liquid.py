import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.simulation.liquid import STEP_S, Bottle, Liquid, pipe_impedance
from active_tactile.simulation.pads import LEVER_M

LIQUIDS_CST = [1, 30, 130, 1300]
# Newtons and degrees, from a separate solver that takes the drag at the shake's frequency.
HARMONICS = {
    0.3: [(0.67, 1), (0.68, -1), (0.68, -3), (0.66, -15)],
    0.7: [(1.02, 1), (1.10, -2), (1.18, -11), (0.80, -51)],
    1.1: [(2.24, -75), (2.03, -86), (1.71, -97), (0.59, -104)],
}


def harmonic(viscosities_cst, frequency_hz, order=1, amplitude_rad=0.04, span_s=(2, 7)):
    """Of gravity's moment over the lever, as a complex number whose phase is against the tilt."""
    times = np.arange(0, span_s[1], STEP_S)
    tilts = ShakeProfile(amplitude_rad, duration_s=100).motion(frequency_hz, times)[0]
    liquid = Liquid(viscosities_cst, 0.5, Bottle())
    forces = liquid.advance(np.tile(tilts, (len(viscosities_cst), 1))) / LEVER_M
    late = times >= span_s[0]
    phase = 2 * np.pi * order * frequency_hz * times[late]
    columns = np.c_[np.sin(phase), np.cos(phase), np.ones_like(phase)]
    sine, cosine, _ = np.linalg.lstsq(columns, forces[:, late].T, rcond=None)[0]
    return sine + 1j * cosine


@pytest.mark.parametrize("frequency_hz", HARMONICS)
def test_first_harmonics_match_the_reference(frequency_hz):
    found = harmonic(LIQUIDS_CST, frequency_hz)
    newtons, degrees = np.transpose(HARMONICS[frequency_hz])
    assert np.abs(found) == pytest.approx(newtons, rel=0.025)
    assert np.degrees(np.angle(found)) == pytest.approx(degrees, abs=3.5)


@pytest.mark.parametrize("frequency_hz", [0.4, 1.0])
def test_a_small_slosh_follows_linear_theory_with_the_pipes_drag(frequency_hz):
    bottle, omega, tilt = Bottle(), 2 * np.pi * frequency_hz, 1e-4
    orders = np.arange(1, 400, 2)
    squares = 9.81 * np.pi * bottle.radius_m / 4 * (orders * np.pi / bottle.length_m) ** 2
    gains = squares / (squares + 1j * omega * pipe_impedance(400, omega, bottle.radius_m))
    static = 1000 * 9.81 * 2 * bottle.radius_m * tilt * bottle.length_m**3 / 12 / LEVER_M
    expected = static * np.sum(96 / (np.pi * orders) ** 4 * gains)
    found = harmonic([400], frequency_hz, amplitude_rad=tilt, span_s=(7, 12))[0]
    assert abs(found / expected - 1) < 0.015


def test_damping_ratios_at_resonance():
    omega = 2 * np.pi * 1.08
    impedance = pipe_impedance(LIQUIDS_CST, omega, 0.04)
    ratios = impedance.real / (2 * omega)
    assert ratios == pytest.approx([0.007, 0.041, 0.097, 0.51], rel=0.03)


def test_bores_give_odd_harmonics_only():
    first, second, third = (abs(harmonic([1], 1.0, order, span_s=(4, 8))[0]) for order in (1, 2, 3))
    assert third > 0.02 * first
    assert second < 0.2 * third


@given(st.floats(-3, 9), st.floats(0.3, 0.6))
def test_any_liquid_stays_finite_and_a_level_one_stays_still(log10_cst, fill):
    tilts = np.outer([0, 0.04], np.sin(6.8 * np.arange(300) * STEP_S))
    still, rocked = Liquid([10**log10_cst] * 2, fill, Bottle()).advance(tilts)
    assert np.abs(still).max() < 1e-12
    assert np.abs(rocked).max() < 0.3
