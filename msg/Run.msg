# The state of a goal: sent on every change, and ten times a second by the wall clock while it runs.

std_msgs/Header header
string run_id
bool running
uint32 step              # the shake now wanted, from 0
uint32 attempt           # counts from 0; a dropped shake is repeated
string reason            # why the run failed; empty if it did not
string ending            # why a run that succeeded took no more shakes
string model_hash        # empty when the run only records, with no model or one of another set-up
string setup             # JSON object: the setups of all heartbeats, merged
string container         # as the goal named it; empty for the launch's model
string known             # JSON object: the values that the goal vouched for, and the tare
float64 seconds          # robot time, from the first motion to the end of the last finished shake
float64 seconds_allowed  # 0 means no limit
float64 arm_clock_s      # the newest clock_s in arm_shaker's heartbeat, which shows this is fresh
