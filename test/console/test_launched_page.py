"""The measuring view in Chromium, with the console in a process of its own."""

import os
import re
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from active_tactile.msg import Features, Run
from active_tactile.nodes.bridges.bridge import STALL_S
from active_tactile.nodes.interfaces import beliefs, topics
from active_tactile.probing import Estimate, Quantity, Reading
from active_tactile.recordings.reading import read_grasps
from browsing import PHONE, address_of, note_changes, visiting
from console_bench import TIMEOUT_S, ScriptedStack, spinning, until
from graph_probe import PATIENCE_S
from launching import Launch, launched, read_launch_file
from robot_bench import PATIENT, SHORT_SHAKES, config_file, robot_bench

PROMPTS = ("Take hold", "Hold the container of 130 cSt, 30% full", "stand clear")
TRIES = 4


@contextmanager
def console_alone(namespace, folder):
    config = config_file(folder, {"link_timeout_s": TIMEOUT_S})
    nodes = read_launch_file("sim.launch.xml", namespace=namespace, console=True, config=config)
    launch = Launch(nodes, folder)
    launch.start("console")
    try:
        yield launch
    finally:
        launch.processes["console"].send_signal(signal.SIGCONT)
        launch.interrupt()


def test_a_console_that_starts_late_or_was_suspended_shows_the_present(
    browser, stack, namespace, tmp_path
):
    script = stack.add(ScriptedStack)

    def believe(run_id, shakes):
        reading = Reading({"mass_kg": Estimate.known(Quantity.named("mass_kg"), shakes)})
        made = [Features(duration_s=2.0)] * shakes
        script.publish(topics.BELIEF, beliefs.belief_message(reading, run_id=run_id, shakes=made))

    believe("cut short", 1)
    script.end("cut short", reason="the arm is blocked")
    with (
        spinning(stack),
        console_alone(namespace, tmp_path) as launch,
        visiting(browser, address_of(launch), **PHONE) as page,
    ):
        state, console = page.locator("#run-state"), launch.processes["console"]
        expect(state).to_have_text("Stopped: the arm is blocked.")
        expect(page.locator("#doubt")).to_have_text("Unfinished: this is from 1 shake")

        script.run = Run(run_id="missed", running=True, model_hash="a")
        expect(state).to_have_text("Shake 1…")
        states, values = note_changes(page, "#run-state"), note_changes(page, "#main-reading")
        console.send_signal(signal.SIGSTOP)
        for step in range(1, 31):
            script.run = Run(run_id="missed", running=True, model_hash="a", step=step)
            believe("missed", step)
            time.sleep(STALL_S / 10)
        script.end("missed", ending="enough")
        console.send_signal(signal.SIGCONT)
        expect(state).to_have_text("Finished: enough.")
        expect(page.locator(".value")).to_have_text("30 kg")
        expect(page.locator("#doubt:visible, #crashes li")).to_have_count(0)
        assert not [text for text in states() if re.match(r"Shake (?!1…)", text)]
        assert values() == ["30 kgas given"]


@pytest.mark.parametrize("behind_s", [0.6 * STALL_S, 1.5 * STALL_S])
def test_a_console_that_is_behind_when_the_launch_ends_names_the_dead_node(
    browser, stack, namespace, tmp_path, behind_s
):
    script = stack.add(ScriptedStack)
    script.nodes["sim_rig"] = ("it is unwell", "{}")
    with (
        spinning(stack),
        console_alone(namespace, tmp_path) as launch,
        visiting(browser, address_of(launch)) as page,
    ):
        expect(page.locator("body")).to_contain_text("it is unwell")
        console = launch.processes["console"]
        console.send_signal(signal.SIGSTOP)
        time.sleep(behind_s)
        del script.nodes["sim_rig"]
        console.send_signal(signal.SIGINT)
        console.send_signal(signal.SIGCONT)
        expect(page.locator("#connection")).to_have_text("Ended")
        (crash,) = page.locator("#crashes li").all_inner_texts()
        assert crash.startswith("The node sim_rig crashed")


def test_a_simulated_run_is_watched_and_the_next_ends_in_a_crash(browser, namespace, tmp_path):
    config = config_file(tmp_path, {"link_timeout_s": TIMEOUT_S})
    options = {"namespace": namespace, "console": True, "config": config, "speed": 6, "fill": 0.4}
    with (
        launched("sim.launch.xml", separately=True, viscosity=130, **options) as launch,
        visiting(browser, address_of(launch)) as page,
    ):
        state = page.locator("#run-state")
        expect(state).to_have_text("Ready.")
        expect(page.locator("#sample-kind")).to_contain_text("liveliest channel")
        page.click("#start")
        page.click("#agree")
        expect(state).to_contain_text("Finished")
        result = page.inner_text("#result")
        assert 40 < float(re.search(r"^([\d.]+) cSt$", result, re.MULTILINE)[1]) < 400
        assert 25 < float(re.search(r"^([\d.]+)%$", result, re.MULTILINE)[1]) < 55
        expect(page.locator("#sample-kind")).to_contain_text("the signal")
        expect(page.locator("#tags li")).to_have_text(["simulated"])
        for picture in ("#container .level", "#belief .region", "#signal .fit", "#pads canvas"):
            expect(page.locator(picture).first).to_be_visible()

        page.click("#start")
        page.click("#agree")
        expect(state).to_contain_text("Shake")
        launch.kill("sim_rig")
        launch.interrupt()  # As `ros2 launch` does when a node has died.
        expect(page.locator("#connection")).to_have_text("Ended")
        expect(page.locator("#crashes li")).to_have_text([re.compile("^The node sim_rig crashed")])
        expect(state).to_have_text(re.compile("^(Stopped: sim_rig crashed|Finished)"))


@contextmanager
def operating(browser, namespace, folder):
    parameters = SHORT_SHAKES | PATIENT | {"link_timeout_s": TIMEOUT_S}
    with (
        robot_bench(folder, namespace, "iiwa_ros2", parameters, console=True) as bench,
        visiting(browser, address_of(bench.launch), **PHONE) as page,
    ):
        yield bench, page


def test_an_operator_releases_grasps_and_records(browser, namespace, tmp_path):
    with operating(browser, namespace, tmp_path) as (bench, page):
        lines, request = page.locator("#calibration-lines"), page.locator("#calibration-request")
        page.tap("#release")
        expect(page.locator("#confirm")).to_contain_text("Take hold of the container")
        assert bench.hand.joints.holding
        page.tap("#agree")
        expect(page.locator("#grip")).to_have_text("The hand is open.")
        assert not bench.hand.joints.holding

        page.tap("#calibrate")
        page.get_by_label("Liquids").fill("130")
        page.get_by_label("The recording's name").fill("../outside")
        page.keyboard.press("Enter")
        expect(page.locator("#planning .refusal")).to_contain_text("Name the recording with")
        page.get_by_label("The recording's name").fill("lab")
        page.keyboard.press("Enter")
        expect(request).to_contain_text(PROMPTS[1])
        page.tap("#calibration-agree")
        expect(request).to_contain_text("stand clear")
        expect(request).to_be_in_viewport()
        assert bench.hand.joints.holding
        assert bench.emulator.controller.end_s < 0, "the arm waits for the operator"
        page.tap("#calibration-agree")
        expect(page.locator("#run-state")).to_contain_text(re.compile("hake 1|Stopped"))
        page.tap("#stop")
        expect(lines).to_contain_text("Nothing recorded is lost")
        expect(page.locator("#run-state")).to_contain_text("Stopped")
        expect(page.locator("#release")).to_be_enabled()
        folder = Path(f"/proc/{bench.launch.processes['console'].pid}/cwd")
        assert "/label" in (folder / "lab/metadata.yaml").read_text()


def record_a_shake(page):
    """A guard may end a grasp if the emulators come late. All is then asked again."""
    questions = note_changes(page, "#calibration-question")
    lines = page.locator("#calibration-lines li")
    shaken = lines.filter(has_text=re.compile(r"shake 1 of \d+, \S+ Hz: (?!dropped)"))
    repeats = lines.filter(has_text="must be repeated")
    for tries in range(1, TRIES + 1):
        for prompt in PROMPTS:
            expect(page.locator("#calibration-request")).to_contain_text(prompt)
            page.tap("#calibration-agree")
        until(lambda tries=tries: shaken.count() or repeats.count() == tries)
        assert len(questions()) >= tries * len(PROMPTS)
        assert all(map(str.__contains__, questions(), PROMPTS * tries)), "each is asked once"
        if shaken.count():
            return
    pytest.fail(page.inner_text("#calibration-lines"))


def test_ctrl_c_on_the_console_ends_its_calibration_and_keeps_the_bag(browser, namespace, tmp_path):
    with operating(browser, namespace, tmp_path) as (bench, page):
        runs, console = [], bench.launch.processes["console"]
        topics.RUN.subscribe(bench.node, runs.append)
        folder = Path(f"/proc/{console.pid}/cwd").resolve()
        page.tap("#calibrate")
        page.get_by_label("Liquids").fill("130")
        page.keyboard.press("Enter")
        record_a_shake(page)

        os.killpg(console.pid, signal.SIGINT)  # As a terminal does, so `record` gets it as well.
        assert console.wait(PATIENCE_S) == 0
        bench.wait(lambda: runs and not runs[-1].running)
        assert runs[-1].reason
        bench.wait(lambda: not group_is_alive(console.pid))
        assert bench.hand.joints.holding
        expect(page.locator("#connection")).to_have_text("Ended")
        expect(page.locator("#calibration")).to_contain_text("Stopped: the console was shut down")
        expect(page.locator("#crashes li")).to_have_count(0)
        (grasp,) = read_grasps([folder / "calibration"])
        assert grasp.windows and grasp.labels["viscosity_cst"] == 130
        assert "Traceback" not in bench.launch.output + page.inner_text("#calibration-lines")


def group_is_alive(group):
    """An orphan that has ended may stay a zombie for long, and does not count."""
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, own_group = file.read_text().rpartition(")")[2].split()[:3]
            if int(own_group) == group and state != "Z":
                return True
    return False
