"""`active-tactile demo`: the nodes of a simulator's launch file, in one process."""

import argparse
import os
from pathlib import Path

from active_tactile import meters, setups
from active_tactile.cli.arguments import number, viscosity_cst
from active_tactile.cli.goal_options import (
    add_container_options,
    add_goal_options,
    add_model_options,
    send_goal,
)
from active_tactile.errors import InputError
from active_tactile.inference import Model
from active_tactile.probing import Limits
from active_tactile.probing.goal import Goal
from active_tactile.resources import model_name, share_path
from active_tactile.simulation.conditions import FILL_LIMITS
from active_tactile.simulation.liquid import Bottle
from active_tactile.viscosity.containers import ANY_UPRIGHT, Container, parse_container
from active_tactile.viscosity.known import vouched_for

_START_S = 120.0  # Gazebo's first start on a slow computer.
_AS_A_REAL_ARM = {"max_acceleration_rad_s2": 1.9}  # What a real rig's ceiling allows by default.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual, (low, high) = Bottle(), FILL_LIMITS
    parser.add_argument(
        "--viscosity",
        type=viscosity_cst,
        default=30.0,
        metavar="CST",
        help="of the liquid (default: 30)",
    )
    parser.add_argument(
        "--fill",
        type=number(lambda fill: low <= fill <= high, f"a share from {low} to {high}, such as 0.4"),
        default=usual.fill,
        metavar="SHARE",
        help=f"of the container; the estimator is not told (default: {usual.fill})",
    )
    parser.add_argument(
        "--contents",
        choices=("liquid", "solid", "empty"),
        default="liquid",
        help="(default: liquid)",
    )
    add_container_options(parser.add_argument, "to tare, hold at a wrist and measure with no model")
    parser.add_argument(
        "--bottle",
        default=str(usual),
        metavar="LxW",
        help=f"without a container: a lying one, of which the model is not told (default: {usual})",
    )
    parser.add_argument("--rig", choices=("sim", "gazebo"), default="sim", help="(default: sim)")
    parser.add_argument("--sensor", choices=("sdh", "wrist"), help="(default: the model's)")
    add_model_options(parser.add_argument, "the rig's shipped one")
    parser.set_defaults(method="joint", seed=0)
    parser.add_argument(
        "--policy", default="active", help="active (default), random, or your own: module:function"
    )
    parser.add_argument(
        "--record", type=Path, metavar="BAG", help="a new folder for a bag of the run"
    )
    add_goal_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from active_tactile.cli.narration import Narration
    from active_tactile.nodes.action_selector import ActionSelector
    from active_tactile.nodes.arm_shaker import ArmShaker
    from active_tactile.nodes.belief_estimator import BeliefEstimator
    from active_tactile.nodes.clients.goal import GoalClient
    from active_tactile.nodes.clients.stack import ISOLATION, open_stack
    from active_tactile.nodes.preprocessor import Preprocessor
    from active_tactile.viscosity.results import sentence

    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    bottle = str(Bottle.parse(arguments.bottle))
    held, told = parse_container(arguments.container or bottle), ""
    if arguments.container and not arguments.model:
        told = held.name if held.kind == "lying" else ANY_UPRIGHT
    name = "none" if told else model_name(arguments.model, arguments.method, arguments.rig)
    launched = {"model": name, "features": arguments.features}
    model = meters.open_container(told) if told else meters.open_model(name, arguments.features)
    sensor = _checked_sensor(model, arguments)
    files = [share_path(f"config/{arguments.rig}.yaml"), share_path("config/arms/sim.yaml")]
    files += [share_path("config/sensors/wrist.yaml")] if sensor == "wrist" else []
    truth = {key: getattr(arguments, key) for key in ("fill", "contents", "empty_g")}
    truth |= {"viscosity_cst": arguments.viscosity}
    truth |= {"container": held.name} if arguments.container else {"bottle": bottle}
    narration = Narration(arguments.json)
    # The nodes' own logs would only repeat what the narration and the error line say.
    with open_stack(f"demo_{os.getpid()}", files, ISOLATION, log_level="fatal") as stack:
        stack.add(Preprocessor, **launched)
        stack.add(BeliefEstimator, **launched, method=arguments.method, seed=arguments.seed)
        recorded = bool(arguments.record)
        stack.add(ActionSelector, **launched, policy=arguments.policy, recorded=recorded)
        stack.add(ArmShaker, **(_AS_A_REAL_ARM if told else {}))
        stack.add(_rig(arguments.rig), **truth, seed=arguments.seed, speed=50.0)
        if arguments.record:
            from active_tactile.nodes.recorder import Recorder

            stack.add(Recorder, bag=str(arguments.record))
        client = stack.add(GoalClient)
        client.wait_until_ready(stack, _START_S)
        if arguments.container and sensor == "wrist":
            narration.say(sentence(client.tare(stack)))
        narration.begin(_heading(held, told, arguments))
        result = send_goal(client, stack, arguments, told, narration)
    narration.result(*result)


def _heading(held: Container, told: str, arguments: argparse.Namespace) -> str:
    size = held.name.removeprefix("lying:")
    what = f"container, {held.name}" if arguments.container else f"bottle of {size} cm"
    inside = f"{arguments.viscosity:g} cSt" if arguments.contents == "liquid" else "a solid"
    inside = (
        "empty" if arguments.contents == "empty" else f"{100 * arguments.fill:g}% full of {inside}"
    )
    knows = " The estimator is told only that it stands." * (told == ANY_UPRIGHT)
    return f"Shaking a simulated {what}, {inside}.{knows}"


def _checked_sensor(model: Model, arguments: argparse.Namespace) -> str:
    """The stack would refuse all this too, but only once the recorder had taken the bag's name."""
    trained_with = model.metadata.get("setup", {})
    wrist = "sensor" in trained_with or (arguments.container and "rig" not in trained_with)
    sensor = arguments.sensor or ("wrist" if wrist else "sdh")
    setup = {"rig": arguments.rig, "sensor": "wrench" if sensor == "wrist" else sensor}
    if reason := setups.mismatch(trained_with, trained_with | setup):
        raise InputError(reason)
    known = vouched_for(arguments.known_fill, arguments.empty_g)
    limits = Limits(seconds=arguments.seconds)
    loop = meters.open_loop(model, limits, arguments.method, arguments.policy, known=known)
    assert loop.meter
    Goal(loop, loop.meter.space)
    return sensor


def _rig(name: str) -> type:
    if name == "gazebo":
        from active_tactile.nodes.gazebo_rig import GazeboRig

        return GazeboRig
    from active_tactile.nodes.sim_rig import SimRig

    return SimRig
