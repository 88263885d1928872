"""The ROS 2 nodes and clients: the only code that imports rclpy."""
