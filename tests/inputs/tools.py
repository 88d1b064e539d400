"""Every kind of file that the tools read, with a clean sample and a command that shows what was read."""

import os
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

SDK = Path(os.environ["NSGX_SDK"])
DATA = Path(__file__).resolve().parent.parent / "data"
FILE = "{}"
KIB, MIB = 1 << 10, 1 << 20

ENCLAVE = str(DATA / "image/tiny.signed.so")
KEY = str(DATA / "sealing/signing-key.pem")
EXPORTED = str(DATA / "sealing/exported-v1.pem")
QUOTE = str(DATA / "attestation/snp-v1.quote")
EDL = "enclave {\n// größe\ntrusted { public void run([in, size=0xa0] char *bytes); };\n};\n"

EDGER8R = ["sgx_edger8r", "--untrusted"]
SIGN = ["sgx_sign", "sign", "-resign", "-enclave", ENCLAVE, "-out", "result"]
VERIFY = ["nsgx-verify", "quote", "--at", "2025-04-11"]
IMPORT = ["nsgx", "key", "import", "--state-dir", "state"]


@dataclass
class Kind:
    name: str
    text: str
    command: list
    size_limit: int
    result: str = ""  # the file that the command writes, if it does not print its result
    comment: str = ""
    hexadecimal: str = ""  # matches digits whose case is free


def kinds():
    digits = r'(?<=")[0-9a-f]{64,}'
    crl = subprocess.check_output(["openssl", "crl", "-inform", "DER", "-in", DATA / "attestation/synthetic.crl"])
    words = "Made on Monday\n"
    return [
        Kind("e.edl", EDL, [*EDGER8R, FILE], 4 * MIB, "e_u.c", "/* é */\n", "0xa0"),
        Kind("e.hot", "run\n", [*EDGER8R, "plain.edl", "--hot-calls", FILE], 4 * MIB, "plain_u.c", "# é\n"),
        Kind("config.xml", (DATA / "image/tiny.xml").read_text(), [*SIGN, "-key", KEY, "-config", FILE], MIB,
             "result", "<!-- é -->\n", "0xF+E"),
        Kind("signing.pem", Path(KEY).read_text(), [*SIGN, "-key", FILE], MIB, "result", words),
        Kind("program.json", (DATA / "posix/policy-v1.json").read_text(), ["nsgx", "policy", FILE], 4 * MIB, "",
             "// é\n", digits),
        Kind("verifier.json", (DATA / "tpm/policy.json").read_text(),
             [*VERIFY, str(DATA / "tpm/tpm-v1.quote"), "--policy", FILE], 4 * MIB, "", "// é\n", digits),
        Kind("quote.txt", Path(QUOTE).read_bytes().hex("\n", 32), ["nsgx-verify", "show", FILE], 16 * MIB, "", "",
             "[a-f]"),
        Kind("crl.pem", crl.decode(), ["nsgx-verify", "embed", "--any-enclave", "--crl", FILE], 4 * MIB, "", words),
        Kind("exported.pem", Path(EXPORTED).read_text(), [*IMPORT, FILE, "--key", KEY], 64 * KIB, "", words),
        Kind("recipient.pem", Path(KEY).read_text(), [*IMPORT, EXPORTED, "--key", FILE], 64 * KIB, "", words),
    ]


class ToolTest(unittest.TestCase):
    """Each test has a folder of its own."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="nsgx-inputs-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.write("plain.edl", EDL)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def start(self, command, file=None, **options):
        variables = dict(os.environ, SOURCE_DATE_EPOCH="0", NSGX_ROOT="simulated",
                         PATH=f"{SDK}/bin:{SDK}/bin/x64:{os.environ['PATH']}")
        return subprocess.Popen([file if word == FILE else word for word in command], cwd=self.folder, env=variables,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                errors="replace", **options)

    def finish(self, process):
        try:
            output, errors = process.communicate(timeout=100)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def succeeds(self, command, file=None):
        outcome = self.finish(self.start(command, file))
        self.assertEqual(outcome.returncode, 0, outcome.stdout + outcome.stderr)
        return outcome.stdout

    def check_refusal(self, process, pattern):
        outcome = self.finish(process)
        self.assertIn(outcome.returncode, (1, 2), outcome.stderr)
        self.assertRegex(outcome.stdout + outcome.stderr, pattern)

    def refuses(self, command, file, pattern):
        self.check_refusal(self.start(command, file), pattern)
