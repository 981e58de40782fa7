# SPDX-License-Identifier: GPL-2.0-or-later
"""Decoded bus text: translate, bus records, and files as people have them."""
import gzip
import lzma
import os
import signal
import subprocess

from lib.limits import capped
from lib.reader import HTMTAP, ReaderTest, parse
from lib.trace import NOP, UNOWNED, Trace, map_blocks

NAME = "htm.bin.n0.p2.c0.out"
MAP = map_blocks([(0xa000, 0, 3, 0x1000), (0xb000, 0x7000, 4, 0x1000),
                  (0xc000, UNOWNED, 0, 0x1000)])
TEXT = (b"Title\n\n 1a : C RD addr:0x0000a000 x\n1b : C WR addr:0xb010,y addr:0xc000\n"
        b"1c : C IDLE\n1d : C RD addr:0xa0f0\n")
TRANSLATED = (b"Title\n\n 1a : C RD addr:0x0\t x\n1b : C WR addr:0x7010,y phys:0xc000\t\n"
              b"1c : C IDLE\n1d : C RD addr:0xf0\t\n")
CORE = Trace().at(0x1000, phys=0xa000).insn(NOP).insn(NOP).bytes()


class Translate(ReaderTest):
    def setUp(self):
        super().setUp()
        self.map = self.write("translation.n0.p2.c0.t1", MAP)

    def translate(self, text, *args, **options):
        return self.htmtap("translate", "-", "--map", self.map, *args, stdin=text, **options)

    def test_finds_the_map_and_writes_beside_the_input(self):
        done = self.htmtap("translate", self.write(NAME + ".gz", gzip.compress(TEXT)))
        self.assertEqual((self.folder / (NAME + ".l")).read_bytes(), TRANSLATED)
        self.assertIn(b"3 translated, 1 untranslated", done.stderr)
        self.assertIn(b"already", self.htmtap("translate", NAME + ".l", status=1).stderr)

    def test_perf_compat(self):
        self.assertEqual(self.translate(TEXT, "--perf-compat").stdout,
                         b" 1a : C RD addr:0x0\t x\n1b : C WR addr:0x7010\t addr:0x0\t\n"
                         b"1c : C IDLE\n1d : C RD addr:0xf0\t\n")

    def test_one_partition(self):
        self.assertEqual(self.translate(TEXT, "--lp", "3").stdout,
                         TRANSLATED.replace(b"addr:0x7010", b"phys:0xb010"))

    def test_files_as_people_have_them(self):
        for text in (TEXT.replace(b"\n", b"\r\n"), TEXT[:-1], b"\xef\xbb\xbf" + TEXT,
                     TEXT.replace(b"0xb", b"0XB"), lzma.compress(TEXT),
                     subprocess.check_output(["zstd", "-c"], input=TEXT)):
            self.assertEqual(self.translate(text).stdout, TRANSLATED)
        self.assertEqual(self.translate(b"\xff\0\xe9\n" + TEXT).stdout,
                         b"\xff\0\xe9\n" + TRANSLATED)
        self.assertEqual(self.translate(TEXT * 9000).stdout, TRANSLATED * 9000)

    def test_bus_records(self):
        records = self.json("tail", "-i", self.write(NAME, TEXT), "--map", self.map)
        self.assertEqual([(r["label"], r["addr_phys"], r.get("addr_logical"))
                          for r in records if r["type"] == "bus"],
                         [("RD", "0xa000", "0x0"), ("WR", "0xb010", "0x7010"),
                          ("WR", "0xc000", None), ("RD", "0xa0f0", "0xf0")])

    def test_an_address_too_wide_is_not_translated(self):
        line = b"1 : C RD addr:0x1000000000000a000\n"
        self.assertIn(b"phys:0x1000000000000a000", self.translate(line).stdout)
        self.assertIn(b"64 bits", self.htmtap("tail", "-i", "-", stdin=line, status=3).stderr)

    def test_a_failure_keeps_the_old_output(self):
        self.write("old", "good")
        self.translate(gzip.compress(TEXT * 9000)[:-30], "-o", "old", status=1)
        self.translate(TEXT, "-o", self.map, status=1)
        self.assertEqual((self.folder / "old").read_text(), "good")
        self.assertEqual(len(os.listdir(self.folder)), 2)

    def test_a_signal_leaves_nothing(self):
        for number, status in ((signal.SIGINT, 0), (signal.SIGKILL, -9)):
            with subprocess.Popen([HTMTAP, "translate", "-", "--map", self.map, "-o", "new"],
                                  stdin=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  cwd=self.folder) as process:
                process.stdin.write(TEXT * 9000)
                process.stdin.flush()
                process.send_signal(number)
            self.assertEqual(process.returncode, status)
            self.assertEqual(len(os.listdir(self.folder)), 1)

    def test_truncated_compression_delivers_whole_lines(self):
        done = self.htmtap("tail", "-i", "-", "--json", stdin=gzip.compress(TEXT * 3000)[:-30],
                           status=3)
        self.assertEqual({r["addr_phys"] for r in parse(done.stdout, "bus")},
                         {"0xa000", "0xb010", "0xc000", "0xa0f0"})
        self.assertIn(b"truncated", done.stderr)

    def test_wrong_kinds_are_named(self):
        power8 = CORE.replace(b"\xbc\xdf", b"\xbc\xde")
        for data, name in ((MAP, b"memory map"), (power8, b"POWER8"), (b"", b"empty"),
                           (bytes(range(256)) * 9, b"nest dump"), (b"just some words\n", b"text"),
                           (TEXT.decode().encode("utf-16"), b"UTF-16"),
                           (TEXT.replace(b"\n", b"\r"), b"CR alone")):
            self.assertIn(name, self.htmtap("tail", "-i", "-", stdin=data, status=1).stderr)
            self.assertIn(name, self.translate(data, status=1).stderr)
        self.assertIn(b"core trace", self.htmtap("map", "--map", "-", stdin=CORE, status=1).stderr)

    def test_a_map_whose_blocks_are_lost_by_short_reads(self):
        """A pipe in packet mode behaves as debugfs's file does, and has no size either."""
        reading, writing = os.pipe2(os.O_DIRECT)
        for block in range(3):
            os.write(writing, map_blocks([(block << 20 | i << 12, i, 3, 1) for i in range(127)]))
        os.close(writing)
        self.addCleanup(os.close, reading)
        done = self.htmtap("map", "--json", "--map", f"/dev/fd/{reading}", pass_fds=[reading])
        self.assertEqual(len(parse(done.stdout)), 3 * 127)

    def test_line_limit(self):
        line = b"1 : C RD addr:0xa000 ".ljust(1 << 20, b"x")
        self.assertIn(b"addr:0x0\t", self.translate(line + b"\r\n", preexec_fn=capped).stdout)
        self.assertIn(b"1 MiB", self.translate(line + b"x\n", status=1).stderr)
        endless = self.write("endless", line)
        os.truncate(endless, 1 << 36)
        done = self.htmtap("tail", "-i", endless, status=1, preexec_fn=capped)
        self.assertIn(b"1 MiB", done.stderr)

    def test_range_limit(self):
        block = map_blocks([(i << 12, i << 12, 3, 1) for i in range(1024)])
        self.htmtap("map", "--map", "-", "0", stdin=block * 1024)
        done = self.htmtap("map", "--map", "-", stdin=block * 1024 + MAP, status=1)
        self.assertIn(b"1,048,576", done.stderr)

    def test_a_long_trace_needs_little_memory(self):
        self.write("map", map_blocks([(i << 16, i << 16, 3, 1 << 16) for i in range(4096)]))
        done = self.htmtap("tail", "-i", "-", "--map", "map", "--op", "store",
                           stdin=CORE * 2000000, preexec_fn=capped)
        self.assertIn(b"4000000", done.stderr.replace(b",", b""))
