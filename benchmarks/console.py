"""How quickly the browser console shows things, in headless Chromium against the real nodes.

PYTHONPATH=test python -m benchmarks.console
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from rclpy.node import Node

from active_tactile.hardware.sdh.pads import FRAME_RATE_HZ, MAX_COUNT, TEXELS
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import task_topics, topics
from active_tactile.srv import TaskEdit
from benchmarks import markdown
from browsing import CHROMIUM, address_of, visiting
from launching import launched

NAMESPACE = "console_benchmark"
TAPS, FRAMES = 100, 320

# The page draws in an animation frame. A message posted there arrives once that frame is painted.
PRELUDE = """async () => {
  window.link = await import("./link.js");
  window.painted = () => new Promise((done) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = done;
    port2.postMessage(0);
  });
  window.waiting = () => {};
  link.watch(["pending"], () => waiting());
  window.frames_painted = [];
  link.watch(["frame"], () => {
    const number = link.state.frame[1][0];
    painted().then(() => frames_painted.push([number, Date.now()]));
  });
}"""
TAP = """async (index) => {
  const began = performance.now();
  const times = [];
  return new Promise((done) => {
    waiting = async () => {
      const isSaved = !link.state.pending.length;
      await painted();
      times.push(performance.now() - began);
      if (isSaved) done([times[0], times.at(-1)]);
    };
    document.getElementById("steps").children[index].click();
  });
}"""


class PageTime:
    """The processor time of the page's main thread."""

    def __init__(self, page):
        self._session = page.context.new_cdp_session(page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def ms(self):
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return 1e3 * next(one["value"] for one in metrics if one["name"] == "TaskDuration")


@contextlib.contextmanager
def console(browser, steps):
    """The page of a task with so many steps, and a stack with a node beside it."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        task = Path(folder, "task.yaml")
        task.write_text(f"steps: {[f'step {number}' for number in range(steps)]}")
        options = {"separately": True, "namespace": NAMESPACE, "task": task}
        with (
            launched("teach.launch.xml", **options) as launch,
            visiting(browser, address_of(launch)) as page,
            open_stack(NAMESPACE) as stack,
        ):
            page.wait_for_selector("#steps button:enabled", timeout=60_000)
            page.evaluate(PRELUDE)
            yield page, stack, stack.add(lambda **options: Node("stopwatch", **options))


def teaching(browser, steps):
    """After two demonstrations, steps take turns: by a tap, and by a bare call of the service."""
    with console(browser, steps) as (page, stack, node):
        edits = node.create_client(TaskEdit, task_topics.EDIT.name)
        stack.spin_until(edits.service_is_ready)

        def call(name):
            began = time.perf_counter()
            stack.spin_until(edits.call_async(TaskEdit.Request(verb="step", name=name)).done)
            return 1e3 * (time.perf_counter() - began)

        for swap in (0, 1):
            for number in sorted(range(steps), key=lambda number: number ^ swap):
                call(f"step {number}")
            call("end")
        page_time, calls_ms, taps_ms, work_ms = PageTime(page), [], [], []
        for turn in range(TAPS):
            if turn % (steps // 2) == 0 and turn:
                call("end")
            calls_ms.append(call(f"step {2 * (turn % (steps // 2))}"))
            page.wait_for_timeout(200)
            before_ms = page_time.ms()
            taps_ms.append(page.evaluate(TAP, 2 * (turn % (steps // 2)) + 1))
            page.wait_for_timeout(100)
            work_ms.append(page_time.ms() - before_ms)
    call_ms = np.median(calls_ms)
    return [
        row(
            f"A tap {shown}, {steps} steps",
            delays_ms,
            f"{np.median(delays_ms) / call_ms:.1f} bare service calls of {call_ms:.1f} ms",
            np.median(work_ms),
        )
        for shown, delays_ms in zip(("at all", "as saved"), np.transpose(taps_ms), strict=True)
    ]


def pads(browser):
    """Every texel changes in every frame. The first holds the frame's number."""
    rng, sent_ms = np.random.default_rng(0), []
    with console(browser, 1) as (page, stack, node):
        page.get_by_role("link", name="Measuring").click()
        frames = topics.FRAMES.publisher(node)
        stack.spin_until(frames.get_subscription_count)
        page.wait_for_timeout(1000)
        page_time, began_s = PageTime(page), time.monotonic()
        before_ms = page_time.ms()
        for number in range(FRAMES):
            frame = topics.frame_message(0, [number, *rng.integers(MAX_COUNT, size=TEXELS - 1)])
            time.sleep(max(began_s + number / FRAME_RATE_HZ - time.monotonic(), 0))
            sent_ms.append(1e3 * time.time())
            frames.publish(frame)
        page.wait_for_timeout(200)
        work_ms = page_time.ms() - before_ms
        delays_ms = [at_ms - sent_ms[number] for number, at_ms in page.evaluate("frames_painted")]
    periods = np.median(delays_ms) * FRAME_RATE_HZ / 1e3
    against = f"{periods:.2f} frame periods; {len(delays_ms) / FRAMES:.0%} are painted"
    return row(f"A frame of {TEXELS} texels", delays_ms, against, work_ms / len(delays_ms))


def row(name, delays_ms, against, work_ms):
    median, slow = np.percentile(delays_ms, [50, 95])
    return name, f"{median:.0f}", f"{slow:.0f}", against, f"{work_ms:.1f}"


def main():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        rows = [*teaching(browser, 25), *teaching(browser, 200), pads(browser)]
    header = ["Until it is painted", "Median (ms)", "95th percentile", "The median is"]
    print(markdown.table([*header, "The page's work (ms)"], rows))


if __name__ == "__main__":
    main()
