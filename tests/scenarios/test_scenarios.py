"""What a project that is open to strangers must withstand. docs/development.md says how to run these."""
import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor

from tests.scenarios.hosts import WINDOWS, Hider, Host, SilentHost, element, elements
from tests.scenarios.scenario import INVALID, UNDECIDED, UNSENT, VALID, Scenario
from tests.scenarios.server import wait_until

ONE_COPY = {"copies": 1, "audit_segments": 2}


class Platforms(Scenario):
    def test_linux_and_windows_agree_and_are_named_as_finders(self) -> None:
        if not list(self.server.root.glob("apps/*/*/windows_*")):
            self.skipTest("the project has no version for Windows")
        name = self.add_range(6)
        linux, windows = Host(self.server), Host(self.server, system=WINDOWS)
        self.fetch(windows, 1)
        program = element(element(windows.last_reply, "app_version"), "file_name")
        self.assertRegex(program, r"burro\.exe$")
        [info] = [info for info in elements(windows.last_reply, "file_info") if program in info]
        self.assertEqual(self.server.download(element(info, "url"))[:2], b"MZ")
        self.finish(name, [linux, windows])
        self.assert_answer_of_one_run(name, 6)
        self.assertEqual(self.credit_of(linux), self.credit_of(windows))
        self.assertGreater(self.credit_of(linux), 0)
        self.server.run("burro-project", "export", name, "--out", str(self.folder))
        with open(self.folder / "finders.csv") as table:
            finders = {(int(row["user"]), int(row["host"])) for row in csv.DictReader(table)}
        self.assertEqual(finders, {(linux.user, linux.id), (windows.user, windows.id)})


class Queues(Scenario):
    def test_silent_hosts_neither_empty_the_queue_nor_hold_the_frontier(self) -> None:
        name = self.add_range(60, deadline_days=7, **ONE_COPY)
        silent: list[Host] = [SilentHost(self.server), SilentHost(self.server)]
        limit = 4 * int(self.server.setting("max_wus_in_progress"))
        self.work_until(silent, lambda: all(host.tasks for host in silent), "both have tasks")
        honest = [Host(self.server), Host(self.server)]
        self.finish(name, [*silent, *honest])
        self.assert_answer_of_one_run(name, 60)
        self.assertLessEqual(max(len(host.history) for host in silent), limit)

        silent[0].return_tasks()
        credited = f"{VALID} AND userid = {silent[0].user}"
        self.work_until(honest, lambda: self.server.count_copies(name, credited) == len(silent[0].history),
                        "its late work is valid")

    def test_one_account_with_25_hosts_leaves_work_for_others(self) -> None:
        name = self.add_range(200)
        self.wait_for_copies(name, UNSENT, 400)
        limit = int(self.server.setting("burro_tasks_per_account"))
        [account] = self.server.add_accounts("Farm")
        farm = [Host(self.server, account, cores=64) for _ in range(25)]

        def held_after_asking_at_once() -> int:
            with ThreadPoolExecutor(len(farm)) as pool:
                list(pool.map(Host.contact, farm))
            return sum(len(host.tasks) for host in farm)
        wait_until(lambda: held_after_asking_at_once() >= limit, "the farm has its tasks")
        self.assertEqual(held_after_asking_at_once(), limit)
        self.assertIn("limit on tasks in progress", farm[-1].last_reply)
        other = Host(self.server, cores=64)
        self.fetch(other, limit)

        for host in [*farm, other]:
            host.return_tasks()
        self.work_until([other], lambda: self.server.count_copies(name, f"{VALID} AND userid = {account[0]}") == limit,
                        "the farm's results are valid")
        self.wait_for_copies(self.add_range(200), UNSENT, 400)
        wait_until(lambda: held_after_asking_at_once() >= 2 * limit, "the farm has earned more")
        self.assertEqual(held_after_asking_at_once(), 2 * limit)

    def test_a_host_that_lists_no_tasks_gets_at_most_twice_its_accounts_limit(self) -> None:
        self.wait_for_copies(self.add_range(100_000), UNSENT, 400)
        hider = Hider(self.server, cores=64)
        self.fetch(hider, 1)
        for _ in range(4):
            hider.contact()
        self.assertLessEqual(len(hider.tasks), 2 * int(self.server.setting("burro_tasks_per_account")))

    def test_a_later_campaign_gets_its_share_by_priority(self) -> None:
        endless = self.add_range(100_000)
        self.wait_for_copies(endless, UNSENT, 200)
        sweep = self.add_sweep(1000, priority=4)
        self.wait_for_copies(sweep, UNSENT, 200)
        sent: list[str] = []

        def has_enough() -> bool:
            for host in [Host(self.server, cores=16) for _ in range(4)]:
                host.contact()
                sent.extend(task.campaign for task in host.tasks)
            self.wait_for_copies(sweep, UNSENT, 200)
            return len(sent) >= 1500
        wait_until(has_enough, "1,500 tasks are sent")
        self.assertIn(sweep, sent[:400])
        self.assertTrue(2 < sent[-600:].count(sweep) / sent[-600:].count(endless) < 8, sent[-600:].count(sweep))

    def test_one_range_has_units_for_cpus_and_others_for_gpus(self) -> None:
        self.server.add_campaign(kind="range", start="2^71", count="1e18", unit_minutes=1, device="h200",
                                 cpu_unit_minutes=60)
        for host, app, least, most in [(Host(self.server), "burro_collatz_cpu", 1e11, 1e12),
                                       (Host(self.server, gpu_gigabytes=4), "burro_collatz_gpu", 1e13, 1e14)]:
            self.fetch(host, 10)
            for task in host.tasks:
                self.assertEqual(task.app, app)
                self.assertTrue(least < int(json.loads(self.server.download(task.inputs["unit.json"]))["count"]) < most)

    def test_units_of_a_gpus_size_go_to_no_cpu(self) -> None:
        self.server.add_campaign(kind="range", start="2^71", count="1e18", unit_minutes=1, device="h200")
        self.fetch(Host(self.server, gpu_gigabytes=4), 1)
        cpu = Host(self.server)
        cpu.contact()
        self.assertEqual(cpu.tasks, [])

    def test_a_unit_goes_only_to_a_gpu_with_the_memory_for_it(self) -> None:
        name = self.add_sweep(2, net="30000n-relu-2n", batch=8192, run_on="gpu")
        if self.server.status(name)["warnings"]:  # that its app is missing
            self.server.upgrade()
        self.fetch(Host(self.server, gpu_gigabytes=16), 1)
        small = Host(self.server, gpu_gigabytes=2)
        small.contact()
        self.assertEqual(small.tasks, [])
        self.assertGreater(self.server.count_copies(name, UNSENT), 0)

    def test_hosts_delete_a_sweeps_data_when_it_has_ended(self) -> None:
        name = self.add_sweep(2)
        hosts = [Host(self.server), Host(self.server)]
        self.fetch(hosts[0], 1)
        self.assertEqual(len(hosts[0].sticky_files), 1)
        self.finish(name, hosts)
        self.work_until(hosts, lambda: not any(host.sticky_files for host in hosts), "the data is deleted")
        self.server.run("burro-project", "remove", name)


class Mishaps(Scenario):
    def test_work_done_after_a_backup_survives_its_restoring(self) -> None:
        name = self.add_range(150, **ONE_COPY)
        self.server.run("burro-project", "backup", str(self.folder / "backup"))
        hosts = [Host(self.server, cores=16), Host(self.server, cores=4), Host(self.server, cores=4)]
        self.fetch(hosts[0], 40)
        self.work_until(hosts[1:], lambda: self.server.status(name)["units"]["done"] >= 20, "some units are done")
        self.server.stop_daemons()
        before = self.server.status(name)["units"]["done"]
        self.server.run("burro-project", "restore", str(self.folder / "backup"))
        self.assertEqual(self.server.status(name)["units"]["done"], before)
        self.server.start_daemons()
        self.finish(name, hosts)
        self.assert_answer_of_one_run(name, 150)
        self.assertEqual(self.server.count_copies(name, INVALID), 0)
        first_jobs = f"SELECT COUNT(*) FROM workunit WHERE priority = 0 AND name LIKE 'burro\\_{name}\\_%'"
        self.assertEqual(self.server.number(first_jobs), 150)

    def test_a_missing_program_condemns_no_work(self) -> None:
        name = self.add_range(2, **ONE_COPY)
        first = Host(self.server)
        self.fetch(first, 2)
        wrapper = self.server.root / "bin/burro_validate"
        text = wrapper.read_text()
        self.addCleanup(wrapper.write_text, text)
        wrapper.write_text(text.replace("burro-project' validate", "burro-project-is-gone' validate"))
        first.return_tasks()
        self.wait_for_copies(name, UNDECIDED, 2)
        wrapper.write_text(text)
        self.finish(name, [Host(self.server)])
        self.assertEqual(self.server.count_copies(name, f"{VALID} AND userid = {first.user}"), 2)

    def test_a_cancel_outlasts_an_outage_of_the_database(self) -> None:
        name = self.add_range(100_000)
        self.server.stop_daemons()
        self.server.run("burro-project", "feed", "--jobs", "5000")
        config = self.server.root / "config.xml"
        text = config.read_text()
        self.addCleanup(config.write_text, text)
        config.write_text(re.sub("<db_name>", "<db_name>gone_", text))
        self.assertIn("cannot reach BOINC's database", self.server.run("burro-project", "cancel", name))
        self.assertRaises(RuntimeError, self.server.run, "burro-project", "feed")
        config.write_text(text)
        self.server.start_daemons()
        wait_until(lambda: self.server.status(name)["units"]["cancelled"] == 5000, "all are cancelled")
        wait_until(lambda: self.server.count_copies(name, UNSENT) == 0, "no copy can be sent")

    def test_status_warns_of_a_dead_daemon(self) -> None:
        self.server.run("burro-project", "status", "--check")
        self.server.kill_daemon("burro_feed")
        wait_until(lambda: any("burro_feed" in warning for warning in self.server.warnings()), "status warns")
        self.assertRaises(RuntimeError, self.server.run, "burro-project", "status", "--check")
