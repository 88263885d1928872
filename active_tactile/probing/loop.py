"""The closed loop: choose a shake, take in what it brought, and know when to stop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from numpy.typing import ArrayLike

from active_tactile.errors import InputError, RunError
from active_tactile.features.refusals import UnusableShake
from active_tactile.hardware.shake import Shake
from active_tactile.inference.stopping import should_stop
from active_tactile.probing.meter import Choice, Meter
from active_tactile.probing.policies import Policy
from active_tactile.probing.reading import Measurement, Reading
from active_tactile.probing.space import ActionSpace

MAX_SHAKES = 1000
USUAL_SHAKES = 10
ATTEMPTS = 3
_ALL_ASKED_FOR = "it made all the shakes that were asked for"
_NONE_SAFE = "every shake that this rig can make might tilt the surface too far"
_OUT_OF_TIME = "no further shake fits in the time allowed"


@dataclass(frozen=True)
class Limits:
    """A run ends at the first limit that it meets, or with none once more would tell little.

    0 is no limit. A run with neither `shakes` nor `seconds` takes at most `usual_shakes`.
    """

    shakes: int = 0
    seconds: float = 0.0  # of robot time
    interval_ratio: float = 0.0  # the main quantity's upper bound over its lower
    usual_shakes: int = USUAL_SHAKES
    attempts: int = ATTEMPTS  # at one shake

    def __post_init__(self) -> None:
        if not 0 <= self.shakes <= MAX_SHAKES:
            raise InputError(f"a run may have at most {MAX_SHAKES} shakes")
        if not 0 <= self.seconds < math.inf:
            raise InputError("seconds is the most robot time to use, so it must be positive")
        if not (self.interval_ratio == 0 or self.interval_ratio > 1):
            raise InputError(
                "interval_ratio is the upper bound over the lower, so it must be above 1"
            )

    @property
    def most_shakes(self) -> int:
        return self.shakes or (MAX_SHAKES if self.seconds else self.usual_shakes)

    @property
    def none(self) -> bool:
        return not (self.shakes or self.seconds or self.interval_ratio)


class Rig(Protocol):
    """Whatever answers a shake at once: a simulator or a recording."""

    @property
    def space(self) -> ActionSpace:
        """The shakes that it can make next."""

    def measure(self, shake: Shake) -> tuple[Shake, ArrayLike]:
        """The shake as it was made, and its features. Raises UnusableShake."""


class ClosedLoop:
    """One run. `run` drives a Rig; the nodes call its three steps as their messages come.

    The meter chooses the shakes unless there is a `policy`. With one, a run needs no meter.
    """

    def __init__(
        self, meter: Meter | None, limits: Limits | None = None, policy: Policy | None = None
    ) -> None:
        self.meter, self.limits, self._policy = meter, limits or Limits(), policy
        self.shakes: list[Shake] = []
        self._made: list[Shake] = []  # A dropped shake stirred the object too.
        self.choice: Choice | None = None  # The shake that is wanted now,
        self.drops: list[str] = []  # and why each try at this step was dropped.
        self.seconds = 0.0  # Robot time so far, dropped shakes included.
        self.ending = ""  # Why it stopped.

    def run(self, rig: Rig) -> Iterator[Reading]:
        """The reading after each sound shake, until the run ends."""
        while choice := self.choose(rig.space):
            try:
                self.take(*rig.measure(choice.shake))
            except UnusableShake as refusal:
                self.drop(refusal.reason)
            else:
                yield self.reading

    def choose(self, space: ActionSpace) -> Choice | None:
        """The next shake, or None with `ending` set. A dropped one is chosen again if it may be."""
        self.choice = self._next(space)
        return self.choice

    def take(self, shake: Shake, values: ArrayLike) -> None:
        if self.meter:
            self.meter.update(shake, values)
        self.shakes.append(shake)
        self._made.append(shake)
        self.seconds += shake.period_s
        self.drops = []

    def drop(self, reason: str) -> None:
        """The chosen shake was unusable. Raises RunError if that was its last try."""
        assert self.choice
        self.seconds += self.choice.shake.period_s
        self._made.append(self.choice.shake)
        self.drops.append(reason)
        if len(self.drops) == self.limits.attempts:
            # The first reason is often the cause of the later ones, as a weak grip is of a slip.
            told = "; then ".join(dict.fromkeys([self.drops[0], reason]))
            step, tries = len(self.shakes) + 1, len(self.drops)
            raise RunError(f"shake {step} was dropped {tries} times: {told}")

    def _next(self, space: ActionSpace) -> Choice | None:
        if len(self.shakes) >= self.limits.most_shakes:
            self.ending = "it made all the shakes that were allowed"
        elif self._is_narrow() and self._should_stop(precise=True):
            self.ending = "the interval is as narrow as was asked"
        elif not (fitting := space.fitting(self.seconds_left)):
            self.ending = _OUT_OF_TIME if space else "no shake is left to make"
        elif not (choice := self._ask(safe := self._safe(fitting))):
            self.ending = _ALL_ASKED_FOR if safe else _NONE_SAFE
        elif not choice.shake.fits_in(self.seconds_left):
            self.ending = _OUT_OF_TIME
        elif not space.spans(choice.shake):
            raise RunError(f"the policy chose {choice.shake}, beyond the model or the ceiling")
        elif choice.enough and self.limits.none and self._should_stop(little_left=True):
            self.ending = "more shaking would tell little"
        else:
            return choice
        return None

    @property
    def seconds_left(self) -> float:
        return (self.limits.seconds or math.inf) - self.seconds

    @property
    def reading(self) -> Reading:
        return self.meter.reading if self.meter else Reading()

    @property
    def measurement(self) -> Measurement:
        return Measurement(self.reading, tuple(self.shakes), self.seconds, self.ending)

    def _safe(self, space: ActionSpace) -> ActionSpace:
        return self.meter.safe(space, self._made) if self.meter else space

    def _ask(self, space: ActionSpace) -> Choice | None:
        if self._policy is None:
            assert self.meter
            return self.meter.choose(space, self.seconds_left) if space else None
        shake = self._policy(space, tuple(self.shakes), self.reading)
        return Choice(shake, "it was asked for") if shake else None

    def _is_narrow(self) -> bool:
        if not (self.limits.interval_ratio and (main := self.reading.main)) or main.open_end:
            return False
        low, high = main.interval
        return 0 < high <= low * self.limits.interval_ratio

    def _should_stop(self, precise: bool = False, little_left: bool = False) -> str:
        steps, outside = len(self.shakes), self.reading.outside_model
        return should_stop(steps, outside=outside, precise=precise, little_left=little_left)
