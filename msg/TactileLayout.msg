# What the values of a TactileFrame mean, and the settings they were taken with.

std_msgs/Header header
TactilePad[] pads
float32 sensitivity  # 0 to 1
uint16 threshold     # counts
