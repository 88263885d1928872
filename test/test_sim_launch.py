"""sim.launch.xml as separate processes, used through the command line."""

from pathlib import Path

import pytest

from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.resources import share_path
from commands import result_of, start, wait_until_ready
from graph_probe import PATIENCE_S, Probe
from launching import launched, read_launch_file


def test_two_stacks_run_side_by_side_and_a_seed_fixes_the_estimate(namespace):
    thin, thick = f"{namespace}/thin", f"{namespace}/thick"
    with (
        launched("sim.launch.xml", namespace=thin, viscosity=30, seed=4, speed=50),
        launched("sim.launch.xml", namespace=thick, viscosity=600, speed=50),
    ):
        wait_until_ready(thin)
        wait_until_ready(thick)
        undecided = start("estimate")
        errors = undecided.communicate(timeout=200)[1]
        assert undecided.returncode == 2
        assert thin in errors and thick in errors and "--namespace" in errors
        goals = [start("estimate", "--json", "--namespace", name) for name in (thin, thick)]
        of_thin, of_thick = map(result_of, goals)

    assert of_thin["ending"] == "more shaking would tell little"
    assert 15 < of_thin["viscosity_cst"] < 60
    assert 300 < of_thick["viscosity_cst"] < 1200
    alone = result_of(start("demo", "--json", "--viscosity", "30", "--seed", "4"))
    assert of_thin == alone


def test_the_papers_method_runs_on_its_model_through_separate_nodes_without_torch(namespace):
    options = {"method": "particle", "viscosity": 130, "speed": 50}
    with launched("sim.launch.xml", separately=True, namespace=namespace, **options) as launch:
        wait_until_ready(namespace)
        found = result_of(start("estimate", "--json", "--shakes=4", "--namespace", namespace))
        for process in launch.processes.values():
            assert "torch" not in Path(f"/proc/{process.pid}/maps").read_text()
    assert 65 < found["viscosity_cst"] < 260
    assert found["shakes"][0]["frequency_hz"] == pytest.approx(0.5, abs=0.01)


def test_nodes_are_light_keep_to_their_namespace_and_end_cleanly(namespace):
    with launched("sim.launch.xml", separately=True, namespace=namespace) as launch:
        with open_stack(namespace) as stack:
            probe = Probe(stack, topics.TRAJECTORY)
            client = stack.add(GoalClient)
            client.wait_until_ready(stack, PATIENCE_S)
            for name in launch.nodes:
                place = (name, f"/{namespace}")
                probe.until(lambda place=place: place in client.get_node_names_and_namespaces())
                published = client.get_publisher_names_and_types_by_node(*place)
                outside = {
                    topic for topic, _ in published if not topic.startswith(f"/{namespace}/")
                }
                assert outside <= {"/rosout", "/parameter_events"}
            goal = start("estimate", "--namespace", namespace)
            probe.until(lambda: probe.heard(topics.TRAJECTORY))
        for name, process in launch.processes.items():
            loaded = Path(f"/proc/{process.pid}/maps").read_text()
            compiles = name in ("preprocessor", "sim_rig")  # numba's compiler takes 100 MB.
            assert "torch" not in loaded and ("llvmlite" in loaded) == compiles
            assert launch.memory_kb(name, "VmHWM") < 150_000 + 100_000 * compiles
        assert set(launch.interrupt().values()) == {0}
        assert "Traceback" not in launch.output
    errors = goal.communicate(timeout=200)[1]
    assert (goal.returncode, errors.count("\n")) == (1, 1)


@pytest.mark.parametrize("name", ["sim", "gazebo"])
def test_a_simulator_starts_the_optional_nodes_only_when_asked(name):
    usual = {node.name for node in read_launch_file(f"{name}.launch.xml")}
    full = read_launch_file(f"{name}.launch.xml", record="a bag", console=True)
    assert {node.name for node in full} - usual == {"recorder", "console"}
    assert share_path(f"config/{name}.yaml").is_file()
