"""The samples that link a distribution's static libraries."""

import os
import random
import shutil
import signal
import time

from harness import PATIENCE, Case, pipe

SQLITE = os.environ["TEST_SQLITE"]
SERVER = os.environ["TEST_SERVER"]

SCHEMA = """
CREATE TABLE account(id INTEGER PRIMARY KEY, balance, note); CREATE TABLE log(id INTEGER PRIMARY KEY, note);
WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 300) INSERT INTO account SELECT i, 100, zeroblob(900) FROM n;
"""
TRANSFER = (
    "BEGIN; UPDATE account SET balance = balance + 7 WHERE id % 30 = {0}; "
    "UPDATE account SET balance = balance - 7 WHERE id % 30 = {1}; "
    "INSERT INTO log(note) VALUES ('confidential ' || hex(randomblob(700))); COMMIT; SELECT max(id) FROM log;\n"
)


class Samples(Case):
    def sql(self, statements: str) -> list[str]:
        return self.output(SQLITE, "vault/bank.db", given=statements.encode()).split()

    def is_unreadable_on_disk_and_intact_after_kills(self, mode: str, kills: int) -> None:
        (self.folder / "vault").mkdir()
        self.assertEqual(self.sql(f"PRAGMA journal_mode = {mode};{SCHEMA}"), [mode])
        work = self.write("work.sql", "".join(TRANSFER.format(turn % 30, turn * 7 % 30) for turn in range(20000)))
        for _ in range(kills):
            with work.open("rb") as statements:
                writer = self.start(SQLITE, "vault/bank.db", stdin=statements)
            first = pipe(writer.stdout).readline()
            time.sleep(random.uniform(0, 0.03))
            writer.kill()
            self.assertEqual(writer.wait(PATIENCE), -signal.SIGKILL)
            committed = int((first + pipe(writer.stdout).read()).split()[-1])
            for file in (self.folder / "vault").iterdir():
                self.assertNotRegex(file.read_bytes(), b"confidential|SQLite format|CREATE TABLE")

            found = self.sql("PRAGMA integrity_check; SELECT sum(balance) FROM account; SELECT count(*) FROM log;")
            self.assertEqual(found[:2], ["ok", "30000"])
            self.assertIn(int(found[2]) - committed, (0, 1))
        self.assertEqual(self.sql("DELETE FROM log; VACUUM; PRAGMA integrity_check;"), ["ok"])

    def test_sqlite_with_a_rollback_journal(self) -> None:
        self.is_unreadable_on_disk_and_intact_after_kills("delete", 20)

    def test_sqlite_with_a_write_ahead_log(self) -> None:
        self.is_unreadable_on_disk_and_intact_after_kills("wal", 8)

    def test_curl_talks_to_the_https_server(self) -> None:
        if not shutil.which("curl"):
            self.skipTest("curl is not installed")
        server = self.start(SERVER)
        url = pipe(server.stdout).readline().decode().strip()
        self.assertRegex(url, r"^https://127\.0\.0\.1:\d+$")
        curl = ("curl", "--disable", "--silent", "--show-error", "--max-time", "30")
        trusting = (*curl, "--cacert", "certificate.pem")
        self.assertEqual(self.output(*trusting, f"{url}/one"), "Visitor 1 said over TLSv1.3: GET /one HTTP/1.1\n")
        self.assertIn("certificate", self.refusal(*curl, url, status=60))
        self.assertIn("Visitor 2 said over TLSv1.2", self.output(*trusting, "--tls-max", "1.2", url))
        server.terminate()
        self.assertEqual(server.wait(PATIENCE), -signal.SIGTERM)
