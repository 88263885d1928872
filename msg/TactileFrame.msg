# One scan of the hand's six pads. tactile/layout describes each pad.

# Where each pad starts in `texels`. A pad is 6 texels wide and is listed row by row,
# from the end farthest from the palm: index = start + 6 * row + column.
uint16 FINGER_0_PROXIMAL=0
uint16 FINGER_0_DISTAL=84
uint16 THUMB_PROXIMAL=162
uint16 THUMB_DISTAL=246
uint16 FINGER_2_PROXIMAL=324
uint16 FINGER_2_DISTAL=408

std_msgs/Header header
uint32 controller_time_ms  # the tactile controller's own clock
uint16[] texels            # 486 raw counts, 0 to 4095; the 30 that do not exist read 0
