from itertools import combinations

import numpy as np
import pytest

from active_tactile.tasks import TaskLearner
from active_tactile.tasks.questions import RuleQuery
from active_tactile.tasks.words import breaks
from benchmarks.teaching_choices import robot_run


def checked(shown, rule):
    """A teacher shows some runs, and then denies each doubted rule that a valid run breaks."""
    learner = TaskLearner(sorted(set(shown) - {" "}))
    learner.recall(shown.split())
    while doubts := learner.doubts():
        asked = RuleQuery(doubts[0].kind, doubts[0].options)
        holds = asked == rule or not any(breaks(run, asked) for run in shown.split())
        learner.tell(*asked[:2], "yes" if holds != (asked.kind == "together") else "no")
    return learner


@pytest.mark.parametrize(
    ("shown", "rule"),
    [
        ("bcd ecad eacd aecd bced bcd bcd aecd cbd", RuleQuery("order", ("b", "e"))),
        ("abcdeg acbdeg abdegf cadeg acdeg", RuleQuery("needs", ("f", "b"))),
        ("ade db ad ad edb cad ad cbad adeb bcd cad ade ebd", RuleQuery("one_of", ("a", "b"))),
    ],
)
def test_enough_waits_for_a_rule_that_seems_unlikely_but_was_never_broken(shown, rule):
    learner, rng = checked(shown, rule), np.random.default_rng(0)
    assert learner.can_stop
    assert not any(breaks(robot_run(learner, rng), rule) for _ in range(40))


def test_what_was_shown_in_every_way_leaves_nothing_to_ask():
    learner = TaskLearner(list("abcd"))
    learner.recall(["a", *some, "d"] for count in range(3) for some in combinations("bc", count))
    learner.recall(["acbd"])
    assert not learner.guide.rules.untested()
