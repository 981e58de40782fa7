# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmark reads. It is made once, and kept under build/bench."""
import random
import struct
import subprocess
from pathlib import Path

from guest import Guest
from lib import packaged
from lib.loads import scattered_loads
from lib.reader import BUILD, HTMTAP, parse
from lib.trace import NOP, UNOWNED, Range, Trace, branch, map_blocks

FOLDER = BUILD / "bench"
TRACE, LONG_TRACE, MAP, LARGE_MAP, TEXT, SHORT_TEXT = (
    FOLDER / name for name in ("trace", "trace.x10", "map", "map.x10", "text", "text.short"))
RANDOM, RECORDING = FOLDER / "random", FOLDER / "trace.htmtap"
PROGRAM, PROGRAM_MAP, CAPTURED, NAMED, TENTH, HUNDRED = (
    FOLDER / f"python{suffix}"
    for suffix in ("", ".map", ".captured", ".htmtap", ".tenth", ".hundred"))
# The dump's first bytes, for the guest: 100 million instructions, and as many as the peer can do
DRAINED, SAMPLE = FOLDER / "python.drained", FOLDER / "python.sample"
PART_BYTES = {DRAINED: 9 << 28, SAMPLE: 1 << 26}
FEW_SITES, MANY_SITES = FOLDER / "few-sites.htmtap", FOLDER / "many-sites.htmtap"
LINES, SHORT_LINES = 4_000_000, 100_000

# It runs until the buffer is full: processes, pipes and page faults, so most of it is the kernel.
WORKLOAD = """sh -c "seq 9000 | sort -r | gzip | gunzip | awk '{ sum += \\$1 }'" """
SAVE = f"hvmodel --live --save-map map --save-trace n0.p0.c1:trace -- taskset 2 {WORKLOAD}"

# This too outruns its buffer, which is exit status 3.
PYTHON = """python3.11d -S -c "import json, re, collections; print(len(collections.Counter(
re.findall(r'[a-z]+', json.dumps({str(n): [n, hex(n)] for n in range(600)})))))" """
RECORD_PYTHON = f"""{PYTHON}; hvmodel --live --buffer-size 4G; modprobe htmtap partition_id=3
htmtap record -t n0.p0.c1 -C 1 -o named -- {PYTHON} || [ $? = 3 ]"""
SAVE_PYTHON = f"""rmmod htmtap; hvmodel --live --buffer-size 4G --save-map map \
--save-trace n0.p0.c1:/dev/fd/3 -- taskset 2 {PYTHON} 3>&1 >/dev/null"""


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


def random_accesses(ranges: list[Range], rounds: int) -> bytes:
    """Loads from all over the partitions' memory."""
    rand = random.Random(1)
    owned = [(phys, size) for phys, logical, _, size in ranges if logical != UNOWNED]
    return scattered_loads(ranges[0][0], [phys + rand.randrange(size) & -4
                                          for phys, size in rand.choices(owned, k=rounds)])


def make_inputs() -> None:
    if not TEXT.exists():
        make_traces()
    if not PROGRAM_MAP.exists():
        make_program_traces()
    for part, size in PART_BYTES.items():
        if not part.exists() or part.stat().st_size != size:
            with part.open("wb") as file:
                subprocess.run(["head", "-c", str(size), PROGRAM], stdout=file, check=True)
    record(NAMED, "-i", CAPTURED)
    record(TENTH, "-i", NAMED, "--seq", f"0-{instructions(['-i', NAMED]) // 10}")
    record(HUNDRED, "-i", NAMED, "--seq", f"0-{10**8}")
    for path, sites in (FEW_SITES, 10**4), (MANY_SITES, 10**6):
        make_loop(path, sites, 10**8)


def instructions(source: list[str | Path]) -> int:
    done = subprocess.run([HTMTAP, "report", "--sort", "mode", *source, "--json"],
                          capture_output=True)
    count = int(parse(done.stdout)[-1]["delivered"])
    if not count:
        raise SystemExit(f"bench: {source[1]} holds no instructions; remove it to make it anew")
    return count


def record(path: Path, *source: str | Path, reader: str | Path = HTMTAP) -> Path:
    path.unlink(missing_ok=True)
    done = subprocess.run([reader, "record", *source, "-o", path], capture_output=True)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr.decode())
    return path


def make_program_traces() -> None:
    with Guest() as guest, PROGRAM.open("wb") as trace:
        packaged.install(guest, packaged.PYTHON)
        guest.check(RECORD_PYTHON, timeout=1800)
        CAPTURED.write_bytes(guest.get("named"))
        guest.start(SAVE_PYTHON, stdout=trace.write).wait(1800)
        PROGRAM_MAP.write_bytes(guest.get("map"))


def make_loop(path: Path, sites: int, count: int) -> None:
    """A recording of `count` instructions of one loop, of which every eighth branches."""
    loop, dump = Trace().at(1 << 28, 1 << 28), FOLDER / "loop"
    for left in range(sites // 8 - 1, -1, -1):
        for _ in range(7):
            loop.insn(NOP)
        step = 8 if left else (1 << 28) - loop.ip
        target = loop.ip + step
        loop.insn(branch(step)).at(target, target)
    with dump.open("wb") as file:
        file.writelines([loop.bytes()] * (count // sites))
    record(path, "-i", dump)
    dump.unlink()


def make_recording(reader: str | Path, name: str) -> Path:
    return record(FOLDER / f"{name}.htmtap", "-i", TRACE, "--map", MAP, reader=reader)


def make_traces() -> None:
    with Guest() as guest:
        guest.check(SAVE, timeout=1800)
        MAP.write_bytes(guest.get("map"))
        # Without the start, buffer-full and complete stamps, copies of it are one trace.
        trace = guest.get("trace")[8:-16]
    TRACE.write_bytes(trace)
    with LONG_TRACE.open("wb") as long_trace:
        long_trace.writelines([trace] * 10)
    ranges = read_ranges(MAP)
    LARGE_MAP.write_bytes(map_blocks(in_tenths(ranges)))
    RANDOM.write_bytes(random_accesses(ranges, 3_500_000))
    text = bus_text(ranges, SHORT_LINES)
    SHORT_TEXT.write_bytes(text)
    TEXT.write_bytes(text * (LINES // SHORT_LINES))
