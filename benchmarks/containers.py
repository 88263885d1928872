"""Contents, amount and thickness of unknown upright containers, in closed loop on the simulator.

python -m benchmarks.containers PART [--runs N] [--seed N]
"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from active_tactile import meters
from active_tactile.evaluation.simulated import Setting, SimulatedRun, closed_loop
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.probing import ActionSpace, Estimate, Limits, Reading
from active_tactile.sensors.tare import Tare, as_known
from active_tactile.sensors.wrench import Wrench
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import SimulatedGrasp
from active_tactile.simulation.upright import slosh_modes as true_modes
from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.detection import USUAL_WRIST, expected_evidence
from active_tactile.viscosity.fit.features import LEAST_SLOSH_EVIDENCE, RunValues
from active_tactile.viscosity.modes import slosh_modes
from active_tactile.viscosity.slosh_grid import Modes
from benchmarks.markdown import table

SEED = 7_000_000  # Development used seeds below this.
TUNING_SEED = 1_000_000
CEILING = Ceiling(frequency_hz=5.0)  # a real rig's, raised to 5 Hz: at most 1.9 rad/s²
HOLD_S = 0.2  # The arm holds its pose this long before each fast shake.
MODEL = meters.open_container("upright")


@dataclass(frozen=True, eq=False)
class Trial:
    grasp: SimulatedGrasp
    run: SimulatedRun

    @property
    def truth(self) -> str:
        return self.grasp.conditions.contents.replace("solid", "still")

    @property
    def said(self) -> str:
        return self.run.readings[-1].contents

    @property
    def seconds(self) -> list[float]:
        return [s + HOLD_S * count for count, s in enumerate(self.run.seconds, 1)]

    @property
    def contents_s(self) -> float:
        """When the contents were named, for good."""
        unsure = [i for i, one in enumerate(self.run.readings) if one.contents != self.said]
        return self.seconds[max(unsure, default=-1) + 1] if self.said else np.inf

    @property
    def miss(self) -> str:
        """How the contents went unnamed or were misnamed, if they count and did."""
        if self.said == self.truth or (self.truth == "liquid" and self.run.viscosity_cst >= 500):
            return ""
        name = self.grasp.conditions.contents.capitalize()
        if self.said or self.truth != "liquid":
            return f"{name}, called {self.said or 'nothing'}"
        return f"{name}, {'flagged' if RunValues(*self.run.values[-1]).sloshes else 'unseen'}"

    def oracle_sees(self, shakes: Sequence[Shake]) -> bool:
        """Whether a fit that lost none of the true slosh's evidence would find it in these."""
        mass_kg, above_m, rad_s, decay = np.array(
            true_modes(self.run.viscosity_cst, self.grasp.draw.bottle)
        )[:, :1]
        mode = Modes(decay + rad_s * self.grasp.draw.wall.film, rad_s / (2 * np.pi), mass_kg)
        distance_m = self.grasp.conditions.below_axis_m - above_m
        evidence = expected_evidence(mode, distance_m, USUAL_WRIST, shakes)
        return evidence.item() >= LEAST_SLOSH_EVIDENCE

    def pair(self, name: str) -> tuple[Estimate, float] | None:
        """An estimate that was given without a flag, and its truth."""
        grasp, estimate = self.grasp, self.run.readings[-1].estimates.get(name)
        truths = {
            "viscosity_cst": self.run.viscosity_cst,
            "mass_g": 1e3 * grasp.contents_kg,
            "volume_ml": 1e6 * grasp.contents_m3,
            "width_cm": 100 * grasp.draw.bottle.round_width_m,
        }
        return (estimate, truths[name]) if self.said and estimate and estimate.value >= 0 else None


def trial(seed: int, setting: Setting, tare_age_s: float = 10.0, **rig: Any) -> Trial:
    """Two in three are round, and one in five is still or empty. Its own mass is given."""
    rng = np.random.default_rng([seed, 97])
    width, across, height = rng.uniform([5, 5, 12], [11, 11, 25]).round(1)
    name = f"upright:{width}x{height}" if rng.random() < 2 / 3 else f"box:{width}x{across}x{height}"
    viscosity_cst, empty_kg, film = np.exp(
        rng.uniform(*np.log([[1, 0.015, 0.001], [1500, 0.3, 0.015]]))
    )
    drawn = {
        "contents": str(rng.choice(["liquid", "solid", "empty"], p=[0.8, 0.1, 0.1])),
        "below_axis_m": rng.uniform(0.18, 0.32),
        "empty_kg": empty_kg,
        "density": rng.uniform(850, 1270),
        "film_ratio": film,
    }
    fill, grasps = rng.uniform(0.3, 0.85), []
    # The drawn distance is that of the sloshing mass, and the rig's that of the liquid's centre.
    mode = slosh_modes(parse_container(name), fill)[0]
    drawn["below_axis_m"] += float(mode.height_m - mode.level_m / 2)

    def known(grasp: SimulatedGrasp) -> dict[str, float]:
        grasps.append(grasp)
        if grasp.conditions.sensor != "wrist" or grasp.conditions.wrist == "panda":
            return {}
        samples = grasp.empty_hand(tare_age_s)
        tare = Tare.of(
            Wrench(), list(zip(samples.frame_stamps_ns, samples.channels, strict=True)), []
        )
        age_s = -tare.stamp_ns / 1e9
        return as_known(tare.force_n, tare.std_n, age_s, 0) | {"empty_g": 1e3 * empty_kg}

    setting = replace(
        setting,
        conditions=Conditions.holding(name, **drawn | rig),
        ceiling=CEILING,
        viscosity_cst=setting.viscosity_cst or viscosity_cst,
        fill=fill,
        known=known,
    )
    run = closed_loop(MODEL, setting, seed)
    return Trial(grasps[0], run)


def _pairs(trials: Sequence[Trial], name: str) -> np.ndarray:
    """Rows of the value, the interval's ends and the truth."""
    pairs = filter(None, (each.pair(name) for each in trials))
    return np.reshape([(one.value, *one.interval, truth) for one, truth in pairs], (-1, 4))


def _median(values: Any, form: str) -> str:
    return format(np.median(values), form) if len(values) else ""


def _held(rows: np.ndarray) -> str:
    held = (rows[:, 1] <= rows[:, 3]) & (rows[:, 3] <= rows[:, 2])
    return f"{held.mean():.1%}" if len(rows) else ""


def summary(trials: Sequence[Trial]) -> dict[str, str]:
    liquids = [each for each in trials if each.truth == "liquid"]
    thin = [each for each in liquids if each.run.viscosity_cst < 500]
    judged = thin + [each for each in trials if each.truth != "liquid"]
    viscosity, volume, width = (
        _pairs(liquids, n) for n in ("viscosity_cst", "volume_ml", "width_cm")
    )
    mass, thick = _pairs(trials, "mass_g"), viscosity[viscosity[:, 3] >= 50]
    mass_errors = np.abs(mass[:, 0] - mass[:, 3])
    wrong = [each for each in judged if each.said not in ("", each.truth)]
    right = np.mean([each.said == each.truth for each in judged])
    solids = [each.said == "still" for each in trials if each.truth == "still"]
    return {
        "Robot time, median": _median([each.seconds[-1] for each in trials], ".1f") + " s",
        "Until the contents are named": _median([t.contents_s for t in trials], ".1f") + " s",
        "Contents right, liquids over 500 cSt aside": f"{right:.1%}",
        "Contents wrong": f"{len(wrong) / len(judged):.1%}",
        "Solids called still": f"{sum(solids)} of {len(solids)}",
        "Liquids under 500 cSt called still": str(sum(each.said == "still" for each in thin)),
        "Viscosity from 50 cSt up: median factor": _median(
            np.exp(np.abs(np.log(thick[:, 0] / thick[:, 3]))), ".2f"
        ),
        "Its median interval": _median(thick[:, 2] / thick[:, 1], ".2f"),
        "Viscosity intervals that hold": _held(viscosity),
        "Width: median error": _median(np.abs(width[:, 0] / width[:, 3] - 1), ".1%"),
        "Width intervals that hold": _held(width),
        "Mass: median error, g": _median(mass_errors, ".1f"),
        "The same, over 5 g or 3%": _median(mass_errors / np.maximum(5, 0.03 * mass[:, 3]), ".2f"),
        "Mass intervals that hold": _held(mass),
        "Volume: median interval": _median(volume[:, 2] / np.maximum(volume[:, 1], 1), ".2f"),
        "Volume intervals that hold": _held(volume),
        "Steepest surface, rad": f"{max(each.grasp.steepest_rad for each in trials):.3f}",
    }


def _side_by_side(cases: dict[str, list[Trial]]) -> str:
    columns = list(map(summary, cases.values()))
    return table(["", *cases], [[name, *(each[name] for each in columns)] for name in columns[0]])


def usual(seeds: range) -> str:
    trials = [trial(seed, Setting()) for seed in seeds]
    boxes = [each for each in trials if each.grasp.draw.bottle.across_m]
    cases = {"All": trials, "Round": [t for t in trials if t not in boxes], "Boxes": boxes}
    return f"{_side_by_side(cases)}\n{_misses(trials)}"


def _misses(trials: Sequence[Trial]) -> str:
    """The oracle gets the run's own shakes, and then as long a sweep with no limit on the tilt."""
    sweep = [Shake(hz, 1, 4, 0.5, 0.5) for hz in (1.5, 3.25, 3.75, 4.25, 5.0)]
    sweep = [replace(one, amplitude_rad=CEILING.largest_amplitude_rad(one)) for one in sweep]
    rows = []
    for miss in sorted({each.miss for each in trials} - {""}):
        own = [each for each in trials if each.miss == miss]
        liquids = [each for each in own if each.truth == "liquid"]
        seen = [(one.oracle_sees(one.run.shakes), one.oracle_sees(sweep)) for one in liquids]
        medians = (
            _median([1e3 * each.grasp.contents_kg for each in own], ".0f"),
            _median([100 * each.grasp.draw.bottle.width_m for each in liquids], ".1f"),
            _median([each.run.viscosity_cst for each in liquids], ".0f"),
        )
        rows.append([miss, len(own), *medians, *(np.sum(seen, axis=0) if seen else ["", ""])])
    header = ["Miss", "Runs", "Median g", "cm", "cSt", "An oracle sees", "With no tilt limit"]
    return table(header, rows)


def hiding(seeds: range) -> str:
    """Liquids alone, at the viscosities that could most easily pass for still."""
    rows = []
    for viscosity_cst in (100, 300, 490):
        setting = Setting(viscosity_cst=viscosity_cst)
        said = [trial(seed, setting, contents="liquid").said for seed in seeds]
        rows.append([viscosity_cst, *(said.count(each) for each in ("liquid", "", "still"))])
    return table(["cSt", "Liquid", "No answer", "Still"], rows)


def rigs(seeds: range) -> str:
    cases: dict[str, dict[str, Any]] = {
        "Tare 60 s old": {"tare_age_s": 60},
        "From the side": {"grasp": "side", "below_axis_m": 0.0},
        "ATI Gamma": {"wrist": "ati"},
        "UR10e": {"wrist": "ur10e"},
        "Panda's joint": {"wrist": "panda"},
        "SDH pads": {"sensor": "sdh"},
    }
    return _side_by_side(
        {name: [trial(s, Setting(), **rig) for s in seeds] for name, rig in cases.items()}
    )


@dataclass(frozen=True)
class Sweep:
    """These frequencies in turn, each as large as is safe by the same limit as the active policy's.

    Where a shake cannot be made safely, it makes the slow one and waits.
    """

    frequencies_hz: tuple[float, ...]
    duration_s: float
    rest_s: float

    def __call__(self, space: ActionSpace, done: Sequence[Shake], _: Reading) -> Shake | None:
        wanted_hz = self.frequencies_hz[len(done) % len(self.frequencies_hz)]
        wanted = wanted_hz, self.duration_s, self.rest_s
        own = [s for s in space.shakes if (s.frequency_hz, s.duration_s, s.rest_s) == wanted]
        slow = [shake for shake in space.shakes if shake.frequency_hz < 1]
        return next(iter(own + slow), None)


BEST_SWEEP = Sweep((2.5, 3.5, 4.5, 3.0, 4.0, 5.0), 1.0, 0.5)


def _swept(sweep: Sweep, seeds: Sequence[int]) -> list[Trial]:
    return [trial(seed, Setting(Limits(seconds=30), policy=sweep)) for seed in seeds]


def _error_at(trials: Sequence[Trial], seconds: float) -> float:
    """The mean squared error in log10 cSt. No answer, or a flagged one, errs by a factor of 3."""
    factors = []
    for each in trials:
        known = each.run.readings[: np.searchsorted(each.seconds, seconds, "right")]
        liquid = known and known[-1].contents == "liquid"
        found_cst = known[-1].estimates["viscosity_cst"].value if liquid else 0
        factors.append(found_cst / each.run.viscosity_cst or 3)
    return float(np.mean(np.log10(factors) ** 2))


def _thick(seeds: range) -> list[int]:
    """Those of liquids from 50 to 500 cSt, which a run can both find and measure."""
    drawn = (trial(seed, Setting(schedule=lambda _: ())) for seed in seeds)
    kept = (one.truth == "liquid" and 50 <= one.run.viscosity_cst <= 500 for one in drawn)
    return list(itertools.compress(seeds, kept))


def sweeps(seeds: range) -> str:
    """Finds BEST_SWEEP, on seeds of its own."""
    thick, rows = _thick(range(TUNING_SEED, TUNING_SEED + len(seeds))), []
    ladders = [(2.75, 3.25, 3.75, 4.25), (2.5, 3.5, 4.5, 3.0, 4.0, 5.0)]
    for ladder, timing in itertools.product(ladders, [(0.5, 1.5), (1.0, 0.5), (1.0, 1.5)]):
        trials = _swept(sweep := Sweep(ladder, *timing), thick)
        rows.append([sweep, *(f"{_error_at(trials, limit):.3f}" for limit in (10, 20, 30))])
    return table(["Sweep", "Error at 10 s", "20 s", "30 s"], rows)


def policies(seeds: range) -> str:
    thick = _thick(seeds)
    active, swept = [trial(seed, Setting()) for seed in thick], _swept(BEST_SWEEP, thick)
    mean_s = np.mean([each.seconds[-1] for each in active])
    rows = [["Active, until it stops", f"{mean_s:.1f}", f"{_error_at(active, np.inf):.3f}"]]
    rows += [
        ["Active, cut short", limit, f"{_error_at(active, limit):.3f}"] for limit in (7, 10, 14)
    ]
    rows += [["Sweep", limit, f"{_error_at(swept, limit):.3f}"] for limit in (10, 14, 20, 30)]
    return table([f"{len(thick)} liquids", "Seconds", "Error"], rows)


def main() -> None:
    parts = {"usual": (usual, 500), "rigs": (rigs, 60), "policies": (policies, 400)}
    parts |= {"hiding": (hiding, 200), "sweeps": (sweeps, 60)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, help="for each column")
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    part, runs = parts[arguments.part]
    print(part(range(arguments.seed, arguments.seed + (arguments.runs or runs))))


if __name__ == "__main__":
    main()
