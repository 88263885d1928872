"""What a recording is to hold: its specimens, their grasps, and the shakes of each."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.grasp import Labels
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.recordings.labels import TEMPERATURE
from active_tactile.simulation.recording import recording_schedule
from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.modes import slosh_modes
from active_tactile.viscosity.quantities import FILL, VISCOSITY
from active_tactile.viscosity.shakes import SMALLEST_SHAKE_RAD, calibration_shakes

CALIBRATION_CST = (1.0, 6.0, 35.0, 200.0, 1300.0)
CALIBRATION_FILLS = (0.3, 0.5, 0.7)
CALIBRATION_MINUTES = 15.0
GRASP_LIMITS_S = (15.0, 60.0)
MAX_GRASPS = 100_000
BOTTLE = "bottle"
# Shares of an upright container's resonance, and rests. Long ones let water's waves die down.
_SWEEP = ((1.0, 4.0), (0.7, 1.0), (1.3, 1.0), (0.85, 4.0), (1.15, 4.0))
_FASTEST_HZ, _THICK_CST = 5.0, 50.0


@dataclass(frozen=True)
class Plan:
    """`grasps` of each specimen, each with the usual shake at 0.5 Hz and `shakes` more.

    With `minutes` it is a calibration: that much shaking at most, in the shakes that tell most.
    """

    specimens: tuple[Labels, ...]
    grasps: int = 1
    shakes: int = 9
    minutes: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.total > MAX_GRASPS:
            raise InputError(f"that is {self.total} grasps, and a bag may hold {MAX_GRASPS}")
        if self.minutes and 60 * self.minutes < (needed_s := self.total * GRASP_LIMITS_S[0]):
            raise InputError(
                f"{self.total} grasps need --minutes {np.ceil(needed_s / 60):g} or more: "
                "allow that, or name fewer liquids or fills"
            )

    @property
    def total(self) -> int:
        return len(self.specimens) * self.grasps

    def rng(self, specimen: Labels, number: int) -> np.random.Generator:
        """Of one grasp, whatever else is recorded."""
        key = zlib.crc32(json.dumps(identity(specimen), sort_keys=True).encode())
        return np.random.default_rng([self.seed, key, number])

    def schedule(
        self, specimen: Labels, number: int, ceiling: Ceiling, usual: ShakeProfile
    ) -> list[Shake]:
        """The shakes of one grasp. Every grasp has as many, and only their order is drawn."""
        rng = self.rng(specimen, number)
        viscosity_cst = float(specimen.get("viscosity_cst", 1.0))
        sweep = _upright_sweep(specimen, ceiling, viscosity_cst)
        if self.minutes is None:
            usual_shakes = map(usual.at, recording_schedule(self.shakes, rng).tolist())
            return list(islice(cycle(sweep or usual_shakes), self.shakes + 1))
        left_s = min(60 * self.minutes / self.total, GRASP_LIMITS_S[1]) + 1e-6
        telling, shakes = sweep or calibration_shakes(ceiling, viscosity_cst), []
        while min(shake.period_s for shake in telling) <= left_s:
            fitting = []
            for shake in telling:
                if shake.period_s <= left_s:
                    fitting.append(shake)
                    left_s -= shake.period_s
            shakes += [fitting[index] for index in rng.permutation(len(fitting))]
        return shakes or telling[:1]


def _upright_sweep(specimen: Labels, ceiling: Ceiling, viscosity_cst: float) -> list[Shake]:
    """Short, small shakes around a standing container's resonance; none for any other."""
    container = parse_container(str(specimen.get(BOTTLE, "25x8")))
    if container.kind == "lying":
        return []
    (mode,) = slosh_modes(container, float(specimen.get(FILL.name, 0.5)))
    resonance_hz, shakes = float(mode.rad_s) / (2 * np.pi), []
    for share, rest_s in _SWEEP:
        frequency_hz: float = min(share * resonance_hz, _FASTEST_HZ)
        shake = Shake(round(frequency_hz, 2), 1.0, 1.0, rest_s, 0.25)
        wanted_rad = SMALLEST_SHAKE_RAD * (2 if viscosity_cst >= _THICK_CST else 1)
        shake = replace(shake, amplitude_rad=min(wanted_rad, ceiling.largest_amplitude_rad(shake)))
        shakes.append(shake)
    if flaw := ceiling.flaw(max(shakes, key=lambda shake: shake.frequency_hz)):
        raise InputError(f"{container} rings at about {resonance_hz:.1f} Hz: {flaw}")
    return shakes


def specimens_of(
    columns: Mapping[str, Sequence[float | str]], fills: Sequence[float] = ()
) -> tuple[Labels, ...]:
    """One for each row of the labels' columns, at each fill. A single value holds for all rows."""
    rows = max(map(len, columns.values()), default=1)
    for name, values in columns.items():
        if len(values) not in (1, rows):
            raise InputError(
                f"{name} has {len(values)} values and another label has {rows}: give one for all "
                "specimens, or one for each"
            )
    labelled = (
        {name: values[row % len(values)] for name, values in columns.items()} for row in range(rows)
    )
    filled = [{FILL.name: fill} for fill in fills] or [{}]
    specimens: dict[object, Labels] = {}
    for specimen in (labels | fill for labels in labelled for fill in filled):
        if specimens.setdefault(tuple(identity(specimen).items()), specimen) != specimen:
            raise InputError(
                "two specimens differ only in their temperature: tell them apart with a --label"
            )
    return tuple(specimens.values())


def identity(specimen: Labels) -> dict[str, float | str]:
    """The labels that tell it from another. A recording may go on when the room is warmer."""
    return {name: specimen[name] for name in sorted(specimen) if name not in (TEMPERATURE, BOTTLE)}


def describe(specimen: Labels) -> str:
    """As an operator is told of it, such as `130 cSt, 30% full`."""
    forms = {VISCOSITY.name: "{1:g} cSt", FILL.name: "{2:g}% full"}
    return ", ".join(
        f"{name} {value}"
        if isinstance(value, str)
        else forms.get(name, "{0} {1:g}").format(name, value, 100 * value)
        for name, value in specimen.items()
        if name in identity(specimen)
    )
