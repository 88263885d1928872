"""A taught task as a file for other programs, or as a picture."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from active_tactile.errors import InputError
from active_tactile.resources import user_path
from active_tactile.storage import replacing
from active_tactile.tasks import graph, pddl
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.steps import END

FORMATS = ("png", "svg", "pdf", "dot", "json", "pddl")
_DOT_STYLES = {"once": "solid", "optional": "dashed", "several": "bold", "unseen": "dotted"}


def export(learner: TaskLearner, path: str | Path, task: str = "task") -> list[Path]:
    """Write what was learned, in the format that the file's suffix names, and return the files.

    `NAME.pddl` is the domain, and `NAME-problem.pddl` beside it the problem.
    """
    path = user_path(path)
    if (suffix := path.suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"cannot export to {path}; end its name with .{', .'.join(FORMATS)}")
    if suffix == "pddl":
        paths = [path, path.with_stem(f"{path.stem}-problem")]
        for one, text in zip(paths, pddl.domain_and_problem(learner, task), strict=True):
            with replacing(one) as file:
                file.write(text.encode())
        return paths
    with replacing(path) as file:
        if suffix == "json":
            file.write(json.dumps(summary(learner, task), indent=1, ensure_ascii=False).encode())
        elif suffix == "dot":
            file.write(to_dot(learner, task).encode())
        else:
            from active_tactile.tasks.picture import draw  # matplotlib is slow to import.

            draw(learner, task).savefig(file, format=suffix)
    return [path]


def summary(learner: TaskLearner, task: str) -> dict[str, Any]:
    """Everything that was learned, as plain data."""
    start, *rows = (
        dict(zip((*learner.steps, END), row, strict=True)) for row in learner.table().tolist()
    )
    return {
        "task": task,
        "steps": learner.steps,
        "repeats": learner.repeats(),
        "prerequisites": [
            {key: value for key, value in asdict(edge).items() if key != "count"}
            for edge in graph.prerequisites(learner)
        ],
        "rules": list(map(asdict, learner.rules())),
        "choices": list(map(asdict, learner.choices())),
        "statements": list(map(asdict, learner.statements)),
        "likeliest_sequence": learner.likeliest_sequence(),
        "demonstrations": learner.demonstrations,
        "answers": learner.answers,
        "progress": learner.progress,
        "can_stop": learner.can_stop,
        "start": start,
        "after": dict(zip(learner.steps, rows, strict=True)),
    }


def to_dot(learner: TaskLearner, task: str) -> str:
    """The order and the choices in Graphviz's language."""
    number = {step: index for index, step in enumerate(learner.steps)}
    lines = [f"digraph {_quoted(task)} {{", "  node [shape=box];"]
    choices, notes = learner.choices(), graph.notes(learner)
    for step, kind in learner.repeats().items():
        label = _quoted(f"{step} ({notes[step]})" if notes[step] else step)
        lines.append(f"  s{number[step]} [label={label}, style={_DOT_STYLES[kind]}];")
    for index, choice in enumerate(choices):
        lines.append(f"  c{index} [label={_quoted(graph.title(index, choice))}, shape=diamond];")
        heads = (number[branch[0]] for branch in choice.branches)
        lines += [f"  c{index} -> s{head} [style=dotted, arrowhead=none];" for head in heads]
    for edge in graph.order(learner):
        ends = f"s{number[str(edge.before)]} -> s{number[edge.after]}"
        lines.append(f'  {ends} [label="{min(edge.probability, 0.99):.0%}"];')
    return "\n".join([*lines, "}\n"])


def _quoted(text: str) -> str:
    """Graphviz reads escapes and HTML entities in a label."""
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;"))
