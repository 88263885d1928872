"""Recording a simulator straight into a bag, on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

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
_GRASPS_PER_WORKER = 2  # in one batch, which is held in memory
# Each rig's module, and the number of shakes below which starting workers costs more than it saves.
_RIGS = {
    "sim": ("active_tactile.simulation.recording", 40),
    "gazebo": ("active_tactile.simulation.gazebo.recording", 1),
}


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
    plan = [(cst, number) for number in range(grasps) for cst in viscosities_cst]
    spacing_ns = (1 + shakes) * _PERIOD_NS + _BETWEEN_GRASPS_NS
    jobs = min(cpu_count(), len(plan)) if len(plan) * (1 + shakes) > _RIGS[rig][1] else 1
    tasks = [
        delayed(_simulate)(rig, cst, number, shakes, seed, _BETWEEN_GRASPS_NS + index * spacing_ns)
        for index, (cst, number) in enumerate(plan)
    ]
    size = jobs * _GRASPS_PER_WORKER
    with Parallel(jobs) as parallel:
        progress(0, len(plan))
        batch = parallel(tasks[:size])  # What the simulator refuses leaves no empty bag behind.
        # A thread writes while the next batch is simulated, and Ctrl-C cannot break into it.
        with BagWriter(path) as bag, ThreadPoolExecutor(1) as writer:
            for done in range(size, len(plan) + size, size):
                written = writer.map(bag.write_grasp, batch)
                progress(min(done, len(plan)), len(plan))
                batch = parallel(tasks[done : done + size])
                list(written)  # Raises what the writer met.


def _simulate(
    rig: str, cst: float, number: int, shakes: int, seed: int, offset_ns: int
) -> list[Entry]:
    simulator = import_module(_RIGS[rig][0])
    # Other seeds and other liquids give other grasps, and so other run ids.
    rng = np.random.default_rng([seed, int(np.float64(cst).view(np.uint64)), number])
    grasp_seed = int(rng.integers(2**32))
    frequencies_hz = recording_schedule(shakes, rng)
    (samples,) = simulator.simulate_samples([cst], frequencies_hz[None], [grasp_seed])
    starts_ns = [step * _PERIOD_NS for step in range(1 + shakes)]
    setup = simulator.simulated_setup(_PROFILE)
    run_id = f"{rig}-{grasp_seed:08x}"
    return encode_grasp(run_id, cst, frequencies_hz.tolist(), starts_ns, samples, setup, offset_ns)
