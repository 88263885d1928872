"""Whole grasps from the built-in simulator, shaken on a schedule."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.grasp import Dropped, Grasp
from active_tactile.features.windows import ShakeCutter, ShakeWindow, UnusableShake
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ, RECORDED_HZ, Shake, ShakeProfile
from active_tactile.sensors.sensor import Sensor
from active_tactile.sensors.wrench import AXES, Wrench
from active_tactile.simulation.conditions import Conditions, true_labels
from active_tactile.simulation.rig import REVISION, Samples, SimulatedGrasp, shake_command

__all__ = ["shake_command", "simulate_grasps", "simulate_samples"]

_PROFILE, _CONDITIONS = ShakeProfile(), Conditions()
_SENSORS = {len(AXES): Wrench(), 1: Sensor()}  # by their channels

Schedule = Iterable[Shake | float]
"""The shakes of one grasp. A number is the usual shake at that frequency."""


def recording_schedule(shakes: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """The opening frequency, then `shakes` more in shuffled rounds of RECORDED_HZ."""
    rounds = [rng.permutation(RECORDED_HZ) for _ in range(shakes // len(RECORDED_HZ) + 1)]
    return np.concatenate([[OPENING_FREQUENCY_HZ], *rounds])[: shakes + 1]


def simulated_setup(
    profile: ShakeProfile = _PROFILE, rig: str = "sim", sensor: str = "sdh"
) -> dict[str, Any]:
    """What a model of a simulator depends on."""
    felt = Wrench().setup(len(AXES)) if sensor == "wrist" else {}
    return {"rig": rig, "simulator_revision": REVISION, **felt, **asdict(profile)}


def shakes_of(schedule: Schedule, profile: ShakeProfile = _PROFILE) -> list[Shake]:
    return [each if isinstance(each, Shake) else profile.at(float(each)) for each in schedule]


def cut_window(
    samples: Samples, shake: Shake | float, cutter: ShakeCutter | None = None
) -> ShakeWindow:
    """The window in the samples of one shake, as the nodes would cut it. Raises UnusableShake.

    With one `cutter` for the whole grasp, the tail of the shake before is not taken for its start.
    """
    (shake,) = shakes_of([shake])
    cutter = cutter or ShakeCutter(None)
    sensor = _SENSORS.get(samples.channels.shape[1], cutter.sensor)
    if cutter.sensor != sensor:
        cutter.use(sensor)
    cutter.expect(samples.joint_stamps_ns[0], shake)
    for stamp_ns, texels in zip(samples.frame_stamps_ns.tolist(), samples.channels, strict=True):
        cutter.add_frame(stamp_ns, texels)
    for joint in zip(samples.joint_stamps_ns.tolist(), samples.angles_rad.tolist(), strict=True):
        cutter.add_angle(*joint)
    window = cutter.poll()
    if window is None:
        raise UnusableShake("the samples end before the shake does")
    return window


def simulate_samples(
    viscosities_cst: Sequence[float],
    frequencies_hz: Iterable[Schedule],
    seeds: Sequence[int],
    profile: ShakeProfile = _PROFILE,
    conditions: Conditions = _CONDITIONS,
) -> Iterator[Samples]:
    """Each grasp's samples, given a viscosity, a schedule and a seed for each."""
    for viscosity_cst, schedule, seed in zip(viscosities_cst, frequencies_hz, seeds, strict=True):
        grasp = SimulatedGrasp(viscosity_cst, seed, conditions)
        yield Samples.joined([grasp.shake(shake) for shake in shakes_of(schedule, profile)])


def simulate_grasps(
    viscosities_cst: Sequence[float],
    frequencies_hz: Iterable[Schedule],
    seeds: Sequence[int],
    profile: ShakeProfile = _PROFILE,
    conditions: Conditions = _CONDITIONS,
) -> Iterator[Grasp]:
    """The same as `simulate_samples`, cut into labelled windows."""
    for viscosity_cst, schedule, seed in zip(viscosities_cst, frequencies_hz, seeds, strict=True):
        grasp = SimulatedGrasp(viscosity_cst, seed, conditions)
        windows: list[ShakeWindow] = []
        dropped: list[Dropped] = []
        cutter = ShakeCutter(profile)
        for shake in shakes_of(schedule, profile):
            try:
                windows.append(cut_window(grasp.shake(shake), shake, cutter))
            except UnusableShake as unusable:
                dropped.append(Dropped(unusable.reason, None))
                if not windows:
                    break
        run_id = f"sim-{viscosity_cst:g}-{seed}"
        setup = simulated_setup(profile, sensor=conditions.sensor)
        labels = true_labels(viscosity_cst, conditions)
        yield Grasp(run_id, labels, tuple(windows), tuple(dropped), setup)
