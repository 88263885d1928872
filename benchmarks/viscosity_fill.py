"""Whether it pays to estimate the bottle's fill beside the viscosity.

A lab can weigh its training bottles, so they get a second label. Test bottles are not weighed.
"""

import numpy as np

from active_tactile.features.grasp import grasp_features
from active_tactile.inference import Estimator
from active_tactile.inference.arrays import Array
from active_tactile.simulation.conditions import Conditions, draw_grasp
from active_tactile.training.fit import fit_model
from active_tactile.training.viscosity import FeatureTable, TrainingShakes
from benchmarks.viscosity_runs import SIX_LIQUIDS, TRAINING_GRASPS, record

# A scale good to 1 g, against 1257 g of liquid in a full bottle.
WEIGHING_ERROR = 1 / 1257


def fill_as_a_state(seed: int, grasps: int) -> dict[str, Array]:
    """Each model's squared errors in log10 cSt, on the same recorded shakes of fresh grasps."""
    table = FeatureTable(TrainingShakes.of(SIX_LIQUIDS.training_set(seed)), "slosh")
    fills = [draw_grasp(seed + index, Conditions()).fill for index in range(TRAINING_GRASPS)]
    weighed = np.random.default_rng(seed).normal(fills, WEIGHING_ERROR)
    with_fill = fit_model(
        np.c_[table.states, weighed[table.groups]],
        table.actions,
        table.values,
        table.groups,
        state_names=["log10_cst", "fill"],
        action_names=["frequency_hz"],
        output_names=table.pipeline.output_names,
        state_warp=[0.5, 0],
        shortest_state_scale=0.5,
        mix_outputs=False,
    )
    models = {"Fill as a grasp's bias (default)": table.fit(), "Fill as a second state": with_fill}
    errors: dict[str, list[float]] = {name: [] for name in models}
    for grasp in record(SIX_LIQUIDS.test_liquids(grasps, seed), seed + 1000, shakes=9):
        shakes = list(zip(*grasp_features(grasp, table.pipeline), strict=True))
        for name, fit in models.items():
            estimator = Estimator(fit.model)
            for frequency_hz, values in shakes:
                estimator.update([frequency_hz], values)
            errors[name].append(estimator.belief.mean[0] - np.log10(grasp.viscosity_cst))
    return {name: np.square(own) for name, own in errors.items()}
