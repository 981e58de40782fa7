# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures htmtap beside IBM's decoder and perf's method; see docs/performance.md."""
import argparse
import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from guest import Guest
from lib.reader import HTMTAP, parse

from .inputs import (FOLDER, LARGE_MAP, LINES, LONG_TRACE, MAP, SHORT_LINES, SHORT_TEXT, TEXT,
                     TRACE, make_inputs)

REPORT = ["report", "--sort", "addr_lp,op"]
Seconds = dict[str, float]


def timer(*command: str | Path, stdin: Path = Path("/dev/null")) -> Callable[[], float]:
    def run() -> float:
        # Read just before, so that the input is in the page cache whatever ran meanwhile.
        inputs = [word for word in (*command[1:], stdin) if isinstance(word, Path)]
        subprocess.run(["cat", *filter(Path.exists, inputs)], stdout=subprocess.DEVNULL, check=True)
        with stdin.open("rb") as source:
            start = time.perf_counter()
            subprocess.run(command, stdin=source, stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL, check=True)
            return time.perf_counter() - start
    return run


def medians(timers: Mapping[str, Callable[[], float]], rounds: int) -> Seconds:
    """Each round runs each once, so that a slow spell of the machine hits all alike."""
    runs = [{name: run() for name, run in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(run[name] for run in runs) for name in timers}


def check_translation() -> None:
    text = SHORT_TEXT.read_bytes()
    ours = subprocess.run([HTMTAP, "translate", "--perf-compat", "-", "--map", MAP], input=text,
                          capture_output=True, check=True).stdout
    if ours != subprocess.check_output([FOLDER / "perf_method", MAP], input=text):
        raise SystemExit("bench: translate --perf-compat and the baseline disagree")


def on_host(peer: Path | None, rounds: int) -> Seconds:
    timers = {
        "translate": timer(HTMTAP, "translate", TEXT, "--map", MAP, "-o", "-"),
        "perf": timer(FOLDER / "perf_method", MAP, stdin=SHORT_TEXT),
    }
    for command in (REPORT, ["tail"]):
        for name, trace, ranges in (("", TRACE, MAP), (" long", LONG_TRACE, MAP),
                                    (" large", TRACE, LARGE_MAP)):
            timers[command[0] + name] = timer(HTMTAP, *command, "-i", trace, "--map", ranges)
    if peer:
        timers["peer -s"] = timer(peer, "-s", TRACE)
        timers["peer -d"] = timer(peer, "-d", "-o", FOLDER / "peer.qt", TRACE)
    return medians(timers, rounds)


def in_guest(peer: Path | None, rounds: int) -> Seconds:
    with Guest() as guest:
        def timed(script: str) -> Callable[[], float]:
            def run() -> float:
                start = time.perf_counter()
                guest.check(f"{script} >/dev/null")
                return time.perf_counter() - start
            return run

        def model_seconds() -> float:
            """Since the last call. It also clears up after the capture before it."""
            spent.append(json.loads(guest.check("rm run; hvmodel --status"))["nanoseconds"] / 1e9)
            return spent[-1] - spent[-2]

        spent = [0.0]
        guest.put("trace", TRACE)
        guest.put("map", MAP)
        guest.check("hvmodel --trace trace --map map; modprobe htmtap partition_id=3")
        timers = {"record": timed("htmtap record -t n0.p0.c0 --windows 1 -o run"),
                  "model": model_seconds,
                  "guest report": timed(f"htmtap {' '.join(REPORT)} -i trace --map map")}
        if peer:
            guest.put("peer", peer)
            timers["guest peer -s"] = timed("./peer -s trace")
        return medians(timers, rounds)


def peak_mib() -> float:
    done = subprocess.run(["time", "-f", "%M", HTMTAP, "tail", "-i", LONG_TRACE, "--map", MAP],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def print_table(seconds: Seconds, count: int, memory: float) -> None:
    def row(*cells: str) -> None:
        print("| {:38} | {:>11} | {:>11} | {:>7} | {:14} |".format(*cells))

    def faster(what: str, ours: float, theirs: float | None, target: int | None) -> None:
        ratio = ours / theirs if theirs else None
        verdict = "" if not ratio or not target else " met" if ratio >= target else " MISSED"
        row(what, f"{ours / 1e6:.2f} M/s", f"{theirs / 1e6:.3f} M/s" if theirs else "-",
            f"{ratio:.1f}" if ratio else "-", f">= {target}{verdict}" if target else "")

    def bounded(what: str, value: float, limit: float) -> None:
        row(what, "", "", f"{value:.2f}", f"<= {limit} {'met' if value <= limit else 'MISSED'}")

    seconds["record alone"] = seconds["record"] - seconds["model"]
    rate = {name: count / value for name, value in seconds.items()}
    row("", "htmtap", "other", "ratio", "target")
    row(*["---"] * 5)
    faster("report, against htmdecoder -s", rate["report"], rate.get("peer -s"), 20)
    faster("tail, against htmdecoder -d", rate["tail"], rate.get("peer -d"), 8)
    faster("translate, against perf's method", LINES / seconds["translate"],
           SHORT_LINES / seconds["perf"], 100)
    for what, name, target in (("live record", "record", 5),
                               ("the same, less the model's time", "record alone", None),
                               ("report from a file", "guest report", None)):
        faster(f"guest: {what}", rate[name], rate.get("guest peer -s"), target)
    for command in ("report", "tail"):
        for what, name, limit in (("trace", "long", 11), ("ranges", "large", 1.5)):
            bounded(f"{command}, ten times the {what}",
                    seconds[f"{command} {name}"] / seconds[command], limit)
    bounded("tail, ten times the trace: MiB", memory, 64)
    print(f"\nThe model took {seconds['model']:.2f} s of live record's {seconds['record']:.2f} s. "
          "Rows marked guest come from emulation.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=lambda path: Path(path).resolve(strict=True))
    parser.add_argument("--guest-peer", type=lambda path: Path(path).resolve(strict=True))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    make_inputs()
    check_translation()
    count = parse(subprocess.check_output([HTMTAP, *REPORT, "-i", TRACE, "--map", MAP, "--json"]),
                  "summary")[0]["decoded"]
    cpu = re.findall(r"^(?:model name|cpu)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    print(f"{count:,} instructions; medians of {args.rounds} rounds; {len(cpu)} CPUs, {cpu[0]}\n",
          flush=True)
    print_table(on_host(args.peer, args.rounds) | in_guest(args.guest_peer, args.rounds), count,
                peak_mib())


main()
