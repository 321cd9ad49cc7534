"""Training that passes from host to host. docs/development.md says how to run these."""
import itertools
import json
import time
from pathlib import Path
from typing import Any

from tests.scenarios.hosts import Host, WeightForger
from tests.scenarios.scenario import INVALID, VALID, Scenario
from tests.scenarios.server import wait_until

VALIDATOR = "burro_train_validator"
DAEMONS = ["burro_feed", VALIDATOR, "burro_train_assimilator"]


class Legs(Scenario):
    def unit(self, epochs: int) -> dict[str, Any]:
        """An epoch has 10 steps."""
        table = self.folder / "table.csv"
        table.write_text("a,b,label\n" + "".join(f"{i % 7},{i % 5},{int(i % 7 > i % 5)}\n" for i in range(200)))
        return {"kind": "train", "net": "8n-relu-2n", "data": {"x": str(table), "label": "label", "holdout": 0.2},
                "epochs": epochs, "batch": 16}

    def export(self, name: str) -> Path:
        self.server.run("burro-project", "export", name, "--out", str(self.folder / name))
        return self.folder / name

    def export_of_local_run(self, campaign: dict[str, Any]) -> Path:
        project = self.folder / "local"
        project.mkdir()
        (project / "alone.json").write_text(json.dumps(campaign))
        self.server.run("burro-project", "local", str(project / "alone.json"), "--project", str(project),
                        "--device", "cpu:1")
        self.server.run("burro-project", "export", "alone", "--project", str(project), "--out", str(project / "out"))
        return project / "out"

    def assert_same_files(self, one: Path, other: Path, *names: str) -> None:
        for name in names:
            self.assertEqual((one / name).read_bytes(), (other / name).read_bytes(), name)

    def legs_done(self, name: str) -> int:
        return int(self.server.status(name)["units"]["done"])

    def states_on_offer(self, name: str) -> list[Path]:
        return list(Path(self.server.setting("download_dir")).glob(f"*/burro_{name}_[0-9]*.gz"))

    def test_a_run_relayed_past_a_forger_has_the_bytes_of_one_run(self) -> None:
        name = self.server.add_campaign(kind="sweep", unit=self.unit(epochs=2), leg_steps=7)
        forger, honest = WeightForger(self.server), [Host(self.server), Host(self.server)]
        for leg in (1, 2, 3):
            self.fetch(forger, 1)
            self.assertEqual(bool(self.states_on_offer(name)), leg > 1)
            forger.return_tasks()
            self.work_until(honest, lambda: self.server.count_copies(name, VALID) >= 2 * leg, f"leg {leg} is valid")
        self.finish(name, honest)

        relayed, whole = self.export(name), self.folder / "whole"
        self.server.run("burro", "run", str(relayed / "unit.json"), "--out", str(whole), "--device", "cpu:1")
        self.assert_same_files(relayed, whole, "result.json", "model.safetensors")
        self.assertEqual(self.server.count_copies(name, INVALID), 3)
        self.assertEqual(self.credit_of(forger), 0)
        self.assertGreater(self.credit_of(honest[0]), 0)
        log = self.server.log_of(VALIDATOR).partition(name)[2]
        for place in ("in epoch 1, within steps 1 to 7", "in epoch 2, within steps 8 to 14", "in the model"):
            self.assertIn(f"they part {place}", log)
        self.assertEqual(len(forger.sticky_files), 1)  # the table
        wait_until(lambda: not self.states_on_offer(name), "the states have left the download folder")

    def test_halving_chooses_alike_in_any_order_of_arrival(self) -> None:
        sweep = {"kind": "sweep", "unit": self.unit(epochs=4), "halving": {"epochs": 1, "factor": 2},
                 "grid": {"optimizer.rate": [0.1, 0.03, 0.01, 0.003, 0.001, 0.0003]}}
        name = self.server.add_campaign(**sweep)
        hosts = [Host(self.server), Host(self.server)]
        for host in hosts:
            self.fetch(host, 6)
        # The winner's first leg comes last, and the rung must wait for it.
        for host in hosts:
            winner, *others = sorted(host.tasks, key=lambda task: task.unit)
            for task in reversed(others):
                host.finish(task)
            host.tasks = [winner]
            host.contact(wants_work=False)
        wait_until(lambda: self.legs_done(name) == 5, "the other legs are done")
        self.assertEqual(sum(self.server.status(name)["units"].values()), 6)
        self.finish(name, hosts)
        self.assert_same_files(self.export(name), self.export_of_local_run(sweep), "leaderboard.csv", "result.json",
                               "model.safetensors")

    def test_rounds_outlast_an_absent_host_and_killed_daemons(self) -> None:
        rounds = {"kind": "rounds", "unit": self.unit(epochs=2), "workers": 2, "leg_steps": 3, "deadline_days": 7}
        name = self.server.add_campaign(**rounds)
        hosts, absent = [Host(self.server), Host(self.server)], Host(self.server)
        self.work_until(hosts, lambda: self.server.count_copies(name, VALID) == 4, "the first round is valid")

        absent.wanted_seconds = 1e-9  # so that it gets one leg
        self.fetch(absent, 1)
        vanished = time.monotonic()
        self.work_until(hosts, lambda: self.legs_done(name) >= 4, "the second round is over")
        self.assertLess(time.monotonic() - vanished, 120)  # the patience is 30 s, and BOINC's daemons add to it

        def kill_the_next_daemon() -> bool:
            self.server.kill_daemon(next(victims))
            self.server.start_daemons()
            return bool(self.server.status(name)["state"] == "finished")
        victims = itertools.cycle(DAEMONS)
        self.work_until(hosts, kill_the_next_daemon, f"{name} has finished")
        self.assert_same_files(self.export(name), self.export_of_local_run(rounds), "model.safetensors", "legs.csv",
                               "rounds.csv")
        self.assertEqual(self.server.count_copies(name, INVALID), 0)
