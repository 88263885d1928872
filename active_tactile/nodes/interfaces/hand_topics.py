"""The topics and the action of the hand's joints."""

from sensor_msgs.msg import JointState

from active_tactile.action import Grasp
from active_tactile.msg import HandState
from active_tactile.nodes.interfaces.topics import EVENTS, LATCHED, Interface, Topic

JOINT_STATES = Topic("hand/joint_states", JointState, "The hand's seven axes, at 10 Hz", EVENTS)
STATE = Topic("hand/state", HandState, "The hand's grip, motors and temperatures", LATCHED)
GRASP = Interface("hand/grasp", Grasp, "Closes the hand until it grips, or opens it")
