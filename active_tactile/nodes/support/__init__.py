"""The life of a node: its process, its heartbeat, and the leases on motion."""
