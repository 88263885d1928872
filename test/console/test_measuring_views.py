from array import array
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import chi2

from active_tactile.console import measuring_views as views
from active_tactile.console.container_view import container_view
from active_tactile.probing import Estimate, Quantity, Reading
from active_tactile.probing.reading import JointDensity, Measurement
from active_tactile.viscosity.quantities import FILL, VOLUME, WIDTH

STATES = np.linspace(-10, 10, 401)
BELL = np.exp(-(STATES**2) / 2)


def view_of(joint=None):
    estimate = Estimate(Quantity("x"), 0.0, (-1.96, 1.96), STATES, BELL)
    return views.belief(Measurement(Reading({"x": estimate}), (), 0.0), joint)


def test_a_belief_is_zoomed_to_where_it_lies():
    low, high = view_of()["estimates"][0]["range"]
    assert -4.5 < low < -3 and 3 < high < 4.5


def test_each_region_holds_its_share_of_the_mass():
    regions = view_of(JointDensity(STATES, 3 * STATES, np.outer(BELL, BELL)))["regions"]
    for mass, (outline,) in zip(views.REGIONS, regions, strict=True):
        radii = np.linalg.norm(np.array(outline) / [1, 3], axis=1)
        assert radii == pytest.approx(np.sqrt(chi2.ppf(mass, 2)), rel=0.01)


def test_two_modes_get_two_outlines_and_one_at_the_edge_is_closed():
    twin = np.exp(-((STATES + 10) ** 2) / 2) + np.exp(-((STATES - 5) ** 2) / 2)
    outlines = view_of(JointDensity(STATES, STATES, np.outer(twin, BELL)))["regions"][0]
    assert [outline[0] == outline[-1] for outline in outlines] == [True, True]


def test_a_level_comes_from_the_fill_or_from_the_volume_and_the_width():
    def level_cm(name, *known):
        reading = Reading({one.name: Estimate.known(one, value) for one, value in known})
        return container_view(name, reading)["levels"][1]

    # A circle's lowest quarter by height holds 19.55% of its area.
    assert level_cm("25x8", (FILL, 0.1955)) == pytest.approx(2, abs=0.02)
    assert level_cm("upright", (VOLUME, 90 * np.pi), (WIDTH, 6)) == pytest.approx(10)


def test_shakes_lie_side_by_side_on_a_real_rigs_clock():
    values = array("f", np.linspace(0, 2, 61))
    curves = dict.fromkeys(["times_s", "angles_rad", "signal", "fit"], values)
    shakes = [(1.8e9 + 3 * n, SimpleNamespace(run_id="a", step=n, **curves)) for n in range(2)]
    shown = views.signal(shakes)["shakes"]
    assert [(one["times_s"][0], one["times_s"][-1]) for one in shown] == [(0, 2), (3, 5)]
