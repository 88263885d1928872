from active_tactile.setups import mismatch

RECORDED = {"rig": "robot", "pose_rad": [0.0, 1.0], "sensitivity": 0.5}


def test_a_pose_set_by_hand_and_a_setting_unknown_to_the_model_are_fine():
    assert mismatch(RECORDED, RECORDED | {"pose_rad": [0.02, 0.99], "threshold": 150}) == ""


def test_each_difference_is_named():
    reason = mismatch(RECORDED, RECORDED | {"pose_rad": [0.0, 1.2], "sensitivity": 0.6})
    assert "pose_rad was [0.0, 1.0] and is now [0.0, 1.2]" in reason
    assert "sensitivity was 0.5 and is now 0.6" in reason


def test_a_simulators_model_is_refused_with_the_way_to_record_one():
    reason = mismatch({"rig": "sim"}, RECORDED)
    assert "rig was sim and is now robot" in reason
    assert "record --rig robot" in reason
