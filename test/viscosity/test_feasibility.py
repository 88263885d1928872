import numpy as np
import pytest

from active_tactile import meters
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.nodes.clients.container_checks import check_feel
from active_tactile.nodes.clients.sensor_checks import Heard
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import SimulatedGrasp
from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.feasibility import SHAKING_S, ExpectedSlosh, amplitude_noise

FAST = Ceiling(frequency_hz=5.0)


def test_the_noise_is_that_of_a_fitted_amplitude_whatever_hums_or_drifts():
    rng, times_s = np.random.default_rng(0), np.arange(0, SHAKING_S, 0.002)
    noise = rng.normal(0, 0.006, (len(times_s), 200))
    fitted = 2 * np.sin(2 * np.pi * 4 * times_s) @ noise / len(times_s)
    besides = (5 + 0.1 * times_s + 0.2 * np.sin(2 * np.pi * 40 * times_s))[:, None]
    found = amplitude_noise(times_s[:1500], (noise + besides)[:1500], 4.0)
    assert found.mean() == pytest.approx(fitted.std(), rel=0.15)


def test_the_slosh_to_expect_is_the_simulators():
    name = "upright:6.4x20"
    slosh = ExpectedSlosh.of(parse_container(name), FAST)
    hz = slosh.resonance_hz
    shake = Shake(hz, FAST.largest_amplitude_rad(Shake(hz)))
    liquid, solid = (
        SimulatedGrasp(100, 0, Conditions.holding(name, wrist="ati", contents=contents))
        .shake(shake)
        .channels[200:400, :3]
        for contents in ("liquid", "solid")
    )
    force_n = np.sqrt(2) * np.linalg.norm((liquid - solid).std(axis=0))
    assert 0.6 < force_n / slosh.force_n < 1.6


@pytest.mark.parametrize(
    ("wrist", "name", "level"),
    [
        ("ur5e", "upright:9x20", "ok"),
        ("ur5e", "upright:6.4x20", "warning"),
        ("ur10e", "upright:5x20", "problem"),
        ("panda", "upright:11x20", "warning"),
        ("panda", "upright:4x20", "problem"),
    ],
)
def test_a_sensor_is_judged_by_its_noise_and_the_container(wrist, name, level):
    conditions = Conditions.holding(name, wrist=wrist)
    rest = SimulatedGrasp(1, 0, conditions).empty_hand(10, 3)
    heard = Heard(rest.frame_stamps_ns / 1e9, rest.channels, {}, wrist != "panda", wrist == "panda")
    assert next(check_feel(parse_container(name), Ceiling(), heard)).level == level
    if wrist != "panda":
        setting = Setting(conditions=conditions, viscosity_cst=100, fill=0.5, ceiling=FAST)
        reading = closed_loop(meters.open_container("upright"), setting, 0).readings[-1]
        low, high = reading.estimates["viscosity_cst"].interval
        assert level == ("ok" if high / low < 4.5 else "warning" if high > low else "problem")


def test_the_pads_say_that_they_may_not_feel_an_upright_container():
    assert "dead band" in next(check_feel(parse_container("upright"), FAST, None)).text
    assert not list(check_feel(parse_container("lying:25x8"), FAST, None))
