"""Dry-run goals on a busy computer: each should be right, or end naming the load.

    PYTHONPATH=test python -m benchmarks.busy_computer

It takes under four minutes, by running several dry runs side by side. They add to the load, so
`--stacks 1 --minutes 20` is the gentler trial.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from active_tactile.hardware.load import OVERLOADED
from benchmarks.markdown import table
from commands import start, wait_until_ready
from launching import launched

LIQUIDS_CST = (130, 30, 500, 8)
VERDICTS = ("Right", "Flagged", "Missed", "Ended naming the load", "Ended otherwise", "Out of time")
# It ends by itself if this benchmark is killed.
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**5))"


@contextmanager
def busy(count):
    processes = [subprocess.Popen([sys.executable, "-S", "-c", SPIN]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def goal(namespace, truth_cst, seconds, deadline):
    """The verdict on one goal, sent as a user would send it."""
    process = start("estimate", "--json", "--namespace", namespace, "--seconds", str(seconds))
    try:
        output, errors = process.communicate(timeout=deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        process.terminate()
        process.communicate()
        return "Out of time"
    if process.returncode:
        print(f"{namespace}: {errors.strip()}", file=sys.stderr)
        return "Ended naming the load" if OVERLOADED in errors else "Ended otherwise"
    result = json.loads(output)
    low_cst, high_cst = result["interval_cst"]
    print(f"{namespace}: {low_cst:.3g} to {high_cst:.3g} for {truth_cst} cSt", file=sys.stderr)
    if result["outside_model"]:
        return "Flagged"
    return "Right" if low_cst <= truth_cst <= high_cst else "Missed"


def trial(stacks, goals, seconds, deadline):
    turns = iter(range(goals))

    def work(namespace):
        in_time = (turn for turn in turns if time.monotonic() + seconds < deadline)
        return [goal(namespace, stacks[namespace], seconds, deadline) for _ in in_time]

    with ThreadPoolExecutor(len(stacks)) as pool:
        return Counter(verdict for verdicts in pool.map(work, stacks) for verdict in verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--busy", type=int, nargs="+", default=[4, 30], help="busy processes")
    parser.add_argument("--goals", type=int, default=20, help="at each load, if time allows")
    parser.add_argument("--seconds", type=float, default=10, help="of robot time for a goal")
    parser.add_argument("--stacks", type=int, default=3, choices=range(1, len(LIQUIDS_CST) + 1))
    parser.add_argument("--minutes", type=float, default=3.8, help="for the whole trial")
    options = parser.parse_args()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    end = time.monotonic() + 60 * options.minutes
    stacks = {f"busy_{os.getpid()}_{cst}": cst for cst in LIQUIDS_CST[: options.stacks]}
    rows = []
    with ExitStack() as running:
        for namespace, cst in stacks.items():
            arguments = {"dry_run": True, "namespace": namespace, "viscosity": cst}
            running.enter_context(launched("robot.launch.xml", quiet=True, **arguments))
            wait_until_ready(namespace)
        for index, count in enumerate(options.busy):
            # A light load is where goals finish, so it gets most of the time.
            share = 1 if index == len(options.busy) - 1 else 0.7
            deadline = time.monotonic() + share * (end - time.monotonic())
            with busy(count):
                verdicts = trial(stacks, options.goals, options.seconds, deadline)
            rows.append([count, verdicts.total(), *(verdicts[name] for name in VERDICTS)])
    print(f"{options.stacks} dry runs at once on {len(os.sched_getaffinity(0))} cores.\n")
    print(table(["Busy processes", "Goals", *VERDICTS], rows))


if __name__ == "__main__":
    main()
