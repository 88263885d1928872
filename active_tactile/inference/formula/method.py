"""Bayes' rule on a formula, at a population of states."""

from dataclasses import replace

import numpy as np

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief
from active_tactile.inference.formula.model import FormulaModel
from active_tactile.inference.formula.population import Population
from active_tactile.inference.formula.readings import Readings
from active_tactile.inference.method import Method
from active_tactile.inference.prior import Prior
from active_tactile.inference.sampler import systematic

# Stages of tempering. A reading that needs more has moved the peak far, and a search is quicker.
_STAGES_TO_FOLLOW, _STAGES_TO_SEARCH = 16, 200
_TABULATED = 1024  # states that rate the candidates of one output
_DRAWS = 192  # states that rate the candidates, where several outputs would make a table too large
_MOST_TABULATED = 20_000_000  # predictions, of 8 bytes each
# A reading this many deviations beyond what any state gives is a glitch, if it is the only one.
_GLITCH = 8.0
_STEPS_TO_FORGIVE = 3
_FIRST_CHECK = 4


class FormulaMethod(Method):
    """Keeps each state's sum of squared errors. An unknown noise is integrated out."""

    # Two steps have then tested the formula. One alone misses many a wrong one.
    steps_to_check = 2 * _FIRST_CHECK + 1

    _population: Population
    _squares: Array  # (n, dy)
    _logs: Array  # (n,): the log likelihoods

    def __init__(self, model: FormulaModel, prior: Prior, rng: np.random.Generator) -> None:
        limits = (
            model.domain if prior.bounds is None else model.domain.clip(*np.hsplit(prior.bounds, 2))
        )
        self._model, self._prior = model, replace(prior, bounds=limits)
        if (np.diff(self._prior.extent) <= 0).any():
            raise InputError("the bounds or the prior leave nothing of the formula's ranges")
        self._limits = limits
        self._readings, self._steps = Readings(model), 0
        self._glitches: list[tuple[Array, Array]] = []
        self._doubted: Array | None = None  # the last action, if its reading was set aside
        self._rng, self._next_search = rng, 0
        # How far each output varies with the state, which an unknown noise is first measured by.
        states, some = self._prior.sample(64, rng), model.candidates[:: len(model.candidates) // 16]
        spread = np.std([model.predict(states, action) for action in some], axis=1).max(axis=0)
        self._spread = np.where(spread > 0, spread, 1.0)
        self._adopt(Population.of(self._prior, rng))

    def update(self, action: Array, observation: Array) -> None:
        expected = self._model.predict(self._population.states, action)
        low, high = expected.min(axis=0), expected.max(axis=0)
        margin = high - low + _GLITCH * np.sqrt(self._noise_variance())
        wild = ((observation < low - margin) | (observation > high + margin)).any()
        self._steps += 1
        self._glitches += [(action, observation)] * bool(wild)
        self._doubted = action if wild and len(self._glitches) == 1 else None
        if self._doubted is not None:
            self.steps_to_check = max(self.steps_to_check, self._steps + 1)
            return
        self._take(action, observation, expected)
        if wild and len(self._glitches) == 2:
            first = self._glitches[0]
            self._take(*first, self._model.predict(self._population.states, first[0]))
        # A misfit may mean that the sampler has lost the peak. Ever more seldom, it starts afresh.
        if self._steps >= self._next_search and self._misfit():
            self._next_search, earlier, best = 2 * self._steps, self._population, self._logs.max()
            self._search()
            if self._logs.max() < best:
                self._adopt(earlier)

    def belief(self) -> Belief:
        if not self._readings.count.any():
            return self._prior.checked(self._prior.belief, self._misfit())
        belief = Belief.from_samples(self._population.states, self._population.weights)
        belief = self._prior.checked(belief, self._misfit() + self._beyond_limits(belief))
        # The end of a range only limits where to look, whereas a user's bound vouches for it.
        reached = np.abs(belief.interval() - self._limits) < np.diff(belief.interval()) / 20
        return belief.opened(reached & (self._limits == self._model.domain))

    def information(self, candidates: Array) -> Array:
        """½ log |I + D⁻¹ Cov_θ(reading)|, where D holds the noise's variances."""
        noise, weights = self._noise_variance(), self._population.weights
        if len(noise) == 1:
            weights = weights[self._tabulated]
            mean, square = self._table(candidates) @ (weights / weights.sum())
            return np.log1p(np.maximum(square - mean**2, 0) / noise) / 2
        states = self._population.states[systematic(weights, _DRAWS, 0.5)]
        spread = np.array([self._model.predict(states, action) for action in candidates])
        spread = (spread - spread.mean(axis=1, keepdims=True)) / np.sqrt(_DRAWS * noise)
        return np.linalg.slogdet(spread.swapaxes(1, 2) @ spread + np.eye(len(noise)))[1] / 2

    def worth(self, candidates: Array) -> Array:
        """The best few actions, repeated, cannot show that the formula is wrong.

        So after 4, 8, 16, … steps an action also counts by its distance from those tried. After 8
        the farthest is taken, since an offset or a gain may show only where the state does not.
        A glitch may be the formula's fault too, so its action is repeated.
        """
        widths = np.ptp(self._model.action_range, 1)
        if self._doubted is not None:
            return 1 / (np.linalg.norm((candidates - self._doubted) / widths, axis=1) + 1e-9)
        nats = self.information(candidates)
        if self._steps < _FIRST_CHECK or self._steps.bit_count() > 1:
            return nats
        gaps = (candidates[:, None] - self._readings.actions) / widths
        distances = np.linalg.norm(gaps, axis=2) + 1e-9
        if self._steps == 2 * _FIRST_CHECK:
            return distances.mean(axis=1)
        return nats * distances.min(axis=1)

    def _take(self, action: Array, observation: Array, expected: Array) -> None:
        """Bayes' rule for one reading. `expected` is what the present states predict of it."""
        readings, earlier = self._readings, self._population
        count = readings.count + ~np.isnan(observation)

        def with_reading(squares: Array, expected: Array) -> Array:
            return squares + np.where(np.isnan(observation), 0, (expected - observation) ** 2)

        def likelihoods(states: Array) -> Array:
            before = readings.squares(states)
            after = with_reading(before, self._model.predict(states, action))
            return np.array([self._weigh(before, readings.count), self._weigh(after, count)])

        squares = with_reading(self._squares, expected)
        logs = np.array([self._logs, self._weigh(squares, count)])
        population, arrived = earlier.tempered(logs, likelihoods, _STAGES_TO_FOLLOW, self._rng)
        readings.add(action, observation)
        if not arrived:
            self._search()
        elif population.states is earlier.states:
            self._population, self._squares, self._logs = population, squares, logs[1]
        else:
            self._adopt(population)

    def _search(self) -> None:
        """Start from the prior, with all readings at once."""

        def likelihoods(states: Array) -> Array:
            logs = self._weigh(self._readings.squares(states), self._readings.count)
            return np.array([np.zeros_like(logs), logs])

        fresh = Population.of(self._prior, self._rng)
        logs = likelihoods(fresh.states)
        self._adopt(fresh.tempered(logs, likelihoods, _STAGES_TO_SEARCH, self._rng)[0])

    def _adopt(self, population: Population) -> None:
        self._population, self._squares = population, self._readings.squares(population.states)
        self._logs = self._weigh(self._squares, self._readings.count)
        self._tabulated = slice(None, None, len(population.states) // _TABULATED)
        self._tables: dict[bytes, Array] = {}

    def _weigh(self, squares: Array, count: Array) -> Array:
        """The log likelihood (n,): a Gaussian's, or a Student-t's if the noise is unknown."""
        if self._model.noise is not None:
            return squares.dot(-0.5 / self._model.noise**2)
        return np.log(squares + self._least_squares(count)).dot(-count / 2)

    def _least_squares(self, count: Array) -> Array:
        """With no more readings than states a formula can pass through all, which shows no noise.

        So each output starts with one error as large as its spread, which spare readings wear down.
        """
        spare = max(count.sum() - len(self._model.state_names), 0)
        return self._spread**2 * max(0.3**spare, 1e-24)

    def _noise_variance(self) -> Array:
        if self._model.noise is not None:
            return self._model.noise**2
        squares = self._population.weights @ self._squares + self._least_squares(
            self._readings.count
        )
        return squares / np.maximum(self._readings.count, 1)

    def _table(self, candidates: Array) -> Array:
        """Each state's one reading less their mean, and its square (2, k, n), until a redraw."""
        key = candidates.tobytes()
        if key not in self._tables:
            if sum(table.size for table in self._tables.values()) > _MOST_TABULATED:
                self._tables.clear()
            states = self._population.states[self._tabulated]
            table = np.array([self._model.predict(states, action)[:, 0] for action in candidates])
            table -= table.mean(axis=1, keepdims=True)
            self._tables[key] = np.array([table, table**2])
        return self._tables[key]

    def _misfit(self) -> tuple[str, ...]:
        unforgiven = self._glitches and self._steps < _STEPS_TO_FORGIVE
        seen = self._readings.count.any()
        if unforgiven or (seen and self._readings.misfit(self._squares[self._logs.argmax()])):
            return ("no state explains the readings: check the formula, its ranges and the noise",)
        return ()

    def _beyond_limits(self, belief: Belief) -> tuple[str, ...]:
        best, limits = self._population.states[self._logs.argmax()], self._limits
        if (np.abs(limits - best[:, None]) > 3 * belief.std[:, None]).all():
            return ()
        sides = self._readings.beyond(best, self._noise_variance(), limits)
        return tuple(
            f"{name} seems to lie {'above' if side > 0 else 'below'} its range"
            for name, side in zip(self._model.state_names, sides, strict=True)
            if side
        )
