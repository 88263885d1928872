"""The ROS 2 nodes and clients: the only code that imports rclpy."""

import os

# Read before the slow imports, during which the launcher may already die.
PARENT_PID = os.getppid()
