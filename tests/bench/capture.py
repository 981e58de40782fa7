# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures live captures in the guest: how fast a buffer drains, and a triggered window's cycle.

    PYTHONPATH=tests python3 -m bench.capture [--guest-peer FILE] [--release FOLDER]
"""
import argparse
import statistics
import subprocess
from pathlib import Path

from guest import Guest
from lib.reader import HTMTAP, parse

from .drain_stages import print_stages
from .inputs import MAP, TRACE, instructions, make_inputs
from .table import faster, row
from .timing import Seconds, guest_timer, medians

DRAINS = {"record": "record -o run", "report": "report", "tail --op store": "tail --op store"}
CYCLE_WINDOWS = 15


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
    guest.check("hvmodel --off --live --buffer-size 4G")
    seconds, size = cycle(guest, reader)
    guest.check("hvmodel --leave n0.p0.c2:running")
    return {"cycle": seconds, "bytes": size, "warm cycle": cycle(guest, reader)[0]}


def measure(guest: Guest, reader: str, load: str, rounds: int) -> Seconds:
    guest.check(f"{load} partition_id=3; hvmodel --off --trace trace --map map")
    timers = {name: guest_timer(guest, f"rm -f run; taskset 3 {reader} {command} -t n0.p0.c0 "
                                       "--windows 1") for name, command in DRAINS.items()}
    figures = medians(timers, rounds) | cycle_figures(guest, reader)
    guest.check("rmmod htmtap")
    return figures


def print_figures(count: int, ours: Seconds, release: Seconds, peer: float | None) -> None:
    def rate(seconds: float | None) -> float | None:
        return count / seconds if seconds else None

    faster("guest: live record, against -s", count / ours["record"], rate(peer), 25,
           rate(release.get("record")))
    for name in "report", "tail --op store":
        faster(f"guest: live {name}, against the release", count / ours[name],
               rate(release.get(name)), 2)
    for what, name, unit, scale in (("a triggered window's cycle", "cycle", "ms", 1e3),
                                    ("the same, without retranslation", "warm cycle", "ms", 1e3),
                                    ("decoded of that window", "bytes", "KiB", 2**-10)):
        ratio = release.get(name, 0) / ours[name]
        verdict = f">= 2 {'met' if ratio >= 2 else 'MISSED'}" if ratio and unit == "ms" else ""
        row(f"guest: {what}, against the release", f"{ours[name] * scale:.0f} {unit}",
            f"{release[name] * scale:.0f} {unit}" if release else "-",
            f"{ratio:.2f}" if ratio else "-", verdict, "")


def print_capture(peer: Path | None, release: Path | None, rounds: int) -> None:
    peer_seconds, earlier = None, {}
    with Guest(cpus=3) as guest:
        guest.put("trace", TRACE)
        guest.put("map", MAP)
        guest.check("echo 0 >/proc/sys/kernel/randomize_va_space; hvmodel --trace trace")
        ours = measure(guest, "htmtap", "modprobe htmtap", rounds)
        if release:
            guest.put("release", release / "build/guest/htmtap")
            guest.put("release.ko", release / f"build/guest/{guest.kernel.release}/kmod/htmtap.ko")
            earlier = measure(guest, "./release", "insmod release.ko", rounds)
        if peer:
            guest.put("peer", peer)
            peer_seconds = guest_timer(guest, "./peer -s trace")()
        print_figures(instructions(["-i", TRACE, "--map", MAP]), ours, earlier, peer_seconds)
        print_stages(guest, DRAINS)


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
