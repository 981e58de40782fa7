# SPDX-License-Identifier: GPL-2.0-or-later
"""A POWER guest under QEMU, for tests and benchmarks. See docs/contributing.md."""

from .cache import GuestError
from .case import GuestTestCase
from .guest import KERNEL, MMU, Guest
from .process import Process, Result

__all__ = ["KERNEL", "MMU", "Guest", "GuestError", "GuestTestCase", "Process", "Result"]
