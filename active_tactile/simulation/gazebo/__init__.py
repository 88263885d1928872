"""The rig in Gazebo: its world, the server process, and a grasp that drives them."""
