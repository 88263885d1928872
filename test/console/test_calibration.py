import os
import sys

import pytest

from active_tactile.cli.operators import PageOperator
from active_tactile.console.calibration import Calibration, record_options
from active_tactile.errors import InputError
from active_tactile.hardware import confirmations
from active_tactile.nodes.support.process import interruptions


def test_the_plan_and_the_refusals_are_the_commands_own():
    forms = [{"viscosity": "1,130", "plan": "yes"}, {"viscosity": "--help; ls", "plan": "yes"}]
    planned, refused = [Calibration(record_options(form), "/", 60) for form in forms]
    for calibration in (planned, refused):
        calibration.wait(60)
    assert {"text": "  130 cSt, 70% full", "warning": False} in planned.view()["lines"]
    (error,) = refused.view()["lines"]
    assert error["warning"] and error["text"].startswith("Liquids: ")
    assert "positive number of cSt" in error["text"] and "--help`" not in error["text"]
    with pytest.raises(InputError, match="no longer open"):
        planned.confirm("an old question")


@pytest.mark.parametrize("form", [{"bag": "/etc/x"}, {"bag": ".."}, {}, {"bag": "a", "fill": "\0"}])
def test_a_page_names_only_a_plain_folder(form):
    with pytest.raises(InputError):
        record_options(form)


@pytest.mark.parametrize("console", ["dies", "hangs"])
def test_a_recording_ends_with_its_console(stack, monkeypatch, console):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb") as pipe, interruptions() as received:
        monkeypatch.setattr(sys, "stdin", stdin)
        operator = PageOperator(stack, received, silence_s=0.1 if console == "hangs" else 3600)
        if console == "dies":
            pipe.close()
        with pytest.raises(KeyboardInterrupt):
            operator.confirm(confirmations.SHAKE)
