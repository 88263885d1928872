"""The runs of OpenFOAM that judge the liquid. Their moments are kept in `moments/`.

micromamba create -p foam -c conda-forge openfoam=2412
micromamba run -p foam .venv/bin/python -m benchmarks.openfoam.runs SET...
"""

import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import Shake
from benchmarks.openfoam.solver import moment_nm

KEPT = Path(__file__).with_name("moments")
SAMPLE_S = 0.01
TILT_RAD, TILT_S, RINGING_S = 0.02, 0.4, 3.0
MEASURING = (
    Shake(2.0, 0.03, 1.5, 0.5, fade_s=0.5),
    Shake(1.0, 0.04, 3.0, 3.0),
    Shake(0.7, 0.04, 3.0, 3.0),
    Shake(1.1, 0.02, 2.0, 4.0),
)


@dataclass(frozen=True)
class Run:
    """One liquid at rest, then its shakes; without any, one quick tilt that lets it ring."""

    viscosity_cst: float
    fill: float
    length_m: float = 0.25
    radius_m: float = 0.04
    shakes: tuple[Shake, ...] = ()
    refine: float = 1.0
    step_s: float = 0.01
    flow_index: float = 1.0

    @property
    def container(self) -> str:
        return f"lying:{100 * self.length_m:g}x{200 * self.radius_m:g}"

    @property
    def duration_s(self) -> float:
        return sum(shake.period_s for shake in self.shakes) or RINGING_S

    @property
    def times_s(self) -> NDArray[np.float64]:
        return np.arange(round(self.duration_s / SAMPLE_S) + 1) * SAMPLE_S

    def angles_rad(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.shakes:
            progress = np.clip(times_s / TILT_S, 0, 1)
            return TILT_RAD * (progress - np.sin(2 * np.pi * progress) / (2 * np.pi))
        starts_s = np.cumsum([0, *(shake.period_s for shake in self.shakes[:-1])])
        timed = zip(self.shakes, starts_s, strict=True)
        return np.sum([shake.motion(times_s - start_s)[0] for shake, start_s in timed], axis=0)

    def solve(self) -> NDArray[np.float64]:
        """OpenFOAM's moments in N·m, at `times_s`."""
        fine_s = np.arange(0, self.duration_s + 0.1, SAMPLE_S / 2)
        bottle = (self.viscosity_cst, self.fill, self.length_m, self.radius_m)
        angles = self.angles_rad(fine_s)
        moments = moment_nm(*bottle, fine_s, angles, self.refine, self.step_s, self.flow_index)
        return np.interp(self.times_s, fine_s, moments)


def _shaken(viscosity_cst: float, fill: float, frequency_hz: float, amplitude_rad: float) -> Run:
    shake = Shake(frequency_hz, amplitude_rad, duration_s=3.0, rest_s=2.5)
    return Run(viscosity_cst, fill, shakes=(shake,), step_s=0.005)


def _measurements(size: tuple[float, float], count: int = 20) -> list[Run]:
    """Whole runs in another bottle. Viscosities and fills are spread evenly."""
    places = (np.arange(count) + 0.5) / count
    fills = 0.3 + 0.4 * places[np.arange(count) * 7 % count]
    return [
        Run(round(cst), round(fill, 2), *size, MEASURING, step_s=0.005 if cst < 200 else 0.01)
        for cst, fill in zip((30 * (1300 / 30) ** places).tolist(), fills.tolist(), strict=True)
    ]


SETS = {
    "tuning": [
        Run(cst, fill, *size)
        for size, fill, cst in product(
            [(0.25, 0.04), (0.17, 0.035)], [0.5, 0.3, 0.7], [30, 80, 200, 500, 1300]
        )
    ],
    "convergence": [
        *(Run(cst, 0.5, step_s=0.005) for cst in (30, 1300)),
        *(Run(cst, fill, refine=1.5) for cst, fill in [(30, 0.5), (30, 0.7), (1300, 0.5)]),
    ],
    "large": [
        _shaken(30, 0.5, 1.0, 0.04),
        _shaken(30, 0.5, 1.0, 0.08),
        _shaken(30, 0.3, 0.8, 0.08),
        _shaken(30, 0.7, 1.2, 0.08),
        _shaken(30, 0.3, 2.5, 0.04),
        _shaken(200, 0.5, 1.0, 0.08),
        _shaken(200, 0.7, 2.0, 0.05),
        _shaken(1300, 0.4, 0.8, 0.08),
        _shaken(3, 0.5, 1.0, 0.04),
    ],
    # The prior of the wall's decay was set with the first in view, and nothing with the second.
    "third": _measurements((0.3, 0.045)),
    "judging": _measurements((0.28, 0.0475)),
    "thinning": [
        Run(cst, 0.5, shakes=MEASURING, flow_index=index)
        for cst, index in [(300, 0.7), (1500, 0.5), (1000, 0.3)]
    ],
}


def kept(name: str) -> list[tuple[Run, NDArray[np.float64]]]:
    """A set's runs, each with the moments that OpenFOAM gave."""
    return list(zip(SETS[name], np.load(KEPT / f"{name}.npy").astype(float), strict=True))


def main() -> None:
    for name in sys.argv[1:]:
        moments = []
        for run in SETS[name]:
            print(name, run, flush=True)
            moments.append(run.solve())
            np.save(KEPT / f"{name}.npy", np.array(moments, dtype=np.float32))


if __name__ == "__main__":
    main()
