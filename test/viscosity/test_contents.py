"""Contents and amount: the weighing alone, and whole runs on simulated containers."""

from dataclasses import replace

import numpy as np
import pytest

from active_tactile import meters
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.hardware.shake import Shake
from active_tactile.simulation.conditions import Conditions
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.tilt import STEEPEST_RAD
from active_tactile.viscosity.weighing import contradictions, weigh
from benchmarks import flaws
from benchmarks.containers import CEILING, trial

BIAS_N = np.array([3.0, -1.0, 20.0])
TARE = dict(zip(("tare_x_n", "tare_y_n", "tare_z_n"), BIAS_N, strict=True))
TARE |= {"tare_std_n": 0.006, "tare_age_s": 10.0, "tare_moved_rad": 0.0}
STILL = RunValues(1, 3, 1, 1, 0, 1, 0, 0, 0, force_noise_n=0.009)


def holding(grams, direction=(0, 0, 1), errors_n=0, **changes):
    x, y, z = BIAS_N + 9.81e-3 * grams * np.array(direction) + errors_n
    return STILL._replace(force_x_n=x, force_y_n=y, force_z_n=z, **changes)


def interval_g(run, known):
    return np.quantile(weigh(run, known, 2.0).masses_g, [0.025, 0.975])


@pytest.mark.parametrize("age_s", [5, 60])
def test_a_masses_interval_holds_through_drift_and_gain(age_s):
    rng, held = np.random.default_rng(0), []
    for grams in rng.uniform(0, 600, 200):
        drift_n = rng.normal(
            0, np.hypot(0.2 / 60 * (age_s + 1), 0.1 * ((age_s + 1) / 60) ** 0.5), 3
        )
        run = holding((grams + 30) * rng.normal(1, 0.02), errors_n=drift_n)
        known = TARE | {"empty_g": 30, "tare_age_s": age_s}
        if weigh(run, known, 2.0).reason:
            assert grams < age_s  # It is lost in the drift.
            continue
        low, high = interval_g(run, known)
        held.append(low <= grams <= high)
    assert 0.9 <= np.mean(held) <= 0.99


def test_a_weight_across_the_sensor_or_an_unknown_container_is_less_sure():
    given = TARE | {"empty_g": 30}
    along, across = (interval_g(holding(430, each), given) for each in [(0, 0, -1), (1, 0, 0)])
    low, high = interval_g(holding(430, slosh_evidence=1e3), TARE)
    assert along == pytest.approx((380, 420), abs=3)
    assert across[0] < 430 / 1.37 - 30 + 10
    assert low < 100 < 400 < high < 430


@pytest.mark.parametrize(
    ("run", "known", "reason"),
    [
        (holding(300), {}, "nothing was tared"),
        (holding(300), TARE | {"tare_age_s": 200}, "200 s old"),
        (holding(300), TARE | {"tare_moved_rad": 0.05}, "another pose"),
        (holding(300, force_noise_n=0), TARE, "no force"),
        (holding(100), TARE | {"empty_g": 250}, "less than the container"),
        (holding(0, slosh_evidence=1e3, slosh_n_per_rad=0.6), TARE, "tare with an empty hand"),
        (holding(0), TARE, "tare with an empty hand"),
        (holding(0), TARE | {"empty_g": 25, "tare_age_s": 60}, "tare with an empty hand"),
        (
            holding(410, slosh_evidence=1e3, slosh_n_per_rad=0.6),
            TARE | {"empty_g": 410},
            "what sloshes",
        ),
    ],
)
def test_a_weighing_that_cannot_be_right_gives_no_mass_and_says_why(run, known, reason):
    weighing = weigh(run, known, 2.0)
    assert reason in weighing.reason
    assert not len(weighing.masses_g)
    assert not weighing.is_empty


def test_more_liquid_than_the_container_holds_gives_no_mass():
    known, liquid = TARE | {"empty_g": 30}, holding(1530, slosh_evidence=1e3)
    assert "would not fit" in weigh(liquid, known, 2.0, 0.001).reason
    assert not weigh(liquid, known, 2.0, 0.0015).reason
    assert not weigh(holding(1530), known, 2.0, 0.001).reason  # A solid may be dense.


def test_a_container_is_empty_only_where_the_weight_can_tell():
    given = TARE | {"empty_g": 200}
    assert weigh(holding(202), given, 2.0).is_empty
    assert not weigh(holding(230), given, 2.0).is_empty
    assert not weigh(holding(202), given | {"tare_age_s": 90}, 2.0).is_empty
    assert not weigh(holding(202), TARE, 2.0).is_empty


def test_unknown_containers_are_named_weighed_and_measured_without_a_steep_wave():
    trials = [trial(seed, Setting()) for seed in range(2000, 2024)]
    judged = [t for t in trials if t.truth != "liquid" or t.run.viscosity_cst < 500]
    assert {each.truth for each in judged} == {"liquid", "still", "empty"}
    assert all(each.said in (each.truth, "") for each in judged)
    # A UR5e's wrist cannot rule out a thick liquid in every narrow container.
    assert np.mean([each.said == each.truth for each in judged if each.truth != "still"]) > 0.9
    assert np.median([each.seconds[-1] for each in trials]) <= 11
    assert max(each.grasp.steepest_rad for each in trials) < STEEPEST_RAD
    for name in ("viscosity_cst", "width_cm", "mass_g", "volume_ml"):
        pairs = [pair for each in trials if (pair := each.pair(name))]
        assert np.mean([one.interval[0] <= truth <= one.interval[1] for one, truth in pairs]) > 0.8
    for reading in (each.run.readings[-1] for each in judged):
        liquid = reading.contents == "liquid"
        assert "fill" not in reading.estimates
        assert np.isfinite(reading.viscosity_cst) == liquid == ("volume_ml" in reading.estimates)
        assert reading.outside_model != liquid


@pytest.mark.parametrize(
    ("rig", "cause"),
    [
        ({"axis_tilt_rad": np.pi / 2}, "only spins"),
        ({"grasp": "side", "below_axis_m": 0.02}, "too near the rocking axis"),
        ({"sensor": "sdh"}, "force-torque sensor"),
    ],
)
def test_a_rig_that_would_not_have_shown_a_liquid_never_says_still(rig, cause):
    reading = trial(3, Setting(), contents="solid", **rig).run.readings[-1]
    assert reading.contents == ""
    assert cause in reading.causes[-1]


@pytest.mark.parametrize(
    ("name", "contents", "said"),
    [
        ("box:8x8x20", "solid", "still"),
        ("box:8x8x20", "liquid", "liquid"),
        ("upright:5x15", "solid", ""),
    ],
)
def test_still_is_said_only_where_a_thick_liquid_would_have_shown(name, contents, said):
    held = Conditions.holding(name, contents=contents)
    setting = Setting(conditions=held, ceiling=CEILING, viscosity_cst=450, fill=0.6)
    reading = closed_loop(meters.open_container(name), setting, 0).readings[-1]
    assert reading.contents == said
    assert said == "liquid" or "cSt" in reading.causes[-1] or "thin liquid" in reading.causes[-1]


@pytest.mark.parametrize(
    ("width_cm", "said_ml", "cause"),
    [(7, None, ""), (None, 310, ""), (15, None, "too shallow"), (None, 120, "the fill")],
)
def test_a_weight_that_contradicts_the_slosh_or_the_fill_is_a_cause(width_cm, said_ml, cause):
    weighing = weigh(holding(330), TARE | {"empty_g": 30}, 2.0)
    causes = contradictions(weighing, width_cm, said_ml)
    assert len(causes) == bool(cause)
    assert cause in "".join(causes)


@pytest.mark.parametrize(("grams", "said"), [(150, ""), (1000, "still")])
def test_a_solid_is_still_if_it_weighs_too_much_for_a_narrow_container(grams, said):
    def still(seed):
        bottle = trial(seed, Setting(schedule=lambda _: ())).grasp.draw.bottle
        density = grams / 1e3 / (bottle.fill * bottle.volume_m3)
        return trial(seed, Setting(), contents="solid", density=density).said

    assert [still(seed) for seed in (2001, 2002, 2003)] == [said] * 3


@pytest.mark.parametrize("seed", range(6))
def test_a_narrow_far_liquid_that_rings_like_a_hum_stays_flat(seed):
    losses = {"film_ratio": 0.0005, "eddies_per_rad": 0.0, "contact_friction_rad": 0.0}
    held = Conditions.holding(f"upright:{4.1 + seed / 5:.1f}x15", below_axis_m=0.35, **losses)
    setting = Setting(conditions=held, ceiling=CEILING, viscosity_cst=0.6, fill=0.6)
    grasps = []
    setting = replace(setting, known=lambda grasp: grasps.append(grasp) or {})
    closed_loop(meters.open_container("upright"), setting, seed)
    assert 0.05 < grasps[0].steepest_rad < STEEPEST_RAD


def test_a_random_policy_keeps_the_surface_as_flat():
    trials = [trial(seed, replace(Setting(), policy="random")) for seed in range(6)]
    assert max(each.grasp.steepest_rad for each in trials) < STEEPEST_RAD


@pytest.mark.parametrize(
    ("name", "cst", "seed"), [("box:15x15x10", 100, 2), ("upright:15x11", 1, 4)]
)
def test_a_shallow_liquid_that_the_rocking_hardly_drives_is_not_still(name, cst, seed):
    setting = Setting(
        conditions=Conditions.holding(name), viscosity_cst=cst, fill=0.1, ceiling=CEILING
    )
    assert closed_loop(meters.open_container(name), setting, seed).readings[-1].contents != "still"


@pytest.mark.parametrize("seed", [1, 25, 57])
def test_a_thick_liquid_whose_force_is_noisy_is_not_taken_for_a_swaying_solid(seed):
    result = flaws.run(flaws.RIGS["upright"][0], "None, at a known size and fill", seed)
    assert not result.causes and not result.misses()


@pytest.mark.parametrize(
    ("name", "fill", "cst", "wrist", "below_m", "seed"),
    [
        ("upright:14x34", 0.78, 77, "ati", 0.23, 216),
        ("upright:9x14", 0.53, 24, "ur5e", 0.12, 165),
    ],
)
def test_a_slosh_with_little_torque_is_found_by_its_force(name, fill, cst, wrist, below_m, seed):
    motions = [(0.5, 0.04, 5), (2, 0.006, 1.5), (3, 0.003, 2)]
    shakes = [Shake(*each, rest_s=2, fade_s=0.25) for each in motions]
    held = Conditions.holding(name, wrist=wrist, below_axis_m=below_m)
    setting = Setting(conditions=held, viscosity_cst=cst, fill=fill, schedule=lambda _: shakes)
    reading = closed_loop(meters.open_container(name), setting, seed).readings[-1]
    assert reading.contents == "liquid"
    assert reading.interval_cst[0] < cst < reading.interval_cst[1]


def test_contents_that_rang_faintly_are_not_called_still():
    meter = meters.open_meter(meters.open_container("upright:12x25"))
    quiet = holding(2000, level=1.0, level_std=0.01, lever_m=0.2, torque_noise_nm=3e-4)
    for shake in [Shake(0.5, 0.04, 5, 2), Shake(2.7, 0.005, 2, 2)]:
        meter.update(shake, quiet._replace(window_shakes=2, noise_rad=0.01))
    assert meter.reading.contents == "still"
    meter.update(shake, quiet._replace(window_shakes=3, noise_rad=0.01, ringing_evidence=60))
    assert meter.reading.contents == ""
