"""The quantities of a container and its contents."""

import math

from active_tactile.probing.quantity import Quantity

VISCOSITY = Quantity("viscosity_cst", "cSt", logarithmic=True, bounds=(0.0, math.inf))
FILL = Quantity("fill", bounds=(0.0, 1.0))
WIDTH = Quantity("width_cm", "cm", bounds=(0.0, math.inf))  # of the round one that rings alike
MASS = Quantity("mass_g", "g", bounds=(0.0, math.inf))
VOLUME = Quantity("volume_ml", "ml", bounds=(0.0, math.inf))
RESONANCE = Quantity("resonance_hz", "Hz", bounds=(0.0, math.inf))
DECAY = Quantity("decay_per_s", "1/s", bounds=(0.0, math.inf))
