"""The contents' mass and volume, from the force that was added since the empty hand was tared."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.constants import g

from active_tactile.viscosity.fit.features import RunValues

Array = NDArray[np.float64]

_TARE_N = ("tare_x_n", "tare_y_n", "tare_z_n")
KNOWN_NAMES = ("empty_g", *_TARE_N, "tare_std_n", "tare_age_s", "tare_moved_rad")
OLDEST_TARE_S = 120.0  # By then the drift alone is 40 g.
MOST_MOVED_RAD = 0.01
# Standard deviations, from what a UR10e's user reported: a drift of 0.2 N a minute, and 1 kg
# weighed as 0.99 kg along the sensor's z but as 1.14 to 1.37 kg across it.
_DRIFT_N_PER_S = 0.2 / 60
_WALK_N_IN_1_S = 0.1 / 60**0.5  # A bias also wanders: by half as much in that minute, we assume.
_GAIN_ALONG, _GAIN_ACROSS = 0.02, 0.18
_HAND_N = 25.0  # an SDH with its adapter, whose weight turns with the pose
_EMPTY_G = (10.0, 500.0)  # from a thin plastic bottle to a large glass jar
# In g/ml. 95% lie between spirits' 0.83 and glycerol's 1.28.
_DENSITY, _DENSITY_SPREAD = 1.03, 0.11
# A container counts as empty only if it cannot hold over a few spoonfuls.
_MOST_IF_EMPTY_G = 40.0
_SURELY_SLOSHING = 0.5  # of the mass that the slosh's force implies, whose scale is rough
_SHALLOWEST = 0.2  # depth over width, at which a liquid rings a fifth slower than a deep one
_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class Weighing:
    """Draws of the contents' mass, or the `reason` why there are none."""

    masses_g: Array
    reason: str = ""

    @cached_property
    def volumes_ml(self) -> Array:
        """If the contents are a liquid."""
        spread = np.random.default_rng(1).lognormal(0, _DENSITY_SPREAD, len(self.masses_g))
        return self.masses_g / (_DENSITY * spread)

    @property
    def may_be_empty(self) -> bool:
        return not len(self.masses_g) or np.mean(self.masses_g == 0) > 0.002

    @property
    def is_empty(self) -> bool:
        weighed = len(self.masses_g) > 0
        return bool(
            weighed and self.may_be_empty and np.quantile(self.masses_g, 0.975) < _MOST_IF_EMPTY_G
        )


NOT_WEIGHED = Weighing(np.empty(0))


def contradictions(
    weighing: Weighing, width_cm: float | None, said_ml: float | None
) -> tuple[str, ...]:
    """Where a liquid's weight disagrees with an estimated width, or with a fill that was given."""
    if not len(volumes_ml := weighing.volumes_ml):
        return ()
    least_ml, most_ml = np.quantile(volumes_ml, [0.001, 0.999])
    if width_cm and most_ml < _SHALLOWEST * np.pi * width_cm**3 / 4:
        return ("so little liquid is too shallow to tell the width by: name the container's size",)
    if said_ml and not least_ml <= said_ml <= most_ml:
        return ("the weight does not fit the fill that was given: check both, and the container",)
    return ()


def weigh(
    run: RunValues, known: Mapping[str, float], first_shake_s: float, room_m3: float | None = None
) -> Weighing:
    """`known` may hold KNOWN_NAMES. The run's force is the mean over its first shake and rest."""
    if not run.force_noise_n and _TARE_N[0] not in known:
        return NOT_WEIGHED
    if reason := _why_not(run, known):
        return Weighing(np.empty(0), reason)
    added_n = np.array([run.force_x_n, run.force_y_n, run.force_z_n]) - [known[n] for n in _TARE_N]
    weight_n, along_n = np.linalg.norm(added_n), abs(added_n[2])
    age_s = abs(known.get("tare_age_s", OLDEST_TARE_S)) + first_shake_s / 2
    error_n = np.linalg.norm(
        [
            run.force_noise_n / np.sqrt(first_shake_s),
            known.get("tare_std_n", 0),
            _DRIFT_N_PER_S * age_s,
            _WALK_N_IN_1_S * np.sqrt(age_s),
            _HAND_N * known.get("tare_moved_rad", 0),
        ]
    )
    gain = np.interp((along_n / max(weight_n, 1e-9)) ** 2, [0, 1], [_GAIN_ACROSS, _GAIN_ALONG])
    rng = np.random.default_rng(0)
    # Errors across the weight's direction only ever lengthen it.
    across_n2 = error_n**2 * rng.chisquare(2, _DRAWS)
    totals_n = np.sqrt(np.maximum(weight_n**2 - across_n2, 0)) + rng.normal(0, error_n, _DRAWS)
    totals_g = 1000 / g * totals_n * rng.lognormal(0, gain, _DRAWS)
    if "empty_g" in known:
        masses_g = totals_g - known["empty_g"]
    else:
        heaviest_g = np.maximum(totals_g, _EMPTY_G[0]) if run.sloshes else np.inf
        lightest, heaviest = np.log(_EMPTY_G[0]), np.log(np.minimum(heaviest_g, _EMPTY_G[1]))
        masses_g = totals_g - np.exp(rng.uniform(lightest, heaviest, _DRAWS))
    if reason := _why_impossible(run, totals_g, masses_g):
        return Weighing(np.empty(0), reason)
    weighing = Weighing(np.maximum(masses_g, 0))
    if run.sloshes and room_m3 and np.quantile(weighing.volumes_ml, 0.05) > 1e6 * room_m3:
        reason = f"{masses_g.mean():.0f} g of liquid would not fit in the container"
        return Weighing(np.empty(0), f"{reason}: check its size, `--empty-g` and the tare")
    return weighing


def _why_impossible(run: RunValues, totals_g: Array, masses_g: Array) -> str:
    """A tare with the container in hand, or a gross mass given as the container's own."""
    if np.quantile(totals_g, 0.025) <= 0:
        return (
            "no more was added since the tare than the sensor may have drifted: tare with an "
            "empty hand, just before picking the container up"
        )
    added = f"{totals_g.mean():.0f} g were added since the tare"
    remedy = "check `--empty-g`, and tare with an empty hand"
    if masses_g.max() < 0:
        return f"{added}, less than the container: {remedy}"
    sloshing_g = _SURELY_SLOSHING * 1000 / g * run.least_slosh_n_per_rad
    if run.sloshes and np.quantile(masses_g, 0.975) < sloshing_g:
        return f"{added}, less than the container and what sloshes in it: {remedy}"
    return ""


def _why_not(run: RunValues, known: Mapping[str, float]) -> str:
    if not run.force_noise_n:
        return "this sensor gives no force"
    if not all(name in known for name in _TARE_N):
        return "nothing was tared: run `active-tactile tare` with an empty hand first"
    if run.stuck_force:
        return "the force stays at one value: widen the sensor's range, or check its driver"
    if (age_s := known.get("tare_age_s", 0)) > OLDEST_TARE_S:
        return (
            f"the tare was {age_s:.0f} s old, and the sensor drifts: tare again, at most "
            f"{OLDEST_TARE_S:g} s before measuring"
        )
    if (moved_rad := known.get("tare_moved_rad", 0)) > MOST_MOVED_RAD:
        return (
            f"the tare is of another pose, by {moved_rad:.2g} rad in a joint: tare in the pose "
            "in which the container is measured"
        )
    return ""
