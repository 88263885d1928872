"""The machinery of `run` features: one fit of a physical model across a grasp's shakes."""
