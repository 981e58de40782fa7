# SPDX-License-Identifier: GPL-2.0-or-later
"""Messages go to standard error alone, and name the true cause."""
import gzip
import lzma
import os
import struct

from lib import perf_data as perf
from lib import recording as rec
from lib.reader import ReaderTest
from lib.recording import zstd
from lib.trace import NOP, Trace, map_blocks

KERNEL = 0xc000000000001000
TRACE = Trace().at(KERNEL, 0x5000, "kernel").insn(NOP).insn(NOP).bytes()
MAP = map_blocks([(0x5000, 0x1000, 3, 0x1000)])


class Messages(ReaderTest):
    def setUp(self):
        super().setUp()
        self.source = ["-i", self.write("trace", TRACE), "--map", self.write("map", MAP)]

    def test_quiet(self):
        for args in (["record", *self.source, "-o", "out"], ["tail", "-i", "out"],
                     ["export", "-i", "out", "--format", "csv", "-o", "-"]):
            self.assertTrue(self.htmtap(*args).stderr)
            self.assertEqual(self.htmtap(*args, "--quiet").stderr, b"")
        self.assertIn(b"no memory map", self.htmtap("tail", "-q", "-i", "trace").stderr)
        self.assertIn(b"cannot open", self.htmtap("map", "-q", "--map", "no", status=1).stderr)

    def test_a_search_lists_no_windows(self):
        trace = Trace().at(KERNEL, 0x5000, "kernel").insn(NOP).insn(NOP)
        windows = [rec.marked_window(trace, index, times=(1000 + 100 * index, 1050 + 100 * index))
                   for index in range(25)]
        self.write("run", rec.chunk(rec.context(), rec.flat_map([(0x5000, 0, 3, 0x1000)]), *windows,
                                    rec.item(rec.FINISH)))

        def said(*options):
            return self.htmtap("tail", "-i", "run", *options).stderr.decode()

        self.assertEqual(said().count(": window "), 25)
        self.assertEqual(said("--last", "1", "-v").count(": window "), 25)
        self.assertRegex(said("--last", "1"), r"\Ahtmtap: 50 decoded, 1 delivered.*\n\Z")

    def test_closed_standard_error(self):
        """The damage makes a message while the output is open."""
        self.write("trace", TRACE + b"\x11" * 64 + TRACE)
        export = ["export", "-i", "trace", "--format", "csv", "-o"]
        expected = self.htmtap(*export, "-", status=3).stdout
        for closed in [2], [0, 2], [0, 1, 2]:
            options = {"status": 3, "preexec_fn": lambda: [os.close(fd) for fd in closed]}
            self.htmtap(*export, "csv", **options)
            self.assertEqual((self.folder / "csv").read_bytes(), expected)
            self.htmtap("record", "-i", "trace", "-o", "out", **options)
            self.assertNotIn(b"htmtap: ", (self.folder / "out").read_bytes())

    def test_closed_standard_output_is_a_failure(self):
        self.htmtap("tail", *self.source, status=1, preexec_fn=lambda: os.close(1))

    def test_html_errors_do_not_advise_another_option(self):
        for path in "absent/page", "trace":
            self.assertNotIn(b" -o", self.htmtap("report", *self.source, "--html", path,
                                                 status=1).stderr)

    def test_compressed_kallsyms(self):
        text = f"{KERNEL:x} T first\n{KERNEL + 4:x} T second".encode()
        for compress in gzip.compress, lzma.compress, zstd:
            records = self.json("tail", *self.source, "--kallsyms", self.write("k", compress(text)))
            self.assertEqual([record["sym"] for record in records[:2]], ["first", "second"])
        done = self.htmtap("tail", *self.source, "--kallsyms",
                           self.write("k", gzip.compress(text)[:-12]), status=1)
        self.assertIn(b"truncated", done.stderr)

    def test_zstd_long(self):
        self.assertEqual(self.htmtap("tail", "-i", "-", stdin=zstd(TRACE, "--long")).stdout,
                         self.htmtap("tail", "-i", "-", stdin=TRACE).stdout)
        done = self.htmtap("tail", "-i", "-", stdin=zstd(TRACE, "--long=31"), status=1)
        self.assertIn(b"zstd -d --long=31", done.stderr)

    def test_first_version_of_the_perf_patches(self):
        data = perf.PerfData(perf.HTM, pmu="htm").buffer(TRACE).file()
        self.assertIn(b"first version", self.htmtap("tail", "-i", "-", stdin=data, status=1).stderr)

    def test_perf_data_that_lost_a_map_block(self):
        block = MAP[:8] + struct.pack(">Q", 1) + MAP[16:]
        data = perf.PerfData.htm([perf.htm_config(0, 0, 0)]).buffer(TRACE).map_block(block).file()
        self.assertIn(b"map breaks off", self.htmtap("tail", "-i", "-", stdin=data).stderr)
