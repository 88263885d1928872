"""What the page is told of a task, from the fields of its messages."""

from collections.abc import Iterable
from typing import Any

View = dict[str, Any]
_MODEL_FIELDS = (
    *("task", "log", "revision", "edit_id", "steps", "repeats", "demonstration", "resumed"),
    *("likeliest_sequence", "next_step", "next_probability", "demonstrations", "answers"),
    *("surprising", "progress", "advice", "can_stop", "can_undo", "remark"),
)
_QUESTION_FIELDS = (
    *("id", "kind", "text", "after", "options", "answers", "labels"),
    *("closed_because", "closed_text"),
)
_STATEMENT_FIELDS = (
    *("number", "kind", "options", "text", "answer", "answers", "labels", "in_file", "conflict"),
)
_RUN_FIELDS = (
    *("following", "step_id", "done", "ready", "remaining", "skipped", "next_step"),
    *("next_probability", "finished", "remark", "wanted", "started", "started_by"),
)


def task(model: Any) -> View:
    return fields(model, *_MODEL_FIELDS) | {
        "next_interval": list(model.next_interval),
        "order": _arrows(model.order),
        "choices": [
            {"branches": [branch.steps for branch in one.branches], "required": one.required}
            for one in model.choices
        ],
        "rules": [fields(rule, "text", "told") for rule in model.rules],
        "statements": [fields(one, *_STATEMENT_FIELDS) for one in model.statements],
        "habits": _arrows(model.habits),
        "recent": [fields(one, "number", "steps") for one in model.recent],
    }


def question(message: Any, now_s: float) -> View:
    return fields(message, *_QUESTION_FIELDS) | {"closes_s": now_s + message.timeout_s}


def following(run: Any) -> View:
    broken = [fields(rule, "text", "steps") for rule in run.broken]
    return fields(run, *_RUN_FIELDS) | {"broken": broken}


def fields(message: Any, *names: str) -> View:
    return {name: getattr(message, name) for name in names}


def _arrows(edges: Iterable[Any]) -> list[tuple[str, str, float, int]]:
    return [(one.before, one.after, round(one.probability, 3), one.count) for one in edges]
