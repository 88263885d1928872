import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from active_tactile.hardware.shake import Shake
from active_tactile.simulation.liquid import STEP_S, Bottle, Liquid, frozen_load
from active_tactile.simulation.lying import impedance, inviscid_rad_s, section


def rocked(viscosity_cst, bottle, shake):
    times_s = np.arange(0, shake.period_s, STEP_S)
    tilts, _, accelerations = shake.motion(times_s)
    return times_s, Liquid(viscosity_cst, bottle).advance(tilts, accelerations).moment_nm


def harmonic(times_s, moments, frequency_hz, span_s):
    """As a complex number whose phase is against the tilt."""
    inside = (times_s >= span_s[0]) & (times_s < span_s[1])
    phase = 2 * np.pi * frequency_hz * times_s[inside]
    columns = np.c_[np.sin(phase), np.cos(phase), np.ones_like(phase)]
    sine, cosine, _ = np.linalg.lstsq(columns, moments[inside], rcond=None)[0]
    return sine + 1j * cosine


@pytest.mark.parametrize("frequency_hz", [0.4, 1.0, 2.5])
@pytest.mark.parametrize("bottle", [Bottle(), Bottle(0.035, 0.17, fill=0.3)], ids=str)
def test_a_small_slosh_follows_linear_theory(frequency_hz, bottle):
    s, orders, tilt = 2j * np.pi * frequency_hz, np.arange(1, 400, 2), 1e-4
    cut, k = section(bottle.fill, bottle.radius_m), orders * np.pi / bottle.length_m
    squares = inviscid_rad_s(bottle.fill, bottle, orders) ** 2
    gains = squares / (squares + s * impedance(s, 400, bottle.fill, bottle, 0.05, orders))
    levers = cut.lever_m - cut.depth_m + 2 / k * np.tanh(k * cut.depth_m / 2)
    level_surface = bottle.contents_kg * 9.81 * bottle.length_m**2 / (12 * cut.depth_m)
    sloshing = np.sum(96 / (np.pi * orders) ** 4 * gains * (1 + levers * s**2 / 9.81) ** 2)
    frozen = frozen_load(bottle, tilt, tilt * s**2).moment_nm
    run = rocked(400, bottle, Shake(frequency_hz, tilt, 13))
    found = harmonic(*run, frequency_hz, (7, 12))
    assert abs(found / (level_surface * sloshing * tilt + frozen) - 1) < 0.015


def test_large_waves_lose_more_than_small_ones():
    large, small = (rocked(1, Bottle(), Shake(1.08, tilt, 4, 6))[1] for tilt in (0.04, 0.0004))
    assert large[:200] == pytest.approx(100 * small[:200], abs=0.002)
    assert large[-400:].std() < 0.3 * 100 * small[-400:].std()


@settings(max_examples=60, deadline=None)
@given(
    log10_cst=st.floats(-3, 9),
    fill=st.floats(0.1, 0.9),
    length_m=st.floats(0.12, 0.35),
    stoutness=st.floats(0.15, 0.6),
    frequency_hz=st.floats(0.3, 2.5),
)
def test_any_slosh_stays_bounded_and_dies_away(log10_cst, fill, length_m, stoutness, frequency_hz):
    bottle = Bottle(stoutness * length_m / 2, length_m, fill)
    _, moments = rocked(10**log10_cst, bottle, Shake(frequency_hz, 0.08, 10, 30))
    assert np.abs(moments).max() < bottle.contents_kg * 9.81 * length_m / 2
    assert moments[-400:].std() < 0.3 * moments[2000:2400].std() + 1e-3 * np.abs(moments).max()


def test_a_level_liquid_stays_still():
    assert np.abs(rocked(1, Bottle(), Shake(1.0, 0.0))[1]).max() < 1e-12


def test_a_command_that_is_no_number_gives_no_number_and_no_crash():
    nans = np.full(10, np.nan)
    assert np.isnan(Liquid(1, Bottle()).advance(nans, nans).moment_nm).all()
