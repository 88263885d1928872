"""An arm's limits, and the only two trajectories it is ever sent: a shake and a brake.

The brake is one point, the pose at rest. The controller draws the curve to it from its own state,
so braking needs no clock and no measurement, and is as smooth when either has failed. A shake is
allowed only if braking from every moment of it keeps within the limits too.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.hardware.arm.posture import Posture, check_axes
from active_tactile.hardware.arm.trajectory import Array, Spline, Trajectory
from active_tactile.hardware.shake import FREQUENCY_RANGE_HZ, Shake

# KUKA's driver drops its connection at a limit, and may put that limit 1° inside the data sheet's.
POSITION_MARGIN_RAD = np.radians(2)
USABLE_SHARE = 0.9  # of the speed and acceleration limits
POSE_TOLERANCE_RAD = 0.005  # how far from the pose a shake may begin, unless the arm sags
# With 0.5 s to notice a dead node, the arm is at rest within a second.
SHORTEST_BRAKE_S, LONGEST_BRAKE_S = 0.3, 0.35
MAX_DURATION_S = 20.0  # if the sender dies, the shake runs to its end
MAX_FREQUENCY_HZ = 5.0
SLOW_HZ = FREQUENCY_RANGE_HZ[1]  # the paper's fastest shake
MIN_FADE_S = 0.25
MIN_REST_S = 0.25  # an arm may trail its trajectory by this much, and must rest when a goal ends
_LEAD_IN_S = 0.2  # the first point; until then the controller closes any gap to the pose
_STEP_S = 0.05
POINTS_A_CYCLE = 10
# A quintic over a gap d in a time T peaks at a speed of 1.875 d/T, an acceleration of 5.774 d/T².
_CLOSING_A_GAP = np.array([[1], [1.875 / _LEAD_IN_S], [5.774 / _LEAD_IN_S**2]])


class UnsafeMotion(InputError):
    """A motion that the arm must not be sent."""


@dataclass(frozen=True)
class Arm:
    """The joints of one trajectory controller, and their limits.

    Positions are limited either way from zero, or by a lower and an upper limit, or by all three.
    """

    joints: tuple[str, ...]
    rocking_joint: str
    position_limits_deg: tuple[float, ...]
    speed_limits_deg_s: tuple[float, ...]
    acceleration_limits_deg_s2: tuple[float, ...]
    lower_limits_deg: tuple[float, ...] = ()
    upper_limits_deg: tuple[float, ...] = ()
    joint_axes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.joints or len(set(self.joints)) < len(self.joints):
            raise UnsafeMotion("`joints` must name each of the arm's joints once")
        if self.rocking_joint not in self.joints:
            raise UnsafeMotion(
                f"`rocking_joint` is {self.rocking_joint!r}: choose from {', '.join(self.joints)}"
            )
        check_axes(self.joint_axes, len(self.joints))
        least = {"speed_limits_deg_s": 0.0, "acceleration_limits_deg_s2": 0.0}
        if asymmetric := self.lower_limits_deg or self.upper_limits_deg:
            least |= {"lower_limits_deg": -np.inf, "upper_limits_deg": -np.inf}
        if self.position_limits_deg or not asymmetric:
            least = {"position_limits_deg": 0.0} | least
        for name, low in least.items():
            values = getattr(self, name)
            if len(values) != len(self.joints) or not all(low < v < np.inf for v in values):
                raise UnsafeMotion(
                    f"the arm does not move without limits: give `{name}` a "
                    f"{'positive ' * (low == 0)}number for each of its {len(self.joints)} joints, "
                    "in the arm's profile"
                )
        for joint, lower, upper in zip(self.joints, *self.range_rad, strict=True):
            if lower >= upper:
                raise UnsafeMotion(
                    f"{joint} has no room: put `lower_limits_deg` below its other limits"
                )

    @property
    def rocking(self) -> int:
        return self.joints.index(self.rocking_joint)

    @property
    def range_rad(self) -> Array:
        """(2, joints): the lowest and the highest position."""
        either_way = np.array(self.position_limits_deg or np.inf)
        lower = np.maximum(-either_way, self.lower_limits_deg or -np.inf)
        return np.radians([lower, np.minimum(either_way, self.upper_limits_deg or np.inf)])

    @property
    def rate_limits(self) -> Array:
        """(2, joints): speed and acceleration, in radians and seconds."""
        return np.radians([self.speed_limits_deg_s, self.acceleration_limits_deg_s2])

    def posture(self, pose_rad: Array | None) -> Posture | None:
        """None unless the pose and the joints' axes are known."""
        if pose_rad is None or not self.joint_axes:
            return None
        return Posture.of(self.joints, self.joint_axes, self.rocking, pose_rad)

    def headroom(self, gap_rad: ArrayLike = POSE_TOLERANCE_RAD) -> Array:
        """(2, joints): the speed and acceleration left by a start this far from the pose."""
        return USABLE_SHARE * self.rate_limits - _CLOSING_A_GAP[1:] * np.asarray(gap_rad)

    def shake(
        self, pose_rad: Array, shake: Shake, gap_rad: ArrayLike = POSE_TOLERANCE_RAD
    ) -> Trajectory:
        """One shake about the pose and the rest after it; raises UnsafeMotion."""
        self.check(pose_rad, shake, gap_rad)
        times_s, motion = _points(shake)
        states = self._at_rest(pose_rad, len(times_s))
        states[:, :, self.rocking] += motion
        return Trajectory(self.joints, times_s, *states)

    def brake(self, pose_rad: Array, rest_s: float, brake_s: float = 0.0) -> Trajectory:
        """From any moment of a shake back to its pose, and the rest after it."""
        times_s = np.clip(brake_s, SHORTEST_BRAKE_S, LONGEST_BRAKE_S) + np.array([0, rest_s])
        return Trajectory(self.joints, times_s, *self._at_rest(pose_rad, 2))

    def check(self, pose_rad: Array, shake: Shake, gap_rad: ArrayLike = POSE_TOLERANCE_RAD) -> None:
        """Raise UnsafeMotion unless the shake and its brakes fit, begun `gap_rad` off the pose."""
        needed = _CLOSING_A_GAP * np.broadcast_to(gap_rad, len(self.joints))
        needed[:, self.rocking] += peaks(shake)
        lower, upper = self.range_rad
        reached = np.vstack([pose_rad - needed[0], pose_rad + needed[0], needed[1:]])
        allowed = np.vstack(
            [
                lower + POSITION_MARGIN_RAD,
                upper - POSITION_MARGIN_RAD,
                USABLE_SHARE * self.rate_limits,
            ]
        )
        fits = np.vstack([reached[0] >= allowed[0], reached[1:] <= allowed[1:]])  # NaN does not
        for row, joint in np.argwhere(~fits):
            unit = ("°", "°", "°/s", "°/s²")[row]
            raise UnsafeMotion(
                f"a shake at {shake.frequency_hz:g} Hz could take {self.joints[joint]} to "
                f"{np.degrees(reached[row, joint]):.1f}{unit}, and its limit allows "
                f"{np.degrees(allowed[row, joint]):.1f}{unit}: "
                + ("lower `amplitude_rad`" if row > 1 else "move the arm away from that limit")
            )

    def _at_rest(self, pose_rad: Array, points: int) -> Array:
        states = np.zeros((3, points, len(self.joints)))
        states[0] = pose_rad
        return states


def peaks(shake: Shake) -> Array:
    """(3,): the largest angle, speed and acceleration of a shake or of any brake out of it."""
    if flaw := malformation(shake):
        raise UnsafeMotion(flaw)
    return shake.amplitude_rad * _unit_peaks(shake.frequency_hz, shake.duration_s, shake.fade_s)[0]


def own_acceleration(shake: Shake) -> float:
    """The largest acceleration of a shake that runs to its end, fades included."""
    unit = _unit_peaks(shake.frequency_hz, shake.duration_s, shake.fade_s)[1]
    return shake.amplitude_rad * unit


def malformation(shake: Shake) -> str:
    """Why no arm is ever sent this shake, or nothing."""
    if not 0 < shake.frequency_hz <= MAX_FREQUENCY_HZ:
        return (
            f"a shake's frequency must be above 0 and at most {MAX_FREQUENCY_HZ:g} Hz, "
            f"not {shake.frequency_hz:g}"
        )
    if not 2 * MIN_FADE_S <= 2 * shake.fade_s <= shake.duration_s <= MAX_DURATION_S:
        return (
            f"`fade_s` must be at least {MIN_FADE_S:g} and at most half of `duration_s`, "
            f"which must be at most {MAX_DURATION_S:g}"
        )
    if not 0 < shake.amplitude_rad < np.pi:
        return "`amplitude_rad` must be between 0 and π"
    if not MIN_REST_S <= shake.rest_s <= MAX_DURATION_S:
        return (
            f"`rest_s` must be {MIN_REST_S:g} to {MAX_DURATION_S:g}, so that the arm comes to rest"
        )
    return ""


def start_s(shake: Shake) -> float:
    """When the sine begins in its trajectory.

    It begins at once, unless over half a cycle would pass before the first point.
    """
    return _LEAD_IN_S if shake.frequency_hz * _LEAD_IN_S > 0.5 else 0.0


def _points(shake: Shake) -> tuple[Array, Array]:
    """The times of a shake's points, and the rocking joint's (3, points) motion at them."""
    step_s = min(_STEP_S, 1 / (POINTS_A_CYCLE * shake.frequency_hz))
    first_s = _LEAD_IN_S - start_s(shake)
    steps = ceil((shake.duration_s - first_s) / step_s - 1e-9)
    times_s = np.append(np.linspace(first_s, shake.duration_s, steps + 1), shake.period_s)
    motion = shake.motion(times_s)
    motion[:, -2:] = 0  # the controller refuses a trajectory that ends with any speed at all
    return start_s(shake) + times_s, motion


@lru_cache(maxsize=4096)
def _unit_peaks(frequency_hz: float, duration_s: float, fade_s: float) -> tuple[Array, float]:
    times_s, motion = _points(Shake(frequency_hz, 1.0, duration_s, 1.0, fade_s))
    curve = Spline(np.append(0, times_s), np.pad(motion, ((0, 0), (1, 0)))[:, :, None])
    shake = curve(np.arange(0, times_s[-2], (times_s[1] - times_s[0]) / 10))[:, :, 0]
    # A controller that starts from the measured state takes the acceleration as zero.
    starts = np.hstack([shake, shake * [[1], [1], [0]]])
    own = np.abs(curve(np.arange(0, times_s[-2], 0.002))[2]).max()
    return np.abs(_unit_brakes() @ starts).max(axis=(1, 2)), float(own)


@lru_cache(maxsize=1)
def _unit_brakes() -> Array:
    """(3, times, 3): a brake is linear in the angle, speed and acceleration that it starts from."""
    ends = np.stack([np.eye(3), np.zeros((3, 3))], axis=1)
    return np.hstack(
        [
            Spline(np.array([0, brake_s]), ends)(np.linspace(0, brake_s, 25))
            for brake_s in (SHORTEST_BRAKE_S, LONGEST_BRAKE_S)
        ]
    )
