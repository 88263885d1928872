"""The example of a lab's program, on the simulator. An independent solver judges its move."""

import runpy
from pathlib import Path

import numpy as np

from benchmarks.upright.solver import Liquid
from commands import wait_until_ready
from launching import launched

EXAMPLE = runpy.run_path(Path(__file__).parents[1] / "examples/shaped_carry.py")
TIMES_S = np.arange(0, 4, 0.002)
PIVOT_M = 1000.0  # So far away that rocking about it is a straight move.
# The solver needs a motion that ends where it began. This comes after all that is judged.
RETURN = np.cos(np.pi / 2 * np.clip((TIMES_S - 2.5) / 1.4, 0, 1)) ** 4


def ringing_n(water, positions_m, after_s):
    _, force_n, _ = water.wrench(TIMES_S, -positions_m * RETURN / PIVOT_M, PIVOT_M)
    return np.ptp(force_n[(after_s + 0.1 < TIMES_S) & (after_s + 1.1 > TIMES_S)]) / 2


def test_the_shaped_move_leaves_water_ringing_with_a_fifth_of_the_force(namespace, tmp_path):
    held = {"container": "upright:6.4x20", "viscosity": 1, "fill": 0.5, "sensor": "wrist"}
    with launched("sim.launch.xml", model="none", speed=50, namespace=namespace, **held):
        wait_until_ready(namespace)
        EXAMPLE["main"](tmp_path / "move.csv", namespace)
    times_s, positions_m = np.loadtxt(tmp_path / "move.csv", delimiter=",", skiprows=1).T
    assert (positions_m[0], positions_m[-1]) == (0, EXAMPLE["DISTANCE_M"])

    water, end_s = Liquid(lambda z: 0.032 + 0 * z, 0.1, 1.0), times_s[-1]
    shaped_n = ringing_n(water, np.interp(TIMES_S, times_s, positions_m), end_s)
    # The plain move is also given the time that shaping adds.
    for duration_s in (EXAMPLE["DURATION_S"], end_s):
        assert (
            shaped_n < ringing_n(water, EXAMPLE["smooth_move"](TIMES_S, duration_s), duration_s) / 5
        )
