"""What every kind of features provides, and their extraction shake by shake through one grasp."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.refusals import UnusableShake
from active_tactile.features.signal import Grip
from active_tactile.features.trace import Trace
from active_tactile.features.windows import FREQUENCY_TOLERANCE, ShakeWindow

Extractor = Callable[[Trace], NDArray[np.float64]]


class FeaturePipeline(ABC):
    """A kind of features. A subclass sets `kind` and `output_names`, and writes `extract`."""

    kind: ClassVar[str]
    output_names: ClassVar[tuple[str, ...]]
    version: ClassVar[int] = 1
    earlier_versions: ClassVar[tuple[int, ...]] = ()  # whose constants `from_constants` reads too
    # Values in the signal's own units compare only between grasps that were scaled alike.
    opening_hz: ClassVar[float | None] = None

    @abstractmethod
    def extract(self, trace: Trace) -> NDArray[np.float64]:
        """One shake's values: (outputs,)."""

    def extractor(self) -> Extractor:
        """What takes one grasp's shakes in order. A kind that remembers shakes overrides it.

        If the extractor has an attribute `fitted`, that is its fit to the last trace's signal.
        """
        return self.extract

    def values(self, traces: Sequence[Trace]) -> NDArray[np.float64]:
        """(shakes, outputs), for the shakes of one grasp in order."""
        return np.reshape(list(map(self.extractor(), traces)), (-1, len(self.output_names)))

    def trained_on(self, grasps: Sequence[Sequence[Trace]]) -> Self:
        """This kind of features for the rig that made these shakes. It needs no labels."""
        return self

    def constants(self) -> dict[str, Any]:
        """What `trained_on` learnt, as JSON."""
        return {}

    @classmethod
    def from_constants(cls, constants: Mapping[str, Any]) -> Self:
        """The reverse of `constants`. Raises KeyError, TypeError or ValueError if they are bad."""
        return cls()

    @property
    def name(self) -> str:
        """Equal names mean equal values for equal shakes."""
        learnt = tuple(self.constants().values())
        checksum = f"/{zlib.crc32(repr(learnt).encode()):08x}" if learnt else ""
        return f"{self.kind}/{self.version}{checksum}"

    def to_dict(self) -> dict[str, Any]:
        """The form in which a model stores it."""
        learnt = {"rig": constants} if (constants := self.constants()) else {}
        return {"kind": self.kind, "version": self.version, **learnt}


class GraspFeatures:
    """Remembers a grasp's opening shake, against which the later ones are checked and scaled."""

    def __init__(self, pipeline: FeaturePipeline | None) -> None:
        self._pipeline = pipeline
        self.grip: Grip | None = None
        self.last_trace: Trace | None = None
        self.fitted: NDArray[np.float64] | None = None  # The last trace's fit, if the kind has one.
        # Made now, so that a kind loads what it needs before the first shake.
        self._extract = pipeline.extractor() if pipeline else None

    def extract(self, window: ShakeWindow, opening: bool) -> NDArray[np.float64]:
        """The shake's features, or none without a pipeline. Raises UnusableShake."""
        trace = self.trace(window, opening)
        if self._pipeline is None:
            return np.empty(0)
        if opening or self._extract is None:
            self._extract = self._pipeline.extractor()
        values = self._extract(trace)
        self.fitted = getattr(self._extract, "fitted", None)
        return values

    def trace(self, window: ShakeWindow, opening: bool) -> Trace:
        """The first half of `extract`, for callers that keep shakes or take them in batches."""
        if opening:
            self.grip = None
            wanted_hz = self._pipeline.opening_hz if self._pipeline else None
            if wanted_hz and abs(window.frequency_hz / wanted_hz - 1) > FREQUENCY_TOLERANCE:
                raise UnusableShake(
                    f"a grasp must open with a shake at {wanted_hz} Hz, "
                    f"not {window.frequency_hz:.2f} Hz"
                )
            self.grip = Grip.from_opening(window)
        elif self.grip is None:
            raise UnusableShake("the grasp's opening shake is missing: start the run again")
        else:
            self.grip.check(window)
        self.last_trace = self.grip.trace(window)
        return self.last_trace
