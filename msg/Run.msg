# The state of a goal: sent on every change, and ten times a second by the wall clock while it runs.

std_msgs/Header header
string run_id
bool running
uint32 step        # the shake now wanted; 0 is the opening shake
uint32 attempt     # counts from 0; a dropped shake is repeated
string reason      # why the run ended early; empty if it did not
string model_hash  # empty when the stack runs without a model
string setup       # JSON object: the setups of all heartbeats, merged
