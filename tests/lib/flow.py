# SPDX-License-Identifier: GPL-2.0-or-later
"""Traces of calls, interrupts and threads, and the stacks that the reader finds in them."""
from typing import Optional, Union

from .reader import ReaderTest
from .recording import of_trace
from .trace import BCTRL, BLR, LWZ, NOP, RFID, SC, STW, Access, Trace, branch

MAIN, F, G, H = 0x10000000, 0x10001000, 0x10002000, 0x10003000
FAULT, TIMER, SYSCALL = (0xc000000000004000 + offset for offset in (0x300, 0x900, 0xc00))
KERNEL = 0xc000000000100000
A, B, C, SWITCH, READ, FORK, EXEC, SIGNAL, NEW, END = range(KERNEL + 0x100, KERNEL + 0xb00, 0x100)
NAMES = {MAIN: "main", F: "f", G: "g", H: "h", FAULT: "fault", TIMER: "timer", SYSCALL: "vector",
         KERNEL: "k", A: "a", B: "b", C: "c;d", SWITCH: "_switch", READ: "sys_read",
         FORK: "wake_up_new_task", EXEC: "begin_new_exec", SIGNAL: "handle_rt_signal64",
         NEW: "ret_from_fork", END: "_etext"}
KALLSYMS = "".join(f"{address:x} T {name}\n" for address, name in NAMES.items() if address >> 63)
BY_SP = 1 << 16 ^ 9 << 16  # makes r1 the base of LWZ and STW


class Run(Trace):
    """A trace that keeps its own return addresses, for each thread."""

    def __init__(self, start: int = MAIN, mode: str = "user") -> None:
        super().__init__()
        self.links: list[tuple[int, str]] = []
        self.interrupt_seq: Optional[int] = None
        self.thread = 1
        self.threads = {1: self.links}
        self.go(start, mode)

    def interrupted_at(self, seq: Optional[int]) -> "Run":
        """Has a timer interrupt come before that instruction, if it is in user mode."""
        self.interrupt_seq = seq
        return self

    def insn(self, word: int, *accesses: Access) -> "Run":
        if self.mode == "user" and len(self.ends) == self.interrupt_seq:
            self.interrupt().sysret()
        super().insn(word, *accesses)
        return self

    def go(self, ip: int, mode: Optional[str] = None) -> "Run":
        self.at(ip, phys=0x100000 | ip & 0xfffff, mode=mode)
        return self

    def run(self, word: int, then: int, mode: Optional[str] = None) -> "Run":
        self.insn(word)
        return self.go(then, mode)

    def call(self, target: int) -> "Run":
        self.links.append((self.ip + 4, self.mode))
        return self.run(BCTRL, target)

    def jump(self, target: int) -> "Run":
        return self.run(branch(target - self.ip), target)

    def ret(self, word: int = BLR) -> "Run":
        return self.run(word, *self.links.pop())

    def interrupt(self, vector: int = TIMER) -> "Run":
        self.links.append((self.ip, self.mode))
        return self.go(vector, "kernel")

    def syscall(self) -> "Run":
        self.insn(SC)
        return self.interrupt(SYSCALL)

    def sysret(self) -> "Run":
        return self.ret(RFID)

    def nops(self, count: int = 1) -> "Run":
        for _ in range(count):
            self.insn(NOP)
        return self

    def schedule(self, thread: int, marked: bool = False, time_ns: int = 0) -> "Run":
        """Five instructions. A new thread goes on in ret_from_fork."""
        self.call(SWITCH).nops()
        self.insn(STW ^ BY_SP, (KERNEL + (self.thread << 32), 0x9000))
        if marked:
            self.switch(thread, time_ns=time_ns)
        self.insn(LWZ ^ BY_SP, (KERNEL + (thread << 32), 0x9000))
        self.thread, self.links = thread, self.threads.setdefault(thread, [(NEW, "kernel")])
        return self.ret()


class FlowTest(ReaderTest):
    def source(self, trace: Union[Trace, bytes], named: bool = False) -> list[str]:
        if isinstance(trace, Trace):
            trace = of_trace(trace) if trace.switches else trace.bytes()
        names = ["--kallsyms", self.write("kallsyms", KALLSYMS)] if named else []
        return ["-i", self.write("trace", trace), *names]

    def export(self, form: str, trace: Union[Trace, bytes], *args: str, status: int = 0,
               named: bool = False) -> str:
        done = self.htmtap("export", *self.source(trace, named), "--format", form, "-o", "-",
                           *args, status=status)
        self.messages = done.stderr.decode()
        return done.stdout.decode()

    def folded(self, trace: Union[Trace, bytes], *args: str, status: int = 0,
               named: bool = False) -> dict[str, int]:
        text = self.export("folded", trace, *args, status=status, named=named)
        for address, name in NAMES.items():
            text = text.replace(hex(address), name)
        return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2])
                for line in text.splitlines()}
