"""Learning the rules of a task from demonstrations and a few questions."""

from active_tactile.tasks.following import Run
from active_tactile.tasks.forecast import Prediction
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.outline import Choice
from active_tactile.tasks.questions import Question
from active_tactile.tasks.rules import Rule, Statement
from active_tactile.tasks.steps import END

__all__ = ["END", "Choice", "Prediction", "Question", "Rule", "Run", "Statement", "TaskLearner"]
