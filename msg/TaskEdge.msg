# An arrow between two steps: a prerequisite, a rule of order, or a habit.

string before  # empty for the start
string after   # may be "end" in a habit
float64 probability
uint32 count   # of a habit, how often it was demonstrated; 0 if only an answer speaks for it
