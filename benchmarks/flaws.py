"""Whether a result is right or flagged on rigs with flaws, in closed loop on the simulator.

python -m benchmarks.flaws lying upright --runs 200. A miss is an unflagged 95% interval without the
truth. Liquids are log-uniform from 1 to 500 cSt, and the runs of a row take the models in turn.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from active_tactile import meters
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.inference import Model
from active_tactile.probing import Limits
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import CEILING
from active_tactile.viscosity.fit.features import RunValues
from benchmarks.markdown import table
from benchmarks.viscosity import calibrated

SEED = 80_000  # Development used the seeds below this.
THICKEST_CST = 500.0
HEADER = ["Runs", "Missed", "By over 2 times", "Flagged", "Median interval", "Rig opened"]

Changes = dict[str, Any]
# From a size, of which 1 is the full one, to the fields of `Conditions`.
MODELLED: dict[str, Callable[[float], Changes]] = {
    "A lag of 0.5 s": lambda size: {"tactile_delay_s": 0.02 + 0.48 * size},
    "A low-pass at 2 Hz": lambda size: {"low_pass_hz": 2 / size},
    "A high-pass at 0.5 Hz": lambda size: {"high_pass_hz": 0.5 * size},
    "An average over 0.3 s": lambda size: {"average_s": 0.3 * size},
    "Dry friction of 20 mN·m": lambda size: {"friction_nm": 0.02 * size},
    "Viscous friction of 0.1 N·m·s": lambda size: {"drag_nm_s": 0.1 * size},
    "Backlash of 3 mrad": lambda size: {"backlash_rad": 0.003 * size},
    "A tone of 10 mN·m at 1 Hz": lambda size: {"tone_nm": 0.01 * size},
    "10 cm below the usual place": lambda size: {"below_axis_m": 0.1 * size},
    "10° off level": lambda size: {"off_level_rad": math.radians(10) * size},
}


def _three(rng: np.random.Generator) -> Changes:
    chosen = rng.choice(len(MODELLED), 3, replace=False)
    parts = [list(MODELLED.values())[index](1 - rng.random()) for index in chosen]
    return {name: value for part in parts for name, value in part.items()}


FLAWS: dict[str, Callable[[np.random.Generator], Changes]] = {
    "None": lambda _: {},
    **{name: lambda _, of=of: of(1.0) for name, of in MODELLED.items()},
    "Three of those, of random sizes": _three,
    "None, at a known size and fill": lambda _: {"known": True},
    "Foam's 0.3 /s, at a known size and fill": lambda _: {"foam_per_s": 0.3, "known": True},
    "Foam's 0.3 /s": lambda _: {"foam_per_s": 0.3},
    "A lag of 0.5 to 2 s": lambda rng: {"tactile_delay_s": rng.uniform(0.5, 2)},
    "Other channels": lambda rng: {"channel_order": rng.permutation(6)},
    "A second knock": lambda rng: {"knock_rad": 0.05, "knock_at_s": rng.uniform(2, 8)},
    "A solid on a soft grip": lambda rng: {"contents": "solid", "grip_hz": rng.uniform(1, 4)},
}


class Rig(NamedTuple):
    model: Callable[[], Model]
    conditions: Callable[[np.random.Generator], Conditions]
    seconds: float


@cache
def calibrated_wrist() -> Model:
    return calibrated(Conditions(sensor="wrist"), CEILING, 0)


def _bottle(rng: np.random.Generator, sensor: str) -> Conditions:
    """Of a size that the model allows for."""
    usual = Conditions(sensor=sensor)
    radius_m, length_m = rng.lognormal(0, [0.033, 0.02]) * [0.04, 0.25]
    return replace(usual, bottle=replace(usual.bottle, radius_m=radius_m, length_m=length_m))


def _upright(rng: np.random.Generator) -> Conditions:
    name = f"upright:{rng.uniform(5, 11):.1f}x20"
    return Conditions.holding(name, below_axis_m=rng.uniform(0.18, 0.32))


RIGS = {
    "lying": [
        Rig(cache(lambda: meters.open_model("sim")), lambda rng: _bottle(rng, "sdh"), 20),
        Rig(calibrated_wrist, lambda rng: _bottle(rng, "wrist"), 20),
        Rig(lambda: meters.open_container("lying:25x8"), lambda rng: _bottle(rng, "wrist"), 20),
    ],
    "upright": [Rig(lambda: meters.open_container("upright"), _upright, 15)],
}


class Result(NamedTuple):
    viscosity_cst: float
    interval_cst: tuple[float, float]
    causes: tuple[str, ...]  # of a flag, or why there is no viscosity
    fit: RunValues | None

    def misses(self, by: float = 1.0) -> bool:
        low, high = self.interval_cst
        return not self.causes and not low / by <= self.viscosity_cst <= high * by


def run(rig: Rig, flaw: str, seed: int) -> Result:
    rng = np.random.default_rng([seed, 21])
    viscosity_cst, sound = THICKEST_CST ** rng.random(), rig.conditions(rng)
    changes = FLAWS[flaw](rng)
    known = changes.pop("known", False)
    if "below_axis_m" in changes:
        changes["below_axis_m"] += sound.below_axis_m
    if "channel_order" in changes:
        channels = 6 if sound.sensor == "wrist" else 3
        changes["channel_order"] = tuple(int(x) for x in changes["channel_order"] if x < channels)
    setting = Setting(
        Limits(seconds=rig.seconds), replace(sound, **changes), viscosity_cst=viscosity_cst
    )
    model = rig.model()
    if known:  # A known fill vouches for the bottle's size too.
        bottle = Conditions().bottle if sound.grasp == "side" else sound.bottle
        conditions = replace(sound, bottle=bottle, **changes)
        setting = replace(setting, conditions=conditions, known=lambda one: {"fill": one.draw.fill})
    if "contents" in changes:  # Only a named container can tell, and any viscosity is a miss.
        viscosity_cst = math.nan
    if (known or "contents" in changes) and sound.grasp != "side":
        model = meters.open_container(str(sound.bottle))
    found = closed_loop(model, setting, seed)
    reading, fit = found.readings[-1], RunValues(*found.values[-1]) if found.values else None
    estimate, causes = reading.estimates["viscosity_cst"], reading.causes
    if fit is None:
        causes = (found.ending,)
    elif not causes and not math.isfinite(estimate.value):
        causes = (reading.contents or "no viscosity",)
    return Result(viscosity_cst, estimate.interval, causes, fit)


def row(results: list[Result]) -> list[str]:
    def share(holds: Callable[[Result], object]) -> str:
        return f"{np.mean([bool(holds(each)) for each in results]):.1%}"

    ratios = [one.interval_cst[1] / one.interval_cst[0] for one in results if not one.causes]
    causes = Counter(cause.split(":")[0] for each in results for cause in each.causes)
    return [
        str(len(results)),
        share(Result.misses),
        share(lambda each: each.misses(by=2)),
        share(lambda each: each.causes),
        f"×{np.median(ratios):.2f}" if ratios else "",
        share(lambda each: each.fit and each.fit.opened),
        causes.most_common(1)[0][0][:60] if causes else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="+", choices=RIGS)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--only", default="", help="the flaws whose names hold this")
    arguments = parser.parse_args()
    for name in arguments.rigs:
        rigs, seeds = RIGS[name], range(arguments.seed, arguments.seed + arguments.runs)
        print(table([name.title(), *HEADER, "Usual cause"], []), end="")
        for flaw in (each for each in FLAWS if arguments.only in each):
            cells = row([run(rigs[seed % len(rigs)], flaw, seed) for seed in seeds])
            print("|", " | ".join([flaw, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
