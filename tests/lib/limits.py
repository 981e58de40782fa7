# SPDX-License-Identifier: GPL-2.0-or-later
"""Caps for a child process. AddressSanitizer cannot run under one on memory."""
import resource

from lib.reader import HTMTAP


def capped(mebibytes: int = 64) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if "asan" not in HTMTAP:
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20, mebibytes << 20))
