"""The closed loop on the built-in simulator, without the nodes between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from active_tactile import meters
from active_tactile.evaluation.outcome import despite_lost_grip
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.windows import ShakeCutter
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.inference import Model
from active_tactile.inference.arrays import Array
from active_tactile.probing import ActionSpace, ClosedLoop, Limits, Reading
from active_tactile.probing.policies import Policy, listed
from active_tactile.probing.stored import pipeline_of
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import cut_window
from active_tactile.simulation.rig import CEILING, SimulatedGrasp

RANGE_CST = (1.0, 1300.0)
RANGE_FILL = (0.3, 0.7)

Schedule = Callable[[int], Sequence[Shake]]
"""A run's shakes, from its seed."""


@dataclass(frozen=True)
class Setting:
    """How runs are made. Without a `viscosity_cst` or a `fill`, each seed draws its own.

    `conditions` may be a function of the seed, and `known`, which is what the meter is told, a
    function of the grasp. A `schedule` takes the place of the policy.
    """

    limits: Limits = field(default_factory=Limits)
    conditions: Conditions | Callable[[int], Conditions] = field(default_factory=Conditions)
    ceiling: Ceiling = CEILING
    viscosity_cst: float | None = None
    fill: float | None = None
    known: meters.Known | Callable[[SimulatedGrasp], meters.Known] = field(
        default_factory=dict, hash=False
    )
    method: str = "joint"
    policy: str | Policy = "active"
    schedule: Schedule | None = None

    def grasp(self, seed: int) -> tuple[float, SimulatedGrasp]:
        """The true viscosity and the grasp, which no model, method or policy changes."""
        drawn_cst, drawn_fill = liquid_of(seed)
        viscosity_cst = self.viscosity_cst or drawn_cst
        conditions = self.conditions(seed) if callable(self.conditions) else self.conditions
        filled = conditions.filled(self.fill or drawn_fill)
        return viscosity_cst, SimulatedGrasp(viscosity_cst, seed, filled)


@dataclass(frozen=True, eq=False)
class SimulatedRun:
    """The truth, and for each sound shake what was then known. `fill` is the true one.

    A run without a sound shake has one reading, the meter's first.
    """

    viscosity_cst: float
    fill: float
    shakes: list[Shake]
    values: list[Array]
    seconds: list[float]
    readings: list[Reading]
    ending: str


class SimulatedRig:
    """Cuts and reduces a grasp's samples as the preprocessor does."""

    def __init__(self, grasp: SimulatedGrasp, model: Model, space: ActionSpace) -> None:
        self.space = space
        self.values: list[Array] = []
        self._grasp, self._cutter = grasp, ShakeCutter(None)
        self._features = GraspFeatures(pipeline_of(model))

    def measure(self, shake: Shake) -> tuple[Shake, Array]:
        window = cut_window(self._grasp.shake(shake), shake, self._cutter)
        self.values.append(self._features.extract(window, opening=not self.values))
        return replace(shake, frequency_hz=window.frequency_hz), self.values[-1]


def liquid_of(seed: int) -> tuple[float, float]:
    """A viscosity log-uniform over RANGE_CST, and a fill uniform over RANGE_FILL."""
    rng = np.random.default_rng([seed, 99])
    return float(np.exp(rng.uniform(*np.log(RANGE_CST)))), float(rng.uniform(*RANGE_FILL))


def start(
    model: Model, setting: Setting, grasp: SimulatedGrasp, seed: int
) -> tuple[ClosedLoop, SimulatedRig]:
    """A fresh run on this grasp. `seed` is that of its choices."""
    known = setting.known(grasp) if callable(setting.known) else setting.known
    loop = meters.open_loop(model, setting.limits, setting.method, setting.policy, seed, known)
    assert loop.meter
    rig = SimulatedRig(grasp, model, loop.meter.space.within(setting.ceiling))
    if setting.schedule:
        loop = ClosedLoop(loop.meter, setting.limits, listed(setting.schedule(seed)))
    return loop, rig


def closed_loop(model: Model, setting: Setting, seed: int) -> SimulatedRun:
    """One run. The same seed gives the same liquid and grasp with every model and policy."""
    viscosity_cst, grasp = setting.grasp(seed)
    loop, rig = start(model, setting, grasp, seed)
    seconds, readings = [], []
    with despite_lost_grip(loop):
        for reading in loop.run(rig):
            seconds.append(loop.seconds)
            readings.append(reading)
    return SimulatedRun(
        viscosity_cst,
        grasp.draw.fill,
        loop.shakes,
        rig.values,
        seconds or [loop.seconds],
        readings or [loop.reading],
        loop.ending,
    )
