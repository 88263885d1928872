"""What a simulated hand holds, for the simulators and the dry run alike."""

from dataclasses import dataclass, replace
from typing import Any

from active_tactile.errors import InputError
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.simulation.conditions import FILL_LIMITS, Conditions
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.rig import VISCOSITY_LIMITS_CST
from active_tactile.simulation.wrist import WRISTS
from active_tactile.viscosity.containers import parse_container

_LOW_CST, _HIGH_CST = VISCOSITY_LIMITS_CST
_WRISTS = tuple(name for name, model in WRISTS.items() if not model.joint_torque)


@dataclass(frozen=True)
class HeldSettings:
    viscosity_cst: float = parameter(
        30.0, "The liquid in the container", unit="cSt", low=_LOW_CST, high=_HIGH_CST
    )
    fill: float = parameter(
        Bottle.fill, "The share of it that is filled", low=FILL_LIMITS[0], high=FILL_LIMITS[1]
    )
    bottle: str = parameter(str(Bottle()), "A lying bottle's inner length and width", unit="cm")
    container: str = parameter(
        "", "In its place, as `upright:6.4x20`; picked up for each goal that names no other size"
    )
    contents: str = parameter("liquid", "What is in it", choices=("liquid", "solid", "empty"))
    empty_g: float = parameter(
        0.0, "Its own mass; 0 for 30 g upright and 100 g lying", unit="g", low=0, high=5000
    )
    sensor: str = parameter("sdh", "`sdh` simulates the hand's pads; any other, a wrist's wrench")
    wrist: str = parameter("ur5e", "Whose noise and gain errors that has", choices=_WRISTS)

    @property
    def empty_between_goals(self) -> bool:
        """Whether the hand holds nothing while no goal runs, so that the wrist can be tared."""
        return bool(self.container) and self.sensor != "sdh"

    def holding(self, named: str = "") -> Conditions:
        """The rig during a goal that names this container, or none."""
        changes: dict[str, Any] = {"empty_kg": self.empty_g / 1000} if self.empty_g else {}
        return Conditions.holding(
            named if self._can_pick_up(named) else self.container or self.bottle,
            fill=self.fill,
            contents=self.contents,
            sensor="sdh" if self.sensor == "sdh" else "wrist",
            wrist=self.wrist,
            **changes,
        )

    def idle(self) -> Conditions:
        """The rig before its first goal."""
        held = self.holding()
        return replace(held, contents="nothing") if self.empty_between_goals else held

    def _can_pick_up(self, named: str) -> bool:
        """Lying and standing containers need different poses, and the simulated arm keeps one."""
        try:
            own, other = parse_container(self.container), parse_container(named)
        except InputError:
            return False
        return other.sized and (own.kind == "lying") == (other.kind == "lying")
