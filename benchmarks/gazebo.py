"""Closed-loop accuracy in Gazebo: each run is `active-tactile demo --rig gazebo`, nodes and all.

`make gazebo-bench` runs it, with a model of the paper's pipeline from the shipped model's bag.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from active_tactile.evaluation.outcome import standard_error
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.inference import load_model
from active_tactile.resources import model_path
from benchmarks.markdown import table, with_error

RANGE_CST = (1, 1300)
HEADER = ["Model, method, policy", "Squared error", "Hold the truth", "Flagged"]
HEADER += ["Missed, not flagged", "Failed", "× real time"]


def run_demo(program: Path, viscosity_cst: float, seed: int, options: list[str]) -> dict | None:
    """The demo's result and its speed, start-up included, or None if the goal failed."""
    command = [program, "demo", "--rig", "gazebo", "--json", *options]
    command += ["--viscosity", repr(viscosity_cst), "--seed", str(seed)]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(f"{viscosity_cst:.4g} cSt, {options}:", done.stdout or done.stderr, file=sys.stderr)
    if done.returncode:
        return None
    result = json.loads(done.stdout)
    simulated_s = len(result["shakes"]) * ShakeProfile().period_s
    return result | {"truth": viscosity_cst, "speed": simulated_s / (time.monotonic() - started)}


def summarise(results: list[dict | None]) -> list[object]:
    finished = [result for result in results if result]
    truth, estimate, interval, flagged, speed = (
        np.array([result[key] for result in finished])
        for key in ("truth", "viscosity_cst", "interval_cst", "outside_model", "speed")
    )
    errors = np.log10(estimate / truth) ** 2
    held = (interval[:, 0] <= truth) & (truth <= interval[:, 1])
    return [
        with_error(errors.mean(), standard_error(errors)),
        f"{held.sum()} of {len(results)}",
        flagged.sum(),
        (~held & ~flagged).sum(),
        len(results) - len(finished),
        f"{np.median(speed):.1f}",
    ]


def relabelled(folder: str) -> str:
    """The built-in simulator's model without its set-up, which makes the stack refuse it here."""
    model, path = load_model(model_path("sim")), f"{folder}/sim.npz"
    replace(model, metadata=model.metadata | {"setup": {}}).save(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grasps", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--paper-model", help="from `train --preset paper` on Gazebo recordings")
    parser.add_argument("--program", type=Path, default=Path(".gazebo/bin/active-tactile"))
    parser.add_argument("--only", default="", help="run the rows whose name holds this")
    arguments = parser.parse_args()

    # One liquid from each of equal slices of the logarithmic range.
    rng = np.random.default_rng(arguments.seed)
    shares = (np.arange(arguments.grasps) + rng.random(arguments.grasps)) / arguments.grasps
    liquids = (RANGE_CST[0] * (RANGE_CST[1] / RANGE_CST[0]) ** shares).tolist()

    with tempfile.TemporaryDirectory() as folder:
        variants = {
            "Gazebo's, joint, active": [],
            "Gazebo's, joint, random": ["--policy", "random"],
            "Built-in simulator's, joint, active": ["--model", relabelled(folder)],
        }
        if arguments.paper_model:
            paper = ["--model", arguments.paper_model, "--method", "gaussian"]
            variants["Paper's pipeline, gaussian, active"] = paper
        rows = []
        for name, options in variants.items():
            if arguments.only in name:
                runs = enumerate(liquids, arguments.seed)
                results = [run_demo(arguments.program, cst, seed, options) for seed, cst in runs]
                rows.append([name, *summarise(results)])
    print(table(HEADER, rows))


if __name__ == "__main__":
    main()
