# What has been learned of the task. It is sent only once the change behind it is on disk.

string task
string log       # the file that teaching is kept in
uint64 revision  # grows with every change
string step_id   # the id of the latest step, if it had one
string edit_id   # the id of the latest step or other edit, if it had one
string[] steps
string[] repeats # of each step: "once", "optional", "several", or as yet "unseen"

TaskEdge[] prerequisites  # the likely direct ones; they form no cycle
TaskEdge[] order          # the direct rules of order, those of optional steps too: the arrows to draw
TaskEdge[] habits         # the transitions that were shown, or that answers made likely
TaskChoice[] choices
TaskRule[] rules            # the other rules in force, without those that follow from the rest
TaskStatement[] statements  # the answers and stated rules that stand

# The chain of habits as square tables, row by row. Rows: the start, then each step. Columns: each
# step, then "end".
float32[] probabilities
uint32[] counts  # how often each transition was demonstrated

string[] demonstration       # the steps of the demonstration in progress
bool resumed                 # it was begun before the node started, and no step has come since
TaskDemonstration[] recent   # the last 20 that were finished
string[] likeliest_sequence
string next_step             # the likeliest given all that is done, which may be "end"
float64 next_probability
float64[2] next_interval     # holds the next step's true frequency with a probability of 90%

uint32 demonstrations  # finished ones
uint32 answers
bool surprising   # the latest step was unexpected
float64 progress  # towards enough, from 0 to 1
string advice     # what is still lacking, as a sentence
bool can_stop     # every step was shown, and no rule rests on little evidence and no answer
bool can_undo
string remark     # what the latest change did, as a sentence
