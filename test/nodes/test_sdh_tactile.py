from types import SimpleNamespace

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.node import Node

import emulated_hand
from active_tactile.hardware.sdh.pads import EXISTS
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sdh_tactile import IMAGE, SdhTactile
from emulated_hand import PATIENCE_S

PATTERN = (np.arange(486) // 20 * 100 * EXISTS).astype(np.uint16)

emulator = emulated_hand.emulator


@pytest.fixture
def pads(emulator):
    emulator.tactile.source = lambda _: PATTERN
    return emulator.tactile


@pytest.fixture
def heard(stack):
    node = stack.add(lambda **options: Node("listener", **options))
    heard = SimpleNamespace(frames=[], layouts=[], images=[], node=node)
    topics.FRAMES.subscribe(node, heard.frames.append)
    topics.LAYOUT.subscribe(node, heard.layouts.append)
    IMAGE.subscribe(node, heard.images.append)
    return heard


def more_frames(stack, heard, count=5):
    wanted = len(heard.frames) + count
    assert stack.spin_until(lambda: len(heard.frames) >= wanted, PATIENCE_S)


@pytest.mark.parametrize("run_length", [True, False])
def test_it_comes_up_by_itself_and_says_what_its_numbers_mean(pads, stack, heard, run_length):
    stack.add(SdhTactile, port=pads.port, sensitivity=0.25, threshold=90, run_length=run_length)
    assert stack.spin_until(lambda: heard.frames and heard.layouts and heard.images, PATIENCE_S)

    assert np.array_equal(heard.frames[-1].texels, PATTERN) and pads.run_length == run_length
    assert pads.sensitivities == [0.25] * 6 and pads.thresholds == [90] * 6
    layout, image = heard.layouts[-1], heard.images[-1]
    assert (layout.sensitivity, layout.threshold) == (0.25, 90)
    assert [pad.finger for pad in layout.pads[::2]] == ["finger_0", "thumb", "finger_2"]
    assert sum(sum(pad.exists) for pad in layout.pads) == 456
    assert len(image.data) == image.height * image.step and image.encoding == "rgb8"


def test_stamps_follow_the_controllers_clock_through_its_wrap(pads, stack, heard):
    stack.add(SdhTactile, port=pads.port, silence_s=5.0)
    more_frames(stack, heard)
    pads.set_clock(2**32 - 1000)
    assert stack.spin_until(lambda: heard.frames[-1].controller_time_ms > 2**31, PATIENCE_S)
    assert stack.spin_until(lambda: heard.frames[-1].controller_time_ms < 2**31, PATIENCE_S)
    more_frames(stack, heard)

    stamps = np.array([topics.to_nanoseconds(frame.header.stamp) for frame in heard.frames]) / 1e9
    assert np.diff(stamps).min() > 0
    assert np.median(np.diff(stamps)) == pytest.approx(1 / 31.6, abs=0.001)
    assert 0 < heard.node.get_clock().now().nanoseconds / 1e9 - stamps[-1] < 5


@pytest.mark.parametrize(
    ("fault", "mend"),
    [
        (lambda pads: pads.unplug(), lambda pads: pads.plug()),
        (lambda pads: setattr(pads, "silent", True), lambda pads: setattr(pads, "silent", False)),
        (lambda pads: pads.reboot(1000), lambda pads: pads.reboot(0.3)),
    ],
    ids=["adapter pulled", "cable pulled", "power cycled"],
)
def test_it_reports_a_fault_and_recovers_with_no_operator(pads, stack, heard, fault, mend):
    driver = stack.add(SdhTactile, port=pads.port, threshold=90)
    more_frames(stack, heard)
    fault(pads)
    assert stack.spin_until(lambda: "cable" in driver.health.problem, PATIENCE_S)
    mend(pads)
    assert stack.spin_until(lambda: not driver.health.problem, PATIENCE_S)
    more_frames(stack, heard)
    assert pads.thresholds == [90] * 6


def test_damaged_packets_are_counted_and_never_published(pads, stack, heard):
    driver = stack.add(SdhTactile, port=pads.port, silence_s=5.0)
    pads.damaged_share = 0.3
    assert stack.spin_until(lambda: driver.health.values.get("damaged packets"), PATIENCE_S)
    more_frames(stack, heard)
    assert all(np.array_equal(frame.texels, PATTERN) for frame in heard.frames)


def test_without_autostart_it_follows_the_lifecycle(pads, stack, heard):
    driver = stack.add(SdhTactile, port=pads.port, autostart=False)
    manager = heard.node.create_client(ChangeState, "sdh_tactile/change_state")
    assert stack.spin_until(manager.service_is_ready, PATIENCE_S)

    def change(transition):
        reply = manager.call_async(ChangeState.Request(transition=Transition(id=transition)))
        assert stack.spin_until(reply.done, PATIENCE_S) and reply.result().success

    change(Transition.TRANSITION_CONFIGURE)
    assert not stack.spin_until(lambda: pads.streaming, 0.4)
    assert "not active" in driver.health.problem
    change(Transition.TRANSITION_ACTIVATE)
    more_frames(stack, heard)
    change(Transition.TRANSITION_DEACTIVATE)
    assert not pads.streaming and "not active" in driver.health.problem
    change(Transition.TRANSITION_CLEANUP)
    change(Transition.TRANSITION_UNCONFIGURED_SHUTDOWN)


def test_a_dead_thread_takes_the_node_with_it(pads, stack):
    class Broken(SdhTactile):
        def serve(self):
            raise ZeroDivisionError

    stack.add(Broken, port=pads.port)
    with pytest.raises(ZeroDivisionError):
        stack.spin_until(lambda: False, PATIENCE_S)
