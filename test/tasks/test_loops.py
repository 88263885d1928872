import re

import pytest

from active_tactile.tasks import TaskLearner


def taught(*demonstrations):
    rows = [one.split() for one in demonstrations]
    learner = TaskLearner(dict.fromkeys((step for row in rows for step in row), ""))
    learner.recall(rows)
    return learner


def after(learner, steps):
    run = learner.follow()
    for step in steps.split():
        run.observe(step)
    return run


def every_run(learner, done=""):
    """Through `ready`, none of which may raise an alarm or come to a dead end."""
    run = after(learner, done)
    assert not run.broken and (run.ready or not run.remaining), done
    if not run.remaining:
        yield done
    for step in run.ready:
        yield from every_run(learner, f"{done}{step} ")


PACKING = [f"open {'pick place ' * rounds}close" for rounds in (2, 3, 1, 4, 2, 3, 2, 5)]
SEASONING = [f"boil stir taste {'salt stir taste ' * rounds}serve" for rounds in (0, 1, 2)]


@pytest.mark.parametrize("slips", [[], ["open pick place pick close place"]])
def test_a_loop_is_left_between_rounds_and_for_good(slips):
    runs = list(every_run(taught(*PACKING * 2, *slips)))
    assert len(runs) >= 4
    assert all(re.fullmatch("open (pick place )+close ", run) for run in runs)


@pytest.mark.parametrize("times", [1, 4])
def test_a_step_that_leads_back_into_a_loop_calls_for_another_round(times):
    assert {run.strip() for run in every_run(taught(*SEASONING * times))} == set(SEASONING)


@pytest.mark.parametrize(
    "steps, alarm",
    [
        ("open pick pick", "place comes between one pick and the next"),
        ("open pick place place", "pick comes between one place and the next"),
        ("open pick place pick close", "place comes before close"),
        ("open pick place close pick", "pick comes before close"),
        ("open pick place pick end", "whenever pick is done, so is place"),
    ],
)
def test_a_broken_round_raises_an_alarm(steps, alarm):
    assert alarm in map(str, after(taught(*PACKING), steps).broken)


def test_a_loop_is_not_closed_while_someone_is_in_a_round():
    run = after(taught(*PACKING), "open pick place")
    run.start("pick", by="Ann")
    assert run.ready == []
    run.fail("pick")
    run.start("close", by="Ann")
    assert run.ready == []


def test_the_teacher_may_let_a_loop_go_on_past_a_step():
    learner = taught(*PACKING)
    for step in ("pick", "place"):
        learner.tell("order", (step, "close"), "no")
    assert "open pick place close pick place " in every_run(learner)


@pytest.mark.parametrize("step", ["pick", "place"])
def test_a_step_that_is_said_to_be_done_once_leaves_its_loop_one_round(step):
    learner = taught(*PACKING[:2] * 3)
    learner.tell("once", [step])
    assert list(every_run(learner)) == ["open pick place close "]
    assert learner.likeliest_sequence() == ["open", "pick", "place", "close"]


def test_a_repeat_does_not_wait_for_a_step_that_can_no_longer_come():
    learner = taught(*["wet scrub wet scrub dry"] * 4)
    learner.tell("needs", ("scrub", "wet"), "no")
    assert "scrub scrub dry " in every_run(learner)


@pytest.mark.parametrize("first, other", [("scrub", "dry"), ("dry", "scrub")])
def test_a_step_is_not_begun_beside_one_whose_repeats_it_waits_for(first, other):
    learner = taught(*["scrub scrub dry", "dry"] * 3)
    learner.tell("order", ("scrub", "dry"), "no")
    run = learner.follow()
    assert other in run.ready
    run.start(first, by="Ann")
    assert run.ready == []


def test_starting_a_step_after_its_successor_has_been_started_raises_an_alarm():
    run = after(taught(*["bolt washer nut", "bolt nut"] * 4), "bolt")
    run.start("nut", by="Ann")
    run.start("washer", by="Bob")
    assert [rule.text for rule in run.broken] == ["washer comes before nut"]


@pytest.mark.parametrize("kind", ["together", "needs"])
def test_allowing_both_branches_does_not_allow_neither(kind):
    learner = taught(*["bread ham top", "bread cheese top"] * 4)
    learner.tell(kind, ("ham", "cheese"), "yes")
    runs = set(every_run(learner))
    assert "bread top " not in runs
    assert runs & {"bread ham cheese top ", "bread cheese ham top "}
