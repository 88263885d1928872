"""From ring-downs saved as traces to an estimate, on the command line."""

import json

import numpy as np
import pytest
from scipy.integrate import odeint

from active_tactile.cli.main import main
from active_tactile.simulation.lying import BottleSize, slosh_mode

BOTTLE = BottleSize.parse("22x7")


def knock(path, viscosity_cst, fill=0.5, drag=0.0, loss_per_s=0.0, bottle=BOTTLE):
    """`drag` is quadratic, as in breaking waves. `loss_per_s` looks just like viscosity."""
    decay, resonance_hz = slosh_mode(viscosity_cst, fill, bottle, 0.08)

    def rates(state, _):
        place, speed = state
        damping = 2 * (decay + loss_per_s) + drag * abs(speed)
        return speed, -damping * speed - (2 * np.pi * resonance_hz) ** 2 * place

    times = np.arange(0, 10, 1 / 40)
    torque = odeint(rates, [1, 0], times)[:, 0] + np.random.default_rng(0).normal(0, 0.003, 400)
    np.savetxt(path, np.c_[times, torque], "%.5f", ",", header="time_s,torque_nm", comments="")
    return str(path)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring_downs")
    paths = {name: str(folder / f"{name}.npz") for name in ("uncalibrated", "water")}
    water = knock(folder / "water.csv", 1, drag=0.2)
    assert main(["train", "--bottle", "22x7", "-o", paths["uncalibrated"]]) == 0
    assert main(["train", water, "--viscosity", "1", "-o", paths["water"]]) == 0
    return paths


@pytest.fixture
def estimate(tmp_path, capsys):
    def run(model, *liquid, **how):
        trace = knock(tmp_path / "trace.csv", *liquid, **how)
        capsys.readouterr()
        assert main(["estimate", trace, "--model", model, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("fill", [1 / 3, 2 / 3])
def test_one_ring_down_half_full_gives_the_other_fills(models, estimate, fill):
    result = estimate(models["water"], 1, fill, drag=0.5)
    assert result["fill"] == pytest.approx(fill, abs=0.03)
    assert not result["outside_model"]


@pytest.mark.parametrize("model", ["uncalibrated", "water"])
def test_the_loss_of_a_hard_knock_is_not_taken_for_viscosity(models, estimate, model):
    knocked_hard = estimate(models[model], 2, drag=1.0)
    assert knocked_hard["interval_cst"][0] < 2 < knocked_hard["interval_cst"][1] < 50
    assert 40 < estimate(models[model], 100)["viscosity_cst"] < 250


@pytest.mark.parametrize("model", ["uncalibrated", "water"])
def test_a_loss_that_looks_like_viscosity_leaves_thin_liquids_possible(models, estimate, model):
    result = estimate(models[model], 3, loss_per_s=1.0)
    assert result["interval_cst"][0] < 3
    assert any("upper bound" in note for note in result["notes"])


def test_a_bottle_that_rings_faster_than_any_fill_explains_is_flagged(models, estimate):
    result = estimate(models["uncalibrated"], 2, bottle=BottleSize.parse("12x7"))
    assert "fits no liquid" in result["causes"][0]


def test_an_upright_container_is_not_taken_for_a_lying_bottle(tmp_path, capsys):
    times, model = np.arange(0, 10, 0.01), str(tmp_path / "model.npz")
    force = np.exp(-0.13 * times) * np.cos(2 * np.pi * 3.03 * times)
    force += np.random.default_rng(0).normal(0, 0.02, len(times))
    np.savetxt(trace := tmp_path / "jar.csv", np.c_[times, force], "%.5f", ",", header="time_s,n")
    assert main(["train", str(trace), "--viscosity", "1", "-o", model]) == 0
    assert "an upright container that rings like this one" in capsys.readouterr().out
    assert main(["estimate", str(trace), "--model", model, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["fill"] is None
    assert result["interval_cst"][0] < 1 < result["interval_cst"][1] < 10


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "A trace needs its label"),
        (["--viscosity", "1", "--bottle", "35x7"], "`lying:35x7` would ring at 0.7"),
        (["--viscosity", "1", "--features", "fourier"], "`fourier` features need shakes"),
    ],
)
def test_training_that_cannot_work_is_refused_with_its_cause(tmp_path, capsys, words, cause):
    trace = knock(tmp_path / "water.csv", 1)
    assert main(["train", trace, *words, "-o", str(tmp_path / "model.npz")]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_evaluate_compares_no_policies_and_asks_for_no_shakes(models, tmp_path, capsys):
    traces = [knock(tmp_path / f"{fill}.csv", 3, fill) for fill in (0.4, 0.6)]
    capsys.readouterr()
    words = ["--viscosity", "3", "--model", models["water"], "--jobs", "1"]
    assert main(["evaluate", *traces, *words, "--report", str(tmp_path / "report.html")]) == 0
    output, notes = capsys.readouterr()
    assert "joint/active" in output
    assert "random" not in output
    assert "shakes" not in notes


def test_a_loss_in_the_calibration_is_not_taken_for_the_walls_decay(tmp_path, estimate):
    lossy, model = knock(tmp_path / "lossy.csv", 1, loss_per_s=2.5), str(tmp_path / "model.npz")
    assert main(["train", lossy, "--viscosity", "1", "--bottle", "22x7", "-o", model]) == 0
    assert not estimate(model, 1, 0.6)["outside_model"]
    assert 40 < estimate(model, 100)["viscosity_cst"] < 250
