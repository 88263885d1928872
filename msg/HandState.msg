# The state of the hand's joint controller.

std_msgs/Header header
bool motors_on
bool holding
float32[] temperatures_c  # axes 0 to 6, the FPGA, the circuit board
