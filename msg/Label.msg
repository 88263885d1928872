# The true viscosity in one run, for recordings. No estimating node listens to it.

std_msgs/Header header
string run_id
float64 viscosity_cst
string liquid  # free text
