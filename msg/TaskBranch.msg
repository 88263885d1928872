# The steps of one way through a choice.

string[] steps
