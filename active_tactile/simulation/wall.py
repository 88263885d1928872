"""What a slosh loses at the wall whatever its viscosity."""

from typing import NamedTuple

import numpy as np

from active_tactile.features.compiled import compiled

_STUCK_RAD = 1e-4  # A smaller wave meets the contact line as a stiff damper.


class Wall(NamedTuple):
    """A wave that tilts the surface by θ gains the damping ratio `film + friction_rad / θ +
    eddies_per_rad θ`, and the decay `foam_per_s`."""

    film: float = 0.0
    friction_rad: float = 0.0
    eddies_per_rad: float = 0.0
    foam_per_s: float = 0.0


@compiled()
def wall_decay_per_s(wall: Wall, rad_s: float, speed_rad: float) -> float:
    """At an instant when the tilt changes by `speed_rad` in a radian of its cycle.

    The contact line pulls with a constant force and eddies with the speed's square. The factors
    make their means over a cycle those that `Wall` states.
    """
    friction = np.pi / 4 * wall.friction_rad / np.hypot(speed_rad, _STUCK_RAD)
    eddies = 3 * np.pi / 8 * wall.eddies_per_rad * abs(speed_rad)
    return float(wall.foam_per_s + rad_s * (wall.film + friction + eddies))
