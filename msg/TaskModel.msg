# What has been learned of the task. It is sent only once the change behind it is on disk.

string task
uint64 revision  # grows with every change
string step_id   # the id of the latest step, if it had one
string[] steps

# Square tables, row by row. Rows: the start, then each step. Columns: each step, then "end".
float32[] probabilities
uint32[] counts  # how often each transition was demonstrated

string[] demonstration       # the steps of the demonstration in progress
string[] likeliest_sequence
string next_step             # the likeliest, which may be "end"
float64 next_probability
float64[2] next_interval     # holds the next step's true frequency with a probability of 90%

uint32 demonstrations  # finished ones
uint32 answers
bool surprising  # the latest step was unexpected
bool can_stop    # more teaching is expected to change little
bool can_undo
string remark    # what the latest change did, as a sentence
