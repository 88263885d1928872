"""The teaching graph's topics and services."""

from std_msgs.msg import String

from active_tactile import msg, srv
from active_tactile.nodes.interfaces.topics import EVENTS, LATCHED, LATCHED_ALL, Interface, Topic

STEPS = Topic("task/steps", msg.TaskStep, "The steps that are performed", EVENTS)
QUESTION = Topic("task/question", msg.TaskQuestion, "The open question, or none", LATCHED)
MODEL = Topic("task/model", msg.TaskModel, "What has been learned", LATCHED)
RUN = Topic("task/run", msg.TaskRun, "What may come now, while the task is followed", LATCHED)
LESSON = Topic(
    "task/lesson", String, "When the lesson began, so that a later one leaves", LATCHED_ALL
)
ANSWER = Interface("task/answer", srv.TaskAnswer, "Answers the open question")
EDIT = Interface("task/edit", srv.TaskEdit, "Shows a step with a receipt, states a rule, or mends")
FOLLOW = Interface("task/follow", srv.TaskFollow, "Runs the taught task without changing it")
