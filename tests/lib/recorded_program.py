# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings of a cross-built program, with the pages that name its code."""
import re
import subprocess
from pathlib import Path

from . import objdump, recording
from .reader import ReaderTest, Record, parse
from .staged import LP, PAGE, PHYS, Loaded, addresses, build_id, compile_to, tool
from .trace import Trace

QEMU_BIAS = 0x40_0000_0000


class ProgramTest(ReaderTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = Loaded(compile_to(self.folder / "settings", "samples/settings.c"))
        self.symbols = addresses(self.program.path)

    def body(self, function: str) -> list[objdump.Line]:
        """Without the traceback table that follows it."""
        lines = objdump.file(self.program.path, f"--disassemble={function}")
        return lines[:next(i for i, line in enumerate(lines) if not line.insn)]

    def save(self, trace: Trace, *after: bytes) -> None:
        path = self.program.path
        pages = [recording.event(recording.PAGE, self.program.logical + offset, PAGE, 0, None,
                                 str(path), build_id(path), offset)
                 for offset in self.program.offsets]
        self.write("run", recording.chunk(
            recording.context(), recording.origin(LP), recording.flat_map([(PHYS, 0, LP, 1 << 32)]),
            *pages, recording.switched_window(trace), *after, recording.item(recording.FINISH)))

    def ask(self, *args: str) -> list[Record]:
        """The instructions or rows. self.messages gets standard error."""
        done = self.htmtap(*args, "-i", "run", "--json")
        self.messages = done.stderr.decode()
        return parse(done.stdout, "insn", "row")

    def emulated(self, path: Path, stripped: bool = False) -> None:
        """Runs a PIE under QEMU, and saves what it executed itself, without its libraries."""
        log = self.folder / "executed"
        subprocess.run(["qemu-ppc64le", "-L", objdump.LIBRARIES.parent, "-singlestep", "-d",
                        "exec,nochain", "-dfilter", f"{QEMU_BIAS:#x}+0x100000", "-D", log, path],
                       check=True)
        code = {line.address: line for line in objdump.file(path)}
        self.program, self.symbols = Loaded(path), addresses(path)
        if stripped:
            tool("strip", path)
        ran = re.findall(r"\[\w+/(\w+)/", log.read_text())
        self.save(self.program.run(code[int(ip, 16) - QEMU_BIAS] for ip in ran))
