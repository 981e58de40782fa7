# SPDX-License-Identifier: GPL-2.0-or-later
"""Caps for a child process. AddressSanitizer cannot run under one on memory."""
import resource

from lib.reader import HTMTAP


def capped() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if "asan" not in HTMTAP:
        resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20))
