"""The simulated stack as separate processes, for a long time and on a busy computer."""

import asyncio
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest

from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
from commands import result_of, start, wait_until_ready
from graph_probe import PATIENCE_S
from launching import launched

pytestmark = pytest.mark.load
GOALS, SHAKES, STREAMING_S = 500, 3, 3600
WARM_UP_GOALS = 20


async def keep_page_open(url, closed):
    """Ask for update after update, as the page does, and count them."""
    updates = 0
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}live") as page:
        while not closed:
            await page.send_str("next")
            await page.receive_str(timeout=PATIENCE_S)
            updates += 1
    return updates


def own_memory_kb(launch):
    """Without the libraries' pages, whose eviction would hide a leak."""
    return {
        name: launch.memory_kb(name, "RssAnon") + launch.memory_kb(name, "VmSwap")
        for name in launch.nodes
    }


@pytest.mark.timeout(3 * STREAMING_S)
def test_many_goals_and_an_hour_of_streaming_lose_nothing_and_leak_nothing(namespace):
    options = {"namespace": namespace, "speed": 50, "console": True}
    with (
        launched("sim.launch.xml", separately=True, **options) as launch,
        open_stack(namespace) as stack,
        ThreadPoolExecutor() as background,
    ):
        client = stack.add(GoalClient)
        client.wait_until_ready(stack, PATIENCE_S)
        assert stack.spin_until(lambda: "http://" in launch.output, PATIENCE_S)
        url, closed = re.search(r"http://\S+", launch.output)[0], []
        page = background.submit(asyncio.run, keep_page_open(url, closed))
        end_s = time.monotonic() + STREAMING_S
        try:
            for goal in range(GOALS):
                belief = client.estimate(stack, max_shakes=SHAKES).belief
                assert len(belief.shakes) == SHAKES
                if goal == WARM_UP_GOALS:
                    before = own_memory_kb(launch)
            stack.spin_until(page.done, end_s - time.monotonic())
            after = own_memory_kb(launch)
        finally:
            closed.append(True)
        print(f"{page.result()} updates of the page; kB from {before} to {after}")
    assert all(after[name] <= 1.1 * before[name] for name in before)


def test_ten_times_the_rate_on_busy_cores_gives_the_same_estimate(namespace):
    calm = result_of(start("demo", "--json"))
    spin = [sys.executable, "-c", "for _ in range(10**10): pass"]
    others = [subprocess.Popen(spin) for _ in range(os.cpu_count())]
    try:
        with launched("sim.launch.xml", namespace=namespace, speed=10):
            wait_until_ready(namespace)
            assert result_of(start("estimate", "--json", "--namespace", namespace)) == calm
    finally:
        for process in others:
            process.kill()
            process.wait()
