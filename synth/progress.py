"""Progress bars, shown only inside `shown()` so that the library stays quiet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich import progress as bars
from rich.console import Console
from rich.text import Text

_display: ContextVar[bars.Progress | None] = ContextVar("display", default=None)


class _Rate(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        speed = task.finished_speed or task.speed
        return Text(f"{speed:.2f} {task.fields['unit']}/s" if speed else "")


@contextmanager
def shown() -> Iterator[None]:
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(20), bars.MofNCompleteColumn()
    left = bars.TimeRemainingColumn(elapsed_when_finished=True)
    with bars.Progress(*columns, _Rate(), left, console=Console(stderr=True), speed_estimate_period=120) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def task(description: str, total: int, unit: str, done: int = 0) -> Iterator[Callable[[int], None]]:
    """A bar for the length of the block, which gets the function that advances it."""
    display = _display.get()
    if display is None:
        yield lambda steps: None
        return
    bar = display.add_task(description, total=total, completed=done, unit=unit)
    display.advance(bar, 0)
    tenth = [0]

    def advance(steps: int) -> None:
        display.advance(bar, steps)
        state = display.tasks[bar]
        now = int(state.percentage // 10)
        if not display.console.is_terminal and tenth[0] < now < 10:  # a log cannot redraw a bar
            display.console.print(display.make_tasks_table([state]))
        tenth[0] = now

    yield advance
