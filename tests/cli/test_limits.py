# SPDX-License-Identifier: GPL-2.0-or-later
"""The stated limits, each under a cap on memory and on CPU time."""
import os
import struct
import subprocess

from lib import perf_data as perf
from lib.flow import A, B, KALLSYMS, Run
from lib.limits import capped
from lib.reader import HTMTAP, ReaderTest, parse
from lib.trace import LWZ, NOP, Trace, branch, map_blocks

MOST_RANGES = 1 << 20


class Limits(ReaderTest):
    def setUp(self):
        super().setUp()
        self.write("map", map_blocks([(i << 16, i << 16, 3, 1 << 16) for i in range(4096)]))

    def capped(self, *args, mebibytes=64, **options):
        return self.htmtap(*args, preexec_fn=lambda: capped(mebibytes), **options)

    def test_the_longest_line(self):
        line = b"1 : C RD addr:0xA000 ".ljust(1 << 20, b"x")
        for command in (["translate", "-"], ["tail", "--json", "-i", "-"]):
            self.assertIn(b"0xa000", self.capped(*command, "--map", "map",
                                                 stdin=line + b"\r\n").stdout)
            self.assertIn(b"1 MiB", self.capped(*command, "--map", "map", stdin=line + b"x\n",
                                                status=1).stderr)
        os.truncate(self.write("endless", line), 1 << 36)
        self.assertIn(b"1 MiB", self.capped("tail", "-i", "endless", status=1).stderr)

    def test_the_largest_map(self):
        """Each range lies inside the one after it, so flattening splits them all."""
        full = map_blocks([(MOST_RANGES - i, 0, i & 0xff, 2 * i + 1) for i in range(MOST_RANGES)])
        done = self.capped("map", "--map", "-", "--json", "1", stdin=full, mebibytes=256)
        self.assertEqual(parse(done.stdout),
                         [{"type": "address", "phys": "0x1", "logical": "0x0", "lp": 0xff}])
        done = self.capped("map", "--map", "-", stdin=full + map_blocks([(0, 0, 3, 1)]), status=1,
                           mebibytes=256)
        self.assertIn(b"1,048,576", done.stderr)

    def test_a_map_that_claims_too_much_or_never_ends(self):
        self.write("claims", struct.pack(">4Q", 0, 0, MOST_RANGES + 1, 0) + bytes(64))
        os.truncate(self.folder / "map", 1 << 36)
        for name in ("claims", "map"):
            done = self.capped("map", "--map", name, status=1, mebibytes=256)
            self.assertIn(b"1,048,576", done.stderr)

    def tail_long(self, head, piece, records, *args):
        """Twice as many bytes as the cap allows, and every record printed."""
        count = (128 << 20) // len(piece) + 1
        with subprocess.Popen([HTMTAP, "tail", "-i", "-", "--map", "map", *args], cwd=self.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, preexec_fn=capped) as process:
            process.stdin.write(head)
            process.stdin.writelines(piece for _ in range(count))
            self.assertIn(b" %d delivered" % (records * count), process.communicate()[1])
        self.assertEqual(process.returncode, 0)

    def test_a_long_core_trace(self):
        trace = Trace().at(0x1000, phys=0xa000)
        for i in range(4096):
            trace.insn(LWZ, (i << 16, i << 16))
        self.tail_long(b"", trace.bytes(), 4096)
        data = perf.PerfData.htm([2])
        head = data.pipe()
        self.tail_long(head, data.buffer(trace.bytes()).pipe()[len(head):], 4096)

    def test_a_long_call_waits_in_a_file(self):
        """Its two million accesses would take more memory than the cap allows."""
        run = Run(A, "kernel").nops().call(B).nops().jump(B + 8)
        head = len(run.forget().bytes())
        for i in range(50):
            run.insn(LWZ, (i << 16, i << 16))
        loop = run.jump(B + 8).bytes()[head:]
        whole = run.ret().nops().bytes()
        self.write("trace", whole[:head] + loop * 40000 + whole[head:])
        query = ("report", "-i", "trace", "--map", "map", "--kallsyms",
                 self.write("kallsyms", KALLSYMS), "--sort", "addr_logical,ip", "--json",
                 "--threads", "1", "--inside", "b")
        calls = self.htmtap(*query).stdout
        self.assertEqual(parse(calls)[-1]["delivered"], 40001 * 51 + 3)
        self.assertEqual(self.capped(*query, "--longer-than", "2040053").stdout, calls)
        self.assertEqual(parse(self.capped(*query, "--longer-than", "2040054").stdout, "row"), [])
        done = self.htmtap(*query, "--longer-than", "2040053", status=1,
                           env={**os.environ, "TMPDIR": "missing"})
        self.assertIn(b"TMPDIR", done.stderr)

    def test_inside_a_deep_recursion(self):
        run = Run(A, "kernel").nops().call(B)
        head = len(run.forget().bytes())
        level = run.nops().call(B).bytes()[head:]
        done = self.capped("report", "-i", self.write("trace", run.bytes() + level * 300000),
                           "--kallsyms", self.write("kallsyms", KALLSYMS), "--sort", "op",
                           "--inside", "b", "--json", mebibytes=256)
        self.assertEqual(parse(done.stdout)[-1]["delivered"], 2 * 300001)

    def test_a_long_text(self):
        lines = (b"1 : C RD addr:0x%x %s\n" % (i << 16, b"x" * 80) for i in range(4096))
        self.tail_long(b"", b"".join(lines), 4096)

    def test_a_long_spe_trace(self):
        samples = (perf.spe(0x400, phys=i << 16).ljust(64, b"\0") for i in range(4096))
        self.tail_long(b"", b"".join(samples), 4096, "--input-format", "spe")

    def test_many_cpus(self):
        head = perf.PerfData(perf.ARM_SPE).pipe()
        buffers = (perf.PerfData(perf.ARM_SPE).buffer(perf.spe(0x400).ljust(1 << 17, b"\0"), cpu)
                   for cpu in range(512))
        done = self.capped("tail", "-i", self.write(
            "perf.data", head + b"".join(one.pipe()[len(head):] for one in buffers)))
        self.assertIn(b" 512 delivered", done.stderr)

    def test_half_a_million_names(self):
        trace = Trace().at(0x10000000, 0x100000).insn(NOP).insn(branch(-4))
        done = self.capped("report", "-i", self.write("trace", trace.bytes() * 250000), "--sort",
                           "at", "--rows", "1", "--threads", "1", mebibytes=200)
        self.assertIn(b"499,999 more rows", done.stdout)

    def test_labels_that_never_repeat(self):
        text = b"".join(b"1 : C %0200x addr:0x1\n" % i for i in range(400000))
        done = self.capped("tail", "-i", "-", "-F", "seq", stdin=text)
        self.assertIn(b"too many different labels", done.stderr)
        self.assertIn(b" 400000 delivered", done.stderr)
