"""Which features a model takes, and their extraction shake by shake through one grasp."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.features.fourier import HARMONICS, harmonics, magnitudes
from active_tactile.features.oscillator import fit_oscillator
from active_tactile.features.refusals import UnusableShake
from active_tactile.features.signal import Grip
from active_tactile.features.windows import FREQUENCY_TOLERANCE, ShakeWindow
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ

VERSION = 1
PAPER_BINS = 23
PAPER_DURATION_S = 5.0


def _oscillator(window: ShakeWindow, grip: Grip) -> NDArray[np.float64]:
    fit = fit_oscillator(window, grip.signal(window))
    return np.log([fit.decay_per_s, fit.natural_rad_s])


def _fourier(window: ShakeWindow, grip: Grip) -> NDArray[np.float64]:
    times_s = window.frame_times_s
    found = harmonics(times_s, grip.signal(window), window.angles_at(times_s), window.frequency_hz)
    return np.r_[found.real, found.imag]


def _paper(window: ShakeWindow, grip: Grip) -> NDArray[np.float64]:
    return magnitudes(window.frame_times_s, grip.signal(window), PAPER_BINS, PAPER_DURATION_S)


_Extractor = Callable[[ShakeWindow, Grip], NDArray[np.float64]]
_KINDS: dict[str, tuple[_Extractor, tuple[str, ...]]] = {
    "oscillator": (_oscillator, ("log_decay", "log_resonance")),
    "fourier": (
        _fourier,
        tuple(f"{part}_{k + 1}" for part in ("in_phase", "quadrature") for k in range(HARMONICS)),
    ),
    "paper": (_paper, tuple(f"bin_{k + 1}" for k in range(PAPER_BINS))),
}


@dataclass(frozen=True)
class FeaturePipeline:
    """A kind of features: `oscillator`, `fourier` or `paper`."""

    kind: str

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind not in _KINDS:
            raise InputError(f"unknown features {self.kind!r}: choose from {', '.join(_KINDS)}")

    @property
    def name(self) -> str:
        """Equal names mean equal values for equal shakes."""
        return f"{self.kind}/{VERSION}"

    @property
    def output_names(self) -> tuple[str, ...]:
        return _KINDS[self.kind][1]

    def to_dict(self) -> dict[str, Any]:
        """The form in which a model stores it."""
        return {"kind": self.kind, "version": VERSION}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "FeaturePipeline":
        """Raises InputError for features that this release cannot compute."""
        if stored.get("version") != VERSION:
            raise InputError(
                f"the model's features are version {stored.get('version')!r}, and this release "
                f"computes version {VERSION}: upgrade active_tactile, or train the model again"
            )
        return cls(stored.get("kind", ""))

    def values(self, window: ShakeWindow, grip: Grip) -> NDArray[np.float64]:
        """(outputs,) of a shake that `grip` has checked."""
        return _KINDS[self.kind][0](window, grip)


class GraspFeatures:
    """Remembers a grasp's opening shake, against which the later ones are checked and scaled."""

    def __init__(self, pipeline: FeaturePipeline | None) -> None:
        self._pipeline = pipeline
        self._grip: Grip | None = None

    def extract(self, window: ShakeWindow, opening: bool) -> NDArray[np.float64]:
        """The shake's features, or none without a pipeline. Raises UnusableShake."""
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
        return self._pipeline.values(window, self._grip) if self._pipeline else np.empty(0)
