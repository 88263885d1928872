from hypothesis import example, given
from hypothesis import strategies as st

from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.recordings.shakes import RecordedShake, ShakeSorter
from active_tactile.sensors.sdh import SdhPads

STATUSES = st.tuples(st.booleans(), st.sampled_from("abc"), st.integers(0, 2), st.integers(0, 1))


@given(st.lists(STATUSES, max_size=20))
@example([(True, "a", 0, 0), (True, "b", 0, 0), (False, "a", 0, 0)])
def test_statuses_in_any_order_give_each_run_once_and_each_shake_a_reason(statuses):
    sorter = ShakeSorter(ShakeProfile(), SdhPads(), announced=True)
    for started, run_id, step, attempt in statuses:
        if started:
            sorter.start(run_id, RecordedShake(0, Shake(0.5), step, attempt))
        else:
            sorter.drop(run_id, step, attempt, "braked")
    sorter.finish()
    runs = dict.fromkeys(run_id for started, run_id, _, _ in statuses if started)
    assert [grasp.run_id for grasp in sorter.finished] == list(runs)
    for grasp in sorter.finished:
        order = [(shake.step, shake.attempt) for shake in grasp.shakes]
        assert order == sorted(set(order))
        assert all(shake.dropped for shake in grasp.shakes)
