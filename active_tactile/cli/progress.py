"""A progress bar on standard error, for work that reports `progress(done, total)`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TimeElapsedColumn


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yield the function to report to. The bar appears with the first report, on a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(escape(title), total=None, start=False)

    def report(done: int, total: int) -> None:
        if console.is_terminal:
            bar.update(task, completed=done, total=total)
            bar.start_task(task)
            bar.start()

    try:
        yield report
    finally:
        bar.live.stop()
