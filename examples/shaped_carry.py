"""Tare, measure, and compute a carrying move that leaves the liquid at rest.

    ros2 launch active_tactile sim.launch.xml sensor:=wrist container:=upright:6.4x20 viscosity:=1
    python examples/shaped_carry.py move.csv

Measuring shakes the arm. The carrying move is only written to a file, and is sent to nothing.
Put your robot's skill into `pick_up`.
"""

import sys

import numpy as np

from active_tactile.nodes.clients.goal import running_stack

DISTANCE_M, DURATION_S, STEP_S = 0.15, 0.6, 0.002


def pick_up() -> None:
    """Fetch the container, and come back to the pose of the tare. A simulator does it by itself."""


def smooth_move(times_s, duration_s=DURATION_S):
    """The position along a straight move of least jerk."""
    done = np.clip(times_s / duration_s, 0, 1)
    return DISTANCE_M * done**3 * (10 - 15 * done + 6 * done**2)


def shaped_move(times_s, resonance_hz, decay_per_s, duration_s=DURATION_S):
    """Three copies of that move, half a period apart, whose waves cancel.

    This is Singer and Seering's ZVD input shaper. It takes one period of the slosh longer.
    """
    half_period_s = 0.5 / resonance_hz
    left = np.exp(-decay_per_s * half_period_s)  # of a wave, when the next copy begins
    shares = np.array([1, 2 * left, left**2]) / (1 + left) ** 2
    return shares @ [smooth_move(times_s - n * half_period_s, duration_s) for n in range(3)]


def main(path: str, namespace: str | None = None) -> None:
    with running_stack(namespace) as (client, stack):
        client.tare(stack)
        pick_up()
        belief = client.estimate(stack, container="upright").belief
    found = {marginal.name: marginal.value for marginal in belief.marginals}
    if belief.contents != "liquid" or belief.outside_model:
        raise SystemExit(f"No move is shaped: {'; '.join(belief.causes)}.")
    print(f"{found.get('mass_g', np.nan):.0f} g of a liquid ring at {found['resonance_hz']:.2f} Hz")
    times_s = np.arange(0, DURATION_S + 1 / found["resonance_hz"] + STEP_S, STEP_S)
    positions_m = shaped_move(times_s, found["resonance_hz"], found["decay_per_s"])
    np.savetxt(path, np.c_[times_s, positions_m], "%.9f", ",", header="time_s,x_m", comments="")


if __name__ == "__main__":
    main(*sys.argv[1:] or ["move.csv"])
