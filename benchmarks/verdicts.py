"""How often `evaluate` names a winner, among equal strategies and among unequal ones.

    python -m benchmarks.verdicts

The errors are those of the paper's `gaussian/random` after four shakes in closed loop, which vary
much with the grasp and the seed. A trial draws grasps from a pool, and deals their seeds to two
strategies, which are therefore equal. Halving one's errors makes it the better.
"""

import argparse
from dataclasses import replace

import numpy as np

from active_tactile import meters
from active_tactile.evaluation.comparison import REPEATS, seed_of
from active_tactile.evaluation.evaluation import Evaluation
from active_tactile.evaluation.outcome import Outcome, score_run
from active_tactile.evaluation.simulated import Setting, start
from active_tactile.evaluation.verdict import judge
from active_tactile.probing import Limits
from active_tactile.viscosity.quantities import VISCOSITY
from benchmarks.markdown import table

STEPS, SEEDS, TRIALS = 4, 2 * REPEATS, 200
_SETTING = Setting(Limits(STEPS), fill=0.5, method="gaussian", policy="random")


def pool_of(grasps: int, seed: int) -> Outcome:
    model, runs = meters.open_model("paper"), []
    for number, repeat in np.ndindex(grasps, SEEDS):
        viscosity_cst, grasp = _SETTING.grasp(seed_of(seed, number))
        loop, rig = start(model, _SETTING, grasp, seed_of(seed, number, repeat + 1))
        runs.append(score_run(loop, rig, [VISCOSITY], np.log10([viscosity_cst]), STEPS))
    return Outcome.pool(runs)


def winner(pool: Outcome, count: int, share: float, rng: np.random.Generator) -> str:
    """The strategy that is called best, if one is. `b` has this share of the squared error."""
    grasps = rng.integers(pool.specimens // SEEDS, size=(count, 1))
    runs = grasps * SEEDS + rng.permuted(np.tile(np.arange(SEEDS), (count, 1)), axis=1)
    a, b = (replace(pool.among(half.ravel()), repeats=REPEATS) for half in np.hsplit(runs, 2))
    truth = b.states[:, None]
    b = replace(b, means=truth + np.sqrt(share) * (b.means - truth))
    verdict = judge(Evaluation((VISCOSITY,), range(count), {"joint/a": a, "joint/b": b}, ""))
    return "" if verdict.rivals else verdict.best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pool", type=int, default=120, help="grasps")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    pool, rng = pool_of(arguments.pool, arguments.seed), np.random.default_rng(arguments.seed)
    rows = []
    for count in (6, 12, 20, 30, 40, 60, 100):
        equal = sum(bool(winner(pool, count, 1, rng)) for _ in range(TRIALS))
        named = [winner(pool, count, 0.5, rng) for _ in range(TRIALS)]
        rows.append([count, equal, named.count("joint/b"), named.count("joint/a")])
    header = ["Grasps", "Equal: one is named", "Half the error: it is named", "The worse is named"]
    print(f"Of {TRIALS} trials:\n\n{table(header, rows)}")


if __name__ == "__main__":
    main()
