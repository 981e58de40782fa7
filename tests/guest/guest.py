# SPDX-License-Identifier: GPL-2.0-or-later
"""A booted guest, watched for kernel trouble whenever the host waits for it."""

import os
import re
import shlex
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from .build import PLUGIN, build
from .cache import GuestError
from .initrd import make_initrd
from .kernels import DEFAULT_KERNEL
from .process import TIMEOUT, Agent, Process, Result, Sink
from .qemu import DIMM_SIZE, KERNEL_OPTIONS, MEMORY, MMUS, Qemu

KERNEL = os.environ.get("HTMTAP_KERNEL") or DEFAULT_KERNEL
MMU = os.environ.get("HTMTAP_MMU") or "radix"
# With no firmware to format it, the NVRAM is reported as corrupt at each boot.
TROUBLE = re.compile(r"WARNING: (?!nvram)|BUG:|Oops|UBSAN:|Kernel panic|Call Trace:|cut here"
                     r"|blocked for more than|detected stall|self-detected")
# kmemleak reports an object once it is 5 seconds old and two scans have found it unchanged.
LEAK_SCAN = "cd /sys/kernel/debug; echo scan >kmemleak; sleep 5; echo scan >kmemleak; cat kmemleak"

# A string is a shell script; a list is a program and its arguments.
Command = str | Sequence[str]


class Guest:
    """`append` extends the kernel's command line, and `modules` names stock modules for modprobe.

    Every wait raises GuestError, and ends the guest, if the kernel has warned or the time is up.
    """

    def __init__(self, kernel: str = KERNEL, mmu: str = MMU, *, cpus: int = 2, nodes: int = 1,
                 memory: int = MEMORY, append: str = "", modules: Sequence[str] = ()) -> None:
        if mmu not in MMUS:
            raise GuestError(f"there is no MMU '{mmu}'; give {' or '.join(MMUS)}")
        parts = build(kernel)
        self.kernel = parts.kernel
        self._scans_leaks = self.kernel.finds_leaks
        self._paused = False
        self._trouble = TROUBLE
        plugin = f"{PLUGIN},kernel={'on' if self.kernel.traceable else 'off'}"
        with tempfile.TemporaryDirectory(prefix="htmtap-guest-") as work:
            initrd = make_initrd(Path(work), parts, modules)
            self._qemu = Qemu(["-kernel", str(self.kernel.image), "-initrd", str(initrd),
                               "-append", f"{KERNEL_OPTIONS} {MMUS[mmu]} {append}",
                               "-plugin", plugin], cpus, nodes, memory)
            self._agent = Agent(self._qemu.port, self._wait)
            self.alive = True
            self.check(["true"])

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, exception: object, *_: object) -> None:
        if exception:
            self._kill()
        self.close()

    def start(self, command: Command, *, stdin: bytes | BinaryIO = b"",
              stdout: Sink | None = None, stderr: Sink | None = None) -> Process:
        """Start a command as root, in /tmp. Output that no sink takes is collected."""
        if not self.alive:
            raise GuestError("the guest is no longer running")
        if self._paused:
            self.qmp("cont")
            self._paused = False
        argv = ["sh", "-c", command] if isinstance(command, str) else command
        return Process(self._agent, argv, stdin, stdout, stderr)

    def run(self, command: Command, *, stdin: bytes | BinaryIO = b"",
            timeout: float = TIMEOUT) -> Result:
        return self.start(command, stdin=stdin).wait(timeout)

    def check(self, command: Command, *, stdin: bytes | BinaryIO = b"",
              timeout: float = TIMEOUT) -> bytes:
        """The standard output of a command that must succeed; a script stops at any failure."""
        argv = ["sh", "-ec", command] if isinstance(command, str) else command
        status, stdout, stderr = self.run(argv, stdin=stdin, timeout=timeout)
        if status:
            raise GuestError(f"{command!r} ended with status {status}:\n"
                             + stderr.decode(errors="replace"))
        return stdout

    def put(self, path: str, content: bytes | Path) -> None:
        """Write a file in the guest. A host file keeps its mode."""
        script = f"cat >{shlex.quote(path)}"
        if isinstance(content, bytes):
            self.check(script, stdin=content)
            return
        with content.open("rb") as source:
            self.check(f"{script}; chmod {content.stat().st_mode & 0o777:o} {shlex.quote(path)}",
                       stdin=source)

    def get(self, path: str) -> bytes:
        return self.check(["cat", path])

    def pause(self) -> None:
        """Until the next command. The timer ticks of an idle guest take a sixth of a host CPU."""
        self.qmp("stop")
        self._paused = True

    def qmp(self, command: str, **arguments: Any) -> Any:
        return self._qemu.qmp(command, arguments)

    def add_memory(self, slot: int = 0, node: int = 0) -> range:
        """Plug in 256 MiB, wait until it is online, and return its logical addresses."""
        address = self._qemu.dimm_address(slot)
        self.qmp("device_add", driver="pc-dimm", id=f"dimm{slot}", memdev=f"bank{slot}",
                 addr=address, node=node)
        state = f"/sys/devices/system/memory/memory{address // DIMM_SIZE}/state"
        self.check(f"until grep -qsx online {state}; do sleep 0.1; done")
        return range(address, address + DIMM_SIZE)

    def remove_memory(self, slot: int = 0) -> None:
        """Unplug what add_memory() added, and wait until the kernel has given it up."""
        def gone() -> bool:
            return all(device["data"]["id"] != f"dimm{slot}"
                       for device in self.qmp("query-memory-devices"))

        self.qmp("device_del", id=f"dimm{slot}")
        self._wait(gone, TIMEOUT, f"the removal of memory slot {slot}")

    def console(self) -> str:
        """The kernel's warnings and errors so far, and QEMU's."""
        return self._qemu.console()

    def check_leaks(self) -> None:
        """On a kernel with kmemleak, fail if memory has leaked."""
        if self.alive and self._scans_leaks and (report := self.check(LEAK_SCAN)):
            self._fail(f"the guest's kernel leaked memory:\n{report.decode(errors='replace')}")

    def lock_down(self) -> None:
        """For good. That closes debugfs, so the last scan for leaks comes first."""
        self.check_leaks()
        self._scans_leaks = False
        self.check("echo confidentiality >/sys/kernel/security/lockdown")

    def expect_oops(self) -> None:
        """For good: the kernel survives one, and only a panic counts as trouble."""
        self.check_leaks()
        self._scans_leaks = False
        self._trouble = re.compile("Kernel panic")
        self.check("echo 0 >/proc/sys/kernel/panic_on_oops")

    def close(self) -> None:
        try:
            self.check_leaks()
            if self.alive:
                self._check_kernel()
        finally:
            self._kill()

    def _kill(self) -> None:
        self.alive = False
        self._qemu.kill()

    def _fail(self, cause: str) -> NoReturn:
        self._kill()
        raise GuestError(f"{cause}; the console says:\n{self.console()[-20000:]}")

    def _check_kernel(self) -> None:
        if self._trouble.search(self.console()):
            time.sleep(1)  # for the rest of the report
            self._fail("the guest's kernel reported trouble")
        if self._qemu.process.poll() is not None:
            self._fail("the guest stopped")

    def _wait(self, condition: Callable[[], bool], timeout: float, what: str) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            self._check_kernel()
            if time.monotonic() > deadline:
                self._fail(f"the guest hangs: waited {timeout:g} s for {what}")
            self._agent.changed.wait(0.1)
            self._agent.changed.clear()
        self._check_kernel()
