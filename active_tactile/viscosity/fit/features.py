"""Features of the whole run so far: the slosh's decay and resonance, and how sure the fit is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.pipeline import Extractor, FeaturePipeline
from active_tactile.features.trace import Trace
from active_tactile.viscosity.fit.hypotheses import of_shakes
from active_tactile.viscosity.fit.learning import learnt_prior
from active_tactile.viscosity.fit.unknowns import DEEP, HELD, UNKNOWNS, Band, RigPrior

_LEARNING_ROUNDS = 3
_LEARNING_GRASPS = 150
# In chi-squared.
LEAST_SLOSH_EVIDENCE, _CLEAR_EVIDENCE = 30.0, 200.0
_RINGING_OF_NOISE = 15.0  # Four in five solids of `benchmarks.containers` stay under it.


class RunValues(NamedTuple):
    """What the shakes of a grasp say together. Radians are those of an equivalent tilt."""

    decay_per_s: float  # the part that is linear in the wave
    resonance_hz: float
    decay_std_per_s: float
    log_resonance_std: float
    correlation: float
    noise_rad: float  # the sensor's, over one second
    unexplained: float  # the share of the signal's variance that is neither fitted nor noise
    slosh_evidence: float  # how much worse a rigid body fits, in chi-squared
    rig_surprise: float  # how far the rig's unknowns are from their prior, in chi-squared
    wave_rad: float = 0.0  # the slosh as the last rest ends: its size
    wave_phase_rad: float = 0.0  # and its phase
    # With a wrench only:
    force_x_n: float = 0.0  # the mean force at the pose, bias included
    force_y_n: float = 0.0
    force_z_n: float = 0.0
    force_noise_n: float = 0.0  # over one second
    torque_noise_nm: float = 0.0  # over one second, about the rocking axis
    level: float = 0.0  # the sine of the rocking axis's angle from the vertical
    level_std: float = 0.0
    lever_m: float = 0.0  # the rigid load's centre below the axis
    sensor_m: float = (
        0.0  # the sensor below the axis; like the last, good only where `level_std` is
    )
    slosh_n_per_rad: float = 0.0  # the free slosh's sideways force, by the surface's tilt
    # With any sensor:
    largest_wave_rad: float = 0.0
    other_decay_per_s: float = 0.0  # what friction and eddies add to the decay of that wave
    delay_s: float = 0.0  # of the sensor's stamps against the arm's
    tone_hz: float = 0.0  # a steady tone that was taken out of the signal; 0 if there was none
    left_out: float = 0.0  # samples that were dropped as glitches
    disagreement: float = 0.0  # the worst between two views of the run, in chi-squared
    uncaused: float = 0.0  # the share of the signal's variance that is a knock no motion caused
    on_bound: float = 0.0  # 1, 2 or 3 if the resonance, the delay or the steepening ended on one
    opened: float = 0.0  # 1 if the run overruled what the model knows of the rig
    unfelt: float = 0.0  # 1 if nothing in the signal follows the motion
    window_shakes: float = 0.0  # the last shakes, which were fitted together
    unchecked: float = 0.0  # 1 while the run is too short for a flaw of the rig to show
    steepening_shortfall: float = 0.0  # against the model's, as a share of the theoretical value
    second_resonance: float = 0.0  # what one would explain beside a deep liquid's, in chi-squared
    slosh_arm_m: float = 0.0  # with a wrench: the free slosh's torque over its force
    opening_gain: float = 0.0  # how much better an open rig fitted, in chi-squared
    slosh_std_n_per_rad: float = 0.0  # with a wrench: the noise in `slosh_n_per_rad`
    ringing_evidence: float = 0.0  # with a wrench: of any oscillator, if the fit first saw none
    stuck_force: float = 0.0  # 1 if the largest force of the first shake dwelt at one value

    @property
    def is_ring_down(self) -> bool:
        """Without the arm's motion there is no scale, and all that is in radians is 0."""
        return self.noise_rad == 0

    @property
    def sloshes(self) -> bool:
        """If not, the decay and the resonance are those of noise."""
        return self.slosh_evidence >= LEAST_SLOSH_EVIDENCE

    @property
    def most_evidence(self) -> float:
        """That a slosh may have given, counting one that the fit has missed."""
        return max(self.slosh_evidence, self.ringing_evidence - _RINGING_OF_NOISE)

    @property
    def sloshes_clearly(self) -> bool:
        """So that no other resonance could fit as well."""
        return self.slosh_evidence >= _CLEAR_EVIDENCE

    @property
    def least_slosh_n_per_rad(self) -> float:
        """The lower end of its 95% interval. A torque may show a slosh whose force is noise."""
        return self.slosh_n_per_rad - 1.96 * self.slosh_std_n_per_rad


@dataclass(frozen=True, eq=False)
class RunFeatures(FeaturePipeline):
    """The values are cumulative: those of a shake replace those of the shakes before it."""

    kind = "run"
    version = 2
    earlier_versions = (1,)
    output_names = RunValues._fields

    prior: RigPrior = field(default_factory=RigPrior.untrained)
    band: Band = field(default_factory=Band)

    @classmethod
    def for_resonances(
        cls, low_hz: float, high_hz: float, shallow: bool, **rig: tuple[float, float]
    ) -> Self:
        """For a container that rings in this band. `rig` gives some unknowns a mean and spread."""
        prior = RigPrior.untrained(**(rig if shallow else DEEP | rig))
        return cls(prior, Band(float(low_hz), float(high_hz), bool(shallow)))

    def extract(self, trace: Trace) -> NDArray[np.float64]:
        return self.extractor()(trace)

    def extractor(self) -> Extractor:
        # Only what fits shakes loads numba.
        from active_tactile.viscosity.fit.memory import RunMemory

        return RunMemory(self.prior, self.band)

    def trained_on(self, grasps: Sequence[Sequence[Trace]]) -> Self:
        from active_tactile.viscosity.fit.memory import RunMemory

        shaken = [traces for traces in grasps if not traces[0].is_ring_down]
        shaken = shaken[:: 1 + len(shaken) // (_LEARNING_GRASPS + 1)]
        if not shaken:
            return self
        known = of_shakes(self.prior, self.band, shaken[0][0].wrench is not None)[0].rig
        prior = start = RigPrior(known.trends[: len(UNKNOWNS)], known.spreads[: len(UNKNOWNS)])
        for _ in range(_LEARNING_ROUNDS):
            fits = []
            for traces in shaken:
                memory = RunMemory(prior, self.band)
                for trace in traces:
                    memory(trace)
                fits.append(memory.likelihood)
            prior = learnt_prior(fits, prior, start)
        return type(self)(prior, self.band)

    def constants(self) -> dict[str, Any]:
        rows = np.c_[self.prior.trends, self.prior.spreads]
        return {"band": list(self.band), **dict(zip(UNKNOWNS, rows.tolist(), strict=True))}

    @classmethod
    def from_constants(cls, constants: Mapping[str, Any]) -> Self:
        if "log_eddies" in constants:
            constants = _from_version_1(constants)
        rows = np.asarray_chkfinite([constants[name] for name in UNKNOWNS], dtype=float)
        if rows.shape != (len(UNKNOWNS), 4) or (rows[:, 3] <= 0).any():
            raise ValueError("an unknown needs three trends and a positive spread")
        return cls(RigPrior(rows[:, :3], rows[:, 3]), Band(*constants.get("band", ())))


def _from_version_1(constants: Mapping[str, Any]) -> dict[str, Any]:
    """It held the logarithm of the bores' loss, and lacked some unknowns, which stay at 0."""
    log_eddies, *trends, spread = map(float, constants["log_eddies"])
    bores = np.exp(min(log_eddies, 10)) * np.array([1, *trends, np.expm1(min(spread, 3))])
    return {**dict.fromkeys(UNKNOWNS, (0, 0, 0, HELD)), **constants, "bores_per_s_rad": bores}
