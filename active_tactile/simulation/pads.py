"""The hand's pads: from the load on each fingertip to frames of counts, with the sensor's flaws."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.sdh.pads import COLUMNS, FRAME_RATE_HZ, PADS, TEXELS
from active_tactile.simulation.filters import Filter
from active_tactile.simulation.rubber import PadLaw, Rubber
from active_tactile.simulation.scanner import Scanner

LEVER_M = 0.066
MOMENT_SHARE = 0.3

NEWTONS_PER_COUNT = 0.54e-3
THRESHOLD_COUNTS = 400.0
SATURATION_COUNTS = 3500.0
NOISE_COUNTS = 10.0
POSITION_SPREAD_TEXELS = 1.0
TEXEL_GAIN_SPREAD = 0.1
SHAKE_GAIN_SPREAD = 0.03
MICRO_SLIP_SPREAD = 0.03
INTERVAL_SPREAD_S = 0.0012  # 90% of intervals within 2 ms of the mean

_REST_S = 0.04  # Shorter than any rest, and longer than a shake stays still at its turning points.
_STILL_RAD = 1e-9
_TIPS = [pad for pad in PADS if pad.link == "distal"]
_TIP_TEXELS = np.array([np.arange(TEXELS)[pad.texels] for pad in _TIPS])
_TIP_EXISTS = _TIPS[0].exists.ravel()
_PLACES = np.array(np.divmod(np.arange(_TIP_EXISTS.size), COLUMNS)).T  # (texels, row and column)
_CONTACT = np.array([7.0, 2.5])
_CONTACT_WIDTHS = np.array([[1.0], [1.25], [1.0]]) * [0.9, 0.7]


def pad_loads(moment_nm: NDArray[np.float64], grip_n: float) -> NDArray[np.float64]:
    """(n, 3) in newtons: the moment moves load from one finger to the other, about the thumb."""
    shift = MOMENT_SHARE * moment_nm / LEVER_M
    loads = np.stack([grip_n + shift, np.full_like(shift, 2 * grip_n), grip_n - shift], axis=1)
    return np.maximum(loads, 0)


class ShakeOnsets:
    """Finds where a commanded motion begins after a rest, in steps of `step_s`."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._rest_steps = round(_REST_S / step_s)
        self._last_motion = -self._rest_steps

    def times_s(self, steps: NDArray[np.int64], changes_rad: NDArray[np.float64]) -> list[float]:
        """The onsets among the next steps, given how far the command moves in each."""
        moving = np.r_[self._last_motion, steps[np.abs(changes_rad) > _STILL_RAD]]
        self._last_motion = moving[-1]
        return (moving[1:][np.diff(moving) >= self._rest_steps] * self._step_s).tolist()


class Pads:
    """The pads during one grasp that closes at `start_s`. Stamps are `delay_s` late on average."""

    def __init__(
        self,
        seed: int,
        delay_s: float = 0.02,
        start_s: float = 0.0,
        slip_texels_per_s: float = 0.0,
        law: PadLaw = "dead_band",
        filtered: Filter | None = None,
    ) -> None:
        rng, self._shake_rng, clock_rng, self._noise_rng = (
            np.random.default_rng([seed, 1, stream]) for stream in range(4)
        )
        self._centres = _CONTACT + rng.normal(0, POSITION_SPREAD_TEXELS, (3, 2))
        self._slip = np.array([slip_texels_per_s, 0.0])
        self._texel_gains = rng.lognormal(0, TEXEL_GAIN_SPREAD, _TIP_TEXELS.shape) * _TIP_EXISTS
        self._gains = self._texel_gains
        self._rubber = Rubber(law, start_s, rng)
        self._scanner = Scanner(clock_rng, FRAME_RATE_HZ, INTERVAL_SPREAD_S, delay_s, start_s)
        self._filtered = filtered or Filter(FRAME_RATE_HZ)
        self._first: NDArray[np.float64] | None = None
        self._shake_starts: deque[float] = deque()

    def begin_shake(self, time_s: float) -> None:
        """From then on the pads have another gain, and the bottle sits a little differently."""
        self._shake_starts.append(time_s)

    def sense(
        self, times_s: NDArray[np.float64], loads_n: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[np.uint16]]:
        """Take the next loads, (n, 3) on finger 0, thumb and finger 2; give the frames now due."""
        scans_s, scanned_n, stamps_ns, arrives = self._scanner.scan(times_s, loads_n)
        frames = np.zeros((len(scans_s), TEXELS), dtype=np.uint16)
        if len(scans_s):
            counts = self._counts(scans_s, self._rubber.felt(scans_s, scanned_n))
            # Counts cannot be negative, so a high-pass keeps the first frame's.
            self._first = counts[0] if self._first is None else self._first
            changes = self._filtered((counts - self._first).reshape(len(counts), -1))
            frames[:, _TIP_TEXELS] = (self._first + changes.reshape(counts.shape)).round().clip(0)
        return stamps_ns[arrives], frames[arrives]

    def _counts(
        self, scans_s: NDArray[np.float64], loads_n: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """(n, 3, texels of a fingertip)."""
        slid_s = np.maximum(scans_s, 0) if self._slip.any() else np.zeros(1)
        centres = self._centres + slid_s[:, None, None] * self._slip
        distances = (_PLACES - centres[:, :, None]) / _CONTACT_WIDTHS[:, None]
        areas = 2 * np.pi * _CONTACT_WIDTHS.prod(axis=1, keepdims=True)
        shares = np.exp(-0.5 * (distances**2).sum(axis=-1)) / areas
        raw = loads_n[:, :, None] * (shares / NEWTONS_PER_COUNT)

        done = 0
        while self._shake_starts and self._shake_starts[0] <= scans_s[-1]:
            until = int(np.searchsorted(scans_s, self._shake_starts.popleft()))
            raw[done:until] *= self._gains
            done = until
            self._texel_gains = self._texel_gains * self._shake_rng.lognormal(
                0, MICRO_SLIP_SPREAD, _TIP_TEXELS.shape
            )
            self._gains = self._texel_gains * self._shake_rng.lognormal(0, SHAKE_GAIN_SPREAD)
        raw[done:] *= self._gains

        loaded = raw > THRESHOLD_COUNTS
        level = SATURATION_COUNTS * np.tanh((raw[loaded] - THRESHOLD_COUNTS) / SATURATION_COUNTS)
        counts = np.zeros(raw.shape)
        counts[loaded] = np.maximum(np.round(self._noise_rng.normal(level, NOISE_COUNTS)), 0)
        return counts
