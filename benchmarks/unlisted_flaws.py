"""Five flaws that were chosen after the fit was frozen, and without reading it.

python -m benchmarks.unlisted_flaws. Each flaw changes the simulator's samples. A flaw that the
method is changed for is no longer blind, as the tube is not: its results page must say so.
"""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.hardware.sdh.pads import PADS
from active_tactile.hardware.shake import Shake
from active_tactile.probing import Limits
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.hand import Array, Hand
from active_tactile.simulation.pads import SATURATION_COUNTS, THRESHOLD_COUNTS, pad_loads
from active_tactile.simulation.rig import Samples, SimulatedGrasp
from benchmarks.flaws import RIGS, THICKEST_CST, Result, Rig
from benchmarks.markdown import table

SEED = 90_000
LEVER_M = 0.1  # Foreign forces push this far below the load.
HEADER = ["Runs", "Missed", "By over 2 times", "Flagged", "Median interval"]
_SIM, _, _UNCALIBRATED = RIGS["lying"]


class FlawedGrasp(SimulatedGrasp):
    """A flaw sees all samples so far, and draws the same chance each time, so it needs no state."""

    def __init__(self, viscosity_cst: float, seed: int, conditions: Conditions, flaw: str) -> None:
        super().__init__(viscosity_cst, seed, conditions)
        self.hand = Hand(conditions.grasp)
        self.place_m = np.array([0, 0, -conditions.below_axis_m])
        self._flaw, self._flaw_seed = FLAWS[flaw], [seed, 77]
        self._sound: list[Samples] = []

    def shake(self, shake: Shake) -> Samples:
        self._sound.append(new := super().shake(shake))
        flawed = self._flaw(
            Samples.joined(self._sound), self, np.random.default_rng(self._flaw_seed)
        )
        own = slice(-len(new.channels), None)
        return replace(
            new, frame_stamps_ns=flawed.frame_stamps_ns[own], channels=flawed.channels[own]
        )

    def loaded(self, samples: Samples, push_n: Array, moment_nm: Array) -> Samples:
        """With a further push along the motion and moment about the axis, at each joint state."""
        felt_ns = samples.frame_stamps_ns - self.conditions.tactile_delay_s * 1e9
        push_n, moment_nm = (
            np.interp(felt_ns, samples.joint_stamps_ns, each) for each in (push_n, moment_nm)
        )
        if self.conditions.sensor == "wrist":
            forces_n, moments_nm = np.outer(push_n, [1, 0, 0]), np.outer(moment_nm, [0, 1, 0])
            wrenches = self.hand.sensed(self.place_m, forces_n, moments_nm)
            return replace(samples, channels=samples.channels + wrenches)
        counts, grip_n = samples.channels.astype(float), self.draw.grip_n
        shares = pad_loads(moment_nm, grip_n) / pad_loads(np.zeros(1), grip_n) - 1
        for tip, share in zip(PADS[1::2], shares.T, strict=True):
            level = np.minimum(counts[:, tip.texels] / SATURATION_COUNTS, 0.99)
            raw = SATURATION_COUNTS * np.arctanh(level) + THRESHOLD_COUNTS
            counts[:, tip.texels] += (level > 0) * (1 - level**2) * raw * share[:, None]
        return replace(samples, channels=counts.round().clip(0).astype(np.uint16))


def _rate_hz(samples: Samples) -> float:
    return 1e9 / float(samples.joint_stamps_ns[1] - samples.joint_stamps_ns[0])


def drifting_clock(samples: Samples, _: FlawedGrasp, rng: np.random.Generator) -> Samples:
    """The driver counts its stamps from a nominal rate."""
    stamps_ns = samples.frame_stamps_ns * (1 + rng.choice([-0.005, 0.005]))
    return replace(samples, frame_stamps_ns=stamps_ns.astype(np.int64))


def packets(samples: Samples, _: FlawedGrasp, __: np.random.Generator) -> Samples:
    """Samples wait for their packet, and are stamped as they are unpacked."""
    period_ns = 60_000_000
    packet, waited_ns = np.divmod(samples.frame_stamps_ns, period_ns)
    return replace(samples, frame_stamps_ns=(packet + 1) * period_ns + waited_ns // 100)


def rumble(samples: Samples, grasp: FlawedGrasp, rng: np.random.Generator) -> Samples:
    """The arm stands on a table or a mobile base that trembles."""
    rate_hz = _rate_hz(samples)
    band = signal.butter(2, [0.5, 5], "bandpass", fs=rate_hz, output="sos")
    noise = signal.sosfilt(band, rng.normal(size=round(60 * rate_hz)))
    moment_nm = 0.005 * noise[-len(samples.angles_rad) :][::-1] / noise.std()
    return grasp.loaded(samples, -moment_nm / LEVER_M, moment_nm)


def settling(samples: Samples, grasp: FlawedGrasp, rng: np.random.Generator) -> Samples:
    """The container slips a little in the fingers now and then, while the arm moves."""
    chances, steps_nm = rng.random(100_000), rng.normal(0, 0.015, 100_000)
    count = len(samples.angles_rad)
    slips = (chances[:count] < 0.25 / _rate_hz(samples)) & (np.abs(samples.speeds_rad_s) > 1e-4)
    return grasp.loaded(samples, np.zeros(count), np.cumsum(slips * steps_nm[:count]))


def swinging_tube(samples: Samples, grasp: FlawedGrasp, rng: np.random.Generator) -> Samples:
    """A loop of tube hangs from the container, and the shakes swing it."""
    rate_hz, rad_s = _rate_hz(samples), 2 * np.pi * 4 ** rng.random()
    motion = [samples.angles_rad, samples.speeds_rad_s, np.gradient(samples.speeds_rad_s) * rate_hz]
    pulls = grasp.hand.pulls(grasp.place_m - [0, 0, LEVER_M], np.array(motion))[:, 0]
    spring = [2 * 0.05 * rad_s, rad_s**2]
    push_n = 0.03 * signal.lfilter(*signal.bilinear(spring, [1, *spring], rate_hz), pulls)
    return grasp.loaded(samples, push_n, -LEVER_M * push_n)


FLAWS: dict[str, Callable[[Samples, FlawedGrasp, np.random.Generator], Samples]] = {
    "None": lambda samples, *_: samples,
    "A sensor's clock 0.5% off": drifting_clock,
    "Packets every 60 ms, stamped on arrival": packets,
    "A rumble of 5 mN·m, 0.5 to 5 Hz": rumble,
    "Slips of 15 mN·m, one in 4 s": settling,
    "A tube of 30 g that swings at 1 to 4 Hz": swinging_tube,
}


@dataclass(frozen=True)
class FlawedSetting(Setting):
    flaw: str = "None"

    def grasp(self, seed: int) -> tuple[float, SimulatedGrasp]:
        viscosity_cst, sound = super().grasp(seed)
        return viscosity_cst, FlawedGrasp(viscosity_cst, seed, sound.conditions, self.flaw)


def run(rig: Rig, flaw: str, seed: int) -> Result:
    rng = np.random.default_rng([seed, 21])
    viscosity_cst, conditions = THICKEST_CST ** rng.random(), rig.conditions(rng)
    limits = Limits(seconds=rig.seconds)
    setting = FlawedSetting(limits, conditions, viscosity_cst=viscosity_cst, flaw=flaw)
    found = closed_loop(rig.model(), setting, seed)
    reading = found.readings[-1]
    estimate, causes = reading.estimates["viscosity_cst"], reading.causes
    if not found.values:
        causes = (found.ending,)
    elif not causes and not math.isfinite(estimate.value):
        causes = (reading.contents or "no viscosity",)
    result = Result(viscosity_cst, estimate.interval, causes, None)
    low, high = estimate.interval
    print(
        f"{seed} {conditions.sensor} {conditions.bottle} | {flaw} | {viscosity_cst:.3g} cSt as "
        f"{low:.3g} to {high:.3g} {estimate.open_end} | {'MISS' * result.misses()} | "
        f"{len(found.shakes)} shakes, {found.ending} | {' '.join(causes)}",
        file=sys.stderr,
    )
    return result


def row(results: list[Result]) -> list[object]:
    ratios = [one.interval_cst[1] / one.interval_cst[0] for one in results if not one.causes]
    return [
        len(results),
        sum(one.misses() for one in results),
        sum(one.misses(by=2) for one in results),
        len(results) - len(ratios),
        f"×{np.median(ratios):.2f}" if ratios else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lying", type=int, default=60)
    parser.add_argument("--upright", type=int, default=100)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--only", default="", help="the flaws whose names hold this")
    arguments = parser.parse_args()
    groups = {
        "Lying": ([_SIM, _UNCALIBRATED], arguments.lying),
        "Upright": (RIGS["upright"], arguments.upright),
    }
    for name, (rigs, runs) in groups.items():
        seeds = range(arguments.seed, arguments.seed + runs)
        rows = [
            [flaw, *row([run(rigs[seed % len(rigs)], flaw, seed) for seed in seeds])]
            for flaw in FLAWS
            if runs and arguments.only in flaw
        ]
        print(table([name, *HEADER], rows), flush=True)


if __name__ == "__main__":
    main()
