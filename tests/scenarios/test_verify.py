"""Ranges with the goal `verify`, and hosts that skip work. docs/development.md says how to run these."""
import csv
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tests.scenarios.hosts import Host, Task
from tests.scenarios.scenario import VALID, Scenario
from tests.scenarios.server import wait_until

RANGE = {"start": "2^32", "stop": "2^37"}


def search(unit: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as slot:
        Path(slot, "unit.json").write_text(json.dumps(unit))
        subprocess.run(["burro", "run", "unit.json", "--out", ".", "--device", "cpu:1"], cwd=slot, check=True,
                       capture_output=True)
        return dict(json.loads(Path(slot, "result.json").read_text()))


class Cheat(Host):
    """It is honest but for the goal `verify`. Its results pass `burro check`."""

    def compute(self, task: Task) -> dict[str, bytes]:
        unit = json.loads(self.server.download(task.inputs["unit.json"]))
        if unit.get("goal") != "verify":
            return super().compute(task)
        return {"result.json": (json.dumps(self.make_up(unit), indent=1, sort_keys=True) + "\n").encode()}

    def make_up(self, unit: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class LazyHost(Cheat):
    """It searches the first of a unit's two segments, and says that the second holds nothing."""

    def make_up(self, unit: dict[str, Any]) -> dict[str, Any]:
        part, parts = int(unit.get("part", 1)), int(unit["parts"])
        half = search({**unit, "part": 2 * part - 1, "parts": 2 * parts, "segments": 1})
        return {**half, "unit": unit, "segments": [*half["segments"], {"total_excess": "0"}]}


class CarelessHost(Cheat):
    """It misses the shortest of the long glides in a unit of one segment, which no count can show."""

    def make_up(self, unit: dict[str, Any]) -> dict[str, Any]:
        result = search(unit)
        missed = min(result["glides"], key=lambda entry: int(entry["glide"]))
        result["glides"].remove(missed)
        total = str(int(result["total_excess"]) - (missed["glide"] - 512))
        return {**result, "total_excess": total, "segments": [{"total_excess": total}]}


class Verify(Scenario):
    def prove(self, *hosts: Host) -> None:
        """After ten confirmed results, a host's copy may stand alone."""
        self.finish(self.add_range(10, copies=len(hosts)), list(hosts))

    def is_trusted(self, host: Host) -> bool:
        suspects = json.loads(self.server.run("burro-project", "status", "--json"))["suspects"]
        return all(one["trusted"] for one in suspects if one["user"] == host.user)

    def test_a_host_that_skips_half_is_refuted_by_its_count_and_the_answer_is_true(self) -> None:
        lazy, *honest = LazyHost(self.server), Host(self.server), Host(self.server)
        self.prove(lazy, *honest)
        name = self.server.add_campaign(kind="range", goal="verify", parts=12, segments=2, copies=1,
                                        audit_one_in=1_000_000, **RANGE)
        self.fetch(lazy, 12)
        lazy.return_tasks()
        wait_until(lambda: not self.is_trusted(lazy), "its deficit refutes it")
        self.assertGreater(self.server.count_copies(name, f"{VALID} AND userid = {lazy.user}"), 0)
        self.assertEqual(self.server.status(name)["units"]["done"], 0)

        self.finish(name, honest)
        self.assertTrue(all(map(self.is_trusted, honest)))
        self.server.run("burro-project", "export", name, "--out", str(self.folder))
        answer = json.loads((self.folder / "range.json").read_text())
        self.assertEqual(answer["verified_below"], str(2**37))
        self.assertEqual(answer["total_excess"], search({"kind": "collatz", "goal": "glide", **RANGE})["total_excess"])
        [record] = answer["glides"]["records"]
        self.assertEqual((record["start"], record["glide"]), ("12235060455", 892))
        finders = {finder["user"] for finder in self.server.status(name)["finders"]}
        self.assertEqual(finders, {host.user for host in honest})
        with open(self.folder / "volunteers.csv") as table:
            self.assertNotIn(str(lazy.user), {row["user"] for row in csv.DictReader(table)})

    def test_an_audit_refutes_a_host_that_misses_too_little_for_the_count(self) -> None:
        careless = CarelessHost(self.server)
        self.prove(careless, Host(self.server))
        name = self.server.add_campaign(kind="range", goal="verify", start="2^32", stop=12e9, parts=1, segments=1,
                                        copies=1)
        self.fetch(careless, 1)
        careless.return_tasks()
        wait_until(lambda: not self.is_trusted(careless), "an audit refutes it")
        self.assertIn("its audit failed", self.server.status(name)["problems"][0]["problem"])
        self.assertIsNone(self.server.status(name)["verified_below"])
