"""Finding the files that ship with the package, in a checkout or an install by pip or colcon."""

import os
from pathlib import Path

SHIPPED_MODELS = ("sim", "gazebo", "paper", "paper-gazebo")
_PACKAGE = Path(__file__).absolute().parent


def share_path(relative: str) -> Path:
    """The place of a file under `config/`, `launch/` or `msg/`."""
    roots = [_PACKAGE.parent, *(prefix / "share" / "active_tactile" for prefix in _PACKAGE.parents)]
    return next(root for root in roots if (root / "package.xml").is_file()) / relative


def model_name(name: str | None, method: str = "joint", rig: str = "sim") -> str:
    """The model to run: the one named, or else the shipped one for this method and simulator.

    Saal et al.'s methods need their GPs. `paper` stands for those that were trained on this rig.
    """
    name = name or (rig if method == "joint" else "paper")
    return "paper-gazebo" if (name, rig) == ("paper", "gazebo") else name


def model_path(name_or_path: str | Path) -> Path:
    """The file of one of the SHIPPED_MODELS; anything else is a path."""
    if name_or_path in SHIPPED_MODELS:
        return _PACKAGE / "models" / f"{name_or_path}.npz"
    return user_path(name_or_path)


def user_path(text: str | Path) -> Path:
    """A path as a shell would read it: `~` is a home folder, but `~$cells.csv` is a file's name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111, since pathlib's raises on the latter
