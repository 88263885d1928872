# The arm of both simulators: an LWR 4+, with the lower of its two published speeds for each joint.
/**:
  ros__parameters:
    joints: [joint_1, joint_2, joint_3, joint_4, joint_5, joint_6, joint_7]
    rocking_joint: joint_7
    position_limits_deg: [170.0, 120.0, 170.0, 120.0, 170.0, 120.0, 170.0]
    speed_limits_deg_s: [110.0, 110.0, 112.5, 112.5, 180.0, 112.5, 112.5]
    acceleration_limits_deg_s2: [570.0, 570.0, 570.0, 570.0, 570.0, 570.0, 570.0]
    simulated: true
    # As far as the simulated liquid was checked against an independent solver.
    max_amplitude_rad: 0.08
    max_frequency_hz: 5.0
    max_acceleration_rad_s2: 10.0
    max_duration_s: 10.0
    # Nothing can be harmed, and a busy computer should not end a goal.
    joint_timeout_s: 5.0
    run_timeout_s: 5.0
