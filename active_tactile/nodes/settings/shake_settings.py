"""The shake's shape as parameters, for the nodes that make shakes and those that read them."""

from dataclasses import dataclass

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.nodes.settings.parameters import parameter

_USUAL = ShakeProfile()


@dataclass(frozen=True)
class ShakeSettings:
    """Set these under `/**`, so that all nodes agree. A goal is refused when they do not."""

    amplitude_rad: float = parameter(
        _USUAL.amplitude_rad,
        "How far the joint rocks to each side",
        unit="rad",
        low=0.005,
        high=0.2,
    )
    duration_s: float = parameter(
        _USUAL.duration_s, "Length of a shake, fades included", unit="s", low=1, high=20
    )
    fade_s: float = parameter(_USUAL.fade_s, "Length of each fade", unit="s", low=0.25, high=5)
    rest_s: float = parameter(_USUAL.rest_s, "Rest after each shake", unit="s", low=0.25, high=10)

    @property
    def profile(self) -> ShakeProfile:
        return ShakeProfile(self.amplitude_rad, self.duration_s, self.fade_s, self.rest_s)
