import json

import numpy as np
import pytest

import stand_ins
from active_tactile.cli.main import main
from active_tactile.errors import InputError
from active_tactile.features.grasp import grasp_traces
from active_tactile.recordings.options import ReadOptions, read_corrections
from active_tactile.recordings.reading import read_grasps
from active_tactile.viscosity.fit.mode import fit_mode

TIMES_S = np.arange(0, stand_ins.LENGTH_S, 0.02)
SHAKEN = {
    "time_s": TIMES_S,
    "angle_rad": stand_ins.angles_at(TIMES_S),
    "left": stand_ins.loads_at(TIMES_S),
    "right": -40 * stand_ins.loads_at(TIMES_S) + 500,
}
RINGING = {"time_s": TIMES_S, "depth": np.exp(-0.6 * TIMES_S) * np.cos(7.5 * TIMES_S)}


def write(path, columns, separator=","):
    rows = [columns, *zip(*columns.values(), strict=True)]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows).replace("nan", "")
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.replace(".", ",") if separator == ";" else text)
    return path


def every_other(values, first):
    return np.where(np.arange(len(values)) % 2 == first, values, np.nan)


@pytest.mark.parametrize(
    ("columns", "separator"),
    [
        (SHAKEN, ","),
        (SHAKEN, ";"),
        (SHAKEN | {"time_s": TIMES_S + 1.8e9, "liquid": ["oil"] * len(TIMES_S)}, "\t"),
        (
            {
                n: v if n == "time_s" else every_other(v, n == "angle_rad")
                for n, v in SHAKEN.items()
            },
            ",",
        ),
        (RINGING, ","),
        (RINGING | {"angle_rad": np.zeros(len(TIMES_S))}, ","),
    ],
    ids=["plain", "commas", "clock and text", "own rows", "ring-down", "still arm"],
)
def test_a_trace_gives_one_grasp_with_its_liquid(tmp_path, columns, separator):
    (grasp,) = read_grasps([write(tmp_path / "oil.csv", columns, separator)])
    (trace,) = grasp_traces(grasp)
    mode = fit_mode(trace)
    assert (grasp.run_id, trace.is_ring_down) == ("oil.csv", "depth" in columns)
    assert mode.resonance_hz == pytest.approx(stand_ins.RESONANCE_HZ, rel=0.01)
    assert mode.decay_per_s == pytest.approx(stand_ins.DECAY_PER_S, rel=0.05)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"time_s": TIMES_S * 1000}, "milliseconds"),
        ({"time_s": TIMES_S[::-1]}, "row 3, column 'time_s': the time runs backwards"),
        ({"time_s": TIMES_S % 3}, "row 152, .*backwards"),
        ({"time_s": TIMES_S.round(1)}, "repeats"),
        ({"left": ["(0.5)"] * len(TIMES_S)}, "'left': .* is not a number"),
        ({"angle_rad": np.degrees(SHAKEN["angle_rad"])}, "degrees"),
        ({"left": ["a"] * len(TIMES_S), "right": ["b"] * len(TIMES_S)}, "0 columns of numbers"),
    ],
)
def test_a_bad_trace_is_refused_with_its_cause(tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        list(read_grasps([write(tmp_path / "bad.csv", SHAKEN | change)]))


def test_motion_that_is_no_shake_never_passes_for_a_ring_down(tmp_path):
    wander = np.cumsum(np.random.default_rng(0).normal(0, 0.01, len(TIMES_S)))
    (grasp,) = read_grasps([write(tmp_path / "a.csv", SHAKEN | {"angle_rad": wander})])
    assert not grasp.windows
    assert "with the arm at rest" in grasp.dropped[-1].reason


def test_traces_are_labelled_by_their_names_and_equal_names_stay_apart(tmp_path):
    for name in ("a/oil.csv", "a/take.csv", "b/take.csv"):
        write(tmp_path / name, RINGING)
    file = tmp_path / "labels.yaml"
    file.write_text(f"oil: {{viscosity_cst: 70, temperature_c: 21.5}}\n{tmp_path}/b/take.csv: 3\n")
    options = ReadOptions(corrections=read_corrections(file))
    assert [grasp.labels for grasp in read_grasps([tmp_path / "a", tmp_path / "b"], options)] == [
        {"viscosity_cst": 70, "temperature_c": 21.5},
        {},
        {"viscosity_cst": 3},
    ]


def test_inspect_lists_and_draws_a_traces_shakes(tmp_path, capsys):
    trace, picture = write(tmp_path / "$oil$.csv", SHAKEN), tmp_path / "shakes.png"
    assert main(["inspect", str(trace), "--plot", str(picture)]) == 0
    assert "1.200 Hz" in capsys.readouterr().out
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert main(["inspect", str(trace), "--json", "--label", "$oil$=fill=0.4,mass_kg=2"]) == 0
    assert json.loads(capsys.readouterr().out)["grasps"][0]["labels"] == {"fill": 0.4, "mass_kg": 2}
    assert main(["inspect", str(trace), "--export", str(trace)]) == 2
