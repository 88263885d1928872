"""The measuring view in Chromium, against a scripted stack."""

import json
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from active_tactile.msg import Features, Information, Run, Shake, TaskModel, TaskRun
from active_tactile.nodes.console import Console
from active_tactile.nodes.interfaces import beliefs, task_topics, topics
from active_tactile.probing import Estimate, Quantity, Reading
from active_tactile.probing.reading import Classification
from active_tactile.viscosity.quantities import FILL, VISCOSITY, VOLUME
from browsing import PHONE, PHONE_ON_ITS_SIDE, is_uncovered, step, visiting
from console_bench import TIMEOUT_S, ScriptedStack, spinning, until

STATES = np.linspace(0, 2, 201)
MASS = Estimate(
    Quantity.named("mass_kg"), 0.6, (0.5, 0.7), STATES, np.exp(-200 * (STATES - 0.6) ** 2)
)


@pytest.fixture
def scripted(browser, stack):
    def script(link_timeout_s=TIMEOUT_S, device=PHONE):
        script = stack.add(ScriptedStack)
        console = stack.add(Console, link_timeout_s=link_timeout_s)
        cleanup.enter_context(spinning(stack))
        page = cleanup.enter_context(visiting(browser, console.url, **device))
        expect(page.locator("#run-state")).to_have_text("Ready.")
        return page, script

    with ExitStack() as cleanup:
        yield script


def measure(page, script, run_id, reading, container=""):
    script.run = Run(run_id=run_id, running=True, model_hash="a")
    expect(page.locator("#run-state")).to_have_text("Shake 1…")
    fields = {"run_id": run_id, "method": "particle", "shakes": [Features(duration_s=2.0)]}
    script.send(topics.BELIEF, beliefs.belief_message(reading, container=container, **fields))


def test_any_quantity_is_shown_and_a_doubtful_result_looks_like_one(scripted):
    page, script = scripted()
    value, state = page.locator("#main-reading .value"), page.locator("#run-state")
    measure(page, script, "sound", Reading({"mass_kg": MASS}))
    why = Information(run_id="sound", shake=Shake(frequency_hz=0.9), reason="it tells most")
    why.frequencies_hz, why.information_nats = [0.5, 0.9], [0.1, 0.4]
    script.send(topics.INFORMATION, why)
    expect(page.locator("#information .chosen")).to_have_text("0.9 Hz: 100% of the best")
    expect(page.locator("#choice")).to_contain_text("it tells most")
    script.end("sound", ending="enough", seconds=12.0)
    expect(state).to_have_text("Finished: enough.")
    expect(page.locator("#result")).to_contain_text("Massparticle filter")
    expect(page.locator("#time")).to_have_text("1 shake · 12.0 s of robot time")
    expect(value).to_have_text("0.6 kg")
    expect(value).to_have_css("font-weight", "650")
    expect(page.locator("#belief")).to_contain_text("mass (kg)")
    expect(page.locator("#information .chosen, #vessel:visible, #doubt:visible")).to_have_count(0)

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
    expect(page.locator("#no-model")).to_contain_text("Run train first.")
    expect(page.locator("#no-model code")).to_have_text("train")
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
    script.run = Run(run_id="recorded", running=True)
    expect(page.locator("#belief")).to_contain_text("Nothing is estimated")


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
    expect(page.get_by_text("Nothing that measures is running")).to_be_visible()

    script.send(task_topics.MODEL, TaskModel(steps=["boil"], repeats=["once"]))
    script.send(task_topics.RUN, TaskRun())
    page.tap("#tab-teaching")
    expect(page.get_by_text("human_query, is no longer running")).to_be_visible()
    expect(step(page, "boil")).to_be_disabled()


def test_a_normal_start_shows_no_fault(scripted):
    page, script = scripted()
    script.nodes["sdh_tactile"] = "sdh_tactile is still connecting to /dev/ttyUSB0", "{}"
    expect(page.locator("#run-state")).to_contain_text("Getting ready")
    expect(page.locator("#start")).to_be_disabled()
    expect(page.locator(".warning:visible")).to_have_count(0)
    script.nodes["sdh_tactile"] = "plug the cable in", "{}"
    expect(page.locator("#problems")).to_contain_text("plug the cable in")


def estimate(quantity, value, low, high, open_end=""):
    return replace(Estimate.known(quantity, value), interval=(low, high), open_end=open_end)


def test_the_contents_their_amount_and_their_thickness_come_first(scripted):
    page, script = scripted()
    values, levels = page.locator(".value"), page.locator("#container .level")
    amounts = {"fill": estimate(FILL, 0.5, 0.4, 0.6), "volume_ml": estimate(VOLUME, 490, 390, 590)}

    def show(contents, viscosity, amounts=amounts):
        reading = Reading({VISCOSITY.name: viscosity, **amounts}, contents=contents)
        reading = reading.doubted("" if contents == "liquid" else "nothing sloshes")
        measure(page, script, f"{contents} {viscosity.open_end}", reading, "box:7x7x20")

    show("liquid", estimate(VISCOSITY, 3, 1, 12, "low"))
    expect(values).to_have_text(["A liquid", "490 ml", "at most 12 cSt"])
    expect(page.locator("#details")).to_have_text("Share filled50% (40 to 60%)")
    assert [float(one.get_attribute("height")) for one in levels.all()] == pytest.approx(
        [12, 10, 8]
    )
    show("liquid", estimate(VISCOSITY, 1200, 700, 2000, "high"), {})
    expect(values).to_have_text(["A liquid", "at least 700 cSt"])
    expect(page.locator("#level")).to_have_text("level not known")
    expect(levels).to_have_count(0)
    for contents, shown in [("still", ["Still", "490 ml"]), ("empty", ["Empty"])]:
        show(contents, Estimate.unknown(VISCOSITY))
        expect(values).to_have_text(shown)
        expect(page.locator("#result")).not_to_contain_text("cSt")
        expect(page.locator("#notes")).to_have_text("Nothing sloshes.")
        expect(page.locator("#doubt")).to_be_hidden()


def test_a_container_is_chosen_and_the_empty_hand_is_weighed(scripted):
    page, script = scripted()
    setup = {"only_records": "there is no model", "sensor": "wrench"}
    script.nodes["action_selector"] = "", json.dumps(setup)
    expect(page.locator("#start")).to_be_disabled()
    page.tap("#choose")
    page.select_option("#kind", label="Upright and round")
    for label, text in [("Width", "64"), ("Height", "200"), ("Its own mass", "25")]:
        page.locator("#choosing").get_by_label(label).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("#choosing .refusal")).to_contain_text("millimetres")
    for label, text in [("Width", "6.4"), ("Height", "20")]:
        page.locator("#choosing").get_by_label(label).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("#chosen")).to_have_text("Upright and round, 6.4 × 20 cm, 25 g when empty.")

    for script.tare_refusal, shown in [("the arm moved", "#notice"), ("", "#tared")]:
        page.tap("#tare")
        page.tap("#agree")
        expect(page.locator(shown)).to_contain_text(script.tare_refusal or "Weighed 7 s ago")
    page.reload()
    page.tap("#start")
    expect(page.locator("#confirm")).to_contain_text("6.4 × 20 cm")
    page.tap("#agree")
    until(lambda: script.goals)
    assert (script.goals[0].container, script.goals[0].empty_g) == ("upright:6.4x20", 25)


@pytest.mark.parametrize("device", [PHONE, PHONE_ON_ITS_SIDE], ids=["upright", "on its side"])
def test_no_alert_covers_a_result_or_its_warning(scripted, device):
    page, script = scripted(device=device)
    measure(page, script, "wild", Reading({"mass_kg": MASS}, causes=("check the grip",)))
    script.end("wild")
    expect(page.locator("#run-state")).to_contain_text("Ended")
    page.evaluate("import('./link.js').then((link) => link.send('Odd', {verb: 'odd'}))")
    expect(page.locator("#notice")).to_be_visible()
    page.evaluate("scrollTo(0, 0)")
    for shown in ("#notice", "#doubt", "#main-reading"):
        assert is_uncovered(page.locator(shown))
    page.tap("#dismiss")
    expect(page.locator("#alerts")).to_be_hidden()


def test_a_calibration_s_form_shows_its_plan_and_its_errors(scripted):
    page, _ = scripted()
    page.tap("#calibrate")
    page.get_by_label("Liquids").fill("1,130")
    page.get_by_label("Minutes").fill("soon")
    page.get_by_role("button", name="Begin").tap()
    expect(page.locator("#plan-lines .warned")).to_contain_text("Minutes: ")
    page.get_by_label("Minutes").fill("4")
    page.get_by_role("button", name="Show the plan").tap()
    expect(page.locator("#plan-lines")).to_contain_text("minutes of shaking in 6 grasps")
    expect(page.locator("#plan-lines").get_by_text("1 cSt, 30% full")).to_be_in_viewport()
