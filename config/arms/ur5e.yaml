# A Universal Robots UR5e on ur_robot_driver for Jazzy, launched with no namespace and no prefix.
/**:
  ros__parameters:
    trajectory_topic: /scaled_joint_trajectory_controller/joint_trajectory
    joint_states_topic: /joint_states
    speed_scaling_topic: /speed_scaling_state_broadcaster/speed_scaling
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint,
             wrist_1_joint, wrist_2_joint, wrist_3_joint]
    rocking_joint: wrist_3_joint
    joint_axes: [z, "y", "y", "y", -z, "y"]
    hand_down_deg: [0.0, -90.0, 90.0, -90.0, -90.0, 0.0]
    # From ur_description's joint_limits.yaml.
    position_limits_deg: [360.0, 360.0, 180.0, 360.0, 360.0, 360.0]
    speed_limits_deg_s: [180.0, 180.0, 180.0, 180.0, 180.0, 180.0]
    # Universal Robots publishes none. This is the 5 rad/s² of ur_moveit_config.
    acceleration_limits_deg_s2: [286.0, 286.0, 286.0, 286.0, 286.0, 286.0]
