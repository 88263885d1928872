import pytest

from active_tactile.cli.main import main
from active_tactile.nodes.devices.held import HeldSettings
from active_tactile.recordings.reading import read_grasps
from commands import result_of, start, wait_until_ready
from launching import launched


def test_a_wrist_measures_the_launchs_liquid_in_the_launchs_bottle(namespace, tmp_path):
    model, bag = tmp_path / "model.npz", tmp_path / "bag"
    assert main(["train", "--bottle", "20x7", "-o", str(model)]) == 0
    liquid = {"viscosity": 200, "fill": 0.35, "bottle": "20x7"}
    settings = {"sensor": "wrist", "model": model, "record": bag, "speed": 20}
    with launched("sim.launch.xml", namespace=namespace, **liquid, **settings):
        wait_until_ready(namespace)
        result = result_of(start("estimate", "--json", "--seconds", "15", "--namespace", namespace))
    assert 140 < result["viscosity_cst"] < 280 and not result["outside_model"]
    assert result["fill"] == pytest.approx(0.35, abs=0.04)

    (grasp,) = read_grasps([bag])
    assert {"viscosity_cst": 200, "fill": 0.35, "bottle": "20x7"}.items() <= grasp.labels.items()
    assert (grasp.setup["sensor"], len(grasp.windows)) == ("wrench", len(result["shakes"]))


def test_one_stack_holds_nothing_then_a_bottle_then_a_carton(namespace, tmp_path):
    held = {"container": "upright:6.4x20", "viscosity": 130, "fill": 0.6, "empty_g": 25}
    settings = {"sensor": "wrist", "record": tmp_path / "bag", "speed": 20}
    with launched("sim.launch.xml", namespace=namespace, **held, **settings):
        wait_until_ready(namespace)
        tare = start("tare", "--namespace", namespace)
        errors = tare.communicate(timeout=100)[1]
        assert tare.returncode == 0, errors
        goal = "estimate", "--json", "--empty-g", "25", "--seconds", "6", "--namespace", namespace
        bottle, carton = (
            result_of(start(*goal, "--container", name)) for name in ("upright", "box:7x7.5x20")
        )
    for result, mass_g in [(bottle, 386), (carton, 630)]:
        assert result["interval_mass_g"][0] < mass_g < result["interval_mass_g"][1]
        assert result["mass_g"] == pytest.approx(mass_g, rel=0.15)
    assert carton["resonance_hz"] == pytest.approx(3.34, rel=0.07)  # √(πg / 7 cm) / 2π
    labels = [grasp.labels["bottle"] for grasp in read_grasps([tmp_path / "bag"])]
    assert labels == ["upright:6.4x20", "box:7x7.5x20"]


@pytest.mark.parametrize(
    ("named", "held"),
    [("box:7x8x20", "box:7x8x20"), *((name, "upright:7x15") for name in ("", "upright", "25x8"))],
)
def test_a_goals_container_is_picked_up_if_it_has_a_size_and_needs_the_same_pose(named, held):
    assert str(HeldSettings(container="upright:7x15").holding(named).bottle) == held
