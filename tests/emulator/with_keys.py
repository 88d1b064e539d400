"""Runs commands on a processor with protection keys: this one if it will do, and otherwise QEMU's.

The emulator stands in for absent hardware only. It boots Debian's kernel, which fetch_kernel.sh unpacks, with no
network and with this machine's files read-only. All commands share that boot. With neither, the status is 77.
"""

import argparse
import lzma
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
OLDEST_KERNEL = (6, 12)
MODULES = ("netfs", "9pnet", "9pnet_virtio", "9p")
KERNEL_OPTIONS = "console=ttyS0 loglevel=1 oops=panic panic=-1 mitigations=off cryptomgr.notests no_timer_check"
VERDICT = "The guest's commands ended with status"

# The guest's /tmp could hide the build, so its scratch folder is /dev/shm.
INIT = """#!/busybox sh
for module in {modules}; do /busybox insmod /$module.ko; done
/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
/busybox mount -t proc proc /host/proc
/busybox mount -t devtmpfs dev /host/dev
/busybox mkdir /host/dev/shm
/busybox mount -t tmpfs scratch /host/dev/shm
TMPDIR=/dev/shm /busybox chroot /host /bin/sh -c {script}
echo "{verdict} $?"
/busybox reboot -f
"""


def has_keys() -> bool:
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    return "ospke" in Path("/proc/cpuinfo").read_text().split() and version >= OLDEST_KERNEL


def script_for(commands: list[list[str]]) -> str:
    """Runs them all, and fails if any does."""
    steps = [f"{shlex.join(command)} || status=1" for command in commands]
    settings = 'export NSGX_MONITOR=on-demand NSGX_STATE_DIR="$(mktemp -d)"'
    return "\n".join([settings, "status=0", *steps, 'rm -r "$NSGX_STATE_DIR"', "exit $status"])


def make_initramfs(folder: Path, kernel: Path, busybox: str, script: str) -> Path:
    root = folder / "root"
    (root / "host").mkdir(parents=True)
    shutil.copy(busybox, root / "busybox")
    for name in MODULES:
        (root / f"{name}.ko").write_bytes(lzma.decompress((kernel / f"{name}.ko.xz").read_bytes()))
    (root / "init").write_text(INIT.format(modules=" ".join(MODULES), script=shlex.quote(script), verdict=VERDICT))
    (root / "init").chmod(0o755)
    names = "\n".join(path.name for path in root.iterdir()).encode()
    archive = subprocess.check_output([busybox, "cpio", "-o", "-H", "newc"], input=names, cwd=root)
    (folder / "initramfs").write_bytes(archive)
    return folder / "initramfs"


def emulate(qemu: str, kernel: Path, initramfs: Path) -> int:
    # The processors take turns. With a thread for each, QEMU 7 lets one keep running code that the other has
    # patched, and the kernel, which patches itself as it boots, now and then dies of a leftover INT3.
    command = [qemu, "-accel", "tcg,thread=single", "-smp", "2"]
    # QEMU 7 takes the IRETQ of user code for an access by the kernel, which SMAP would refuse.
    command += ["-cpu", "max,-smap", "-m", "1024", "-nodefaults", "-no-reboot"]
    command += ["-display", "none", "-serial", "stdio", "-nic", "none"]
    command += ["-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"]
    command += ["-kernel", str(kernel / "vmlinuz"), "-initrd", str(initramfs)]
    command += ["-append", KERNEL_OPTIONS]
    status = 1
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as guest:
        for line in guest.stdout or []:
            print(line, end="", flush=True)
            if line.startswith(VERDICT):
                status = int(line.split()[-1])
    return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", type=Path, required=True, help="the folder that fetch_kernel.sh filled")
    parser.add_argument("--run", nargs=argparse.REMAINDER, required=True, help="a command; may be given again")
    options = parser.parse_args()
    commands: list[list[str]] = [[]]
    for word in options.run:
        if word == "--run":
            commands.append([])
        else:
            commands[-1].append(word)

    if has_keys():
        return subprocess.run(["/bin/sh", "-c", script_for(commands)]).returncode
    qemu, busybox = shutil.which("qemu-system-x86_64"), shutil.which("busybox")
    if not qemu or not busybox or not (options.kernel / "vmlinuz").exists():
        print("Skipped: this needs protection keys and Linux 6.12, or qemu-system-x86, busybox-static and a kernel")
        return SKIPPED
    print("This machine lacks protection keys or Linux 6.12, so what follows runs under emulation.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        initramfs = make_initramfs(Path(folder), options.kernel, busybox, script_for(commands))
        return emulate(qemu, options.kernel, initramfs)


if __name__ == "__main__":
    sys.exit(main())
