# What a shake at each candidate frequency is expected to tell.

std_msgs/Header header
string run_id
uint32 step
float64[] frequencies_hz
float64[] information_nats
