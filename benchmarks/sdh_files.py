"""Peter Kiechle's recordings of a real SDH: github.com/peter-kiechle/tactile-sensors (GPL-3.0)."""

import bz2
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np


@dataclass(frozen=True)
class Recording:
    name: str
    stamps_ms: np.ndarray  # (n,), the recording computer's Unix time
    texels: np.ndarray  # (n, 486)


def read_recordings(folder):
    """Every `.dsa` file under `folder`, oldest first."""
    paths = sorted(Path(folder).rglob("*.dsa"))
    if not paths:
        raise SystemExit(f"no .dsa files under {folder}")
    return sorted(map(_read, paths), key=lambda recording: recording.stamps_ms[0])


def _read(path):
    try:
        frames = list(ElementTree.fromstring(bz2.decompress(path.read_bytes())).iter("frame"))
        stamps_ms = np.array([int(frame.findtext("time_stamp")) for frame in frames])
        texels = np.stack([_expand(frame.findtext("frame_data")) for frame in frames])
    except (OSError, TypeError, ValueError, ElementTree.ParseError) as error:
        raise SystemExit(f"{path} is not a bzip2-compressed .dsa recording: {error}") from None
    return Recording(path.stem, stamps_ms, texels)


def _expand(text):
    """Big-endian floats in hexadecimal, where -n stands for n zeros."""
    values = np.frombuffer(bytes.fromhex(text), ">f4").astype(int)
    return np.repeat(np.maximum(values, 0), np.maximum(-values, 1)).astype(np.uint16)
