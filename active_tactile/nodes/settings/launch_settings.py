"""What a launch gives each of its nodes, worked out and checked before any of them starts.

Each of these overrides those before it: a parameter's default, a launch argument's default, the
shipped file of the rig, the arm's profile, the sensor's, the user's `config`, the launch arguments
that were given, and what keeps a simulation or a dry run away from real hardware. ROS cannot be
left to do this, since it merges files by their headings, and not in their order.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from active_tactile.errors import InputError
from active_tactile.nodes.clients.stack import absolute_namespace
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.settings.config_files import Value, in_order, profile_path, values_for
from active_tactile.nodes.settings.parameters import Rule
from active_tactile.nodes.settings.unknown_parameters import (
    known_parameters,
    meant_by,
    parameters_of,
    refuse_strays,
    settings_of,
)
from active_tactile.resources import model_name, share_path, user_path
from active_tactile.tables.parameter_file import Setting, read_settings

# Any other argument sets the parameter of its own name, in each node that has it.
_RENAMED = {
    "viscosity": ("/**", "viscosity_cst"),
    "grip": ("/**", "grip_n"),
    "record": ("/**/recorder", "bag"),
    "tactile_port": ("/**/sdh_tactile", "port"),
    "hand_port": ("/**/sdh_hand", "port"),
}
_SWITCHES = ("console", "dry_run")
_NO_PARAMETERS = ("arm", "sensor", "config", "namespace", "part", *_SWITCHES)
_LAUNCHERS_OWN = ("launch-prefix", "sigterm_timeout", "sigkill_timeout", "emulate_tty", "ros_")
_HAND_NODES = ("sdh_tactile", "sdh_hand")
_SDH = "sdh"
_SIMULATORS = ("sim", "gazebo")
# A launch file that includes ours has arguments of its own, which may be somewhat like ours.
_LIKENESS_IF_INCLUDED = 0.9


@dataclass(frozen=True)
class LaunchSettings:
    """Each node's `parameters`, the launch file's `variables`, and what is `left` for others."""

    parameters: dict[str, dict[str, Value]]
    variables: dict[str, str]
    left: list[Setting]


def resolve(launch: str, given: Mapping[str, str], included: bool = False) -> LaunchSettings:
    """The settings of `ros2 launch active_tactile LAUNCH.launch.xml`, with these arguments."""
    root = ElementTree.parse(share_path(f"launch/{launch}.launch.xml")).getroot()
    defaults = {arg.get("name", ""): arg.get("default", "") for arg in root.findall("arg")}
    pushed = given.get("ros_namespace", "")
    _refuse_unknown(launch, given.keys() - defaults.keys(), defaults, included)
    given = {name: text for name, text in given.items() if name in defaults and text}
    dry_run = _is_on("dry_run", given.get("dry_run", "false"))
    if dry_run:
        defaults |= {"model": "sim", "namespace": "dry_run"}
    arguments = defaults | given
    own_namespace = arguments["namespace"]
    namespace = absolute_namespace(
        own_namespace if own_namespace.startswith("/") else f"{pushed}/{own_namespace}"
    )

    settings, left = list(_of_arguments(defaults, "the default of {}")), []
    for file, is_shipped in _files(launch, arguments):
        in_file = read_settings(file)
        left += [] if is_shipped else refuse_strays(in_file, namespace)
        settings += map(_spare_the_hand, in_order(in_file))
    settings += _of_arguments(given, "{}:=")
    settings += _shipped_model(launch, namespace, settings)

    nodes = [node for node in _nodes(root) if dry_run or node != "robot_emulator"]
    has_hand = launch == "robot" and _value("preprocessor", "sensor", namespace, settings) == _SDH
    nodes = [node for node in nodes if has_hand or node not in _HAND_NODES]
    if not included:  # There, an argument may be the including file's own.
        _refuse_unused(given, nodes, namespace)
    recorded = "recorder" in nodes and bool(_value("recorder", "bag", namespace, settings))
    settings += _imposed(launch, recorded)
    if dry_run:
        settings += _emulated(namespace, has_hand)
    if launch == "robot" and not has_hand:
        required = _value("action_selector", "required_nodes", namespace, settings)
        kept = tuple(node for node in required if node not in _HAND_NODES)
        settings.append(Setting("/**", "required_nodes", kept, "a rig with no SDH"))

    # Only this launch's own, since a file that includes it may share its variables with others.
    switches = {name: _is_on(name, arguments[name]) for name in _SWITCHES if name in arguments}
    switches |= {"has_hand": has_hand, "recorded": recorded}
    variables = {name: str(on).lower() for name, on in switches.items()}
    variables["namespace"] = own_namespace
    parameters = {node: values_for(node, namespace, settings) for node in nodes}
    return LaunchSettings(parameters, variables, left)


def _nodes(root: ElementTree.Element) -> Iterator[str]:
    for include in root.iter("include"):
        if (file := Path(include.get("file", ""))).suffix == ".xml":
            yield from _nodes(ElementTree.parse(share_path("launch/include") / file.name).getroot())
    yield from (node.get("exec", "") for node in root.iter("node"))


def _files(launch: str, arguments: Mapping[str, str]) -> Iterator[tuple[Path, bool]]:
    if (rig_file := share_path(f"config/{launch}.yaml")).is_file():
        yield rig_file, True
    if launch == "robot" and arguments["arm"] == "sim":
        raise InputError("the arm `sim` is the simulators' own; for a rehearsal give dry_run:=true")
    profiles = {"arm": "sim"} if launch in _SIMULATORS else {}
    for kind in ("arm", "sensor"):
        name = arguments.get(kind, profiles.get(kind))
        if name and (kind, name) != ("sensor", _SDH):  # The parameters' defaults describe it.
            path = profile_path(kind, name)
            yield path, path.parent == share_path(f"config/{kind}s")
    if arguments.get("config"):
        yield user_path(arguments["config"]), False


def _shipped_model(launch: str, namespace: str, settings: list[Setting]) -> list[Setting]:
    """The paper's methods take the paper's model unless one is named, and `paper` is the rig's."""
    models = [one for one in settings if one.name == "model"]
    if not models:
        return []
    model, method = (
        _value("belief_estimator", name, namespace, settings) for name in ("model", "method")
    )
    by_default = len(models) == 1 and model in _SIMULATORS
    name = model_name(
        "" if by_default else model, method, "gazebo" if launch == "gazebo" else "sim"
    )
    return [] if name == model else [Setting("/**", "model", name, f"the method {method}")]


def _spare_the_hand(setting: Setting) -> Setting:
    """The hand's two drivers cannot share a port, so one for every node is the console's."""
    for_all = setting.name == "port" and not setting.node
    return replace(setting, heading=f"{setting.heading}/console") if for_all else setting


def _of_arguments(arguments: Mapping[str, str], place: str) -> Iterator[Setting]:
    for name, text in arguments.items():
        if text and name not in _NO_PARAMETERS:
            heading, parameter = _RENAMED.get(name, ("/**", name))
            yield Setting(heading, parameter, text, place.format(name))


def _imposed(launch: str, recorded: bool) -> Iterator[Setting]:
    """What no file may change."""
    place = f"{launch}.launch.xml"
    yield Setting("/**", "recorded", str(recorded), place)
    if launch in _SIMULATORS:
        yield Setting("/**", "isolated", "true", place)
    if launch == "replay":
        yield Setting("/**/belief_estimator", "use_sim_time", "true", place)
        # The player reads the bag's sensor, and sends it on in one form.
        for name, value in {"use_sim_time": "true", "sensor": _SDH, "sensor_topic": ""}.items():
            yield Setting("/**/preprocessor", name, value, place)


def _emulated(namespace: str, has_hand: bool) -> Iterator[Setting]:
    """What points a dry run at the emulators. Their wrist stands in for any sensor but the SDH."""
    ports = f"/tmp/active_tactile_{namespace.strip('/')}"
    setting = partial(Setting, place="dry_run:=")
    yield setting("/**", "isolated", "true")
    # The liquid is the simulator's, so nothing recorded in a dry run passes for the robot's.
    yield setting("/**", "rig", "sim")
    yield setting("/**", "sensor_topic", "" if has_hand else topics.WRENCH.name)
    yield setting("/**", "sensor_fields", ())
    yield setting("/**/robot_emulator", "ports", ports)
    yield setting("/**/sdh_tactile", "port", f"{ports}/tactile")
    yield setting("/**/sdh_hand", "port", f"{ports}/hand")


def _value(node: str, name: str, namespace: str, settings: list[Setting]) -> Any:
    found = values_for(node, namespace, (one for one in settings if one.name == name))
    return found[name].value if found else getattr(settings_of(node), name)


def _is_on(name: str, text: str) -> bool:
    try:
        return Rule(name).parse(bool, text)
    except ValueError:
        raise InputError(f"{name}:= must be true or false, not {text!r}") from None


def _refuse_unknown(launch: str, names: set[str], known: Collection[str], included: bool) -> None:
    for name in sorted(name for name in names if not name.startswith(_LAUNCHERS_OWN)):
        if included and not get_close_matches(name.lower(), known, 1, _LIKENESS_IF_INCLUDED):
            continue
        remedy = f"the nearest is `{meant_by(name, known) or meant_by(name, known, 0)}`"
        if name in known_parameters() and not meant_by(name, known):
            remedy = "it is a parameter: put it in a file, and give that as `config:=FILE`"
        raise InputError(f"{launch}.launch.xml has no argument `{name}`; {remedy}")


def _refuse_unused(given: Mapping[str, str], nodes: list[str], namespace: str) -> None:
    for setting in _of_arguments(given, "{}:="):
        reached = (node for node in nodes if setting.reaches(namespace, node))
        if not any(setting.name in parameters_of(node) for node in reached):
            needs = "the SDH as its sensor" if setting.node in _HAND_NODES else "dry_run:=true"
            raise InputError(
                f"{setting.place} would have no effect: it needs a launch with {needs}"
            )
