import json

import pytest

from active_tactile.cli.main import main
from active_tactile.resources import model_path


@pytest.mark.parametrize("viscosity", ["0", "-3", "nan", "inf", "honey"])
def test_a_viscosity_must_be_a_positive_number(capsys, viscosity):
    assert main(["demo", f"--viscosity={viscosity}"]) == 2
    assert "positive number" in capsys.readouterr().err


@pytest.mark.parametrize("kept_bytes", [None, 0, 500])
def test_a_missing_or_truncated_model_gets_one_line(capfd, tmp_path, kept_bytes):
    model = tmp_path / "model.npz"
    if kept_bytes is not None:
        model.write_bytes(model_path("sim").read_bytes()[:kept_bytes])
    assert main(["demo", "--json", "--model", str(model)]) == 2
    output, errors = capfd.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert str(model) in errors


def test_a_liquid_too_thick_to_move_is_still_and_has_no_viscosity(capfd):
    assert main(["demo", "--json", "--viscosity", "1e6", "--shakes", "4"]) == 0
    output, errors = capfd.readouterr()
    result = json.loads(output)
    assert result["outside_model"]
    assert (result["contents"], result["interval_cst"]) == ("still", None)
    assert "cSt would have shown" in errors


def test_estimate_refuses_a_name_that_is_no_namespace(capsys):
    assert main(["estimate", "--namespace", "my rig"]) == 2
    assert "not a ROS namespace" in capsys.readouterr().err


@pytest.mark.parametrize(
    "mistake",
    [
        "--model=gazebo",
        "--interval-ratio=0.5",
        "--seconds=0.5",
        "--policy=best",
        "--sensor=wrist",
        "--known-fill=0.99",
        "--bottle=25",
        "--fill=2",
    ],
)
def test_a_refused_demo_leaves_the_name_of_its_bag_free(capfd, tmp_path, mistake):
    assert main(["demo", mistake, "--record", f"{tmp_path}/run"]) == 2
    output, errors = capfd.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert not list(tmp_path.iterdir())
