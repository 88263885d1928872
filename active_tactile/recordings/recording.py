"""What bags and traces have in common: grasps, under the labels that the user has corrected."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.shakes import RecordedGrasp
from active_tactile.sensors.sensor import Sensor
from active_tactile.sensors.tare import Pose

Progress = Callable[[int, int], None]
FrameWatcher = Callable[[int, NDArray[Any]], None]


class Recording(ABC):
    """`names` are those that a correction may use, and `size` counts the samples."""

    sensor: Sensor
    channel_names: list[str]
    size: int
    joint = ""
    origin_ns = 0  # What the recorder's clock read at a stamp of 0.
    along_base = False  # Whether a wrench is along the base's axes, and not the hand's.

    def __init__(self, path: Path, parts: list[Path], options: ReadOptions) -> None:
        self.path, self.name, self.options = path, path.resolve().name, options
        self.setup: dict[str, Any] = {}
        self.left_out: list[str] = []
        self._own_names = [
            name
            for part in parts
            for name in (str(part), f"{part}/", part.resolve().name, part.resolve().stem)
        ]
        self.names = list(self._own_names)

    def grasps(
        self, progress: Progress | None = None, watch: FrameWatcher | None = None
    ) -> Iterator[RecordedGrasp]:
        """Read it, once. `watch` sees every sample of the sensor."""
        for grasp in self._stored_grasps(progress, watch):
            self.names.append(grasp.run_id)
            corrections = self.options.corrections
            # The grasp's own name comes last, and so wins.
            named = [corrections[n] for n in (*self._own_names, grasp.run_id) if n in corrections]
            if named and named[-1] is None:
                self.left_out.append(grasp.run_id)
                continue
            grasp.labels = {**self.options.labels, **grasp.labels}
            for labels in named:
                grasp.labels |= labels or {}
            yield grasp

    @abstractmethod
    def frames(self) -> Iterator[tuple[int, NDArray[Any]]]:
        """The sensor's samples, each after its stamp."""

    @abstractmethod
    def poses(self) -> Iterator[tuple[int, Pose]]:
        """The angles of all joints, likewise."""

    @abstractmethod
    def require_sensors(self) -> None:
        """Raise InputError if it cannot hold a shake."""

    @abstractmethod
    def problems(self) -> list[str]:
        """What went wrong in reading, apart from single shakes."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _stored_grasps(
        self, progress: Progress | None, watch: FrameWatcher | None
    ) -> Iterator[RecordedGrasp]: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
