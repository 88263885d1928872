from collections import Counter

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.tasks import Question, TaskLearner
from active_tactile.tasks.events import Answered, Shown
from active_tactile.tasks.models import sparse_row
from active_tactile.tasks.teachers import SimulatedTeacher
from benchmarks.task_chains import patterns
from benchmarks.teaching_paper import simulate

STEPS = ["bread", "butter", "ham", "cheese"]
both_presets = pytest.mark.parametrize("preset", ["default", "paper"])


def loose_task(steps, seed):
    """A chain counted from 16 runs, in which people swap nearby steps."""
    rng = np.random.default_rng(seed)
    counts = np.zeros((steps + 1, steps + 1))
    for _ in range(16):
        order = np.argsort(np.arange(steps) + rng.normal(0, 1, steps))
        counts[np.append(0, order + 1), np.append(order, steps)] += 1
    return counts / counts.sum(1, keepdims=True)


def questions_of(learner):
    return [e.question for e in learner.history if isinstance(e, Shown) and e.question]


def test_the_paper_preset_counts_from_a_flat_prior():
    learner = TaskLearner(STEPS, "paper", "never")
    assert learner.observe("bread") is None
    learner.observe("ham")
    learner.finish()
    assert learner.probabilities(None)["bread"] == pytest.approx(2 / 6)
    assert learner.probabilities("ham") == pytest.approx(
        dict.fromkeys(STEPS, 1 / 6) | {"end": 2 / 6}
    )


def error_after_lessons(asking, **teacher):
    teachers = [SimulatedTeacher(loose_task(8, seed), seed, **teacher) for seed in range(3)]
    return sum(t.teach(TaskLearner(t.steps, asking=asking), 8).errors[-1] for t in teachers)


def test_the_papers_active_and_threshold_learners_beat_its_passive_one():
    active, threshold, passive = (
        simulate(asking, runs=1)[0][:, 9].mean() for asking in ("always", "threshold", "never")
    )
    assert active < passive > threshold


def test_questions_help_even_if_some_answers_are_wrong():
    assert error_after_lessons("always", wrong=0.1) < 0.7 * error_after_lessons("never")


def test_it_infers_what_the_teacher_means_by_never(monkeypatch):
    inferring = error_after_lessons("always", cutoff=0.175)
    monkeypatch.setattr(sparse_row, "TEACHER_PRIOR", np.where(sparse_row.CUTOFFS, 1e-300, 0.5))
    assert inferring < error_after_lessons("never") < error_after_lessons("always", cutoff=0.175)


def test_demonstrations_outweigh_a_wrong_answer():
    wrong = [
        Shown("bread", Question("disambiguation", ("butter", "ham"), "bread")),
        Answered("neither"),
    ]
    learner = TaskLearner(STEPS, history=wrong)
    learner.finish()
    learner.recall([["bread", "butter"]] * 9)
    assert learner.probabilities("bread")["butter"] > 0.75


@pytest.mark.parametrize("asking", ["always", "random", "threshold"])
def test_questions_are_in_place_and_never_repeated_even_if_ignored(asking):
    teacher = SimulatedTeacher(loose_task(4, 0), 0)
    learner = TaskLearner(teacher.steps, asking=asking)
    for _ in range(30):
        previous = None
        for step in teacher.demonstrate():
            if question := learner.observe(step):
                looks_back = question.after == previous and step in question.options
                assert not question.is_habit or question.after == step or looks_back
                assert question.after not in question.options
            previous = step
        learner.finish()
    asked = Counter((q.after, q.options, q.adverb, q.kind) for q in questions_of(learner))
    assert set(asked.values()) == {1}


@pytest.mark.parametrize("steps", [6, 20])
def test_by_default_it_asks_seldom_mostly_for_a_yes_and_less_as_it_learns(steps):
    teacher = SimulatedTeacher(loose_task(steps, 2), 0)
    record = teacher.teach(learner := TaskLearner(teacher.steps), 24)
    # An answer that drops a well kept rule must be confirmed, however late it comes.
    habits, fresh, asked = [0], [0], []
    for event in learner.history:
        if isinstance(event, Shown):
            if question := event.question:
                habits[-1] += question.is_habit
                fresh[-1] += question.is_habit or (question.kind, question.options) not in asked
                asked.append((question.kind, question.options))
            habits += [0] * (event.step == "end")
            fresh += [0] * (event.step == "end")
    assert (3 * np.cumsum(record.questions) <= np.cumsum(record.steps)).all()
    assert sum(record.questions[:6]) > sum(record.steps[:6]) / 5
    assert sum(record.questions[-6:]) < sum(record.questions[:6])
    assert sum(fresh[-7:]) < sum(fresh[:6]) / 2
    assert sum(habits[-7:]) < sum(habits[:6]) / 2
    assert sum(record.negatives) <= 0.35 * sum(record.questions) + 1


def steps_with_questions(learner, demonstrations):
    """For each demonstration, a "?" or a "." a step. Every order is said to be needed."""
    for steps in demonstrations:
        marks = ""
        for step in steps:
            if question := learner.observe(step):
                learner.answer("unknown" if question.is_habit else "yes")
            marks += "?" if question else "."
        learner.finish()
        yield marks


def test_the_first_demonstration_saves_its_questions_and_they_come_at_a_bounded_pace():
    order = [str(step) for step in range(24)]
    first, *later = steps_with_questions(TaskLearner(order), [order] * 3)
    marks = first + "".join(later)
    assert first.count("?") == 1
    assert later[0].count("?") > len(order) / 3
    assert "????" not in marks
    for start in range(len(marks)):
        assert 3 * marks[:start].count("?") <= start
        assert marks[start : start + 10].count("?") <= 6


def test_a_first_demonstration_that_goes_round_saves_no_questions():
    (marks,) = steps_with_questions(TaskLearner(STEPS), [["bread", *["butter", "ham"] * 5]])
    assert marks.count("?") > 1


def test_a_doubt_about_a_step_that_never_comes_again_does_not_silence_it():
    learner = TaskLearner(list("abcdefghijkl"))
    learner.recall([learner.steps])
    assert "?" in "".join(steps_with_questions(learner, ["ijkl"] * 8))


def test_a_lesson_that_asked_at_every_step_resumes_without_a_debt():
    eager = TaskLearner(order := list("abcdefghijkl"), asking="always")
    list(steps_with_questions(eager, [order]))
    (marks,) = steps_with_questions(TaskLearner(order, history=eager.history), [order[::-1]])
    assert "?" in marks


def test_an_order_question_can_look_back_at_two_earlier_steps():
    learner = TaskLearner(order := list("abcdefghijkl"))
    list(steps_with_questions(learner, [order, order]))
    shown = [e for e in learner.history if isinstance(e, Shown) and e.question]
    assert any(e.question.kind == "order" and e.step not in e.question.options for e in shown)


@both_presets
def test_not_knowing_changes_nothing(preset):
    learner = TaskLearner(STEPS, preset, "always")
    learner.observe("bread")
    before = learner.table()
    learner.answer("unknown")
    assert (learner.table() == before).all()
    with pytest.raises(InputError, match="no question is open"):
        learner.answer("unknown")


def test_an_answer_of_the_wrong_kind_leaves_the_question_open():
    learner = TaskLearner(
        STEPS, history=[Shown("ham", Question("frequency", ("cheese",), "ham", "always"))]
    )
    with pytest.raises(InputError, match="yes, no, unknown"):
        learner.answer("either")
    learner.answer(" Yes")
    assert learner.probabilities("ham")["cheese"] > 0.7


@pytest.mark.parametrize(
    ("question", "text"),
    [
        (
            Question("frequency", ("tea",), None, "always"),
            "At the very start, do you always pour the tea?",
        ),
        (
            Question("disambiguation", ("milk", "end"), "tea"),
            "Right after you pour the tea, do you ever do “milk”, or finish?",
        ),
        (
            Question("order", ("tea", "milk")),
            "When you do both, do you have to pour the tea before you do “milk”?",
        ),
        (
            Question("frequency", ("tea",), "milk", "sometimes"),
            "Right after you do “milk”, does it vary whether you pour the tea?",
        ),
        (
            Question("frequency", ("tea",), "milk", "never"),
            "Right after you do “milk”, you never pour the tea. Is that right?",
        ),
    ],
)
def test_questions_read_as_sentences(question, text):
    learner = TaskLearner({"tea": "pour the tea", "milk": ""}, history=[Shown("tea", question)])
    assert learner.question.text == text


@both_presets
def test_undo_retraces_every_state_and_history_resumes_the_last(preset):
    teacher = SimulatedTeacher(patterns()[3], 0)
    learner = TaskLearner(teacher.steps, preset, "always")
    tables = []
    for step in [*teacher.demonstrate(), "end", *teacher.demonstrate()]:
        tables.append(learner.table())
        if question := learner.observe(step):
            tables.append(learner.table())
            learner.answer(teacher.answer(question))
    resumed = TaskLearner(teacher.steps, preset, "always", history=learner.history)
    assert resumed.table() == pytest.approx(learner.table())
    assert resumed.observe("2") == learner.observe("2")
    learner.undo()
    while tables:
        undone = learner.undo()
        assert learner.table() == pytest.approx(tables.pop())
        assert (learner.question is not None) == isinstance(undone, Answered)
    with pytest.raises(InputError, match="nothing to undo"):
        learner.undo()


@both_presets
def test_a_step_can_be_added_in_mid_demonstration_and_taken_back(preset):
    learner = TaskLearner(STEPS, preset, "never")
    learner.observe("bread")
    learner.add_step("egg")
    learner.observe("egg")
    after = learner.probabilities("bread")
    assert max(after, key=after.get) == "egg"
    learner.undo()
    learner.undo()
    assert list(learner.probabilities("bread")) == [*STEPS, "end"]


def test_a_dropped_question_stays_dropped_when_a_step_is_added_or_taken_back():
    learner = TaskLearner(STEPS, asking="always")
    learner.observe("bread")
    learner.dismiss()
    learner.add_step("egg")
    assert learner.question is None
    learner.undo()
    assert learner.question is None


def test_it_predicts_flags_surprises_and_says_when_to_stop():
    learner = TaskLearner(STEPS, asking="never")
    learner.recall([["bread", "butter", "ham"]])
    assert not learner.can_stop
    early = learner.predict()
    learner.recall([["bread", "butter", "ham"]] * 20 + [["bread", "butter", "cheese"]] * 10)
    assert learner.can_stop
    assert learner.likeliest_sequence() == ["bread", "butter", "ham"]
    assert early.step == learner.predict().step == "bread"
    assert early.interval[0] < learner.predict().interval[0]
    learner.observe("bread")
    learner.observe("butter")
    low, high = learner.predict().interval
    assert 0.45 < low < 21 / 31 < high < 0.85
    learner.observe("cheese")
    assert not learner.surprising
    learner.observe("bread")
    assert learner.surprising


def test_a_repeat_is_expected_where_it_was_shown():
    learner = TaskLearner(list("abcdefghs"), asking="never")
    learner.recall(map(list, ["asbcdsefgsh", "ascbdsfegsh", "bascedsfhgs"]))
    run = learner.follow()
    for step in "bascd":
        run.observe(step)
    assert run.probabilities()["s"] > 0.5


@both_presets
def test_the_likeliest_sequence_of_a_long_task_takes_no_shortcut(preset):
    steps = [f"step {index}" for index in range(40)]
    learner = TaskLearner(steps, preset)
    assert learner.likeliest_sequence() == []
    learner.recall([steps])
    assert learner.likeliest_sequence() == steps


def test_thousands_of_demonstrations_of_200_steps_stay_accurate():
    steps = [str(index) for index in range(200)]
    learner = TaskLearner(steps, asking="always")
    learner.recall([["0"]] * 4000 + [[step] for step in steps[1:181] for _ in range(5)])
    learner.answer(learner.observe("0").answers[0])
    start = learner.probabilities(None)
    assert start["0"] == pytest.approx(4001 / 4901, rel=0.04)
    assert start["180"] == pytest.approx(5 / 4901, rel=0.2)
    assert start["199"] < 1e-4


@both_presets
@pytest.mark.parametrize("steps", [["only"], ["no", "on"], ["1", "切る", "مزج"]])
def test_tiny_tasks_and_odd_names_work(preset, steps):
    learner = TaskLearner(steps, preset, "always")
    for step in [*steps, steps[-1], "end"] * 4:
        if question := learner.observe(step):
            learner.answer(question.answers[0])
    assert learner.likeliest_sequence() == [*steps, steps[-1]]
    assert learner.table().sum(1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[]], "no steps"),
        ([["a", " A"]], "is a step already"),
        ([["a", "End"]], "closes every demonstration"),
        ([["a", "\x1b[2J"]], "control character"),
        ([map(str, range(201))], "at most 200"),
        (["abc"], "list of names"),
        ([STEPS, "best"], "default, paper"),
        ([STEPS, "paper", "often"], "threshold, always"),
    ],
)
def test_a_bad_task_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        TaskLearner(*arguments)


def test_an_unknown_step_lists_the_known_ones_and_changes_nothing():
    learner = TaskLearner(STEPS)
    with pytest.raises(InputError, match=r"'jam'.*bread, butter, ham, cheese"):
        learner.recall([["bread"], ["jam"]])
    learner.finish()
    assert not learner.history
    assert not learner.counts.any()


def test_an_open_question_outlasts_an_added_step_and_a_wrong_tap():
    learner = TaskLearner(STEPS, asking="always")
    question = learner.observe("bread")
    learner.add_step("egg")
    assert learner.question == question
    learner.observe("ham")
    learner.undo()
    assert learner.question == question
    learner.answer(question.answers[0])
    assert TaskLearner(STEPS, history=learner.history).answers == 1


def test_enough_waits_for_a_step_that_was_never_shown():
    learner = TaskLearner(STEPS)
    progress = []
    for _ in range(20):
        learner.recall([STEPS])
        progress.append(learner.progress)
    assert 0 < progress[0] < progress[1] < progress[-1] == 1
    learner.add_step("egg")
    assert not learner.can_stop
    learner.remove_step("egg")
    assert learner.can_stop


def test_by_default_it_asks_of_order_and_habits_but_never_sometimes():
    teacher = SimulatedTeacher(loose_task(5, 1), 0)
    learner = TaskLearner(teacher.steps, asking="always")
    teacher.teach(learner, 8)
    kinds = {(question.kind, question.adverb) for question in questions_of(learner)}
    assert kinds == {("order", None), ("frequency", "always"), ("disambiguation", None)}


def test_the_paper_preset_asks_the_papers_questions():
    teacher = SimulatedTeacher(patterns()[3], 0)
    learner = TaskLearner(teacher.steps, "paper", "random")
    teacher.teach(learner, 3)
    choices = [q.text for q in questions_of(learner) if q.kind != "frequency"]
    assert choices and all("do you prefer to" in text for text in choices)
    learner.observe("0")
    assert learner.expected() == learner.probabilities("0")
