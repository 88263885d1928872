# The question now open. An id of 0 means that none is.

string ANSWERED="answered"
string EXPIRED="expired"
string OVERTAKEN="overtaken"  # by the next step
string WITHDRAWN="withdrawn"  # by undoing, mending or following

uint64 id         # never used twice for one log; a question that outlasts an edit gets a new one
string kind       # a kind of TaskRule; or of habits, "frequency" or "disambiguation"
string after      # the step whose successors it is about; empty for the start, and for a rule
string[] options  # a rule's steps; one step for frequency, two for disambiguation
string adverb     # "never", "sometimes" or "always" for frequency
string text
string[] answers  # what task/answer accepts
string[] labels   # the answers as a person reads them
float64 timeout_s # how long it stays open from when it was sent

string closed_because  # why the question before this message closed; empty if none did
string closed_text     # that question
