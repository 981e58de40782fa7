# SPDX-License-Identifier: GPL-2.0-or-later
"""Times whole commands, on the host and in the guest."""
import mmap
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from guest import Guest

from .inputs import MAP, TRACE

Seconds = dict[str, float]
PROBED_CALLS = 5000
GUEST_SECONDS = 900
WARMED_BYTES = 512 << 20


def warm_memory() -> None:
    """A virtual machine may give its free pages back to its host, and then a command that gets
    them waits 2 ms for each MiB. These will be the next ones that it gets."""
    with mmap.mmap(-1, WARMED_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[::mmap.PAGESIZE] = bytes(WARMED_BYTES // mmap.PAGESIZE)


def timer(*command: str | Path, stdin: Path = Path("/dev/null")) -> Callable[[], float]:
    def run() -> float:
        # Read just before, so that the input is in the page cache whatever ran meanwhile.
        inputs = [word for word in (*command[1:], stdin) if isinstance(word, Path)]
        subprocess.run(["cat", *filter(Path.exists, inputs)], stdout=subprocess.DEVNULL, check=True)
        warm_memory()
        with stdin.open("rb") as source:
            start = time.perf_counter()
            done = subprocess.run(command, stdin=source, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL)
            spent = time.perf_counter() - start
        if done.returncode not in (0, 3):  # 3 is for a capture that outran the buffer
            raise SystemExit(f"bench: {command} failed")
        return spent
    return run


def guest_timer(guest: Guest, script: str) -> Callable[[], float]:
    def run() -> float:
        start = time.perf_counter()
        guest.check(f"{script} >/dev/null", timeout=GUEST_SECONDS)
        return time.perf_counter() - start
    return run


def medians(timers: Mapping[str, Callable[[], float]], rounds: int) -> Seconds:
    """Each round runs each once, so that a slow spell of the machine hits all alike. The order
    changes, since a short command is slower after a long one that left a CPU idle."""
    runs = [{name: timers[name]() for name in random.Random(seed).sample(list(timers), len(timers))}
            for seed in range(rounds)]
    return {name: statistics.median(run[name] for run in runs) for name in timers}


def in_guest(peer: Path | None, release: Path | None, rounds: int) -> Seconds:
    with Guest() as guest:
        guest.put("trace", TRACE)
        guest.put("map", MAP)
        timers = {"guest report": guest_timer(guest, "htmtap report -i trace --map map")}
        if peer:
            guest.put("peer", peer)
            timers["guest peer -s"] = guest_timer(guest, "./peer -s trace")
        if release:
            guest.put("release", release / "build/guest/htmtap")
            timers["release report"] = guest_timer(guest, "./release report -i trace --map map")
        return medians(timers, rounds)


def trigger_seconds(rounds: int) -> float:
    """What the probes add to a call that is too fast to be wanted, on a traced core."""
    def served(calls: int) -> Callable[[], float]:
        return guest_timer(guest, "htmtap report -t n0.p0.c1 -C 1 --inside handle "
                                  f"--slower-than 100s -- calls serve {calls}")

    with Guest() as guest:
        guest.check("hvmodel --live --buffer-size 16M; modprobe htmtap partition_id=3")
        seconds = medians({"few": served(1), "many": served(PROBED_CALLS + 1)}, rounds)
    return (seconds["many"] - seconds["few"]) / PROBED_CALLS
