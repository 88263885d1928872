"""The largest shake that a rig's owner and its arm allow."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from active_tactile.hardware.arm.limits import (
    MAX_FREQUENCY_HZ,
    SLOW_HZ,
    malformation,
    own_acceleration,
    peaks,
)
from active_tactile.hardware.shake import Shake, ShakeProfile

SETUP_KEY = "ceiling"
POSTURE_KEY = "posture"
STATES_A_CYCLE = 8  # with fewer, a guard may see a peak 8% short, and a fit cannot interpolate
_ROUNDING = 1 + 1e-9


@dataclass(frozen=True)
class Ceiling:
    """The defaults are a real rig's. With `only`, nothing but the frequency may change.

    `speed_rad_s` and `acceleration_rad_s2` are the arm's: they bound a shake, and the brake from
    any moment of it. Above 1.1 Hz, a shake with its fades has at most `fast_acceleration_rad_s2`,
    or if that is not set, the acceleration that `amplitude_rad` has at 1.1 Hz.
    """

    amplitude_rad: float = 0.04
    frequency_hz: float = SLOW_HZ
    duration_s: float = 5.0
    speed_rad_s: float = math.inf
    acceleration_rad_s2: float = math.inf
    only: ShakeProfile | None = None
    fast_acceleration_rad_s2: float | None = None
    joint_rate_hz: float = math.inf  # stated only if it is too low for some shakes
    dead_band_rad: float = 0.0  # how far friction holds the rocking joint from its command

    @property
    def smallest_amplitude_rad(self) -> float:
        """In a smaller shake, the dead band alone would pass for an arm that does not follow."""
        return 3 * self.dead_band_rad

    @property
    def fastest_rad_s2(self) -> float:
        """The most acceleration that a shake above 1.1 Hz may have."""
        return self.fast_acceleration_rad_s2 or self.amplitude_rad * (2 * math.pi * SLOW_HZ) ** 2

    def largest_amplitude_rad(self, shake: Shake) -> float:
        """Of a shake with this frequency and timing."""
        unit, largest_rad = replace(shake, amplitude_rad=1.0), self.amplitude_rad
        if shake.frequency_hz > SLOW_HZ * _ROUNDING:
            largest_rad = min(largest_rad, self.fastest_rad_s2 / own_acceleration(unit))
        if self.speed_rad_s == self.acceleration_rad_s2 == math.inf:
            return largest_rad
        _, speed, acceleration = peaks(unit) * _ROUNDING**2
        return min(largest_rad, self.speed_rad_s / speed, self.acceleration_rad_s2 / acceleration)

    def too_slow_for(self, frequency_hz: float) -> str:
        """Why no shake may be this fast, with the remedy; or nothing."""
        if frequency_hz > self.frequency_hz * _ROUNDING:
            return (
                f"{frequency_hz:.3g} Hz is above this rig's ceiling of {self.frequency_hz:g} Hz: "
                "if the arm and its load may shake that fast, add the line `max_frequency_hz: "
                f"{math.ceil(round(2 * frequency_hz, 6)) / 2}` to the `config:=` file"
            )
        if (needed_hz := STATES_A_CYCLE * frequency_hz) > self.joint_rate_hz:
            return (
                f"the arm's joint states come {self.joint_rate_hz:.0f} times a second, and a shake "
                f"at {frequency_hz:.3g} Hz needs {math.ceil(needed_hz)}: set `joint_states_topic` "
                "to the driver's own topic, or raise its rate"
            )
        return ""

    def too_soft_for(self, amplitude_rad: float) -> str:
        """Why the arm would not follow so small a shake, with the remedy; or nothing."""
        if amplitude_rad >= self.smallest_amplitude_rad:
            return ""
        return (
            f"friction holds the joint up to {1e3 * self.dead_band_rad:.2g} mrad from its command, "
            f"which spoils a shake of {1e3 * amplitude_rad:.2g} mrad: let the controller command "
            "positions, and then add the line `dead_bands_rad: [0.0]` to the `config:=` file"
        )

    def unfit_for(self, resonance_hz: float) -> list[str]:
        """Each reason why a slosh cannot be shaken at this resonance, as `cause: remedy`."""
        shake = Shake(min(resonance_hz, MAX_FREQUENCY_HZ))
        too_slow = self.too_slow_for(shake.frequency_hz)
        reasons = [
            too_slow and f"this container needs fast shakes, but {too_slow}",
            self.too_soft_for(self.largest_amplitude_rad(shake)),
        ]
        return list(filter(None, reasons))

    def flaw(self, shake: Shake) -> str:
        """Why the shake is not allowed, or nothing."""
        if not all(0 < value < math.inf for value in asdict(shake).values()):
            return "a shake's frequency, amplitude, duration, rest and fade must be positive"
        if flaw := malformation(shake):
            return flaw
        if self.only and shake.profile != self.only:
            return "on this arm only a shake's frequency may change"
        if flaw := self.too_slow_for(shake.frequency_hz):
            return flaw
        if flaw := self.too_soft_for(shake.amplitude_rad):
            return flaw
        for name, unit, most in [
            ("duration_s", "s", self.duration_s),
            ("amplitude_rad", "rad", self.largest_amplitude_rad(shake)),
        ]:
            if (value := getattr(shake, name)) > most * _ROUNDING:
                return f"{name} is {value:g}, above this rig's ceiling of {most:.3g} {unit}"
        return ""

    def to_setup(self) -> dict[str, str]:
        """For the heartbeat of the node that moves the arm."""
        return {SETUP_KEY: json.dumps(asdict(self))}

    @classmethod
    def from_setup(cls, setup: Mapping[str, Any]) -> "Ceiling":
        """A rig that states none makes its usual shake alone, at up to 1.1 Hz."""
        if SETUP_KEY not in setup:
            usual = ShakeProfile.from_setup(setup)
            return cls(usual.amplitude_rad, duration_s=usual.duration_s, only=usual)
        stated = json.loads(setup[SETUP_KEY])
        return cls(**stated | {"only": stated["only"] and ShakeProfile(**stated["only"])})


def slosh_refusal(setup: Mapping[str, Any], resonance_hz: float) -> str:
    """Why the rig of these heartbeats cannot drive a slosh up to this resonance, or nothing.

    It names all that is known before a shake: the pose, the ceiling, the joint states' rate and
    the joint's friction. The pose counts only for fast shakes, since a dry run rocks its lying
    bottle in any pose.
    """
    posture = setup.get(POSTURE_KEY, "") if resonance_hz > SLOW_HZ else ""
    reasons = [posture, *Ceiling.from_setup(setup).unfit_for(resonance_hz)]
    return "; ".join(filter(None, reasons))
