"""`active-tactile teach`: teach a task in the terminal, with no ROS graph."""

import argparse
import json
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from active_tactile.cli import teach_report
from active_tactile.cli.arguments import seed
from active_tactile.cli.table_options import add_demonstration_options, demonstrations_from
from active_tactile.cli.teach_dialogue import Dialogue
from active_tactile.cli.teach_following import Following
from active_tactile.errors import InputError
from active_tactile.resources import user_path
from active_tactile.tasks.belief import PRESETS
from active_tactile.tasks.events import Removed, Renamed
from active_tactile.tasks.export import FORMATS, export, summary
from active_tactile.tasks.imports import MODES
from active_tactile.tasks.learner import ASKING
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.steps import Steps
from active_tactile.tasks.task_file import load_task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK.yaml", help="a task file, or `sandwich`")
    parser.add_argument(
        "--demonstrations", metavar="CSV", type=Path, help="past demonstrations to learn from first"
    )
    parser.add_argument(
        "--log", type=Path, help="where teaching is kept and resumed (default: TASK.log.jsonl)"
    )
    parser.add_argument("--preset", choices=PRESETS, default="default", help="the learner")
    parser.add_argument("--asking", choices=ASKING, default="threshold", help="when it asks")
    parser.add_argument("--seed", type=seed, default=0, help="breaks ties between questions")
    parser.add_argument(
        "--json", action="store_true", help="print what was learned as JSON on leaving"
    )

    using = parser.add_argument_group("instead of teaching").add_mutually_exclusive_group()
    using.add_argument(
        "--follow", action="store_true", help="go through the task, and learn nothing"
    )
    using.add_argument(
        "--export",
        metavar="FILE",
        nargs="+",
        type=user_path,
        help=f"write a .{', .'.join(FORMATS)}",
    )
    using.add_argument("--compare", metavar="LOG", type=Path, help="another lesson of this task")

    repeatable: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument(
        "--want", metavar="STEP", help="with --follow: take the branch that has it", **repeatable
    )

    mending = parser.add_argument_group("mending the lesson first")
    mending.add_argument("--rename", nargs=2, metavar=("OLD", "NEW"), help="a step", **repeatable)
    mending.add_argument("--remove", metavar="STEP", help="from the task and its log", **repeatable)
    mending.add_argument(
        "--table",
        choices=MODES,
        default="auto",
        help="whether --demonstrations adds to the earlier tables or replaces them all "
        "(default: it replaces one that it corrects)",
    )
    add_demonstration_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.want and not arguments.follow:
        raise InputError("--want chooses the branch of a run; add --follow")
    task = load_task(arguments.task)
    console = Console(
        stderr=arguments.json, markup=False, highlight=False, emoji=False, soft_wrap=True
    )
    mends: list[Renamed | Removed] = [Renamed(*names) for names in arguments.rename]
    mends += map(Removed, arguments.remove)
    using = arguments.follow or arguments.export or arguments.compare
    read_only = bool(using) and not (mends or arguments.demonstrations)
    opened = partial(
        Lesson, task, preset=arguments.preset, asking=arguments.asking, seed=arguments.seed
    )
    lesson = opened(arguments.log, mends=mends, read_only=read_only)
    with closing(lesson):
        if arguments.demonstrations:
            past = demonstrations_from(arguments, Steps(lesson.learner.steps))
            console.print(f"Read {past.summary}.")
            console.print(
                lesson.recall(past.orders, arguments.demonstrations.name, arguments.table)
            )
        if arguments.compare:
            with closing(opened(arguments.compare, read_only=True)) as other:
                teach_report.show_comparison(lesson, other, console)
        elif arguments.export:
            _export(lesson, arguments.export, console)
        elif arguments.follow:
            Following(lesson, console, sys.stdin.isatty(), arguments.want).run()
        else:
            Dialogue(lesson, console, sys.stdin.isatty()).run()
        if arguments.json:
            print(json.dumps(summary(lesson.learner, task.name)))


def _export(lesson: Lesson, paths: list[Path], console: Console) -> None:
    for path in paths:
        if path.resolve() == lesson.path:
            raise InputError(f"{path} is the lesson's log; export to another file")
        for written in export(lesson.learner, path, lesson.task.name):
            console.print(f"Wrote {written}")
