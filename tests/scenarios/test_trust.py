"""Nothing false stays in an answer, and nobody honest pays for it. docs/development.md says how to run these."""
import json
from typing import Any

from tests.scenarios.cheats import Fabricator, Skipper
from tests.scenarios.hosts import Forger, Host
from tests.scenarios.scenario import INVALID, UNDECIDED, UNIT_COUNT, UNSENT, VALID, Scenario
from tests.scenarios.server import wait_until

START = 837_799  # no start below 1,117,065 has a longer delay, so only the first unit holds a record


class Trust(Scenario):
    def add_audited_range(self, units: int, audit_segments: int = 2, **keys: Any) -> str:
        return self.server.add_campaign(**{"kind": "range", "start": START, "count": units * UNIT_COUNT, "segments": 8,
                                           "unit_count": UNIT_COUNT, "copies": 1, "audit_segments": audit_segments,
                                           **keys})

    def extend(self, name: str, units: int, audit_segments: int = 2, **keys: Any) -> None:
        file = self.folder / f"{name}.json"
        file.write_text(json.dumps({"kind": "range", "start": START, "count": units * UNIT_COUNT, "segments": 8,
                                    "unit_count": UNIT_COUNT, "copies": 1, "audit_segments": audit_segments, **keys}))
        self.server.run("burro-project", "extend", str(file))

    def range_with_proven(self, *hosts: Host) -> str:
        """The hosts earn their proof in earnest, by ten units that are confirmed."""
        name = self.add_audited_range(10, copies=len(hosts) + 1)
        self.finish(name, [*hosts, Host(self.server)])
        return name

    def assert_true_answer(self, name: str, units: int) -> None:
        (self.folder / "unit.json").write_text(json.dumps({"kind": "collatz", "start": START,
                                                           "count": units * UNIT_COUNT}))
        self.server.run("burro", "run", str(self.folder / "unit.json"), "--out", str(self.folder), "--device", "cpu:1")
        self.server.run("burro-project", "export", name, "--out", str(self.folder / "export"))
        whole, merged = (json.loads((self.folder / file).read_text()) for file in ("result.json", "export/range.json"))
        for key in ("records", "total_delay"):
            self.assertEqual(merged[key], whole[key])

    def standing_of(self, host: Host) -> dict[str, Any]:
        suspects = json.loads(self.server.run("burro-project", "status", "--json"))["suspects"]
        return next((one for one in suspects if one["user"] == host.user), {"trusted": True, "refuted": 0})

    def copies_of(self, name: str, host: Host, condition: str) -> int:
        return self.server.count_copies(name, f"{condition} AND userid = {host.user}")

    def wait_for_frontier(self, name: str, units: int) -> None:
        wait_until(lambda: int(self.server.status(name)["frontier"]) == START + units * UNIT_COUNT,
                   f"{units} units are in the answer")

    def test_a_new_forger_earns_nothing_and_its_units_go_to_others(self) -> None:
        name = self.add_audited_range(20)
        forger = Forger(self.server, cores=8)
        self.work_until([forger], lambda: self.server.count_copies(name, UNDECIDED) == 20, "all 20 are held back")
        self.finish(name, [forger, Host(self.server, cores=8), Host(self.server, cores=8)])
        self.assert_true_answer(name, 20)
        self.assertEqual(self.copies_of(name, forger, INVALID), 20)
        self.assertEqual(self.credit_of(forger), 0)
        self.assertFalse(self.standing_of(forger)["trusted"])

    def test_all_work_of_a_host_that_skips_one_segment_in_eight_leaves_the_answer(self) -> None:
        skipper = Skipper(self.server, cores=16)
        name = self.range_with_proven(skipper)
        skipper.gap = 8
        self.extend(name, 50)  # all 40 pass their audits once in 100,000 runs
        self.fetch(skipper, 40)
        skipper.return_tasks()
        wait_until(lambda: not self.standing_of(skipper)["trusted"], "an audit refutes it")
        self.assertEqual(int(self.server.status(name)["frontier"]), START + 10 * UNIT_COUNT)
        wait_until(lambda: self.copies_of(name, skipper, f"{INVALID} AND granted_credit = 0"), "that credit is gone")
        quota = self.server.number(f"SELECT MAX(max_jobs_per_day) FROM host_app_version WHERE host_id = {skipper.id}")
        self.assertLessEqual(quota, int(self.server.setting("daily_result_quota")) + 40)
        self.finish(name, [skipper, Host(self.server, cores=16), Host(self.server, cores=16)])
        self.assert_true_answer(name, 50)

    def test_a_host_that_errs_once_keeps_its_credit_and_earns_trust_back(self) -> None:
        unlucky = Skipper(self.server)
        name = self.range_with_proven(unlucky)
        self.extend(name, 14)
        self.finish(name, [unlucky])
        earned = self.credit_of(unlucky)
        unlucky.gap = 1
        self.extend(name, 15)
        self.fetch(unlucky, 1)
        unlucky.return_tasks()
        wait_until(lambda: self.copies_of(name, unlucky, INVALID), "its result is refuted")
        self.assertAlmostEqual(self.credit_of(unlucky), earned)
        self.wait_for_frontier(name, 10)

        unlucky.gap = 0
        self.extend(name, 20)
        self.work_until([unlucky], lambda: self.copies_of(name, unlucky, UNDECIDED) == 10, "all its work is held back")
        self.finish(name, [Host(self.server)])
        self.assertTrue(self.standing_of(unlucky)["trusted"])
        self.assert_true_answer(name, 20)

    def test_a_third_decides_between_a_hurried_forgery_and_the_honest_result(self) -> None:
        slow, forger = Host(self.server), Skipper(self.server)
        name = self.range_with_proven(slow, forger)
        self.extend(name, 11, audit_segments=1)
        self.fetch(slow, 1)
        self.server.sql(f"UPDATE result SET sent_time = sent_time - 3600 WHERE hostid = {slow.id} AND server_state = 4")
        forger.gap = 8
        self.fetch(forger, 1)
        forger.return_tasks()
        # Its audit catches the forgery once in eight runs, and the honest result must win either way.
        wait_until(lambda: self.server.status(name)["state"] == "finished" or self.standing_of(forger)["refuted"],
                   "the forgery is audited")
        slow.return_tasks()
        wait_until(lambda: self.server.status(name)["state"] != "finished", "the unit is open")
        self.finish(name, [Host(self.server), Host(self.server)])
        self.assert_true_answer(name, 11)
        self.assertFalse(self.standing_of(forger)["trusted"])
        self.assertEqual(self.standing_of(slow)["refuted"], 0)
        wait_until(lambda: self.copies_of(name, forger, INVALID), "the forgery's credit is gone")
        self.assertGreater(self.credit_of(slow), self.credit_of(forger))

    def test_results_made_without_a_search_hold_up_no_other_campaign(self) -> None:
        costly = self.server.add_campaign(kind="range", start=2**60 + 1, count=10 << 38, unit_count=1 << 38, segments=2,
                                          audit_segments=2, run_on="cpu")
        self.addCleanup(self.server.stop_daemons)  # an audit of it takes minutes
        self.addCleanup(self.server.run, "burro-project", "cancel", costly)
        for colluder in (Fabricator(self.server, cores=16), Fabricator(self.server, cores=16)):
            colluder.wanted_seconds = 1e9
            self.fetch(colluder, 10)
            colluder.return_tasks()
        wait_until(lambda: self.server.status(costly)["audit_backlog"] == 10, "they wait for their audits")
        search, sweep = self.add_audited_range(3), self.add_sweep(2)
        honest = [Host(self.server), Host(self.server)]
        for name in (search, sweep):
            self.finish(name, honest)
        self.assertEqual(self.server.status(costly)["audit_backlog"], 10)

    def test_two_colluders_do_not_win_among_three_copies(self) -> None:
        name = self.add_range(3, copies=3)
        self.wait_for_copies(name, UNSENT, 9)
        colluders = [Forger(self.server), Forger(self.server)]
        for colluder in colluders:
            self.fetch(colluder, 3)
            colluder.return_tasks()
        self.finish(name, [Host(self.server) for _ in range(3)])
        self.assert_answer_of_one_run(name, 3)
        self.assertEqual(self.server.count_copies(name, INVALID), 6)
        self.assertEqual([self.credit_of(colluder) for colluder in colluders], [0, 0])

    def test_adaptive_replication_doubles_only_new_hosts_and_a_sample(self) -> None:
        proven = [Host(self.server), Host(self.server)]
        name = self.range_with_proven(*proven)  # with the record, beside which no later unit has a candidate
        before = self.server.count_copies(name, VALID)
        self.extend(name, 110, audit_segments=0, copies=2, adaptive=True)
        newcomer = Forger(self.server, cores=1)
        self.fetch(newcomer, 3)
        newcomer.return_tasks()
        self.finish(name, proven)
        self.assert_true_answer(name, 110)
        self.assertEqual(self.credit_of(newcomer), 0)
        # The newcomer's three units are doubled, and so is one in ten to twenty of the others.
        self.assertIn(self.server.count_copies(name, VALID) - before, range(104, 130))

    def test_distrust_has_others_redo_what_only_that_user_vouched_for(self) -> None:
        doubted = Host(self.server)
        name = self.range_with_proven(doubted)
        self.extend(name, 16)
        self.finish(name, [doubted])
        self.server.run("burro-project", "distrust", str(doubted.user))
        self.work_until([doubted], lambda: self.server.count_copies(name, UNDECIDED) == 6, "their copies are held back")
        self.wait_for_frontier(name, 10)
        self.finish(name, [Host(self.server), Host(self.server)])
        self.assert_true_answer(name, 16)
        self.assertEqual(self.server.count_copies(name, INVALID), 0)

    def test_a_banned_user_gets_no_work_and_what_they_held_goes_to_others(self) -> None:
        name = self.add_range(4)
        hoarder = Host(self.server)
        self.fetch(hoarder, 4)
        self.server.run("burro-project", "ban", str(hoarder.user))
        self.wait_for_copies(name, UNSENT, 8)
        later = self.add_range(4)
        self.wait_for_copies(later, UNSENT, 8)
        for host in (hoarder, Host(self.server, account=(hoarder.user, hoarder.key))):
            host.contact()
            self.assertNotIn(later, [task.campaign for task in host.tasks])
        self.finish(name, [Host(self.server), Host(self.server)])

    def test_set_and_pause_reach_the_jobs_that_are_unsent(self) -> None:
        name = self.add_range(5)
        self.wait_for_copies(name, UNSENT, 10)
        self.server.run("burro-project", "pause", name)
        wait_until(lambda: self.server.count_copies(name, UNSENT) == 0, "no copy can be sent")
        self.server.run("burro-project", "resume", name)
        self.wait_for_copies(name, UNSENT, 10)
        self.server.run("burro-project", "set", name, "--copies", "3")
        self.wait_for_copies(name, UNSENT, 15)
        self.finish(name, [Host(self.server) for _ in range(3)])
        self.assertEqual(self.server.count_copies(name, VALID), 15)
        self.assertEqual(self.server.status(name)["problems"], [])
