# The simulators' force-torque sensor at the wrist. For a sensor of your own, copy this file.
# docs/robot.md says what else it may hold.
/**:
  ros__parameters:
    sensor: wrist
    sensor_topic: wrist/wrench
