"""Tuning the rivals of the active policy, by successive halving on seeds of their own.

python -m benchmarks.viscosity_baselines
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from active_tactile.evaluation.simulated import Schedule, Setting, closed_loop
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.inference import Model, load_model
from active_tactile.probing import Limits
from active_tactile.resources import model_path
from active_tactile.simulation.rig import CEILING
from benchmarks.viscosity_scores import scores

_SEED = 1_000_000
_ROUNDS = ((30, 24), (150, 6), (600, 1))  # runs, and how many rivals go on
_BRIEF = Setting(Limits(seconds=20))
_TIMINGS = [
    (1.0, 1.5),
    (2.0, 0.5),
    (2.0, 3.0),
    (1.0, 4.0),
    (4.0, 1.0),
    (4.0, 6.0),
    (1.0, 9.0),
    (7.0, 3.0),
]
_MOST_SHAKES = 40


def _lowered(frequency_hz: float, amplitude_rad: float, duration_s: float, rest_s: float) -> Shake:
    shake = Shake(frequency_hz, amplitude_rad, duration_s, rest_s, fade_s=0.5)
    return replace(shake, amplitude_rad=min(amplitude_rad, CEILING.largest_amplitude_rad(shake)))


@dataclass(frozen=True)
class RandomFrequencies:
    """Uniform over all that the active policy may choose."""

    amplitude_rad: float
    duration_s: float
    rest_s: float

    def __call__(self, seed: int) -> list[Shake]:
        drawn_hz = np.random.default_rng([seed, 98]).uniform(0.3, 2.5, _MOST_SHAKES).round(2)
        return [_lowered(hz, self.amplitude_rad, self.duration_s, self.rest_s) for hz in drawn_hz]


@dataclass(frozen=True)
class Fixed:
    """Frequency, amplitude, duration and rest of each shake, repeated."""

    shakes: tuple[tuple[float, float, float, float], ...]

    def __call__(self, _: int) -> list[Shake]:
        return [_lowered(*each) for each in self.shakes] * (_MOST_SHAKES // len(self.shakes))


BEST_RANDOM = RandomFrequencies(0.05, 1.0, 1.5)
BEST_FIXED = Fixed(
    (
        (1.65, 0.055, 2.0, 0.5),
        (2.0, 0.035, 7.0, 0.5),
        (0.7, 0.015, 4.0, 0.5),
        (1.35, 0.035, 4.0, 0.5),
    )
)


def best_of(model: Model, rivals: Sequence[Schedule]) -> Schedule:
    seed = _SEED
    for runs, kept in _ROUNDS:
        settings = [replace(_BRIEF, schedule=rival) for rival in rivals]
        errors = [scores(model, each, runs, seed).squared_errors.mean() for each in settings]
        order, seed = np.argsort(errors)[:kept], seed + runs
        rivals = [rivals[index] for index in order]
        print(f"Best of {len(errors)} on {runs} runs: {min(errors):.4f}, {rivals[0]}", flush=True)
    return rivals[0]


def fixed_rivals(model: Model) -> list[Fixed]:
    """One shake throughout; a kick, a rest and a fast shake; and what the active policy did."""
    steady = itertools.product((0.5, 0.7, 0.9, 1.1, 1.35, 1.65), (0.02, 0.04, 0.07), _TIMINGS[1::2])
    rivals = [Fixed(((hz, rad, *timing),)) for hz, rad, timing in steady]
    kicks = itertools.product((0.7, 0.9, 1.1), (0.03, 0.07), (2.5, 7.0), (1.35, 1.65, 2.0))
    for kick_hz, rad, rest_s, fast_hz in kicks:
        rivals.append(Fixed(((kick_hz, rad, 1.0, rest_s), (fast_hz, 0.04, 8.5 - rest_s, 0.5))))
    for seed, ceiling in zip(range(_SEED - 80, _SEED), itertools.cycle([CEILING, Ceiling()])):
        shakes = closed_loop(model, replace(_BRIEF, ceiling=ceiling), seed).shakes
        levels = [(s.frequency_hz, s.amplitude_rad, s.duration_s, s.rest_s) for s in shakes]
        rivals.append(Fixed(tuple(map(tuple, np.round(levels, 3).tolist()))))
    return list(dict.fromkeys(rivals))


def main() -> None:
    model = load_model(model_path("sim"))
    shapes = itertools.product((0.02, 0.035, 0.05, 0.075), _TIMINGS)
    best_of(model, [RandomFrequencies(rad, *timing) for rad, timing in shapes])
    best_of(model, fixed_rivals(model))


if __name__ == "__main__":
    main()
