import re
import subprocess
import sys
import urllib.request
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from rclpy.node import Node
from std_msgs.msg import String

from active_tactile.errors import InputError
from active_tactile.msg import TaskStep
from active_tactile.nodes.human_query import HumanQuery
from active_tactile.nodes.interfaces import task_topics
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.task_file import load_task
from launching import launched

EXAMPLE = Path(__file__).parents[2] / "examples" / "carry_out.py"
SANDWICH = ["bread", "butter", "ham", "cheese", "bread", "close"]


class Teacher(Node):
    def __init__(self, stack, **options):
        super().__init__("teacher", **options)
        self.model = self.question = self.run = None
        self._stack = stack
        self._steps = task_topics.STEPS.publisher(self)
        task_topics.MODEL.subscribe(self, lambda model: setattr(self, "model", model))
        task_topics.RUN.subscribe(self, lambda run: setattr(self, "run", run))
        task_topics.QUESTION.subscribe(self, lambda question: setattr(self, "question", question))

    def wait(self, done):
        assert self._stack.spin_until(done, 60)

    def call(self, service, **fields):
        client = self.create_client(service.type, service.name)
        self.wait(client.service_is_ready)
        reply = client.call_async(service.type.Request(**fields))
        self.wait(reply.done)
        return reply.result()

    def answer(self, question):
        return self.call(task_topics.ANSWER, question_id=question.id, answer=question.answers[0])

    def publish(self, name, step_id=""):
        self.wait(self._steps.get_subscription_count)
        self._steps.publish(TaskStep(name=name, id=step_id))

    def next_question(self, step):
        self.wait(lambda: self.question)
        last = self.question.id
        self.publish(step)
        self.wait(lambda: self.question.id > last)
        return self.question


@pytest.fixture
def teacher(stack):
    return stack.add(lambda **options: Teacher(stack, **options))


@pytest.fixture
def start(stack, tmp_path):
    log = str(tmp_path / "log.jsonl")
    return lambda **parameters: stack.add(HumanQuery, log=log, asking="always", **parameters)


@pytest.fixture
def taught(tmp_path):
    with closing(Lesson(load_task("sandwich"), tmp_path / "log.jsonl")) as lesson:
        lesson.recall([SANDWICH] * 3)
    return lesson.path


def test_steps_bring_questions_and_answers_change_the_model(start, teacher):
    start()
    question = teacher.next_question("bread")
    assert question.text.endswith("?")
    teacher.wait(lambda: teacher.model and teacher.model.revision == 1)
    before = np.reshape(teacher.model.probabilities, (9, 9))
    assert teacher.answer(question).accepted
    teacher.wait(lambda: teacher.model.answers == 1 and teacher.question.id == 0)
    after = np.reshape(teacher.model.probabilities, (9, 9))
    assert after.sum(1) == pytest.approx(1)
    assert np.abs(after - before).max() > 0.1
    assert "→" in teacher.model.remark


def test_late_and_repeated_answers_change_nothing(start, teacher, tmp_path):
    start()
    overtaken, question = teacher.next_question("bread"), teacher.next_question("ham")
    assert not teacher.answer(overtaken).accepted
    assert not teacher.call(task_topics.ANSWER, question_id=question.id, answer="maybe").accepted
    assert teacher.answer(question).accepted
    assert not teacher.answer(question).accepted
    assert (tmp_path / "log.jsonl").read_text().count('"answer"') == 1

    assert teacher.call(task_topics.EDIT, verb="undo").accepted
    teacher.wait(lambda: teacher.question.id > question.id)
    assert teacher.question.text == question.text
    assert not teacher.answer(question).accepted


def test_an_unanswered_question_expires(start, teacher):
    start(question_timeout_s=0.5)
    question = teacher.next_question("bread")
    teacher.wait(lambda: teacher.question.id == 0)
    assert (teacher.question.closed_because, teacher.question.closed_text) == (
        "expired",
        question.text,
    )
    assert not teacher.answer(question).accepted


def test_unknown_and_resent_steps_are_ignored(start, teacher):
    start()
    for name, step_id in [("bread", "a"), ("jam", "b"), ("bread", "a"), ("ham", "c")]:
        teacher.publish(name, step_id)
    teacher.wait(lambda: teacher.model and teacher.model.step_id == "c")
    assert teacher.model.demonstration == ["bread", "ham"]
    assert "the steps are: bread" in teacher.call(task_topics.EDIT, verb="step", name="jam").message
    assert "step, add, undo" in teacher.call(task_topics.EDIT, verb="jump").message


def test_a_second_lesson_in_one_namespace_is_refused(start, stack, tmp_path):
    start()
    with pytest.raises(InputError, match=r"someone else is teaching.*namespace:="):
        stack.add(HumanQuery, log=str(tmp_path / "other.jsonl"))
    assert not (tmp_path / "other.jsonl").exists()


def test_a_lesson_leaves_when_it_hears_of_an_earlier_one(start, teacher):
    """As one on another computer would announce itself."""
    task_topics.LESSON.publisher(teacher).publish(String(data="0"))
    with pytest.raises(InputError, match="someone else is teaching"):
        start()
        teacher.wait(lambda: False)


def test_a_lesson_is_mended_through_the_service(taught, start, teacher):
    start()
    edits = [
        {"verb": "add", "name": "Step 3: add mayo"},
        {"verb": "rename", "name": "ham", "new_name": "tofu"},
        {"verb": "remove", "name": "toast"},
        {"verb": "discard", "number": 2, "id": "last"},
    ]
    for edit in [*edits, edits[-1]]:
        assert teacher.call(task_topics.EDIT, **edit).accepted
    teacher.wait(lambda: teacher.model and teacher.model.edit_id == "last")
    model = teacher.model
    assert (model.steps[-1], model.repeats[-1]) == ("Step 3: add mayo", "unseen")
    assert ("butter", "tofu") in [(edge.before, edge.after) for edge in model.prerequisites]
    assert [one.number for one in model.recent] == [1, 2]
    assert model.log == str(taught) and 0 < model.progress < 1 and "mayo" in model.advice


def test_steps_that_are_followed_teach_nothing(taught, start, teacher):
    start()
    log = taught.read_bytes()
    assert teacher.call(task_topics.FOLLOW, verb="start").run.ready == ["bread"]
    for name, step_id in [("bread", "a"), ("bread", "a"), ("ham", "b")]:
        teacher.publish(name, step_id)
    teacher.wait(lambda: teacher.run and teacher.run.step_id == "b")
    assert (teacher.run.done, teacher.run.skipped) == (["bread", "ham"], ["butter"])
    assert not teacher.call(task_topics.EDIT, verb="step", name="ham").accepted
    assert not teacher.call(task_topics.FOLLOW, verb="stop").run.following
    assert taught.read_bytes() == log


def test_rules_are_told_and_revised_and_a_branch_is_shared(start, teacher, tmp_path):
    with closing(Lesson(load_task("sandwich"), tmp_path / "log.jsonl")) as lesson:
        lesson.recall([["bread", "ham"], ["bread", "cheese"]] * 4)
    start()
    tell = {"verb": "tell", "kind": "order", "steps": ["bread", "ham"]}
    assert teacher.call(task_topics.EDIT, **tell, answer="no").accepted
    assert teacher.call(task_topics.EDIT, verb="revise", number=1, answer="yes", id="r").accepted
    teacher.wait(lambda: teacher.model and teacher.model.edit_id == "r")
    (said,), (choice,) = teacher.model.statements, teacher.model.choices
    assert (said.options, said.answer) == (["bread", "ham"], "yes")
    assert [branch.steps for branch in choice.branches] == [["ham"], ["cheese"]]

    follow = partial(teacher.call, task_topics.FOLLOW)
    assert follow(verb="start", wanted=["cheese"]).run.remaining == ["bread", "cheese"]
    run = follow(verb="begin", name="bread", by="Ann").run
    assert (run.started_by, run.ready, run.next_step) == (["Ann"], [], "")
    assert not follow(verb="begin", name="bread", by="robot").accepted
    assert follow(verb="fail", name="bread").run.ready == ["bread"]
    assert [rule.kind for rule in follow(verb="step", name="cheese").run.broken] == ["order"]


def test_a_restart_while_following_does_not_teach(taught, teacher, namespace):
    options = {"namespace": namespace, "log": str(taught), "console": "false"}
    with launched("teach.launch.xml", separately=True, **options) as run:
        assert teacher.call(task_topics.FOLLOW, verb="start").accepted
        log = taught.read_bytes()
        run.kill("human_query")
        run.start("human_query")
        teacher.wait(lambda: teacher.run and "restarted" in teacher.run.remark)
        teacher.publish("bread", "a")
        teacher.wait(lambda: teacher.run.done == ["bread"])
        assert taught.read_bytes() == log


def test_the_example_carries_the_task_out(taught, start, teacher, namespace):
    start(follow=True)
    command = [sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:=/{namespace}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as robot:
        teacher.wait(lambda: robot.poll() is not None)
        said = robot.stdout.read().splitlines()
    assert said == [*(f"Doing {step}" for step in SANDWICH), "The task is done."]
    assert not teacher.call(task_topics.FOLLOW, verb="stop").accepted


def test_the_launch_serves_the_console_and_resumes_after_kill_9(teacher, namespace):
    with launched("teach.launch.xml", separately=True, namespace=namespace, asking="always") as run:
        assert teacher.answer(teacher.next_question("bread")).accepted
        assert teacher.call(task_topics.EDIT, verb="step", name="ham").accepted
        run.kill("human_query")
        run.start("human_query")
        teacher.wait(lambda: teacher.model and teacher.model.revision and not teacher.model.remark)
        assert (teacher.model.demonstration, teacher.model.answers) == (["bread", "ham"], 1)
        assert teacher.model.resumed

        teacher.wait(lambda: "console is at" in run.output)
        url = re.search(r"http://127\.0\.0\.1:\S+", run.output)[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            assert b"<title>active_tactile" in page.read()
        assert run.interrupt() == {"human_query": 0, "console": 0}
