import math
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.resources import share_path
from active_tactile.simulation.gazebo.world import PAD, STEP_S, World, slosh_spring
from active_tactile.simulation.liquid import DENSITY, Bottle
from active_tactile.simulation.lying import GRAVITY, section, slosh_mode


def description(viscosity_cst=30.0):
    # ElementTree wants the prefix declared, and SDF does not declare it.
    return ElementTree.fromstring(World(viscosity_cst, Bottle(), 3.4).sdf().replace("gz:p", "p"))


def test_the_arm_has_the_limits_that_arm_shaker_is_given():
    profile = yaml.safe_load(share_path("config/arms/sim.yaml").read_text())
    profile = profile["/**"]["ros__parameters"]
    limits = [description().find(f".//joint[@name='{name}']//limit") for name in profile["joints"]]
    for tag, key in [("upper", "position_limits_deg"), ("velocity", "speed_limits_deg_s")]:
        assert np.degrees([float(one.findtext(tag)) for one in limits]) == pytest.approx(
            profile[key]
        )


def test_the_bottle_is_joined_to_nothing_and_nothing_is_downloaded():
    world = description()
    joints = world.findall(".//model[@name='bottle']/joint")
    assert [(one.findtext("parent"), one.findtext("child")) for one in joints] == [
        ("shell", "liquid")
    ]
    assert len(world.findall(".//model[@name='arm']//collision")) == 6
    assert world.find(".//uri") is None


@given(st.floats(0, 3), st.floats(0.3, 0.7))
def test_the_sliding_mass_rings_and_leans_as_the_liquid_does(log10_cst, fill):
    bottle = Bottle(fill=fill)
    spring = slosh_spring(10**log10_cst, bottle)
    decay, resonance_hz = slosh_mode(10**log10_cst, fill, bottle, 0.05)
    assert spring.damping / (2 * spring.mass_kg) == pytest.approx(decay)
    assert math.sqrt(spring.stiffness / spring.mass_kg) == pytest.approx(2 * math.pi * resonance_hz)
    width_m = 2 * math.sqrt(bottle.radius_m**2 - section(fill, bottle.radius_m).level_m ** 2)
    level_surface = DENSITY * GRAVITY * width_m * bottle.length_m**3 / 12
    leaning = (spring.mass_kg * GRAVITY) ** 2 / spring.stiffness
    assert leaning == pytest.approx(level_surface, rel=0.02)


@pytest.mark.parametrize("spring", [PAD, slosh_spring(1, Bottle()), slosh_spring(1300, Bottle())])
def test_springs_are_themselves_after_implicit_integration(spring):
    given = spring.for_step(STEP_S)
    damping = given.damping + given.stiffness * STEP_S
    scale = given.mass_kg / (given.mass_kg + damping * STEP_S)
    assert scale * given.stiffness == pytest.approx(spring.stiffness)
    assert scale * damping == pytest.approx(spring.damping)
