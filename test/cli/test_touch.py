import json

import numpy as np
import pytest

import emulated_hand
from active_tactile.cli.main import main

emulator = emulated_hand.emulator


def test_json_is_a_line_a_frame_with_the_controllers_clock(emulator, capsys):
    emulator.tactile.source = lambda _: np.arange(486, dtype=np.uint16) // 9
    emulator.tactile.set_clock(5_000_000)
    assert main(["touch", "--port", emulator.tactile.port, "--frames", "3", "--json"]) == 0
    frames = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [frame["texels"] for frame in frames] == [[i // 9 for i in range(486)]] * 3
    assert 5_000_000 < frames[0]["stamp_ms"] < frames[1]["stamp_ms"] < 5_100_000
    assert not emulator.tactile.streaming


def test_it_waits_for_a_boot_and_draws_the_pads(emulator, capsys):
    emulator.joints.hold_bottle()
    emulator.tactile.reboot(1.5)
    assert main(["touch", "--port", emulator.tactile.port, "--frames", "5"]) == 0
    shown = capsys.readouterr().out
    assert "thumb" in shown and "██" in shown and "threshold 150" in shown


@pytest.mark.parametrize(
    ("port", "options", "message"),
    [
        ("missing", [], "does not exist"),
        ("joints", [], "swap the two ports"),
        ("tactile", ["--frames", "0"], "--frames"),
        ("tactile", ["--sensitivity", "nan"], "--sensitivity"),
        ("tactile", ["--threshold", "5000"], "--threshold"),
    ],
)
def test_a_mistake_gets_one_line(emulator, tmp_path, capsys, port, options, message):
    assert main(["touch", "--port", str(tmp_path / port), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
