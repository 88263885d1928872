# The camera of a GelSight Mini.
/**:
  ros__parameters:
    sensor: gelsight_mini
    sensor_topic: /gsmini_rawimg_0
