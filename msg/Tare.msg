# What the wrist read of the empty hand, and how far the rig is from that now.

float64[3] force_n  # the mean, in the sensor's frame, with its bias
float64 std_n       # the standard error of each
float64 age_s       # by the sensor's stamps
float64 moved_rad   # the largest difference of a joint from its angle then
