"""`train`, `evaluate` and `measure` on tables."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

from active_tactile.cli.main import main
from active_tactile.inference import Estimator, load_model

COLUMNS = ("--state", "level", "--action", "drive")
NAMED = ("--classes", "fruit", "--action", "motion")


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert main(list(map(str, words))) == status, capsys.readouterr()
        return "".join(capsys.readouterr())

    return run


def write(path, header, rows):
    Path(path).write_text("\n".join(",".join(map(str, row)) for row in [header.split(), *rows]))
    return path


def sweeps(levels, bias=0.0, shown=lambda level: level, seed=0):
    """Rows of specimen, level, drive and volts: six for each level."""
    rng, rows = np.random.default_rng(seed), []
    for number, level in enumerate(levels):
        offset = rng.normal(0, bias)
        for drive in np.linspace(0, 1, 6).round(1):
            volts = shown(level) * (1 + drive) + offset + rng.normal(0, 0.02)
            rows.append([number, level, drive, volts])
    return rows


def table(rows, labelled=False):
    header = "specimen level drive volts" if labelled else "level drive volts"
    return write("t.csv", header, [row[not labelled :] for row in rows])


def fresh_runs(levels, **options):
    model, rows = load_model("m.npz"), sweeps(levels, seed=1, **options)
    history = [{"action": row[2], "observation": [row[3]]} for row in rows]
    beliefs = [Estimator(model, history=history[i : i + 6]).belief for i in range(0, len(rows), 6)]
    low, high = np.array([belief.interval()[0] for belief in beliefs]).T
    return (low <= levels) & (levels <= high), np.array([b.outside_model for b in beliefs]), high


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A folder with a model of a level from 0 to 1, one of fruit, and their tables."""
    folder, rng = tmp_path_factory.mktemp("models"), np.random.default_rng(0)
    write(folder / "level.csv", "specimen level drive volts", sweeps(np.linspace(0, 1, 8), 0.02))
    fruit = [
        [name, f"{name}{number}", motion, *rng.normal([strength * firmness, 0], 0.2)]
        for number in range(4)
        for firmness, name in enumerate(["kiwi", "pear", "nut"])
        for motion, strength in 2 * [("tap", 0.1), ("squeeze", 1.0), ("poke", 0.6)]
    ]
    write(folder / "fruit.csv", "fruit piece motion force sound", fruit)
    for name, options in [("level", (*COLUMNS, "--bounds", "0:1")), ("fruit", NAMED)]:
        words = ["train", folder / f"{name}.csv", *options, "-o", folder / f"{name}.npz"]
        assert main(list(map(str, words))) == 0
    return folder


@pytest.mark.parametrize("overloaded", [[17], [17, 18, 30, 31]])
def test_an_overloaded_cell_is_named(cli, overloaded):
    rows = sweeps(np.linspace(0, 1, 10))
    for row in overloaded:
        rows[row][3] = 9.9e37
    said = cli("train", table(rows), *COLUMNS, "-o", "m.npz", status=2)
    assert " 19" in said
    assert "column 'volts': 9.9e+37 is far beyond" in said
    assert not Path("m.npz").exists()


def test_a_state_with_a_slipped_decimal_mark_names_its_specimen(cli):
    rows = sweeps(np.linspace(0, 1, 6).repeat(2).round(1))
    for row in rows[42:48]:
        row[1] = 60
    said = cli("train", table(rows, labelled=True), *COLUMNS, "-o", "m.npz", status=2)
    assert "specimen '7' (rows 44, 45, 46, 47, …), column 'level': 60 is far beyond" in said


def test_a_wrong_label_and_a_wrong_cell_within_the_range_are_named(cli):
    rows = sweeps(np.linspace(0, 1, 21).round(2))
    for row in rows[24:30]:
        row[1] = 0.82
    assert "specimen '4' (rows 26, 27, 28, 29, …) is labelled 0.82, but reads like 0.2" in cli(
        "train", table(rows, labelled=True), *COLUMNS, "-o", "m.npz"
    )
    rows = sweeps(np.linspace(0, 1, 21))
    rows[20][3] += 1.5
    assert "Check t.csv, row 22, column 'volts'" in cli(
        "train", table(rows), *COLUMNS, "-o", "m.npz"
    )


def test_a_model_that_is_no_better_than_the_prior_is_not_written(cli):
    rows = sweeps(np.linspace(0, 1, 20), bias=0.05, shown=lambda level: 0)
    assert "no better than" in cli("train", table(rows), *COLUMNS, "-o", "m.npz", status=2)
    assert not Path("m.npz").exists()


def test_rows_of_one_specimen_are_held_out_together_without_a_group(cli):
    rng = np.random.default_rng(2)
    rows = rng.permutation(sweeps(rng.random(24), bias=0.1))
    assert "seem to be of 24 specimens" in cli("train", table(rows), *COLUMNS, "-o", "m.npz")
    assert fresh_runs(rng.uniform(0.1, 0.9, 100), bias=0.1)[0].mean() >= 0.88


def test_states_that_span_decades_get_a_log_scale_and_keep_their_units(cli):
    rows = sweeps(np.geomspace(0.1, 1000, 21), shown=np.log10)
    assert "level spans decades" in cli("train", table(rows), *COLUMNS, "-o", "m.npz")
    levels = np.geomspace(0.12, 900, 40)
    held, flagged, high = fresh_runs(levels, shown=np.log10)
    assert held.mean() >= 0.88
    assert not flagged.any()
    assert (high < 1.1 * levels).all()
    belief = Estimator(load_model("m.npz"), bounds=(0, 10), prior=(5, 3)).belief
    assert 1 < belief.interval()[0, 0] < belief.mean[0] < belief.interval()[0, 1] <= 10
    points, density = belief.density()
    assert np.diff(points) @ density[1:] == pytest.approx(1, abs=0.02)


def test_a_state_beyond_the_range_that_reads_like_its_end_is_not_missed(cli):
    def saturating(level):
        return max(level, 0.0)

    cli("train", table(sweeps(np.linspace(0, 1, 4).repeat(3), 0.03)), *COLUMNS, "-o", "m.npz")
    held, flagged, _ = fresh_runs(np.full(20, -0.25), bias=0.03, shown=saturating)
    assert (held | flagged).mean() >= 0.9
    assert fresh_runs(np.full(5, 0.5), bias=0.03)[2].max() < 0.65


def test_the_advice_has_the_digits_that_the_range_needs(cli):
    levels = 2.8712e9 + np.linspace(0, 1e5, 6)
    rows = sweeps(levels, shown=lambda level: (level - levels[0]) / 1e5)
    advice = cli("train", table(rows), *COLUMNS, "-o", "m.npz").split("near ")[1].split(".\n")[0]
    assert levels[0] <= float(advice) <= levels[-1]


def test_named_actions_serve_a_numeric_state(cli):
    rng, gains = np.random.default_rng(0), {"tap": 0.1, "press": 1.0, "slide": -0.3}
    rows = [[x, name, rng.normal(gains[name] * x, 0.02)] for x in range(-4, 5) for name in gains]
    cli("train", write("t.csv", "level drive volts", rows), *COLUMNS, "-o", "m.npz")
    estimator = Estimator(load_model("m.npz"))
    assert estimator.next_action() == "press"
    estimator.update("slide", [-0.45])
    assert estimator.belief.mean == pytest.approx([1.5], abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((*COLUMNS, "--bounds", "0:0.5"), "row 26, column 'level': 0.571429 is above --bounds"),
        ((*COLUMNS, "--bounds", "1:0"), "give LOW:HIGH"),
        ((*COLUMNS, "--bounds", "0:1,0:1"), "one pair"),
        ((*COLUMNS, "--log", "level"), "row 2, column 'level': 0 has no logarithm"),
        ((*COLUMNS, "--log", "volts"), "--log takes 'level', 'drive'"),
        ((*COLUMNS, "--classes", "specimen"), "one or the other"),
    ],
)
def test_wrong_options_are_named(cli, models, options, message):
    assert message in cli("train", models / "level.csv", *options, "-o", "m.npz", status=2)


def test_evaluate_holds_specimens_out_and_writes_its_report(cli, models):
    options = *NAMED, "--steps", 1, "--jobs", 1, "--report", "r.html"
    assert "piece (a guess" in cli("evaluate", models / "fruit.csv", *options)
    assert "pear2" in Path("r.html").read_text()
    assert "end with the same ones" in cli("evaluate", models / "fruit.csv", *NAMED, "--jobs", 1)


def test_evaluate_tests_a_model_on_a_new_table_but_not_on_its_own(cli, models):
    options = "--model", models / "level.npz", "--steps", 3, "--jobs", 1, "--json"
    new = table(sweeps([0.2, 0.5, 0.8], seed=3), labelled=True)
    figures = json.loads(cli("evaluate", new, *options).splitlines()[0])
    assert figures["specimens"] == 3
    assert "this very table" in cli("evaluate", models / "level.csv", *options, status=2)
    assert "give --model" in cli("evaluate", new, status=2)


def test_evaluate_notices_training_rows_in_a_table_that_has_changed(cli, models):
    options = "--model", models / "level.npz", "--steps", 1, "--jobs", 1
    lines = (models / "level.csv").read_text().splitlines()[:-1]
    Path("edited.csv").write_text("\n".join(lines))
    assert f"trained on at least {len(lines) - 1} of" in cli("evaluate", "edited.csv", *options)
    new = table(sweeps([0.2, 0.5, 0.8], seed=3), labelled=True)
    assert "flatters" not in cli("evaluate", new, *options)


def test_a_guided_run_names_actions_takes_readings_and_resumes(cli, models):
    words = "measure", "run.json", "--model", models / "level.npz", "--width", 0.2
    said = cli(*words, typed="at 1\n1,96\n50\nundo\n")
    assert "Step 1: drive = " in said
    assert "outside the model" in said
    assert json.loads(Path("run.json").read_text()) == {
        "format_version": 1,
        "model": load_model(models / "level.npz").hash,
        "history": [{"action": [1.0], "observation": {"volts": 1.96}}],
    }
    said = cli(*words, "--plot", "belief.png", typed="at 0.6\n1.59\nquit\n")
    assert "Resuming after 1 step" in said
    assert "That is enough: the interval is as narrow as asked" in said
    assert 0.98 < float(said.split(" to ")[-1].split(")")[0]) <= 1
    assert Path("belief.png").read_bytes().startswith(b"\x89PNG")


def test_a_guided_run_of_classes_weighs_costs_and_can_say_none_of_these(cli, models):
    model = "--model", models / "fruit.npz"
    said = cli("measure", "a.json", *model, typed="1.0 ?\nat Poke\n0.6, 0.1\n")
    assert "Step 1: motion = squeeze" in said
    assert said.splitlines()[-2].startswith("fruit: pear 9")
    said = cli("measure", "b.json", *model, "--cost", "squeeze=20", typed="9 0\n")
    assert "Step 1: motion = poke" in said
    assert "none of these" in said


@pytest.mark.parametrize(
    ("typed", "message"),
    [("1 2 3", "give 2 numbers"), ("1 x", "'x' is not a number"), ("at kick", "unknown action")],
)
def test_a_mistyped_line_is_named_and_loses_nothing(cli, models, typed, message):
    words = "measure", "run.json", "--model", models / "fruit.npz"
    assert message in cli(*words, typed=f"1 0\n{typed}\n", status=2)
    assert len(json.loads(Path("run.json").read_text())["history"]) == 1


def test_a_file_that_is_no_run_is_left_alone(cli, models):
    Path("notes.json").write_text("[1]")
    words = "measure", "notes.json", "--model", models / "fruit.npz"
    assert "is not a run" in cli(*words, typed="1 0\n", status=2)
    assert Path("notes.json").read_text() == "[1]"
