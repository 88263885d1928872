import base64
import csv
import io
import json
import shutil
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from active_tactile.cli.main import main
from active_tactile.evaluation.closed_loops import Options
from active_tactile.evaluation.comparison import STRATEGIES
from active_tactile.evaluation.grasps import evaluate, read_grasp_set
from active_tactile.hardware.shake import Shake
from active_tactile.meters import open_meter, open_model
from active_tactile.probing import Limits
from active_tactile.recordings.encoding import encode_grasp
from active_tactile.recordings.reading import read_grasps
from active_tactile.recordings.writing import BagWriter
from active_tactile.simulation.recording import simulate_samples, simulated_setup

MARKUP = "<img src=x onerror=document.title='ran'><b>$\\bad{$ {{7*7}}"
FREQUENCIES_HZ = [0.5, 0.4, 0.6, 0.8, 1.0]
PERIOD_NS = 6 * 10**9
MODEL = open_model("sim")
OF_PHYSICS = STRATEGIES[:3]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """Three grasps. The last has markup for a name, and loses its grip in its final shake."""
    path, liquids = tmp_path_factory.mktemp("evaluate") / "<i>bag", [30.0, 130.0, 500.0]
    recorded = simulate_samples(liquids, [FREQUENCIES_HZ] * 3, [9001, 9002, 9003])
    with BagWriter(path) as writer:
        for number, (name, samples) in enumerate(zip(["a", "b", MARKUP], recorded, strict=True)):
            if name == MARKUP:
                samples.texels[-100:] //= 50
            labels, shakes = {"viscosity_cst": liquids[number]}, list(map(Shake, FREQUENCIES_HZ))
            rest = samples, simulated_setup(), (number + 1) * 10 * PERIOD_NS
            writer.write_grasp(encode_grasp(name, labels, shakes, *rest))
    return path


@pytest.fixture(scope="module")
def grasps(bag):
    return list(read_grasps([bag]))


@pytest.fixture(scope="module")
def printed(bag):
    options = [
        "--model=sim",
        "--model=paper",
        "--jobs=1",
        "--json",
        f"--report={bag.parent}/report.html",
    ]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert main(["evaluate", str(bag), *options]) == 0
    return json.loads(out.getvalue()), err.getvalue()


def warnings_for(grasps, model=MODEL):
    found = evaluate(model, read_grasp_set(model, grasps, 1), Options(Limits(2), jobs=1))
    return " ".join(found.warnings)


def test_json_has_every_strategy_for_ten_shakes(printed):
    results = printed[0]["results"]
    ours, papers = [f"sim/{one}" for one in OF_PHYSICS], [f"paper/{one}" for one in STRATEGIES]
    assert list(results) == list(printed[0]["above_best"]) == ours + papers
    for result in results.values():
        assert len(result["mse"]) == len(result["coverage"]) == 10
    assert results["sim/joint/active"]["mse"][-1] < 0.05


def test_it_says_when_there_are_too_few_shakes(printed):
    assert "too few spare shakes" in printed[1]
    assert "3 of 3 grasps have fewer than 10" in printed[1]
    assert "training set" not in printed[1]


def test_it_says_whose_intervals_are_widened(printed):
    (line,) = [line for line in printed[1].splitlines() if "widened" in line]
    assert line.startswith("note: paper: ")


def test_the_scored_belief_is_the_one_that_the_rig_would_hold(grasps):
    found = read_grasp_set(MODEL, grasps[:1], jobs=1)
    outcome = evaluate(MODEL, found, Options(Limits(3), jobs=1)).outcomes["joint/active"]
    recorded, meter = found.usable["a"].recorded, open_meter(MODEL)
    rows = [recorded.shakes.index(Shake(*fields)) for fields in outcome.actions[0]]
    assert rows[0] == 0
    assert len(set(rows)) == 3
    for row, values in zip(
        rows, recorded.pipeline.values([recorded.traces[n] for n in rows]), strict=True
    ):
        meter.update(recorded.shakes[row], values)
    assert meter.reading.main.value == pytest.approx(10 ** outcome.means[0, -1, 0])


def test_it_warns_of_training_grasps_other_rigs_and_missing_labels(grasps):
    assert warnings_for(grasps[:2]) == ""
    trained = replace(MODEL, metadata=MODEL.metadata | {"groups": ["b"]})
    assert "1 of 2 grasps were in the model's training set (b)" in warnings_for(grasps[:2], trained)
    odd = [replace(grasps[0], setup={"rig": "robot"}), replace(grasps[1], labels={})]
    warnings = warnings_for(odd)
    assert "rig was sim and is now robot" in warnings
    assert "without a label are left out (b)" in warnings


def test_the_table_fits_a_narrow_terminal(bag, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    options = ["--model", "sim", "--jobs", "1", "--leave-out", "a"]
    assert main(["evaluate", str(bag), *options]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "%" in line]
    assert [row[0] for row in rows if row[2] == "±"][:3] == list(OF_PHYSICS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--report", "model.npz"], "ends in .html"),
        (["--report", "missing/report.html"], "does not exist"),
        (["--rig", "sim"], "either recordings"),
        (["--grasps", "5"], "for --rig sim"),
        (["--policy", "absent:policy"], "PYTHONPATH"),
        (["--steps", "0"], "from 1 to 1000"),
        (["--model", "missing.npz"], "does not exist"),
        (["--leave-out", "a", "--leave-out", "b", "--leave-out", MARKUP], "no grasp"),
    ],
)
def test_a_mistake_is_one_line(bag, capsys, options, cause):
    assert main(["evaluate", str(bag), "--model", "sim", "--jobs", "1", *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_stands_alone_in_a_browser_and_text_stays_text(bag, printed):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((bag.parent / "report.html").as_uri())

        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert not complaints
        widths = page.eval_on_selector_all("img", "images => images.map(i => i.naturalWidth)")
        assert len(widths) >= 5 * 3 + 2
        assert min(widths) > 0
        assert page.inner_text(".dropped b") == MARKUP
        assert "grip" in page.inner_text(".dropped p")
        assert "<i>bag" in page.inner_text("body")
        numbers = page.get_attribute("a[download$=csv]", "href").split(",")[1]

    rows = csv.DictReader(base64.b64decode(numbers).decode().splitlines())
    errors = [float(row["mse"]) for row in rows if row["strategy"] == "sim/joint/active"]
    assert errors == printed[0]["results"]["sim/joint/active"]["mse"]
