# SPDX-License-Identifier: GPL-2.0-or-later
"""htmtap record from files, and reading what it wrote."""
import functools
import hashlib
import os
import random
import resource
import signal
import subprocess
import time

from lib import recording, trace
from lib.reader import DATA, HTMTAP, ReaderTest, needs_data, parse
from lib.trace import LWZ, NOP, STW, Trace, map_blocks

RANGES = [(0x5000, 0x100000, 3, 0x1000), (0x100000, 0, 3, 0x80000), (0x180000, 0, 4, 0x40000)]
LOADS = 50000
BRIEF = ("-F", "seq,ip,ip_logical,addr_phys,addr_logical")


def varied():
    """A little of everything that a core trace can hold."""
    made = Trace().raw(trace.START).at(0x10000000, phys=0x5000)
    for turn in range(40):
        made.at(0x10000000, 0x5000, "user").raw(trace.cycles(turn * 7))
        made.insn(LWZ, (0x2000 - 8 * turn, 0x102000 - 8 * turn))
        made.insn(0x06000000e5400010, (0x3ffc, 0x103ffc), (0x4000, 0x1c0000 + turn % 2 * 0x1000))
        made.insn(0x41820008).at(made.ip + 4 * (turn % 3 == 0)).insn(NOP + turn // 10)
        made.mark(0x6f6c6c6548 + turn).insn(trace.SC)
        made.at(0xc000000000000c00 + 0x100 * (turn % 5), 0x180c00, "kernel")
        made.insn(STW, (2**64 - 4, 0x7ffc)).insn(trace.RFID)
    return made.raw(trace.PAUSE).insn(NOP).raw(trace.COMPLETE).bytes()


@functools.cache
def long_trace():
    """Has enough records for three chunks."""
    choose = random.Random(1)
    made = Trace().raw(trace.START).at(0x10000000, 0x5000).insn(NOP)
    for turn in range(LOADS):
        address = choose.randrange(0x80000)
        made.at(0x10000000 + 12 * turn, 0x5000)
        made.insn(LWZ, (address, 0x100000 + address)).insn(NOP).insn(NOP)
    return made.bytes()


class RecordTest(ReaderTest):
    def setUp(self):
        super().setUp()
        self.write("map", map_blocks(RANGES))
        self.source = ("-i", self.write("htm.bin.n0.p2.c0", varied()), "--map", "map")

    def record(self, *args, status=0):
        self.htmtap("record", *args, "-o", "out", status=status)
        return (self.folder / "out").read_bytes()

    def assert_replays(self, *source, options=(), status=0):
        self.record(*source, *options, status=status)
        for style in (["--json"], []):
            self.assertEqual(self.htmtap("tail", "-i", "out", *style, status=status).stdout,
                             self.htmtap("tail", *source, *style, status=status).stdout)


class Replay(RecordTest):
    def test_same_output(self):
        self.assert_replays(*self.source)
        self.assertEqual({item["type"] for item in self.json("tail", "-i", "out")},
                         {"insn", "mark", "gap", "window", "summary"})

    def test_same_summary_after_a_filter(self):
        self.assert_replays(*self.source, "--op", "load", "--lp", "3")
        self.assertGreater(self.json("tail", "-i", "out")[-1]["filtered"], 0)

    def test_untranslated_data_is_counted_where_no_address_is_read(self):
        self.record(*self.source)
        for options in ([], ["--op", "load"], ["--seq", "0-99"]):
            wanted = self.json("tail", *self.source, *options)[-1]["untranslated"]
            self.assertGreater(wanted, 0)
            for report in (["--sort", "op"], ["--calls"], ["--sort", "line"]):
                with self.subTest(report + options):
                    summary = self.json("report", "-i", "out", *report, *options)[-1]
                    self.assertEqual(summary["untranslated"], wanted)

    def test_drops_and_damage_keep_their_exit_status(self):
        made = Trace().at(0x10000000, 0x5000).insn(NOP).raw(trace.dropped(9)).insn(NOP)
        self.assert_replays("-i", self.write("bad", made.raw(1, 2, 3).insn(NOP).bytes()), status=3)

    def test_raw(self):
        self.assert_replays(*self.source, options=["--raw"])

    def test_bus_records(self):
        text = "".join(f" {n:x} : X {label} addr:0x{0x100000 + 128 * n:x}\n"
                       for n, label in enumerate(["rd", "wr", "rd", "\x1b[m"]))
        self.assert_replays("-i", self.write("bus", text), "--map", "map")
        self.assertEqual(len(self.json("tail", "-i", "out", "--label", "rd")), 4)

    @needs_data
    def test_real_hardware(self):
        dumps = sorted(DATA.glob("htm-p10/*.htm*"))
        self.assertTrue(dumps)
        for dump in dumps:
            with self.subTest(dump.name):
                status = self.htmtap("tail", "-i", dump, "-F", "seq", status=None).returncode
                self.assert_replays("-i", dump, status=status)

    def test_more_sites_than_a_chunk_has_room_for(self):
        made = Trace().at(0x10000000, 0x100000)
        for _ in range(70000):
            made.insn(NOP)
        self.assert_replays("-i", self.write("wide", made.bytes()))

    def test_map_larger_than_a_chunk(self):
        self.write("map", map_blocks([(n << 12, n << 40, n % 9, 4096) for n in range(150000)]))
        self.assert_replays(*self.source)
        self.assert_replays(*self.source, options=["--raw"])

    def test_through_pipes(self):
        data = self.htmtap("record", *self.source, "-o", "-").stdout
        again = self.htmtap("record", "-i", "-", "-o", "-", stdin=data).stdout
        self.assertEqual(self.htmtap("tail", "-i", "-", "--json", stdin=again).stdout,
                         self.htmtap("tail", *self.source, "--json").stdout)

    def test_map_given_later(self):
        self.record(*self.source[:2])
        self.assertEqual(self.json("tail", "-i", "out", "--map", "map"),
                         self.json("tail", *self.source))

    def test_own_map_wins_and_says_so(self):
        self.record(*self.source)
        done = self.htmtap("tail", "-i", "out", "--json", "--map", self.write("m", map_blocks([])))
        self.assertEqual(parse(done.stdout), self.json("tail", *self.source))
        self.assertIn(b"--map is not used", done.stderr)

    def test_says_where_it_is_from(self):
        self.record(*self.source, "--op", "load")
        told = self.htmtap("tail", "-i", "out", "-n", "1", "-v").stderr.decode()
        self.assertIn(os.uname().nodename, told)
        self.assertIn("--op load -o out", told)
        self.assertEqual(self.htmtap("report", "-i", "out").stderr,
                         b"htmtap: out: recorded with the filters: --all-partitions --op load\n")


class Workers(RecordTest):
    SITES = 1_700_000

    def wide_loop(self):
        """It has more sites than a dictionary takes, and more runs than a chunk does."""
        made = Trace().at(1 << 28, 1 << 28)
        for turn in range(self.SITES // 4):
            made.insn(LWZ, (8 * turn, 0x100000 + 8 * turn)).insn(NOP).insn(NOP)
            target = made.ip + 8
            made.insn(trace.branch(8)).at(target, target)
        return 2 * made.bytes()

    def digest(self, *source):
        with subprocess.Popen([HTMTAP, "tail", *source, "-F", "seq,ip,insn,addr,addr_phys"],
                              cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as reader:
            found = hashlib.file_digest(reader.stdout, "md5").digest()
        self.assertEqual(reader.returncode, 0)
        return found

    def test_their_number_does_not_change_a_chunk(self):
        source = ("-i", self.write("wide", self.wide_loop()), "--map", "map")
        self.write("first", self.record(*source, "--threads", "7"))
        one, seven = ([recording.frames(chunk)[1] for chunk in
                       recording.split(self.record("-i", "first", "--threads", threads))]
                      for threads in ("1", "7"))
        self.assertTrue(one == seven)
        self.assertEqual(self.digest("-i", "out"), self.digest(*source))
        dictionaries = {recording.numbers(body)[0]
                        for chunk in recording.split((self.folder / "out").read_bytes())
                        for kind, body in recording.items_of(chunk) if kind == recording.COLUMNS}
        self.assertGreater(len(dictionaries), 1)


class File(RecordTest):
    def test_private_and_keeps_the_old_one(self):
        os.chmod(self.write("out", "earlier"), 0o666)
        self.record(*self.source)
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o600)
        self.assertEqual((self.folder / "out.old").read_text(), "earlier")

    def test_failure_to_start_replaces_nothing(self):
        self.write("out", "earlier")
        self.write("out.old", "earliest")
        for source in (["-i", "missing", "--map", "map"], ["-i", "out.old"],
                       ["--raw", "-i", self.write("bus", " 0 : X rd addr:0x10\n")]):
            self.assertEqual(self.record(*source, status=1), b"earlier")
            self.assertEqual((self.folder / "out.old").read_text(), "earliest")

    def test_onto_its_own_input(self):
        self.record(*self.source)
        self.record("-i", "out", "--op", "load")
        self.assertEqual(self.json("tail", "-i", "out"),
                         self.json("tail", "-i", "out.old", "--op", "load"))

    def test_bad_places(self):
        for place, cause in ((".", b"Is a directory"), ("no/out", b"No such file")):
            self.assertIn(cause, self.htmtap("record", *self.source, "-o", place, status=1).stderr)

    def test_not_to_a_terminal(self):
        ends = os.openpty()
        done = subprocess.run([HTMTAP, "record", *self.source, "-o", "-"], stdout=ends[1],
                              stderr=subprocess.PIPE)
        for end in ends:
            os.close(end)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"terminal", done.stderr)

    def test_wrong_usage(self):
        for options in ([], ["-o", "out", "--max-size", "1K"],
                        ["-o", "out", "--raw", "--op", "load"]):
            self.htmtap("record", *self.source, *options, status=2)
        self.assertFalse((self.folder / "out").exists())


class LongRecording(RecordTest):
    def setUp(self):
        super().setUp()
        self.source = ("-i", self.write("long", long_trace()), "--map", "map")

    def lines(self, *source, status=0):
        return self.htmtap("tail", *source, *BRIEF, status=status).stdout.splitlines()

    def assert_is_beginning(self, lines):
        self.assertTrue(lines)
        self.assertTrue(lines == self.lines(*self.source, "-n", str(len(lines))))

    def test_max_size(self):
        for options in (["--raw"], []):
            size = len(self.record(*self.source, *options, "--max-size", "32K"))
            self.assertTrue(20 << 10 < size <= 32 << 10, size)
            self.assert_is_beginning(self.lines("-i", "out")[:-1])

    def test_failing_write_keeps_what_was_written(self):
        limit = len(self.record(*self.source)) * 2 // 3
        done = self.htmtap("record", *self.source, "-o", "out", status=1, preexec_fn=lambda:
                           resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        lines = self.lines("-i", "out", status=3)
        self.assert_is_beginning(lines)
        self.assertIn(f"with {len(lines)} records, are written".encode(), done.stderr)

    def test_killed_recorder_leaves_its_data(self):
        with subprocess.Popen([HTMTAP, "record", "-i", "-", "--map", "map", "-o", "out"],
                              cwd=self.folder, stdin=subprocess.PIPE, bufsize=0) as recorder:
            for offset in range(0, 1 << 22, 8192):
                recorder.stdin.write(long_trace()[offset:offset + 8192])
                time.sleep(0.1)
                if self.lines("-i", "out", status=None):
                    break
            recorder.send_signal(signal.SIGKILL)
        self.assert_is_beginning(self.lines("-i", "out", status=3))

    def test_every_whole_chunk_is_read(self):
        first, one, two, *rest = recording.split(self.record(*self.source))
        whole, later = self.lines("-i", "out"), b"".join(rest)
        before = self.lines("-i", self.write("cut", first + one + two[:-1]), status=3)
        after = self.lines("-i", self.write("cut", first + one + two), status=3)
        self.assertTrue(0 < len(before) < len(after) < len(whole))
        expected = before + whole[len(after):]

        for name, damaged in (("flipped", two[:99] + bytes([two[99] ^ 1]) + two[100:]),
                              ("size", two[:14] + b"\xff" + two[15:]), ("missing", b""),
                              ("version", two[:8] + b"\4" + two[9:]), ("shortened", two[:99])):
            with self.subTest(name):
                path = self.write("damaged", first + one + damaged + later)
                self.assertTrue(self.lines("-i", path, status=3) == expected)
        summary = self.json("tail", "-i", "damaged", "--op", "cache", status=3)[-1]
        self.assertEqual((summary["decoded"], summary["lost"], summary["damaged"]),
                         (len(whole), len(after) - len(before), 1))

    def test_lost_first_chunk_costs_only_the_map(self):
        data = b"x" + self.record(*self.source)[1:]
        *records, summary = self.json("tail", "-i", self.write("damaged", data), "--op", "load",
                                      "--map", "map", "-F", "ip_logical", status=3)
        self.assertEqual((summary["delivered"], summary["lost"]), (LOADS, 0))
        self.assertEqual(records[1]["ip_logical"], "0x100000")
        done = self.htmtap("tail", "-i", "damaged", "--json", "-n", "1", status=3)
        self.assertNotIn("ip_logical", parse(done.stdout, "insn")[0])
        self.assertIn(b"memory map was in the damaged part", done.stderr)
