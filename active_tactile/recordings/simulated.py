"""Recording a simulator straight into a bag."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import chain, product
from pathlib import Path
from threading import Event
from typing import NamedTuple

from active_tactile.errors import InputError
from active_tactile.features.grasp import Labels
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.recordings.encoding import encode_grasp
from active_tactile.recordings.plan import Plan
from active_tactile.recordings.writing import BagWriter, refuse_existing
from active_tactile.simulation.conditions import Conditions, true_labels
from active_tactile.simulation.gazebo.grasp import GazeboGrasp
from active_tactile.simulation.recording import simulated_setup
from active_tactile.simulation.rig import CEILING, Samples, SimulatedGrasp, check_viscosity
from active_tactile.viscosity.quantities import FILL, VISCOSITY

_USUAL, _CONDITIONS = ShakeProfile(), Conditions()
# As if the bottle were changed. It also tells grasps apart in a copy that has only the sensors.
_BETWEEN_GRASPS_NS = 30 * 10**9
_MOST_SERVERS = 8


class _Planned(NamedTuple):
    labels: Labels
    conditions: Conditions
    shakes: list[Shake]
    seed: int


def record_simulated(
    path: str | Path,
    rig: str,
    plan: Plan,
    conditions: Conditions = _CONDITIONS,
    progress: Callable[[int, int], None] = lambda done, total: None,
    container: str = "",
) -> int:
    """Record the plan, and return the number of shakes.

    The specimens take turns, so a recording that is interrupted still covers all of them.
    `container` is the name that each grasp's goal would have given.
    """
    refuse_existing(path)
    turns = product(range(plan.grasps), plan.specimens)
    grasps = [_plan_grasp(plan, specimen, number, conditions) for number, specimen in turns]
    setup = simulated_setup(rig=rig, sensor=conditions.sensor)
    progress(0, len(grasps))
    stop, offset_ns = Event(), 0
    # Threads and not processes, which would outlive a kill. Gazebo's servers do its work.
    threads = min(len(os.sched_getaffinity(0)), _MOST_SERVERS) if rig == "gazebo" else 1
    with ThreadPoolExecutor(threads) as pool:
        try:
            simulated = _ahead(pool, threads, lambda each: _simulate(rig, each, stop), grasps)
            first = next(simulated)  # What the simulator refuses leaves no empty bag behind.
            with BagWriter(path) as bag:
                for done, (grasp, samples) in enumerate(chain([first], simulated), start=1):
                    offset_ns += _BETWEEN_GRASPS_NS
                    name = f"{rig}-{grasp.seed:08x}"
                    recorded = name, grasp.labels, grasp.shakes, samples, setup
                    bag.write_grasp(encode_grasp(*recorded, offset_ns, container))
                    offset_ns += int(samples.joint_stamps_ns[-1])
                    progress(done, len(grasps))
        finally:
            stop.set()
    return sum(len(grasp.shakes) for grasp in grasps)


def _plan_grasp(plan: Plan, specimen: Labels, number: int, conditions: Conditions) -> _Planned:
    if VISCOSITY.name not in specimen:
        raise InputError("a simulator needs to know its liquid: add --viscosity")
    check_viscosity(viscosity_cst := float(specimen[VISCOSITY.name]))
    conditions = conditions.filled(float(specimen.get(FILL.name, conditions.bottle.fill)))
    shakes = plan.schedule(specimen, number, CEILING, _USUAL)
    seed = int(plan.rng(specimen, number).spawn(1)[0].integers(2**32))
    return _Planned(
        {**true_labels(viscosity_cst, conditions), **specimen}, conditions, shakes, seed
    )


def _simulate(rig: str, planned: _Planned, stop: Event) -> tuple[_Planned, Samples]:
    arguments = (float(planned.labels[VISCOSITY.name]), planned.seed, planned.conditions)
    held = GazeboGrasp(*arguments) if rig == "gazebo" else nullcontext(SimulatedGrasp(*arguments))
    with held as grasp:
        pieces = [grasp.shake(shake) for shake in planned.shakes if not stop.is_set()]
    return planned, Samples.joined(pieces)


def _ahead(
    pool: ThreadPoolExecutor,
    count: int,
    work: Callable[[_Planned], tuple[_Planned, Samples]],
    grasps: list[_Planned],
) -> Iterator[tuple[_Planned, Samples]]:
    """`pool.map`, but only `count` ahead of the reader, so that the samples do not pile up."""
    running = [pool.submit(work, grasp) for grasp in grasps[:count]]
    for grasp in grasps[count:]:
        running.append(pool.submit(work, grasp))
        yield running.pop(0).result()
    yield from (each.result() for each in running)
