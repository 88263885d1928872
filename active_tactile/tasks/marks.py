"""What a cell of an event log says of its step: that it began, was done, or was not."""

import re
from collections.abc import Sequence

from active_tactile.tables.cells import words
from active_tactile.tables.event_order import is_time

# These may also head a column of ticks.
_DONE = {"done", "complete", "completed", "finished", "performed", "executed", "ok", "passed"}
_DONE |= {"success", "succeeded", "successful"}
_FAILED = {"failed", "failure", "aborted", "canceled", "cancelled"}
_LEFT_OUT = {"skip", "skipped", "omitted", "not done"}

STARTS = {"start", "started", "begin", "began", "onset", "on", "press", "pressed", "enter"}
STARTS |= {"running", "executing", "in progress", "in"}
STOPS = {"stop", "stopped", "end", "ended", "offset", "off", "release", "released", "exit", "out"}
STOPS |= _DONE | {"finish", "pass"}
BETWEEN = {"accepted", "pause", "paused", "suspend", "resume", "resumed"}
FAILED = _FAILED | {"fail", "abort", "cancel", "error", "preempted", "rejected", "timeout"}
_NOT_DONE = FAILED | _LEFT_OUT | {"not started", "to do", "todo"}
_NOT_DONE |= {"scheduled", "planned", "queued", "pending"}
_KNOWN = STARTS | STOPS | BETWEEN | _NOT_DONE | {"point", ""}
# `1 0` is the words of 1.0.
_YES = {"yes", "y", "true", "1", "1 0", "x", "✓", "✔", "☑", "✅"}
_NO = {"no", "n", "false", "0", "0 0", "☐"}
_DATE = re.compile(r"\d+ \d+ \d+")


def mark(cell: str) -> str:
    return words(cell) or cell


def is_status(heading: str) -> bool:
    return heading.rpartition(" ")[2] in ("status", "state", "result", "outcome")


def were_done(heading: str, marks: Sequence[str]) -> list[bool | None]:
    """For each row of a column, whether its step counts; None where that would be a guess."""
    kinds, question = set(marks), heading.removeprefix("is ").removeprefix("was ")
    verdicts: dict[str, bool | None] = {one: one not in _NOT_DONE for one in kinds & _KNOWN}
    if question in _DONE | _FAILED | _LEFT_OUT and any(kinds):
        yes = question in _DONE
        verdicts |= dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, not yes)
        if is_time(heading) and not kinds <= verdicts.keys():
            return [True] * len(marks)
        verdicts |= dict.fromkeys(filter(_DATE.match, kinds), yes)
        if yes:  # An empty box is a no, unless noes are written too.
            verdicts[""] = False if all(map(verdicts.get, kinds)) else None
    elif is_status(heading) and len(kinds) > 1:
        if kinds & STOPS and not kinds & STARTS:
            verdicts |= dict.fromkeys(BETWEEN | {""})
    else:  # It need not be about the step at all.
        speaks = kinds <= _KNOWN or heading in ("type", "event type")
        return [not (speaks and one in _NOT_DONE) for one in marks]
    return [verdicts.get(one) for one in marks]
