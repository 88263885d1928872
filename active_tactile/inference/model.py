"""A trained observation model and its file.

The file is an `.npz` archive of float64 arrays, each under its field's dotted name, such as
`channels.gp.inputs`. `header` is JSON, with the names, `calibration` and `metadata`.
`format_version` is 2 if the model lacks GPs, or has `arrays` or any of `_OPTIONAL`; or else 1.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array
from active_tactile.inference.channels import Calibration, Channels
from active_tactile.inference.discriminant import Discriminant
from active_tactile.inference.gp import GaussianProcess
from active_tactile.storage import replacing

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 2 * 1024**3
_NAMES = ("state_names", "action_names", "output_names")
# Entries of the header that version 2 added. Each is left out while it is empty.
_OPTIONAL = ("class_names", "action_column", "logarithmic", "bounds")


@dataclass(frozen=True, eq=False)
class Model:
    """How observations y depend on a hidden state θ and an action x.

    Arrays are in the user's units, or in their log10 for the states and actions in `logarithmic`.
    An application with a likelihood of its own, such as a physical one, keeps it in `metadata` and
    `arrays`, and may leave the GPs out.
    """

    state_names: tuple[str, ...]
    action_names: tuple[str, ...]
    output_names: tuple[str, ...]
    state_range: Array  # (dθ, 2): the lowest and highest in training
    action_range: Array  # (dx, 2)
    candidates: Array  # (k, dx): the actions to choose among when the user names none
    plain: GaussianProcess | None = None  # the paper's model, for `gaussian` and `particle`
    channels: Channels | None = None  # the model for `joint`
    calibration: Calibration = field(default_factory=Calibration)
    metadata: dict[str, Any] = field(default_factory=dict)  # any JSON
    arrays: dict[str, Array] = field(default_factory=dict)  # any finite numbers
    # If the state is a class: their names, and the model of them in place of the GPs.
    class_names: tuple[str, ...] = ()
    discriminant: Discriminant | None = None
    # If an action is a named choice: what it is called. `action_names` are then the choices.
    action_column: str = ""
    logarithmic: tuple[str, ...] = ()
    bounds: dict[str, list[float | None]] = field(default_factory=dict)  # hard, in the user's units

    def __post_init__(self) -> None:
        states, actions, outputs = (len(getattr(self, names)) for names in _NAMES)
        shapes = [
            (self.state_range.shape, (states, 2)),
            (self.action_range.shape, (actions, 2)),
            (self.candidates.shape[1:], (actions,)),
        ]
        if self.plain:
            shapes += [(self.plain.length_scales.shape, (outputs, states + actions))]
        if self.channels:
            shapes += [
                (self.channels.centre.shape, (outputs,)),
                (self.channels.state_warp.shape, (states,)),
                (self.channels.gp.inputs.shape[1:], (states + actions,)),
            ]
        if self.discriminant or self.class_names:
            wanted = (len(self.class_names), len(self.candidates), outputs)
            shapes += [(self.discriminant.weights.shape if self.discriminant else (), wanted)]
        if any(found != wanted for found, wanted in shapes):
            raise ValueError("its arrays do not fit its names")
        if (np.diff(np.vstack([self.state_range, self.action_range])) <= 0).any():
            raise ValueError("a range is empty")

    @cached_property
    def hash(self) -> str:
        """Sixteen hex digits that identify the content, the same before and after saving."""
        digest = hashlib.sha256()
        for name, array in sorted(self._entries().items()):
            digest.update(f"{name}{array.shape}".encode())
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def save(self, path: str | Path) -> None:
        """Write the model to exactly this path, atomically."""
        entries = self._entries()
        with replacing(path) as file:
            np.savez(file, **entries)

    def _entries(self) -> dict[str, Any]:
        header = {names: getattr(self, names) for names in _NAMES}
        header |= {"calibration": asdict(self.calibration), "metadata": self.metadata}
        newer = {name: value for name in _OPTIONAL if (value := getattr(self, name))}
        arrays = _arrays_of(self, "") | {
            f"arrays.{name}": np.array(value, dtype=np.float64, order="C")
            for name, value in self.arrays.items()
        }
        # A model that needs nothing newer stays version 1, and so keeps its hash.
        version = (
            1 if self.plain and self.channels and not (self.arrays or newer) else FORMAT_VERSION
        )
        return {
            "format_version": np.array(version),
            "header": np.array(json.dumps(header | newer, sort_keys=True)),
            **arrays,
        }

    @property
    def gps(self) -> tuple[GaussianProcess, Channels]:
        """`plain` and `channels`, for code that cannot do without them."""
        if self.plain is None or self.channels is None:
            raise InputError(
                "this model holds no GPs, so this method cannot run on it: classes and formulas "
                "take the method `joint`, and a physical model of a liquid takes a Viscometer"
            )
        return self.plain, self.channels


def load_model(path: str | Path) -> Model:
    """Read a model's file. Nothing in the file is executed."""
    remedy = "copy it again, or make one with `active-tactile train`"
    try:
        # NpzFile, not np.load, which would take any other file for a pickle and advise loading it.
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as entries:
            assert entries.zip
            if sum(item.file_size for item in entries.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to over 2 GB, which no model does")
            version = int(entries["format_version"])
            if version > FORMAT_VERSION:
                raise InputError(
                    f"the model {path} has format version {version}, newer than this release "
                    f"reads ({FORMAT_VERSION}): upgrade active_tactile"
                )
            return _model_from(entries)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(
            f"the model {path} does not exist: check the path, or run `active-tactile train`"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, TokenError):
        raise InputError(f"{path} is truncated, damaged or not a model: {remedy}") from None
    except (KeyError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        raise InputError(f"{path} is not a valid model ({error}): {remedy}") from None


def _model_from(entries: Mapping[str, Any]) -> Model:
    def array(name: str) -> Array:
        values = np.asarray(entries[name], dtype=np.float64)
        if not np.isfinite(values).all():
            raise ValueError("it holds numbers that are not finite")
        return values

    def build(kind: Any, prefix: str, **others: Any) -> Any:
        if not any(name.startswith(prefix) for name in entries):
            return None
        names = [item.name for item in fields(kind) if item.name not in others]
        return kind(**{name: array(prefix + name) for name in names}, **others)

    header = json.loads(str(entries["header"]))
    extra = [name for name in entries if name.startswith("arrays.")]
    return build(
        Model,
        "",
        **{names: tuple(header[names]) for names in _NAMES},
        plain=build(GaussianProcess, "plain."),
        channels=build(Channels, "channels.", gp=build(GaussianProcess, "channels.gp.")),
        calibration=Calibration(**header["calibration"]),
        metadata=dict(header["metadata"]),
        class_names=tuple(header.get("class_names", ())),
        discriminant=build(Discriminant, "discriminant."),
        action_column=str(header.get("action_column", "")),
        logarithmic=tuple(header.get("logarithmic", ())),
        bounds=dict(header.get("bounds", {})),
        arrays={name.removeprefix("arrays."): array(name) for name in extra},
    )


def _arrays_of(part: Any, prefix: str) -> dict[str, Array]:
    """The arrays of a dataclass and of those within it, by their dotted names."""
    arrays = {}
    for item in fields(part):
        value = getattr(part, item.name)
        if isinstance(value, np.ndarray):
            arrays[prefix + item.name] = np.ascontiguousarray(value, dtype=np.float64)
        elif is_dataclass(value):
            arrays |= _arrays_of(value, f"{prefix}{item.name}.")
    return arrays
