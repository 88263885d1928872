"""Estimating a hidden state by choosing actions. Knows nothing of touch or ROS."""

from active_tactile.inference.belief import Belief
from active_tactile.inference.model import Model, load_model

__all__ = ["Belief", "Model", "load_model"]
