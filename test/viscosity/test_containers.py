import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from active_tactile.errors import InputError
from active_tactile.viscosity.containers import (
    MOST_TRIANGLES,
    cut,
    parse_container,
    read_container,
    revolved,
)

BOX = trimesh.creation.box([0.07, 0.075, 0.2])


@pytest.mark.parametrize(
    "text", ["25x8", "25 × 8 cm", "25,0X8.0", "25cm*8cm", "lying:25x8", " Lying: 25x8"]
)
def test_a_bottle_is_read_as_people_write_it(text):
    assert parse_container(text).name == "lying:25x8"
    assert {parse_container(text)} == {parse_container("lying:25x8")}


@pytest.mark.parametrize(
    ("name", "litres", "seen_cm"),
    [
        ("upright:6.4x20", 0.6434, (6.4, 20)),
        ("box:7x7.5x20", 1.05, (7, 20)),
        ("lying:25x8", 1.2566, (25, 8)),
    ],
)
def test_a_name_gives_the_inside_in_its_pose(name, litres, seen_cm):
    container = parse_container(name)
    assert (container.name, container.sized) == (name, True)
    assert 1000 * container.volume_m3 == pytest.approx(litres, rel=1e-4)
    assert 100 * np.ptp(container.outline_m, axis=0) == pytest.approx(seen_cm, rel=0.005)
    assert container.level_m(0.5) == pytest.approx(container.height_m / 2, rel=1e-5)


def test_any_upright_container_has_no_size():
    assert not parse_container("upright").sized


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(0.01, 0.99))
def test_a_cone_is_cut_where_it_holds_the_fill(fill):
    cone = revolved([0, 0.05], [0, 0.1])
    level_m = cone.level_m(fill)
    assert level_m == pytest.approx(0.1 * fill ** (1 / 3), rel=1e-4)
    area_m2 = np.linalg.det(cut(cone.triangles, level_m)[1][..., :2]).sum() / 2
    assert area_m2 == pytest.approx(np.pi * (level_m / 2) ** 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "a container is upright,") for text in ["", "25", "nanx8", "jar:6x9", "box:7x20"]),
        *((text, "wrong order") for text in ["8x25", "upright:20x6.4", "upright:12x6"]),
        *((text, "millimetres") for text in ["250x80", "upright:64x200", "box:70x75x200"]),
        *((text, "in metres") for text in ["0.25x0.08", "upright:0.064x0.2"]),
        *((text, "not one that the theory covers") for text in ["25x0", "0x0", "upright:2x9"]),
        ("cup.stl", "only `train` reads a mesh"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_container(text)


@pytest.mark.parametrize("form", ["stl", "stl_ascii"])
def test_a_mesh_is_read_wherever_it_stands(tmp_path, form):
    BOX.copy().apply_translation([1, 2, 3]).export(path := tmp_path / "box.STL", form)
    mesh, named = read_container(str(path)), read_container("box:7x7.5x20")
    assert (mesh.name, mesh.kind) == ("box.STL", "mesh")
    assert mesh.volume_m3 == pytest.approx(named.volume_m3, rel=1e-4)
    assert mesh.outline_m == pytest.approx(named.outline_m, abs=1e-6)


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        (trimesh.Trimesh(BOX.vertices, BOX.faces[2:]), "is open"),
        (trimesh.Trimesh(BOX.vertices, BOX.faces[:, ::-1]), "inside out"),
        (trimesh.Trimesh(BOX.vertices * 1000, BOX.faces), "millimetres"),
        (trimesh.creation.annulus(0.03, 0.032, 0.1), "hollow"),
        (trimesh.creation.icosphere(5, 0.05), f"over {MOST_TRIANGLES:,} triangles"),
    ],
)
def test_a_bad_mesh_is_refused_with_its_cause(tmp_path, mesh, cause):
    mesh.export(path := tmp_path / "bad.stl")
    with pytest.raises(InputError, match=cause):
        read_container(str(path))


@pytest.mark.parametrize("content", [b"", b"a picture", BOX.export(file_type="stl")[:300]])
def test_a_file_that_is_no_mesh_is_refused(tmp_path, content):
    (path := tmp_path / "bad.stl").write_bytes(content)
    with pytest.raises(InputError, match="no STL file"):
        read_container(str(path))
