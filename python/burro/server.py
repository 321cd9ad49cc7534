"""A `burro serve` process, which keeps a model on its device from one question to the next."""
import json
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .programs import BurroError, error_for, program, warn_of


def _end(child: "subprocess.Popen[bytes]", folder: Path) -> None:
    child.kill()
    child.communicate()
    shutil.rmtree(folder, ignore_errors=True)


class Server:
    """Hold `lock` from writing a question's files into `folder` until the answer's are read."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="burro-"))
        self.lock = threading.Lock()
        self._log_read = 0
        with open(self.folder / "log", "wb") as log:
            self._child = subprocess.Popen([program("burro"), "serve"], cwd=self.folder, stdin=subprocess.PIPE,
                                           stdout=subprocess.PIPE, stderr=log)
        self.close = weakref.finalize(self, _end, self._child, self.folder)

    def is_running(self) -> bool:
        return self._child.poll() is None

    def ask(self, words: Sequence[str]) -> Any:
        assert self._child.stdin is not None and self._child.stdout is not None
        try:
            self._child.stdin.write(json.dumps(words).encode() + b"\n")
            self._child.stdin.flush()
            line = self._child.stdout.readline()
        except BaseException:
            self.close()  # or its answer would be taken for that of the next question
            raise
        if not line:
            raise BurroError(f"burro ended with status {self._child.wait()}")
        with open(self.folder / "log", encoding="utf-8", errors="replace") as log:
            log.seek(self._log_read)
            news, self._log_read = log.read(), log.tell()
        reply = json.loads(line)
        if "error" in reply:
            raise error_for(reply["status"], reply["error"])
        warn_of(news.splitlines())
        return reply["answer"]
