"""Shows a lesson on the pages, and passes on their taps, answers and corrections."""

import time
from typing import Any

from active_tactile.console import task_views
from active_tactile.console.pages import Request
from active_tactile.errors import InputError
from active_tactile.nodes.bridges.bridge import Bridge
from active_tactile.nodes.interfaces import task_topics
from active_tactile.srv import TaskAnswer, TaskEdit, TaskFollow
from active_tactile.tasks.steps import tidy


class Teaching:
    VERBS = ("answer", "edit", "follow")

    def __init__(self, bridge: Bridge) -> None:
        self._bridge, node = bridge, bridge.node
        task_topics.MODEL.subscribe(node, bridge.relay("task", task_views.task))
        task_topics.QUESTION.subscribe(node, bridge.relay("question", _question))
        task_topics.RUN.subscribe(node, bridge.relay("following", task_views.following))
        self._answers, self._edits, self._follows = (
            node.create_client(service.type, service.name)
            for service in (task_topics.ANSWER, task_topics.EDIT, task_topics.FOLLOW)
        )

    @property
    def is_served(self) -> bool:
        return "human_query" in self._bridge.stack and self._edits.service_is_ready()

    def obey(self, request: Request) -> None:
        def texts(*names: str) -> dict[str, str]:
            return {name: tidy(request.fields.get(name, "")) for name in names}

        match {"number": 0, "steps": []} | request.fields:
            case {"verb": "answer", "question": int(number)} if 0 < number < 2**63:
                answer = TaskAnswer.Request(question_id=int(number), **texts("answer"))
                self._bridge.call(self._answers, answer, request)
            case {
                "verb": "edit",
                "action": str(verb),
                "number": int(number),
                "steps": [*steps],
            } if 0 <= number < 2**32:
                named = texts("id", "name", "new_name", "kind", "answer")
                edit = TaskEdit.Request(verb=tidy(verb), number=int(number), **named)
                edit.steps = [tidy(str(one)) for one in steps]
                self._bridge.call(self._edits, edit, request)
            case {"verb": "follow", "action": str(verb), "steps": [*wanted]}:
                step = TaskFollow.Request(verb=tidy(verb), **texts("id", "name", "by"))
                step.wanted = [tidy(str(one)) for one in wanted]
                self._bridge.call(self._follows, step, request)
            case _:
                raise InputError("The console does not know that command.")


def _question(message: Any) -> task_views.View:
    return task_views.question(message, time.monotonic())
