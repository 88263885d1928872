"""Keeping watch over the hand: its grip, its heat, and one motion at a time."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.sdh.fingers import Fingers, GraspError, GripPlan, Motion, Touch
from active_tactile.hardware.sdh.joint_link import JointLink
from active_tactile.hardware.sdh.joint_protocol import THERMOMETERS
from active_tactile.hardware.sdh.port import LinkError, Refused

_READ_EVERY_S = 0.1
_COOLING_C = 5.0
# The shares of the planned load at which a grip begins and ends. A shake moves load between the
# fingers, so only their sum counts.
_FIRM, _LOST = 0.6, 0.3
_LOST_FOR_S = 0.15
# How long the pads of a hot hand must feel nothing before its motors go off.
_EMPTY_FOR_S = 2.0


@dataclass(frozen=True, eq=False)
class HandReading:
    """What the joint controller last reported."""

    angles_deg: NDArray[np.float64]
    speeds_deg_s: NDArray[np.float64]
    temperatures_c: NDArray[np.float64]
    powered: NDArray[np.bool_]


@dataclass
class Request:
    """A grasp or a release. `outcome` becomes "" on success, or the reason for failure."""

    release: bool
    cancelled: bool = False
    outcome: str | None = None


class Hand:
    """The hand on one connection. Call `tick` often, from one thread.

    All it knows is read from the controller and the pads, so after a restart it finds a held bottle
    by itself. The motors go off only on a release, or when the pads show that the hand is empty.
    """

    def __init__(
        self, link: JointLink, plan: GripPlan, touch: Touch, temperature_limit_c: float
    ) -> None:
        self._link = link
        self._plan = plan
        self._touch = touch
        self._limit_c = temperature_limit_c
        self._fingers = Fingers(link, plan, touch)
        self._running: tuple[Request, Motion] | None = None
        self._firm_s = self._touched_s = time.monotonic()
        self._slipped = self.holding = False
        self._hot = ""  # where and how hot, from the limit until the hand has cooled
        self._fingers.halt()  # an earlier program may have died in velocity mode
        self._read()

    @property
    def moving(self) -> bool:
        """Whether a request is under way."""
        return self._running is not None

    @property
    def problem(self) -> str:
        """Why the arm must not shake now, with the remedy; empty if it may."""
        if self._hot:
            return self._heat()
        if not self._touch.frames:
            return "waiting for sdh_tactile: with no tactile frames, the grip cannot be felt"
        if not self._touch.fresh:
            return "no tactile frames, so the grip cannot be felt: check sdh_tactile and its cable"
        if self.moving:
            return "the fingers are moving: wait until they have finished"
        if self.holding:
            return ""
        if self._slipped:
            return "the grip is slipping: check the bottle, and run `active-tactile hand grasp`"
        return "the hand has no grip: put the bottle in, and run `active-tactile hand grasp`"

    def begin(self, request: Request) -> None:
        """Start a request. Only one may run at a time."""
        self._running = request, self._release() if request.release else self._fingers.grasp()
        self._slipped = self.holding = False

    def tick(self) -> None:
        """Read the hand if that is due, and advance the motion. A LinkError ends the connection."""
        if time.monotonic() - self._read_s >= _READ_EVERY_S:
            self._read()
        if self._running:
            self._advance(*self._running)
        else:
            self._watch()

    def abandon(self, reason: str) -> None:
        """End any motion where it is, with the motors as they are."""
        if self._running:
            request, _ = self._running
            self._running = None
            with suppress(LinkError):
                self._fingers.halt()
            request.outcome = reason

    def _read(self) -> None:
        get = self._link.get
        self._read_s = time.monotonic()
        temperatures_c = get("temp", len(THERMOMETERS))
        self.reading = HandReading(get("pos"), get("vel"), temperatures_c, get("power") > 0)
        hottest_c, place = temperatures_c.max(), THERMOMETERS[temperatures_c.argmax()]
        if hottest_c < self._limit_c - _COOLING_C:
            self._hot = ""
        elif hottest_c >= self._limit_c and not self._hot:
            self._hot = f"{place} reached {hottest_c:.0f} °C"

    def _heat(self) -> str:
        remedy = f"its motors are off, so wait until it is under {self._limit_c - _COOLING_C:g} °C"
        if self.reading.powered.any():
            remedy = (
                "take hold of the bottle and run `active-tactile hand release`, which switches "
                "the motors off"
            )
        return f"the hand is too hot ({self._hot}): {remedy}"

    def _release(self) -> Motion:
        try:
            yield from self._fingers.release()
        except (GraspError, Refused) as error:
            if not self._hot:
                raise
            self._fingers.switch_off()
            raise GraspError(
                "the hand is too hot to open, so its motors are now off: pull the bottle out"
            ) from error

    def _advance(self, request: Request, motion: Motion) -> None:
        if request.cancelled:
            self.abandon("cancelled")
        elif self._hot and not request.release:
            self.abandon(self._heat())
        else:
            try:
                next(motion)
            except (GraspError, Refused) as error:
                self.abandon(str(error))
            except StopIteration:
                self._running = None
                self._read()
                self._watch()
                request.outcome = ""

    def _watch(self) -> None:
        now_s = time.monotonic()
        if not self._touch.fresh or self._touch.touching.any():
            self._touched_s = now_s
        planned = self._plan.grip_counts * self._plan.fingers.sum()
        firm = self._touch.loads.sum() >= planned * (_LOST if self.holding else _FIRM)
        if firm and self.reading.powered.all():
            self._firm_s, self.holding, self._slipped = now_s, True, False
        elif self.holding and now_s - self._firm_s > _LOST_FOR_S:
            self.holding, self._slipped = False, True
        if self._hot and self.reading.powered.any() and now_s - self._touched_s > _EMPTY_FOR_S:
            self._fingers.switch_off()
