"""The teaching view in Chromium, against the real nodes."""

from contextlib import ExitStack, closing

import pytest
import yaml
from playwright.sync_api import expect

from active_tactile.nodes.console import Console
from active_tactile.nodes.human_query import HumanQuery
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.task_file import load_task
from browsing import LAPTOP, PHONE, PHONE_ON_ITS_SIDE, address_of, is_uncovered, step, visiting
from console_bench import TIMEOUT_S, spinning
from launching import launched
from robot_bench import config_file

LONG = [f"Verser la crème dans le ramequin numéro {number}" for number in range(22)]
LONG += [
    "Wasserbadtemperaturüberprüfungsprotokoll",
    "</svg><img src=x onerror=alert(1)>",
    "__proto__",
]
DRINK = ["boil", "teabag", "grind", "filter", "pour", "serve"]
TEA = ["boil", "teabag", "pour", "serve", "end"]
COFFEE = ["boil", "grind", "filter", "pour", "serve", "end"]
CLIPPED = """(selector) => [...document.querySelectorAll(selector)].filter(
    (one) => one.scrollWidth > one.clientWidth + 1 || one.scrollHeight > one.clientHeight + 1
).map((one) => one.textContent)"""


@pytest.fixture
def teaching(browser, stack, tmp_path):
    """A page on a lesson in which `shown` was taught before the node started."""

    def teach(steps, shown=(), device=LAPTOP, **parameters):
        task = tmp_path / "task.yaml"
        task.write_text(yaml.safe_dump({"name": "<i>odd</i>", "steps": steps}))
        preset = parameters.get("preset", "default")
        with closing(Lesson(load_task(str(task)), None, preset, "never", 0)) as lesson:
            for name in shown:
                lesson.show(name)
        stack.add(HumanQuery, task=str(task), **{"question_timeout_s": 3600.0} | parameters)
        console = stack.add(Console, link_timeout_s=TIMEOUT_S)
        cleanup.enter_context(spinning(stack))
        page = cleanup.enter_context(visiting(browser, console.url, **device))
        expect(page.locator("#steps button").first).to_be_enabled()
        return page

    with ExitStack() as cleanup:
        yield teach


def test_teaching_by_keyboard_until_the_console_is_killed(browser, namespace, tmp_path):
    config = config_file(tmp_path, {"question_timeout_s": 3600.0})
    options = {"namespace": namespace, "link_timeout_s": TIMEOUT_S, "config": config}
    with (
        launched("teach.launch.xml", separately=True, **options) as launch,
        visiting(browser, address_of(launch)) as page,
    ):
        expect(step(page, "bread")).to_be_enabled()
        page.keyboard.type("134")
        expect(page.locator("#dialogue.asking")).to_contain_text("Saw ham.")
        page.keyboard.press("?")
        expect(page.locator("#answers button")).to_have_count(0)
        page.keyboard.type("2u8f")
        expect(page.locator("#order li")).to_have_text(["bread", "butter", "ham", "close"])
        expect(page.locator("#log")).to_contain_text("sandwich.log.jsonl")
        page.click("#show-habits")
        expect(page.locator("#arrows .arrow:not(.doubtful)")).to_have_count(5)

        launch.kill("console")
        expect(page.locator("#connection")).to_have_text("Disconnected")
        expect(step(page, "bread")).to_be_disabled()


@pytest.mark.parametrize("device", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_a_long_task_keeps_its_names_its_question_and_its_current_step_in_view(teaching, device):
    page = teaching(LONG, [*LONG, "end", *LONG[:18]], device, asking="always")
    steps = page.locator("#steps button")
    expect(steps.locator("bdi")).to_have_text(LONG)
    steps.nth(20).evaluate("(button) => button.scrollIntoView({block: 'center'})")
    place = steps.nth(19).bounding_box()
    (steps.nth(20).tap if device is PHONE else steps.nth(20).click)()
    expect(page.locator("#dialogue.asking")).to_contain_text(f"Saw {LONG[20]}.")
    assert steps.nth(19).bounding_box() == place, "no button moves under a finger"
    for shown in [page.locator("#sentence"), *page.locator("#answers button").all()]:
        expect(shown).to_be_in_viewport(ratio=0.99)
    assert all(one.bounding_box()["height"] >= 44 for one in [steps.first, shown])
    (shown.tap if device is PHONE else shown.click)()
    expect(page.locator("#answers button")).to_have_count(0)

    for graph in ("#show-order", "#show-habits"):
        page.click(graph)
        expect(page.locator(graph)).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")
        page.locator("#graph").evaluate("(graph) => graph.scrollIntoView({block: 'center'})")
        expect(page.locator("#graph .here")).to_have_text(LONG[20])
        expect(page.locator("#graph .here")).to_be_in_viewport(ratio=0.99)
        assert set(page.locator("#graph .box:not(.terminal) bdi").all_inner_texts()) == set(LONG)
        assert page.evaluate(CLIPPED, "#graph .box, #steps button, #answers button") == []
    page.click("#zoom-whole")
    assert page.evaluate(CLIPPED, "#graph") == [], "all 25 steps are in view"
    page.click("#zoom-in")
    assert page.evaluate(CLIPPED, "#graph") != []
    page.set_viewport_size({"width": 667, "height": 600})  # Turned, or made narrow.
    page.locator("#graph").evaluate("(graph) => graph.scrollIntoView({block: 'start'})")
    expect(page.locator("#graph .here")).to_be_in_viewport(ratio=0.99)
    page.set_viewport_size(device["viewport"])
    assert page.locator("main img, main i:not([class])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]


def test_a_restart_is_told_and_a_lesson_can_be_mended(teaching):
    page = teaching(["boil", "pour", "stir"], ["boil", "stir", "end", "boil", "pour"])
    expect(page.locator("#sentence")).to_contain_text("2 steps into this one, after pour")
    page.click("#discard")
    expect(page.locator("#trail li")).to_have_count(0)

    def mend(button, **fields):
        page.click("#mend")
        for name, text in fields.items():
            page.locator(f"#{name.replace('_', '-')}").press_sequentially(text)
        page.get_by_role("button", name=button, exact=True).click()

    mend("Add", new_step="Step 3: fu 1")
    mend("Rename", new_name="heat")
    expect(page.locator("#steps bdi")).to_have_text(["heat", "pour", "stir", "Step 3: fu 1"])
    mend("Discard demonstration 1")
    expect(page.locator("#taught")).to_contain_text("0 demonstrations")
    mend("Remove")
    expect(page.locator("#steps bdi")).to_have_text(["pour", "stir", "Step 3: fu 1"])
    mend("Add", new_step="Stir")
    expect(page.locator("#mending .refusal")).to_contain_text("is a step already")
    expect(page.locator("#new-step")).to_have_value("Stir")


def test_a_key_that_is_pressed_twice_undoes_once(teaching):
    page = teaching(["boil", "pour", "stir"], ["boil", "pour"])
    page.evaluate("""() => ["u", "u"].forEach((key) =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))""")
    assert page.evaluate("sent") == ["edit"]
    expect(page.locator("#trail li")).to_have_text(["boil"])


def test_a_phone_on_its_side_shows_every_answer_beside_the_steps(teaching):
    page = teaching(LONG[:6], device=PHONE_ON_ITS_SIDE, preset="paper", asking="always")
    page.locator("#steps button").first.tap()
    expect(page.locator("#answers button").last).to_have_css("pointer-events", "auto")
    shown = page.locator("#sentence, #answers button, #finish, #steps button:first-child").all()
    assert len(shown) == 8
    assert [one.inner_text() for one in shown if not is_uncovered(one)] == []


def test_a_rule_is_stated_in_the_graph_and_an_answer_is_changed(teaching):
    page = teaching(["boil", "pour", "stir"], ["boil", "pour", "stir", "end"] * 6, asking="never")
    arrow = page.locator("#arrows .arrow", has_text="pour → stir")

    def answer(question, label):
        option = page.locator("dialog[open] li", has_text=question).get_by_text(label, exact=True)
        option.locator("..").press("Enter")
        return option.locator("..")

    box = arrow.locator(".reach").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(answer("must “pour” come before “stir”", "No")).to_have_attribute("aria-pressed", "true")
    expect(arrow).to_have_count(0)
    page.keyboard.press("Escape")

    page.click("#review")
    expect(page.locator("#statements li")).to_have_count(1)
    page.locator("#statements button").first.press("Enter")
    expect(arrow).to_have_count(1)
    page.keyboard.press("Escape")

    page.locator("#graph .box", has_text="stir").press("Enter")
    page.select_option("#other-step", "pour")
    expect(answer("Is “stir” done every time", "Yes")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Escape")
    page.keyboard.type("12")
    expect(page.locator("#finish")).to_be_enabled()
    page.keyboard.press("f")
    expect(page.locator("#review")).to_have_text("1 answer in doubt…")
    page.locator("#review").press("Enter")
    expect(page.locator("#statements .warning:visible")).to_have_count(1)


def test_a_choice_is_drawn_and_chosen_and_an_alarm_names_its_rule(teaching):
    page = teaching(DRINK, (TEA + COFFEE) * 10, asking="never")
    expect(page.locator("#graph .box.fork")).to_have_text("one of")
    expect(page.locator("#graph [data-branch] bdi")).to_have_text(["teabag", "grind", "filter"])
    page.click("#follow")
    coffee = page.locator("#choices button", has_text="grind, filter")
    coffee.click()
    expect(coffee).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("1")
    expect(page.locator("#steps .ready bdi")).to_have_text(["grind"])

    page.check("#two-taps")
    step(page, "grind").press("Enter")
    expect(page.locator("#taken")).to_contain_text("grind is with the person at the console")
    step(page, "grind").press("Enter")
    expect(page.locator("#trail li:not(.pending)")).to_have_text(["grind", "boil"])
    page.uncheck("#two-taps")
    step(page, "teabag").press("Enter")
    expect(page.locator("#dialogue-title")).to_contain_text("That broke")
    for name in ("teabag", "grind"):
        expect(page.locator("#sentence")).to_contain_text(name, ignore_case=True)


def test_a_second_page_never_switches_the_mode_of_the_first_in_silence(teaching, browser):
    first = teaching(["boil", "pour", "stir"], ["boil", "pour", "stir", "end"] * 3, asking="never")
    first.click("#follow")
    first.locator("#steps .ready").click()
    with visiting(browser, first.url, **PHONE) as second:
        expect(second.locator("#trail li")).to_have_text(["boil"])
        second.tap("#teach")
        expect(second.locator("#confirm")).to_contain_text("Teaching ends it")
        second.tap("#agree")
        expect(first.locator("#sentence")).to_contain_text("now being taught")
        expect(first.locator("#steps button").first).to_be_disabled()
    first.click("#teach")
    expect(first.locator("#steps button").first).to_be_enabled()


def test_a_question_that_expires_says_so(teaching):
    page = teaching(["boil", "pour", "stir"], ["boil"], asking="always", question_timeout_s=0.1)
    page.keyboard.press("2")
    expect(page.locator("#sentence")).to_contain_text("No answer came in time")
    expect(page.locator("#footnote")).to_contain_text("?")


def test_a_habit_that_only_an_answer_raised_has_an_arrow_and_a_legend(teaching):
    page = teaching(["boil", "pour", "stir"], preset="paper", asking="always")
    page.keyboard.press("1")
    page.click("#show-habits")
    expect(page.locator("#graph .box.asked").first).to_be_visible()
    page.locator("#answers button").first.click()
    expect(page.locator("#taught")).to_contain_text("1 answer.")
    expect(page.locator("#arrows .doubtful title").first).to_contain_text("shown 0×")
    expect(page.locator("#legend").get_by_text("never shown")).to_be_visible()


def test_following_shows_what_may_come_and_what_was_skipped(teaching):
    page = teaching(["boil", "pour", "stir"], ["boil", "pour", "stir", "end"] * 6, PHONE)
    page.tap("#follow")
    expect(page.locator("#steps .ready bdi")).to_have_text(["boil"])
    step(page, "pour").tap()
    expect(page.locator("#dialogue-title")).to_have_text("That broke a rule")
    expect(page.locator("#sentence")).to_have_text("Boil comes before pour.")
    expect(page.locator("#graph .skipped")).to_have_text(["boil", "pour"])
    page.tap("#undo")
    expect(page.locator("#sentence")).to_contain_text("Next: boil")
    page.tap("#teach")
    expect(page.locator("#dialogue-title")).to_have_text("Demonstration 7")
