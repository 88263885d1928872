"""The numbers of the Gazebo world: an LWR 4, an SDH that pinches a bottle, and the slosh."""

import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from jinja2 import StrictUndefined, Template
from numpy.typing import NDArray

from active_tactile.simulation.hand import REACH_M, wrench_at
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.lying import GRAVITY, section, slosh_mode

# At a longer step the integrator would damp the slosh more than water does: see `Spring.for_step`.
STEP_S = 0.002


@dataclass(frozen=True)
class ArmJoint:
    """One joint of the upright arm, with the lower of the limits that LWR 4 descriptions give."""

    name: str
    height_m: float
    axis: str
    range_deg: float
    speed_deg_s: float
    torque_nm: float
    pose_deg: float


# The pose lays the last joint's axis level, so that turning it tilts the bottle.
ARM = (
    ArmJoint("joint_1", 0.11, "0 0 1", 170, 110, 176, 0),
    ArmJoint("joint_2", 0.3105, "0 1 0", 120, 110, 176, 30),
    ArmJoint("joint_3", 0.5105, "0 0 1", 170, 112.5, 100, 0),
    ArmJoint("joint_4", 0.7105, "0 -1 0", 120, 112.5, 100, -90),
    ArmJoint("joint_5", 0.9105, "0 0 1", 170, 180, 100, 0),
    ArmJoint("joint_6", 1.1005, "0 1 0", 120, 112.5, 30, -30),
    ArmJoint("joint_7", 1.1785, "0 0 1", 170, 112.5, 30, 0),
)
POSE_RAD = {joint.name: math.radians(joint.pose_deg) for joint in ARM}
ROCKING_JOINT = ARM[-1].name

# The hand's frame has z along the fingers, y along the bottle and x down, towards the thumb.
_FINGER_BASES_M = {
    "finger_0": (-0.01905, 0.033),
    "thumb": (0.03811, 0.0),
    "finger_2": (-0.01905, -0.033),
}
PAD_JOINTS = tuple(f"{finger}_normal" for finger in _FINGER_BASES_M)
SHEAR_JOINTS = tuple(f"{finger}_{way}" for way in ("across", "along") for finger in _FINGER_BASES_M)
_PALM_M, _PROXIMAL_M, _DISTAL_M = 0.091, 0.0865, 0.0685
_PAD_RADIUS_M = 0.01
# Without an overlap the first step finds no contact, and the squeezed pads leap into the bottle.
_OVERLAP_M = 1e-6
_FRICTION = 1.0
# The end stops stand for breaking waves, at about the largest moment that shallow water reaches.
_SLOSH_TRAVEL = 0.14  # of the bottle's length
_LARGEST_SLOSHING_SHARE = 0.9  # Only a liquid too thick to move would take more.


@dataclass(frozen=True)
class Spring:
    """A mass on a spring with a damper, in SI units."""

    mass_kg: float
    stiffness: float
    damping: float

    def for_step(self, step_s: float) -> "Spring":
        """The values that make DART behave as this spring.

        DART integrates joint springs implicitly. That adds k·dt to the damping c, and scales both
        forces by m / (m + c·dt + k·dt²).
        """
        scale = 1 / max(1 - self.damping * step_s / self.mass_kg, 1e-3)
        damping = max(self.damping - self.stiffness * step_s, 0.0)
        return Spring(self.mass_kg, scale * self.stiffness, scale * damping)


# As stiff in shear as along the normal, the pads take a third of the bottle's moment as pressure.
# The built-in simulator assumes 0.3.
PAD = Spring(mass_kg=0.05, stiffness=3000.0, damping=12.0)


def slosh_spring(viscosity_cst: float, bottle: Bottle) -> Spring:
    """The sliding mass with the moment, the decay and the resonance of the first slosh mode."""
    decay, resonance_hz = slosh_mode(viscosity_cst, bottle.fill, bottle, bottle.surface_decay_per_s)
    omega, depth_m = 2 * math.pi * resonance_hz, section(bottle.fill, bottle.radius_m).depth_m
    wavenumber = math.pi / bottle.length_m
    share = 8 / math.pi**2 * omega**2 / (GRAVITY * depth_m * wavenumber**2)
    mass_kg = bottle.contents_kg * min(float(share), _LARGEST_SLOSHING_SHARE)
    return Spring(mass_kg, float(mass_kg * omega**2), float(2 * mass_kg * decay))


@dataclass(frozen=True)
class World:
    """One grasp of one bottle, at rest. Each finger presses with `grip_n`."""

    viscosity_cst: float
    bottle: Bottle
    grip_n: float

    def sdf(self, additions: str = "") -> str:
        """The world's description. `additions` is more SDF for it, such as plugins or a camera."""
        slosh = slosh_spring(self.viscosity_cst, self.bottle)
        squeezes_m = (self._resting_loads_n / PAD.stiffness).tolist()
        source = Path(__file__).with_name("world.sdf.jinja").read_text(encoding="utf-8")
        return Template(source, undefined=StrictUndefined).render(
            additions=additions,
            radians=math.radians,
            step_s=STEP_S,
            gravity=GRAVITY,
            friction=_FRICTION,
            arm=ARM,
            fingers=[
                {"name": name, "squeeze_m": squeeze_m, **self._finger(*base)}
                for (name, base), squeeze_m in zip(_FINGER_BASES_M.items(), squeezes_m, strict=True)
            ],
            pad=PAD.for_step(STEP_S),
            pad_radius_m=_PAD_RADIUS_M,
            bottle=self.bottle,
            bottle_pose=_bottle_pose(),
            **self._masses(slosh.mass_kg),
            slosh=slosh.for_step(STEP_S),
            slosh_travel_m=_SLOSH_TRAVEL * self.bottle.length_m,
        )

    def pad_loads(self, positions_m: NDArray[np.float64]) -> NDArray[np.float64]:
        """(n, 3) in newtons, from the positions of PAD_JOINTS: each spring is its own load cell."""
        return np.maximum(self._resting_loads_n - PAD.stiffness * positions_m, 0)

    def wrench(self, positions_m: NDArray[np.float64]) -> NDArray[np.float64]:
        """(n, 6): what the bottle puts on the wrist, from PAD_JOINTS and then SHEAR_JOINTS."""
        normal_m, across_m, along_m = np.hsplit(positions_m, 3)
        pressing_n = self._resting_loads_n - PAD.stiffness * normal_m
        wrench = np.zeros((len(positions_m), 6))
        for pad, (base_x, y) in enumerate(_FINGER_BASES_M.values()):
            side = math.copysign(1, base_x)
            shear_n = PAD.stiffness * np.stack([-side * across_m[:, pad], along_m[:, pad]], axis=1)
            contact_m = np.array([side * self.bottle.radius_m, y, REACH_M])
            wrench += wrench_at(contact_m, np.column_stack([side * pressing_n[:, pad], shear_n]))
        return wrench

    def _masses(self, sloshing_kg: float) -> dict[str, float]:
        """Where the sliding mass and the rest hang, so that they swing as the liquid does."""
        bottle, cut = self.bottle, section(self.bottle.fill, self.bottle.radius_m)
        rigid_kg, lever_m = self._mass_kg - sloshing_kg, float(cut.lever_m)
        below_m = float(-bottle.contents_kg * cut.centroid_m - sloshing_kg * lever_m) / rigid_kg
        whole_kgm2 = bottle.inertia_kgm2 + bottle.frozen_inertia_kgm2
        return {
            "slosh_below_m": lever_m,
            "rigid_kg": rigid_kg,
            "rigid_below_m": below_m,
            "rigid_kgm2": whole_kgm2 - sloshing_kg * lever_m**2 - rigid_kg * below_m**2,
        }

    @property
    def _mass_kg(self) -> float:
        return self.bottle.empty_kg + self.bottle.contents_kg

    @property
    def _resting_loads_n(self) -> NDArray[np.float64]:
        """The thumb is below, so it also carries the weight."""
        return np.array([self.grip_n, 2 * self.grip_n + GRAVITY * self._mass_kg, self.grip_n])

    def _finger(self, base_x: float, y: float) -> dict[str, object]:
        """The poses of a finger that opens, then lies flat on the bottle, which their x faces."""
        tip_x = math.copysign(self.bottle.radius_m + _PAD_RADIUS_M - _OVERLAP_M, base_x)
        opening = math.asin(abs(tip_x - base_x) / _PROXIMAL_M)
        knuckle_z = _PALM_M + _PROXIMAL_M * math.cos(opening)

        def pose(x: float, z: float, roll: float = 0.0, pitch: float = 0.0) -> str:
            return f"{x} {y} {z} {roll} {pitch} {math.pi if base_x > 0 else 0}"

        return {
            "proximal": {
                "length_m": _PROXIMAL_M,
                "knuckle": pose(base_x, _PALM_M, roll=math.pi / 2),
                "middle": pose((base_x + tip_x) / 2, (_PALM_M + knuckle_z) / 2, pitch=-opening),
            },
            "distal": {
                "length_m": _DISTAL_M,
                "knuckle": pose(tip_x, knuckle_z, roll=math.pi / 2),
                "middle": pose(tip_x, knuckle_z + _DISTAL_M / 2),
            },
            "pad": pose(tip_x, REACH_M),
        }


def _bottle_pose() -> str:
    """Where the posed arm holds the bottle. The pose bends the arm in the x-z plane alone."""
    x, z, pitch = 0.0, ARM[0].height_m, 0.0
    heights = [*(joint.height_m for joint in ARM), ARM[-1].height_m + REACH_M]
    for joint, (below, above) in zip(ARM, pairwise(heights), strict=True):
        pitch += int(joint.axis.split()[1]) * POSE_RAD[joint.name]
        x += (above - below) * math.sin(pitch)
        z += (above - below) * math.cos(pitch)
    return f"{x} 0 {z} {-math.pi / 2} 0 0"
