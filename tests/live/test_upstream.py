# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel's own htmdump.ko and htmtap get the same bytes from the model."""

import random
import unittest

from guest import KERNEL, Guest

BUFFER_SIZE = 1 << 20
HTMDUMP = """
modprobe htmdump
cd /sys/kernel/debug/powerpc/htmdump
echo 2 >htmtype; echo 1 >nodalchipindex; echo 5 >coreindexonchip; echo 1 >htmflags
echo 1 >htmconfigure; echo 1 >htmstart; echo 0 >htmstart
dd bs=64k if=trace of=/tmp/upstream.trace
dd bs=64k if=htmsystem_mem of=/tmp/upstream.map
echo 0 >htmconfigure
"""
HTMTAP = """
modprobe htmtap partition_id=3
htmtap record --raw -t n0.p1.c5 --windows 1 -o recording
htmtap export -i recording --format perf-files -o files
"""


@unittest.skipUnless(KERNEL == "newest", "only HTMTAP_KERNEL=newest has htmdump.ko")
class Upstream(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.guest = cls.enterClassContext(Guest(modules=["htmdump"]))
        cls.guest.put("trace", random.Random(1).randbytes(BUFFER_SIZE))
        cls.guest.check(f"hvmodel --trace trace --buffer-size {BUFFER_SIZE} --save-map map")
        cls.guest.check(HTMDUMP)

    def assert_same(self, first, second):
        self.assertEqual(self.guest.run(f"cmp {first} {second}"), (0, b"", b""))

    def test_htmdump_reads_what_is_served(self):
        self.assert_same("upstream.trace", "trace")
        self.assert_same("upstream.map", "map")

    def test_htmtap_reads_what_htmdump_does(self):
        self.guest.check(HTMTAP)
        self.assert_same("upstream.trace", "files/htm.bin.n0.p1.c5*")
        self.assert_same("upstream.map", "files/translation.n0.p1.c5*")
