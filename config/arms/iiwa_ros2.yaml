# A KUKA iiwa 14 on iiwa_ros2, launched with no namespace and no prefix.
/**:
  ros__parameters:
    trajectory_topic: /iiwa_arm_controller/joint_trajectory
    joint_states_topic: /joint_states
    joints: [joint_a1, joint_a2, joint_a3, joint_a4, joint_a5, joint_a6, joint_a7]
    rocking_joint: joint_a7
    joint_axes: [z, "y", z, -y, z, "y", z]
    hand_down_deg: [0.0, 30.0, 0.0, -90.0, 0.0, 60.0, 0.0]
    # From that stack's iiwa.urdf.xacro.
    position_limits_deg: [170.0, 120.0, 170.0, 120.0, 170.0, 120.0, 175.0]
    speed_limits_deg_s: [85.0, 85.0, 100.0, 75.0, 130.0, 135.0, 135.0]
    # KUKA publishes none, and that stack marks its own as wrong. This is lbr_fri_ros2_stack's.
    acceleration_limits_deg_s2: [570.0, 570.0, 570.0, 570.0, 570.0, 570.0, 570.0]
