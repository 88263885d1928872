# Asks for one shake. It holds only while Run names the same run, step and attempt.

std_msgs/Header header
string run_id
uint32 step
uint32 attempt
float64 frequency_hz
