"""Estimating a hidden state by choosing actions. Knows nothing of touch or ROS."""

from active_tactile.inference.belief import Belief
from active_tactile.inference.estimator import METHODS, POLICIES, Estimator
from active_tactile.inference.formula.model import FormulaModel
from active_tactile.inference.model import Model, load_model

__all__ = ["METHODS", "POLICIES", "Belief", "Estimator", "FormulaModel", "Model", "load_model"]
