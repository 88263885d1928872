"""Cuts each shake out of the sensor's samples and the joint states, and publishes its features."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, Header

from active_tactile import meters
from active_tactile.errors import InputError
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.windows import BadSample, ShakeCutter, UnusableShake
from active_tactile.hardware.shake import Shake
from active_tactile.msg import Features, Run, ShakeStatus
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sensing.intake import Intake
from active_tactile.nodes.sensing.sensor_input import SensorInput, SensorSettings
from active_tactile.nodes.sensing.sensor_views import SensorViews
from active_tactile.nodes.sensing.taring import Taring
from active_tactile.nodes.settings.models import NO_MODEL, ModelSettings, identity, open_model
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.settings.shake_settings import ShakeSettings
from active_tactile.nodes.support.health import BEAT_S, Health, Watchdog, wall_timer
from active_tactile.nodes.support.process import spin
from active_tactile.probing.sequence import RunSequence
from active_tactile.probing.stored import pipeline_of
from active_tactile.sensors.clocks import ClockOffset
from active_tactile.sensors.sdh import SdhPads
from active_tactile.viscosity.fit.features import RunFeatures

# Before a window ends, so that its last sample does not wait in a batch.
_HURRY_S = 0.15


@dataclass(frozen=True)
class Settings(ShakeSettings, ModelSettings, SensorSettings):
    rocking_joint: str = parameter("joint_7", "The joint that rocks the container")
    joints: tuple[str, ...] = parameter((), "The arm's, which give a tare's pose; empty for all")
    sensor_timeout_s: float = parameter(
        0.5, "A longer silence of the sensor or the arm ends a goal", unit="s", low=0.1, high=3600
    )
    rig: str = parameter("", "What models are checked against, where no other node says it")


class Preprocessor(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("preprocessor", **options)
        settings = declare(self, Settings)
        model = open_model(settings)
        self._joint, self._profile = settings.rocking_joint, settings.profile
        self._launched = pipeline_of(model) if model else None
        self._pipeline, self._run_id = self._launched, ""  # Those of the newest run.
        RunFeatures().extractor()  # Any goal may name a container, whose fit may have to compile.
        self._cutter = ShakeCutter(settings.profile)
        self._take_up(self._run_id)
        self._sequence = RunSequence()
        self._status: ShakeStatus | None = None
        self._clocks = ClockOffset()
        self._joint_states = self._receipted = 0
        self._refusal = ""

        self.health = Health(self, "waiting for the sensor and the joint states")
        self.health.setup = {**asdict(settings.profile), "features": identity(model)["features"]}
        self.health.setup |= {"rig": settings.rig} if settings.rig else {}
        self.health.values = {"frames": 0, "shakes": 0, "state": "no shake seen"}
        self._features = topics.FEATURES.publisher(self)
        self._receipts = topics.RECEIPT.publisher(self)
        self._views = SensorViews(self)
        self._taring = Taring(self, settings.joints)
        topics.RUN.subscribe(self, self._on_run)
        topics.RECORDED_RUN.subscribe(self, self._on_run)
        self._sensor_watch = Watchdog(settings.sensor_timeout_s, self.get_clock())
        self._arm_watch = Watchdog(settings.sensor_timeout_s, self.get_clock())
        self._sensor = SensorInput(self, settings, self._on_frame, self._after_samples)
        self._arm = Intake(self, self._on_joint_state, self._after_samples)
        self._arm.listen(topics.JOINT_STATES)
        topics.STATUS.subscribe(self, self._on_status)
        wall_timer(self, BEAT_S, self._watch_streams)

    def _on_run(self, run: Run) -> None:
        self._taring.running = run.running
        if run.run_id != self._run_id:
            self._pipeline, self._run_id = self._launched, run.run_id
            try:
                if run.container:
                    self._pipeline = pipeline_of(meters.open_container(run.container))
            except InputError as error:
                self.health.warn(f"refused a run's container: {error}")

    def _on_frame(self, stamp_ns: int, channels: NDArray[Any]) -> None:
        sensor = self._sensor.reader.sensor
        if sensor != self._cutter.sensor:
            self._cutter.use(sensor)
        try:
            self._cutter.add_frame(stamp_ns, channels)
        except BadSample as reason:
            self._refusal = reason.reason
            self.health.warn(f"refused a frame: {reason}")
        else:
            if not (self._sensor_watch.heard or isinstance(sensor, SdhPads)):
                self.health.setup = self.health.setup | sensor.setup(len(channels))
            self._refusal = ""
            self._sensor_watch.feed()
            self._taring.add_frame(sensor, stamp_ns, channels)
            self._clocks.add_frame(stamp_ns, self._sensor.arrival_ns)
            self.health.values["frames"] += 1

    def _on_joint_state(self, state: JointState, arrival_ns: int) -> None:
        self._joint_states += 1
        # Other joints, a gripper's for one, often come in messages of their own on this topic.
        pose = dict(zip(state.name, state.position, strict=False))
        if self._joint in pose:
            stamp_ns = topics.to_nanoseconds(state.header.stamp)
            try:
                self._cutter.add_angle(stamp_ns, pose[self._joint])
            except BadSample as reason:
                self.health.warn(f"refused a joint state: {reason}")
            else:
                self._arm_watch.feed()
                self._taring.add_pose(stamp_ns, pose)
                self._clocks.add_angle(stamp_ns, arrival_ns)

    def _after_samples(self) -> None:
        self._poll()
        self._arm.hurry = self._sensor.intake.hurry = self._cutter.ends_within(_HURRY_S)
        self._views.show_newest(self._cutter, self._grasp.grip)
        due = (self._sensor.messages + self._joint_states) // topics.SAMPLES_PER_RECEIPT
        for _ in range(self._receipted, due):
            self._receipts.publish(Empty())
        self._receipted = due

    def _on_status(self, status: ShakeStatus) -> None:
        if status.state != ShakeStatus.STARTED:
            if self._status and topics.shake_id(status) == topics.shake_id(self._status):
                self._finish(self._status, dropped=status.reason)
        elif flaw := _flaw(Shake.of(status, self._profile)) or self._sequence.admit(status):
            self.health.warn(f"refused a shake status: {flaw}")
        else:
            if self._sequence.is_new_run:
                self._grasp = GraspFeatures(None)
            self._status = status
            self.health.values["state"] = f"shake {status.step + 1} under way"
            after_ns = topics.to_nanoseconds(status.header.stamp)
            self._cutter.expect(after_ns, Shake.of(status, self._profile))
            self._poll()

    def _poll(self) -> None:
        if (status := self._status) is None:
            return
        try:
            window = self._cutter.poll()
            if window is None:
                return
            if status.step == 0:  # Not before, since the status may have overtaken its run.
                self._take_up(status.run_id)
            values = self._grasp.extract(window, opening=status.step == 0)
        except UnusableShake as reason:
            self._finish(status, dropped=self.health.explain(reason.reason))
        else:
            header = Header(stamp=topics.to_stamp(window.end_ns))
            measured = {"frequency_hz": window.frequency_hz, "values": values.tolist()}
            self._finish(status, header=header, **measured)
            self._views.show_shake(status, self._grasp)

    def _take_up(self, run_id: str) -> None:
        pipeline = self._pipeline if run_id == self._run_id else self._launched
        self._grasp, self._made_by = (
            GraspFeatures(pipeline),
            pipeline.name if pipeline else NO_MODEL,
        )

    def _finish(self, status: ShakeStatus, **fields: Any) -> None:
        features = Features(**(asdict(Shake.of(status, self._profile)) | fields))
        features.run_id, features.step, features.attempt = topics.shake_id(status)
        features.pipeline = self._made_by
        self._features.publish(features)
        self._status = None
        self.health.values["shakes"] += 1
        self.health.values["state"] = "between shakes"
        if features.dropped:
            self.health.warn(f"dropped shake {features.step + 1}: {features.dropped}")

    def _watch_streams(self) -> None:
        self._sensor.connect()
        self._sensor_watch.tick()
        self._arm_watch.tick()
        # A simulator and a replay send in bursts, so arrival says nothing of their clocks.
        offset = "" if self.get_clock().ros_time_is_active else self._clocks.check()
        if self._sensor_watch.silent:
            what = (
                "tactile frames" if isinstance(self._sensor.reader.sensor, SdhPads) else "samples"
            )
            cause = self._sensor.flaw or self._refusal
            problem = self._silence(
                f"no usable {what}", self._sensor.topic, self._sensor_watch, cause
            )
        elif self._arm_watch.silent:
            topic = self.resolve_topic_name(topics.JOINT_STATES.name)
            problem = self._silence(f"no states of {self._joint}", topic, self._arm_watch)
        else:
            problem = offset
        self.health.problem = problem

    def _silence(self, what: str, topic: str, watch: Watchdog, cause: str = "") -> str:
        if cause:
            return f"{what} on {topic}: {cause}"
        name = f"qos_overrides.{topic}.subscription.reliability"
        if self.has_parameter(name) and topics.is_best_effort(self, topic):
            return (
                f"{what} on {topic}, whose publisher is best-effort: set the parameter "
                f"`{name}` to best_effort"
            )
        waiting = "" if watch.heard else "waiting for the first message: "
        return f"{waiting}{what} on {topic}; check that its driver is running"


def _flaw(shake: Shake) -> str:
    sound = all(0 < value < math.inf for value in asdict(shake).values()) and shake.period_s < 45
    return "" if sound else f"{shake} cannot be cut"


def main() -> None:
    spin(Preprocessor)
