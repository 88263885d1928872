"""A task as users write it: a YAML file that lists its steps, and perhaps some rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from active_tactile.errors import InputError
from active_tactile.resources import share_path, user_path
from active_tactile.tables.text import read_text
from active_tactile.tasks.questions import Stated, kind_and_answer, rule_question
from active_tactile.tasks.statements import checked
from active_tactile.tasks.steps import Steps, tidy

MAX_BYTES = 2**20
MAX_RULES = 500
_MAX_DEPTH = 8
_FORM = "write `steps:` and under it a line `- name` or `- name: what you do` for each step"
_RULE_FORM = "write `rules:` and under it lines like `- order: [boil, pour]`"


@dataclass(frozen=True)
class Task:
    """`steps` maps each name to its phrase, if any. `log` is where teaching is kept by default."""

    name: str
    steps: dict[str, str]
    log: Path
    rules: tuple[Stated, ...] = ()


def load_task(name_or_path: str | Path) -> Task:
    """Read a task file, or the shipped task of that name."""
    path = user_path(name_or_path)
    log = path.parent / f"{path.stem}.log.jsonl"
    shipped = {file.stem: file for file in share_path("config/tasks").glob("*.yaml")}
    if not path.is_file():
        if str(name_or_path) not in shipped:
            raise InputError(
                f"there is no task file {path}; give a YAML file or one of: {', '.join(shipped)}"
            )
        path = shipped[str(name_or_path)]
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a task; {_FORM}")
    try:
        name, steps, rules = _read(_compose(read_text(path)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}, character {error.position}: not text; remove it") from None
    return Task(name or path.stem, steps.phrases, log, rules)


def _compose(text: str) -> yaml.Node | None:
    """Nodes keep their lines and stay text, so `no`, `on` and `1` are names like any other."""
    depth = 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise _mistake(event, "nested too deeply")
        return yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        begun = error.context_mark
        within = f" {error.context} from line {begun.line + 1}" if begun else ""
        error.problem = f"broken YAML: {error.problem}{within}; {_FORM}"
        raise


def _read(root: yaml.Node | None) -> tuple[str, Steps, tuple[Stated, ...]]:
    fields: dict[str, yaml.Node] = {}
    if isinstance(root, yaml.SequenceNode):
        fields["steps"] = root
    elif isinstance(root, yaml.MappingNode):
        for key, value in root.value:
            field = _text(key).lower()
            if field not in ("name", "description", "steps", "rules") or field in fields:
                raise _mistake(
                    key, f"unexpected `{field}`; give `name`, `description`, `steps`, `rules` once"
                )
            fields[field] = value
    steps = Steps()
    for name, phrase in _entries(fields.get("steps")):
        try:
            steps.add(_text(name), _text(phrase) if phrase else "")
        except InputError as error:
            raise _mistake(name, str(error)) from None
    if not steps:
        raise _mistake(fields.get("steps", root), f"the task has no steps; {_FORM}")
    rules = _rules(fields["rules"], steps) if "rules" in fields else ()
    return _text(fields["name"]) if "name" in fields else "", steps, rules


def _rules(listed: yaml.Node, steps: Steps) -> tuple[Stated, ...]:
    if isinstance(listed, yaml.ScalarNode) and listed.value:
        raise _mistake(listed, _RULE_FORM)
    rules = []
    for key, value in _entries(listed):
        if value is None:
            raise _mistake(key, f"give one rule a line; {_RULE_FORM}")
        named = value.value if isinstance(value, yaml.SequenceNode) else [value]
        try:
            kind, answer = kind_and_answer(_text(key))
            rules.append((kind, rule_question(kind, map(_text, named), steps).options, answer))
            if len(rules) > MAX_RULES:
                raise InputError(f"a task can state at most {MAX_RULES} rules; state fewer")
        except InputError as error:
            raise _mistake(key, str(error)) from None
    try:
        checked(rules, steps)
    except InputError as error:
        raise _mistake(listed, str(error)) from None
    return tuple(rules)


def _entries(listed: yaml.Node | None) -> Iterator[tuple[yaml.Node, yaml.Node | None]]:
    if isinstance(listed, yaml.MappingNode):
        yield from listed.value
    elif isinstance(listed, yaml.SequenceNode):
        for item in listed.value:
            if isinstance(item, yaml.MappingNode) and len(item.value) == 1:
                yield item.value[0]
            else:
                yield item, None


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _mistake(node, f"expected plain text here; {_FORM}")
    try:
        return tidy(node.value)
    except InputError as error:
        raise _mistake(node, str(error)) from None


def _mistake(node: Any, problem: str) -> yaml.MarkedYAMLError:
    """An error at a node or an event of the parser, or at the top for None."""
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark if node else None)
