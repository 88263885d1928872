"""Which features a model takes, and their extraction shake by shake through one grasp."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.features.fourier import HARMONICS, harmonics, magnitudes
from active_tactile.features.oscillator import fit_oscillator
from active_tactile.features.refusals import UnusableShake
from active_tactile.features.signal import Grip
from active_tactile.features.slosh import RigConstants, fit_slosh, learn_rig
from active_tactile.features.trace import Trace
from active_tactile.features.windows import FREQUENCY_TOLERANCE, ShakeWindow
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ

VERSION = 1
PAPER_BINS = 23
PAPER_DURATION_S = 5.0

_OUTPUT_NAMES = {
    "slosh": ("asinh_decay", "log_resonance"),
    "oscillator": ("log_decay", "log_resonance"),
    "fourier": tuple(
        f"{part}_{order + 1}" for part in ("in_phase", "quadrature") for order in range(HARMONICS)
    ),
    "paper": tuple(f"bin_{index + 1}" for index in range(PAPER_BINS)),
}


@dataclass(frozen=True)
class FeaturePipeline:
    """`slosh`, `oscillator`, `fourier` or `paper` features. Only the first use `rig`."""

    kind: str
    rig: RigConstants = field(default_factory=RigConstants)

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind not in _OUTPUT_NAMES:
            raise InputError(
                f"unknown features {self.kind!r}: choose from {', '.join(_OUTPUT_NAMES)}"
            )

    @property
    def name(self) -> str:
        """Equal names mean equal values for equal shakes."""
        learnt = f"/{zlib.crc32(repr(astuple(self.rig)).encode()):08x}"
        return f"{self.kind}/{VERSION}{learnt if self.kind == 'slosh' else ''}"

    @property
    def output_names(self) -> tuple[str, ...]:
        return _OUTPUT_NAMES[self.kind]

    def trained_on(self, traces: Sequence[Trace]) -> "FeaturePipeline":
        """This kind of features for the rig that made these shakes. It needs no labels."""
        return replace(self, rig=learn_rig(traces)) if self.kind == "slosh" else self

    def values(self, traces: Sequence[Trace]) -> NDArray[np.float64]:
        """(shakes, outputs)."""
        if self.kind == "slosh":
            decays, resonances = fit_slosh(traces, self.rig).T
            # This keeps the decay near a straight line in √ν, from water to glycerine.
            return np.stack([np.arcsinh(decays), np.log(resonances)], axis=1)
        extract = {"oscillator": _oscillator, "fourier": _fourier, "paper": _paper}[self.kind]
        return np.reshape([extract(trace) for trace in traces], (-1, len(self.output_names)))

    def to_dict(self) -> dict[str, Any]:
        """The form in which a model stores it."""
        learnt = {"rig": asdict(self.rig)} if self.kind == "slosh" else {}
        return {"kind": self.kind, "version": VERSION, **learnt}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "FeaturePipeline":
        """Raises InputError for features that this release cannot compute."""
        if stored.get("version") != VERSION:
            raise InputError(
                f"the model's features are version {stored.get('version')!r}, and this release "
                f"computes version {VERSION}: upgrade active_tactile, or train the model again"
            )
        if stored.get("kind") != "slosh":
            return cls(stored.get("kind", ""))
        try:
            constants = [float(stored["rig"][name]) for name in asdict(RigConstants())]
        except (KeyError, TypeError, ValueError):
            constants = [math.nan]
        if not np.isfinite(constants).all():
            raise InputError("the model's features lack the rig's constants: train it again")
        return cls("slosh", RigConstants(*constants))


class GraspFeatures:
    """Remembers a grasp's opening shake, against which the later ones are checked and scaled."""

    def __init__(self, pipeline: FeaturePipeline | None) -> None:
        self._pipeline = pipeline
        self._grip: Grip | None = None

    def extract(self, window: ShakeWindow, opening: bool) -> NDArray[np.float64]:
        """The shake's features, or none without a pipeline. Raises UnusableShake."""
        trace = self.trace(window, opening)
        return self._pipeline.values([trace])[0] if self._pipeline else np.empty(0)

    def trace(self, window: ShakeWindow, opening: bool) -> Trace:
        """The first half of `extract`, for callers that keep shakes or take them in batches."""
        if opening:
            self._grip = None
            if abs(window.frequency_hz / OPENING_FREQUENCY_HZ - 1) > FREQUENCY_TOLERANCE:
                raise UnusableShake(
                    f"a grasp must open with a shake at {OPENING_FREQUENCY_HZ} Hz, "
                    f"not {window.frequency_hz:.2f} Hz"
                )
            self._grip = Grip.from_opening(window)
        elif self._grip is None:
            raise UnusableShake("the grasp's opening shake is missing: start the run again")
        else:
            self._grip.check(window)
        return self._grip.trace(window)


def _oscillator(trace: Trace) -> NDArray[np.float64]:
    fit = fit_oscillator(trace)
    return np.log([fit.decay_per_s, fit.resonance_rad_s])


def _fourier(trace: Trace) -> NDArray[np.float64]:
    found = harmonics(trace)
    return np.r_[found.real, found.imag]


def _paper(trace: Trace) -> NDArray[np.float64]:
    return magnitudes(trace.times_s, trace.signal, PAPER_BINS, PAPER_DURATION_S)
