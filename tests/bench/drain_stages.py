# SPDX-License-Identifier: GPL-2.0-or-later
"""The CPU time of each stage of a live drain, and what follows from it for more CPUs."""
import re
from collections import defaultdict
from collections.abc import Mapping

from guest import Guest
from guest.build import BUILD
from guest.cache import CROSS_COMPILE, JOBS, TREE, locked, tool
from guest.sysroot import sysroot
from lib.reader import HTMTAP
from lib.stages import RECORD_STAGES, TRACING, parse_stages, read_log

from .inputs import DRAINED, PROGRAM_MAP
from .table import bounded, row
from .timing import GUEST_SECONDS, Seconds, guest_timer, timer

SWITCH = re.compile(r"([\d.]+): sched_switch: .* prev_pid=(\d+) .* next_pid=(\d+)")
RECORD_SWITCHES = f"""cd {TRACING}; echo 8192 >buffer_size_kb; echo global >trace_clock
echo 'prev_comm ~ "htmtap-dump*" || next_comm ~ "htmtap-dump*"' >events/sched/sched_switch/filter
echo 1 >events/sched/sched_switch/enable"""
# Each of these runs on one CPU at a time, though at the same time as the others.
SERIAL = "join", "ring", "in order"
BUFFER_BYTES = 8 << 30


def module_seconds(log: str) -> Seconds:
    """Of the workers' time on a CPU, by the stage that they were in"""
    seconds: Seconds = defaultdict(float)
    since: dict[int, float] = {}
    doing: dict[int, str] = {}

    def account(tid: int, now: float) -> None:
        if tid in doing:
            seconds[doing[tid]] += now - since[tid]
        since[tid] = now

    for line in log.splitlines():
        for stage in parse_stages(line):
            account(stage.tid, stage.seconds)
            doing[stage.tid] = stage.name
        for now, leaving, coming in SWITCH.findall(line):
            account(int(leaving), float(now))
            since[int(coming)] = float(now)
    return {name: seconds[name] for name in ("read", "guess", "join", "emit")}


def stage_seconds(guest: Guest, command: str) -> Seconds:
    guest.check(f"rm -f run; {RECORD_STAGES}; {RECORD_SWITCHES}")
    said = guest.check(f"taskset 3 ./serial {command} -t n0.p0.c0 --windows 1 2>&1 >/dev/null",
                       timeout=GUEST_SECONDS)
    among_workers, ring, ordered, _ = map(float, said.split()[-4:])
    return module_seconds(read_log(guest)) | {
        "ring": ring, "work": among_workers - ring - ordered, "in order": ordered}


def emulation_factor(guest: Guest) -> float:
    """How many times as long the guest takes as this machine, for one and the same conversion"""
    words = "record --threads 1 -o - -i"
    return (guest_timer(guest, f"htmtap {words} trace --map map")()
            / timer(HTMTAP, *words.split(), DRAINED, "--map", PROGRAM_MAP)())


def estimate(seconds: Seconds, cpus: int) -> float:
    """The stages are a pipeline, so the slowest serial one bounds it, and not their sum."""
    return max(sum(seconds.values()) / cpus, *(seconds[name] for name in ("read", *SERIAL)))


def print_stages(guest: Guest, drains: Mapping[str, str]) -> None:
    """The guest has the trace and its map as files, the model serves them, and ours is loaded."""
    with locked(BUILD):
        tool("make", "-s", JOBS, "-C", TREE, f"O={BUILD}", f"CROSS_COMPILE={CROSS_COMPILE}",
             "WERROR=1", "CFLAGS=-O2", f"SYSROOT={sysroot()}", BUILD / "bench/serial")
    guest.put("serial", BUILD / "bench/serial")
    scale = BUFFER_BYTES / DRAINED.stat().st_size / emulation_factor(guest)
    for name, command in drains.items():
        seconds = stage_seconds(guest, command)
        for stage, spent in seconds.items():
            row(f"guest: live {name}, CPU time of {stage}", f"{spent:.2f} s", "", "", "", "")
        bounded(f"guest: live {name}, serial share in percent",
                100 * sum(seconds[stage] for stage in SERIAL)
                / (sum(seconds.values()) - seconds["read"]), 10)
        for cpus in 2, 8, 64:
            row(f"estimate: live {name} of 8 GiB on {cpus} CPUs",
                f"{estimate(seconds, cpus) * scale:.1f} s", "", "", "", "")
