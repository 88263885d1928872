# A rule of the task.

string ORDER="order"        # when both steps are done, the first comes first
string TOGETHER="together"  # both may be done in one run; as a rule in force, they may not
string NEEDS="needs"        # whenever the first is done, the second is too
string ALWAYS="always"      # the step is done every time
string ONCE="once"          # the step is not repeated
string ONE_OF="one_of"      # at least one of the steps is done

string kind
string[] steps
string when  # of one_of: the step that calls for them; empty for every run
string text  # the rule as a sentence
float64 probability
bool told    # the teacher said so; otherwise it was learned from demonstrations
