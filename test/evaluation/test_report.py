"""The verdict and the figures, on made-up outcomes whose truth is known."""

from dataclasses import replace

import matplotlib
import numpy as np
import pytest

from active_tactile.evaluation import plots, report_figures, scores
from active_tactile.evaluation.evaluation import Evaluation, Terms
from active_tactile.evaluation.outcome import ClassOutcome, Outcome
from active_tactile.evaluation.report import write_report
from active_tactile.evaluation.verdict import judge, told_apart
from active_tactile.probing import Quantity

MASS = Quantity("mass_kg", "kg")


def outcome(errors, step_s=6.0, steps=3, half_width=1.0):
    """Each run's error halves with every step, down to the one given."""
    runs = []
    for truth, error in enumerate(errors):
        means = [truth + error * 2.0 ** (steps - 1 - step) for step in range(steps)]
        rows = [
            ([0.5], [mean], [0.5], [[mean - half_width, mean + half_width]], False, step_s * n)
            for n, mean in enumerate(means, 1)
        ]
        runs.append(Outcome.of_run([truth], rows, steps))
    return Outcome.pool(runs)


def evaluation(outcomes, quantity=MASS):
    names = [f"run {n}" for n in range(len(next(iter(outcomes.values())).states))]
    return Evaluation((quantity,), names, outcomes, "", terms=Terms("grasp", "shake", seconds=True))


def noise(count, deviation, seed):
    return np.random.default_rng(seed).normal(0, deviation, count)


@pytest.mark.parametrize(("count", "enough"), [(1, False), (5, False), (60, True)])
def test_a_lead_counts_only_on_enough_grasps(count, enough):
    errors = np.full(count, 0.1)
    verdict = judge(
        evaluation({"joint/random": outcome(3 * errors), "joint/active": outcome(errors)})
    )
    assert verdict.best == "joint/active"
    assert verdict.rivals == (() if enough else ("joint/random",))
    assert ("are enough" in verdict.sentences[0]) == enough


@pytest.mark.parametrize("strategies", [2, 8])
def test_equal_strategies_are_seldom_told_apart_however_many_there_are(strategies):
    errors = np.random.default_rng(0).standard_t(3, (200, strategies, 16)) ** 2
    assert sum(told_apart(trial).any() for trial in errors) <= 16


def test_half_the_error_is_named_on_a_hundred_grasps():
    errors = np.random.default_rng(0).normal(size=(50, 2, 100)) ** 2 * [[1], [2]]
    assert sum(told_apart(trial)[0, 1] for trial in errors) >= 40


def test_the_seeds_of_one_grasp_count_as_one_grasp():
    lucky = replace(outcome(np.full(30, 0.1)), repeats=10)
    found = evaluation({"joint/active": outcome([0.3] * 3), "joint/random": lucky})
    assert judge(found).rivals == ("joint/active",)
    uneven = replace(outcome([1, 3, 1, 3]), repeats=2)
    assert (uneven.mse[-1], uneven.mse_error[-1]) == (5, 0)


def test_one_grasp_is_called_too_few_even_with_one_strategy():
    assert "1 grasp is too few" in judge(evaluation({"joint/active": outcome([0.1])})).sentences[0]


def test_strategies_are_judged_on_equal_robot_time():
    errors = np.full(10, 0.1)
    slow, quick = outcome(errors, step_s=9), outcome(1.5 * errors, step_s=3)
    found = evaluation({"joint/active": slow, "joint/random": quick})
    assert found.budget == 9
    assert judge(found).best == "joint/random"


def test_hindsight_cannot_win_and_overconfidence_is_named():
    errors = noise(40, 0.3, 0)
    verdict = judge(
        evaluation(
            {
                "joint/active": outcome(errors),
                "joint/fixed": outcome(errors / 2),
                "particle/active": outcome(2 * errors, half_width=0.1),
            }
        )
    )
    assert (verdict.best, verdict.overconfident) == ("joint/active", ("particle/active",))
    assert "hindsight" in " ".join(verdict.sentences)


@pytest.mark.parametrize("steps", [1, 3])
def test_no_point_is_cut_off_and_no_plot_is_empty(steps):
    wild = np.r_[noise(7, 0.1, 0), -400]
    fine, worst = outcome(wild.clip(-1), steps=steps), outcome(wild, steps=steps)
    found = evaluation({"joint/active": fine, "gaussian/active": worst})
    figures = report_figures.error, report_figures.coverage, report_figures.estimate_against_truth
    with matplotlib.rc_context(plots.STYLE):
        panels = [panel.axes[0] for draw in figures for panel in draw(found)]
    assert len(panels) == 6
    for axes in panels:
        marked = [line.get_xydata() for line in axes.lines if line.get_marker() in "ox"]
        points, (low, high) = np.concatenate(marked), axes.viewLim.get_points()
        assert len(points) >= steps
        assert ((low <= points) & (points <= high)).all()


def test_the_typical_error_ignores_an_outlier(tmp_path):
    found = evaluation({"joint/active": outcome([0.25] * 8 + [90], steps=1)})
    write_report(tmp_path / "report.html", found, ["bag"])
    assert "<td>0.25 kg</td>" in (tmp_path / "report.html").read_text()


def test_classes_are_scored_by_their_answers(tmp_path):
    def run(truth, shares, outside=False):
        return ClassOutcome.of_run(
            [truth], [ClassOutcome.row([1], np.array(shares), outside, 6)], 2
        )

    runs = [run(0, [0.99, 0.01]), run(1, [0.6, 0.4]), run(1, [0.98, 0.02]), run(1, [0, 1], True)]
    found = evaluation(
        {"joint/active": Outcome.pool(runs)}, Quantity("kind", classes=("oil", "<b>"))
    )
    result = scores.summary(found)["results"]["joint/active"]
    assert (result["mse"], result["coverage"]) == ([0.75, 0.75], [0.75, 0.75])
    write_report(tmp_path / "report.html", found, ["bag"])
    assert (
        "<bdi>&lt;b&gt;</bdi> taken for <bdi>oil</bdi>: 2" in (tmp_path / "report.html").read_text()
    )


def test_the_advice_asks_for_more_grasps_than_there_are():
    errors = np.array([1.0] * 5 + [0.0] * 3)
    found = evaluation({"joint/active": outcome(errors / 2), "joint/random": outcome(errors)})
    assert "about 16 grasps" in judge(found).sentences[1]


def test_a_tie_has_no_leader():
    errors = noise(20, 0.3, 0)
    found = evaluation({"joint/active": outcome(errors), "joint/random": outcome(errors)})
    assert judge(found).sentences == (
        "joint/active and joint/random err alike after 18 s on 20 grasps.",
    )


@pytest.mark.parametrize(
    ("action", "chosen", "labels"),
    [
        (Quantity("hz", logarithmic=True), [0.1, 1, 1000], ["0.1", "1", "10", "100", "1000"]),
        (Quantity("motion", classes=("poke", "slide", "tap")), [0, 1, 2], ["poke", "slide", "tap"]),
    ],
)
def test_actions_are_drawn_on_their_own_scale_or_by_name(action, chosen, labels):
    runs = replace(outcome([0.1]), actions=np.reshape(chosen, (1, 3, 1)))
    found = replace(evaluation({"joint/active": runs}), terms=Terms(action=action))
    ((axes,),) = (panel.axes for panel in report_figures.actions_chosen(found))
    assert [label.get_text() for label in axes.get_yticklabels()] == labels
    assert len(np.unique(axes.collections[0].get_offsets()[:, 1])) == 3
