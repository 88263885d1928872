"""The processor time of each command that needs no ROS, on a small and a large input.

python -m benchmarks.command_times
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import markdown

COMMAND = Path(sys.executable).with_name("active-tactile")
ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def seconds(folder, words, typed=""):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    options = {"cwd": folder, "env": os.environ | ONE_CORE, "capture_output": True, "text": True}
    subprocess.run([COMMAND, *words.split()], input=typed, check=True, **options)
    return spent() - before


def bag_commands(folder, grasps, shakes):
    size = f"{2 * grasps * (1 + shakes)} shakes"
    record = f"record --rig sim --viscosity 7,400 --grasps {grasps} --shakes {shakes} --seed 41"
    yield "`record --rig sim`", size, seconds(folder, f"{record} -o bag")
    yield "`inspect`", size, seconds(folder, "inspect bag")
    yield "`evaluate --report`", size, seconds(folder, "evaluate bag --model sim --report r.html")


def train(folder, rows, outputs):
    rng, groups = np.random.default_rng(41), np.arange(rows) // 10
    state, action = rng.random(groups[-1] + 1)[groups], rng.random(rows)
    signals = [np.sin(3 * state + k) * np.cos(4 * action - k) for k in range(outputs)]
    table = np.column_stack([groups, state, action, *rng.normal(signals, 0.1)])
    header = ",".join(["group", "state", "action", *(f"y{k}" for k in range(outputs))])
    np.savetxt(Path(folder, "table.csv"), table, "%.6g", ",", header=header, comments="")
    words = "train table.csv --state state --action action --group group -o model.npz"
    return "`train` on a table", f"{rows:,} rows of {outputs} outputs", seconds(folder, words)


def teach(folder, steps):
    names = [f"step {number}" for number in range(steps)]
    Path(folder, "task.yaml").write_text(f"steps: {names}")
    lines = [line for stride in (1, 2, 1) for line in (*names[::stride], "end")]
    size = f"3 demonstrations of {steps} steps"
    return "`teach`", size, seconds(folder, "teach task.yaml", "\n".join(lines))


def timings(grasps, shakes, rows, outputs, steps):
    with tempfile.TemporaryDirectory() as folder:
        return [
            *bag_commands(folder, grasps, shakes),
            train(folder, rows, outputs),
            teach(folder, steps),
        ]


def main():
    pairs = zip(timings(1, 9, 120, 3, 8), timings(10, 27, 20_000, 23, 200), strict=True)
    rows = [
        (name, small, f"{small_s:.1f}", large, f"{large_s:.1f}", f"{large_s / small_s:.1f}")
        for (name, small, small_s), (_, large, large_s) in pairs
    ]
    print(markdown.table(["Command", "Small", "Time (s)", "Large", "Time (s)", "Ratio"], rows))


if __name__ == "__main__":
    main()
