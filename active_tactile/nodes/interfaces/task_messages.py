"""A lesson, its question and a run of the task, as messages."""

from dataclasses import asdict

from active_tactile.msg import (
    TaskBranch,
    TaskChoice,
    TaskDemonstration,
    TaskEdge,
    TaskModel,
    TaskQuestion,
    TaskRule,
    TaskRun,
    TaskStatement,
)
from active_tactile.tasks import Choice, Question, Rule, Statement, graph, remarks
from active_tactile.tasks.follower import Follower
from active_tactile.tasks.lesson import Lesson

_RECENT_DEMONSTRATIONS = 20


def model(lesson: Lesson) -> TaskModel:
    learner = lesson.learner
    prediction, progress = learner.predict(), learner.progress
    recent = list(enumerate(learner.finished, 1))[-_RECENT_DEMONSTRATIONS:]
    message = TaskModel(
        task=lesson.task.name,
        log=str(lesson.path),
        revision=lesson.revision,
        steps=learner.steps,
        repeats=list(learner.repeats().values()),
        prerequisites=list(map(_edge, graph.prerequisites(learner))),
        order=list(map(_edge, graph.order(learner))),
        choices=list(map(_choice, learner.choices())),
        rules=[_rule(rule) for rule in learner.rules() if rule.kind != "order"],
        statements=[_statement(*numbered) for numbered in enumerate(learner.statements, 1)],
        habits=list(map(_edge, graph.habits(learner))),
        demonstration=learner.demonstration,
        recent=[TaskDemonstration(number=number, steps=steps) for number, steps in recent],
        likeliest_sequence=learner.likeliest_sequence(),
        next_step=prediction.step,
        next_probability=prediction.probability,
        next_interval=prediction.interval,
        demonstrations=learner.demonstrations,
        answers=learner.answers,
        surprising=learner.surprising,
        progress=progress,
        advice=remarks.advice(learner),
        can_stop=progress == 1,
        can_undo=bool(learner.history),
    )
    message.probabilities.frombytes(learner.table().astype("float32").tobytes())
    message.counts.frombytes(learner.counts.astype("uint32").tobytes())
    return message


def question(asked: Question, number: int, timeout_s: float) -> TaskQuestion:
    return TaskQuestion(
        id=number,
        kind=asked.kind,
        after=asked.after or "",
        options=asked.options,
        adverb=asked.adverb or "",
        text=asked.text,
        answers=asked.answers,
        labels=asked.labels,
        timeout_s=timeout_s,
    )


def run(follower: Follower) -> TaskRun:
    current = follower.run
    prediction = current.predict()
    return TaskRun(
        following=True,
        wanted=current.wanted,
        done=current.done,
        started=list(current.started),
        started_by=list(current.started.values()),
        broken=list(map(_rule, current.broken)),
        ready=current.ready,
        remaining=current.remaining,
        skipped=follower.skipped,
        next_step=prediction.step,
        next_probability=prediction.probability,
        probabilities=list(current.probabilities().values()),
        finished=current.finished,
    )


def _edge(edge: graph.Edge) -> TaskEdge:
    return TaskEdge(
        before=edge.before or "", after=edge.after, probability=edge.probability, count=edge.count
    )


def _choice(choice: Choice) -> TaskChoice:
    branches = [TaskBranch(steps=steps) for steps in choice.branches]
    return TaskChoice(branches=branches, required=choice.required)


def _rule(rule: Rule) -> TaskRule:
    return TaskRule(**asdict(rule) | {"when": rule.when or ""})


def _statement(number: int, said: Statement) -> TaskStatement:
    asked = said.question
    return TaskStatement(
        number=number,
        kind=asked.kind,
        options=asked.options,
        text=asked.text,
        answer=said.answer,
        answers=asked.answers,
        labels=asked.labels,
        in_file=said.in_file,
        conflict=said.conflict,
    )
