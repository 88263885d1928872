"""The closed loop on a rig that answers later, and so fails with a reason, not an exception."""

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from active_tactile.errors import InputError, RunError
from active_tactile.hardware.shake import Shake
from active_tactile.probing.loop import ClosedLoop
from active_tactile.probing.meter import Choice
from active_tactile.probing.space import ActionSpace


@dataclass
class Goal:
    """It is over once `choice` is None after `advance`, and `failure` says why if it failed.

    Raises InputError if no shake fits in the time allowed.
    """

    loop: ClosedLoop
    space: ActionSpace
    failure: str = field(default="", init=False)
    _first_motion_s: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not self.space.fitting(self.loop.seconds_left):
            raise InputError(no_first_shake(self.loop, self.space))

    @property
    def choice(self) -> Choice | None:
        return None if self.failure else self.loop.choice

    def started(self, time_s: float) -> None:
        """The arm began a shake at this time, on the clock of the joint states."""
        if self._first_motion_s is None:
            self._first_motion_s = time_s

    def measured(self, shake: Shake, values: ArrayLike, time_s: float) -> None:
        """The wanted shake gave these features, and ended at this time."""
        try:
            self.loop.take(shake, values)
        except InputError as refusal:
            self.advance(unusable=str(refusal))
            return
        if self._first_motion_s is not None:  # Pauses between shakes are robot time too.
            self.loop.seconds = max(self.loop.seconds, time_s - self._first_motion_s)
        self.advance()

    def advance(self, unusable: str = "") -> None:
        """Choose a shake, after dropping the wanted one if there is a reason why it is unusable."""
        try:
            if unusable:
                self.loop.drop(unusable)
            if not (self.loop.choose(self.space) or self.loop.shakes):
                self.failure = no_first_shake(self.loop, self.space)
        except (InputError, RunError) as error:
            self.failure = str(error)


def no_first_shake(loop: ClosedLoop, space: ActionSpace) -> str:
    """Why a run ended without a sound shake."""
    if loop.drops:
        return f"the only shake that there was time for was dropped: {loop.drops[-1]}"
    if space and not space.fitting(loop.seconds_left):
        shortest_s = min(shake.period_s for shake in space.shakes)
        return f"the shortest shake takes {shortest_s:g} s with its rest: allow at least that"
    return f"there is no first shake to make: {loop.ending}"
