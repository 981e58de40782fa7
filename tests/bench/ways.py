# SPDX-License-Identifier: GPL-2.0-or-later
"""Times `why` on CPython's first 100 million instructions."""
import random
import statistics
import subprocess

from lib.reader import HTMTAP, parse

from .inputs import HUNDRED
from .table import bounded, row
from .timing import medians, timer

SHORT_STEPS = 20


def questions() -> list[str]:
    """Each general register at a seeded place in the last tenth, so that its way can be long"""
    rand = random.Random(26)
    return [f"--at {rand.randrange(9 * 10**7, 10**8)} --reg r{reg}" for reg in range(32)]


def count_steps(question: str) -> int:
    """Folded ones too. A position of the hypervisor has none."""
    done = subprocess.run([HTMTAP, "why", "-i", HUNDRED, "--json", "--unfold", "--rows",
                           str(SHORT_STEPS + 1), *question.split()], capture_output=True)
    return len(parse(done.stdout, "row"))


def print_ways(rounds: int) -> None:
    ways = {question: steps for question in questions() for steps in [count_steps(question)]
            if steps}
    timers = {question: timer(HTMTAP, "why", "-i", HUNDRED, *question.split()) for question in ways}
    timers |= {"pass": timer(HTMTAP, "report", "--heap", "-i", HUNDRED),
               "whole": timer(HTMTAP, "why", "-i", HUNDRED, "--whole", *next(iter(ways)).split())}
    seconds = medians(timers, rounds)
    short = [seconds[question] for question, steps in ways.items() if steps <= SHORT_STEPS]
    bounded(f"why, the median of {len(ways)} ways: s",
            statistics.median(seconds[question] for question in ways), 1)
    bounded(f"why, the slowest of {len(short)} short ways: s", max(short), 1)
    row("why, a pass: s", "", "", f"{seconds['pass']:.2f}", "", "")
    bounded("why, the slowest way: passes",
            max(seconds[question] for question in ways) / seconds["pass"], 1)
    row("why, ways that took longer than a pass", "", "",
        str(sum(seconds[question] > seconds["pass"] for question in ways)), "", "")
    row("why --whole: s", "", "", f"{seconds['whole']:.1f}", "", "")
