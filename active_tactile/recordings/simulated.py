"""Recording a simulator straight into a bag, on all cores."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, cpu_count, delayed

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings.encoding import encode_grasp
from active_tactile.recordings.writing import BagWriter, refuse_existing
from active_tactile.simulation.recording import recording_schedule
from active_tactile.simulation.rig import Samples

_PROFILE = ShakeProfile()
_PERIOD_NS = round(_PROFILE.period_s * 1e9)
# As if the bottle were changed. It also tells grasps apart in a copy that has only the sensors.
_BETWEEN_GRASPS_NS = 30 * 10**9
# Each rig's module, and the most shakes that a worker takes at once. The built-in simulator is far
# faster in batches; Gazebo runs one grasp at a time.
_RIGS = {
    "sim": ("active_tactile.simulation.recording", 300),
    "gazebo": ("active_tactile.simulation.gazebo.recording", 1),
}


class _Planned(NamedTuple):
    viscosity_cst: float
    frequencies_hz: list[float]
    seed: int
    offset_ns: int


def record_simulated(
    path: str | Path,
    rig: str,
    viscosities_cst: Sequence[float],
    grasps: int,
    shakes: int,
    seed: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Record `grasps` of each liquid, each with the opening shake and `shakes` more.

    The liquids take turns, so a recording that is interrupted still covers all of them.
    """
    refuse_existing(path)
    if rig == "gazebo":
        import_module("active_tactile.simulation.gazebo.processes").require_gazebo()
    spacing_ns = (1 + shakes) * _PERIOD_NS + _BETWEEN_GRASPS_NS
    plan: list[_Planned] = []
    for number, cst in product(range(grasps), viscosities_cst):
        # Other seeds and other liquids give other grasps, and so other run ids.
        rng = np.random.default_rng([seed, int(np.float64(cst).view(np.uint64)), number])
        grasp_seed, offset_ns = (
            int(rng.integers(2**32)),
            _BETWEEN_GRASPS_NS + len(plan) * spacing_ns,
        )
        plan.append(_Planned(cst, recording_schedule(shakes, rng).tolist(), grasp_seed, offset_ns))
    rounds = math.ceil(len(plan) / cpu_count() / max(_RIGS[rig][1] // (1 + shakes), 1))
    size = math.ceil(len(plan) / cpu_count() / rounds)  # Every core has work in every round.
    tasks = [delayed(_simulate)(rig, plan[at : at + size]) for at in range(0, len(plan), size)]
    jobs = min(cpu_count(), len(tasks))

    with Parallel(jobs) as parallel:
        progress(0, len(tasks))
        batches = parallel(tasks[:jobs])  # What the simulator refuses leaves no empty bag behind.
        # A thread writes while the next round is simulated, and Ctrl-C cannot break into it.
        with BagWriter(path) as bag, ThreadPoolExecutor(1) as writer:
            for done in range(jobs, len(tasks) + jobs, jobs):
                written = writer.map(partial(_write, bag, rig), chain.from_iterable(batches))
                progress(min(done, len(tasks)), len(tasks))
                batches = parallel(tasks[done : done + jobs])
                list(written)  # Raises what the writer met.


def _simulate(rig: str, plan: list[_Planned]) -> list[tuple[_Planned, Samples]]:
    viscosities_cst, schedules_hz, seeds, _ = zip(*plan, strict=True)
    simulate = import_module(_RIGS[rig][0]).simulate_samples
    return list(zip(plan, simulate(viscosities_cst, np.array(schedules_hz), seeds), strict=True))


def _write(bag: BagWriter, rig: str, simulated: tuple[_Planned, Samples]) -> None:
    (cst, schedule_hz, seed, offset_ns), samples = simulated
    setup = import_module(_RIGS[rig][0]).simulated_setup(_PROFILE)
    starts_ns = [step * _PERIOD_NS for step in range(len(schedule_hz))]
    bag.write_grasp(
        encode_grasp(f"{rig}-{seed:08x}", cst, schedule_hz, starts_ns, samples, setup, offset_ns)
    )
