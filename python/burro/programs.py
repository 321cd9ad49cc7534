"""Finds and calls Burro's programs, and turns what they say into Python's errors and warnings."""
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

_BAD_INPUT = 2


class BurroError(RuntimeError):
    """Trouble with the device, the memory or the disk. Finished work is kept."""


class InputError(BurroError, ValueError):
    """The data or the settings are wrong, so trying again will not help."""


class BurroWarning(UserWarning):
    """A result that is right, but may surprise."""


def error_for(status: int, message: str) -> BurroError:
    return (InputError if status == _BAD_INPUT else BurroError)(message)


def program(name: str) -> str:
    """The one that the wheel carries. A checkout has none, and takes that on the path."""
    carried = Path(__file__).parent / "carried" / "bin"
    found = shutil.which(name, path=carried if carried.is_dir() else None)
    if found is None:
        raise BurroError(f"{name} is not in this wheel" if carried.is_dir() else f"{name} is not on the path")
    return found


def flags(**options: object) -> list[str]:
    """Spells top_k=5 as --top-k=5, and repeats the option for each item of a list. None and False are left out."""
    return [f"--{key.replace('_', '-')}" + ("" if item is True else f"={item}")
            for key, value in options.items() if value is not None and value is not False
            for item in (value if isinstance(value, list) else [value])]


def warn_of(log: Iterable[str]) -> None:
    for line in log:
        if found := re.match(r"[\d:.]+ Warning: (.*)", line):
            warnings.warn(found[1], BurroWarning, stacklevel=4)


def call(name: str, words: Sequence[str], folder: Path | None = None,
         watch: Callable[[str], None] = lambda line: None) -> str:
    """Gives the program's answer. `watch` gets each line of its log. An interrupt lets it save before it is raised."""
    own_group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # Windows can signal only a whole group
    log: list[str] = []
    with tempfile.TemporaryFile() as answer, subprocess.Popen(
            [program(name), *words], cwd=folder, stdin=subprocess.DEVNULL, stdout=answer, stderr=subprocess.PIPE,
            encoding="utf-8", errors="replace", creationflags=own_group) as child:
        assert child.stderr is not None
        try:
            for line in child.stderr:
                log.append(line.rstrip())
                watch(log[-1])
        except BaseException:
            child.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))
            child.communicate()
            raise
        if status := child.wait():
            # The log's lines begin with the time, and the error does not.
            message = "\n".join(line.removeprefix(f"{name}: ") for line in log if not re.match(r"\d\d:\d\d:", line))
            raise error_for(status, message or "\n".join([*log[-1:], f"{name} ended with status {status}"]))
        warn_of(log)
        answer.seek(0)
        return answer.read().decode()


def _become(name: str) -> NoReturn:
    try:
        words = [program(name), *sys.argv[1:]]
    except BurroError as error:
        sys.exit(str(error))
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(words[0], words)
    signal.signal(signal.SIGINT, lambda *_: None)  # the console tells the program too, which then saves
    sys.exit(subprocess.call(words))


def burro() -> NoReturn:
    _become("burro")


def burro_project() -> NoReturn:
    _become("burro-project")
