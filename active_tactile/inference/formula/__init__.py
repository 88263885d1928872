"""A user's formula in the place of a trained model."""
