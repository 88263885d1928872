from types import SimpleNamespace

from active_tactile.console.watch import RunWatch, StackWatch


def message(run_id="a", running=True, reason=""):
    progress = {"step": 2, "attempt": 0, "seconds": 5.0, "seconds_allowed": 0.0, "model_hash": "m"}
    progress["container"] = ""
    return SimpleNamespace(run_id=run_id, running=running, reason=reason, ending="", **progress)


def wait(run, ticks, selector_is_heard):
    for _ in range(ticks):
        run.tick(selector_is_heard, 0.0)


def test_a_problem_is_listed_once_and_goes_with_its_node():
    stack = StackWatch(silent_ticks=2)
    stack.hear("sdh_hand", "it holds nothing", {}, False)
    assert stack.tick() == []
    for load in ("", "the computer is overloaded, which may have caused this: "):
        stack.hear("action_selector", f"{load}sdh_hand: it holds nothing", {}, False)
        assert stack.problems == ["sdh_hand: it holds nothing"]
    assert stack.tick() + stack.tick() == ["sdh_hand"]
    stack.hear("action_selector", "sdh_hand has fallen silent: it has died", {}, False)
    assert stack.problems == ["sdh_hand has fallen silent: it has died"]


def test_a_silent_run_stays_open_until_the_selector_is_back_without_it():
    run = RunWatch(silent_ticks=2)
    run.hear(message(), 0.0)
    wait(run, 1000, selector_is_heard=False)
    assert (run.phase, run.is_open) == ("lost", True)
    wait(run, 2, selector_is_heard=True)
    run.hear(message(), 0.0)
    assert (run.phase, run.view()["reason"]) == ("running", "")
    wait(run, 10, selector_is_heard=True)
    assert run.phase == "stopped"
    assert "no longer has this run" in run.view()["reason"]


def test_the_consoles_reason_stands_only_for_its_own_cancellation():
    run = RunWatch(silent_ticks=2)
    for run_id, reason, shown in [("a", "cancelled", "the page left"), ("b", "blocked", "blocked")]:
        run.hear(message(run_id), 0.0)
        run.blame("the page left")
        run.hear(message(run_id, running=False, reason=reason), 0.0)
        assert run.view()["reason"] == shown


def test_a_replayed_result_is_shown_only_where_no_selector_says_how_runs_ended():
    run = RunWatch(silent_ticks=2)
    run.hear_result("replayed")
    wait(run, 3, selector_is_heard=False)
    assert (run.run_id, run.phase) == ("replayed", "replayed")

    late = RunWatch(silent_ticks=2)
    late.hear(message("failed at once", running=False, reason="blocked"), 0.0)
    late.hear_result("the run before")
    wait(late, 1, selector_is_heard=True)
    wait(late, 9, selector_is_heard=False)
    assert (late.run_id, late.phase, late.view()["ended_s"]) == ("failed at once", "stopped", None)


def test_only_silence_without_a_farewell_is_a_crash():
    stack = StackWatch(silent_ticks=2)
    for node in ("left", "killed", "goes on"):
        stack.hear(node, "", {}, False)
    stack.call_roll()
    stack.hear("left", "", {}, True)
    stack.hear("killed", "", {}, False)  # It was still on its way.
    for _ in range(3):
        stack.hear("goes on", "", {}, False)
    assert stack.unaccounted == {"killed"}
    for _ in range(3):
        stack.hear("goes on", "", {}, False)
        stack.tick()
    assert stack.crashed == {"killed"}

    stack.resume()
    assert [node for _ in range(9) for node in stack.tick()] == ["goes on"]
    assert stack.crashed == {"killed"}, "a stalled console may have missed the farewell"
