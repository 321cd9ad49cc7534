"""A real BOINC project on this machine, as its operator sees it."""
import json
import os
import platform
import re
import secrets
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Callable
from xml.etree import ElementTree


def wait_until(condition: Callable[[], object], what: str, seconds: float = 240) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s in vain until {what}")
        time.sleep(0.5)


class Server:
    """The project must have Burro installed. `burro`, `burro-project` and `mariadb` must be on the path."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def setting(self, name: str) -> str:
        return (ElementTree.parse(self.root / "config.xml").findtext(f"config/{name}") or "").strip()

    def run(self, *words: str, text: str = "") -> str:
        ending = subprocess.run(words, cwd=self.root, input=text, capture_output=True, text=True,
                                env={**os.environ, "MYSQL_PWD": self.setting("db_passwd")})
        if ending.returncode != 0:
            raise RuntimeError(f"{' '.join(words)} ended with {ending.returncode}: {ending.stderr}")
        return ending.stdout

    def change_settings(self, **values: object) -> None:
        path = self.root / "config.xml"
        text = path.read_text()
        for name, value in values.items():
            text = re.sub(f"<{name}>[^<]*", f"<{name}>{value}", text)
        path.write_text(text)

    def upgrade(self) -> None:
        """Publishes the `burro` that is on the path, unless BURRO_TEST_PACKAGES names the project's archives."""
        packages = os.environ.get("BURRO_TEST_PACKAGES", "").split()
        self.run("burro-project", "upgrade", *(f"--package={os.path.abspath(package)}" for package in packages))

    def start_daemons(self) -> None:
        def are_running() -> bool:
            if not any("running" in warning for warning in self.warnings()):
                return True
            # The daemons keep the streams that they inherit, so a pipe would never close.
            subprocess.run(["bin/start"], cwd=self.root, check=True, stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL)
            return False
        wait_until(are_running, "the daemons run")

    def stop_daemons(self) -> None:
        self.run("bin/stop")
        wait_until(lambda: "no daemon is running; run bin/start" in self.warnings(), "the daemons have stopped")

    def kill_daemon(self, name: str) -> None:
        [pid_file] = self.root.glob(f"pid_*/{name}.pid")
        os.kill(int(pid_file.read_text()), signal.SIGKILL)

    def share_cgi_logs(self) -> None:
        """The CGI programs run both as us and as the web server, and refuse to work without their logs."""
        folder = self.root / f"log_{platform.node().partition('.')[0]}"
        for log in (folder / "scheduler.log", folder / "file_upload_handler.log"):
            log.unlink(missing_ok=True)
            log.touch()
            log.chmod(0o664)

    def log_of(self, daemon: str) -> str:
        [log] = self.root.glob(f"log_*/{daemon}.log")
        return log.read_text(errors="replace")

    def sql(self, query: str) -> list[list[str]]:
        host, _, port = self.setting("db_host").partition(":")
        answer = self.run("mariadb", "--no-defaults", "--batch", "--skip-column-names", f"--host={host or 'localhost'}",
                          *([f"--port={port}"] if port else []), f"--user={self.setting('db_user')}",
                          self.setting("db_name"), text=query)
        return [line.split("\t") for line in answer.splitlines()]

    def number(self, query: str) -> float:
        return float(self.sql(query)[0][0].replace("NULL", "0"))

    def count_copies(self, campaign: str, condition: str) -> int:
        return int(self.number(f"SELECT COUNT(*) FROM result WHERE name LIKE 'burro\\_{campaign}\\_%' AND {condition}"))

    def add_accounts(self, name: str, count: int = 1) -> list[tuple[int, str]]:
        """Returns each one's id and key. They go straight into the database, since a project may be closed."""
        keys = [secrets.token_hex(16) for _ in range(count)]
        rows = ",".join(f"('{key}@example.invalid', '{name} {key}', '{key}', UNIX_TIMESTAMP(), 1)" for key in keys)
        self.sql(f"INSERT IGNORE INTO user(email_addr, name, authenticator, create_time, show_hosts) VALUES {rows}")
        ids = dict(self.sql(f"SELECT authenticator, id FROM user WHERE name LIKE '{name} %'"))
        return [(int(ids[key]), key) for key in keys]

    def add_campaign(self, **keys: Any) -> str:
        name = f"trial-{secrets.token_hex(4)}"
        file = self.root / f"{name}.json"
        file.write_text(json.dumps(keys))
        try:
            self.run("burro-project", "add", str(file))
        finally:
            file.unlink()
        return name

    def campaigns(self, *names: str) -> list[dict[str, Any]]:
        return list(json.loads(self.run("burro-project", "status", "--json", *names))["campaigns"])

    def status(self, name: str) -> dict[str, Any]:
        return self.campaigns(name)[0]

    def warnings(self) -> list[str]:
        return list(json.loads(self.run("burro-project", "status", "--json"))["warnings"])

    def require_no_real_work(self) -> None:
        for campaign in self.campaigns():
            if not campaign["name"].startswith("trial-"):
                raise RuntimeError(f"{self.root} has the campaign {campaign['name']}; use a project that is for trials")

    def call_cgi(self, program: str, request: bytes) -> str:
        """Runs one of the project's CGI programs as its web server would, so no socket is opened."""
        environment = {**os.environ, "REQUEST_METHOD": "POST", "CONTENT_LENGTH": str(len(request)),
                       "REMOTE_ADDR": "127.0.0.1"}
        return subprocess.run([f"./{program}"], cwd=self.root / "cgi-bin", env=environment, input=request,
                              capture_output=True, check=True).stdout.decode(errors="replace")

    def download(self, url: str) -> bytes:
        return Path(self.setting("download_dir"), url.strip().removeprefix(self.setting("download_url")).lstrip("/")
                    ).read_bytes()
