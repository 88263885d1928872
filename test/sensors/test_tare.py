import math

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.sensors.sensor import Sensor
from active_tactile.sensors.tare import Tare, as_known, moved_rad
from active_tactile.sensors.wrench import Wrench

STAMPS_NS = range(0, 3 * 10**9, 2 * 10**6)
FORCE_N = (1.0, -2.0, 12.0)


def frames(seed=0, step_n=0.0, step_ns=2 * 10**9):
    noise = np.random.default_rng(seed).normal(0, 0.2, (len(STAMPS_NS), 6))
    steps = np.outer(np.less(STAMPS_NS, step_ns), [0, 0, step_n, 0, 0, 0])
    return list(zip(STAMPS_NS, noise + steps + [*FORCE_N, 0, 0, 0], strict=True))


def poses(moving_until_s):
    return [(ns, {"elbow": min(ns / 1e9 - moving_until_s, 0)}) for ns in STAMPS_NS]


def test_its_standard_error_is_that_of_its_mean():
    tares = [Tare.of(Wrench(), frames(seed), poses(0)[::50]) for seed in range(40)]
    errors_n = np.array([tare.force_n for tare in tares]) - FORCE_N
    stated_n = np.mean([tare.std_n for tare in tares])
    assert np.sqrt(np.mean(errors_n**2)) == pytest.approx(stated_n, rel=0.2)


def test_a_touch_widens_it():
    tare = Tare.of(Wrench(), frames(step_n=3), poses(0))
    assert abs(tare.force_n[2] - FORCE_N[2]) < 5 * tare.std_n


def test_zeros_from_a_driver_that_has_no_reading_do_not_count():
    samples = [(ns, values * (ns < 2.5e9)) for ns, values in frames()]
    assert Tare.of(Wrench(), samples, poses(0)).force_n == pytest.approx(FORCE_N, abs=0.03)


def test_only_the_final_rest_counts():
    tare = Tare.of(Wrench(), frames(step_n=3), poses(2.01))
    assert tare.force_n == pytest.approx(FORCE_N, abs=0.03)
    assert tare.stamp_ns == pytest.approx(2.5e9, rel=0.01)


@pytest.mark.parametrize(
    ("sensor", "samples", "moving_until_s", "cause"),
    [
        (Wrench(), frames(), 2.8, "in which the arm rests"),
        (Wrench(), [], 0, "no samples"),
        (Wrench(("torque.y",)), frames(), 0, "all six axes"),
        (Wrench(), [(ns, np.zeros(6)) for ns in STAMPS_NS], 0, "only zeros"),
        (Sensor(), frames(), 0, "gives no wrench"),
    ],
)
def test_what_cannot_be_a_tare_is_refused(sensor, samples, moving_until_s, cause):
    with pytest.raises(InputError, match=cause):
        Tare.of(sensor, samples, poses(moving_until_s))


def test_what_is_not_known_is_left_out():
    assert moved_rad({"a": 1.0, "b": 2.0}, {"b": 1.5, "c": 9.0}) == 0.5
    known = as_known(FORCE_N, 0.01, math.nan, moved_rad({"a": 1.0}, {}))
    assert known == {"tare_x_n": 1, "tare_y_n": -2, "tare_z_n": 12, "tare_std_n": 0.01}
