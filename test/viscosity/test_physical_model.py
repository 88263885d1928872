from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from active_tactile.cli.main import main
from active_tactile.errors import InputError
from active_tactile.inference import load_model
from active_tactile.inference.belief import Marginal
from active_tactile.viscosity.checks import causes_of
from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import container_model, physical_model
from active_tactile.viscosity.posterior import Posterior
from active_tactile.viscosity.theory import theory_of

FIXTURES = Path(__file__).parents[1] / "fixtures"


def run_of(name, cst, fill, loss_per_s=0.0):
    states = np.array([[np.log10(cst), fill]])
    (decay,), (hz,) = theory_of(parse_container(name)).pole_at(states)
    return RunValues(decay + loss_per_s, hz, 0.02 * decay, 0.002, 0, 1e-4, 0, 1e4, 0)


def believed(name, run, known_fill=None, fills=None):
    model = physical_model(container_model(name))
    posterior = Posterior(model.observation_model, known_fill, run, fills)
    viscosity, second = (one.shortest_interval(0.95) for one in posterior.marginals[:1] * 2)
    if known_fill is None:
        second = posterior.marginals[1].shortest_interval(0.95)
    return 10**viscosity, second, causes_of(model, run, posterior)


@pytest.mark.parametrize("width_cm", [4.5, 9.8, 14])
def test_an_upright_container_of_unknown_size_gives_its_width(width_cm):
    (low, high), widths, causes = believed("upright", run_of(f"upright:{width_cm}x30", 150, 0.7))
    assert 150 / 3.2 < low < 150 < high < 150 * 1.5  # It leans thin, as it may be a carton.
    assert 0.85 * width_cm < widths[0] < width_cm < widths[1] < 1.15 * width_cm
    assert not causes


@pytest.mark.parametrize(
    ("name", "tells"),
    [("upright", False), ("box:7x7.5x20", False), ("box:12x8x8", True), ("lying:25x8", True)],
)
def test_only_a_shallow_liquid_tells_its_fill(name, tells):
    assert physical_model(container_model(name)).observation_model.tells_fill == tells


def test_a_weighed_fill_replaces_the_prior_of_a_deep_container():
    run, weighed = run_of("box:7x7.5x20", 50, 0.6), Marginal(np.array([0.55, 0.65]), np.ones(2))
    assert np.ptp(believed("box:7x7.5x20", run)[1]) > 0.6
    assert believed("box:7x7.5x20", run, fills=weighed)[1] == pytest.approx([0.55, 0.65], abs=0.01)


@pytest.mark.parametrize(
    ("named", "held", "known_fill"),
    [
        ("lying:25x8", "box:7x7.5x20", None),
        ("upright", "lying:25x8", None),
        ("box:7x7.5x20", "box:5x5x20", None),
        ("box:7x7.5x20", "box:11x7x20", None),
        ("lying:25x8", "lying:25x8", 0.25),
    ],
)
def test_a_run_that_does_not_ring_like_the_container_is_named(named, held, known_fill):
    run = run_of(held, 5, 0.5)
    cause = believed(named, run, known_fill)[2][0]
    assert f"rings at {run.resonance_hz:.2f} Hz, which fits no liquid in the container" in cause
    assert named in cause


@pytest.mark.parametrize("cst", [3, 30, 150])
def test_foam_at_a_known_fill_is_allowed_for_or_named(cst):
    (low, high), _, causes = believed("lying:25x8", run_of("lying:25x8", cst, 0.5, 0.3), 0.5)
    assert low < cst < high or "foam" in " ".join(causes)
    assert not believed("lying:25x8", run_of("lying:25x8", cst, 0.5), 0.5)[2]


def test_a_knock_gives_only_an_upper_bound():
    shaken = run_of("lying:25x8", 2, 0.5, loss_per_s=1.0)
    assert believed("lying:25x8", shaken)[0][0] > 50
    assert believed("lying:25x8", shaken._replace(noise_rad=0))[0][0] < 2


def test_the_model_of_a_mesh_needs_no_file_and_agrees_with_its_name(tmp_path):
    trimesh.creation.box([0.07, 0.075, 0.2]).export(mesh := tmp_path / "carton.stl")
    assert not main(["train", "--container", str(mesh), "-o", str(tmp_path / "model.npz")])
    mesh.unlink()
    own = physical_model(load_model(tmp_path / "model.npz"))
    named = physical_model(container_model("box:7x7.5x20"))
    assert (own.container, own.volume_m3) == ("carton.stl", pytest.approx(named.volume_m3))
    assert own.mode_at(0.42) == pytest.approx(named.mode_at(0.42), rel=0.005)
    assert own.observation_model.means == pytest.approx(named.observation_model.means, abs=0.01)


@pytest.mark.parametrize("bottle", ["25x8", ""])
def test_a_model_of_the_last_release_gets_its_container(bottle):
    stored = load_model(FIXTURES / "viscosity-model-v2.npz")
    physics = stored.metadata["physics"] | {"bottle": bottle}
    model = physical_model(replace(stored, metadata=stored.metadata | {"physics": physics}))
    assert model.container == (bottle and "lying:25x8")
    assert model.mode_at(0.5).length_m == pytest.approx(0.25, rel=0.03)
    assert np.array_equal(model.observation_model.means, stored.arrays["means"])


@pytest.mark.parametrize("lost", ["modes", "means", "outline_m"])
def test_a_damaged_model_is_refused(lost):
    model = container_model("upright")
    with pytest.raises(InputError, match="damaged"):
        physical_model(replace(model, arrays=model.arrays | {lost: np.zeros(3)}))


def test_a_stored_model_with_its_modes_reads_a_run_as_it_did():
    model = physical_model(load_model(FIXTURES / "viscosity-model-v3.npz"))
    run = RunValues(0.68, 1.02, 0.02, 0.002, 0, 1e-4, 0, 1e4, 0)
    assert (model.container, len(model.liquids_cst)) == ("lying:25x8", 22)
    assert model.mode_at(0.5).mass_kg == pytest.approx(0.4815, rel=0.002)
    assert Posterior(model.observation_model, None, run).best == pytest.approx([2, 0.5], abs=0.02)
