# A node's sign of life, ten times a second by the wall clock.

string node
string problem   # why no goal can run now; empty when the node is ready
string setup     # JSON object: the node's settings that a model depends on
float64 clock_s  # the sender's monotonic clock; a message to it that echoes this shows its age
bool leaving     # the node was asked to end; one that falls silent without saying so has crashed
