import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.tasks import TaskLearner

NEEDS = [("boil", "pour"), ("cup", "bag"), ("bag", "pour"), ("pour", "milk"), ("pour", "sugar")]
NEEDS += [("milk", "stir"), ("sugar", "stir")]
STEPS = ["boil", "cup", "bag", "pour", "milk", "sugar", "stir"]
USUAL = " ".join(STEPS)
VARIED = [USUAL, "cup bag boil pour sugar milk stir", "cup boil bag pour milk sugar stir"]


def recalled(orders, steps=STEPS):
    learner = TaskLearner(steps, asking="never")
    learner.recall(order.split() for order in orders)
    return learner


def must_precede(first, second):
    return any(a == first and (b == second or must_precede(b, second)) for a, b in NEEDS)


def test_varied_demonstrations_show_the_prerequisites():
    assert set(recalled(VARIED).prerequisites()) == set(NEEDS)


def test_questions_find_the_prerequisites_of_a_teacher_who_never_varies():
    learner = TaskLearner(STEPS)
    for step in [*STEPS, "end"] * 8:
        if question := learner.observe(step):
            truth = question.kind == "order" and (
                "yes" if must_precede(*question.options) else "no"
            )
            learner.answer(truth or "unknown")
    assert set(learner.prerequisites()) == set(NEEDS)


@pytest.mark.parametrize(
    "flawed", ["cup bag pour boil milk sugar stir", "cup bag pour milk sugar stir", "cup"]
)
def test_one_slip_or_abandoned_demonstration_does_no_lasting_harm(flawed):
    learner = recalled([flawed, *VARIED * 3])
    assert set(learner.prerequisites()) == set(NEEDS)
    assert set(learner.repeats().values()) == {"once"}
    assert sorted(learner.likeliest_sequence()) == sorted(STEPS)


def test_an_optional_step_is_nobodys_prerequisite():
    learner = recalled(["a b c", "a c", "a b c", "a c"], list("abcd"))
    assert learner.prerequisites() == [("a", "b"), ("a", "c")]
    assert learner.repeats() == {"a": "once", "b": "optional", "c": "once", "d": "unseen"}


@pytest.mark.parametrize("times", [1, 4])
def test_a_usual_order_is_no_prerequisite_in_a_task_with_choices(times):
    learner = recalled(["a b c d e", "a d c e", "a c d e"] * times, list("abcde"))
    assert {pair for pair in learner.prerequisites() if "d" in pair} == {("a", "d"), ("d", "e")}


def test_the_likeliest_order_is_whole_though_no_demonstration_is():
    learner = recalled(
        ["cup bag pour milk stir", "boil bag pour milk stir", "boil cup bag pour stir"]
    )
    order = learner.likeliest_sequence()
    assert order == ["boil", "cup", "bag", "pour", "milk", "stir"]


orders = st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=8), min_size=1, max_size=4)


@given(orders)
def test_the_likeliest_order_and_a_robot_do_what_all_showed_and_skip_nothing(orders):
    learner = recalled([" ".join(map(str, order)) for order in orders], list("01234"))
    common = set.intersection(*(set(map(str, order)) for order in orders))
    robot = learner.follow()
    while (step := robot.predict().step) != "end":
        assert robot.observe(step) == []
    for order in (learner.likeliest_sequence(), robot.done):
        assert common <= set(order)
        for before, after in learner.prerequisites():
            assert after not in order or before in order[: order.index(after)]
