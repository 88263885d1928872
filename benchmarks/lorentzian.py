"""`FormulaModel` beside optbayesexpt, on the problem of its demo `sequentialLorentzian.py`.

    PYTHONPATH=CHECKOUT python -m benchmarks.lorentzian [--runs 200]

CHECKOUT is a copy of https://github.com/usnistgov/optbayesexpt. Both tools get the same formula,
prior, noise level, 200 candidates, true values and noise draws, and take turns in one process.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np

from active_tactile.evaluation.outcome import standard_error
from active_tactile.inference import Estimator, FormulaModel
from benchmarks.markdown import table, with_error

STATES = {"centre": (2, 4), "amplitude": (-2000, -400), "background": (44_000, 56_000)}
BACKGROUND = (50_000, 1000)  # A Gaussian; the other two are uniform.
CANDIDATES, WIDTH, NOISE, STEPS = np.linspace(1.5, 4.5, 200), 0.1, 500.0, 500


def lorentzian(x, centre, amplitude, background):
    return background + amplitude / (((x - centre) / WIDTH) ** 2 + 1)


def draw(rng, count):
    uniform = [rng.uniform(*STATES[name], count) for name in ("centre", "amplitude")]
    return np.array([*uniform, rng.normal(*BACKGROUND, count)])


def ours(measure, seed, noise=NOISE):
    model = FormulaModel(lambda s, x: lorentzian(x[0], *s.T), STATES, {"x": (1.5, 4.5)}, noise)
    # Deviations far wider than their ranges make the first two uniform.
    prior = (3, -1200, BACKGROUND[0]), (1e3, 1e6, BACKGROUND[1])
    estimator = Estimator(model, seed=seed, prior=prior)
    for step in range(STEPS):
        x = estimator.next_action(CANDIDATES)
        estimator.update(x, measure(step, x[0]))
    belief = estimator.belief
    return belief.mean, belief.interval(), belief.outside_model


def theirs(measure, seed, particles=50_000, optimal=False):
    """The defaults are the demo's."""
    import numba  # noqa: F401  (without it optbayesexpt would quietly run slower)
    from optbayesexpt import OptBayesExpt

    rng = np.random.default_rng([seed, 1])
    design = OptBayesExpt(
        lambda x, s, _: lorentzian(x[0], *s), (CANDIDATES,), draw(rng, particles), (), scale=False
    )
    design.rng = rng
    for step in range(STEPS):
        x = design.opt_setting() if optimal else design.good_setting(pickiness=19)
        design.pdf_update((x, measure(step, x[0]), NOISE))
    return design.mean(), np.quantile(design.randdraw(4000), [0.025, 0.975], axis=1).T, False


TOOLS = {
    "`FormulaModel`": ours,
    "optbayesexpt, as in its demo": theirs,
    "optbayesexpt, `opt_setting`": partial(theirs, optimal=True),
    "optbayesexpt, `opt_setting`, 5,000 particles": partial(theirs, particles=5000, optimal=True),
    "`FormulaModel`, not told the noise": partial(ours, noise=None),
}


def run(tool, seed):
    """Squared errors in units of the prior's variance (3), intervals that hold (3), flag, time."""
    rng = np.random.default_rng(seed)
    truth, noise = draw(rng, 1)[:, 0], rng.normal(0, NOISE, STEPS)
    start = time.process_time()
    mean, ends, flagged = tool(lambda step, x: lorentzian(x, *truth) + noise[step], seed)
    seconds = time.process_time() - start
    variances = np.array([2**2 / 12, 1600**2 / 12, BACKGROUND[1] ** 2])
    held = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
    return [*(mean - truth) ** 2 / variances, *held, flagged, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=100_000, help="development used lower ones")
    parser.add_argument("--rows", type=int, default=len(TOOLS), help="run only the first few")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", r"\s*Particle filter rejected")
    tools = dict(list(TOOLS.items())[: arguments.rows])
    seeds = range(arguments.seed - 1, arguments.seed + arguments.runs)
    # The first run is dropped, as numba compiles in it.
    results = np.array([[run(tool, seed) for tool in tools.values()] for seed in seeds])[1:]
    rows, totals = [], results[..., :3].sum(axis=2)
    for name, own, total in zip(tools, results.swapaxes(0, 1), totals.T, strict=True):
        gaps = total - totals[:, 0]
        rows.append(
            [
                name,
                *(with_error(e.mean(), standard_error(e)) for e in own[:, :3].T),
                f"{gaps.mean():+.4f} ± {standard_error(gaps):.4f}",
                " / ".join(f"{100 * held:.1f}" for held in own[:, 3:6].mean(axis=0)),
                f"{own[:, 6].mean():.1%}",
                f"{own[:, 7].mean():.2f}",
            ]
        )
    header = ["Tool", *STATES, "Their sum, less ours", "Held, %", "Flagged", "Seconds a run"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
