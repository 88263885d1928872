"""docs/evaluation.md: its own code, and models of other quantities through the real nodes."""

import io
import json
import re
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from active_tactile.cli.main import main
from active_tactile.features import kinds
from active_tactile.features.grasp import grasp_traces
from active_tactile.features.response import ResponseFeatures
from active_tactile.nodes.action_selector import ActionSelector  # noqa: F401
from active_tactile.recordings.reading import read_grasps
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import simulate_grasps

PAGE = Path(__file__).parents[1] / "docs/evaluation.md"
FAULTY = """
def too_fast(space, shakes, reading):
    return type(shakes[0])(2.4)

def broken(space, shakes, reading):
    return 1 / 0
"""
LIQUIDS = {60: "syrup", 200: "oil", 500: "honey", 1100: "glycerine"}


def run(*words):
    with redirect_stdout(io.StringIO()) as output:
        assert main(list(map(str, words))) == 0
    return output.getvalue()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A folder with the page's code as `mine`, a bag, and labels that a user gave its grasps."""
    folder = tmp_path_factory.mktemp("lab")
    code = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (folder / "mine.py").write_text("\n".join([*code, FAULTY]))
    liquids = ",".join(map(str, LIQUIDS))
    run(
        "record",
        "--rig=sim",
        "--viscosity",
        liquids,
        "--grasps=3",
        "--seed=1",
        "--shakes=4",
        "-o",
        folder / "bag",
    )
    labels = {
        grasp.run_id: {
            "thickness_cp": 0.9 * grasp.viscosity_cst,
            "contents": LIQUIDS[grasp.viscosity_cst],
            "temperature_c": 21,
        }
        for grasp in read_grasps([folder / "bag"])
    }
    (folder / "labels.yaml").write_text(json.dumps(labels))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.chdir(folder)
        yield folder
    kinds.KINDS.pop("ringing", None)
    sys.modules.pop("mine", None)


def train(*words):
    return run("train", "bag", "--corrections", "labels.yaml", *words)


def test_own_features_and_policy_estimate_another_quantity_in_its_unit(lab, capsys):
    train("--state", "thickness_cp", "--features", "mine:Ringing", "-o", "own.npz")
    del kinds.KINDS["ringing"], sys.modules["mine"]
    assert main(["demo", "--model", "own.npz"]) == 2
    assert "unknown features 'ringing'" in capsys.readouterr().err
    assert "mine" not in sys.modules

    own = ["--model=own.npz", "--features=mine:Ringing", "--policy=mine:lowest_unused"]
    found = json.loads(run("demo", *own, "--viscosity=300", "--shakes=4", "--json"))
    low, high = found["interval_thickness_cp"]
    assert low < 270 < high < 1000
    assert (found["units"], found["temperature_c"]) == ({"thickness_cp": "cP"}, [21, 21])
    assert "viscosity_cst" not in found
    assert [round(one["frequency_hz"], 1) for one in found["shakes"]] == [0.5, 0.7, 0.8, 0.9]
    assert re.search(r"Thickness: \S+ cP .*calibrated at 21 °C", capsys.readouterr().err, re.DOTALL)


def test_the_own_policy_measures_a_liquid_and_repeats_no_frequency(lab):
    found = json.loads(run("demo", "--policy=mine:lowest_unused", "--shakes=4", "--json"))
    low, high = found["interval_cst"]
    assert 10 < low < 30 < high < 90
    assert not found["outside_model"]
    assert np.diff([one["frequency_hz"] for one in found["shakes"]]).min() > 0.1


def test_own_features_and_policy_are_compared_with_the_paper_in_several_processes(lab):
    run("train", "bag", "--features=mine:Ringing", "-o", "ringing.npz")
    own = ["--model=ringing.npz", "--features=mine:Ringing", "--policy=mine:lowest_unused"]
    rig = ["--rig=sim", "--grasps=2", "--viscosity=300", "--known-fill=0.5", "--steps=4"]
    found = json.loads(run("evaluate", *own, *rig, "--model=paper", "--jobs=2", "--json"))
    mine = found["results"]["ringing.npz/joint/mine:lowest_unused"]
    assert mine["mse"][-1] < 0.03
    assert mine["coverage"][-1] == 1
    assert {"paper/gaussian/active", "paper/joint/mine:lowest_unused"} < found["above_best"].keys()


def test_the_pages_python_finds_the_paper_behind(lab):
    from mine import against_the_paper

    assert against_the_paper(grasps=2)["mse"] > 0


def test_classes_are_told_through_the_nodes_and_evaluated(lab):
    train("--classes", "contents", "-o", "classes.npz")
    found = json.loads(run("demo", "--model=classes.npz", "--viscosity=200", "--seed=40", "--json"))
    assert found["contents"] == "oil"
    assert found["probabilities"].keys() == set(LIQUIDS.values())
    assert "tell little" in found["ending"]

    options = ["--corrections=labels.yaml", "--model=classes.npz", "--jobs=1", "--steps=2"]
    scores = json.loads(run("evaluate", "bag", *options, "--json"))
    assert scores["results"]["joint/active"]["mse"][-1] < 0.2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--state", "depth_m"], "has no label depth_m"),
        (["--state", "thickness_cp,contents"], "not both"),
        (["--state", "temperature_c"], "record at least two"),
        (["--state", "thickness_cp", "--features", "mine:broken"], "no subclass"),
        (["--state", "thickness_cp", "--features", "absent:Kind"], "PYTHONPATH"),
    ],
)
def test_a_mistake_in_training_is_one_line(lab, capsys, words, cause):
    assert main(["train", "bag", "--corrections", "labels.yaml", *words, "-o", "no.npz"]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [("mine:broken", "ZeroDivisionError"), ("mine:too_fast", "beyond the model")],
)
def test_a_faulty_policy_ends_the_run_with_its_reason(lab, capsys, policy, cause):
    assert main(["demo", "--model=paper", f"--policy={policy}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_response_keeps_the_sensors_own_units():
    (light,) = simulate_grasps([300], [[0.5, 0.9]], [1], conditions=Conditions(sensor="wrist"))
    heavy = replace(
        light, windows=[replace(one, channels=2 * one.channels) for one in light.windows]
    )
    once, twice = (ResponseFeatures().values(grasp_traces(grasp)) for grasp in (light, heavy))
    np.testing.assert_allclose(twice, (once + np.array([np.log(2), 0, 0])) * [1, 1, 2], atol=1e-4)
