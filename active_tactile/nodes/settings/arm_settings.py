"""An arm's joints, limits and topics, and the rig's ceiling: the parameters of `config/arms/`."""

from dataclasses import dataclass, replace

from std_msgs.msg import Float64, String

from active_tactile.errors import InputError
from active_tactile.hardware.arm.limits import MAX_DURATION_S, MAX_FREQUENCY_HZ, Arm
from active_tactile.hardware.arm.pose import MAX_SAG_RAD
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.hardware.shaker import Timing
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.nodes.settings.shake_settings import ShakeSettings

_AMPLITUDES = {"unit": "rad", "low": 0.005, "high": 0.2}


@dataclass(frozen=True)
class ArmSettings(ShakeSettings):
    # Here it matters whether it was set, since no shake goes beyond what a user asked for.
    amplitude_rad: float | None = parameter(  # type: ignore[assignment]
        None, "How far the joint usually rocks (0.04). If set, no shake goes further", **_AMPLITUDES
    )
    max_amplitude_rad: float | None = parameter(
        None, "The widest shake that may be chosen (the usual one)", **_AMPLITUDES
    )
    max_frequency_hz: float = parameter(
        Ceiling.frequency_hz, "The fastest shake", unit="Hz", low=0.3, high=MAX_FREQUENCY_HZ
    )
    max_acceleration_rad_s2: float | None = parameter(
        None,
        "Of shakes above 1.1 Hz (what the widest shake has at 1.1 Hz)",
        unit="rad/s²",
        low=0.1,
        high=50,
    )
    max_duration_s: float | None = parameter(
        None, "The longest shake (the usual one)", unit="s", low=1, high=MAX_DURATION_S
    )
    joints: tuple[str, ...] = parameter((), "Every joint of the arm's controller")
    rocking_joint: str = parameter("joint_7", "The joint that rocks the bottle")
    joint_axes: tuple[str, ...] = parameter(
        (), "Each joint's axis with the arm at zero and z up, such as `z` or `-y`, to judge a pose"
    )
    position_limits_deg: tuple[float, ...] = parameter(
        (), "How far each joint may turn from zero, either way", unit="°"
    )
    lower_limits_deg: tuple[float, ...] = parameter(
        (), "Each joint's lowest position, where its range is not symmetric", unit="°"
    )
    upper_limits_deg: tuple[float, ...] = parameter((), "And its highest", unit="°")
    speed_limits_deg_s: tuple[float, ...] = parameter((), "Each joint's top speed", unit="°/s")
    acceleration_limits_deg_s2: tuple[float, ...] = parameter(
        (), "Each joint's top acceleration", unit="°/s²"
    )
    dead_bands_rad: tuple[float, ...] = parameter(
        (0.0,), "Friction over the controller's gain, for each joint or for all", unit="rad"
    )
    controller: str = parameter(
        "trajectory",
        "Whether the controller takes trajectories, or shakes by itself on shake/command",
        choices=("trajectory", "external"),
    )
    free_shakes: bool = parameter(
        False, "An external controller obeys a command's amplitude and timing too"
    )
    trajectory_topic: str = parameter(topics.TRAJECTORY.name, "Where the controller listens")
    joint_states_topic: str = parameter(topics.JOINT_STATES.name, "Where the arm reports")
    speed_scaling_topic: str = parameter("", "Where the driver reports its speed slider, in %")
    description_topic: str = parameter(
        "", "The robot's description, if it may say that the driver runs `open_loop`"
    )
    allow_open_loop: bool = parameter(
        False, "Shake although the joint states are only the command, and show no blocked arm"
    )
    isolated: bool = parameter(False, "Ignore the topics above, so that no real arm is reached")
    joint_timeout_s: float = parameter(
        Timing.joint_timeout_s,
        "Brake after this long with no joint state",
        unit="s",
        low=0.05,
        high=60,
    )
    run_timeout_s: float = parameter(
        Timing.run_timeout_s,
        "Brake after this long with no word of the goal",
        unit="s",
        low=0.2,
        high=60,
    )
    simulated: bool = parameter(
        False, "The arm's time may run at any speed, or stand still, so its silence is no fault"
    )

    @property
    def profile(self) -> ShakeProfile:
        usual_rad = self.amplitude_rad or ShakeProfile.amplitude_rad
        return ShakeProfile(usual_rad, self.duration_s, self.fade_s, self.rest_s)

    @property
    def ceiling(self) -> Ceiling:
        """What the rig's owner allows."""
        usual, fixed = self.profile, self.controller == "external" and not self.free_shakes
        widest_rad = min(filter(None, [self.amplitude_rad, self.max_amplitude_rad]), default=None)
        return Ceiling(
            widest_rad or usual.amplitude_rad,
            self.max_frequency_hz,
            self.max_duration_s or usual.duration_s,
            only=usual if fixed else None,
            fast_acceleration_rad_s2=self.max_acceleration_rad_s2,
            dead_band_rad=self.dead_band_rad,
        )

    @property
    def dead_band_rad(self) -> float:
        """The rocking joint's."""
        bands = self.dead_bands_rad
        if len(bands) not in (1, len(self.joints)) or not all(0 <= b <= MAX_SAG_RAD for b in bands):
            raise InputError(
                f"`dead_bands_rad` needs 0 to {MAX_SAG_RAD} rad, once or for each of the joints"
            )
        return bands[0] if len(bands) == 1 else bands[self.arm.rocking]

    @property
    def timing(self) -> Timing:
        return Timing(self.joint_timeout_s, self.run_timeout_s, self.simulated)

    @property
    def arm(self) -> Arm:
        return Arm(
            self.joints,
            self.rocking_joint,
            self.position_limits_deg,
            self.speed_limits_deg_s,
            self.acceleration_limits_deg_s2,
            self.lower_limits_deg,
            self.upper_limits_deg,
            self.joint_axes,
        )

    @property
    def trajectories(self) -> topics.Topic:
        return self._named(topics.TRAJECTORY, self.trajectory_topic)

    @property
    def joint_states(self) -> topics.Topic:
        return self._named(topics.JOINT_STATES, self.joint_states_topic)

    @property
    def controller_state_topic(self) -> str:
        """Beside the trajectories, where joint_trajectory_controller has it."""
        return "".join(self.trajectories.name.rpartition("/")[:2]) + "controller_state"

    @property
    def speed_scaling(self) -> topics.Topic | None:
        usual = topics.Topic("speed_scaling", Float64, "", topics.NEWEST)
        return self._named(usual, self.speed_scaling_topic) if self.speed_scaling_topic else None

    @property
    def description(self) -> topics.Topic | None:
        usual = topics.Topic("robot_description", String, "", topics.LATCHED)
        return self._named(usual, self.description_topic) if self.description_topic else None

    def _named(self, usual: topics.Topic, name: str) -> topics.Topic:
        return usual if self.isolated else replace(usual, name=name)
