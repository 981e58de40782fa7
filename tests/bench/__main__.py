# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures htmtap beside IBM's decoder and perf's method; see docs/performance.md."""
import argparse
import re
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lib.reader import HTMTAP, Record, parse

from .capture import print_capture
from .debugger import gdb_rows
from .inputs import (FEW_SITES, FOLDER, LARGE_MAP, LINES, LONG_TRACE, MANY_SITES, MAP, NAMED,
                     PROGRAM, PROGRAM_MAP, RANDOM, RECORDING, SHORT_LINES, SHORT_TEXT, TENTH, TEXT,
                     TRACE, instructions, make_inputs, make_recording)
from .loops import print_loops
from .table import bounded, faster, row
from .timing import Seconds, in_guest, medians, timer, trigger_seconds
from .ways import print_ways

Words = list[str | Path]


def dump(trace: Path = TRACE, ranges: Path = MAP) -> Words:
    return ["-i", trace, "--map", ranges]


class Race(NamedTuple):
    command: str
    source: Words
    of: str  # what the source is, if not the executed trace's dump
    peer: str
    target: int | None
    released: bool = True  # the first release has this command

    def name(self) -> str:
        return f"{self.command}{self.of and ' of '}{self.of}"


RACES = [
    Race("report", dump(), "", "-s", None),
    Race("report", ["-i", RECORDING], "a recording", "-s", None),
    Race("report", dump(RANDOM), "random accesses", "-s", None),
    *(Race(f"report --sort {keys}", dump(), "", "-s", None) for keys in ("ip", "line")),
    Race("tail", dump(), "", "-d", 20),
    Race("tail --json", dump(), "", "-d", 4),
    Race("export --format csv -o -", dump(), "", "-d", None),
    Race("export --format qtrace -o -", dump(), "", "-o", 10, released=False),
]
# On CPython's recording, with their targets against the peer's -s
REPORTS = {"report --sort sym": 200, "report --sort srcline": 200, "report --sort ip,insn": 200,
           "report --sort ip,sym,srcline": 200,
           "annotate _PyEval_EvalFrameDefault": 200, "report": 50, "report --calls": 50,
           "report --cache": 15, "report --html -": 15, "report --sort assumed": 5,
           "report --heap": 4}
QUERY_SECONDS = 0.1
PEERS: dict[str, Words] = {"-s": ["-s"], "-d": ["-d", "-o", FOLDER / "peer.qt"],
                           "-o": ["-o", FOLDER / "peer.qt"]}


def overview(source: Words) -> list[Record]:
    return parse(subprocess.run([HTMTAP, "report", *source, "--json"], capture_output=True).stdout)


def last_figure(*command: str | Path) -> float:
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return float(done.stderr.split()[-1])


def peak_bytes(*arguments: str | Path) -> float:
    return 1024 * last_figure("time", "-qf", "%M", HTMTAP, *arguments)


def check_translation() -> None:
    text = SHORT_TEXT.read_bytes()
    ours = subprocess.run([HTMTAP, "translate", "--perf-compat", "-", "--map", MAP], input=text,
                          capture_output=True, check=True).stdout
    if ours != subprocess.check_output([FOLDER / "perf_method", MAP], input=text):
        raise SystemExit("bench: translate --perf-compat and the baseline disagree")


def race_timers(reader: str | Path, races: list[Race]) -> dict[str, Callable[[], float]]:
    """Each reader gets a recording of its own, since formats have versions."""
    own = make_recording(reader, "trace" if reader == HTMTAP else "release")
    timers = {race.name(): timer(reader, *race.command.split(),
                                 *(own if word == RECORDING else word for word in race.source))
              for race in races}
    return timers | {"translate": timer(reader, "translate", TEXT, "--map", MAP, "-o", "-")}


def print_races(peer: Path | None, release: Path | None, rounds: int) -> None:
    timers = race_timers(HTMTAP, RACES)
    if release:
        races = [race for race in RACES if race.released]
        timers |= {f"release {name}": run
                   for name, run in race_timers(release / "build/htmtap", races).items()}
    timers["perf"] = timer(FOLDER / "perf_method", MAP, stdin=SHORT_TEXT)
    if peer:
        timers |= {name: timer(peer, *options, TRACE) for name, options in PEERS.items()}
    seconds, executed = medians(timers, rounds), instructions(dump())

    def rate(name: str, count: int) -> float | None:
        return count / seconds[name] if name in seconds else None

    for race in RACES:
        count = instructions(race.source)
        faster(f"{race.name()}, against {race.peer}", count / seconds[race.name()],
               rate(race.peer, executed), race.target, rate(f"release {race.name()}", count))
    faster("translate, against perf's method", LINES / seconds["translate"],
           rate("perf", SHORT_LINES), 100, rate("release translate", LINES))


def print_program(peer: Path | None, rounds: int) -> None:
    raw = dump(PROGRAM, PROGRAM_MAP)
    timers = {name: timer(HTMTAP, *name.split(), "-i", NAMED) for name in REPORTS}
    timers |= {"diff": timer(HTMTAP, "diff", NAMED, NAMED),
               "dump": timer(HTMTAP, "report", *raw),
               "few": timer(HTMTAP, "report", "-i", FEW_SITES, "--sort", "op"),
               "many": timer(HTMTAP, "report", "-i", MANY_SITES, "--sort", "op")}
    if peer:
        timers["peer"] = timer(peer, "-s", PROGRAM)
    seconds, count, dumped = medians(timers, rounds), instructions(["-i", NAMED]), instructions(raw)
    theirs = dumped / seconds["peer"] if peer else None
    for name, target in REPORTS.items():
        faster(f"CPython: {name}", count / seconds[name], theirs, target)
    faster("CPython: diff, counting both inputs", 2 * count / seconds["diff"], theirs, 200)
    faster("CPython: report of the dump", dumped / seconds["dump"], theirs, 30)
    bounded("CPython: bytes for an instruction", NAMED.stat().st_size / count, 0.2)
    bounded("CPython: --sort line, serial share of CPU time: %",
            last_figure(FOLDER / "serial", "report", "--sort", "line", "-i", NAMED), 5)
    bounded("A million sites against ten thousand: time", seconds["many"] / seconds["few"], 2)


def queries(path: Path) -> dict[str, Words]:
    """The late call is of a function that first runs in the recording's last tenth."""
    def syms(*selection: str) -> dict[str, int]:
        done = subprocess.run([HTMTAP, "report", "-i", path, "--sort", "sym", "--mode", "user",
                               "--rows", "100000", "--json", *selection], capture_output=True)
        return {item["sym"]: item["count"] for item in parse(done.stdout, "row") if "sym" in item}

    late = instructions(["-i", path]) * 9 // 10
    early = syms("--seq", f"0-{late}")
    function = next(sym for sym in syms() if sym not in early)
    return {"--at": ["--at", str(late)], "--seq": ["--seq", f"{late}-{late + 9}"],
            "--last 1": ["--last", "1"], "--marks, with none to find": ["--marks"],
            "one late call": ["--inside", function, "-n", "1000"],
            "the last writer": ["--var", "PyExc_TypeError", "--op", "store", "--last", "1"]}


def print_queries(rounds: int) -> None:
    seconds = medians({f"{what}, {name}": timer(HTMTAP, "tail", "-i", path, *query)
                       for what, path in (("CPython's first tenth", TENTH), ("CPython", NAMED))
                       for name, query in queries(path).items()}, rounds)
    for name, value in seconds.items():
        bounded(f"{name}: s", value, QUERY_SECONDS)


def print_scaling(rounds: int) -> None:
    count = instructions(dump(LONG_TRACE))
    for command in ("report", "tail"):
        sources = {"": dump(), "trace": dump(LONG_TRACE), "ranges": dump(ranges=LARGE_MAP),
                   "one": [*dump(LONG_TRACE), "--threads", "1"],
                   "two": [*dump(LONG_TRACE), "--threads", "2"]}
        seconds = medians({name: timer(HTMTAP, command, *source)
                           for name, source in sources.items()}, rounds)
        faster(f"{command}, two workers against one", count / seconds["two"],
               count / seconds["one"], 1.8)
        bounded(f"{command}, serial share of CPU time: %", statistics.median(
            last_figure(FOLDER / "serial", command, *sources["two"]) for _ in range(rounds)), 5)
        for what, limit in (("trace", 11), ("ranges", 1.5)):
            bounded(f"{command}, ten times the {what}", seconds[what] / seconds[""], limit)


def print_memory() -> None:
    bounded("tail, ten times the trace: MiB",
            peak_bytes("tail", *dump(LONG_TRACE), "--threads", "2") / 2**20, 64)
    lines = sum(item.get("rows", 1) for item in overview(dump(RANDOM))
                if item.get("table") == "lines")
    empty = peak_bytes("report", *dump(RANDOM), "--op", "branch")
    bounded("report of random accesses: bytes a cache line",
            (peak_bytes("report", *dump(RANDOM)) - empty) / lines, 48)


def print_guest(seconds: Seconds) -> None:
    count = instructions(dump())
    rate = {name: count / value for name, value in seconds.items()}
    faster("guest: report from a file", rate["guest report"], rate.get("guest peer -s"), None,
           rate.get("release report"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--peer", "--guest-peer", "--release"):
        parser.add_argument(option, type=lambda path: Path(path).resolve(strict=True))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    make_inputs()
    check_translation()
    cpu = re.findall(r"^(?:model name|cpu)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    print(f"{instructions(['-i', NAMED]):,} instructions of CPython, and {instructions(dump()):,} "
          f"of a pipeline; medians of {args.rounds} rounds; {len(cpu)} CPUs, {cpu[0]}\n")
    row("", "htmtap", "other", "ratio", "target", "x release")
    row(*["---"] * 6)
    print_program(args.peer, args.rounds)
    print_queries(args.rounds)
    print_ways(args.rounds)
    print_loops(args.rounds)
    for what, value, limit in gdb_rows(NAMED, instructions(["-i", NAMED])):
        bounded(what, value, limit) if limit else row(what, "", "", f"{value:.2f}", "", "")
    print_races(args.peer, args.release, args.rounds)
    print_scaling(args.rounds)
    print_memory()
    row("guest: a fast call under --slower-than", f"{trigger_seconds(args.rounds) * 1e6:.0f} us",
        "", "", "", "")
    print_guest(in_guest(args.guest_peer, args.release, args.rounds))
    print_capture(args.guest_peer, args.release, args.rounds)
    print("\nRows marked guest come from emulation.")


if __name__ == "__main__":
    main()
