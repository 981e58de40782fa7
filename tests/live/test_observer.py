# SPDX-License-Identifier: GPL-2.0-or-later
"""The example of docs/abi.md: a BPF program of one's own watches while htmtap captures."""

import signal

from guest import GuestTestCase
from guest.build import BUILD
from guest.cache import CROSS_COMPILE, TREE, locked, tool
from guest.sysroot import sysroot
from lib.reader import parse
from lib.trace import LWZ, Trace

# The ring and the reader's workers take in about a third of this.
USER, KERNEL = 1200 * 256, 3 * 256
# The reader is held until the module waits to offer a batch again: pipe and ring hold less.
SLOW_TAIL = """
htmtap tail -t n0.p0.c0 --windows 1 --all-partitions --mode user --json -F seq | {
    until grep -qs emitter_await_room /proc/[0-9]*/stack; do sleep 0.1; done
    tail -n 1
}
"""


class Observer(GuestTestCase):
    def setUp(self):
        super().setUp()
        with locked(BUILD):
            tool("make", "-s", "-C", TREE, f"O={BUILD}", f"CROSS_COMPILE={CROSS_COMPILE}",
                 f"SYSROOT={sysroot()}", "observer")
        self.guest.put("observer", BUILD / "observer")

    def test_it_sees_each_record_once_and_before_the_filter(self):
        trace = b""
        for mode, ip, count in ("user", 0x10000000, USER), ("kernel", 0xc << 60, KERNEL):
            loop = Trace().at(ip, 0x100000, mode)
            for _ in range(256):
                loop.insn(LWZ, (0x20000, 0x200000))
            trace += loop.bytes() * (count // 256)
        self.guest.put("trace", trace)
        self.guest.check("hvmodel --trace trace; modprobe htmtap chunk_kb=64")
        observer = self.guest.start(["./observer"])
        self.assertTrue(observer.wait_for(b"observer: attached"), observer.stderr)

        summary, = parse(self.guest.check(SLOW_TAIL, timeout=120))
        self.assertEqual((summary["delivered"], summary["filtered"], summary["lost"]),
                         (USER, KERNEL, 0))
        self.assertNotEqual(self.guest.run("rmmod htmtap").status, 0)

        observer.signal(signal.SIGINT)
        status, stdout, _ = observer.wait()
        counts = {name: int(count) for name, count in map(str.split, stdout.decode().splitlines())}
        self.assertGreater(counts.pop("repeats"), 0)
        self.assertEqual((status, counts), (0, {"user": USER, "kernel": KERNEL, "hypervisor": 0}))

    def test_without_the_module(self):
        status, _, stderr = self.guest.run(["./observer"])
        self.assertEqual(status, 1)
        self.assertIn(b"the htmtap module loaded", stderr)
