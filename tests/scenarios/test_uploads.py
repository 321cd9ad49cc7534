"""Nobody can upload what is not theirs, or too much. docs/development.md says how to run these."""
import gzip
import re
from pathlib import Path

from tests.scenarios.hosts import Forger, Host, element
from tests.scenarios.scenario import INVALID, UNSENT, VALID, Scenario
from tests.scenarios.server import wait_until


class Uploads(Scenario):
    def uploaded(self, description: str) -> list[Path]:
        return list(Path(self.server.setting("upload_dir")).glob(f"*/{element(description, 'name')}"))

    def test_a_forger_who_knows_its_name_cannot_overwrite_an_honest_upload(self) -> None:
        name = self.add_range(1)
        honest, forger = Host(self.server), Forger(self.server)
        for host in (honest, forger):
            self.fetch(host, 1)
        theirs, own = (host.tasks[0].outputs["result.json"] for host in (honest, forger))
        honest.return_tasks()
        [path] = self.uploaded(theirs)
        before = path.read_bytes()

        forged = gzip.compress(forger.compute(forger.tasks[0])["result.json"])
        renamed = own.replace(element(own, "name"), element(theirs, "name"))
        self.assertIn("invalid signature", forger.upload(renamed, forged))
        unsigned = re.sub("<xml_signature>.*</xml_signature>", "", renamed, flags=re.DOTALL)
        self.assertIn("missing signature", forger.upload(unsigned, forged))
        self.assertEqual(path.read_bytes(), before)

        forger.return_tasks()
        self.finish(name, [Host(self.server)])
        self.assert_answer_of_one_run(name, 1)
        self.assertEqual(self.server.count_copies(name, f"{INVALID} AND userid = {forger.user}"), 1)
        self.assertGreater(self.credit_of(honest), 0)

    def test_an_upload_past_its_size_limit_is_not_stored(self) -> None:
        self.add_range(1)
        host = Host(self.server)
        self.fetch(host, 1)
        description = host.tasks[0].outputs["result.json"]
        limit = element(description, "max_nbytes")
        too_much = bytes(int(limit) + 1)
        self.assertIn("exceeds limit", host.upload(description, too_much))
        raised = description.replace(f"<max_nbytes>{limit}", f"<max_nbytes>{limit}0")
        self.assertIn("invalid signature", host.upload(raised, too_much))
        self.assertEqual(self.uploaded(description), [])

    def test_switching_certificates_on_spoils_no_job_and_ends_by_itself(self) -> None:
        self.server.stop_daemons()
        self.server.sql("UPDATE result SET server_state = 5, outcome = 4 WHERE server_state = 4")  # of other scenarios
        self.server.change_settings(dont_generate_upload_certificates=1, ignore_upload_certificates=1)
        self.addCleanup(self.server.change_settings, dont_generate_upload_certificates=0, ignore_upload_certificates=0)
        self.server.start_daemons()
        name = self.add_range(3)
        self.wait_for_copies(name, UNSENT, 6)
        early = Host(self.server)
        self.fetch(early, 3)
        self.assertNotIn("xml_signature", early.tasks[0].outputs["result.json"])

        self.server.upgrade()
        self.assertIn("3 copies lack one", " ".join(self.server.warnings()))
        early.return_tasks()
        wait_until(lambda: self.server.setting("ignore_upload_certificates") == "0", "certificates are required")
        self.finish(name, [Host(self.server)])  # with the copies that were made before, and signed since
        self.assertEqual(self.server.count_copies(name, VALID), 6)
        self.assertEqual(self.server.count_copies(name, "TRUE"), 6)
