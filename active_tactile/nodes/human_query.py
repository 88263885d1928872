"""Learns a task from the steps that it is shown and from questions, or follows a taught one."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.node import Node

from active_tactile.errors import InputError
from active_tactile.msg import TaskQuestion, TaskRun, TaskStep
from active_tactile.nodes.interfaces import task_messages, task_topics
from active_tactile.nodes.settings.parameters import MAX_SEED, declare, parameter
from active_tactile.nodes.support.health import BEAT_S, Health, wall_timer
from active_tactile.nodes.support.process import spin
from active_tactile.nodes.support.sole_lesson import SoleLesson
from active_tactile.srv import TaskAnswer, TaskEdit, TaskFollow
from active_tactile.tasks.belief import PRESETS
from active_tactile.tasks.follower import Follower
from active_tactile.tasks.history import one_of
from active_tactile.tasks.learner import ASKING
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.steps import tidy
from active_tactile.tasks.task_file import Task, load_task

_RESTARTED = "The node was restarted while following. A new run begins; stop it to teach."


@dataclass(frozen=True)
class Settings:
    task: str = parameter("sandwich", "A task file, or the name of a shipped task")
    log: str = parameter("", "Where teaching is kept and resumed; empty for TASK.log.jsonl")
    preset: str = parameter("default", "The learner", choices=tuple(PRESETS))
    asking: str = parameter("threshold", "When it asks", choices=ASKING)
    seed: int = parameter(0, "Breaks ties between questions", low=0, high=MAX_SEED)
    question_timeout_s: float = parameter(
        30.0, "How long a question stays open", unit="s", low=0.1, high=3600
    )
    follow: bool = parameter(False, "Only follow the taught task, and never change its log")


class HumanQuery(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("human_query", **options)
        self._settings = settings = declare(self, Settings)
        with ExitStack() as held:
            task = load_task(settings.task)
            held.enter_context(closing(SoleLesson(self)))
            self._lesson = held.enter_context(closing(_open(task, settings)))
            # It exists while the task is followed, so that a restart does not turn a run's steps
            # into teaching.
            self._mark = self._lesson.path.with_name(f"{self._lesson.path.name}.following")
            learner = self._lesson.learner
            restarted = self._mark.exists() and bool(learner.demonstrations or learner.statements)
            self._follower = Follower(learner) if settings.follow or restarted else None
            self._held = held.pop_all()
        self._health = Health(self)
        self._question, self._expires_at = TaskQuestion(), 0.0
        self._run = TaskRun()
        self._step_id = self._edit_id = ""
        self._resumed = True
        self._questions = task_topics.QUESTION.publisher(self)
        self._models = task_topics.MODEL.publisher(self)
        self._runs = task_topics.RUN.publisher(self)
        task_topics.STEPS.subscribe(self, self._on_step)
        self.create_service(TaskAnswer, task_topics.ANSWER.name, self._on_answer)
        self.create_service(TaskEdit, task_topics.EDIT.name, self._on_edit)
        self.create_service(TaskFollow, task_topics.FOLLOW.name, self._on_follow)
        wall_timer(self, BEAT_S, self._expire)
        doing = "Following {} from {}" if self._follower else "Teaching {} into {}"
        self.get_logger().info(doing.format(task.name, self._lesson.path))
        self._publish_question("")
        self._publish_model("")
        self._publish_run("", _RESTARTED if restarted else "")

    def destroy_node(self) -> None:
        self._held.close()
        super().destroy_node()

    def _on_step(self, step: TaskStep) -> None:
        if self._follower:
            self._try(self._follow, TaskFollow.Request(verb="step", name=step.name, id=step.id))
        else:
            self._try(self._edit, TaskEdit.Request(verb="step", name=step.name, id=step.id))

    def _on_edit(self, request: Any, response: Any) -> Any:
        response.accepted, response.message = self._try(self._edit, request)
        return response

    def _on_follow(self, request: Any, response: Any) -> Any:
        response.accepted, response.message = self._try(self._follow, request)
        response.run = self._run
        return response

    def _on_answer(self, request: Any, response: Any) -> Any:
        self._expire()
        if request.question_id and request.question_id == self._question.id:
            response.accepted, response.message = self._try(self._answer, request)
        else:
            response.accepted, response.message = False, "That question is no longer open."
        return response

    def _try(self, change: Callable[[Any], str], request: Any) -> tuple[bool, str]:
        try:
            return True, change(request)
        except InputError as error:
            reason = str(error)
        except OSError as error:
            reason = f"nothing was saved to {error.filename}: {error.strerror}; mend that and retry"
        self._health.warn(reason)
        return False, reason

    def _answer(self, request: Any) -> str:
        remark = self._lesson.answer(request.answer)
        self._publish_question(TaskQuestion.ANSWERED)
        self._publish_model(remark)
        return remark

    def _edit(self, request: Any) -> str:
        if self._follower:
            raise InputError("the task is being followed; stop that to teach it")
        lesson, revision = self._lesson, self._lesson.revision
        edits: dict[str, Callable[..., str]] = {
            request.STEP: partial(lesson.show, request.name),
            request.ADD: partial(lesson.add, request.name, request.phrase),
            request.UNDO: lesson.undo,
            request.DISCARD: partial(lesson.discard, request.number),
            request.RENAME: partial(lesson.rename, request.name, request.new_name),
            request.REMOVE: partial(lesson.remove, request.name),
            request.TELL: partial(lesson.tell, request.kind, request.steps, request.answer),
            request.REVISE: partial(lesson.revise, request.number, request.answer),
        }
        remark = edits[one_of(edits, request.verb, "verb")](request_id=tidy(request.id))
        self._edit_id = request.id
        if is_step := request.verb == request.STEP:
            self._step_id, self._resumed = request.id, False
        if lesson.revision != revision:
            self._publish_question(TaskQuestion.OVERTAKEN if is_step else TaskQuestion.WITHDRAWN)
        self._publish_model(remark)
        return remark

    def _follow(self, request: Any) -> str:
        verbs = (
            request.START,
            request.STEP,
            request.UNDO,
            request.STOP,
            request.BEGIN,
            request.FAIL,
        )
        verb, request_id = one_of(verbs, request.verb, "verb"), tidy(request.id)
        if verb == request.START:
            follower = self._follower or Follower(self._lesson.learner)
            remark = follower.start(request_id, request.wanted)
            if not self._settings.follow:
                self._mark.touch()
            self._follower = follower
            self._close_question(TaskQuestion.WITHDRAWN)
        elif verb == request.STOP:
            if self._settings.follow:
                raise InputError("this node only follows; start it without follow:=true to teach")
            self._mark.unlink(missing_ok=True)
            self._follower, remark = None, "Back to teaching."
        elif self._follower is None:
            raise InputError("the task is not being followed; send `start` first")
        elif verb == request.STEP:
            remark = self._follower.show(request.name, request_id)
        elif verb == request.BEGIN:
            remark = self._follower.begin(request.name, request.by, request_id)
        elif verb == request.FAIL:
            remark = self._follower.fail(request.name, request_id)
        else:
            remark = self._follower.undo(request_id)
        self._publish_run(request.id, remark)
        return remark

    def _expire(self) -> None:
        if time.monotonic() >= self._expires_at:
            self._close_question(TaskQuestion.EXPIRED)

    def _close_question(self, because: str) -> None:
        if self._question.id:
            self._lesson.learner.dismiss()
            self._publish_question(because)

    def _publish_question(self, closed_because: str) -> None:
        message, timeout_s = TaskQuestion(), self._settings.question_timeout_s
        if question := self._lesson.learner.question:
            message = task_messages.question(question, self._lesson.revision, timeout_s)
        if self._question.text not in ("", message.text):
            message.closed_because, message.closed_text = closed_because, self._question.text
        self._question, self._expires_at = message, time.monotonic() + timeout_s
        self._questions.publish(message)

    def _publish_model(self, remark: str) -> None:
        model = task_messages.model(self._lesson)
        model.step_id, model.edit_id, model.remark = self._step_id, self._edit_id, remark
        model.resumed = self._resumed and bool(model.demonstration)
        self._health.values.update(demonstrations=model.demonstrations, answers=model.answers)
        self._models.publish(model)

    def _publish_run(self, step_id: str, remark: str) -> None:
        run = task_messages.run(self._follower) if self._follower else TaskRun()
        run.revision, run.step_id, run.remark = self._run.revision + 1, step_id, remark
        self._run = run
        self._runs.publish(run)


def _open(task: Task, settings: Settings) -> Lesson:
    log = Path(settings.log) if settings.log else None
    try:
        return Lesson(
            task, log, settings.preset, settings.asking, settings.seed, read_only=settings.follow
        )
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; use another log") from None


def main() -> None:
    spin(HumanQuery)
