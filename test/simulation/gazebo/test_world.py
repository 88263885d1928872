import math
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.resources import share_path
from active_tactile.simulation.gazebo.world import PAD, STEP_S, World, slosh_mode
from active_tactile.simulation.liquid import DENSITY, GRAVITY, Bottle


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


@pytest.mark.parametrize(("viscosity_cst", "ratio"), [(1, 0.007), (30, 0.041), (130, 0.097)])
def test_the_slosh_has_the_damping_of_oscillating_pipe_flow(viscosity_cst, ratio):
    mode = slosh_mode(viscosity_cst, Bottle())
    critical = 2 * math.sqrt(mode.stiffness * mode.mass_kg)
    assert mode.damping / critical == pytest.approx(ratio, rel=0.1)


@given(st.floats(-3, 9))
def test_a_tilt_gives_the_moment_of_a_level_surface_whatever_the_viscosity(log10_cst):
    bottle = Bottle()
    mode = slosh_mode(10**log10_cst, bottle)
    level_surface = DENSITY * GRAVITY * 2 * bottle.radius_m * bottle.length_m**3 / 12
    assert (mode.mass_kg * GRAVITY) ** 2 / mode.stiffness == pytest.approx(level_surface, rel=0.02)


@pytest.mark.parametrize("spring", [PAD, slosh_mode(1, Bottle()), slosh_mode(1300, Bottle())])
def test_springs_are_themselves_after_implicit_integration(spring):
    given = spring.for_step(STEP_S)
    damping = given.damping + given.stiffness * STEP_S
    scale = given.mass_kg / (given.mass_kg + damping * STEP_S)
    assert scale * given.stiffness == pytest.approx(spring.stiffness)
    assert scale * damping == pytest.approx(spring.damping)
