"""Shows the lines of progress in a program's log as a bar, in a terminal or a notebook."""
import html
import re
import sys
from typing import Any


class ProgressBar:
    """By default it is shown only where a person is watching."""

    def __init__(self, is_shown: bool | None) -> None:
        self._is_in_notebook = "ipykernel" in sys.modules
        self._is_shown = self._is_in_notebook or sys.stderr.isatty() if is_shown is None else is_shown
        self._display: Any = None
        self._width = 0  # of the line in a terminal

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.update({"text/html": "", "text/plain": ""}, raw=True)
        elif self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

    def watch(self, line: str) -> None:
        found = re.match(r"[\d:.]+ +(([\d.]+)%.*|Unit \d+ took.*)", line)
        if found is None or not self._is_shown:
            return
        text, percent = found.groups()
        if self._is_in_notebook:
            bar = f'<progress max="100" value="{percent}"></progress>' if percent else "<progress></progress>"
            self._show({"text/html": f"{bar} {html.escape(text)}", "text/plain": text})
            return
        text = f"[{'#' * int(float(percent) / 5):.<20}] {text}" if percent else text
        print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
        self._width = len(text)

    def _show(self, views: dict[str, str]) -> None:
        if self._display is None:
            self._display = sys.modules["IPython.display"].display(views, raw=True, display_id=True)
        else:
            self._display.update(views, raw=True)
