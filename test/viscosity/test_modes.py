import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from active_tactile.viscosity.containers import Container, parse_container, revolved
from active_tactile.viscosity.modes import GRAVITY, scaled, slosh_modes

BESSEL_ROOTS = (1.84118, 5.33144)


@pytest.mark.parametrize("name", ["upright:6.4x20", "upright:5x40", "box:7x7.5x20", "box:30x8x9"])
@pytest.mark.parametrize("fill", [0.1, 0.4, 0.9])
def test_the_first_mode_of_upright_walls_has_its_closed_form(name, fill):
    container = parse_container(name)
    (mode,), length_m = slosh_modes(container, fill), container.sizes_m[0]
    root = BESSEL_ROOTS[0]
    k, share = (np.pi / length_m, 8 / np.pi**2)
    if container.kind == "upright":
        k, share = 2 * root / length_m, 2 / (root**2 - 1)
    kh = k * fill * container.height_m
    assert mode.rad_s**2 == pytest.approx(GRAVITY * k * np.tanh(kh), rel=1e-3)
    liquid_kg = 1000 * fill * container.volume_m3
    assert mode.mass_kg == pytest.approx(liquid_kg * share * np.tanh(kh) / kh, rel=3e-3)
    assert mode.level_m - mode.height_m == pytest.approx(2 / k * np.tanh(kh / 2), rel=0.01)


@pytest.mark.parametrize("fill", [0.1, 0.5])
def test_the_losses_of_upright_walls_have_their_closed_forms(fill):
    radius, depth, root = 0.032, 0.2 * fill, BESSEL_ROOTS[0]
    k = root / radius
    wall = (root**2 + 1) / (root**2 - 1) + 2 * k * (radius - depth) / np.sinh(2 * k * depth)
    (jar,) = slosh_modes(parse_container("upright:6.4x20"), fill)
    (carton,) = slosh_modes(parse_container("box:7x7.5x20"), fill)
    assert jar.wall_per_m == pytest.approx(wall / radius, rel=0.005)
    assert carton.bulk_per_m2 == pytest.approx(4 * (np.pi / 0.07) ** 2, rel=0.005)


def test_the_second_mode_of_a_cylinder_is_its_next_driven_one():
    second = slosh_modes(parse_container("upright:10x10"), 0.4, count=2)[1]
    assert second.rad_s**2 == pytest.approx(GRAVITY * BESSEL_ROOTS[1] / 0.05, rel=0.02)


def test_a_right_angled_cone_and_a_half_full_sphere_ring_as_published():
    (cone,) = slosh_modes(revolved([0, 0.1], [0, 0.1]), 0.5)
    assert cone.rad_s**2 * cone.level_m / GRAVITY == pytest.approx(1, rel=1e-3)  # φ = xz is exact.
    ball = Container("", trimesh.creation.icosphere(3, 0.05).triangles + np.array([0, 0, 0.05]))
    (sphere,) = slosh_modes(ball, 0.5)
    assert sphere.rad_s**2 * 0.05 / GRAVITY == pytest.approx(1.5602, rel=0.005)  # McIver 1989


def test_a_mode_follows_its_container_when_that_is_scaled_moved_or_spun():
    cup = revolved([0.03, 0.045], [0, 0.1])
    turned = Rotation.from_rotvec([0, 0, 0.4]).apply(cup.triangles.reshape(-1, 3))
    other = Container("", 1.5 * turned.reshape(-1, 3, 3) + np.array([0.2, -0.1, 0]))
    expected = scaled(slosh_modes(cup, 0.6)[0], 1.5)
    assert slosh_modes(other, 0.6)[0] == pytest.approx(expected, rel=0.003)
