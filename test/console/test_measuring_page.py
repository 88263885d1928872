"""The measuring view in Chromium: against a scripted stack, and against the real ones."""

import json
import os
import re
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from active_tactile.msg import Features, Information, Run, Shake, TaskModel
from active_tactile.nodes.console import Console
from active_tactile.nodes.interfaces import beliefs, task_topics, topics
from active_tactile.probing import Estimate, Quantity, Reading
from active_tactile.probing.reading import Classification
from browsing import PHONE, address_of, visiting
from console_bench import TIMEOUT_S, ScriptedStack, spinning, until
from graph_probe import PATIENCE_S
from launching import launched
from robot_bench import PATIENT, SHORT_SHAKES, config_file, robot_bench

STATES = np.linspace(0, 2, 201)
MASS = Estimate(
    Quantity.named("mass_kg"), 0.6, (0.5, 0.7), STATES, np.exp(-200 * (STATES - 0.6) ** 2)
)


@pytest.fixture
def scripted(browser, stack):
    def script(link_timeout_s=TIMEOUT_S):
        script = stack.add(ScriptedStack)
        console = stack.add(Console, link_timeout_s=link_timeout_s)
        cleanup.enter_context(spinning(stack))
        page = cleanup.enter_context(visiting(browser, console.url, **PHONE))
        expect(page.locator("#run-state")).to_have_text("Ready.")
        return page, script

    with ExitStack() as cleanup:
        yield script


def measure(page, script, run_id, reading):
    script.run = Run(run_id=run_id, running=True, model_hash="a")
    expect(page.locator("#run-state")).to_have_text("Shake 1…")
    fields = {"run_id": run_id, "method": "particle", "shakes": [Features(duration_s=2.0)]}
    script.send(topics.BELIEF, beliefs.belief_message(reading, **fields))


def test_any_quantity_is_shown_and_a_doubtful_result_looks_like_one(scripted):
    page, script = scripted()
    value, state = page.locator("#main-reading .value"), page.locator("#run-state")
    measure(page, script, "sound", Reading({"mass_kg": MASS}))
    why = Information(run_id="sound", shake=Shake(frequency_hz=0.9), reason="it tells most")
    why.frequencies_hz, why.information_nats = [0.5, 0.9], [0.1, 0.4]
    script.send(topics.INFORMATION, why)
    expect(page.locator("#information .chosen")).to_have_text("0.9 Hz: 0.4 nats")
    expect(page.locator("#choice")).to_contain_text("it tells most")
    script.end("sound", ending="enough", seconds=12.0)
    expect(state).to_have_text("Finished: enough.")
    expect(page.locator("#result")).to_contain_text("Massparticle method")
    expect(page.locator("#time")).to_have_text("1 shake · 12.0 s of robot time")
    expect(value).to_have_text("0.6 kg")
    expect(value).to_have_css("font-weight", "650")
    expect(page.locator("#belief")).to_contain_text("mass (kg)")
    expect(page.locator("#information .chosen, #bottle:visible, #doubt:visible")).to_have_count(0)

    measure(page, script, "wild", Reading({"mass_kg": MASS}, causes=("check the <b>grip</b>",)))
    script.end("wild")
    expect(state).to_have_text("Ended with no sound result.")
    expect(page.locator("#doubt")).to_have_text("Do not trust thisCheck the <b>grip</b>.")
    expect(value).to_have_css("font-weight", "400")

    drink = Classification(Quantity("drink", classes=("oil", "milk")), {"oil": 0.1, "milk": 0.9})
    measure(page, script, "cut short", Reading(classification=drink))
    script.end("cut short", reason="arm_shaker: the arm is blocked")
    expect(state).to_have_text("Stopped: arm_shaker: the arm is blocked.")
    expect(value).to_have_text("milk")
    expect(page.locator("#classes li")).to_have_text(["milk90%", "oil10%"])
    expect(page.locator("#doubt")).to_contain_text("Unfinished")

    script.nodes["action_selector"] = "", json.dumps({"only_records": "run `train` first"})
    expect(page.locator("#problems")).to_have_text("Run train first.")
    expect(page.locator("#problems code")).to_have_text("train")
    expect(page.locator("#start")).to_be_disabled()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_many_classes_keep_their_names_and_all_their_probability(scripted):
    page, script = scripted()
    names = tuple(f"golden syrup, thinned with warm water to {n} parts in 20" for n in range(12))
    shares = dict(zip(names, [0.4, *[0.1] * 5, *[0.02] * 5, 0.0], strict=True))
    found = Classification(Quantity("contents", classes=names), shares)
    measure(page, script, "many", Reading(classification=found))
    expect(page.locator("#classes bdi")).to_have_text([*names[:7], "5 others"])
    expect(page.locator("#classes b").last).to_have_text("8%")
    expect(page.locator("#start")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_a_recording_promises_no_estimate(scripted):
    page, script = scripted()
    script.nodes["belief_estimator"] = "", json.dumps({"method": "joint"})
    expect(page.locator("#tags")).to_have_text("joint method")
    script.run = Run(run_id="recorded", running=True)
    expect(page.locator("#belief")).to_contain_text("Nothing is estimated")
    expect(page.locator("#tags li")).to_have_count(0)


def test_silence_is_shown_as_silence(scripted):
    page, script = scripted(link_timeout_s=1.0)

    def an_empty_hand_is_live():
        script.send(topics.FRAMES, topics.frame_message(0, np.zeros(486)))
        return page.inner_text("#sensor-state") == "live"

    for _ in range(2):
        until(an_empty_hand_is_live)
        expect(page.locator("#sensor-state")).to_have_text("no new readings")

    measure(page, script, "frozen", Reading({"mass_kg": MASS}))
    beat = script.nodes.pop("action_selector")
    expect(page.locator("#run-state")).to_contain_text("action_selector has fallen silent")
    expect(page.locator("#stop")).to_be_visible()
    script.nodes["action_selector"] = beat
    expect(page.locator("#run-state")).to_have_text("Shake 1…")

    script.end("frozen")
    script.nodes.clear()
    expect(page.locator("#doubt")).to_contain_text("An earlier result")
    expect(page.get_by_text("No measuring stack is running")).to_be_visible()

    script.send(task_topics.MODEL, TaskModel(steps=["boil"], repeats=["once"]))
    page.tap("#tab-teaching")
    expect(page.get_by_text("human_query has fallen silent")).to_be_visible()
    expect(page.get_by_role("button", name="boil")).to_be_disabled()


def test_a_simulated_run_is_watched_and_the_next_ends_with_the_launch(browser, namespace, tmp_path):
    config = config_file(tmp_path, {"link_timeout_s": TIMEOUT_S})
    options = {"namespace": namespace, "console": True, "config": config, "speed": 6, "fill": 0.4}
    with (
        launched("sim.launch.xml", separately=True, viscosity=130, **options) as launch,
        visiting(browser, address_of(launch)) as page,
    ):
        state = page.locator("#run-state")
        expect(state).to_have_text("Ready.")
        expect(page.locator("#sample-kind")).to_contain_text("raw channel")
        page.click("#start")
        page.click("#agree")
        expect(state).to_contain_text("Finished")
        viscosity, fill = page.locator(".value").all_inner_texts()
        assert 40 < float(viscosity.removesuffix(" cSt")) < 400
        assert 25 < float(fill.removesuffix("%")) < 55
        expect(page.locator("#sample-kind")).to_contain_text("the signal")
        expect(page.locator("#tags li")).to_have_text(["simulated", "joint method"])
        for picture in ("#bottle", "#belief .region", "#signal .fit", "#pads canvas"):
            expect(page.locator(picture).first).to_be_visible()

        page.click("#start")
        page.click("#agree")
        expect(state).to_contain_text("Shake")
        launch.interrupt()
        expect(page.locator("#connection")).to_have_text("Ended")
        expect(state).to_have_text(re.compile("^(Stopped: .* was shut down|Out of touch|Finished)"))


def test_an_operator_releases_grasps_and_records(browser, namespace, tmp_path):
    parameters = SHORT_SHAKES | PATIENT | {"link_timeout_s": TIMEOUT_S}
    with (
        robot_bench(tmp_path, namespace, "iiwa_ros2", parameters, console=True) as bench,
        visiting(browser, address_of(bench.launch)) as page,
    ):
        lines, request = page.locator("#calibration-lines"), page.locator("#calibration-request")
        page.click("#release")
        expect(page.locator("#confirm")).to_contain_text("Take hold of the bottle")
        assert bench.hand.joints.holding
        page.click("#agree")
        expect(page.locator("#grip")).to_have_text("The hand is open.")
        assert not bench.hand.joints.holding

        page.click("#calibrate")
        page.get_by_label("Liquids").fill("130")
        page.get_by_label("The bag's name").fill("../outside")
        page.get_by_role("button", name="Begin").click()
        expect(page.locator("#notice")).to_contain_text("Name the bag with letters")
        page.click("#calibrate")
        page.get_by_label("The bag's name").fill("lab")
        page.get_by_role("button", name="Begin").click()
        expect(request).to_contain_text("Hold the bottle of 130 cSt, 30% full in the hand")
        page.click("#calibration-agree")
        expect(request).to_contain_text("stand clear")
        expect(request).to_be_in_viewport()
        assert bench.hand.joints.holding
        assert bench.emulator.controller.end_s < 0, "the arm waits for the operator"
        page.click("#calibration-agree")
        expect(page.locator("#run-state")).to_contain_text(re.compile("hake 1|Stopped"))
        page.click("#stop")
        expect(lines).to_contain_text("Nothing recorded is lost")
        expect(page.locator("#run-state")).to_contain_text("Stopped")
        expect(page.locator("#release")).to_be_enabled()
        folder = Path(f"/proc/{bench.launch.processes['console'].pid}/cwd")
        assert "/label" in (folder / "lab/metadata.yaml").read_text()


def test_ctrl_c_on_the_console_ends_its_calibration_and_keeps_the_bag(browser, namespace, tmp_path):
    parameters = SHORT_SHAKES | PATIENT | {"link_timeout_s": TIMEOUT_S}
    with (
        robot_bench(tmp_path, namespace, "iiwa_ros2", parameters, console=True) as bench,
        visiting(browser, address_of(bench.launch)) as page,
    ):
        runs, console = [], bench.launch.processes["console"]
        topics.RUN.subscribe(bench.node, runs.append)
        folder = Path(f"/proc/{console.pid}/cwd").resolve()
        page.click("#calibrate")
        page.get_by_label("Liquids").fill("130")
        page.get_by_role("button", name="Begin").click()
        agree = page.locator("#calibration-agree:visible:enabled")
        begun = page.locator("#run-state:not(.none)")
        while True:  # On a busy computer, a grasp may have to be repeated.
            expect(agree.or_(begun).first).to_be_visible()
            if begun.count():
                break
            agree.click()
            expect(agree).to_have_count(0)

        os.killpg(console.pid, signal.SIGINT)  # As a terminal does, so `record` gets it as well.
        assert console.wait(PATIENCE_S) == 0
        bench.wait(lambda: runs and not runs[-1].running)
        assert runs[-1].reason
        bench.wait(lambda: not group_is_alive(console.pid))
        assert bench.hand.joints.holding
        expect(page.locator("#connection")).to_have_text("Ended")
        expect(page.locator("#calibration-lines")).to_contain_text("Stopped: the console was shut")
        assert "/label" in (folder / "calibration/metadata.yaml").read_text(), "the bag is closed"
        assert "Traceback" not in bench.launch.output + page.inner_text("#calibration-lines")


def group_is_alive(group):
    """An orphan that has ended may stay a zombie for long, and does not count."""
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, own_group = file.read_text().rpartition(")")[2].split()[:3]
            if int(own_group) == group and state != "Z":
                return True
    return False
