"""Progress bars, shown only inside `shown()` so that the library stays quiet."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich import progress as bars
from rich.console import Console
from rich.text import Text

LOG_SECONDS = 10
_display: ContextVar[bars.Progress | None] = ContextVar("display", default=None)


class _Rate(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        speed = task.finished_speed or task.speed
        return Text(f"{speed:.2f} {task.fields['unit']}/s" if speed else "")


@contextmanager
def shown() -> Iterator[None]:
    """Draw the bars of every `task` in the block on stderr."""
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(20), bars.MofNCompleteColumn()
    left = bars.TimeRemainingColumn(elapsed_when_finished=True)
    display = bars.Progress(*columns, _Rate(), left, console=Console(stderr=True), speed_estimate_period=120)
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        if display.tasks:
            display.stop()


@contextmanager
def task(description: str, total: int, unit: str, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Show a bar of `total` units during the block, which gets a function that advances it by so many."""
    display = _display.get()
    if display is None:
        yield lambda steps: None
        return
    display.start()
    bar = display.add_task(description, total=total, completed=done, unit=unit)
    display.advance(bar, 0)
    logged = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal logged
        display.advance(bar, steps)
        if not display.console.is_terminal and time.monotonic() > logged + LOG_SECONDS:  # a log cannot redraw a bar
            logged = time.monotonic()
            display.console.print(display.make_tasks_table([display.tasks[bar]]))

    yield advance
    display.update(bar, total=display.tasks[bar].completed)  # a trimmed video's header counts frames that never come
