"""The driver of the SDH's tactile pads."""

from array import array
from dataclasses import dataclass
from typing import Any

from std_msgs.msg import Header

from active_tactile.hardware.sdh.controller_clock import ControllerClock
from active_tactile.hardware.sdh.pads import COLUMNS, MAX_COUNT, PADS, PITCH_M
from active_tactile.hardware.sdh.port import LinkError
from active_tactile.hardware.sdh.tactile_link import SensorInfo, TactileLink
from active_tactile.hardware.sdh.tactile_protocol import Frame
from active_tactile.msg import TactileFrame, TactileLayout, TactilePad
from active_tactile.nodes.devices.driver import Driver, DriverSettings
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sensing.sensor_views import IMAGE, image_message
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.nodes.support.process import spin

_REPORT_NS = 1_000_000_000
# Plain frames come at a third of the rate, so the same number may be missed.
_PLAIN_SLOWDOWN = 3
LATE = "frames have been coming late, so their stamps are in doubt; try again in a few seconds"


@dataclass(frozen=True)
class Settings(DriverSettings):
    sensitivity: float = parameter(0.5, "The gain of every pad", low=0, high=1)
    threshold: int = parameter(
        150, "What the controller counts as no load", unit="counts", low=0, high=MAX_COUNT
    )
    run_length: bool = parameter(True, "Compress frames; plain ones come at 11 a second at most")
    silence_s: float = parameter(
        0.3, "Report a fault and reconnect after this long with no frame", unit="s", low=0.1, high=5
    )
    frame_id: str = parameter("sdh_palm_link", "The frame named in the headers")
    rig: str = parameter(
        "robot", "What models are checked against; `sim` on an emulator", choices=("robot", "sim")
    )


class SdhTactile(Driver[Settings]):
    """Publishes each frame as soon as it is in, stamped with the time of its scan."""

    def __init__(self, **options: Any) -> None:
        super().__init__("sdh_tactile", Settings, **options)
        settings = self.settings
        self.health.setup = {
            "rig": settings.rig,
            "sensitivity": settings.sensitivity,
            "threshold": settings.threshold,
        }
        self._frames = topics.FRAMES.publisher(self)
        self._layout = topics.LAYOUT.publisher(self)
        self._image = IMAGE.publisher(self)
        self._connections = 0
        self.autostart()

    def serve(self) -> None:
        settings = self.settings
        silence_s = settings.silence_s * (1 if settings.run_length else _PLAIN_SLOWDOWN)
        clock, controller_clock = self.get_clock(), ControllerClock()
        with TactileLink(
            settings.port, sensitivity=settings.sensitivity, threshold=settings.threshold
        ) as link:
            link.start(run_length=settings.run_length)
            self.soon(self._connected, link.info)
            since_ns, frames, damaged = clock.now().nanoseconds, 0, link.damaged
            in_doubt = False
            while not self.stopping.is_set():
                try:
                    arrival = link.read(silence_s)
                except LinkError as error:
                    # At once, since closing waits for an answer that is unlikely to come.
                    self.report_fault(error)
                    raise
                now_ns = clock.now().nanoseconds
                stamp_ns = controller_clock.stamp(arrival.frame.time_ms, now_ns, arrival.transit_s)
                if stamp_ns is None:
                    continue
                if controller_clock.in_doubt != in_doubt:
                    in_doubt = controller_clock.in_doubt
                    self.soon(setattr, self.health, "problem", LATE if in_doubt else "")
                self._publish(arrival.frame, stamp_ns)
                frames += 1
                if (span_ns := abs(now_ns - since_ns)) >= _REPORT_NS:
                    self.soon(self._report, frames * 1e9 / span_ns, link.damaged - damaged)
                    since_ns, frames, damaged = now_ns, 0, link.damaged

    def _publish(self, frame: Frame, stamp_ns: int) -> None:
        header = Header(stamp=topics.to_stamp(stamp_ns), frame_id=self.settings.frame_id)
        texels = array("H", frame.texels.tobytes())
        self._frames.publish(
            TactileFrame(header=header, controller_time_ms=frame.time_ms, texels=texels)
        )
        if self._image.get_subscription_count():
            self._image.publish(image_message(header, frame.texels))

    def _connected(self, info: SensorInfo) -> None:
        pads = [
            TactilePad(
                finger=pad.finger,
                link=pad.link,
                start=pad.start,
                columns=COLUMNS,
                rows=pad.rows,
                pitch_m=PITCH_M,
                exists=pad.exists.ravel().tolist(),
            )
            for pad in PADS
        ]
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.settings.frame_id)
        self._layout.publish(
            TactileLayout(
                header=header,
                pads=pads,
                sensitivity=info.sensitivity,
                threshold=info.threshold or 0,
            )
        )
        self._connections += 1
        self.health.setup |= {"sensitivity": info.sensitivity, "threshold": info.threshold or 0}
        self.health.values |= {
            "serial number": info.serial_number,
            "firmware": info.firmware,
            "connections": self._connections,
        }
        self.health.problem = ""
        self.get_logger().info(f"streaming from {self.settings.port}, firmware {info.firmware}")
        if info.threshold is None:
            self.health.warn(f"firmware {info.firmware} cannot set a threshold, and keeps its own")
        if info.refusals:
            self.health.warn("; ".join(info.refusals))

    def _report(self, rate_hz: float, damaged: int) -> None:
        self.health.values["frames a second"] = round(rate_hz, 1)
        self.health.values["damaged packets"] = (
            self.health.values.get("damaged packets", 0) + damaged
        )
        if damaged:
            self.health.warn(f"damaged packets on {self.settings.port}: check the cable's shield")


def main() -> None:
    spin(SdhTactile)
