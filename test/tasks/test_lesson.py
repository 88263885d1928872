import codecs
import os
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from active_tactile.errors import InputError
from active_tactile.tasks.events import Removed, Renamed
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.task_file import Task

FIXTURE = Path(__file__).parents[1] / "fixtures" / "task-v1.jsonl"


@pytest.fixture
def task(tmp_path):
    return Task("tea", dict.fromkeys(["boil", "pour", "milk"], ""), tmp_path / "tea.log.jsonl")


def opened(task, **options):
    return closing(Lesson(task, **options))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_version_1_log_opens(task, preset):
    shutil.copy(FIXTURE, task.log)
    with opened(task, preset=preset) as lesson:
        learner = lesson.learner
        assert learner.steps == ("boil", "pour", "milk", "砂糖")
        assert (learner.demonstrations, learner.answers, learner.demonstration) == (3, 2, ["boil"])
        assert learner.counts[1].tolist() == [0, 3, 0, 0, 0]
        assert learner.probabilities("pour")["砂糖"] > learner.probabilities("pour")["boil"]


def test_a_restart_resumes_and_the_log_only_grows(task):
    with opened(task, asking="always") as lesson:
        lesson.show("boil", "first")
        assert "→" in lesson.answer(lesson.learner.question.answers[0])
        lesson.add("stir", "stir it")
        lesson.show("milk")
        before = task.log.read_bytes()
        assert lesson.undo() == "Took back milk."
        lesson.show("STIR")
        table = lesson.learner.table()
    assert task.log.read_bytes().startswith(before)
    with opened(task) as lesson:
        lesson.show("boil", "first")
        assert lesson.learner.demonstration == ["boil", "stir"]
        assert lesson.learner.table() == pytest.approx(table)
        assert lesson.learner.question is None


def test_a_log_cut_at_any_byte_keeps_its_whole_lines_and_can_be_continued(task, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    data = FIXTURE.read_bytes()
    for size in range(len(data)):
        task.log.write_bytes(data[:size])
        whole = max(data[: size + 1].count(b"\n") - 1, 0)
        with opened(task, preset="paper", asking="never") as lesson:
            assert lesson.revision == whole
            lesson.show("milk")
        with opened(task, preset="paper") as lesson:
            assert lesson.revision == whole + 1


def test_a_step_that_could_not_be_saved_is_not_learned(task, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    with opened(task) as lesson:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", full_disk)
            lesson.show("boil")
        lesson.show("pour")
        assert lesson.learner.demonstration == ["pour"]
    with opened(task) as lesson:
        assert lesson.learner.demonstration == ["pour"]


def test_a_second_teacher_is_refused_by_any_path_to_the_log(task, tmp_path):
    with opened(task):
        (tmp_path / "link").symlink_to(task.log)
        (tmp_path / "alias").hardlink_to(task.log)
        for name in ("link", "alias"):
            with pytest.raises(InputError, match="someone else is teaching"):
                Lesson(task, tmp_path / name)
    with opened(task) as lesson:
        assert lesson.revision == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "format version 4.*update"),
        ('"task": "tea"', '"task": "soup"', "log of the task 'soup'"),
        ('{"format"', '{"name"', "not a task log"),
        ('{"undo": true}', '{"undo', "line 6: the log is damaged"),
        ('{"step": "boil"}', '{"step": "brew"}', "does not fit the task.*'brew'"),
    ],
)
def test_a_log_that_cannot_be_used_is_left_as_it_is(task, old, new, message):
    task.log.write_text(text := FIXTURE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        Lesson(task)
    assert task.log.read_text() == text


def test_rereading_a_grown_file_counts_only_its_new_rows(task):
    rows = [["boil", "pour"]] * 2
    with opened(task) as lesson:
        for demonstrations in (rows, rows, [*rows, ["milk"]], [*rows, ["milk"]]):
            remark = lesson.recall(demonstrations)
        assert lesson.learner.demonstrations == 3
        assert remark == "Learned from 0 past demonstrations; the log had the other 3."


def test_a_version_2_log_opens(task):
    shutil.copy(FIXTURE.with_name("task-v2.jsonl"), task.log)
    with opened(task) as lesson:
        learner = lesson.learner
        assert learner.steps == ("boil", "pour", "cream")
        assert learner.finished == [["boil", "pour", "cream"], ["boil", "pour"]]
        assert (learner.answers, learner.demonstration) == (1, [])
        assert learner.prerequisite_table()[0, 1] > 0.98


def test_a_version_3_log_opens(task):
    shutil.copy(FIXTURE.with_name("task-v3.jsonl"), task.log)
    with opened(task) as lesson:
        said = [(s.question.kind, s.question.options, s.answer) for s in lesson.learner.statements]
        assert said == [("always", ("milk",), "no"), ("order", ("boil", "pour"), "yes")]
        assert lesson.learner.follow().remaining == ["boil", "pour"]


def test_a_step_that_the_task_file_gains_was_not_left_out_before(task):
    with opened(task) as lesson:
        lesson.recall([["boil", "pour", "milk"]] * 6)
    grown = replace(task, steps=task.steps | {"off": ""})
    with opened(grown) as lesson:
        lesson.recall([["boil", "pour", "milk", "off"]], mode="add")
    with opened(grown) as lesson:
        assert (lesson.learner.repeats()["off"], lesson.revision) == ("once", 3)


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_a_version_1_log_becomes_version_2_only_when_it_must(task, newline):
    original = codecs.BOM_UTF8 + FIXTURE.read_bytes().replace(b"\n", newline)
    task.log.write_bytes(original)
    with opened(task, asking="never") as lesson:
        lesson.show("pour")
        assert task.log.read_bytes().startswith(original)
        lesson.discard()
    assert task.log.read_bytes().startswith(original.replace(b'"version": 1', b'"version": 2'))
    with opened(task) as lesson:
        assert (lesson.learner.demonstrations, lesson.learner.answers) == (3, 2)


def test_each_mend_survives_a_restart_and_can_be_undone(task):
    shutil.copy(FIXTURE, task.log)
    with opened(task) as lesson:
        table = lesson.learner.table()
        lesson.rename("boil", "Step 1: heat")
        assert lesson.learner.table() == pytest.approx(table)
        lesson.discard()
        lesson.discard(1)
        lesson.remove("砂糖")
        for mend in (lambda: lesson.rename("pour", "MILK"), lambda: lesson.discard(3)):
            with pytest.raises(InputError, match=r"a step already|no demonstration 3"):
                mend()
    with opened(task) as lesson:
        assert lesson.learner.finished == [
            ["Step 1: heat", "pour", "milk"],
            ["Step 1: heat", "pour"],
        ]
        assert lesson.learner.answers == 1
        for _ in range(4):
            lesson.undo()
        assert lesson.learner.table() == pytest.approx(table)


def test_a_log_is_made_to_fit_a_task_whose_steps_changed(task):
    shutil.copy(FIXTURE, task.log)
    changed = replace(task, steps={"heat": "heat the water", "pour": ""})
    with pytest.raises(InputError, match="--rename OLD NEW"):
        Lesson(changed)
    with pytest.raises(InputError, match="unknown step 'bowl'"):
        Lesson(changed, mends=[Renamed("bowl", "heat")])
    for _ in range(2):
        with opened(changed, mends=[Renamed("boil", "heat"), Removed("milk")]) as lesson:
            assert lesson.learner.finished == [["heat", "pour"]] * 3
            assert (lesson.revision, lesson.learner.answers) == (12, 2)
            with pytest.raises(InputError, match="does not fit"):
                lesson.undo()


USUAL, WRONG, MENDED = ["boil", "pour", "milk"], ["pour", "boil"], ["boil", "pour"]


@pytest.mark.parametrize(
    ("second", "source", "mode", "expected"),
    [
        ([USUAL] * 9 + [MENDED], "corrected.csv", "auto", [USUAL] * 9 + [MENDED]),
        ([USUAL] * 6, "first.csv", "auto", [USUAL] * 6),
        ([MENDED] * 3, "first.csv", "auto", [*[USUAL] * 9, WRONG, *[MENDED] * 3]),
        ([USUAL] * 9, "tuesday.csv", "add", [*[USUAL] * 9, WRONG, *[USUAL] * 9]),
        ([MENDED], "other.csv", "replace", [MENDED]),
    ],
)
def test_a_corrected_table_replaces_its_original(task, second, source, mode, expected):
    first = [USUAL] * 9 + [WRONG]
    with opened(task) as lesson:
        lesson.recall(first[:4], "first.csv")
        lesson.recall(first, "first.csv")
        lesson.recall(second, source, mode)
    with opened(task) as lesson:
        assert lesson.learner.finished == expected
        lesson.undo()
        assert lesson.learner.finished == first


def test_a_lesson_can_be_read_while_it_is_taught(task):
    with pytest.raises(InputError, match="teach the task first"):
        Lesson(task, read_only=True)
    with opened(task) as lesson:
        lesson.show("boil")
        with opened(task, read_only=True) as copy:
            assert copy.learner.demonstration == ["boil"]
