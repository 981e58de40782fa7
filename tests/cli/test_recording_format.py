# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings that are written here from the format's description: whole, damaged and wrong."""
import os
import random

from lib import recording, trace
from lib.reader import ROOT, ReaderTest, parse
from lib.recording import (CORE, FINISH, GAP, MAP, NEST, PAGE, RAW, READINGS, begin, chunk,
                           context, encode, end, event, flat_map, item, raw_window, readings,
                           records, signed)
from lib.trace import LWZ, NOP, Trace, branch, map_blocks

HERE, THERE = [(0x5000, 0x1000, 3, 0x1000)], [(0x5000, 0x9000, 3, 0x1000)]
# A new site at 0x10, physically 0x5010: a user's nop in function f
NOP_RECORD = b"\x06" + encode(0, signed(0x10), signed(0x5000), 0x13, 0, 1, 1, 3, 0, 0, NOP, 1, "f")
ONE_NOP = records(NOP_RECORD)
SAME_NOP = records(b"\x02\x02")
STAND_IN = {**os.environ, "PATH": f"{ROOT}/tests/stand-in:{os.environ['PATH']}"}


def whole(*items):
    return chunk(context(), *items, item(FINISH))


class FormatTest(ReaderTest):
    def read(self, data, *types, status=0, **options):
        self.done = self.htmtap("tail", "-i", self.write("in", data), "--json", status=status,
                                **options)
        return parse(self.done.stdout, *types)

    def values(self, data, key, kind="insn", **options):
        return [record.get(key) for record in self.read(data, kind, **options)]


class Format(FormatTest):
    def test_record(self):
        record, = self.read(whole(flat_map(HERE), begin(), ONE_NOP, end()), "insn")
        self.assertEqual([record[key] for key in ("ip", "ip_logical", "insn", "mode", "sym")],
                         ["0x10", "0x1010", "0x60000000", "user", "f"])

    def test_later_additions_are_skipped(self):
        longer = item(begin()[0], begin()[5:] + b"more")
        self.assertEqual(self.values(whole(item(200, b"new"), longer, ONE_NOP, end()), "sym"),
                         ["f"])

    def test_later_version_is_refused(self):
        self.read(chunk(context(), version=4), status=1)
        self.assertIn(b"version 4", self.done.stderr)

    def test_lost_map_leaves_no_stale_address(self):
        first = chunk(context(), flat_map(HERE), begin(), ONE_NOP, end())
        third = chunk(context(2, 2, maps=2, windows=2, inside=begin(1)), ONE_NOP, end(1),
                      flat_map(THERE), begin(2), SAME_NOP, end(2), item(FINISH))
        self.assertEqual(self.values(first + third, "ip_logical", status=3),
                         ["0x1010", None, "0x9010"])
        self.assertEqual(self.values(first + third, "window", status=3), [0, 1, 2])

    def test_map_without_its_first_part_is_no_map(self):
        first = chunk(context(), flat_map(HERE), begin(), end())
        rest = item(MAP, encode(1, 2, 0x5000, 0x1000, 1, 0x9000, 3, 0, 0))
        third = chunk(context(2, maps=1, windows=1), rest, begin(1), ONE_NOP, end(1), item(FINISH))
        self.assertEqual(self.values(first + third, "ip_logical", status=3), [None])

    def test_lost_page_leaves_no_stale_owner(self):
        origin = event(recording.ORIGIN, "host", None, None, "htmtap", "", 0, 3, 3)
        load = records(b"\x84" + encode(3, 0, 1, 1, 0, 2, 0, LWZ, signed(0x5000)))
        first = chunk(context(), origin, flat_map(HERE), begin(),
                      event(PAGE, 0x1000, 0x1000, 0, "anon", None, None, 0), load)
        for pages, owner in ((1, "anon"), (2, None)):
            third = chunk(context(2, 1, 1, 0, pages, 1, begin()), load, end(), item(FINISH))
            self.assertEqual(self.values(first + third, "addr_owner", status=3), ["anon", owner])

    def test_two_recordings_in_one_file(self):
        other = self.htmtap("record", "-i", self.write("dump", Trace().insn(NOP).bytes()),
                            "-o", "-").stdout
        self.assertEqual(self.values(whole(begin(), ONE_NOP, end()) + other, "sym", status=3),
                         ["f"])
        self.assertIn(b"another recording", self.done.stderr)

    def test_nonsense_is_damage(self):
        cases = {
            "records outside a window": [ONE_NOP],
            "item longer than its chunk": [b"\x05\xff\xff\xff\xff"],
            "site that is not there": [begin(), records(b"\x02\x09")],
            "string that is not there": [begin(), records(b"\x04\x04\x09")],
            "string without its end": [begin(), records(b"\x04\x04\x01\x01x")],
            "unknown type": [begin(), records(b"\x04" + encode(1, 9, 0, 0, 0, 0, 0))],
            "cut record": [begin(), records(NOP_RECORD[:-4])],
            "range that wraps": [flat_map([(2**63 - 1, 0, 3, 2)])],
            "huge map": [item(MAP, encode(0, 2**40))],
            "huge readings": [item(READINGS, encode(0, 2**40, 0, b""))],
            "pieces out of order": [raw_window(0, CORE, (64, bytes(8)), (0, bytes(8)))],
            "window in a window": [begin(), begin(1)],
        }
        for name, items in cases.items():
            with self.subTest(name):
                self.assertEqual(self.read(whole(*items), "insn", status=3), [])
                self.assertIn(b"makes no sense", self.done.stderr)

    def test_changed_content_never_crashes(self):
        choose = random.Random(1)
        items = b"".join([context(), readings(b"a", b"b"), flat_map(HERE), begin(), ONE_NOP * 3,
                          end(), raw_window(1, CORE, (0, Trace().insn(NOP).bytes()))])
        for _ in range(100):
            changed = bytearray(items)
            changed[choose.randrange(len(items))] = choose.choice([0, 1, 2, 3, 0x7f, 0x80, 0xff])
            self.read(chunk(changed), status=None)
            self.assertIn(self.done.returncode, (0, 1, 3), self.done.stderr)


class ManyRuns(ReaderTest):
    def test_a_chunk_with_more_than_two_bytes_can_number(self):
        loop, runs, path = Trace().at(1 << 28, 1 << 28), 70000, self.folder / "run"
        for left in range(runs - 1, -1, -1):
            loop.insn(LWZ, (8 * left, 8 * left))
            target = loop.ip + 8 if left else 1 << 28
            loop.insn(branch(target - loop.ip)).at(target, target)
        dump = "-i", self.write("dump", loop.bytes() * 4), "--map", self.write(
            "map", map_blocks([(0, 0, 3, 1 << 30)]))
        self.htmtap("record", *dump, "-o", path)

        def visit_bytes(packed):
            visits = sum(recording.numbers(body)[0] for kind, body in recording.items_of(packed)
                         if kind == recording.SEGMENT)
            return visits and len(recording.parts(packed)[6]) / visits

        self.assertEqual(set(map(visit_bytes, recording.split(path.read_bytes()))) - {0}, {2, 4})
        for parts in filter(None, map(recording.parts, recording.split(path.read_bytes()))):
            words, numbers = parts[3], parts[10]
            self.assertEqual(sum(recording.numbers(numbers)[1::2]), len(words) / 4)
        for question in (["tail", "-F", "seq,ip,addr"], ["report", "--sort", "ip"],
                         ["report", "--sort", "ip", "--seq", "300000-400000"]):
            self.assertEqual(self.htmtap(*question, "-i", path).stdout,
                             self.htmtap(*question, *dump).stdout, question)


class RawCore(FormatTest):
    def test_skipped_zeros(self):
        dump = Trace().at(0x10, 0x5000).insn(NOP).bytes()
        data = whole(raw_window(0, CORE, (0, dump), (2**40, dump)))
        self.assertEqual(self.values(data, "seq", status=3), [0, 1])
        self.assertEqual(self.values(data, "cause", "gap", status=3), ["zeros"])
        self.assertEqual(self.values(data, "bytes", "window", status=3), [2**40 + len(dump)])

    def test_loss_leaves_no_stale_address(self):
        made = Trace().raw(trace.cycles(5)).at(0x10, 0x5000).insn(NOP)
        lost = len(made.bytes())
        found = len(made.at(0x2010).insn(NOP).bytes()) - 13
        dump = made.insn(NOP).raw(trace.cycles(5)).at(0x4010).insn(NOP).bytes()
        data = chunk(context(), begin(0, CORE), event(RAW, 0, dump[:lost]))
        data += chunk(context(2, windows=1, inside=begin(0, CORE)),
                      event(RAW, found, dump[found:]), end(0, CORE), item(FINISH))
        self.assertEqual(self.values(data, "ip", status=3), ["0x10", None, "0x4010"])
        self.assertEqual(self.values(data, "cycles", status=3), [5, None, None])


class Nest(FormatTest):
    TEXT = b" 10 : X read addr:0x5008\n"
    WINDOWS = [flat_map(HERE), raw_window(0, NEST, (0, TEXT[:9]), (9, TEXT[9:])),
               flat_map(THERE), raw_window(1, NEST, (4096, TEXT))]

    def test_each_window_has_its_own_map(self):
        temporary = self.folder / "a b;$(c)"
        temporary.mkdir()
        self.assertEqual(self.values(whole(*self.WINDOWS), "addr_logical", "bus",
                                     env={**STAND_IN, "TMPDIR": str(temporary)}),
                         ["0x1008", "0x9008"])
        self.assertEqual(list(temporary.iterdir()), [])

    def test_without_the_decoder(self):
        self.read(whole(*self.WINDOWS), status=1, env={"PATH": str(self.folder)})
        self.assertRegex(self.done.stderr, b"htmdecode.*PATH.*perf-files")

    def test_failing_decoder(self):
        data = whole(raw_window(0, NEST, (0, self.TEXT + b"exit 7\n")))
        self.assertEqual(len(self.read(data, "bus", status=1, env=STAND_IN)), 1)
        self.assertIn(b"htmdecode failed with status 7", self.done.stderr)

    def test_no_place_for_the_dump(self):
        self.read(whole(*self.WINDOWS), status=1, env={**STAND_IN, "TMPDIR": "missing"})
        self.assertIn(b"TMPDIR", self.done.stderr)

    def test_dump_without_its_beginning_is_not_decoded(self):
        data = chunk(context(1, windows=1, inside=begin(0, NEST)), event(RAW, 99, self.TEXT),
                     end(0, NEST), raw_window(1, NEST, (0, self.TEXT)), item(FINISH))
        self.assertEqual(self.values(data, "window", "bus", status=3, env=STAND_IN), [1])


class FullBuffer(FormatTest):
    def test_gap_of_a_raw_window_follows_its_records(self):
        """The module writes it with seq 0, as it has decoded nothing."""
        core = Trace().at(0x1000).insn(NOP).insn(NOP).raw(0x1234, 0x5678).bytes()
        for kind, dump, before, status in ((CORE, core, ["insn", "insn", "damage"], 3),
                                           (NEST, Nest.TEXT * 2, ["bus", "bus"], 0)):
            with self.subTest(kind):
                data = whole(begin(4, kind), event(RAW, 0, dump, window=4),
                             event(GAP, 2, 0, 0, len(dump), 0, 0, window=4), end(4, kind),
                             raw_window(5, CORE))
                found = self.read(data, *before, "gap", status=status, env=STAND_IN)
                self.assertEqual([record["type"] for record in found], [*before, "gap"])
                self.assertEqual([found[-1][key] for key in ("cause", "window", "offset", "seq")],
                                 ["buffer-full", 4, len(dump), 2])
                copied = self.htmtap("record", "--raw", "-i", "in", "-o", "out")
                self.assertIn(b"full at byte %d\n" % len(dump), copied.stderr)


class PerfFiles(FormatTest):
    BEFORE, AFTER = map_blocks(HERE), map_blocks(THERE)

    def export(self, *source, status=0):
        self.done = self.htmtap("export", *source, "--format", "perf-files", "-o", "to",
                                status=status)
        return {str(path.relative_to(self.folder / "to")): path.read_bytes()
                for path in self.folder.glob("to/**/*") if path.is_file()}

    def test_round_trip(self):
        files = {"htm.bin.n1.p2.c3": Trace().insn(NOP).bytes() + bytes(100000) + b"odd",
                 "translation.n1.p2.c3": self.BEFORE}
        dump, blocks = (self.write(*file) for file in files.items())
        self.htmtap("record", "--raw", "-i", dump, "--map", blocks, "-o", "raw")
        self.assertEqual(self.export("-i", "raw"), files)

        self.write("to/htm.bin.n1.p2.c3", "mine")
        self.assertEqual(self.export("-i", "raw", status=1)["htm.bin.n1.p2.c3"], b"mine")

    def test_a_folder_for_each_window(self):
        data = whole(readings(self.BEFORE, self.AFTER), flat_map([(0x5000, None, 0, 0x1000)]),
                     raw_window(0, NEST, (0, b"one")),
                     readings(self.AFTER, self.AFTER), flat_map(THERE),
                     raw_window(1, NEST, (2, b"two")), raw_window(2, NEST))
        self.assertEqual(self.export("-i", self.write("raw", data)), {
            "window-0/htm.bin.n0.p2.c0": b"one", "window-0/translation.n0.p2.c0": self.BEFORE,
            "window-1/htm.bin.n0.p2.c0": b"\0\0two", "window-1/translation.n0.p2.c0": self.AFTER,
            "window-2/htm.bin.n0.p2.c0": b"", "window-2/translation.n0.p2.c0": self.AFTER})
        self.assertEqual(self.done.stderr.count(b"map changed"), 1)
        self.assertIn(b"window 0: the memory map changed", self.done.stderr)

    def test_lost_readings_leave_no_stale_file(self):
        data = chunk(context(), readings(self.BEFORE, self.BEFORE))
        data += chunk(context(2, readings=2), raw_window(0, CORE, (0, b"one")), item(FINISH))
        self.assertEqual(self.export("-i", self.write("raw", data), status=3),
                         {"htm.bin.n0.p2.c0": b"one"})

    def test_refusals(self):
        for window, cause in ((begin(), b"--raw"), (begin(0, CORE, source="/../x"), b"no node")):
            self.assertEqual(self.export("-i", self.write("in", whole(window)), status=1), {})
            self.assertIn(cause, self.done.stderr)


class Versions(ReaderTest):
    """Version 1 was made by the first release in the guest, where the model served a piece of the
    demo's trace and four made-up instructions. Of version 2, `names` is two made-up instructions,
    encoded from the format's description, and `tasks` is cut out of a capture of two cores in the
    guest. Those of version 3 are copies of two of these. Never make them anew:
    users have such files."""

    def test_reads_as_it_did(self):
        for name in ("1-decoded", "1-raw", "2-names", "2-tasks"):
            self.assert_holds(self.stored(name), name)
        self.assert_holds(self.stored("3-decoded"), "1-decoded")
        self.assert_holds(self.stored("3-tasks"), "2-tasks")

    def test_converts_whole(self):
        for name in ("1-decoded", "2-names", "2-tasks"):
            self.htmtap("record", "-i", self.stored(name), "-o", name)
            self.assert_holds(name, name)

    @staticmethod
    def stored(name):
        return ROOT / f"tests/data/version-{name}.htmtap"

    def assert_holds(self, path, name):
        expected = parse(self.stored(name).with_suffix(".json").read_text())
        got = self.json("tail", "-i", path)
        self.assertEqual(len(got), len(expected))
        for record, keys in zip(got, expected):
            self.assertEqual({key: record.get(key) for key in keys}, keys)
