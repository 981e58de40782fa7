# SPDX-License-Identifier: GPL-2.0-or-later
"""Times commands of the real gdb on CPython's recording."""
import random
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lib import packaged
from lib.debugger import converse, link_libraries
from lib.reader import HTMTAP, parse

PLACES = 20
FAILURES = "(?m)No symbol|not defined|htmtap: monitor|Could not|^Cannot access"
STEPS = "stepi", "reverse-stepi", "step", "reverse-step", "next", "reverse-next"
# From the start of the trace, from nowhere, and from beside words that every call writes
POINTS = {"a breakpoint": ["break Py_BytesMain", "break PyType_Ready", "break Py_FatalError"],
          "a watchpoint": ["watch -l PyExc_TypeError", "watch -l *(long *)$sp",
                           "rwatch -l Py_FrozenFlag", "watch -l _PyRuntime.preinitialized"]}


def places(recording: Path, count: int) -> list[int]:
    """Seeded positions in CPython's own code, in the last half"""
    seqs = random.Random(28).sample(range(count // 2, count * 99 // 100), PLACES)
    found = (subprocess.run([HTMTAP, "tail", "-i", recording, "--seq", f"{seq}-{count}", "--dso",
                             "python3.11d", "-n", "1", "--json"], capture_output=True).stdout
             for seq in seqs)
    return [record["seq"] for text in found for record in parse(text, "insn")]


def script(seqs: list[int]) -> Iterator[tuple[str, str]]:
    """Commands, each with the row that it is timed for"""
    for seq in seqs:
        yield f"monitor goto {seq}", ""
        yield from ((step, "a step") for step in STEPS for _ in range(3))
        for name, points in POINTS.items():
            for point in points:
                yield from ((f"monitor goto {seq}", ""), (point, ""))
                yield from (("reverse-continue", f"reverse-continue to {name}"), ("delete", ""))


def gdb_rows(recording: Path, count: int) -> Iterator[tuple[str, float, float | None]]:
    """What is measured, its value, and its limit"""
    commands = list(script(places(recording, count)))
    with tempfile.TemporaryDirectory() as folder:
        link_libraries(Path(folder))
        (Path(folder) / "usr").symlink_to(packaged.unpacked(packaged.PYTHON) / "usr")
        opening, *answers = converse(["-i", recording, "--symfs", folder],
                                     [command for command, _ in commands])
    seconds = defaultdict(list)
    for (command, name), answer in zip(commands, answers, strict=True):
        if re.search(FAILURES, answer.text):
            raise SystemExit(f"bench: {command}: {answer.text}")
        seconds[name].append(answer.seconds)
    yield "CPython in gdb: opening: s", opening.seconds, None
    steps = seconds["a step"]
    yield "CPython in gdb: a step, median: ms", 1000 * statistics.median(steps), 50
    yield "CPython in gdb: a step, worst: ms", 1000 * max(steps), 50
    for name in (f"reverse-continue to {point}" for point in POINTS):
        yield f"CPython in gdb: {name}, worst: s", max(seconds[name]), 1
