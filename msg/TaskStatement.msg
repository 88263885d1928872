# The teacher's latest word on one question.

uint32 number     # from 1, as task/edit revises it
string kind       # as in TaskQuestion
string[] options
string text       # the question
string answer
string[] answers  # what it can be changed to; "unknown" withdraws it
string[] labels   # those as a person reads them
bool in_file      # it stands in the task file, and can be changed only there
string conflict   # how a demonstration or another answer contradicts it; empty if none does
