"""How clearly the shakes so far would have shown a slosh, had there been one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.constants import g

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.features import LEAST_SLOSH_EVIDENCE, RunValues
from active_tactile.viscosity.response import Array, Transform, angles_of

# The root of the evidence scatters by 1 about its expectation.
SURE_EVIDENCE = (np.sqrt(LEAST_SLOSH_EVIDENCE) + 2.5) ** 2
_STEPS_A_CYCLE = 4
_LATEST_SHAKES = 10
# A rigid load with a delay and a spring answers with the angle and its first derivatives.
_RIGID_ORDERS = 5
# With no slosh to scale it by, a sensor's noise in radians rests on the usual size of the rigid
# load, and may be this many times more.
_UNSCALED_NOISE = 3.0


def would_show(
    run: RunValues,
    shakes: Sequence[Shake],
    decay_per_s: ArrayLike,
    resonance_hz: ArrayLike,
    mass_kg: ArrayLike,
    distance_m: ArrayLike,
) -> Array:
    """For modes of this mass at this distance below the axis, which broadcast: 1 or more if sure.

    It is the chi-squared that no rigid load explains, over that which a fit is sure to notice.
    """
    shakes, omega = shakes[-_LATEST_SHAKES:], 2 * np.pi * np.asarray(resonance_hz)
    step_s = 1 / (_STEPS_A_CYCLE * max(np.max(resonance_hz), *(s.frequency_hz for s in shakes)))
    times_s = np.arange(0, sum(shake.period_s for shake in shakes), step_s)
    transform = Transform(len(times_s), step_s)
    s, angles = transform.s, transform.forward(angles_of(shakes, times_s))
    rigid = np.linalg.qr(transform.inverse([angles * s**n for n in range(_RIGID_ORDERS)]).T)[0]

    # Every signal is a sum of these three series, by weights that follow from the distance.
    ringing = transform.resonator(decay_per_s, omega) * angles
    series = transform.inverse(np.stack([ringing, ringing * s**2, ringing * s**4], axis=-2))
    series = series.astype(float) - series @ rigid @ rigid.T
    gram = step_s * series @ series.swapaxes(-1, -2)

    def power(*weights: Array) -> Array:
        return sum(
            a * b * gram[..., i, j] for i, a in enumerate(weights) for j, b in enumerate(weights)
        )

    lever = np.asarray(distance_m) / g
    moment = power(1 + 0 * lever, 2 * lever, lever**2)  # of (1 + ℓs²)θ
    if not run.force_noise_n:
        return moment / (_UNSCALED_NOISE * run.noise_rad) ** 2 / SURE_EVIDENCE
    force = power(0 * lever, 1 + 0 * lever, lever)  # of s²θ
    evidence = force / run.force_noise_n**2 + moment * (g / run.torque_noise_nm) ** 2
    return evidence * (run.level * g * np.asarray(mass_kg) / omega**2) ** 2 / SURE_EVIDENCE
