"""Recording a calibration: `active-tactile record` runs as a child, and the page is its operator.

So the plan, the questions and the bag are the terminal's own. The child writes a JSON line for
each thing that it says or asks. It reads `yes` as an answer and an empty line as a sign of life,
and takes silence or the end of its input for Ctrl-C.
"""

import json
import os
import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from active_tactile.errors import InputError

# The command's options, and the form's words for them.
_OPTIONS = {
    "viscosity": "Liquids",
    "fill": "Fills",
    "container": "Container",
    "temperature": "Temperature",
    "minutes": "Minutes",
}
_MOST_LINES = 200


def record_options(form: Mapping[str, Any]) -> list[str]:
    """The command's options from the page's form. The command itself checks their values."""
    texts = {name: str(form.get(name, "")).strip() for name in (*_OPTIONS, "bag")}
    if not all(text.isprintable() for text in texts.values()):
        raise InputError("A field holds a control character; remove it.")
    options = [f"--{name}={texts[name]}" for name in _OPTIONS if texts[name]]
    if form.get("plan"):
        return [*options, "--plan"]
    if not re.fullmatch(r"\w[\w .-]{0,99}", texts["bag"]):
        raise InputError("Name the recording with letters, digits, spaces, dots and dashes.")
    bag = Path.cwd() / texts["bag"]
    if os.path.lexists(bag) and "resume" not in form:
        raise InputError(f"{bag} exists: choose another name, or tick that it was interrupted.")
    return [*options, f"--output={bag}", *["--resume"] * ("resume" in form)]


class Calibration:
    def __init__(self, options: list[str], namespace: str, silence_s: float) -> None:
        command = [sys.executable, "-P", "-m", "active_tactile", "record", "--rig=robot"]
        command += ["--calibration", f"--namespace={namespace}", f"--attended={silence_s}"]
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            [*command, *options], bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
        )
        assert self._child.stdin
        self._input = self._child.stdin
        os.set_blocking(self._input.fileno(), False)
        self._lines: deque[dict[str, Any]] = deque(maxlen=_MOST_LINES)
        self._is_plan, self._has_asked = "--plan" in options, False
        self.stopped_because = ""
        self._question: dict[str, Any] | None = None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def is_running(self) -> bool:
        return self._reader.is_alive()

    @property
    def may_move(self) -> bool:
        """Whether it can move the hand or the arm without a further answer."""
        return self.is_running and not self._question and not self._input.closed

    def keep_alive(self) -> None:
        self._write(b"\n")

    def confirm(self, question_id: object) -> None:
        if self._input.closed or not self._question or self._question["id"] != question_id:
            raise InputError("That question is no longer open.")
        self._question = None
        self._write(b"yes\n")

    def end(self, reason: str) -> None:
        if self.is_running and not self._input.closed:
            self.stopped_because = reason
        self._input.close()

    def wait(self, timeout_s: float) -> None:
        self._reader.join(timeout_s)

    def view(self) -> dict[str, Any]:
        running = self.is_running
        return {
            "id": self._child.pid,
            "running": running,
            "begun": self._has_asked,
            "plan": self._is_plan,
            "stopped_because": self.stopped_because,
            "question": self._question if running and not self._input.closed else None,
            "lines": list(self._lines.copy()),
        }

    def _write(self, line: bytes) -> None:
        with suppress(BrokenPipeError, ValueError):  # It has ended, or was told to.
            self._input.write(line)

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as output:
            for number, raw in enumerate(output):
                text = raw.decode(errors="replace").rstrip()
                said = json.loads(text) if text.startswith('{"') else _plain(text)
                if "action" in said:
                    self._question = said | {"id": f"{self._child.pid}-{number}"}
                    self._has_asked = True
                else:
                    self._lines.append(said)
        if self._child.wait() < 0:
            self._lines.append({"text": "The recording was killed.", "warning": True})


def _plain(text: str) -> dict[str, Any]:
    """The plan, the summary or an error, in which the form's fields stand for the options."""
    error = text.removeprefix("active-tactile: ")
    if error == text:
        return {"text": text, "warning": False}
    error = re.sub(r"^argument | \(see `.*--help`\)$", "", error)
    error = re.sub(r"--(\w+)", lambda it: _OPTIONS.get(it[1], it[0]), error)
    return {"text": error, "warning": True}
