"""The run's own Levenberg-Marquardt against scipy's `least_squares`, on the same simulated fits.

python -m benchmarks.viscosity_solver

scipy gets the same start, Jacobian, prior and bounds, and the noise that our fit ended with. So it
is spared estimating the noise, which would take it several passes.
"""

import time

import numpy as np
from scipy.optimize import least_squares

from active_tactile.features.grasp import grasp_traces
from active_tactile.meters import open_model
from active_tactile.simulation.recording import simulate_grasps
from active_tactile.simulation.rig import CEILING
from active_tactile.viscosity import calibration_shakes, pipeline_of
from active_tactile.viscosity.fit.solver import GAIN, Solver
from active_tactile.viscosity.fit.start import scanned_start
from active_tactile.viscosity.fit.window import FitWindow
from benchmarks.markdown import table

GRASPS = 60


def by_scipy(solver, start, solution):
    stretch, (mean, precision) = solver.stretch, solver.prior
    whiten, root = stretch.whitener(solution.noise), np.linalg.cholesky(precision).T
    signal = stretch.signal * np.sign(stretch.signal @ solver.predict(solution.unknowns))
    start = np.r_[start[:GAIN], solution.unknowns[GAIN:]].clip(*solver.bounds)
    return least_squares(
        lambda at: np.r_[whiten(solver.predict(at) - signal), root @ (at - mean)],
        start,
        lambda at: np.r_[whiten(solver.jacobian(at)).T, root],
        solver.bounds,
        x_scale="jac",
        ftol=1e-3,  # About the half unit of chi-squared at which ours stops.
    )


def timed_ms(function, *arguments):
    began = time.process_time()
    return function(*arguments), 1e3 * (time.process_time() - began)


def main():
    prior, times_ms = pipeline_of(open_model("sim")).prior.gaussian(), []
    liquids_cst = np.geomspace(1, 1300, GRASPS)
    schedules = [calibration_shakes(CEILING, cst)[:4] for cst in liquids_cst]
    for traces in map(grasp_traces, simulate_grasps(liquids_cst, schedules, range(GRASPS))):
        solver = Solver(FitWindow(traces), prior, traces[0].start_s)
        start = scanned_start(solver)
        solution, ours_ms = timed_ms(solver.solve, start)
        times_ms.append([ours_ms, timed_ms(by_scipy, solver, start, solution)[1]])
    rows = zip(["Ours", "scipy"], np.percentile(times_ms, [50, 95], axis=0).T.round(1), strict=True)
    print(table(["Solver", "Median, ms", "95th percentile"], [[name, *ms] for name, ms in rows]))


if __name__ == "__main__":
    main()
