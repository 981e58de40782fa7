# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes POWER10 core traces and memory maps, so that a test shows its input.

    Trace().at(0x10000000, phys=0x5000).insn(NOP).insn(LWZ, (0x2000, 0x9000)).bytes()
    map_blocks([(phys, logical, lp, size), ...])
"""
import struct
from typing import NamedTuple, Optional, Sequence

STATES = {"user": 0x78c0 << 48, "kernel": 0x38c0 << 48, "hypervisor": 0xb8c0 << 48}
ALL_STATES = {**STATES, "hypervisor, real": 0x80c0 << 48, "user, bare metal": 0xf8c0 << 48}
UNOWNED = 2**64 - 1

NOP, LWZ, STW, BLR, BCTR, BCTRL = 0x60000000, 0x81490000, 0x91490000, 0x4e800020, 0x4e800420, \
    0x4e800421
SC, RFID = 0x44000002, 0x4c000024

START, COMPLETE, PAUSE, SYNC = (0xaceff << 44 | kind << 40 for kind in (0, 1, 2, 4))
FULL, OVERFLOW = (0xaceff << 44 | kind << 36 for kind in (0x82, 0xb0))

CAUSES = ["schedule", "start", "exec", "rename", "stop", "tick", "call", "return", "wake"]
DISPLACED = 8  # the cause of a context mark that is no switch
WAKE = 9  # likewise
NONCE = (0x1234abcd, 0x9876fedc, 1000)  # the module's, the window's, and since when

Access = tuple[int, int]
Range = tuple[int, int, int, int]


def cycles(count: int) -> int:
    return 0xaceff80 << 36 | count


def dropped(count: int) -> int:
    return 0xaceffa0 << 36 | count << 28


def branch(displacement: int, link: bool = False) -> int:
    return 18 << 26 | displacement & 0x3fffffc | link


def recode(word: int, ip: int) -> Optional[int]:
    """The word as the core traces it, or None if it is no branch."""
    opcode, xo = word >> 26, word >> 1 & 0x3ff
    bo, bi = word >> 21 & 31, word >> 16 & 31
    condition = bo >> 1 << 23 | (bo & 1) << 18 | bi >> 4 << 21 | (bi & 15) << 13
    link = (word & 1) << 30
    if opcode in (16, 18):
        width = 26 if opcode == 18 else 16
        field = word & (1 << width) - 4
        target = field - (field >> width - 1 << width) + (0 if word & 2 else ip)
        segment = 2 if word & 2 else ((target >> width) - (ip >> width)) & 3
        low = (target & (1 << width) - 1) >> 2
        if opcode == 18:
            return link | segment << 28 | low >> 17 << 21 | low & 0x1ffff
        return link | segment << 28 | low >> 13 << 27 | 1 << 19 | condition | low & 0x1fff
    if opcode == 19 and xo in (16, 528, 560):
        form = (2 if xo == 16 else 3) << 19 | (xo == 560) << 11
        return link | 5 << 27 | form | condition | (word >> 11 & 3) << 9
    if opcode == 17 or (opcode == 19 and xo in (18, 82, 274)):
        return word | 0x1e0000
    return None


class Switch(NamedTuple):
    """The values of a recording's switch item."""
    cause: int
    seq: int
    time_ns: int
    cpu: int
    pid: int
    tid: int
    comm: str
    switches: int
    resumes: int = 0
    woken: int = 0


class Trace:
    """Each call appends, and returns the trace. Address records come as they are needed."""

    def __init__(self) -> None:
        self.words: list[int] = []
        self.ip = self.phys = 0
        self.mode = "user"
        self.line: Optional[tuple[int, int]] = None
        self.ends: list[int] = []  # in bytes, of each instruction
        self.switches: list[Switch] = []
        self.tid: Optional[int] = None
        self.slices: dict[int, int] = {}  # by tid: the number of its latest time slice

    def at(self, ip: int, phys: Optional[int] = None, mode: Optional[str] = None) -> "Trace":
        """Where the next instruction is. Without `phys` it keeps its distance to `ip`."""
        self.phys = self.phys + ip - self.ip if phys is None else phys & ~0xfff | ip & 0xfff
        self.ip = ip
        self.mode = mode or self.mode
        return self

    def raw(self, *words: int) -> "Trace":
        self.words += words
        return self

    def forget(self) -> "Trace":
        """The next instruction gets an address record, as it does after a gap."""
        self.line = None
        return self

    def insn(self, word: int, *accesses: Access) -> "Trace":
        """`word` has a prefix in its high half; an access is (effective, physical)."""
        line = (self.ip & ~0x7f, self.phys >> 12)
        if line != self.line:
            self.raw(0x3abcdf00, line[0], line[1] << 24)
            self.line = line
        prefix = word >> 32
        recoded = None if prefix else recode(word, self.ip)
        head = (word & 0xffffffff) << 32 if recoded is None else recoded << 32 | 1 << 31
        self.raw(head | bool(prefix) << 30 | 0x2abcdf00 | self.ip & 0x7c | len(accesses),
                 ALL_STATES[self.mode], *[prefix << 32] * bool(prefix))
        for effective, physical in accesses:
            self.raw(effective, physical >> 12 << 23)
        self.ends.append(8 * len(self.words))
        return self.at(self.ip + (8 if prefix else 4))

    def switch(self, pid: int, tid: Optional[int] = None, comm: str = "task", cpu: int = 0,
               time_ns: int = 0, cause: str = "schedule",
               switches: Optional[int] = None, woken: int = 0) -> "Trace":
        """The task of the instructions to come. It adds none, and needs recording.of_trace()."""
        tid = pid if tid is None else tid
        self.switches.append(Switch(CAUSES.index(cause), len(self.ends), time_ns, cpu, pid, tid,
                                    comm, self.count_switches(tid, switches), woken=woken))
        return self

    def mark_loads(self, value: int, stack: Access = (0x7ffff000, 0x7000)) -> list[Access]:
        """The seven accesses of htmtap_mark(value)."""
        low, high = value & 0xffffffff, value >> 32
        pieces = [piece for half in (low, high)
                  for piece in (half & 0xfff, half >> 12 & 0xfff, half >> 12 & 0xf00 | half >> 24)]
        pieces.append(((low + high) * 19787 * 19787 & 0xffffffff) >> 20)
        return [(stack[0] | piece, stack[1] | piece) for piece in pieces]

    def mark(self, value: int, pieces: range = range(7),
             stack: Access = (0x7ffff000, 0x7000)) -> "Trace":
        """The loads of htmtap_mark(value), or some of them, each after another instruction."""
        loads = self.mark_loads(value, stack)
        for index in pieces:
            self.insn(NOP).insn(0x880b9000 if index else 0x898b9000, loads[index])
        return self

    def context(self, pid: int, tid: Optional[int] = None, comm: str = "task", cpu: int = 0,
                time_ns: int = 2000, cause: str = "schedule", nonce: Sequence[int] = NONCE,
                loads: range = range(36), page: int = 0x3000,
                switches: Optional[int] = None, woken: int = 0) -> "Trace":
        """A context mark as the module writes it, or some of its loads, in the current mode."""
        tid = pid if tid is None else tid
        number = WAKE if cause == "wake" else CAUSES.index(cause)
        return self.spell(struct.pack(
            "<IIQ4I15sB", nonce[0], nonce[1], time_ns, number << 24 | cpu,
            pid | (woken & 0x3ff) << 22, tid | (woken >> 10 & 0x3ff) << 22,
            self.count_switches(tid, switches), comm.encode(), woken >> 20), loads, page)

    def displaced(self, tid: int, ip: int, word: int, next_ip: int, data: int = 0) -> "Trace":
        """The mark for an instruction under a uprobe."""
        return self.spell(struct.pack(
            "<IIQ4I2Q", NONCE[0], NONCE[1], 2000, DISPLACED << 24, data, tid,
            next_ip, ip, word))

    def spell(self, mark: bytes, loads: range = range(36), page: int = 0x3000) -> "Trace":
        words = struct.unpack("<12I", mark)
        for index in loads:
            piece = words[index // 3] >> 12 * (index % 3) & 0xfff
            self.insn(NOP).insn(0x880ba000 if index else 0x898ba000, (page | piece, page | piece))
        return self

    def count_switches(self, tid: int, given: Optional[int]) -> int:
        """Unless the number is `given`, the thread has run nowhere else."""
        following = self.slices.get(tid, -1) + (tid != self.tid)
        self.tid = tid
        self.slices[tid] = following if given is None else given
        return self.slices[tid]

    def bytes(self) -> bytes:
        return struct.pack(f">{len(self.words)}Q", *self.words)


def map_blocks(ranges: Sequence[Range], per_block: int = 2015) -> bytes:
    """Each range is (physical, logical, partition, size)."""
    data = bytearray()
    for first in range(0, max(len(ranges), 1), per_block):
        block = ranges[first:first + per_block]
        cursor = first + per_block if first + per_block < len(ranges) else UNOWNED
        data += struct.pack(">4Q", 0, cursor, len(block), 0)
        for phys, logical, lp, size in block:
            data += struct.pack(">QQIIQ", phys | 1 << 63, logical, lp, 0, size)
    return bytes(data)
