# The external torque in the last joint of a KUKA arm on lbr_fri_ros2_stack. That stack's wrench
# ignores under 0.5 Nm, which is more than a bottle's slosh.
/**:
  ros__parameters:
    sensor: lbr
    # Before that stack's release 2.4.0, it was /lbr/state.
    sensor_topic: /lbr/lbr_state
    sensor_fields: ["external_torque[6]"]
