# A step that the teacher has just performed.

string id    # optional; a step that repeats a recent id is ignored, so a sender may retry
string name  # one of the task's steps, or "end" to close the demonstration
