# A Franka FR3 on franka_ros2, with the fr3_arm_controller that its MoveIt launch starts.
# With another hand than Franka's, give that launch `load_gripper:=false`.
/**:
  ros__parameters:
    trajectory_topic: /fr3_arm_controller/joint_trajectory
    # /joint_states is a copy at 30 Hz. Launch with a `namespace:=`, to keep clear of it.
    joint_states_topic: /franka/joint_states
    joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    rocking_joint: fr3_joint7
    joint_axes: [z, "y", z, -y, z, -y, -z]
    hand_down_deg: [0.0, -45.0, 0.0, -135.0, 0.0, 90.0, 45.0]
    # That controller commands efforts. A Panda's joint 7 has 0.28 N·m of friction, which this
    # takes for the last two joints, over their gains of 150 and 50 N·m/rad.
    dead_bands_rad: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0019, 0.0056]
    # From franka_description's joint_limits.yaml, rounded inwards.
    lower_limits_deg: [-157.2, -102.1, -166.1, -174.2, -160.8, 31.2, -172.7]
    upper_limits_deg: [157.2, 102.1, 166.1, -8.7, 160.8, 258.7, 172.7]
    speed_limits_deg_s: [150.0, 150.0, 150.0, 150.0, 301.0, 239.0, 301.0]
    # The 10 rad/s² of libfranka's rate limiter.
    acceleration_limits_deg_s2: [570.0, 570.0, 570.0, 570.0, 570.0, 570.0, 570.0]
