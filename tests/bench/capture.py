# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures live captures in the guest: how fast a buffer drains, and a triggered window's cycle.

    PYTHONPATH=tests python3 -m bench.capture [--guest-peer FILE] [--release FOLDER]
"""
import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from guest import Guest
from lib.reader import HTMTAP, parse

from .inputs import MAP, TRACE, make_inputs

Figures = dict[str, float]
DRAINS = {"record": "record -o run", "report": "report", "tail --op store": "tail --op store"}
CYCLE_WINDOWS = 15


def cycle(guest: Guest, reader: str) -> tuple[float, float]:
    """The seconds from one window's start to the next, and the bytes decoded of each."""
    guest.check(f"taskset 3 {reader} record -o run -t n0.p0.c1 -C 1 --inside work "
                f"--windows {CYCLE_WINDOWS} -- steady")
    listed = subprocess.run([HTMTAP, "tail", "--json", "--marks", "-i", "-"], check=True,
                            input=guest.get("run"), capture_output=True).stdout
    windows = parse(listed, "window")
    return (statistics.median(later["start_ns"] - window["start_ns"]
                              for window, later in zip(windows, windows[1:])) / 1e9,
            statistics.median(window["bytes"] for window in windows))


def cycle_figures(guest: Guest, reader: str) -> Figures:
    """QEMU translates all code anew for each window, unless another target keeps running."""
    guest.check("hvmodel --off --live --buffer-size 4G")
    seconds, size = cycle(guest, reader)
    guest.check("hvmodel --leave n0.p0.c2:running")
    return {"cycle": seconds, "bytes": size, "warm cycle": cycle(guest, reader)[0]}


def timed(guest: Guest, script: str) -> tuple[float, float]:
    """Its seconds, and how many of them the hypervisor model took."""
    def model_seconds() -> float:
        return int(json.loads(guest.check("rm -f run; hvmodel --status"))["nanoseconds"]) / 1e9

    before, start = model_seconds(), time.perf_counter()
    guest.check(f"{script} >/dev/null")
    return time.perf_counter() - start, model_seconds() - before


def drain_seconds(guest: Guest, reader: str, rounds: int) -> Figures:
    guest.check("hvmodel --off --trace trace --map map")
    runs = [{name: timed(guest, f"{reader} {command} -t n0.p0.c0 --windows 1")
             for name, command in DRAINS.items()} for _ in range(rounds)]
    figures = {name: statistics.median(run[name][0] for run in runs) for name in DRAINS}
    return figures | {"model": statistics.median(run["record"][1] for run in runs)}


def measure(guest: Guest, reader: str, load: str, rounds: int) -> Figures:
    guest.check(f"{load} partition_id=3")
    figures = drain_seconds(guest, reader, rounds) | cycle_figures(guest, reader)
    guest.check("rmmod htmtap")
    return figures


def row(what: str, ours: str, other: str = "", ratio: float = 0, target: float = 0) -> None:
    verdict = f">= {target} {'met' if ratio >= target else 'MISSED'}" if ratio and target else ""
    print(f"| {what:64} | {ours:>10} | {other:>10} | {f'{ratio:.1f}' if ratio else '':>6} "
          f"| {verdict:14} |", flush=True)


def print_figures(count: int, ours: Figures, release: Figures, peer: float | None) -> None:
    def rate(seconds: float | None) -> str:
        return f"{count / seconds / 1e6:.3f} M/s" if seconds else ""

    row("guest: live record, against -s", rate(ours["record"]), rate(peer),
        (peer or 0) / ours["record"], 25)
    row("guest: the same, less the model's time", rate(ours["record"] - ours["model"]))
    for name in DRAINS:
        row(f"guest: live {name}, against the release", rate(ours[name]), rate(release.get(name)),
            release.get(name, 0) / ours[name], 0 if name == "record" else 2)
    for what, name, unit, scale, target in (
            ("cycle of a triggered window", "cycle", "ms", 1e3, 2),
            ("the same, without QEMU's translating", "warm cycle", "ms", 1e3, 2),
            ("decoded of that window", "bytes", "KiB", 2**-10, 0)):
        row(f"guest: {what}, against the release", f"{ours[name] * scale:.0f} {unit}",
            f"{release[name] * scale:.0f} {unit}" if release else "",
            release.get(name, 0) / ours[name], target)


def print_capture(peer: Path | None, release: Path | None, rounds: int) -> None:
    report = subprocess.run([HTMTAP, "report", "--json", "-i", TRACE, "--map", MAP],
                            capture_output=True)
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
            peer_seconds = timed(guest, "./peer -s trace")[0]
    print_figures(parse(report.stdout)[-1]["decoded"], ours, earlier, peer_seconds)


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
