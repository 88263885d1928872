"""What is known of the stack and its run, and since when nothing is.

Silence is counted in ticks, so a console that was itself kept from running blames nobody.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

SELECTOR, ESTIMATOR = "action_selector", "belief_estimator"
SHUT_DOWN = "the console was shut down"
_LOST = (
    f"{SELECTOR} has fallen silent: it has died or hung, or the network is cut. The arm stops "
    "without it, but the run may go on if it comes back"
)
_HELD_UP = "the console was held up, and is asking how the run went on"
# A beat or two of a dead node may still have been on their way.
_BEATS_OF_THE_LIVING = 3


@dataclass
class _Member:
    problem: str
    setup: Mapping[str, Any]
    excused: bool  # Its silence is no crash.
    beats: int
    quiet_ticks: int = 0


class StackWatch:
    """The nodes that have been heard within the last `silent_ticks`.

    `crashed` are those that fell silent without saying that they were leaving.
    """

    def __init__(self, silent_ticks: int) -> None:
        self._silent_ticks = silent_ticks
        self._members: dict[str, _Member] = {}
        self.crashed: set[str] = set()

    def __contains__(self, node: str) -> bool:
        return node in self._members

    def hear(self, node: str, problem: str, setup: Mapping[str, Any], leaving: bool) -> None:
        beats = self._members[node].beats if node in self else 0
        self._members[node] = _Member("" if leaving else problem, setup, leaving, beats + 1)
        self.crashed.discard(node)

    def tick(self) -> list[str]:
        """Returns the nodes that have now fallen silent."""
        for member in self._members.values():
            member.quiet_ticks += 1
        gone = [name for name, one in self._members.items() if one.quiet_ticks > self._silent_ticks]
        self.crashed |= {name for name in gone if not self._members.pop(name).excused}
        return gone

    def resume(self) -> None:
        """After the console's own stall, it may have missed a farewell, or have been forgotten."""
        for member in self._members.values():
            member.excused, member.quiet_ticks = True, -self._silent_ticks

    def call_roll(self) -> None:
        """From now on a node is `unaccounted` for until it has beaten on, or said farewell."""
        for member in self._members.values():
            member.beats = 0

    @property
    def unaccounted(self) -> set[str]:
        members = self._members.items()
        return {n for n, one in members if not one.excused and one.beats < _BEATS_OF_THE_LIVING}

    @property
    def setup(self) -> dict[str, Any]:
        return {key: value for one in self._members.values() for key, value in one.setup.items()}

    @property
    def problems(self) -> list[str]:
        """Each once, although the selector repeats the first one that it hears of."""
        own = self._members[SELECTOR].problem if SELECTOR in self else ""
        others = [
            f"{name}: {member.problem}"
            for name, member in sorted(self._members.items())
            if member.problem and name != SELECTOR
        ]
        is_repeat = any(part in self for part in own.split(": ")[:2])  # The load may come first.
        return others if is_repeat or not own else [own, *others]


class RunWatch:
    """The latest run. Its phase is `none`, `running`, `lost`, `finished`, `stopped` or `replayed`.

    A `lost` run may still be going on. Of a `replayed` one, only results came.
    """

    def __init__(self, silent_ticks: int) -> None:
        self._silent_ticks = silent_ticks
        self._alone_ticks = 0
        self._result_id, self._is_new_result = "", False
        self._begin("", "none")

    def _begin(self, run_id: str, phase: str) -> None:
        self.run_id, self.phase = run_id, phase
        self._reason = self._outdated = self._cancelled_because = ""
        self._progress: dict[str, Any] = {}
        self._ended_s: float | None = None
        self._quiet_ticks = self._denying_ticks = 0

    @property
    def is_open(self) -> bool:
        return self.phase in ("running", "lost")

    def hear(self, run: Any, now_s: float) -> None:
        """Take a Run message. The last one is latched, so it may be old, or come twice."""
        if run.run_id != self.run_id:
            self._begin(run.run_id, "none")
        names = ("step", "attempt", "seconds", "seconds_allowed", "container")
        self._progress = {name: getattr(run, name) for name in names}
        self._progress["recording"] = not run.model_hash
        ended_s = now_s if self.phase == "running" else self._ended_s
        if run.running:
            self.phase, self._reason, self._outdated, self._ended_s = "running", "", "", None
            self._quiet_ticks = self._denying_ticks = 0
        elif run.reason:
            own_words = run.reason == "cancelled" and self._cancelled_because
            self._end("stopped", own_words or run.reason, ended_s)
        else:
            self._end("finished", run.ending, ended_s)

    def hear_result(self, run_id: str) -> None:
        self._is_new_result |= run_id != self._result_id
        self._result_id = run_id

    def blame(self, reason: str) -> None:
        """Say why the console cancels this run, which a cancel request cannot carry."""
        self._cancelled_because = reason

    def crash(self, reason: str) -> None:
        """The launch has ended under an open run, and this is why."""
        if self.phase != "finished":
            self._end("stopped", reason, self._ended_s)

    def outdate(self, reason: str) -> None:
        """The result may no longer be of what the arm holds."""
        if self.run_id:
            self._outdated = self._outdated or reason

    def resume(self) -> None:
        """After the console's own stall."""
        if self.is_open:
            self.phase, self._reason, self._denying_ticks = "lost", _HELD_UP, -self._silent_ticks

    def tick(self, selector_is_heard: bool, now_s: float) -> None:
        self._quiet_ticks += 1
        self._alone_ticks = 0 if selector_is_heard else self._alone_ticks + 1
        # Where there is a selector, only it says which run is the latest, and how that ended.
        self._is_new_result &= not selector_is_heard and self._result_id != self.run_id
        if self._is_new_result and self._alone_ticks > self._silent_ticks:
            self._begin(self._result_id, "replayed")
        elif self.is_open and self._quiet_ticks > self._silent_ticks:
            if self.phase == "running" or not selector_is_heard:
                self.phase, self._reason = "lost", _LOST
            self._denying_ticks = self._denying_ticks + 1 if selector_is_heard else 0
            if self._denying_ticks > 2 * self._silent_ticks:
                self._end("stopped", f"{SELECTOR} is back, but no longer has this run", now_s)

    def _end(self, phase: str, reason: str, ended_s: float | None) -> None:
        self.phase, self._reason, self._ended_s = phase, reason, ended_s

    def view(self) -> dict[str, Any]:
        return self._progress | {
            "run_id": self.run_id,
            "phase": self.phase,
            "reason": self._reason,
            "outdated": self._outdated,
            "ended_s": self._ended_s,
        }
