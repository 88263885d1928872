"""What feels the bottle: messages as channels, and what those say of the grip."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from active_tactile.sensors.fields import channel_names, field_reader, usual_fields

MAX_CHANNELS = 5000

Frames = NDArray[Any]  # (frames, channels), in the sensor's own units and type of number
# Gives None for a message that is about something else.
Reader = Callable[[Any], NDArray[Any] | None]


@dataclass(frozen=True)
class Sensor:
    """Any message's numeric fields, with nothing known of what they measure.

    A subclass names the message `types` that it reads, and overrides what it knows better.
    """

    fields: tuple[str, ...] = ()

    kind: ClassVar[str] = "fields"
    types: ClassVar[tuple[str, ...]] = ()
    noun: ClassVar[str] = "sensor sample"
    # Samples within one such step of the clock are averaged, since slosh is far slower.
    averaged_ns: ClassVar[int] = 10_000_000
    # Whether a channel's size says how much it matters. If not, each is divided by its noise.
    channels_alike: ClassVar[bool] = False
    # Whether a bag's topic of one of these types is taken for the sensor without being named.
    found_by_type: ClassVar[bool] = True

    def reader(self, example: Any) -> Reader:
        """Turns messages like this one into (channels,) arrays. Raises InputError."""
        return field_reader(self.fields or usual_fields(example), example)

    def names(self, example: Any) -> list[str]:
        """What to call each channel."""
        return channel_names(self.fields or usual_fields(example), example)

    def sample_flaw(self, values: NDArray[Any]) -> str:
        """Why one sample cannot be used; empty if it can."""
        if values.ndim != 1 or not 0 < len(values) <= MAX_CHANNELS:
            return f"a {self.noun} has {values.size} channels; 1 to {MAX_CHANNELS} are allowed"
        return ""

    def signal_channels(self, count: int) -> NDArray[np.bool_]:
        """Which channels the slosh is looked for in."""
        return np.ones(count, dtype=bool)

    def wrenches(self, frames: Frames) -> NDArray[np.float64] | None:
        """(frames, 6): the force in N and the torque in N·m, if the channels are those."""
        return None

    def grip_flaw(self, frames: Frames, imprint: NDArray[np.float64]) -> str:
        """Why the bottle did not sit as in the grasp's first shake, whose mean is `imprint`."""
        return ""

    def has_let_go(self, values: NDArray[Any], imprint: NDArray[np.float64]) -> bool:
        """Whether one sample shows that the bottle is no longer held."""
        return False

    def setup(self, channels: int) -> dict[str, Any]:
        """What a model depends on. A set-up that names no sensor is that of the pads."""
        return {"sensor": self.name, "channels": channels}

    @property
    def name(self) -> str:
        return f"{self.kind} ({', '.join(self.fields)})" if self.fields else self.kind
