"""The hand's wire protocols, and the arm's shakes and limits. Nothing here knows of ROS."""
