"""The console's node in this process, a stack that a test scripts, and a link that it can stall."""

import asyncio
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from active_tactile.action import EstimateViscosity
from active_tactile.console import pages, server
from active_tactile.msg import Heartbeat, Run, Tare
from active_tactile.nodes.bridges import motion
from active_tactile.nodes.interfaces import task_topics, topics
from active_tactile.nodes.support.health import BEAT_S, wall_timer
from active_tactile.nodes.support.leases import LEASE
from graph_probe import PATIENCE_S

# So long that no busy computer stalls a link. Tests skip ahead, and wait for nothing.
TIMEOUT_S = 60.0


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def spinning(stack):
    done = threading.Event()
    thread = threading.Thread(target=stack.spin_until, args=[done.is_set])
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class ScriptedStack(Node):
    """It beats for `nodes`, repeats `run` while that is running, and runs goals until cancelled."""

    def __init__(self, **options):
        super().__init__("scripted", **options)
        self.nodes = {"action_selector": ("", "{}"), "belief_estimator": ("", "{}")}
        self.run, self.goals, self.leases = Run(), [], []
        sent = (topics.HEARTBEAT, topics.LAST_RUN, topics.BELIEF, topics.INFORMATION)
        sent += (topics.FRAMES, topics.TARED, task_topics.MODEL, task_topics.RUN)
        self._outputs = {one.name: one.publisher(self) for one in sent}
        self.tare, self.tare_refusal = None, ""
        self.create_service(Trigger, topics.TARE.name, self._on_tare)
        self._cancelled = Future()
        LEASE.subscribe(self, self.leases.append)
        self._server = ActionServer(
            self,
            EstimateViscosity,
            topics.ESTIMATE.name,
            self._execute,
            cancel_callback=self._on_cancel,
        )
        wall_timer(self, BEAT_S, self._beat)

    def destroy_node(self):
        self._server.destroy()
        super().destroy_node()

    def send(self, topic, message):
        until(self._outputs[topic.name].get_subscription_count)
        self.publish(topic, message)

    def publish(self, topic, message):
        self._outputs[topic.name].publish(message)

    def end(self, run_id, **fields):
        self.run = Run(run_id=run_id, model_hash="a", **fields)
        self.publish(topics.LAST_RUN, self.run)

    def _beat(self):
        for node, (problem, setup) in self.nodes.copy().items():
            beat = Heartbeat(node=node, problem=problem, setup=setup, clock_s=time.monotonic())
            self.publish(topics.HEARTBEAT, beat)
        if self.tare:
            self.publish(topics.TARED, self.tare)
        if self.run.running and "action_selector" in self.nodes:
            self.publish(topics.LAST_RUN, self.run)

    def _on_tare(self, request, response):
        self.tare = None if self.tare_refusal else Tare(age_s=7.0)
        return Trigger.Response(success=not self.tare_refusal, message=self.tare_refusal)

    async def _execute(self, handle):
        self.goals.append(handle.request)
        self.run = Run(run_id=f"goal {len(self.goals)}", running=True, model_hash="a")
        self._cancelled = Future(executor=self.executor)
        await self._cancelled
        self.end(self.run.run_id, reason="cancelled")
        handle.abort()
        return EstimateViscosity.Result(run_id=self.run.run_id, reason="cancelled")

    def _on_cancel(self, handle):
        self._cancelled.set_result(None)
        return CancelResponse.ACCEPT


class Relay:
    """Passes a port's traffic on, and can hold all of it back as a failing network does."""

    def __init__(self, url):
        self._port, self._loop = urlsplit(url).port, asyncio.new_event_loop()
        self._flowing, self._writers = asyncio.Event(), []
        self._flowing.set()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        listening = asyncio.start_server(self._on, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.url = url.replace(f":{self._port}/", f":{self._server.sockets[0].getsockname()[1]}/")

    def hold(self):
        self._do(self._flowing.clear)

    def release(self):
        self._do(self._flowing.set)

    def cut(self):
        """Break the connections, and lose what was held."""
        self._do(lambda: [writer.transport.abort() for writer in self._writers])
        self.release()

    def close(self):
        self._do(self._server.close)
        self.cut()
        while asyncio.all_tasks(self._loop):
            self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _do(self, action):
        async def act():
            action()

        asyncio.run_coroutine_threadsafe(act(), self._loop).result()

    async def _on(self, reader, writer):
        self._writers.append(writer)
        with suppress(ConnectionError):
            from_console, to_console = await asyncio.open_connection("127.0.0.1", self._port)
            self._writers.append(to_console)
            await asyncio.gather(self._pipe(reader, to_console), self._pipe(from_console, writer))

    async def _pipe(self, reader, writer):
        while (data := await reader.read(65536)) and await self._flowing.wait():
            if not writer.is_closing():
                writer.write(data)
        writer.close()


class Skipping:
    """The console's clock, which a test can put forward."""

    def __init__(self, monkeypatch):
        self._skipped_s = 0.0
        for module in (pages, server, motion):
            monkeypatch.setattr(module, "time", self)

    def monotonic(self):
        return time.monotonic() + self._skipped_s

    def skip(self, seconds):
        self._skipped_s += seconds

    def until_caught_up(self, page):
        """Until the page has a beat from after the skip."""
        heard = partial(page.evaluate, "import('./link.js').then((link) => link.state.clock)")
        now_s = self.monotonic()
        until(lambda: heard() > now_s)
