# Branches of which a run takes at most one. A branch may hold a further choice, which is listed later.

TaskBranch[] branches
bool required  # a run that comes here must take one
