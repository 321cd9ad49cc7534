"""Two of BOINC's own clients, through the project's web server. docs/development.md says how to run this."""
import os
import re
import secrets
import shutil
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

from tests.scenarios.hosts import Host, element
from tests.scenarios.scenario import VALID, Scenario
from tests.scenarios.server import wait_until

# The first two keep the client from all contact with other sites.
OPTIONS = ["dont_contact_ref_site", "no_info_fetch", "skip_cpu_benchmarks", "report_results_immediately",
           "allow_multiple_clients"]
PREFERENCES = {"run_if_user_active": 1, "run_on_batteries": 1, "suspend_cpu_usage": 0, "work_buf_min_days": 1}


class RealClients(Scenario):
    def setUp(self) -> None:
        super().setUp()
        self.url = self.server.setting("master_url")
        self.program = shutil.which("boinc") or ""
        if not self.program:
            self.skipTest("BOINC's client is not on the path")
        if urllib.parse.urlsplit(self.url).hostname != "127.0.0.1":
            self.skipTest("the project's address is not on 127.0.0.1")

    def page(self, name: str, key: str = "") -> str:
        """With an account's key, it is the page as that volunteer sees it."""
        request = urllib.request.Request(self.url + name, headers={"Cookie": f"auth={key}"} if key else {})
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(request) as reply:
            return str(reply.read().decode())

    def join(self) -> Path:
        """Signs up as a volunteer's client would, and starts one. Returns its folder."""
        name = "volunteer" + secrets.token_hex(4)  # BOINC refuses a name that is a number
        form = {"email_addr": f"{name}@example.com", "passwd_hash": secrets.token_hex(16), "user_name": name}
        key = element(self.page("create_account.php?" + urllib.parse.urlencode(form)), "authenticator")
        self.assertTrue(key)
        folder = self.folder / name
        folder.mkdir()
        options = "".join(f"<{option}>1</{option}>\n" for option in OPTIONS)
        (folder / "cc_config.xml").write_text(f"<cc_config>\n<options>\n{options}</options>\n</cc_config>\n")
        preferences = "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in PREFERENCES.items())
        (folder / "global_prefs_override.xml").write_text(f"<global_preferences>\n{preferences}</global_preferences>\n")
        project = self.url.removeprefix("http://").strip("/").replace(":", "_").replace("/", "_")
        (folder / f"account_{project}.xml").write_text(
            f"<account>\n<master_url>{self.url}</master_url>\n<authenticator>{key}</authenticator>\n</account>\n")
        with open(folder / "client.log", "w") as log:
            client = subprocess.Popen([self.program, "--dir", folder, "--no_info_fetch", "--no_gui_rpc",
                                       "--no_priority_change"], stdout=log, stderr=log,
                                      env={"PATH": os.environ["PATH"], "OCL_ICD_VENDORS": "none"})
        self.addCleanup(client.wait)
        self.addCleanup(client.terminate)
        return folder

    def test_two_clients_finish_a_search_and_a_sweep(self) -> None:
        search, sweep = self.add_range(2), self.add_sweep(2)
        for name in (search, sweep):
            self.wait_for_copies(name, "TRUE", 4)
        clients = [self.join(), self.join()]
        try:
            wait_until(lambda: all(one["state"] == "finished" for one in self.server.campaigns(search, sweep)),
                       "both have finished", seconds=900)
        except TimeoutError:
            self.fail("\n".join((client / "client.log").read_text() for client in clients))
        self.assert_answer_of_one_run(search, 2)
        for name in (search, sweep):
            self.assertEqual(self.server.count_copies(name, f"{VALID} AND granted_credit > 0"), 4)
            names_an_upload = "stderr_out REGEXP '_r[0-9]+_[0-9]'"
            self.assertEqual(self.server.count_copies(name, names_an_upload), 0)
        self.assertIn('href="burro.html"', self.page(""))
        self.assertNotIn("No news forum", self.page(""))
        wait_until(lambda: search in self.page("burro.html"), "the public page has the search")
        [[key]] = self.server.sql("SELECT authenticator FROM user ORDER BY id DESC LIMIT 1")
        wait_until(lambda: "3711 takes 237 steps" in self.page("burro_finds.php", key), "a finder sees the record")

    def test_the_form_of_preferences_sets_a_hosts_pace(self) -> None:
        self.add_range(4)
        host = Host(self.server)
        page = self.page("prefs_edit.php?subset=project", host.key)
        tokens = dict(re.findall(r'name="?(tnow|ttok)"? value="?(\w+)', page))
        form = {"subset": "project", "action": "save", "resource_share": 100, "no_cpu": "on", "gentle": "on",
                "gpu_share": 30, "cpu_threads": 2, **tokens}
        self.assertIn("30%", self.page("prefs_edit.php?" + urllib.parse.urlencode(form), host.key))
        self.fetch(host, 1)
        self.assertRegex(host.tasks[0].plan_class, "^burro_cpu_mt")
        self.assertEqual(float(element(host.last_reply, "avg_ncpus")), 2)
        self.assertEqual([element(host.last_reply, tag) for tag in ("gentle", "gpu_share")], ["1", "30"])
