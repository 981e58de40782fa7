# SPDX-License-Identifier: GPL-2.0-or-later
"""Decoding core traces from files: real dumps, stamps, damage, branches and marks."""
import gzip
import random

from lib.hardware import assert_as_ibm_decodes, hardware_dumps
from lib.reader import DATA, ReaderTest, needs_data, parse
from lib.trace import (BCTR, BCTRL, BLR, COMPLETE, FULL, LWZ, NOP, OVERFLOW, PAUSE, RFID, SC,
                       START, Trace, branch, cycles, dropped, map_blocks)

KERNEL = 0xc000000000000000
BEQ_8, BEQLR = 0x41820008, 0x4d820020


def begin():
    return Trace().at(0x10000, phys=0x50000)


def loop(count, trace=None):
    trace = trace or begin()
    for index in range(count):
        trace.insn(LWZ, (0x2000 + 4 * index, 0x9000))
    return trace


class CoreTraceTest(ReaderTest):
    def tail(self, trace, *types, status=0):
        data = trace if isinstance(trace, bytes) else trace.bytes()
        done = self.htmtap("tail", "-i", self.write("trace", data), "--json", status=status)
        self.stderr = done.stderr.decode()
        return parse(done.stdout, *types)

    def column(self, trace, *keys):
        return [tuple(record.get(key) for key in keys) for record in self.tail(trace, "insn")]


@needs_data
class Hardware(CoreTraceTest):
    def test_every_dump(self):
        for dump in hardware_dumps():
            with self.subTest(dump.name):
                assert_as_ibm_decodes(self, dump, self.tail(dump.read_bytes(), "insn"))

    def test_load_across_pages(self):
        self.assertIn(("0x3fffbd177000", "0xcc2044000"),
                      self.column((DATA / "htm-p10/07.htm").read_bytes(), "addr2", "addr2_phys"))


class Ends(CoreTraceTest):
    def test_cut_is_normal_and_said(self):
        *_, last, window, summary = self.tail(loop(3).bytes()[:-12])
        self.assertEqual((last["seq"], last.get("addr_phys"), window["cut"]), (2, None, True))
        self.assertEqual(summary["delivered"], 3)

    def test_start_inside_a_record(self):
        records = self.tail(loop(40).bytes()[32:])
        self.assertEqual(records[-2]["skipped"], 24)
        self.assertEqual([record.get("ip") for record in records[30:32]], [None, "0x10080"])

    def test_empty(self):
        self.assertEqual(self.tail(b"", status=1), [])
        self.assertIn("empty", self.stderr)
        self.assertEqual(self.tail(bytes(4096), "insn"), [])
        self.assertIn("holds no instruction", self.stderr)

    def test_random(self):
        noise = random.Random(1).randbytes(1 << 16)
        self.assertEqual(self.tail(noise, status=1), [])
        self.assertIn("expected a POWER10 core trace", self.stderr)
        records = self.json("tail", "-i", "trace", "--input-format", "htm", status=3)
        self.assertEqual([record["type"] for record in records], ["damage", "window", "summary"])

    def test_garbage_is_skipped_and_addresses_forgotten(self):
        records = self.tail(loop(40, loop(2).raw(*[0x1234567] * 5)), "insn", "damage", status=3)
        self.assertEqual({key: records[2][key] for key in ("type", "offset", "size")},
                         {"type": "damage", "offset": 88, "size": 40})
        self.assertEqual([record.get("ip") for record in records[3:34:30]], [None, "0x10080"])

    def test_wrapped(self):
        newest = begin().insn(NOP).insn(BLR).raw(COMPLETE).bytes()
        oldest = loop(40, Trace().at(0x80000, phys=0x1000)).bytes()[40:]
        records = self.tail(newest + oldest)
        self.assertNotIn("target", records[1])
        self.assertEqual((records[2]["cause"], records[3].get("ip")), ("seam", None))
        self.assertEqual((records[-1]["delivered"], records[-1]["complete"]), (41, False))

    def test_older_data_behind_a_complete_stamp(self):
        records = self.tail(loop(9, loop(2, begin().raw(START)).raw(COMPLETE)))
        self.assertEqual((len(records), records[-2]["end"]), (4, "complete"))
        self.assertIn("older data", self.stderr)


class Stamps(CoreTraceTest):
    def test_cycles(self):
        trace = begin().insn(NOP).raw(cycles(5)).insn(NOP).raw(cycles(7)).insn(NOP)
        self.assertEqual(self.column(trace.raw(OVERFLOW, cycles(1)).insn(NOP), "cycles"),
                         [(None,), (5,), (12,), (None,)])

    def test_drop(self):
        _, gap, after, _, summary = self.tail(loop(1, loop(1).raw(dropped(9))), status=3)
        self.assertEqual((gap["cause"], gap["dropped"], gap["seq"]), ("dropped", 9, 1))
        self.assertNotIn("ip", after)
        self.assertEqual((summary["lost"], summary["complete"]), (0, False))

    def test_pause_and_full_buffer(self):
        gaps = self.tail(loop(1, loop(1).raw(PAUSE)).raw(FULL), "gap")
        self.assertEqual([gap["cause"] for gap in gaps], ["paused", "buffer-full"])


class Branches(CoreTraceTest):
    def branches(self, trace):
        return [row for row in self.column(trace, "branch", "target", "taken") if any(row)]

    def test_direct(self):
        trace = begin().insn(BEQ_8).insn(BEQ_8).at(0x1000c).insn(branch(-0x100, link=True))
        self.assertEqual(self.branches(trace), [
            ("jump", "0x10008", False), ("jump", "0x1000c", True), ("call", "0xff0c", True)])

    def test_indirect(self):
        trace = begin().insn(BCTRL).at(0x20000).insn(BEQLR).insn(BLR).at(0x10004).insn(NOP)
        self.assertEqual(self.branches(trace), [
            ("call", "0x20000", True), ("return", None, False), ("return", "0x10004", True)])

    def test_across_batches(self):
        trace = begin()
        for index in range(1, 1000):
            trace.insn(BCTR).at(0x10000 + 64 * index)
        rows = self.column(trace, "ip", "target")
        self.assertEqual([target for _, target in rows], [ip for ip, _ in rows[1:]] + [None])

    def test_system_call(self):
        trace = begin().insn(SC).at(KERNEL + 0x4c00, 0xc00, "kernel").insn(RFID)
        self.assertEqual(self.branches(trace.at(0x10004, 0x50004, "user").insn(NOP)), [
            ("syscall", "0xc000000000004c00", True), ("sysret", "0x10004", True)])

    def test_interrupt_or_gap_is_no_target(self):
        kernel = Trace().at(KERNEL + 0x90000, 0x90000, "kernel")
        for trace in (begin().insn(BLR).at(KERNEL + 0x4900, 0x900, "kernel"),
                      kernel.insn(BLR).at(KERNEL + 0x4900),
                      begin().insn(BLR).raw(PAUSE).at(0x20000)):
            self.assertEqual(self.branches(trace.insn(NOP)), [("return", None, True)])

    def test_call_that_looks_like_isel(self):
        ip, target = 0x8000000, 0x7800078
        trace = Trace().at(ip, ip).insn(branch(target - ip, link=True))
        self.assertEqual(trace.words[3] >> 32 & 0xfc00003e, 31 << 26 | 15 << 1)
        self.assertEqual(self.branches(trace.at(target).insn(NOP)), [("call", hex(target), True)])


class Marks(CoreTraceTest):
    def marks(self, trace):
        return [(mark["payload"], mark.get("text")) for mark in self.tail(trace, "mark")]

    def test_text_or_not(self):
        trace = begin().mark(0x6f6c6c6548).mark(0).mark(0x410041).mark(2**64 - 1)
        self.assertEqual(self.marks(trace), [("0x6f6c6c6548", "Hello"), ("0x0", None),
                                             ("0x410041", None), ("0xffffffffffffffff", None)])
        self.assertIn(b" payload: 0x6f6c6c6548 Hello\n", self.htmtap("tail", "-i", "trace").stdout)

    def test_interrupted_by_another_mark(self):
        trace = begin().mark(0x41, range(3))
        resume = trace.ip, trace.phys
        trace.at(KERNEL + 0x4900, 0x900, "kernel").mark(0x42, stack=(KERNEL + 0x8000, 0x8000))
        trace.at(*resume, "user").mark(0x41, range(3, 7))
        self.assertEqual(self.marks(trace), [("0x42", "B"), ("0x41", "A")])

    def test_halves_of_two_marks_make_none(self):
        self.assertEqual(self.marks(begin().mark(0x41, range(3)).mark(7 << 40, range(3, 7))), [])


class Threads(CoreTraceTest):
    """A file is decoded in pieces on two threads, and a pipe on one."""

    def setUp(self):
        super().setUp()
        pick, trace = random.Random(5), begin()
        for index in range(9000):
            loop(pick.randrange(3), trace).insn(0x06000000_e4600000, (8, 0x9000))
            trace.insn(BCTRL).at(0x10000 + pick.randrange(0, 0x8000, 4))
            if index % 7 == 0:
                trace.mark(index)
            if index % 501 == 0:
                trace.raw(pick.choice((dropped(2), PAUSE, 12345))).forget()
        self.data = trace.bytes()
        self.write("map", map_blocks([(0x50000, 0, 3, 0x4000), (0x9000, 0x1000, 4, 0x1000)]))

    def test_same_as_a_pipe(self):
        self.assertGreater(len(self.data), 20 << 16)
        command = "tail", "--json", "--map", "map", "-i"
        piped = self.htmtap(*command, "-", stdin=self.data, status=3).stdout
        self.assertEqual({record["type"] for record in parse(piped)},
                         {"insn", "mark", "gap", "damage", "window", "summary"})
        for data in self.data, gzip.compress(self.data, 1):
            self.assertTrue(self.htmtap(*command, self.write("trace", data), status=3).stdout
                            == piped)

    def test_same_as_without_pieces(self):
        """A raw recording's windows go straight from the decoder to the pipeline."""
        source = "-i", self.write("trace", self.data), "--map", "map"
        self.htmtap("record", "--raw", *source, "-o", "raw")
        pieces, straight = (
            parse(self.htmtap("tail", "--json", *words, status=3).stdout,
                  "insn", "mark", "gap", "damage") for words in (source, ("-i", "raw")))
        self.assertGreater(len(pieces), 18000)
        self.assertTrue(pieces == straight)

    def test_early_stop_adds_up(self):
        *records, summary = self.json("tail", "-i", self.write("trace", self.data), "-n", "5000",
                                      "-F", "seq", status=3)
        self.assertEqual(sum(record["type"] in ("insn", "mark") for record in records), 5000)
        self.assertEqual((summary["delivered"], summary["filtered"]),
                         (5000, summary["decoded"] - 5000))
        self.assertLess(summary["decoded"], 15000)
