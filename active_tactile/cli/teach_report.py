"""What `teach` prints of one lesson, and of two side by side."""

from collections import defaultdict
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from active_tactile.tasks import TaskLearner, graph, remarks
from active_tactile.tasks.comparison import compare
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.remarks import percent
from active_tactile.wording import counted

_HOW_OFTEN = {"several": "several times", "unseen": "not shown yet"}
_MOST_HABITS = 10


def taught(learner: TaskLearner) -> str:
    demonstrations = counted(learner.demonstrations, "demonstration")
    return f"{demonstrations} and {counted(learner.answers, 'answer')}"


def progress(learner: TaskLearner) -> str:
    if learner.can_stop:
        return remarks.advice(learner)
    return f"{min(learner.progress, 0.99):.0%} of enough. {remarks.advice(learner)}"


def show(learner: TaskLearner, console: Console) -> None:
    needs, follows = defaultdict(list), defaultdict(list)
    for edge in graph.order(learner):
        needs[edge.after].append(f"{edge.before} {percent(edge.probability)}")
    for edge in graph.habits(learner):
        if edge.probability >= 0.05:
            follows[edge.before].append(f"{edge.after} {percent(edge.probability)}")
    rows = [("(start)", "", "", ", ".join(follows[None]))]
    for step, note in graph.notes(learner).items():
        rows.append((step, note or "once", ", ".join(needs[step]), ", ".join(follows[step])))
    _table(console, ("Step", "Done", "After", "Then comes"), rows)
    for index, choice in enumerate(learner.choices()):
        branches = " or ".join(f"({', '.join(branch)})" for branch in choice.branches)
        console.print(f"Choice {graph.title(index, choice)} of {branches}")
    for rule in learner.rules():
        if rule.kind in ("needs", "together"):
            source = "you said so" if rule.told else percent(rule.probability)
            console.print(f"Rule: {rule} ({source})")
    if sequence := learner.likeliest_sequence():
        console.print(f"Likeliest order: {' → '.join(sequence)}", style="bold")
    console.print(f"{taught(learner)}. {progress(learner)}")


def show_statements(learner: TaskLearner, console: Console) -> None:
    for number, one in enumerate(statements := learner.statements, 1):
        label = one.question.labels[one.question.answers.index(one.answer)]
        console.print(f"{number:3}  {one.question.text} {label}{' (task file)' * one.in_file}.")
        if one.conflict:
            console.print(f"     {one.conflict}", style="yellow")
    if not statements:
        console.print("You have given no answer yet.")


def show_comparison(first: Lesson, second: Lesson, console: Console) -> None:
    for label, lesson in (("A", first), ("B", second)):
        console.print(f"{label}: {lesson.path}, with {taught(lesson.learner)}", style="bold")
        console.print(f"   Likeliest order: {' → '.join(lesson.learner.likeliest_sequence())}")
    found = compare(first.learner, second.learner)
    rows = [(f"{step} was shown", "yes", "no") for step in found.only_first]
    rows += [(f"{step} was shown", "no", "yes") for step in found.only_second]
    for step, kinds in found.repeats.items():
        ours, theirs = (_HOW_OFTEN.get(kind, kind) for kind in kinds)
        rows.append((f"{step} is done", ours, theirs))
    for one in found.prerequisites:
        rows.append((f"{one.after} needs {one.before}", percent(one.first), percent(one.second)))
    for one in found.habits[:_MOST_HABITS]:
        place = f"right after {one.before}" if one.before else "first"
        rows.append((f"{one.after} comes {place}", percent(one.first), percent(one.second)))
    shared = counted(len(found.shared_prerequisites), "prerequisite")
    console.print(f"They agree on {shared}, and differ {'in this:' if rows else 'in little.'}")
    if rows:
        _table(console, ("", "A", "B"), rows)


def _table(console: Console, header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    table = Table(box=None, header_style="dim")
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table)
