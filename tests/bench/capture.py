# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures live captures in the guest: how fast a buffer drains, and a triggered window's cycle.

    PYTHONPATH=tests python3 -m bench.capture [--guest-peer FILE] [--release FOLDER]
"""
import argparse
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

from guest import Guest
from lib.reader import HTMTAP, parse

from .drain_stages import print_stages
from .inputs import DRAINED, PROGRAM_MAP, SAMPLE, instructions, make_inputs
from .table import faster, row
from .timing import GUEST_SECONDS, Seconds, guest_timer, medians

DRAINS = {"record": "record -o run", "report": "report", "tail --op store": "tail --op store"}
CYCLE_WINDOWS = 15
# How to load the module that goes with each reader
OURS, RELEASE = "htmtap", "./release"
MODULES = {OURS: "modprobe htmtap", RELEASE: "insmod release.ko"}
# It holds the trace twice: as a file, and in the model.
MEMORY = 6 << 30


def load(guest: Guest, reader: str) -> None:
    guest.check(f"rmmod htmtap; {MODULES[reader]} partition_id=3")


def cycle(guest: Guest, reader: str) -> tuple[float, float]:
    """The seconds from one window's start to the next, and the bytes decoded of each."""
    guest.check(f"rm -f run; taskset 3 {reader} record -o run -t n0.p0.c1 -C 1 --inside work "
                f"--windows {CYCLE_WINDOWS} -- steady")
    listed = subprocess.run([HTMTAP, "tail", "--json", "--marks", "-i", "-"], check=True,
                            input=guest.get("run"), capture_output=True).stdout
    windows = parse(listed, "window")
    return (statistics.median(later["start_ns"] - window["start_ns"]
                              for window, later in zip(windows, windows[1:])) / 1e9,
            statistics.median(window["bytes"] for window in windows))


def cycle_figures(guest: Guest, reader: str) -> Seconds:
    """QEMU translates all code anew for each window, unless another target keeps running."""
    load(guest, reader)
    guest.check("hvmodel --off --live --buffer-size 4G")
    seconds, size = cycle(guest, reader)
    guest.check("hvmodel --leave n0.p0.c2:running")
    return {"cycle": seconds, "bytes": size, "warm cycle": cycle(guest, reader)[0]}


def drain_timer(guest: Guest, reader: str, command: str) -> Callable[[], float]:
    drain = guest_timer(guest, f"rm -f run; taskset 3 {reader} {command} -t n0.p0.c0 --windows 1")

    def run() -> float:
        load(guest, reader)
        return drain()
    return run


def serve_trace(guest: Guest) -> None:
    """A module's parts must lie within 2 GiB of each other. The sample leaves room for them."""
    guest.put("sample", SAMPLE)
    guest.put("map", PROGRAM_MAP)
    with DRAINED.open("rb") as trace:
        guest.check("cat >trace", stdin=trace, timeout=GUEST_SECONDS)
    guest.check("echo 0 >/proc/sys/kernel/randomize_va_space; hvmodel --trace sample; "
                f"hvmodel --trace trace --map map; {MODULES[OURS]}", timeout=GUEST_SECONDS)


def print_drains(seconds: Seconds) -> None:
    count = instructions(["-i", DRAINED])

    def rate(reader: str, name: str) -> float | None:
        return count / seconds[f"{reader} {name}"] if f"{reader} {name}" in seconds else None

    peer = instructions(["-i", SAMPLE]) / seconds["peer"] if "peer" in seconds else None
    faster("guest: live record, against -s", count / seconds[f"{OURS} record"], peer, 25,
           rate(RELEASE, "record"))
    for name in "report", "tail --op store":
        faster(f"guest: live {name}, against the release", count / seconds[f"{OURS} {name}"],
               rate(RELEASE, name), 2)


def print_cycles(ours: Seconds, release: Seconds) -> None:
    for what, name, unit, scale in (("a triggered window's cycle", "cycle", "ms", 1e3),
                                    ("the same, without retranslation", "warm cycle", "ms", 1e3),
                                    ("decoded of that window", "bytes", "KiB", 2**-10)):
        ratio = release.get(name, 0) / ours[name]
        verdict = f">= 2 {'met' if ratio >= 2 else 'MISSED'}" if ratio and unit == "ms" else ""
        row(f"guest: {what}, against the release", f"{ours[name] * scale:.0f} {unit}",
            f"{release[name] * scale:.0f} {unit}" if release else "-",
            f"{ratio:.2f}" if ratio else "-", verdict, "")


def print_capture(peer: Path | None, release: Path | None, rounds: int) -> None:
    readers = [OURS, RELEASE] if release else [OURS]
    with Guest(cpus=3, memory=MEMORY) as guest:
        serve_trace(guest)
        timers = {f"{reader} {name}": drain_timer(guest, reader, command)
                  for name, command in DRAINS.items() for reader in readers}
        if release:
            guest.put("release", release / "build/guest/htmtap")
            guest.put("release.ko", release / f"build/guest/{guest.kernel.release}/kmod/htmtap.ko")
        if peer:
            guest.put("peer", peer)
            timers = {"peer": guest_timer(guest, "./peer -s sample")} | timers
        print_drains(medians(timers, rounds))
        load(guest, OURS)
        print_stages(guest, DRAINS)
        print_cycles(cycle_figures(guest, OURS), cycle_figures(guest, RELEASE) if release else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--guest-peer", "--release"):
        parser.add_argument(option, type=lambda path: Path(path).resolve(strict=True))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    make_inputs()
    print_capture(args.guest_peer, args.release, args.rounds)


if __name__ == "__main__":
    main()
