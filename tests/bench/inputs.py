# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmark reads. It is made once, and kept under build/bench."""
import random
import struct
from pathlib import Path

from guest import Guest
from lib.reader import BUILD
from lib.trace import UNOWNED, Range, map_blocks

FOLDER = BUILD / "bench"
TRACE, LONG_TRACE, MAP, LARGE_MAP, TEXT, SHORT_TEXT = (
    FOLDER / name for name in ("trace", "trace.x10", "map", "map.x10", "text", "text.short"))
LINES, SHORT_LINES = 4_000_000, 100_000

# It runs until the buffer is full: processes, pipes and page faults, so most of it is the kernel.
WORKLOAD = """hvmodel --live --buffer-size 128M --save-map map --save-trace n0.p0.c1:trace -- \
    taskset 2 sh -c "seq 1500 | sort -r | gzip | gunzip | awk '{ sum += \\$1 }'" """


def read_ranges(path: Path) -> list[Range]:
    ranges, left = [], 0
    for phys, logical, third, size in struct.iter_unpack(">4Q", path.read_bytes()):
        if left:
            ranges.append((phys % 2**63, logical, third >> 32, size))
        left = left - 1 if left else third
    return ranges


def in_tenths(ranges: list[Range]) -> list[Range]:
    """The same map in ten times the ranges."""
    return [(phys + start, logical if logical == UNOWNED else logical + start, lp,
             size * (tenth + 1) // 10 - start)
            for phys, logical, lp, size in ranges for tenth in range(10)
            for start in [size * tenth // 10]]


def bus_text(ranges: list[Range], count: int) -> bytes:
    """No sample of htmdecode's text is public. These lines have the shape that perf expects."""
    rand = random.Random(1)
    return "".join(
        f"{line:10x} : CMD {rand.choice(('rd_go_m', 'cl_rd', 'dclaim'))} ttag:0x{line % 4096:03x} "
        f"addr:0x{phys + rand.randrange(size) & -128:012X} tsize:0x80\n"
        for line, (phys, _, _, size) in enumerate(rand.choices(ranges, k=count))).encode()


def make_inputs() -> None:
    if TEXT.exists():
        return
    with Guest() as guest:
        guest.check(WORKLOAD)
        MAP.write_bytes(guest.get("map"))
        # Without the start, buffer-full and complete stamps, copies of it are one trace.
        trace = guest.get("trace")[8:-16]
    TRACE.write_bytes(trace)
    with LONG_TRACE.open("wb") as long_trace:
        long_trace.writelines([trace] * 10)
    ranges = read_ranges(MAP)
    LARGE_MAP.write_bytes(map_blocks(in_tenths(ranges)))
    text = bus_text(ranges, SHORT_LINES)
    SHORT_TEXT.write_bytes(text)
    TEXT.write_bytes(text * (LINES // SHORT_LINES))
