# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel's own htmdump.ko and htmtap get the same bytes from the model."""

import random
import unittest

from guest import KERNEL, Guest
from lib.reader import parse
from lib.trace import LWZ, START, Trace, map_blocks

BUFFER_SIZE = 1 << 20
HTMDUMP = """
modprobe htmdump
cd /sys/kernel/debug/powerpc/htmdump
echo 2 >htmtype; echo 1 >nodalchipindex; echo 5 >coreindexonchip; echo 1 >htmflags
echo 1 >htmconfigure; echo 1 >htmstart; echo 0 >htmstart
{}
echo 0 >htmconfigure
"""
COPY = """
dd bs=64k if=trace of=/tmp/upstream.trace
dd bs=64k if=htmsystem_mem of=/tmp/upstream.map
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
        cls.guest.check(HTMDUMP.format(COPY))

    def assert_same(self, first, second):
        self.assertEqual(self.guest.run(f"cmp {first} {second}"), (0, b"", b""))

    def test_htmdump_reads_what_is_served(self):
        self.assert_same("upstream.trace", "trace")
        self.assert_same("upstream.map", "map")

    def test_htmtap_reads_what_htmdump_does(self):
        self.guest.check(HTMTAP)
        self.assert_same("upstream.trace", "files/htm.bin.n0.p1.c5*")
        self.assert_same("upstream.map", "files/translation.n0.p1.c5*")

    def test_htmtap_takes_the_debugfs_files_as_they_are(self):
        pages = range(5000)
        trace = Trace().raw(START).at(0x400, phys=0)
        for page in pages:
            trace.insn(LWZ, (0, page << 16))
        self.guest.put("loads", trace.bytes())
        self.guest.put("ranges", map_blocks([(page << 16, page, 3, 1) for page in pages]))
        self.addCleanup(self.guest.check, "hvmodel --trace trace --map map "
                        f"--buffer-size {BUFFER_SIZE}")
        self.guest.check("hvmodel --trace loads --map ranges")
        output = self.guest.check(HTMDUMP.format("htmtap tail --json -i trace --map htmsystem_mem"))
        self.assertEqual([record["addr_logical"] for record in parse(output, "insn")],
                         list(map(hex, pages)))
