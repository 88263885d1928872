"""From tactile frames and joint angles to the few numbers that describe a shake."""
