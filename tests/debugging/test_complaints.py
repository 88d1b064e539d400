"""What developers complain of on other SDKs, where no other area's test covers it."""

import re
import shutil

from harness import BUILT, SDK, Case
from subject import APP, HERE


class Complaints(Case):
    def test_a_cell_that_dies_at_its_start_fails_creation_with_the_cause(self) -> None:
        for name in "lib64/libsgx_urts.so.2", "libexec/nsgx-monitor":
            (self.folder / name).parent.mkdir()
            shutil.copy(SDK / name, self.folder / name)
        self.environment["LD_LIBRARY_PATH"] = "lib64"
        for ending, cause in ("exit 5", "exited with status 5"), ("kill -KILL $$", "was killed by SIGKILL"):
            self.write("libexec/nsgx-cell", f"#!/bin/sh\n{ending}\n").chmod(0o755)
            self.assertRegex(self.refusal(APP, "sum"), f"creating .* failed with .*process {cause}")

    def test_a_thread_that_reuses_blocks_does_not_need_the_heaps_lock(self) -> None:
        self.assertEqual(self.output(APP, "allocate"), "done\n")

    def test_the_trusted_archives_hold_no_folder_or_date_of_their_build(self) -> None:
        archives = [*SDK.glob("lib64/libsgx_t*.a"), *SDK.glob("lib64/libnsgx_t*.a"), SDK / "lib64/libsgx_pthread.a"]
        self.assertGreater(len(archives), 10)
        for archive in {archive.resolve() for archive in archives}:
            content = archive.read_bytes()
            for folder in HERE.parent.parent, SDK.parent:
                # A folder such as /src is also the end of other paths.
                at_a_start = rb"(?<![\w.+-])" + re.escape(f"{folder}/".encode())
                self.assertIsNone(re.search(at_a_start, content), f"{archive} names {folder}")
            # As __DATE__ gives it. OpenSSL's release date and musl's are spelled otherwise.
            self.assertIsNone(re.search(rb"\b[A-Z][a-z]{2} [ \d]\d 20\d\d\b", content), archive)

    def test_mrenclave_does_not_depend_on_the_day_of_signing(self) -> None:
        sign = (SDK / "bin/x64/sgx_sign", "sign", "-key", self.state / "development-key.pem", "-print-mrenclave")
        printed = set()
        for day in "1", "1700000000":
            self.environment["SOURCE_DATE_EPOCH"] = day
            printed.add(self.output(*sign, "-enclave", BUILT / "subject.so", "-out", day).split("MRENCLAVE")[1][:70])
        self.assertNotEqual((self.folder / "1").read_bytes(), (self.folder / "1700000000").read_bytes())
        self.assertEqual(len(printed), 1)
