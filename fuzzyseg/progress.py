"""Progress of long loops. The library is silent until a caller installs a display."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar

Display = Callable[[int, str], Iterable[int]]
display: ContextVar[Display | None] = ContextVar("display", default=None)


def steps(count: int, label: str) -> Iterable[int]:
    """``range(count)``, shown by the installed display if there is one."""
    show = display.get()
    return range(count) if show is None else show(count, label)
