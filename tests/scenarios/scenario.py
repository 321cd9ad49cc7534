"""What all scenarios share. docs/development.md says how to run them."""
import json
import os
import tempfile
import unittest
from pathlib import Path
from typing import Any, Callable

from tests.scenarios.hosts import Host
from tests.scenarios.server import Server, wait_until

UNIT_COUNT = 2000
UNSENT = "server_state = 2"
VALID = "validate_state = 1"
INVALID = "validate_state = 2"
UNDECIDED = "validate_state = 4"


class Scenario(unittest.TestCase):
    def setUp(self) -> None:
        self.server = Server(Path(os.environ["BURRO_TEST_PROJECT"]))
        self.server.require_no_real_work()
        self.server.start_daemons()
        self.server.share_cgi_logs()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(self.clear_queues)

    def clear_queues(self) -> None:
        self.server.start_daemons()
        for campaign in self.server.campaigns():
            self.server.run("burro-project", "cancel", campaign["name"])
        # `cancel` spares jobs with a returned copy, which the next scenario's hosts would then get.
        open_jobs = "FROM workunit WHERE name LIKE 'burro\\_trial-%' AND error_mask = 0 AND canonical_resultid = 0"
        for first, last in self.server.sql(f"SELECT MIN(id), MAX(id) {open_jobs} HAVING COUNT(*) > 0"):
            self.server.run("bin/cancel_jobs", first, last)

    def add_range(self, units: int, **keys: Any) -> str:
        return self.server.add_campaign(kind="range", start=1, count=units * UNIT_COUNT, unit_count=UNIT_COUNT,
                                        segments=4, **keys)

    def add_sweep(self, seeds: int, net: str = "2n", batch: int = 8, **keys: Any) -> str:
        table = self.folder / "table.csv"
        table.write_text("a,b,label\n" + "".join(f"{i % 7},{i % 5},{i % 2}\n" for i in range(max(40, 2 * batch))))
        unit = {"kind": "train", "net": net, "data": {"x": str(table), "label": "label"}, "epochs": 1, "batch": batch}
        return self.server.add_campaign(kind="sweep", unit=unit, seeds=seeds, **keys)

    def work_until(self, hosts: list[Host], condition: Callable[[], object], what: str) -> None:
        def has_come_true() -> object:
            for host in hosts:
                host.work()
            return condition()
        wait_until(has_come_true, what)

    def finish(self, name: str, hosts: list[Host]) -> None:
        self.work_until(hosts, lambda: self.server.status(name)["state"] == "finished", f"{name} has finished")

    def fetch(self, host: Host, count: int) -> None:
        def has_enough() -> bool:
            host.contact()
            return len(host.tasks) >= count
        wait_until(has_enough, f"a host has {count} tasks")

    def wait_for_copies(self, name: str, condition: str, count: int) -> None:
        wait_until(lambda: self.server.count_copies(name, condition) >= count, f"{count} copies have {condition}")

    def credit_of(self, host: Host) -> float:
        return self.server.number(f"SELECT total_credit FROM user WHERE id = {host.user}")

    def assert_answer_of_one_run(self, name: str, units: int) -> None:
        (self.folder / "unit.json").write_text(json.dumps({"kind": "collatz", "start": 1, "count": units * UNIT_COUNT}))
        self.server.run("burro", "run", str(self.folder / "unit.json"), "--out", str(self.folder), "--device", "cpu")
        whole = json.loads((self.folder / "result.json").read_text())
        merged = self.server.status(name)
        for key in ("records", "total_delay"):
            self.assertEqual(merged[key], whole[key])
