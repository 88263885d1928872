import json
import warnings
from xml.etree import ElementTree

import pytest
from matplotlib.font_manager import fontManager

from active_tactile.errors import InputError
from active_tactile.tasks import Question, TaskLearner, graph
from active_tactile.tasks.comparison import compare
from active_tactile.tasks.events import Answered, Shown
from active_tactile.tasks.export import export
from active_tactile.tasks.picture import draw

ODD = ['say "hi"\\', "$x_$ & <b>", "Préchauffer le four à 150 °C", "last"]


def recalled(steps, orders):
    learner = TaskLearner(steps)
    learner.recall(orders)
    return learner


def test_every_format_keeps_names_as_text(tmp_path):
    learner = recalled(ODD, [ODD] * 3)
    for suffix in ("json", "dot", "SVG"):
        export(learner, tmp_path / f"task.{suffix}", "odd")
    edge = json.loads((tmp_path / "task.json").read_text())["prerequisites"][0]
    assert (edge["before"], edge["after"]) == tuple(ODD[:2]) and 0.5 < edge["probability"] < 1
    dot = (tmp_path / "task.dot").read_text()
    assert r's0 [label="say \"hi\"\\"' in dot and "s2 -> s3" in dot
    assert ElementTree.parse(tmp_path / "task.SVG").getroot().tag.endswith("svg")
    with pytest.raises(InputError, match=r"\.png, \.svg"):
        export(learner, tmp_path / "task.doc")


def test_no_two_boxes_of_the_picture_overlap():
    steps = [f"step number {index}" for index in range(12)]
    learner = recalled(steps, [steps, [*steps[9::-1], *steps[10:]]] * 2)
    boxes = [patch.get_bbox() for patch in draw(learner, "wide").axes[0].patches[:12]]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_habit_that_only_an_answer_speaks_for_is_in_the_graph():
    asked = Shown("a", Question("disambiguation", ("b", "c"), "a"))
    learner = TaskLearner(list("abc"), history=[asked, Answered("first")])
    assert [(e.before, e.after, e.count) for e in graph.habits(learner)] == [
        (None, "a", 1),
        ("a", "b", 0),
    ]


def test_two_teachers_are_compared():
    first = recalled(list("abcde"), [list("abcd")] * 4)
    found = compare(first, recalled(list("abcde"), [list("acbde")] * 4))
    assert (found.only_first, found.only_second) == ([], ["e"])
    assert {(one.before, one.after) for one in found.prerequisites} == {("b", "c"), ("c", "b")}
    assert ("a", "b") in found.shared_prerequisites
    alike = compare(first, first)
    assert not (alike.prerequisites or alike.habits or alike.repeats)


def test_a_picture_has_the_glyphs_of_its_names_or_says_what_to_install(tmp_path):
    """matplotlib warns of each glyph that it lacks."""
    steps = ["お湯を沸かす", "注ぐ"]
    with warnings.catch_warnings(action="error"):
        try:
            export(recalled(steps, [steps]), tmp_path / "tea.png", "お茶")
        except InputError as refusal:
            assert "fonts-noto" in str(refusal)
            assert not any("CJK" in font.name for font in fontManager.ttflist)
