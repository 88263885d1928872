import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from active_tactile.errors import InputError
from active_tactile.tasks import Question, TaskLearner, remarks
from active_tactile.tasks.events import Answered, Shown
from active_tactile.tasks.models import rulebook
from active_tactile.tasks.models.clauses import Clause, Clauses
from active_tactile.tasks.models.partial_order import closure
from active_tactile.tasks.questions import PREREQUISITE, RuleQuery

STEPS = ["bread", "ham", "cheese", "close"]
SWAPPED = ["bread", "cheese", "ham", "close"]


def answered(kind, steps, answer, shown=(STEPS,) * 4, earlier=()):
    """As if that had been asked, in a demonstration that was then discarded."""
    learner = TaskLearner(STEPS, history=earlier)
    learner.recall(shown)
    asked = [Shown("bread", Question(kind, steps)), Answered(answer)]
    learner = TaskLearner(STEPS, history=[*learner.history, *asked])
    learner.discard()
    return learner


def allows(learner, steps):
    run = learner.follow()
    return all(s in run.ready and not run.observe(s) and not run.broken for s in steps) and (
        not run.remaining
    )


def first_question(learner):
    return next(question for step in STEPS if (question := learner.observe(step)))


@pytest.mark.parametrize("times", [4, 40])
def test_no_habit_overrules_a_no_but_it_is_confirmed_once(times):
    learner = answered("order", ("ham", "cheese"), "no", [STEPS] * times)
    assert allows(learner, SWAPPED) and not allows(learner, ["cheese", "bread", "ham", "close"])
    again = first_question(learner)
    assert again == Question("order", ("ham", "cheese"))
    assert f"none of {times} demonstrations" in again.text
    learner.answer("no")
    learner.discard()
    learner.recall([STEPS] * 20)
    assert allows(learner, SWAPPED) and again not in learner.doubts()
    assert ("ham", "cheese") not in learner.prerequisites()


def test_a_no_breaks_the_chain_that_would_imply_the_rule():
    learner = answered("order", ("ham", "close"), "no")
    assert any(
        allows(learner, ["bread", *rest])
        for rest in (["cheese", "close", "ham"], ["close", "ham", "cheese"])
    )


def test_a_demonstration_that_breaks_an_answer_is_told_and_asked_about():
    learner = answered("order", ("ham", "cheese"), "yes")
    learner.recall([SWAPPED] * 3)
    assert not allows(learner, SWAPPED) and not learner.can_stop
    conflict = "You said that ham comes before cheese, but demonstrations 5, 6 and 7 did otherwise."
    assert remarks.advice(learner).startswith(conflict)
    assert first_question(learner).text.startswith(conflict)
    learner.answer("no")
    assert allows(learner, SWAPPED) and not remarks.conflicts(learner)


def test_of_two_answers_that_clash_the_later_stands_and_the_other_is_asked_again():
    earlier = answered("always", ("ham",), "yes").history
    learner = answered("needs", ("bread", "ham"), "no", earlier=earlier)
    assert allows(learner, ["bread", "cheese", "close"])
    question = first_question(learner)
    assert question.kind == "always" and "cannot all hold" in question.text


def test_answers_are_listed_changed_and_withdrawn():
    learner = answered("always", ("ham",), "no")
    learner.tell("once", ["CHEESE"], "no")
    assert [(one.question.kind, one.answer) for one in learner.statements] == [
        ("always", "no"),
        ("once", "no"),
    ]
    assert allows(learner, ["bread", "cheese", "cheese", "close"])
    learner.revise(1, "yes")
    assert not allows(learner, ["bread", "cheese", "close"])
    learner.tell("once", ["cheese"], "unknown")
    assert [one.answer for one in learner.statements] == ["yes"]
    learner.undo()
    assert len(learner.statements) == 2


def test_a_task_can_be_stated_without_a_demonstration():
    rules = [("one_of", ["ham", "cheese"], "yes"), ("together", ["ham", "cheese"], "no")]
    rules += [("always", ["bread"], "yes"), ("order", ["bread", "ham"], "yes")]
    learner = TaskLearner(STEPS, rules=rules)
    assert allows(learner, ["cheese", "bread"]) and allows(learner, ["bread", "ham"])
    assert not any(allows(learner, run) for run in (["bread"], ["ham", "bread"], STEPS))
    with pytest.raises(InputError, match="the task file says that bread is always done"):
        learner.tell("always", ["bread"], "no")


def test_an_order_through_an_optional_step_is_not_transitive():
    learner = TaskLearner(STEPS)
    learner.recall([STEPS, ["bread", "cheese", "close"]] * 3)
    learner.tell("order", ["bread", "ham"], "yes")
    learner.tell("order", ["ham", "cheese"], "yes")
    learner.tell("order", ["bread", "cheese"], "no")
    assert allows(learner, ["cheese", "bread", "close"])
    assert not allows(learner, ["cheese", "bread", "ham", "close"])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (("order", ["ham", "jam"], "yes"), "unknown step 'jam'"),
        (("order", ["ham", "HAM"], "yes"), "two different steps"),
        (("always", ["end"], "yes"), "one step"),
        (("after", ["ham"], "yes"), "choose from: order"),
        (("always", ["ham"], "maybe"), "yes, no, unknown"),
        (("order", ["close", "bread"], "yes"), "bread comes before ham.*ham comes before close"),
        (("together", ["ham", "close"], "no"), "close is always done.*never both done"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused_with_its_rivals(rule, message):
    learner = TaskLearner(STEPS)
    learner.tell("order", ["bread", "ham"], "yes")
    learner.tell("order", ["ham", "close"], "yes")
    learner.tell("always", ["close"], "yes")
    with pytest.raises(InputError) as refusal:
        learner.tell(*rule)
    assert all(part in str(refusal.value) for part in message.split(".*"))
    assert len(learner.history) == 3


def test_an_answer_of_version_2_keeps_its_meaning():
    """It asked whether one step can be done at all without another before it."""
    optional = [STEPS, ["bread", "cheese", "close"]] * 2
    assert not allows(answered(PREREQUISITE, ("ham", "cheese"), "no", optional), SWAPPED)
    assert allows(answered(PREREQUISITE, ("ham", "cheese"), "no"), SWAPPED)
    assert not allows(answered(PREREQUISITE, ("ham", "cheese"), "yes", optional), optional[1])


def test_enough_waits_for_the_arrows_of_a_teacher_who_never_varies():
    learner = TaskLearner(STEPS)
    learner.recall([STEPS] * 8)
    assert not learner.can_stop and "tell me: When you do both" in remarks.advice(learner)
    while doubts := learner.doubts():
        learner.tell(doubts[0].kind, doubts[0].options, "yes")
    assert learner.can_stop


def test_a_teacher_who_swaps_neighbours_comes_to_enough():
    rng, learner = np.random.default_rng(0), TaskLearner(map(str, range(8)))
    while not learner.can_stop and learner.demonstrations < 12:
        order, at = list(range(8)), rng.integers(7)
        order[at : at + 2] = order[at + 1], order[at]
        for step in order:
            if question := learner.observe(str(step)):
                steps = question.options
                free = question.kind == "order" and int(steps[1]) - int(steps[0]) < 2
                learner.answer("unknown" if question.is_habit else "no" if free else "yes")
        learner.finish()
    assert learner.can_stop


def test_a_renamed_step_is_asked_about_by_its_new_name():
    learner = TaskLearner({"boil": "boil the water", "pour": "pour it"})
    learner.tell("order", ["boil", "pour"], "yes")
    learner.rename_step("boil", "chill")
    assert "do “chill” before you pour it" in learner.statements[0].question.text


pair = st.lists(st.sampled_from(STEPS), min_size=2, max_size=2, unique=True)
word = st.tuples(st.sampled_from(["order", "together", "needs", "always"]), pair, st.booleans())
runs = st.lists(st.lists(st.sampled_from(STEPS), min_size=1, unique=True), min_size=1, max_size=4)


def whole_runs(run):
    if not run.remaining:
        yield run.done
    assert run.ready or not run.remaining
    for step in run.ready:
        assert not run.observe(step) and not run.broken
        yield from whole_runs(run)
        run.undo()


@settings(max_examples=60)
@given(runs, st.lists(word, max_size=4))
def test_the_runs_that_are_allowed_bear_out_every_answer(shown, words):
    history = []
    for kind, steps, yes in words:
        asked = Question(kind, tuple(steps[: 1 if kind == "always" else 2]))
        history += [Shown("bread", asked), Answered("yes" if yes else "no")]
    learner = TaskLearner(STEPS, "paper", history=[*history, Shown("bread")])
    learner.discard()
    learner.recall(shown)
    allowed = list(whole_runs(learner.follow()))
    for said in learner.statements:
        a, b = said.question.options[0], said.question.options[-1]
        both = [run for run in allowed if a in run and b in run]
        truth = {
            "order": all(run.index(a) < run.index(b) for run in both),
            "together": bool(both),
            "needs": all(b in run for run in allowed if a in run),
            "always": both == allowed,
        }[said.question.kind]
        if "cannot all hold" not in said.conflict and (both or said.question.kind != "order"):
            assert truth == (said.answer == "yes")


@given(st.dictionaries(st.permutations(range(5)).map(lambda p: (*p[:2],)), st.booleans()))
def test_clashing_orders_are_set_aside_as_if_each_answer_were_tried_in_turn(said):
    def fit(words):
        order = np.zeros((5, 5), bool)
        for rule, holds in words.items():
            order[rule.columns] = holds
        reach = closure(order)
        return not reach.trace() and all(reach[one.columns] == words[one] for one in words)

    words, expected = {RuleQuery("order", pair): holds for pair, holds in said.items()}, {}
    for rule, holds in words.items():
        if fit(more := {**expected, rule: holds}):
            expected = more
    clauses = Clauses(5, [Clause(5, (step,)) for step in range(5)])
    kept, clashes = rulebook.agreed(words, lambda some: rulebook.order_clash(some, clauses))
    assert kept == expected
    assert not any(fit({one: words[one] for one in (rule, *clashes[rule])}) for rule in clashes)


def test_a_refusal_names_the_step_that_could_never_be_done():
    learner = TaskLearner(["tea", "coffee"])
    learner.tell("together", ("tea", "coffee"), "no")
    with pytest.raises(InputError, match="since coffee could then never be done"):
        learner.tell("always", ["tea"])
