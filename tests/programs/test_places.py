"""The private /tmp and encrypted folders."""

import functools
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import BUILT, DATA, HERE, PATIENCE, Case, pipe

TOOL = BUILT / "file_tool"


@functools.cache
def can_trace() -> bool:
    return bool(shutil.which("strace")) and subprocess.run(["strace", "true"], capture_output=True).returncode == 0


class Places(Case):
    def setUp(self) -> None:
        super().setUp()
        for name in ("vault", "second", "own"):
            (self.folder / name).mkdir()
        self.vault = self.folder / "vault"

    def tool(self, commands: str, program: Path = TOOL) -> str:
        return self.output(program, *commands.split()).strip()

    def refuses(self, commands: str, complaint: str, program: Path = TOOL) -> None:
        self.assertIn(complaint, self.refusal(program, *commands.split()))

    def strace(self, *options: str) -> tuple[str, ...]:
        if not can_trace():
            self.skipTest("strace is missing, or may not trace here")
        return ("strace", "-o", "trace", *options)

    def walks_like_the_kernel(self, place: str, *arguments: str) -> None:
        native = self.folder / "native"
        native.mkdir(exist_ok=True)
        expected = self.output(BUILT / "native/file_walk", native, *arguments).splitlines()
        found = self.output(BUILT / "file_walk", place, *arguments).splitlines()
        for number, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
            self.assertEqual(ours, theirs, f"{arguments}, line {number}, after {found[number - 4:number]}")

    def test_tmp_behaves_like_the_kernel(self) -> None:
        for seed in range(4):
            self.walks_like_the_kernel("/tmp", str(seed), "3000", "all")
            shutil.rmtree(self.folder / "native")

    def test_an_encrypted_folder_behaves_like_the_kernel(self) -> None:
        # Each run starts with what the one before left open at its exit.
        for seed in range(4):
            self.walks_like_the_kernel("vault", str(seed), "800")

    def test_tmp_is_not_the_hosts_and_ends_with_the_program(self) -> None:
        path = Path("/tmp", self.folder.name + " private")
        self.assertEqual(self.output(TOOL, "open", path, "write", "a9", "view", path, "show"), "a9\n")
        self.assertFalse(path.exists())
        self.assertIn("No such file", self.refusal(TOOL, "view", path))

    def test_threads_share_files(self) -> None:
        for place in ("/tmp", "vault"):
            self.assertEqual(self.tool(f"crowd {place} view shared show view latest show"), "c100000\nc5000")
        self.assertEqual({path.name for path in self.vault.iterdir()}, {"shared", "latest"})

    def test_a_file_larger_than_its_cache(self) -> None:
        self.tool("open vault/a write a20000000 seek 100 write b19000000 truncate 19500000")
        self.assertEqual(self.tool("size vault/a view vault/a show"), "19500000\na100 b19000000 a499900")
        self.assertEqual([path.name for path in self.vault.iterdir()], ["a"])
        self.assertNotIn(b"b" * 16, (self.vault / "a").read_bytes())

    def test_a_file_opens_only_unaltered_and_under_its_own_path(self) -> None:
        self.tool("open vault/a write a10000")
        stored = (self.vault / "a").read_bytes()
        for copy in ("vault/b", "second/a"):
            (self.folder / copy).write_bytes(stored)
            self.refuses(f"view {copy}", "another path")
        for offset in (200, 5000, len(stored) - 1):
            (self.vault / "a").write_bytes(stored[:offset] + bytes([stored[offset] ^ 1]) + stored[offset + 1:])
            self.refuses("view vault/a show", "was altered")
        (self.vault / "a").write_bytes(stored[:-4096])
        self.refuses("view vault/a show", "I/O error")
        self.write("vault/plain", "text")
        self.refuses("view vault/plain", "not an encrypted file")
        (self.vault / "link").symlink_to("a")
        self.refusal(TOOL, "view", "vault/link")
        self.tool("remove vault/plain remove vault/link")

    def test_renaming(self) -> None:
        self.tool("open vault/a write a5000 rename vault/a vault/b write b1")
        self.assertEqual(self.tool("view vault/b show"), "a5000 b1")
        self.refuses("rename vault/b second/b", "Cross-device")
        (self.vault / "folder").mkdir()
        self.refuses("rename vault/folder vault/other", "Cross-device")
        (self.vault / "b").rename(self.vault / "a")
        self.refuses("view vault/a", "another path")

    def test_a_shared_mapping_loses_no_write(self) -> None:
        self.tool("open vault/a write a9000 poke m10 seek 20 write b10")
        self.assertEqual(self.tool("view vault/a show"), "m10 a10 b10 a8970")
        writer = self.start(TOOL, *"open vault/a poke n5000 sync say synced wait".split())
        self.assertEqual(pipe(writer.stdout).readline(), b"synced\n")
        writer.kill()
        writer.wait(PATIENCE)
        self.assertEqual(self.tool("view vault/a show"), "n5000 a4000")

    def test_no_start_directory_makes_a_protected_place_overlap_another(self) -> None:
        policy = {
            "version": 1,
            "read": ["/", "..", f"{self.folder}/public"],
            "write": ["../drop"],
            "pinned": {"urandom": "0" * 64},
            "encrypted": ["vault", "tmp/kept"],
        }
        self.write("policy.json", json.dumps(policy))
        self.output("nsgx-cc", "--nsgx-policy=policy.json", HERE / "file_tool.c")
        command = (self.folder / "a.out", "open", "/tmp/private")
        self.output(*command)
        for start, other in (("public", '/public"'), ("drop", '"../drop"'), ("/dev", '"/dev"'), ("/", '"/tmp"')):
            (self.folder / start).mkdir(exist_ok=True)
            complaint = self.refusal("env", "-C", start, *command, status=-signal.SIGSEGV)
            self.assertRegex(complaint, f"from this start directory .* overlaps .*{other}")

    def test_the_layer_never_calls_a_programs_allocator(self) -> None:
        self.write("policy.json", '{"version": 1, "encrypted": ["vault"], "socket_batching": true}')
        self.output("nsgx-cc", "--nsgx-policy=policy.json", HERE / "no_allocator.c")
        self.output("./a.out")

    def test_keys(self) -> None:
        def variant(name: str, *options: str) -> Path:
            self.output("nsgx-cc", "--nsgx-policy", HERE / "file_tool.json", *options, HERE / "file_tool.c", "-o", name)
            return self.folder / name

        self.tool("open vault/a write a1 open own/a write b1")
        self.assertEqual(self.tool("view own/a show"), "b1")
        newer = variant("newer", "--nsgx-svn=1", "--nsgx-stack=1M")
        self.assertEqual(self.tool("open vault/a show write c1", newer), "a1")
        self.refuses("view own/a", "another key", newer)
        self.refuses("view vault/a", "higher security version")
        self.refuses("view vault/a", "another key", variant("other", "--nsgx-svn=1", "--nsgx-product-id=1"))
        self.environment["NSGX_STATE_DIR"] = "/dev/null/state"
        self.refuses("open vault/new", "no root key")

    def test_a_writer_keeps_other_processes_out(self) -> None:
        self.tool("open vault/a write a1")
        holder = self.start(TOOL, *"view vault/a say reading wait open vault/a say writing wait".split())
        self.assertEqual(pipe(holder.stdout).readline(), b"reading\n")
        self.assertEqual(self.tool("view vault/a show"), "a1")
        self.refuses("open vault/a", "in use by another process")
        pipe(holder.stdin).write(b"\n")
        pipe(holder.stdin).flush()
        self.assertEqual(pipe(holder.stdout).readline(), b"writing\n")
        self.refuses("view vault/a", "in use by another process")

    def test_sigterm_stores_what_was_written(self) -> None:
        writer = self.start(TOOL, *"open vault/a write a9000 say written wait".split())
        self.assertEqual(pipe(writer.stdout).readline(), b"written\n")
        writer.terminate()
        self.assertEqual(writer.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual(self.tool("view vault/a show"), "a9000")

    def survives_at_each_write(self, fault: str) -> None:
        """Each step that reported success holds, and the step that did not is whole or absent."""
        work = "open vault/a seek 5000 write b20000 sync say 1 rename vault/a vault/b say 2 truncate 6000 sync say 3"
        versions = ["a: a20000", "a: a5000 b20000", "b: a5000 b20000", "b: a5000 b1000"]
        self.tool("open vault/a write a20000")
        first = (self.vault / "a").read_bytes()
        seen = set()
        for count in range(1, 100):
            shutil.rmtree(self.vault)
            self.vault.mkdir()
            (self.vault / "a").write_bytes(first)
            outcome = self.attempt(*self.strace(f"--inject=pwrite64:{fault}:when={count}+"), TOOL, *work.split())
            name = "a" if (self.vault / "a").exists() else "b"
            version = versions.index(f"{name}: " + self.tool(f"view vault/{name} show"))
            self.assertIn(version - len(outcome.stdout.split()), (0, 1))
            seen.add(version)
            if outcome.returncode == 0:
                break
        self.assertEqual(seen, {0, 1, 2, 3})

    def test_a_kill_at_any_write_leaves_one_whole_version(self) -> None:
        self.survives_at_each_write("signal=KILL")

    def test_a_disk_that_fills_at_any_write_leaves_one_whole_version(self) -> None:
        self.survives_at_each_write("error=ENOSPC")

    def test_each_step_of_a_commit_is_on_the_disk_before_the_next(self) -> None:
        self.tool("open vault/a write a20000")
        self.output(*self.strace("-y", "-s0"), TOOL, *"open vault/a write b9000 sync say synced".split())
        steps = ""
        for call, path, rest in re.findall(r"^(\w+)\(\d+<(.*?)>(.*)", (self.folder / "trace").read_text(), re.M):
            part = "journal" if "journal" in path else "file" if path.endswith("vault/a") else ""
            if call in ("fsync", "fdatasync") and part:
                steps += f"sync-{part} "
            elif call == "pwrite64" and part:
                steps += "journal " if part == "journal" else "header " if ", 0) = " in rest else "nodes "
            elif call.startswith("write") and path.startswith("pipe"):
                steps += "returned "
        self.assertRegex(steps, "(journal )+sync-journal header sync-file (nodes )+sync-file header sync-file returned")

    def test_folders_of_format_1_open(self) -> None:
        shutil.copy(DATA / "sealing/root-v1.key", self.state / "root.key")
        (self.state / "root.key").chmod(0o600)
        shutil.copytree(DATA / "encrypted-folder/1", self.vault, dirs_exist_ok=True)
        self.assertEqual(self.tool("view vault/small show view vault/below/large show"), "s100\na3000 b3000 c3000")
        self.assertEqual(self.tool("view vault/interrupted show view vault/renamed show"), "o5000\nr10")
