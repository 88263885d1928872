"""Fixtures for the tests of the hand's drivers."""

import time

import pytest

from active_tactile.simulation.hand_emulator import HandEmulator, still_bottle

PATIENCE_S = 30


@pytest.fixture
def emulator(tmp_path):
    """An open hand, with the bottle two steps from its pads."""
    with HandEmulator(tmp_path / "tactile", tmp_path / "joints", still_bottle()) as hand:
        hand.joints.bottle_deg = -38.0
        yield hand


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
