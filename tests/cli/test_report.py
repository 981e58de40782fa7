# SPDX-License-Identifier: GPL-2.0-or-later
"""report --sort, and the overview."""
import random
from collections import Counter

from lib import recording as rec
from lib.reader import ReaderTest
from lib.trace import LWZ, NOP, STW, Trace, branch, dropped, map_blocks

RANGES = [(0x100000, 0, 1, 0x100000), (0x400000, 0, 2, 0x100000)]
MAP = map_blocks(RANGES)


def busy_trace(count=4000):
    """Accesses to two partitions, and to memory that is in no range."""
    pick = random.Random(1)
    trace = Trace().at(0x10000000, phys=0x100000)
    for _ in range(count):
        phys = pick.choice((0x100000, 0x400000, 0x900000)) + int(pick.expovariate(1e-4)) % 0x40000
        trace.insn(pick.choice((LWZ, LWZ, STW)), (0x20000000 + phys, phys))
        if pick.random() < 0.1:
            trace.insn(NOP).insn(branch(0x10000000 - trace.ip)).at(0x10000000)
    return trace.mark(0x6f6c6c6548)


class Report(ReaderTest):
    def source(self, trace):
        return "-i", self.write("trace", trace.bytes()), "--map", self.write("map", MAP)

    def rows(self, trace, *args):
        *rows, summary = self.json("report", *self.source(trace), *args)
        self.assertEqual(summary["type"], "summary")
        return rows

    def text(self, trace, *args, status=0):
        return self.htmtap("report", *self.source(trace), *args, status=status).stdout.decode()

    def test_counts_are_those_of_tail(self):
        source = self.source(busy_trace())
        records = [r for r in self.json("tail", *source) if r["type"] in ("insn", "mark")]
        for keys in (["op"], ["addr_lp", "op"], ["addr"], ["mode", "branch", "addr_lp"],
                     ["taken", "target", "text"],
                     ["ip", "insn", "size", "offset", "mode", "addr_phys", "payload"]):
            with self.subTest(keys):
                *rows, summary = self.json("report", *source, "--sort", ",".join(keys))
                self.assertEqual({tuple(map(row.get, keys)): row["count"] for row in rows},
                                 Counter(tuple(map(record.get, keys)) for record in records))
                counts = [row["count"] for row in rows]
                self.assertEqual(counts, sorted(counts, reverse=True))
                self.assertEqual(sum(counts), summary["delivered"])

    def test_neighbours_that_differ_in_one_key(self):
        """A site is mostly put where the last one was, so each change must be seen."""
        base, pick, trace = 0xc000000000000000, random.Random(2), Trace()
        kallsyms = "".join(f"{base + offset:x} T {name}\n" for offset, name in (
            (0x1000, "_stext"), (0x1000, "one"), (0x1040, "two"), (0x1080, "_etext")))
        for _ in range(600):
            offset, step = 0x1000 + 4 * pick.randrange(48), 4 * pick.randrange(1, 20)
            trace.at(base + offset, pick.choice((0x100000, 0x400000, 0x900000)) + offset,
                     pick.choice(("kernel", "kernel", "hypervisor")))
            trace.insn(NOP).insn(pick.choice((LWZ, STW)), (0x2000, 0x102000)).insn(branch(step))
            trace.at(trace.ip - 4 + step).insn(NOP)
        source = *self.source(trace), "--kallsyms", self.write("syms", kallsyms), "--symbols-lp=1"
        records = [record for record in self.json("tail", *source) if record["type"] == "insn"]
        keys = ("mode ip ip_phys ip_lp sym symoff dso name insn op size reg branch target taken "
                "target_sym").split()
        for chosen in [[key] for key in keys] + [pick.sample(keys, 3) for _ in range(20)]:
            rows = self.json("report", *source, "--sort", ",".join(chosen))[:-1]
            self.assertEqual({tuple(map(row.get, chosen)): row["count"] for row in rows},
                             Counter(tuple(map(record.get, chosen)) for record in records), chosen)
            self.assertGreater(len(rows), 1, chosen)

    def test_logical_keys_count_per_partition(self):
        trace = Trace().at(0x1000, phys=0x100000)
        for phys in (0x100010, 0x100020, 0x100070, 0x400010, 0x400040, 0x910090):
            trace.insn(LWZ, (phys, phys))
        for key, untranslated in (("line", "0x910080"), ("page", "0x910000")):
            self.assertEqual(self.rows(trace, "--sort", key), [
                {"type": "row", "addr_lp": 1, key: "0x0", "count": 3},
                {"type": "row", "addr_lp": 2, key: "0x0", "count": 2},
                {"type": "row", "phys_" + key: untranslated, "count": 1}])
        rows = self.rows(trace, "--sort", "addr_logical")
        self.assertEqual([row["addr_lp"] for row in rows if row.get("addr_logical") == "0x10"],
                         [1, 2])

    def test_ties_go_by_value_with_unknown_last(self):
        trace = Trace().at(0x1000, phys=0x100000).insn(NOP)
        for address in (0x30, 0x100, 0x20):
            trace.insn(LWZ, (address, 0x100000))
        self.assertEqual([row.get("addr") for row in self.rows(trace, "--sort", "addr")],
                         ["0x20", "0x30", "0x100", None])

    def test_type_as_a_key_leaves_rows_rows(self):
        rows = self.rows(Trace().at(0x1000).mark(1), "--sort", "type")
        self.assertEqual(rows, [{"type": "row", "record": "insn", "count": 14},
                                {"type": "row", "record": "mark", "count": 1}])

    def test_rows_past_the_limit_are_accounted_for(self):
        every = self.rows(busy_trace(), "--sort", "line")
        *first, rest = self.rows(busy_trace(), "--sort", "line", "--rows", "7")
        self.assertEqual(first, every[:7])
        self.assertEqual(rest, {"type": "rest", "rows": len(every) - 7,
                                "count": sum(row["count"] for row in every[7:])})

    def test_text(self):
        trace = Trace().at(0x1000, phys=0x100000).insn(NOP)
        trace.insn(STW, (0, 0x400000)).insn(LWZ, (0, 0x100000)).insn(LWZ, (4, 0x100004))
        self.assertEqual(self.text(trace, "--sort", "line").splitlines()[3:], [
            "Records by line",
            "share  count  addr_lp  line",
            "50.0%      2        1   0x0",
            "25.0%      1        2   0x0",
            "and 1 record (25.0%) with no such key"])

    def test_unknown_types_are_a_share_of_accesses(self):
        trace = Trace().at(0x1000).insn(NOP).insn(LWZ, (8, 0x5000)).insn(LWZ, (8, 0x5000))
        self.assertIn("addr_type is unknown for 100.0% of 2 data accesses",
                      self.text(trace, "--sort", "addr_type"))

    def test_overview_fits_one_screen(self):
        text = self.text(busy_trace().raw(dropped(3)), status=3)
        self.assertLess(len(text.splitlines()), 24)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        for words in ("1 gap, 1 hardware drop", "100.0% user", "% load", "1 x Hello",
                      "Hottest functions", "Hottest cache lines", "% partition 1, ",
                      "% untranslated"):
            self.assertIn(words, text)

    def test_overview_in_json(self):
        rows = self.rows(busy_trace())

        def total(table):
            return sum(row["count"] for row in rows if row["table"] == table)

        self.assertEqual(total("lines"), 4007)
        self.assertEqual(total("traffic"), 4007)
        self.assertEqual(total("marks"), 1)
        self.assertEqual(total("functions"), total("op"))
        hottest = next(row for row in rows if row["table"] == "functions")
        self.assertEqual(hottest["ip_line"], "0x10000000")

    def test_names_cannot_drive_the_terminal(self):
        start = 0xc000000000100000
        path = self.write("kallsyms", f"{start:x} T a\033[2Jb\n{start + 64:x} T _etext\n")
        trace = Trace().at(start, phys=0x100000, mode="kernel").insn(NOP)
        for args in ([], ["--sort", "sym"]):
            self.assertIn(r"a\x1b[2Jb", self.text(trace, "--kallsyms", path, "--lp", "1", *args))

    def test_one_core_cannot_share(self):
        source = self.source(busy_trace(10))
        done = self.htmtap("report", *source, "--sharing", status=1)
        self.assertEqual((done.stdout, b"a dump is of one core" in done.stderr), (b"", True))
        self.assertIn(b"repeat -t",
                      self.htmtap("report", "-t", "n0.p0.c0", "--sharing", status=2).stderr)
        self.htmtap("record", *source, "-o", "one")
        self.assertIn(b"this trace has 1", self.htmtap("report", "-i", "one", "--sharing").stdout)

    def test_wrong_usage(self):
        for args, words in ((["--sort", "colour"], "'colour' is no field"),
                            (["--sort", ""], "empty"), (["--sort=-op"], "names no key"),
                            (["--json", "--html", "x"], "exclude"), (["--rows", "0"], "--rows"),
                            (["--sharing", "--sort", "op"], "exclude")):
            with self.subTest(args):
                done = self.htmtap("report", "-i", "trace", *args, status=2)
                self.assertIn(words, done.stderr.decode())


class Sharing(ReaderTest):
    def two_cores(self, *traces):
        items = [rec.context(), rec.readings(MAP, MAP), rec.flat_map(RANGES)]
        for core, trace in enumerate(traces):
            source = f"n0.p0.c{core}"
            items += [rec.begin(0, rec.CORE, source=source),
                      rec.event(rec.RAW, 0, trace.bytes(), source=source),
                      rec.begin(0, rec.CORE, rec.END, source)]
        return self.write("run", rec.chunk(*items, rec.item(rec.FINISH)))

    def setUp(self):
        """Two processes have one page at different effective addresses."""
        super().setUp()
        writer, reader = Trace(), Trace()
        for _ in range(3):
            writer.at(0x1000, phys=0x100000).insn(STW, (0x5080, 0x401080))
            reader.at(0x2000, phys=0x101000).insn(LWZ, (0x9084, 0x401084))
        self.run_file = self.two_cores(writer, reader)

    def test_json(self):
        row, _ = self.json("report", "-i", self.run_file, "--sharing")
        self.assertEqual(row, {
            "type": "row", "phys_line": "0x401080", "addr_lp": 2, "line": "0x1080",
            "sharing": "false", "conflicts": 3, "same_bytes": 0, "cores": 2, "writes": 3,
            "count": 6, "accesses": [
                {"offset": 0, "size": 4, "source": "n0.p0.c0", "ip": "0x1000", "reads": 0,
                 "writes": 3},
                {"offset": 4, "size": 4, "source": "n0.p0.c1", "ip": "0x2000", "reads": 3,
                 "writes": 0}]})

    def test_text(self):
        text = self.htmtap("report", "-i", self.run_file, "--sharing").stdout.decode()
        self.assertEqual(text.splitlines()[-4:], [
            "#1: false sharing of physical line 0x401080",
            "reads  writes  offset  size  source        ip",
            "    0       3       0     4  n0.p0.c0  0x1000",
            "    3       0       4     4  n0.p0.c1  0x2000"])

    def test_a_busy_core_leaves_room_for_the_other(self):
        busy, quiet = Trace().at(0x1000, phys=0x100000), Trace().at(0x2000, phys=0x101000)
        for offset in [*range(0, 124, 4)] * 2:
            busy.at(0x1000).insn(STW, (0x5080 + offset, 0x401080 + offset))
        path = self.two_cores(busy, quiet.insn(LWZ, (0x90fc, 0x4010fc)))
        text = self.htmtap("report", "-i", path, "--sharing").stdout.decode()
        self.assertEqual((text.count("n0.p0.c0"), text.count("n0.p0.c1")), (15, 1))

    def test_the_threads_of_htmtap_are_left_out(self):
        for comm, lines in ("htmtap", 0), ("htmtap:windows", 0), ("htmtapper", 1):
            windows = [rec.switched_window(
                Trace().at(0x1000, phys=0x100000).insn(NOP).switch(core + 1, comm=name)
                .insn(STW, (0x5080, 0x401080)).insn(NOP), source=f"n0.p0.c{core}")
                for core, name in enumerate(("app", comm))]
            self.write("run", rec.chunk(rec.context(), *windows, rec.item(rec.FINISH)))
            done = self.htmtap("report", "-i", "run", "--sharing", "--json")
            self.assertEqual(done.stdout.count(b'"type":"row"'), lines)
            self.assertEqual(b"2 records of htmtap's own threads" in done.stderr, not lines)

    def test_each_core_has_a_stack_of_its_own(self):
        caller = Trace().at(0x1000, phys=0x100000).insn(branch(0x100, link=True)).at(0x1100)
        path = self.two_cores(caller.insn(NOP), Trace().at(0x1104, phys=0x100000).insn(NOP))
        self.assertEqual(self.htmtap("export", "-i", path, "--format", "folded", "-o", "-").stdout,
                         b"0x1000 1\n0x1000;0x1100 1\n0x1104 1\n")
