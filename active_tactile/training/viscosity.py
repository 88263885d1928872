"""Going: import from `grasps`, `learnt` and `physical`."""

from active_tactile.training.grasps import TrainingSet
from active_tactile.training.learnt import train_learnt_model
from active_tactile.training.physical import train_physical_model

__all__ = ["TrainingSet", "train_learnt_model", "train_physical_model"]
