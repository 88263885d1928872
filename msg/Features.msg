# One shake, reduced to what the model takes.

std_msgs/Header header  # the end of the shake's window
string run_id
uint32 step
uint32 attempt
string dropped          # why the shake is unusable; empty if it is sound
float64 frequency_hz    # as measured from the joint states
string pipeline         # names the feature pipeline that made the values
float64[] values
