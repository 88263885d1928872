# A KUKA iiwa or Med on lbr_fri_ros2_stack, launched as `lbr` with joint_trajectory_controller.
# Its Humble release 2.1.2 names the joints A1 to A7.
/**:
  ros__parameters:
    trajectory_topic: /lbr/joint_trajectory_controller/joint_trajectory
    joint_states_topic: /lbr/joint_states
    description_topic: /lbr/robot_description
    joints: [lbr_A1, lbr_A2, lbr_A3, lbr_A4, lbr_A5, lbr_A6, lbr_A7]
    rocking_joint: lbr_A7
    joint_axes: [z, "y", z, -y, z, "y", z]
    hand_down_deg: [0.0, 30.0, 0.0, -90.0, 0.0, 60.0, 0.0]
    # The lower of the iiwa 7's and the iiwa 14's, from that stack's joint_limits.yaml.
    position_limits_deg: [170.0, 120.0, 170.0, 120.0, 170.0, 120.0, 175.0]
    speed_limits_deg_s: [85.0, 85.0, 100.0, 75.0, 130.0, 135.0, 135.0]
    # KUKA publishes none. This is the 10 rad/s² of that stack's MoveIt configuration.
    acceleration_limits_deg_s2: [570.0, 570.0, 570.0, 570.0, 570.0, 570.0, 570.0]
