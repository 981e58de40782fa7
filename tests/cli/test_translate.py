# SPDX-License-Identifier: GPL-2.0-or-later
"""Decoded bus text: translate, bus records, and files as people have them."""
import gzip
import os
import pty
import random
import re
import select
import signal
import subprocess

from lib.reader import HTMTAP, ReaderTest, parse
from lib.trace import UNOWNED, map_blocks

NAME = "htm.bin.n0.p2.c0.out"
MAP = map_blocks([(0xa000, 0, 3, 0x1000), (0xb000, 0x7000, 4, 0x1000),
                  (0xc000, UNOWNED, 0, 0x1000)])
TEXT = (b"Title\n\n 1a : C RD addr:0x0000a000 x\n1b : C WR addr:0xb010,y addr:0xc000\n"
        b"1c : C IDLE\n1d : C RD addr:0xa0f0\n")
TRANSLATED = (b"Title\n\n 1a : C RD addr:0x0\t x\n1b : C WR addr:0x7010,y phys:0xc000\t\n"
              b"1c : C IDLE\n1d : C RD addr:0xf0\t\n")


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

    def test_the_map_of_the_same_type_comes_first(self):
        self.write("translation.n0.p2.c0.t2.gz", gzip.compress(map_blocks([(0xa000, 0x100, 3, 1)])))
        done = self.htmtap("translate", self.write("htm.bin.n0.p2.c0.t2.out", TEXT), "-o", "-")
        self.assertIn(b"RD addr:0x100\t", done.stdout)

    def test_a_missing_map_is_named(self):
        for name, words in (("htm.bin.n0.p2.c1.out", b"translation.n0.p2.c1"), ("x", b"--map")):
            self.assertIn(words, self.htmtap("translate", self.write(name, TEXT), status=1).stderr)

    def test_both_ends_of_every_range(self):
        """In dense clusters that lie far apart, and in no order."""
        dice = random.Random(1)
        starts = [chip << 45 | slot << 12 for chip in (1, 2, 9) for slot in range(300)]
        dice.shuffle(starts)
        ranges = [(start, index << 16, 3, dice.choice((1, 0x777, 0xffe)))
                  for index, start in enumerate(starts)] + [(3 << 45, 1 << 50, 4, 5 << 45)]
        self.map = self.write("map", map_blocks(ranges, per_block=127))
        text = "".join(f"1 : C RD addr:{phys + step:#x}\n" for phys, _, _, size in ranges
                       for step in (-1, 0, size - 1, size))
        self.assertEqual(self.translate(text.encode()).stdout.decode().split()[4::5], [
            word for phys, logical, _, size in ranges for word in
            (f"phys:{phys - 1:#x}", f"addr:{logical:#x}", f"addr:{logical + size - 1:#x}",
             f"phys:{phys + size:#x}")])

    def test_an_empty_map_translates_nothing(self):
        self.map = self.write("map", map_blocks([]))
        self.assertIn(b"0 translated, 4 untranslated", self.translate(TEXT).stderr)

    def test_it_streams_and_shows_progress_on_a_terminal(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        with subprocess.Popen([HTMTAP, "translate", "-", "--map", self.map], stderr=terminal,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            for _ in range(3000):
                process.stdin.write(TEXT * 50)
                process.stdin.flush()
                self.assertEqual(process.stdout.read(len(TRANSLATED) * 50), TRANSLATED * 50)
                if select.select([master], [], [], 0.02)[0]:
                    break
        self.assertRegex(os.read(master, 4096), rb"^\rstandard input: [\d.]+ MiB")

    def test_perf_compat(self):
        self.assertEqual(self.translate(TEXT, "--perf-compat").stdout,
                         b" 1a : C RD addr:0x0\t x\n1b : C WR addr:0x7010\t addr:0x0\t\n"
                         b"1c : C IDLE\n1d : C RD addr:0xf0\t\n")

    def test_one_partition(self):
        self.assertEqual(self.translate(TEXT, "--lp", "3").stdout,
                         TRANSLATED.replace(b"addr:0x7010", b"phys:0xb010"))

    def test_files_as_people_have_them(self):
        for text in (TEXT.replace(b"\n", b"\r\n"), TEXT[:-1], b"\xef\xbb\xbf" + TEXT,
                     TEXT.replace(b"0xb", b"0XB")):
            self.assertEqual(self.translate(text).stdout, TRANSLATED)
        self.assertEqual(self.translate(b"\xff\0\xe9\n" + TEXT).stdout,
                         b"\xff\0\xe9\n" + TRANSLATED)
        self.assertEqual(self.translate(TEXT * 9000).stdout, TRANSLATED * 9000)

    def test_a_large_file_keeps_its_order_and_counts(self):
        """With lines of the longest kind that grow the most, and a last one with no newline."""
        self.map = self.write("map", map_blocks([(0, 0xf << 60, 3, 0x100000)]))
        lines = [f"{n:x} : C RD addr:{n:#x}," for n in range(60000)]
        lines[20000] = lines[20001] = "addr:0x0 " * 116508
        lines[30000] = "\n" * 300000
        text = "\n".join(lines)
        done = self.htmtap("translate", self.write(NAME, text), "--map", self.map, "-o", "-")
        expected = re.sub(r"addr:(\w+)", lambda match: f"addr:{int(match[1], 16) | 0xf << 60:#x}",
                          text).replace("0 addr", "0\t addr").replace("0 \n", "0\t \n")
        self.assertTrue(done.stdout.decode() == expected + "\n")
        self.assertIn(b"360000 lines, 293013 addresses: 293013 translated", done.stderr)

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
