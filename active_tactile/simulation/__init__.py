"""Stand-ins for the hardware: the liquid, the pads, the arm and the devices."""
