# SPDX-License-Identifier: GPL-2.0-or-later
"""Times `why` on programs that are one long loop, whose ways go through all of the trace."""
import random
import subprocess
from pathlib import Path

from guest import Guest
from lib import packaged
from lib.assembled import Assembled
from lib.flow import KALLSYMS, KERNEL
from lib.reader import HTMTAP, parse

from .inputs import FOLDER, instructions, record
from .table import bounded
from .timing import medians, timer

ONE_CORE = f"-t n0.p0.c1 -C 1 --windows 1 --seq 0-{10**8} --"
# Each runs about 100 million instructions.
PROGRAMS = {
    "awk": f"{ONE_CORE} awk 'BEGIN {{ for (i = 0; i < 1000000; i++) sum += i % 7 }}'",
    "sum": f"{ONE_CORE} /usr/bin/sum long",
    "gzip-wc": "-t n0.p0.c0 -t n0.p0.c1 -- taskset 3 sh -c 'gzip <short | gunzip | wc'",
}
PREPARE = """seq 2000000 >long; seq 30000 >short
hvmodel --live --buffer-size 4G; modprobe htmtap partition_id=3"""
SLOWEST = 3


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.htmtap"


def make_program(name: str) -> None:
    with Guest() as guest:
        packaged.install(guest, packaged.Selection(["coreutils"], ["sum"]))
        guest.check(f"{PREPARE}; htmtap record -o named {PROGRAMS[name]} || [ $? = 3 ]",
                    timeout=1800)
        path_of(name).write_bytes(guest.get("named"))


def make_counter() -> None:
    """Its counter is all that it computes, so no pass is quicker."""
    loop = Assembled(KERNEL, "kernel").code(f"addi 7,7,1; {'nop;' * 6} b .-28")
    dump, names = FOLDER / "loop", FOLDER / "kallsyms"
    with dump.open("wb") as file:
        file.writelines([loop.bytes() * 10**5] * (10**3 // loop.seq))
    names.write_text(KALLSYMS)
    record(path_of("counter"), "-i", dump, "--kallsyms", names)
    dump.unlink()


def questions(path: Path) -> list[list[str]]:
    """Each general register at a seeded place in the last tenth of each core's records"""
    rand = random.Random(26)
    done = subprocess.run([HTMTAP, "report", "--sort", "source", "--json", "-i", path],
                          capture_output=True)
    return [["--at", f"{row['source']}:{seq}" if "source" in row else str(seq), "--reg", f"r{reg}"]
            for row in parse(done.stdout, "row") for reg in range(32)
            for seq in [rand.randrange(int(row["count"]) * 9 // 10, int(row["count"]))]]


def has_answer(path: Path, question: list[str]) -> bool:
    """A position of the hypervisor has none."""
    return bool(subprocess.run([HTMTAP, "why", "-i", path, "--rows", "1", *question],
                               capture_output=True).stdout)


def print_loops(rounds: int) -> None:
    for name in (*PROGRAMS, "counter"):
        path = path_of(name)
        if not path.exists():
            make_program(name) if name in PROGRAMS else make_counter()
        if instructions(["-i", path]) < 8 * 10**7:
            raise SystemExit(f"bench: {path} is too short; remove it to make it anew")
        timers = {" ".join(question): timer(HTMTAP, "why", "-i", path, *question)
                  for question in questions(path) if has_answer(path, question)}
        once = medians(timers, 1)
        slowest = {question: timers[question]
                   for question in sorted(once, key=lambda question: -once[question])[:SLOWEST]}
        seconds = medians(slowest | {"pass": timer(HTMTAP, "report", "--heap", "-i", path)}, rounds)
        bounded(f"why on {name}, the slowest way: passes of {seconds['pass']:.1f} s",
                max(seconds[question] for question in slowest) / seconds["pass"], 1)
