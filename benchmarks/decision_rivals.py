"""Other tools' ways to choose an action, given one of our models as a ready table.

Both get a flat prior on exactly the range that the states are drawn from, and the model's own
candidates. Neither pays for building the table.
"""

import warnings

import numpy as np

from active_tactile.evaluation.prediction import predict_outputs
from active_tactile.inference import Model
from active_tactile.inference.arrays import Array
from benchmarks.problems import BUMP

TABLE_STATES = 512


def _true_moments(points: Array) -> tuple[Array, Array]:
    mean = BUMP.function(*np.hsplit(points, 2))
    return mean, np.full_like(mean, BUMP.noise_std**2)


class Table:
    """The mean and deviation of each reading: (states, candidates, readings).

    `view` is "outputs" for the default model's prediction of the outputs, "channels" for that of
    the few mixtures to which our training reduces them, "plain" for the paper's independent GPs, or
    "truth" for the bump problem's own function and noise.
    """

    def __init__(self, model: Model, state_range: Array, view: str) -> None:
        self.states, self.candidates = np.linspace(*state_range[0], TABLE_STATES), model.candidates
        predict = {
            "outputs": lambda points: predict_outputs(model, *np.hsplit(points, 2)),
            "channels": model.channels.gp.predict,
            "plain": model.plain.predict,
            "truth": _true_moments,
        }[view]
        columns = [
            predict(np.column_stack([self.states, np.full(TABLE_STATES, action)]))
            for (action,) in self.candidates
        ]
        self.mean, variance = np.transpose(columns, (1, 2, 0, 3)).copy()
        self.std = np.sqrt(variance)
        self._channels = model.channels if view == "channels" else None

    def readings(self, observation: Array) -> Array:
        if self._channels is None:
            return observation
        return self._channels.mixing[: self.mean.shape[2]] @ (observation - self._channels.centre)

    def row(self, states: Array) -> Array:
        """The nearest row to each state."""
        steps = (states - self.states[0]) / (self.states[1] - self.states[0])
        return np.minimum(np.maximum(steps + 0.5, 0), TABLE_STATES - 1).astype(np.intp)


class NestedMonteCarlo:
    """Pyro's `nmc_eig` with 128 × 128 samples, on an exact posterior over the table's states."""

    def __init__(self, table: Table) -> None:
        import torch

        torch.set_num_threads(1)
        self._table = table
        self._mean, self._std = torch.tensor(table.mean).float(), torch.tensor(table.std).float()
        self._designs = torch.arange(len(table.candidates))

    def start(self, seed: int) -> None:
        import pyro

        pyro.set_rng_seed(seed)
        pyro.enable_validation(False)
        self._log_weights = self._mean.new_zeros(TABLE_STATES)

    def next_action(self) -> Array:
        from pyro.contrib.oed.eig import nmc_eig

        gains = nmc_eig(self._model, self._designs, ["y"], ["state"], N=128, M=128)
        self._chosen = int(gains.argmax())
        return self._table.candidates[self._chosen]

    def update(self, action: Array, observation: Array) -> None:
        mean, std = self._mean[:, self._chosen], self._std[:, self._chosen]
        errors = (mean.new_tensor(self._table.readings(observation)) - mean) / std
        self._log_weights -= (errors**2 / 2 + std.log()).sum(dim=1)

    def estimate(self) -> float:
        return float(self._log_weights.softmax(0).numpy() @ self._table.states)

    def _model(self, designs):
        import pyro
        from pyro.distributions import Categorical, Normal

        with pyro.plate_stack("designs", designs.shape):
            state = pyro.sample("state", Categorical(logits=self._log_weights))
            prediction = Normal(self._mean[state, designs], self._std[state, designs])
            return pyro.sample("y", prediction.to_event(1))


class OptBayesExpt:
    """NIST's optbayesexpt with numba, its default utility and `scale=False`."""

    def __init__(self, table: Table, particles: int) -> None:
        import numba  # noqa: F401  (without it optbayesexpt would quietly run slower)
        import optbayesexpt

        warnings.filterwarnings("ignore", r"\s*Particle filter rejected")
        self._table, self._particles = table, particles
        self._noise = np.sqrt(np.mean(table.std**2, axis=0))
        # One copy of the table for each way in which it is read.
        self._by_state = table.mean.transpose(0, 2, 1).copy()
        self._by_setting = table.mean.transpose(1, 2, 0).copy()
        self._design = optbayesexpt.OptBayesExpt(
            self._model,
            (np.arange(len(table.candidates)),),
            np.resize(table.states, (1, particles)),
            (),
            scale=False,
            default_noise_std=np.sqrt(np.mean(self._noise**2, axis=0))[:, None],
        )

    def start(self, seed: int) -> None:
        design, states = self._design, self._table.states
        design.rng = np.random.default_rng(seed)
        design.set_pdf(design.rng.uniform(states[0], states[-1], (1, self._particles)))
        design.parameters = design.particles

    def next_action(self) -> Array:
        (self._chosen,) = self._design.opt_setting()
        return self._table.candidates[self._chosen]

    def update(self, action: Array, observation: Array) -> None:
        readings = self._table.readings(observation)
        self._design.pdf_update(((self._chosen,), readings, self._noise[self._chosen]))

    def estimate(self) -> float:
        return float(self._design.mean()[0])

    def _model(self, settings, parameters, constants):
        (setting,), (state,) = settings, parameters
        if np.ndim(setting):
            return self._by_state[self._table.row(state)]
        return self._by_setting[setting].take(self._table.row(state), axis=1)
