import pytest

from active_tactile.recordings.playback import Pace, interleaved
from active_tactile.recordings.writing import Entry


def burst(start_s, seconds=2):
    """A simulator's piece of time: all its joint states, then all its frames."""
    ticks = range(100 * start_s, 100 * (start_s + seconds))
    joints = [Entry("joint_states", tick * 10**7, b"") for tick in ticks]
    return joints + [Entry("tactile/frames", tick * 10**7 + 1, b"") for tick in ticks[::3]]


def test_bursts_are_played_in_the_order_of_their_stamps():
    samples = burst(0) + burst(2)
    assert list(interleaved(iter(samples))) == sorted(samples, key=lambda sample: sample.time_ns)


def test_each_topic_keeps_its_order_when_the_clock_is_set_back():
    samples = burst(50) + burst(10)
    played = list(interleaved(iter(samples)))
    assert sorted(played, key=lambda s: s.topic) == sorted(samples, key=lambda s: s.topic)


@pytest.mark.parametrize(("rate", "seconds"), [(1, 9), (10, 0.9), (0, 0)])
def test_the_pace_follows_the_rate_and_skips_pauses_and_jumps(rate, seconds):
    pace = Pace(rate)
    due_s = [pace.due_s(sample) for sample in burst(50) + burst(52) + burst(900) + burst(5)]
    assert due_s == sorted(due_s)
    assert due_s[-1] == pytest.approx(seconds, rel=0.01)
