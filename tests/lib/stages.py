# SPDX-License-Identifier: GPL-2.0-or-later
"""What the module's workers do and when, from its tracepoint htmtap_stage."""
import re
from typing import NamedTuple

from guest import Guest

TRACING = "/sys/kernel/tracing"
RECORD_STAGES = f"echo >{TRACING}/trace; echo 1 >{TRACING}/events/htmtap/htmtap_stage/enable"
LINE = re.compile(r"-(\d+) +\[\d+\] \S+ +([\d.]+): htmtap_stage: capture=\d+ worker=(\d+) "
                  r"target=(\d+) piece=(\d+) stage=(\w+)")


class Stage(NamedTuple):
    """A worker begins it."""
    tid: int
    seconds: float
    worker: int
    target: int
    piece: int
    name: str


def read_log(guest: Guest) -> str:
    """Also turns all events off."""
    return guest.check(f"echo >{TRACING}/set_event; cat {TRACING}/trace").decode()


def parse_stages(log: str) -> list[Stage]:
    return [Stage(int(tid), float(seconds), int(worker), int(target), int(piece), name)
            for tid, seconds, worker, target, piece, name in LINE.findall(log)]


def read_stages(guest: Guest) -> list[Stage]:
    return parse_stages(read_log(guest))
