"""`active-tactile replay`: a bag through the real nodes."""

import argparse
import json
import os
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from active_tactile.cli.arguments import number
from active_tactile.cli.as_recorded import AsRecorded
from active_tactile.cli.bag_options import add_bag_options, note, read_options
from active_tactile.cli.goal_options import (
    add_container_options,
    add_features_option,
    add_known_fill_option,
)
from active_tactile.cli.progress import progress_bar
from active_tactile.errors import InputError
from active_tactile.inference import METHODS
from active_tactile.recordings.bag_recording import BagRecording
from active_tactile.recordings.labels import in_words
from active_tactile.recordings.reading import check_corrections, open_bag
from active_tactile.resources import model_name
from active_tactile.viscosity.results import findings, notes, summary, warnings
from active_tactile.wording import counted, printable

if TYPE_CHECKING:
    from active_tactile.nodes.player import Replayed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", metavar="BAG", help="a rosbag2 folder or file, or a ROS 1 bag")
    add("--rate", type=_rate, default=0.0, help="times real time (default: unlimited)")
    add("--model", help="a file, `sim`, `gazebo` or `paper` (default: as recorded)")
    add_features_option(add)
    add("--method", choices=METHODS, help="(default: as recorded)")
    add_container_options(add, "in place of the recorded one")
    add_known_fill_option(add)
    add("--namespace", help="where to run the nodes (default: a namespace of its own)")
    add("--json", action="store_true", help="print JSON alone")
    add_bag_options(parser)
    parser.set_defaults(seed=None)


def run(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    with open_bag(arguments.bag, options) as recording:
        recording.require_sensors()
        results = _replay(recording, arguments)
        check_corrections(options, [recording])
        problems = recording.problems()
    estimates = [result for result in results if result.belief]
    if not estimates:
        reasons = [reason for result in results for reason in result.dropped][:1] + problems
        why = printable("; ".join(reasons)) or "it holds no shake"
        raise InputError(
            f"{arguments.bag} gives no estimate: {why}. `active-tactile inspect` shows more"
        )
    for problem in problems:
        note(problem)
    if arguments.json:
        runs = [_as_json(result) for result in results]
        print(json.dumps({**_as_json(estimates[-1]), "runs": runs, "problems": problems}))
    else:
        for result in results:
            _show(result)


def _replay(recording: BagRecording, arguments: argparse.Namespace) -> list["Replayed"]:
    from active_tactile.nodes.belief_estimator import BeliefEstimator
    from active_tactile.nodes.clients.stack import ISOLATION, open_stack
    from active_tactile.nodes.player import Player
    from active_tactile.nodes.preprocessor import Preprocessor

    live = AsRecorded.of(recording, arguments)
    model = live.model or model_name("", live.method)
    # A bad file, or a value that it cannot take, is refused before any node starts.
    opened = replace(live, model=model)
    for run_id in live.goals or [""]:
        opened.open_meter(run_id)
    shake = {**asdict(recording.profile), "rocking_joint": recording.joint}

    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    results: list[Replayed] = []
    namespace = arguments.namespace or f"replay_{os.getpid()}"
    with (
        open_stack(namespace, remappings=ISOLATION, log_level="fatal") as stack,
        progress_bar("Replaying") as progress,
    ):
        common = {"model": model, "features": arguments.features, "use_sim_time": True}
        stack.add(Preprocessor, **common, **shake)
        stack.add(BeliefEstimator, **common, method=live.method, seed=live.seed)
        make_player = partial(
            Player, recording, on_grasp=results.append, progress=progress, goal_of=opened.goal_of
        )
        doubted = "" if live.model else model
        player = stack.add(make_player, model=doubted, rate=arguments.rate, **shake)
        stack.spin_until(lambda: player.finished)
    return results


def _as_json(result: "Replayed") -> dict[str, Any]:
    from active_tactile.nodes.interfaces.beliefs import measurement_of

    belief = result.belief
    return {
        "run_id": result.grasp.run_id,
        **(
            summary(measurement_of(belief), belief.container) if belief else {"viscosity_cst": None}
        ),
        "dropped": result.dropped,
        "label_cst": result.grasp.labels.get("viscosity_cst"),
        "labels": result.grasp.labels,
        "live_estimate_cst": result.grasp.live_estimate_cst,
    }


def _show(result: "Replayed") -> None:
    from active_tactile.nodes.interfaces.beliefs import measurement_of

    grasp, belief = result.grasp, result.belief
    phrases, remarks = ["no estimate"], []
    if belief:
        reading = measurement_of(belief).reading
        phrases = [f"{', '.join(findings(reading))} from {counted(len(belief.shakes), 'shake')}"]
        remarks = [*(f"not to be trusted: {cause}" for cause in warnings(reading)), *notes(reading)]
    phrases += [f"live {grasp.live_estimate_cst:.4g} cSt"] if grasp.live_estimate_cst else []
    phrases += [f"label {in_words(grasp.labels)}"] if grasp.labels else []
    print(printable(f"{grasp.run_id}: {'; '.join(phrases)}"))
    for remark in remarks:
        print(printable(f"  {remark}"))
    for reason in dict.fromkeys(result.dropped):
        print(printable(f"  {result.dropped.count(reason)} dropped: {reason}"))


def _rate(text: str) -> float:
    """The player takes 0 for no limit."""
    if text.lower() in ("unlimited", "max", "inf"):
        return 0.0
    rate = number(lambda rate: rate >= 0, "a positive number or `unlimited`")(text)
    return 0.0 if rate > 1e6 else rate
