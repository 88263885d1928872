# The question now open. An id of 0 means that none is: it was answered, expired or overtaken.

uint64 id         # never used twice for one log
string kind       # "frequency" or "disambiguation"
string after      # the step whose successors it is about; empty for the start
string[] options  # one step for a frequency question, two for a disambiguation
string adverb     # "never", "sometimes" or "always"; empty for a disambiguation
string text
string[] answers  # what task/answer accepts
string[] labels   # the answers as a person reads them
