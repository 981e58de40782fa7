# SPDX-License-Identifier: GPL-2.0-or-later
"""The base class of tests that share one booted guest."""

import atexit
import unittest

from .cache import GuestError
from .guest import Guest

# At other addresses QEMU must translate a program anew, which is most of a short capture's time.
ASLR = "/proc/sys/kernel/randomize_va_space"
# Whatever an earlier test left: processes, modules and files.
RESET = """
for process in /proc/[0-9]*; do
    pid=${process#/proc/}
    case $pid in 1|$$|$PPID) ;; *) [ -e $process/exe ] && kill -KILL $pid || true;; esac
done
for module in htmtap hvmodel; do
    while [ -e /sys/module/$module ]; do rmmod $module || sleep 0.1; done
done
find /tmp /in -mindepth 1 -maxdepth 1 -exec rm -rf {} +
"""


class GuestTestCase(unittest.TestCase):
    """Each test starts with self.guest as if newly booted: no module loaded, /tmp empty.

    ASLR is off, unless the test asks for it.
    """

    guest: Guest
    _shared: Guest | None = None
    _booting = False

    @staticmethod
    def shared_guest() -> Guest:
        """The guest, booted anew if a test has crashed or closed it."""
        if not (GuestTestCase._shared and GuestTestCase._shared.alive):
            if GuestTestCase._booting:
                raise GuestError("the guest did not boot; see the first error")
            GuestTestCase._booting = True
            GuestTestCase._shared = Guest(nodes=2)
            GuestTestCase._booting = False
            atexit.register(GuestTestCase._shared.close)
        return GuestTestCase._shared

    @classmethod
    def tearDownClass(cls) -> None:
        if GuestTestCase._shared:
            GuestTestCase._shared.check_leaks()

    def setUp(self) -> None:
        self.guest = self.shared_guest()
        self.guest.check(f"echo 0 >{ASLR}")
        self.addCleanup(self._reset, self.guest)

    def randomise_addresses(self) -> None:
        self.guest.check(f"echo 2 >{ASLR}")

    def need_kernel_traces(self) -> None:
        if not self.guest.kernel.traceable:
            self.skipTest("the model does not trace this kernel's own instructions")

    @staticmethod
    def _reset(guest: Guest) -> None:
        if guest.alive:
            guest.check(RESET)
            guest.pause()
