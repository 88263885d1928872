from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyperplan.planner import search_plan
from pyperplan.search import breadth_first_search

from active_tactile.errors import InputError
from active_tactile.tasks import Choice, TaskLearner, pddl
from active_tactile.tasks.export import export
from active_tactile.tasks.models.clauses import Clause, Clauses, bits
from active_tactile.tasks.questions import RULES, RuleQuery
from active_tactile.tasks.words import breaks
from benchmarks import teaching_choices
from benchmarks.random_tasks import demonstrate, draw_task, is_valid, steps_of

STEPS = ["boil", "cup", "teabag", "grind", "filter", "pour", "remove_bag", "milk", "serve"]


def drink(*brewing, after=()):
    return (
        "sequence",
        ("parallel", "boil", *brewing),
        "pour",
        *after,
        ("optional", "milk"),
        "serve",
    )


# The bag is taken out long after the choice is made.
TEA = drink(("sequence", "cup", "teabag"), after=["remove_bag"])
DRINK = ("choice", TEA, drink("cup", ("sequence", "grind", "filter")))


def taught(task, count, steps=None):
    rng, learner = np.random.default_rng(0), TaskLearner(steps or sorted(steps_of(task)))
    learner.recall(demonstrate(task, rng) for _ in range(count))
    return learner


@pytest.fixture(scope="module")
def drinks():
    return taught(DRINK, 40, STEPS)


def after(learner, steps, **options):
    run = learner.follow(**options)
    for step in steps.split():
        run.observe(step)
    return run


def test_a_robot_makes_one_whole_drink(drinks):
    rng = np.random.default_rng(1)
    runs = [teaching_choices.robot_run(drinks, rng) for _ in range(30)]
    assert all(is_valid(DRINK, run) for run in runs)
    assert {"teabag", "grind", "milk"} <= set().union(*runs)
    assert is_valid(DRINK, drinks.likeliest_sequence())
    assert drinks.choices() == [Choice((("teabag", "remove_bag"), ("grind", "filter")), True)]


def test_an_open_choice_remains_as_one_branch(drinks):
    run = after(drinks, "boil cup")
    assert set(run.ready) == {"teabag", "grind"}
    assert is_valid(DRINK, run.done + run.remaining)


def test_a_run_takes_the_branch_that_is_wanted(drinks):
    run = after(drinks, "boil cup", wanted=["filter", "milk"])
    assert (run.ready, run.remaining) == (["grind"], ["grind", "filter", "pour", "milk", "serve"])
    with pytest.raises(InputError, match="grind and remove_bag are never both done"):
        drinks.follow(wanted=["grind", "remove_bag"])


def test_leaving_the_wanted_branch_raises_one_alarm(drinks):
    run = after(drinks, "boil cup", wanted=["teabag"])
    run.start("grind")
    assert [(rule.kind, rule.steps) for rule in run.broken] == [("together", ("teabag", "grind"))]
    run.observe("grind")
    assert run.broken and run.ready == ["filter"]
    assert not run.observe("filter") and not run.broken
    assert not after(drinks, "boil cup teabag", wanted=["remove_bag"]).broken


def test_a_rare_branch_takes_the_place_of_its_rival():
    def chance(usual):
        learner = TaskLearner(["cup", "tea", "coffee", "pour"])
        learner.recall([["cup", "coffee", "pour"], *[usual] * 5])
        return learner.guide.rules.order_chances[2, 3]

    assert chance(["cup", "tea", "pour"]) > chance(["cup", "pour"]) + 0.1


def test_one_demonstration_in_three_with_both_steps_makes_no_choice():
    learner = TaskLearner(["boil", "cup", "pour"])
    learner.recall([["boil", "pour"], ["cup", "pour"], ["boil", "cup", "pour"]])
    assert not learner.choices()


@pytest.mark.parametrize(
    ("steps", "kind", "named"),
    [
        ("cup grind teabag", "together", {"teabag", "grind"}),
        ("cup teabag pour", "order", {"boil", "pour"}),
        ("cup teabag boil pour pour", "once", {"pour"}),
        ("cup teabag boil pour serve", "order", {"remove_bag", "serve"}),
        ("cup grind filter boil pour serve milk", "order", {"milk", "serve"}),
        ("cup grind filter boil pour end", "always", {"serve"}),
        ("cup teabag boil pour serve end", "needs", {"teabag", "remove_bag"}),
    ],
)
def test_an_alarm_names_the_rule(drinks, steps, kind, named):
    assert [(rule.kind, set(rule.steps)) for rule in after(drinks, steps).broken] == [(kind, named)]


def test_a_choice_that_was_skipped_can_be_made_up_by_either_branch(drinks):
    run = after(drinks, "boil cup pour")
    assert [rule.kind for rule in run.broken] == ["one_of"]
    assert set(run.ready) == {"teabag", "grind"}


def test_after_mixing_branches_the_first_is_finished(drinks):
    run = after(drinks, "boil cup grind teabag")
    assert (run.ready, run.remaining) == (["filter"], ["filter", "pour", "serve"])


def test_skipped_steps_are_advised_before_the_rest(drinks):
    run = after(drinks, "cup teabag pour")
    assert run.ready == ["boil"] == [run.predict().step]
    assert not run.observe("boil") and not run.broken


def test_two_never_take_the_same_step_or_rival_branches(drinks):
    run = after(drinks, "cup")
    run.start("teabag", by="Ann")
    assert run.ready == ["boil"]
    for step, why in [("teabag", "Ann is doing"), ("grind", "never both"), ("cup", "only once")]:
        with pytest.raises(InputError, match=why):
            run.start(step, by="robot")
    run.observe("boil")
    assert (run.ready, run.predict().step, run.remaining[0]) == ([], "", "teabag")
    run.fail("teabag")
    assert set(run.ready) == {"teabag", "grind"}
    run.start("teabag")
    run.observe("teabag")
    assert (run.ready, run.started, run.broken) == (["pour"], {}, [])


def test_one_demonstration_that_mixes_branches_does_no_lasting_harm():
    learner = taught(DRINK, 20, STEPS)
    learner.recall([["cup", "teabag", "grind", "filter", "boil", "pour", "serve"]])
    rng = np.random.default_rng(1)
    assert all(is_valid(DRINK, teaching_choices.robot_run(learner, rng)) for _ in range(20))


def test_a_step_that_is_added_later_was_not_left_out_before():
    learner = TaskLearner(["heat", "bake"])
    learner.recall([["heat", "bake"]] * 6)
    learner.add_step("off")
    learner.recall([["heat", "bake", "off"]])
    assert learner.repeats()["off"] == "once"
    assert after(learner, "heat bake").remaining == ["off"]


def test_a_typical_lesson_of_a_random_task_gives_valid_runs_and_alarms(monkeypatch):
    monkeypatch.setattr(teaching_choices, "RUNS", 6)
    found = [
        teaching_choices.measure(draw_task(rng), rng, slips=0, stopping=False)
        for rng in np.random.default_rng(3).spawn(4)
    ]
    for name in ("Valid after 10", "Accepted after 10", "Mistakes that raise an alarm"):
        assert np.median([one[name] for one in found]) > 0.9


def planned(learner, folder):
    files = export(learner, folder / "task.pddl", "my task")
    plan = search_plan(*map(str, files), breadth_first_search, None)
    steps = dict(zip(pddl.names(learner.steps), learner.steps, strict=True))
    actions = (action.name.strip("() ").split("--")[0] for action in plan)
    return [steps[name] for name in actions if not name.startswith("check-")]


def test_a_planner_solves_the_exported_task(drinks, tmp_path):
    assert is_valid(DRINK, planned(drinks, tmp_path))
    for rng in np.random.default_rng(4).spawn(3):
        task = draw_task(rng)
        assert is_valid(task, planned(taught(task, 60), tmp_path))


def test_a_plan_has_a_step_that_is_needed_by_one_that_is_always_done(tmp_path):
    learner = TaskLearner(["clamp", "weld", "inspect"])
    learner.recall([["clamp", "weld", "inspect"], ["clamp", "weld"]] * 2)
    learner.tell("needs", ("weld", "inspect"))
    assert planned(learner, tmp_path) == ["clamp", "weld", "inspect"]


def test_a_plan_finishes_the_round_that_it_begins(tmp_path):
    learner = TaskLearner(["mix", "taste", "salt", "serve"])
    learner.recall(f"mix taste {'salt taste ' * rounds}serve".split() for rounds in (0, 1, 2) * 3)
    assert planned(learner, tmp_path) == ["mix", "taste", "serve"]
    learner.tell("always", ["salt"])
    assert planned(learner, tmp_path) == ["mix", "taste", "salt", "taste", "serve"]


def contradicted(rng):
    """A learner that was shown runs with repeats, and then told rules that ignore them."""
    learner, steps = TaskLearner(list("abcde")), np.array(list("abcde"))
    for _ in range(rng.integers(1, 5)):
        shown = steps[rng.random(5) < 0.8].tolist()
        at = rng.integers(4)
        learner.recall([shown[:at] + shown[at : at + 2] * rng.integers(1, 4) + shown[at + 2 :]])
    for kind in rng.choice(RULES, 4).tolist():
        names = rng.permutation(steps)[: 1 if kind in ("always", "once") else 2].tolist()
        with suppress(InputError):
            learner.tell(kind, names, "no" if kind == "together" else "yes")
    return learner


@pytest.mark.parametrize("seed", range(40))
def test_a_follower_and_a_planner_finish_and_keep_what_was_told(seed, tmp_path):
    learner = contradicted(rng := np.random.default_rng(seed))
    runs = [teaching_choices.robot_run(learner, rng) for _ in range(4)]
    for run in [*runs, planned(learner, tmp_path)]:
        assert not teaching_choices.alarms(learner, run), run
        for question, _ in learner.answered:
            assert not breaks(run, RuleQuery(question.kind, question.options)), run


def test_a_plan_has_the_repeats_and_any_names(tmp_path):
    order = ["切る", "and", "1) (mix", "切る", "Check it"]
    learner = TaskLearner(dict.fromkeys(order, ""))
    learner.recall([order] * 3)
    assert planned(learner, tmp_path) == order


step = st.integers(0, 5)
clause = st.builds(
    Clause, st.integers(0, 6), st.lists(step, min_size=1, max_size=3).map(tuple), st.just(False)
)
exclusion = st.builds(Clause, step, st.tuples(step), st.just(True))


@given(
    st.lists(clause | exclusion, max_size=12), st.sets(step, max_size=2), st.sets(step, max_size=2)
)
def test_the_search_agrees_with_trying_every_set(clauses, steps, barred):
    def fits(run):
        whole = all(one.allows(run) for one in clauses)
        return whole and not run & bits(barred) and not bits(steps) & ~run

    found = Clauses(6, clauses).complete(bits(steps), bits(barred))
    assert fits(found) if found else not any(map(fits, range(64, 128)))


def test_the_search_does_not_enumerate_independent_choices():
    clauses = [Clause(200, (2 * at, 2 * at + 1)) for at in range(100)]
    # The last choice can be made only with the second branch of the first.
    clauses += [Clause(one, (1,)) for one in (198, 199)] + [Clause(0, (1,), True)]
    found = Clauses(200, clauses).complete()
    assert all(one.allows(found) for one in clauses)
