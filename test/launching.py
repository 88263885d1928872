"""Starts a launch file's nodes as processes, so that tests exercise the wiring that ships.

Where `ros2` is on PATH, the real launcher does it. Otherwise a strict reader does, which knows only
the part of the XML format that our files use, and refuses the rest.
"""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from active_tactile.nodes.settings.config_files import as_parameter_file
from active_tactile.nodes.settings.launch_settings import resolve
from active_tactile.resources import share_path

ATTRIBUTES = {
    "arg": {"name", "default", "description"},
    "let": {"name", "value"},
    "group": set(),
    "include": {"file"},
    "node": {"pkg", "exec", "namespace", "output", "on_exit"},
    "param": {"from"},
    "remap": {"from", "to"},
}
CONDITIONAL = {"let", "group", "include", "node"}
_TURNS = []
_LONGEST_WAIT_S = 120  # A module may keep its launch for longer than a test may take.


@dataclass(frozen=True)
class NodeCommand:
    name: str
    executable: str
    arguments: list[str]
    parameters: str  # the text of its parameter file


def installed(*parts):
    """A file of the package's install, by colcon or by pip."""
    prefixes = [sys.prefix, *os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
    return next(path for prefix in prefixes if (path := Path(prefix, *parts)).is_file())


def read_launch_file(name, **arguments):
    """The nodes that `ros2 launch active_tactile NAME key:=value …` would start."""
    root = ElementTree.parse(share_path("launch") / name).getroot()
    return list(_walk(root, {key: _as_text(value) for key, value in arguments.items()}))


def _as_text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def _substitute(text, scope):
    def evaluate(match):
        # Substituted values stay one word, as in the real launcher.
        assert "''" not in match[1], "the real launcher does not take '' for an empty string"
        kind, *words = [word.replace("\0", " ") for word in match[1].split()]
        match kind, words:
            case "var", [name]:
                value = scope[name]
            case "find-pkg-share", ["active_tactile"]:
                value = share_path("")
            case "equals", [left, right]:
                value = left == right
            case _:
                raise AssertionError(f"unsupported substitution {match[0]}")
        return _as_text(value).replace(" ", "\0")

    count = 1
    while count:
        text, count = re.subn(r"\$\(([^()]*)\)", evaluate, text)
    return text.replace("\0", " ")


def _check(element):
    allowed = ATTRIBUTES[element.tag] | ({"if", "unless"} if element.tag in CONDITIONAL else set())
    assert set(element.attrib) <= allowed, f"unsupported: <{element.tag}> with {element.attrib}"


def _enabled(element, scope):
    truth = {"true": True, "1": True, "false": False, "0": False}
    wanted = truth[_substitute(element.get("if", "true"), scope).lower()]
    return wanted and not truth[_substitute(element.get("unless", "false"), scope).lower()]


def _walk(parent, scope):
    for element in parent:
        _check(element)
        if not _enabled(element, scope):
            continue
        name = element.get("name")
        match element.tag:
            case "arg":
                assert element.get("description"), f"the argument {name} is undocumented"
                if name not in scope:
                    assert "default" in element.attrib, f"the argument {name} is required"
                    scope[name] = _substitute(element.get("default"), scope)
                choices = [choice.get("value") for choice in element]
                if choices and scope[name] not in choices:
                    raise ValueError(f"{name} must be one of {choices}")
            case "let":
                scope[name] = _substitute(element.get("value"), scope)
            case "group":
                yield from _walk(element, dict(scope))
            case "include":
                for arg in element:
                    assert arg.tag == "arg"
                    scope[arg.get("name")] = _substitute(arg.get("value"), scope)
                file = _substitute(element.get("file"), scope)
                assert Path(file).is_file()
                if Path(file).name == "settings.launch.py":
                    _resolve(scope)
                else:
                    yield from _walk(ElementTree.parse(file).getroot(), scope)
            case "node":
                yield _node(element, scope)
            case _:
                raise AssertionError(f"<{element.tag}> belongs inside <node>")


def _resolve(scope):
    """What settings.launch.py does, which needs the real launcher."""
    settings = resolve(scope.pop("launch_file").removesuffix(".launch.xml"), scope)
    scope |= settings.variables | {"parameters": as_parameter_file(settings.parameters)}


def _node(element, scope):
    node = {key: _substitute(value, scope) for key, value in element.attrib.items()}
    assert (node["pkg"], node["on_exit"]) == ("active_tactile", "shutdown")
    arguments = ["-r", f"__ns:=/{node['namespace'].strip('/')}"]
    for child in element:
        _check(child)
    for remap in element.findall("remap"):
        arguments += ["-r", _substitute(f"{remap.get('from')}:={remap.get('to')}", scope)]
    assert [param.get("from") for param in element.findall("param")] == ["$(var parameters)"]
    return NodeCommand(node["exec"], node["exec"], arguments, scope["parameters"])


class Launch:
    """The running nodes of a launch file. `prefix` goes before each command."""

    def __init__(self, nodes, folder, prefix=()):
        self.nodes = {node.name: node for node in nodes}
        self.processes = {}
        self._folder = Path(folder)
        self._prefix = prefix
        self._log = self._folder / "output.log"
        self._log.touch()

    @property
    def output(self):
        return self._log.read_text()

    def start(self, name):
        """Start one node, or start it again after `kill`."""
        node = self.nodes[name]
        script = installed("lib/active_tactile", node.executable)
        file = self._folder / f"{name}.yaml"
        file.write_text(node.parameters)
        options = ["--ros-args", *node.arguments, "--params-file", file]
        self.run(name, [sys.executable, script, *options])

    def run(self, name, command):
        with self._log.open("a") as log:
            self.processes[name] = subprocess.Popen(
                [*self._prefix, *command], stdout=log, stderr=log, cwd=self._folder, process_group=0
            )

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def memory_kb(self, name, field):
        """A figure of /proc/PID/status, such as VmHWM, the peak of a node's resident memory."""
        status = Path(f"/proc/{self.processes[name].pid}/status").read_text().split()
        return int(status[status.index(f"{field}:") + 1])

    def interrupt(self, timeout_s=20):
        """Press Ctrl-C, and return each process's exit status."""
        running = [process for process in self.processes.values() if process.poll() is None]
        for process in running:
            os.killpg(process.pid, signal.SIGINT)
        deadline = time.monotonic() + timeout_s
        for process in running:
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return {name: process.returncode for name, process in self.processes.items()}


@contextmanager
def _turn():
    """A launch takes over a core, so pytest's workers take turns. One test may have several."""
    run = os.environ.get("PYTEST_XDIST_TESTRUNUID")
    if not run or _TURNS:
        yield
        return
    with Path(tempfile.gettempdir(), f"active_tactile_{run}.lock").open("w") as file:
        deadline = time.monotonic() + _LONGEST_WAIT_S
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        _TURNS.append(file)
        try:
            yield
        finally:
            _TURNS.clear()


@contextmanager
def launched(name, *, separately=False, quiet=False, prefix=(), **arguments):
    """Run a launch file. With `separately`, each node can be killed and restarted by name."""
    with _turn(), tempfile.TemporaryDirectory() as folder:
        launch = Launch(read_launch_file(name, **arguments), folder, prefix)
        try:
            if shutil.which("ros2") and not separately:
                words = [f"{key}:={_as_text(value)}" for key, value in arguments.items()]
                launch.run("ros2", ["ros2", "launch", "active_tactile", name, *words])
            else:
                for node in launch.nodes:
                    launch.start(node)
            yield launch
        finally:
            launch.interrupt()
            if not quiet:
                print(launch.output)
