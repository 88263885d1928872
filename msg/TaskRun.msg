# Following the taught task. While `following`, task/steps goes to the run and teaches nothing.

bool following
uint64 revision  # grows with every change
string step_id   # the id of the latest request or step, if it had one

string[] wanted         # the steps that this run was told to include
string[] done
string[] started        # the steps that someone is doing, which are ready for nobody else
string[] started_by     # who is doing each
string[] ready          # the steps that may come now, the likeliest first
string[] remaining      # empty only when the task may end; at an open choice, the likeliest branch
string[] skipped        # the prerequisites that the latest step skipped; after "end", what is lacking
TaskRule[] broken       # the rules that the latest step, or "end", broke
string next_step        # the likeliest of those ready, or "end"; empty while all wait for a started one
float64 next_probability
float32[] probabilities # of each of task/model's steps, then of "end"
bool finished           # "end" has come; a further step begins a new run
string remark           # what the latest change did, as a sentence
