"""Whole grasps from the built-in simulator, shaken on a schedule and computed in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.features.grasp import Dropped, Grasp
from active_tactile.features.windows import ShakeCutter, ShakeWindow, UnusableShake
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ, RECORDED_HZ, ShakeProfile
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import Command, Samples, SimulatedGrasps

_SHAKES_PER_BATCH = 400  # about 80 MB of frames
_PROFILE, _CONDITIONS = ShakeProfile(), Conditions()


def recording_schedule(shakes: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """The opening frequency, then `shakes` more in shuffled rounds of RECORDED_HZ."""
    rounds = [rng.permutation(RECORDED_HZ) for _ in range(shakes // len(RECORDED_HZ) + 1)]
    return np.concatenate([[OPENING_FREQUENCY_HZ], *rounds])[: shakes + 1]


def simulated_setup(profile: ShakeProfile = _PROFILE) -> dict[str, Any]:
    """What a model of the built-in simulator depends on."""
    return {"rig": "sim", **asdict(profile)}


def shake_command(
    frequency_hz: ArrayLike, start_s: float, profile: ShakeProfile = _PROFILE
) -> Command:
    """The command of a shake that begins at `start_s`."""
    return lambda times_s: profile.motion(frequency_hz, times_s - start_s)[0]


def shake(
    grasps: SimulatedGrasps, frequencies_hz: ArrayLike, profile: ShakeProfile = _PROFILE
) -> list[Samples]:
    """Shake each grasp of a batch once at its own frequency, and let it rest."""
    command = shake_command(np.reshape(frequencies_hz, (-1, 1)), grasps.now_s, profile)
    return grasps.advance(command, profile.period_s)


def cut_window(
    samples: Samples, frequency_hz: float, profile: ShakeProfile = _PROFILE
) -> ShakeWindow:
    """The window in the samples of one shake, as the nodes would cut it. Raises UnusableShake."""
    cutter = ShakeCutter(profile)
    cutter.expect(samples.joint_stamps_ns[0], frequency_hz)
    for stamp_ns, texels in zip(samples.frame_stamps_ns.tolist(), samples.texels, strict=True):
        cutter.add_frame(stamp_ns, texels)
    for joint in zip(samples.joint_stamps_ns.tolist(), samples.angles_rad.tolist(), strict=True):
        cutter.add_angle(*joint)
    window = cutter.poll()
    if window is None:
        raise UnusableShake("the samples end before the shake does")
    return window


def simulate_samples(
    viscosities_cst: Sequence[float],
    frequencies_hz: ArrayLike,
    seeds: Sequence[int],
    profile: ShakeProfile = _PROFILE,
    conditions: Conditions = _CONDITIONS,
) -> Iterator[Samples]:
    """Each grasp's samples, for frequencies of shape (grasps, shakes), one period apart."""
    for shakes in _shaken(viscosities_cst, frequencies_hz, seeds, profile, conditions):
        yield Samples.joined(shakes)


def simulate_grasps(
    viscosities_cst: Sequence[float],
    frequencies_hz: ArrayLike,
    seeds: Sequence[int],
    profile: ShakeProfile = _PROFILE,
    conditions: Conditions = _CONDITIONS,
) -> Iterator[Grasp]:
    """The same as `simulate_samples`, cut into labelled windows."""
    shaken = _shaken(viscosities_cst, frequencies_hz, seeds, profile, conditions)
    for shakes, viscosity_cst, schedule, seed in zip(
        shaken, viscosities_cst, np.asarray(frequencies_hz), seeds, strict=True
    ):
        windows: list[ShakeWindow] = []
        dropped: list[Dropped] = []
        for samples, frequency_hz in zip(shakes, schedule, strict=True):
            try:
                windows.append(cut_window(samples, frequency_hz, profile))
            except UnusableShake as unusable:
                dropped.append(Dropped(unusable.reason, None))
                if not windows:
                    break
        run_id, setup = f"sim-{viscosity_cst:g}-{seed}", simulated_setup(profile)
        yield Grasp(run_id, float(viscosity_cst), tuple(windows), tuple(dropped), setup)


def _shaken(
    viscosities_cst: Sequence[float],
    frequencies_hz: ArrayLike,
    seeds: Sequence[int],
    profile: ShakeProfile,
    conditions: Conditions,
) -> Iterator[tuple[Samples, ...]]:
    schedules = np.asarray(frequencies_hz, dtype=float)
    size = max(_SHAKES_PER_BATCH // schedules.shape[-1], 1)
    for batch in (slice(first, first + size) for first in range(0, len(seeds), size)):
        grasps = SimulatedGrasps(viscosities_cst[batch], seeds[batch], conditions)
        yield from zip(*(shake(grasps, each, profile) for each in schedules[batch].T), strict=True)
