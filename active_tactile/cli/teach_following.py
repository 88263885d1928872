"""`teach --follow`: going through a taught task, which stays as it is."""

from rich.console import Console

from active_tactile.cli.teach_prompt import Prompt
from active_tactile.tasks import END
from active_tactile.tasks.follower import Follower
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.remarks import percent


class Following(Prompt):
    commands = ("undo", "start", "begin", "fail")
    help = """\
Type each step as you do it, and `end` when the task is done. Nothing is learned.
  undo          take back the last step
  start         begin again (or `start STEP`, for the branch that has that step)
  begin STEP    someone has taken it on, so that it is ready for nobody else
  fail STEP     they have given it up
  quit          leave"""

    def __init__(
        self, lesson: Lesson, console: Console, interactive: bool, wanted: list[str]
    ) -> None:
        super().__init__(lesson.learner, console, interactive)
        self._task, self._follower = lesson.task.name, Follower(lesson.learner)
        self._follower.start(wanted=wanted)

    def run(self) -> None:
        self._console.print(f"Following {self._task}", style="bold")
        self._guide()
        self._converse()

    def _prompt(self) -> str:
        return "step> "

    def _take(self, line: str, command: str, rest: str) -> None:
        follower = self._follower
        if not line:
            return
        match command, bool(rest):
            case "undo", False:
                remark = follower.undo()
            case "start", _:
                remark = follower.start(wanted=self._names(rest))
            case "begin", True:
                remark = follower.begin(rest)
            case "fail", True:
                remark = follower.fail(rest)
            case _:
                remark = follower.show(line)
        self._console.print(remark, style="yellow" if follower.run.broken else "")
        self._guide()

    def _guide(self) -> None:
        run = self._follower.run
        if not run.finished:
            chances = run.probabilities()
            choices = run.ready + [END] * (bool(run.done) and not run.remaining)
            choices.sort(key=lambda step: -chances[step])
            listed = ", ".join(f"{step} ({percent(chances[step])})" for step in choices)
            waiting = f"nothing, until {', '.join(run.started)} is done" if run.started else END
            self._console.print(f"May come now: {listed or waiting}", style="cyan")
