"""What the nodes share that drive a device, or stand in for one."""
