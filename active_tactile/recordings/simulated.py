"""Recording a simulator straight into a bag, on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, cpu_count, delayed

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings.encoding import encode_grasp
from active_tactile.recordings.writing import BagWriter, Entry, refuse_existing
from active_tactile.simulation.recording import recording_schedule

_PROFILE = ShakeProfile()
_PERIOD_NS = round(_PROFILE.period_s * 1e9)
# As if the bottle were changed. It also tells grasps apart in a copy that has only the sensors.
_BETWEEN_GRASPS_NS = 30 * 10**9
# Each rig's module, and the shakes that a worker takes at once. The built-in simulator is far
# faster in batches; Gazebo runs one grasp at a time.
_RIGS = {
    "sim": ("active_tactile.simulation.recording", 100),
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
    size = max(_RIGS[rig][1] // (1 + shakes), 1)
    tasks = [delayed(_simulate)(rig, plan[at : at + size]) for at in range(0, len(plan), size)]
    jobs = min(cpu_count(), len(tasks))

    with Parallel(jobs) as parallel:
        progress(0, len(tasks))
        batches = parallel(tasks[:jobs])  # What the simulator refuses leaves no empty bag behind.
        # A thread writes while the next round is simulated, and Ctrl-C cannot break into it.
        with BagWriter(path) as bag, ThreadPoolExecutor(1) as writer:
            for done in range(jobs, len(tasks) + jobs, jobs):
                written = writer.map(bag.write_grasp, chain.from_iterable(batches))
                progress(min(done, len(tasks)), len(tasks))
                batches = parallel(tasks[done : done + jobs])
                list(written)  # Raises what the writer met.


def _simulate(rig: str, plan: list[_Planned]) -> list[list[Entry]]:
    simulator = import_module(_RIGS[rig][0])
    setup = simulator.simulated_setup(_PROFILE)
    viscosities_cst, schedules_hz, seeds, _ = zip(*plan, strict=True)
    simulated = simulator.simulate_samples(viscosities_cst, np.array(schedules_hz), seeds)
    starts_ns = [step * _PERIOD_NS for step in range(len(schedules_hz[0]))]
    return [
        encode_grasp(f"{rig}-{seed:08x}", cst, schedule_hz, starts_ns, samples, setup, offset_ns)
        for (cst, schedule_hz, seed, offset_ns), samples in zip(plan, simulated, strict=True)
    ]
