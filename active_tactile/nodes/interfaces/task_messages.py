"""A lesson, its question and a run of the task, as messages."""

from active_tactile.msg import TaskDemonstration, TaskEdge, TaskModel, TaskQuestion, TaskRun
from active_tactile.tasks import Question, graph, remarks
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
        done=current.done,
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
