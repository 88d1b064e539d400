"""The limits on inputs in docs/reference.md. tests/unit has those that are inside an image or an EDL type."""

import json
import os
import struct

from tools import DATA, EDGER8R, EDL, FILE, KEY, MIB, QUOTE, SIGN, VERIFY, Kind, ToolTest, kinds

IMAGE = Kind("enclave.so", "", ["sgx_sign", "dump", "-dumpfile", "result", "-enclave", FILE], 16 << 30)
POLICY = ["nsgx", "policy", FILE]


def with_items(items):
    return "enclave { trusted { public void run(void); }; " + items + " };"


class Files(ToolTest):
    def test_one_byte_over_the_size_limit(self):
        for kind in [*kinds(), IMAGE]:
            with self.subTest(kind.name):
                os.truncate(self.folder / self.write(kind.name, kind.text), kind.size_limit + 1)
                self.refuses(kind.command, kind.name, f"{kind.name} is larger than the limit of {kind.size_limit} ")

    def test_a_file_of_exactly_the_limit(self):
        text = (DATA / "image/tiny.xml").read_text().ljust(MIB)
        self.succeeds([*SIGN, "-key", KEY, "-config", FILE], self.write("config.xml", text))

    def test_an_endless_device(self):
        for kind in [*kinds(), IMAGE]:
            with self.subTest(kind.name):
                limit = min(kind.size_limit, 16 * MIB)
                self.refuses(kind.command, "/dev/zero", f"/dev/zero is larger than the limit of {limit} ")

    def test_a_folder(self):
        (self.folder / "empty").mkdir()
        for kind in [*kinds(), IMAGE]:
            with self.subTest(kind.name):
                self.refuses(kind.command, "empty", "empty.*(Is a directory|is a folder|holds no certificate)")

    def test_a_pipe_without_a_writer(self):
        os.mkfifo(self.folder / "pipe")
        for process in [self.start(kind.command, "pipe") for kind in [*kinds(), IMAGE]]:
            with self.subTest(process.args):
                self.check_refusal(process, "pipe is a pipe that nothing writes to")

    def test_a_pipe_with_a_writer(self):
        for kind in kinds():
            with self.subTest(kind.name):
                self.write("sample", kind.text)
                self.succeeds(["bash", "-c", '"$@" <(cat sample)', "-", *self.with_file_last(kind.command)])

    @staticmethod
    def with_file_last(command):
        place = command.index(FILE)
        option = [command[place - 1]] if command[place - 1].startswith("-") else []
        return command[: place - len(option)] + command[place + 1 :] + option


class Contents(ToolTest):
    def test_edl(self):
        self.write("empty.edl", "enclave { };")
        for items, cause in [
            ("struct " + "x" * 4097 + " { int i; };", "name has more than 4096 bytes"),
            ("struct s { int i" + "[1]" * 65 + "; };", "more than 64 dimensions"),
            ("untrusted { void out(void) allow(" + "run, " * 4096 + "run); };", "more than 4096 names"),
            ("".join(f'include "{index}.h" ' for index in range(4097)), "more than 4096 files"),
            ('from "empty.edl" import *;' * 16385, "more than 16384 imports"),
        ]:
            with self.subTest(cause):
                self.refuses([*EDGER8R, FILE], self.write("e.edl", with_items(items)), cause)

    def test_imports_whose_paths_double_at_each_level(self):
        levels = range(30)
        for level in levels:
            for side in "ab":
                imports = "".join(f'from "{other}{level + 1}.edl" import *;' for other in "ab" if level < levels[-1])
                self.write(f"{side}{level}.edl", f"enclave {{ {imports} untrusted {{ void {side}{level}(); }}; }};")
        names = ", ".join(f"a{level}" for level in levels)
        self.write("e.edl", with_items(f'from "a0.edl" import {names};'))
        self.refuses([*EDGER8R, FILE], "e.edl", "16384 imports")

    def test_the_preprocessor(self):
        self.write("show", "ulimit -d >&2; ulimit -t >&2; exit 1")
        command = [*EDGER8R, FILE, "--preprocessor", "bash show"]
        self.refuses(command, "plain.edl", "^524288\n20\n.*512 MiB and 20 seconds")
        doublings = "".join(f"#define M{level + 1} M{level} M{level}\n" for level in range(13))
        self.write("e.edl", f"#define M0 {'x' * 1000}\n{doublings}M13\n{EDL}")
        self.refuses([*EDGER8R, FILE], "e.edl", "after preprocessing the file is over 4 MiB")
        self.write("e.edl", "#define N 1\n" + EDL)
        self.refuses(["bash", "-c", "sgx_edger8r <(cat e.edl)"], None, "cannot be a pipe")

    def test_deep_xml(self):
        text = "<EnclaveConfiguration>" + "<ProdID>" * 60000 + "</ProdID>" * 60000 + "</EnclaveConfiguration>"
        self.refuses([*SIGN, "-key", KEY, "-config", FILE], self.write("config.xml", text), "one number and nothing")

    def test_policies(self):
        verify = [*VERIFY, QUOTE, "--policy", FILE]
        crl = str(DATA / "attestation/synthetic.crl")
        for command, settings, cause in [
            (POLICY, {"read": [f"/{index}" for index in range(4097)]}, "4097 rules, and may have 4096"),
            (POLICY, {"read": ["x" * 4001]}, "1 to 4000 bytes"),
            (POLICY, {"read": [{}] * 200000}, "200000 items, and may have 16384"),
            (verify, {"enclaves": [{}] * 16385}, "16385 items, and may have 16384"),
            (verify, {"collateral": [crl] * 4097}, "more than 4096 certificates and CRLs"),
        ]:
            with self.subTest(cause):
                self.refuses(command, self.write("policy.json", json.dumps({"version": 1, **settings})), cause)
        for command in POLICY, verify:
            self.refuses(command, self.write("policy.json", "[" * MIB), "nested deeper")

    def test_certificates(self):
        command = [*VERIFY, QUOTE, "--chain", FILE]
        table = struct.pack("<16sII", b"guid", 34 * 24, 1) * 33 + bytes(25)
        self.refuses(command, self.write("table", table), "33 entries, and may have 32")
        for index in range(17):
            os.truncate(self.folder / self.write(f"large/{index}", ""), 4 * MIB)
        self.refuses(command, "large", "more than 4096 files or 64 MiB")
        for index in range(4097):
            self.write(f"many/{index}", "")
        self.refuses(command, "many", "more than 4096 files or 64 MiB")
