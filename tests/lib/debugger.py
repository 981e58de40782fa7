# SPDX-License-Identifier: GPL-2.0-or-later
"""Drives the real gdb on a trace, and speaks its remote protocol."""
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from guest.sysroot import sysroot

from .reader import HTMTAP

LIBRARIES = "lib/powerpc64le-linux-gnu"
MARKER = "python import time; print('\\n@@@', time.perf_counter(), flush=True)"


class Answer(NamedTuple):
    text: str
    seconds: float


def converse(options: Sequence[str | Path], commands: Iterable[str],
             bare: bool = False) -> list[Answer]:
    """What gdb says as it opens, and then to each command. `bare` is `target remote |`."""
    words: list[str | Path] = [HTMTAP, "gdb", *options, "--"]
    if bare:
        server = shlex.join(map(str, [HTMTAP, "gdbserver", *options]))
        words = ["gdb-multiarch", "-iex", "set sysroot", "-ex", f"target remote | {server}"]
    words += ["-nx", "-batch", "-iex", MARKER, "-ex", MARKER]
    for command in commands:
        words += ["-ex", command, "-ex", MARKER]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", timeout=1800)
    parts = re.split(r"\n@@@ (\S+)\n", done.stdout)
    # The server's own end is no part of gdb's exit status.
    if not parts[-1].rstrip().endswith("detached]") or re.search(
            "Python Exception|internal-error|Sanitizer|runtime error", done.stdout):
        raise AssertionError(done.stdout[-20000:])
    times = [float(time) for time in parts[1::2]]
    return [Answer(text.strip(), end - start)
            for text, start, end in zip(parts[2::2], times, times[1:])]


def functions(backtrace: str) -> list[str]:
    return re.findall(r"(?m)^#\d+ +(?:0x\w+ in )?(.+?) \(", backtrace)


def link_libraries(root: Path) -> None:
    """Makes `root` a --symfs for the guest's own libraries."""
    (root / LIBRARIES).mkdir(parents=True)
    for folder in sysroot() / LIBRARIES, sysroot() / "usr" / LIBRARIES:
        for library in folder.glob("*.so.*"):
            if not (root / LIBRARIES / library.name).is_symlink():
                (root / LIBRARIES / library.name).symlink_to(library)


def packet(text: bytes) -> bytes:
    return b"$%s#%02x" % (text, sum(text) % 256)


class Remote:
    """A server, with acknowledgements. `printed` is what the last packet sent to gdb's console."""

    def __init__(self, *options: str | Path) -> None:
        self.server = subprocess.Popen([HTMTAP, "gdbserver", "-q", *options], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.printed = ""

    def close(self) -> int:
        self.server.communicate()
        return self.server.returncode

    def read_until(self, ends: bytes) -> bytes:
        assert self.server.stdout
        text = b""
        while not text or text[-1] not in ends:
            byte = self.server.stdout.read(1)
            assert byte, "the server has ended"
            text += byte
        return text

    def send(self, data: bytes) -> str:
        """The reply, or "-" if the packet is turned down."""
        assert self.server.stdin and self.server.stdout
        self.server.stdin.write(data)
        self.server.stdin.flush()
        self.printed = ""
        while self.read_until(b"$-").endswith(b"$"):
            reply = self.read_until(b"#")[:-1]
            assert int(self.server.stdout.read(2), 16) == sum(reply) % 256
            if reply == b"OK" or not reply.startswith(b"O"):
                return reply.decode()
            self.printed += bytes.fromhex(reply[1:].decode()).decode()
        return "-"

    def ask(self, text: str) -> str:
        return self.send(packet(text.encode()))

    def monitor(self, command: str) -> str:
        assert self.ask(f"qRcmd,{command.encode().hex()}") == "OK"
        return self.printed.strip()

    def number(self, text: str) -> int | None:
        reply = self.ask(text)
        return None if reply[0] in "Ex" else int.from_bytes(bytes.fromhex(reply), "little")

    def register(self, number: int) -> int | None:
        return self.number(f"p{number:x}")

    def memory(self, address: int) -> int | None:
        """A doubleword"""
        whole = len(self.ask(f"m{address:x},8")) == 16
        return self.number(f"m{address:x},8") if whole else None
