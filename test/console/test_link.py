"""What moves the arm, and what does not: in Chromium, through a relay that stalls."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from active_tactile.msg import Run
from active_tactile.nodes.console import Console, Settings
from active_tactile.nodes.human_query import HumanQuery
from browsing import LAPTOP, PHONE, double_press, is_uncovered, step, visiting
from console_bench import TIMEOUT_S, Relay, ScriptedStack, Skipping, spinning, until


@pytest.fixture
def linked(browser, stack, monkeypatch):
    def link(device=LAPTOP, link_timeout_s=TIMEOUT_S):
        clock = Skipping(monkeypatch)
        script = stack.add(ScriptedStack)
        console = stack.add(Console, link_timeout_s=link_timeout_s)
        cleanup.enter_context(spinning(stack))
        relay = cleanup.enter_context(closing(Relay(console.url)))
        page = cleanup.enter_context(visiting(browser, relay.url, fake_clock=True, **device))
        return page, SimpleNamespace(relay=relay, script=script, clock=clock)

    with ExitStack() as cleanup:
        yield link


def start(page):
    page.click("#start")
    page.click("#agree")


def stall(page, bench):
    bench.clock.skip(TIMEOUT_S + 1)
    page.clock.fast_forward(int(1000 * TIMEOUT_S) + 1000)
    expect(page.locator("#link-warning")).to_contain_text("stalled")


def recover(page, bench):
    bench.relay.release()
    bench.clock.until_caught_up(page)
    expect(page.locator("#link-warning")).to_be_hidden()


def test_a_stalled_link_is_noticed_within_two_seconds(linked):
    page, bench = linked(link_timeout_s=Settings.link_timeout_s)
    expect(page.locator("#start")).to_be_enabled()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 15)
    bench.clock.until_caught_up(page)  # A beat winds the page's timer, which now stands still.
    bench.relay.hold()
    page.clock.run_for(100)
    assert "Connected" in page.inner_text("#connection")
    page.clock.run_for(1900)
    assert page.inner_text("#connection") == "Stalled"
    assert page.is_disabled("#start")


def test_a_start_expires_on_its_way_but_a_stop_does_not(linked):
    page, bench = linked()
    page.click("#start")
    bench.relay.hold()
    page.click("#agree")
    expect(page.locator("#run-state")).to_have_text("Starting…")
    stall(page, bench)
    recover(page, bench)
    expect(page.locator("#notice")).to_contain_text("Move the arm: It took too long")
    assert not bench.script.goals

    start(page)
    expect(page.locator("#run-state")).to_have_text("Shake 1…")
    bench.relay.hold()
    stall(page, bench)
    expect(page.locator("#run-state")).to_contain_text("Out of touch")
    page.click("#stop")
    expect(page.locator("#run-state")).to_contain_text("not confirmed yet")
    expect(page.locator("#link-warning")).to_contain_text("use its emergency stop")
    recover(page, bench)
    expect(page.locator("#run-state")).to_have_text("Stopped: cancelled.")


def test_a_run_outlasts_a_reload_but_not_the_page_that_started_it(linked, browser):
    page, bench = linked()
    start(page)
    until(lambda: bench.script.leases)
    assert bench.script.leases[0].owner == bench.script.goals[0].lease.owner != ""
    bench.clock.skip(1.5 * TIMEOUT_S)
    page.reload()
    expect(page.locator("#run-state")).to_have_text("Shake 1…")
    bench.clock.until_caught_up(page)
    bench.clock.until_caught_up(page)  # The console has had the echo of the first.
    bench.clock.skip(1.5 * TIMEOUT_S)
    renewals = len(bench.script.leases)
    until(lambda: len(bench.script.leases) > renewals + 3)

    with visiting(browser, bench.relay.url) as onlooker:
        page.close()
        expect(onlooker.locator("#run-state")).to_have_text("Shake 1…")
        bench.clock.skip(2 * TIMEOUT_S)
        expect(onlooker.locator("#run-state")).to_contain_text(
            "the page that started it was closed"
        )


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["mouse", "touch"])
def test_no_double_press_moves_the_arm_and_esc_only_closes_the_dialog(linked, device):
    page, bench = linked(device)
    expect(page.locator("#start")).to_be_enabled()
    # The worst case: the second press lands on the other button, wherever Start lies.
    page.evaluate("""() => Object.assign(document.getElementById("agree").style,
        {position: "fixed", inset: 0, width: "100vw", height: "100vh"})""")
    page.locator("#start").scroll_into_view_if_needed()
    double_press(page, "#start")
    expect(page.locator("#agree")).to_be_enabled()

    bench.script.run = Run(run_id="of someone else", running=True, model_hash="a")
    expect(page.locator("#run-state")).to_have_text("Shake 1…")
    page.keyboard.press("Escape")
    expect(page.locator("#confirm")).to_be_hidden()
    assert page.evaluate("sent") == []
    page.keyboard.press("Escape")
    assert page.evaluate("sent") == ["stop"]


def test_a_tap_is_pending_until_it_is_saved_and_never_lost_in_silence(linked, stack, tmp_path):
    stack.add(HumanQuery, log=str(tmp_path / "log"), asking="never")
    page, bench = linked(PHONE)
    saved, pending = page.locator("#trail li:not(.pending)"), page.locator("#trail .pending")
    expect(step(page, "bread")).to_be_enabled()
    bench.relay.hold()
    double_press(page, "#steps button")
    expect(pending).to_have_text(["bread"])
    expect(saved).to_have_count(0)
    bench.relay.release()
    expect(saved).to_have_text(["bread"])
    assert page.evaluate("sent") == ["edit"]

    bench.relay.hold()
    step(page, "ham").tap()
    stall(page, bench)
    recover(page, bench)
    expect(page.locator("#notice")).to_contain_text("ham: It took too long")

    bench.relay.hold()
    step(page, "cheese").tap()
    bench.relay.cut()
    expect(page.locator("#notice")).to_contain_text("cheese: The link broke")
    expect(step(page, "bread")).to_be_enabled()
    expect(page.locator("#trail li")).to_have_text(["bread"])
    expect(page.locator("#notices li")).to_have_count(2)
    assert is_uncovered(page.locator("#dismiss")) and is_uncovered(page.locator("#sentence"))
