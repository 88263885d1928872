"""Running the estimator on held-out groups, and fitting its confidence to how it fared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from active_tactile.inference.arrays import Array
from active_tactile.inference.channels import Calibration, trend_terms, warp
from active_tactile.inference.joint.method import JointMethod
from active_tactile.inference.joint.posterior import JointPosterior
from active_tactile.inference.model import Model
from active_tactile.inference.prior import Prior
from active_tactile.inference.units import Units
from active_tactile.training.dataset import Dataset

_FOLDS = 5
_STEPS = 10
_SCORED_STEPS = (1, 3)  # and a run's last
_TAIL_DEGREES = (4.0, 8.0, 20.0, 100.0)
_MOVES = ((0, 0), (1, 0), (0, 1), (-1, 1), (1, -1), (-1, 0), (0, -1))
_FALSE_ALARMS = 0.015


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How `joint` did on rows left out of the GP, after a run's last step. Arrays are (dθ,).

    The kernels and the calibration have seen these rows, so the figures are a little hopeful.
    Errors of a logarithmic state are in log10.
    """

    mse: Array
    prior_mse: Array  # of always guessing the mean state
    coverage: Array  # the share of 95% intervals that held the truth
    false_alarms: float  # the share of runs that ended outside the model
    runs: int
    steps: int  # of the longest run
    grouped: bool  # whether whole groups were left out, or single rows
    record_next: Array  # the state at which more data would help most, in the user's units
    better_than_prior: bool  # for at least one state, beyond chance
    suspects: dict[int, Array]  # a row of a specimen that seems mislabelled, and what it reads like


@dataclass(frozen=True, eq=False)
class HeldOutRun:
    """A held-out specimen's true state, and its posteriors at the scored steps."""

    row: int  # one of its rows
    truth: Array
    posteriors: list[JointPosterior]
    squares: Array  # (m,): each channel's squared standardised errors at the truth
    active: bool

    def under(self, calibration: Calibration) -> "HeldOutRun":
        return replace(
            self, posteriors=[replace(p, calibration=calibration) for p in self.posteriors]
        )


def assign_folds(data: Dataset, rng: np.random.Generator) -> NDArray[np.intp]:
    """A fold for each row. Groups stay whole, and are dealt in the order of their states."""
    groups = np.arange(len(data.states)) if data.groups is None else data.groups
    states = np.bincount(groups, data.states[:, 0]) / np.bincount(groups)
    order = np.lexsort([rng.random(len(states)), states])
    return (np.argsort(order) % _FOLDS)[groups]


def held_out_runs(
    model: Model, data: Dataset, rows: NDArray[np.intp], rng: np.random.Generator
) -> list[HeldOutRun]:
    """Runs over the rows that `model` has not seen. One run's rows share a group and a state."""
    keys = data.states[rows] if data.groups is None else np.c_[data.groups[rows], data.states[rows]]
    specimen = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    # Above one dimension a run costs far more.
    budget = max(2, (200 if data.states.shape[1] == 1 else 40) * len(rows) // len(data.states))
    sittings = [
        sitting
        for index in rng.permutation(specimen.max() + 1)[:budget]
        for sitting in _sittings(rows[specimen == index], data)
    ]
    chosen = [sittings[index] for index in rng.permutation(len(sittings))]
    plans = [(own, True) for own in chosen] + [(own, False) for own in chosen if len(own) > 1]
    prior = Prior.of(model)
    return [_run(model, prior, data, own, active, rng) for own, active in plans[:budget]]


def calibrate(runs: Sequence[HeldOutRun]) -> Calibration:
    """The tails that explain the runs best, then the temper that rates their truths highest."""
    # Heavier tails must earn their place, by two nats.
    tails = Calibration(
        max(_TAIL_DEGREES, key=lambda degrees: _log_likelihood(runs, degrees) + degrees / 50)
    )

    def tempered(place: tuple[int, int]) -> Calibration:
        return replace(tails, temper=0.75 ** place[0], temper_decay=place[1] / 8)

    @cache
    def score(place: tuple[int, int]) -> float:
        calibration = tempered(place)
        # The penalty keeps runs too few or too short to tell from moving the temper.
        penalty = 2 * np.log(calibration.temper) ** 2 + 4 * calibration.temper_decay
        return sum(_log_score(run.under(calibration)) for run in runs) - penalty

    place = (0, 0)
    while True:
        near = [(place[0] + a, place[1] + b) for a, b in _MOVES]
        best = max((p for p in near if min(p) >= 0 and p[1] < 8), key=score)
        if best == place:
            break
        place = best
    # The score forgives a few confident misses, but an interval must keep its promise.
    long_runs = [run for run in runs if run.posteriors[-1].steps >= _STEPS / 2]
    while long_runs and place[1] < 7 and _coverage(long_runs, tempered(place)) < 0.95:
        place = (place[0], place[1] + 1)
    return with_alarm(tempered(place), runs)


def with_alarm(calibration: Calibration, runs: Sequence[HeldOutRun]) -> Calibration:
    """With a limit on the misfit that nearly all these runs stay well under."""
    misfits = [max(posterior.misfit for posterior in run.posteriors) for run in runs]
    limit = 1.2 * np.quantile(np.minimum(misfits, 1e6), 1 - _FALSE_ALARMS)
    return replace(calibration, misfit_limit=max(calibration.misfit_limit, float(limit)))


def summarise(model: Model, runs: Sequence[HeldOutRun], *, grouped: bool) -> HeldOut:
    active = [run for run in runs if run.active]
    finals = [run.under(model.calibration).posteriors[-1] for run in active]
    truths, beliefs = np.array([run.truth for run in active]), [last.belief for last in finals]
    low, high = np.array([belief.interval() for belief in beliefs]).transpose(2, 0, 1)
    means, units = np.array([belief.mean for belief in beliefs]), Units(model)
    errors, held = np.abs(means - truths), (low <= truths) & (truths <= high)
    mse, prior_mse = np.mean(errors**2, axis=0), truths.var(axis=0)
    # One reading may tell much and still leave two peaks, so the density at the truth counts too.
    gains = np.array([_gain(last, truth) for last, truth in zip(finals, truths, strict=True)])
    informed = gains.mean(axis=0) > 0.02 + 2 * gains.std(axis=0) / np.sqrt(len(gains))
    far = np.maximum(6 * np.quantile(errors, 0.75, axis=0), 0.2 * np.ptp(model.state_range, axis=1))
    odd = np.flatnonzero(((errors > far) & ~held).any(axis=1))
    # Of each label one run is enough, and many such labels are a fault of the model.
    odd = odd[np.unique(truths[odd], axis=0, return_index=True)[1]]
    return HeldOut(
        mse=mse,
        prior_mse=prior_mse,
        coverage=held.mean(axis=0),
        false_alarms=float(np.mean([belief.outside_model for belief in beliefs])),
        runs=len(finals),
        steps=max(last.steps for last in finals),
        grouped=grouped,
        record_next=units.user_state(_least_known_state(model)),
        better_than_prior=bool((informed | (mse < 0.5 * prior_mse)).any()),
        suspects={active[i].row: units.user_state(means[i]) for i in odd if len(odd) <= 2},
    )


def _gain(posterior: JointPosterior, truth: Array) -> list[float]:
    """How many nats likelier than a level prior each true state is, within the trained range."""
    parts = zip(
        posterior.trusting_belief.marginals, posterior.prior.trained_range, truth, strict=True
    )
    return [np.log(0.05 + 0.95 * own.cut(*ends).at(x) * np.ptp(ends)) for own, ends, x in parts]


def _sittings(rows: NDArray[np.intp], data: Dataset) -> list[NDArray[np.intp]]:
    """A specimen's rows, cut into stretches long enough to hold each of its actions.

    Rows recorded together share the most error, as the steps of a real run do.
    """
    size = max(_STEPS, len(np.unique(data.actions[rows], axis=0)))
    return np.array_split(rows, max(1, len(rows) // size))


def _run(
    model: Model,
    prior: Prior,
    data: Dataset,
    rows: NDArray[np.intp],
    active: bool,
    rng: np.random.Generator,
) -> HeldOutRun:
    method, posteriors = JointMethod(model, prior, rng), []
    unused = list(rng.permutation(rows)[:200])
    steps = min(_STEPS, len(unused))
    for step in range(1, steps + 1):
        choosing = active and len(unused) > 1
        row = unused.pop(int(method.information(data.actions[unused]).argmax()) if choosing else 0)
        method.update(data.actions[row], data.observations[row])
        if step in (*_SCORED_STEPS, steps):
            posteriors.append(method.posterior)
    truth = data.states[rows[0]]
    return HeldOutRun(
        int(rows[0]), truth, posteriors, method.fits_at(truth[None]).squares[:, 0], active
    )


def _log_likelihood(runs: Sequence[HeldOutRun], degrees: float) -> float:
    """Of the errors at the truth, if each channel's are Student-t; but for a constant."""
    total, half = 0.0, degrees / 2
    for run in runs:
        steps = run.posteriors[-1].steps / 2
        constant = math.lgamma(half + steps) - math.lgamma(half) - steps * math.log(half)
        total += np.sum(constant - (half + steps) * np.log1p(run.squares / degrees))
    return total


def _coverage(runs: Sequence[HeldOutRun], calibration: Calibration) -> float:
    truths = np.array([run.truth for run in runs])
    bounds = np.array(
        [run.under(calibration).posteriors[-1].trusting_belief.interval() for run in runs]
    )
    return float(np.mean((bounds[..., 0] <= truths) & (truths <= bounds[..., 1])))


def _log_score(run: HeldOutRun) -> float:
    """The mean log density at the truth. The floor keeps one wild run from widening them all."""
    floor = 1e-3 / np.diff(run.posteriors[0].prior.trained_range)[:, 0]
    densities = [
        [marginal.at(x) for marginal, x in zip(p.trusting_belief.marginals, run.truth, strict=True)]
        for p in run.posteriors
    ]
    return float(np.log(densities + floor).mean())


def _least_known_state(model: Model) -> Array:
    """Where in the trained range the GP's own variance is largest beside a specimen's."""
    channels, (low, high) = model.gps[1], model.state_range.T
    unit = (
        np.linspace(0, 1, 41)[:, None]
        if len(low) == 1
        else np.random.default_rng(0).random((128, len(low)))
    )
    states, gp = low + (high - low) * unit, channels.gp
    actions = model.candidates[:: -(-len(model.candidates) // 9)]
    inputs = warp(states, channels.state_warp)
    own = np.mean([gp.predict(np.c_[inputs, np.tile(x, (len(inputs), 1))])[1] for x in actions], 0)
    terms = trend_terms(states, model.state_range)
    noise = gp.noise_variance * np.exp(terms @ channels.noise_state_trend.T)
    bias = channels.bias_variance.sum(axis=1) * np.exp(terms @ channels.bias_state_trend.T)
    return states[np.log1p((own - gp.noise_variance) / (noise + bias)).sum(axis=1).argmax()]
