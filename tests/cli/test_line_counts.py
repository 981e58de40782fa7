# SPDX-License-Identifier: GPL-2.0-or-later
"""Counts by cache line describe only some accesses. They must still be those of `tail`."""
import random
from collections import Counter

from lib import recording as rec
from lib.reader import ReaderTest
from lib.trace import LWZ, NOP, STW, Trace, branch

PAGE, PAGES, PHYS, KERNEL = 0x1000, 6, 0x100000, 0xc000000000000000
KALLSYMS = "".join(f"{KERNEL + offset:x} {kind} {name}\n" for offset, kind, name in (
    (0, "T", "_stext"), (0x1000, "T", "_etext"), (0x1000, "D", "_sdata"), (0x1000, "D", "one"),
    (0x1010, "D", "two"), (0x1100, "D", "three"), (0x2000, "D", "_edata")))
KEYS = "line", "addr_lp", "addr_sym", "addr_owner", "addr_node"


def some_accesses(pick, trace):
    """Few lines, in both modes, and seldom something that is not one translated access"""
    for _ in range(30):
        mode = pick.choice(("user", "kernel"))
        trace.at(KERNEL if mode == "kernel" else 0x10000, PHYS, mode)
        for _ in range(20):
            offset = pick.randrange(PAGES) * PAGE + pick.choice((0, 0x10, 0x100))
            ea = offset + (KERNEL if mode == "kernel" else 0x20000)
            trace.insn(pick.choice((LWZ, STW)), (ea, PHYS + offset))
        rare = pick.randrange(20)
        if rare == 0:
            trace.insn(LWZ, (0x90000, 0x900000))
        elif rare == 1:
            trace.insn(LWZ, (0x20ffe, PHYS + 0xffe), (0x21000, pick.choice((0x900000, PHYS))))
        elif rare == 2:
            trace.mark(7)
        trace.insn(NOP).insn(branch(8))
    return trace


def changing_window(pick, window):
    """Its map is not the last one's, and its pages change hands as it goes."""
    trace, done = Trace(), 0
    items = [rec.flat_map([(PHYS, window % 2 * PAGE, 3, PAGES * PAGE)]),
             rec.begin(window, rec.CORE)]
    for _ in range(6):
        data = some_accesses(pick, trace).bytes()
        items += [rec.event(rec.PAGE, pick.randrange(PAGES) * PAGE, PAGE,
                            rec.signed(pick.randrange(2)), pick.choice(("anon", "slab", "free")),
                            None, None, 0, window=window) for _ in range(2)]
        items.append(rec.event(rec.RAW, done, data[done:], window=window))
        done = len(data)
    return b"".join([*items, rec.end(window, rec.CORE)])


def line_of(record):
    line = "addr_logical" in record and hex(int(record["addr_logical"], 16) & -128)
    return tuple((line or None) if key == "line" else record.get(key) for key in KEYS)


class LineCounts(ReaderTest):
    def check(self, *source):
        *records, whole = self.json("tail", *source)
        expected = Counter(line_of(record) for record in records
                           if record["type"] in ("insn", "mark"))
        *rows, summary = self.json("report", *source, "--sort", ",".join(KEYS))
        counted = Counter()
        for row in rows:
            counted[tuple(map(row.get, KEYS))] += row["count"]
        self.assertEqual(counted, expected)
        self.assertEqual(summary["untranslated"], whole["untranslated"])
        return expected

    def test_they_follow_maps_pages_and_modes(self):
        pick, path = random.Random(23), self.folder / "named"
        raw = self.write("raw", rec.chunk(rec.context(), rec.origin(3),
                                          *(changing_window(pick, window) for window in range(4)),
                                          rec.item(rec.FINISH)))
        names = "--kallsyms", self.write("syms", KALLSYMS), "--symbols-lp=3"
        self.htmtap("record", "-i", raw, *names, "-o", path)
        for source in ([raw], [raw, *names], [path], [path, *names], [path, "--op", "store"]):
            with self.subTest(source):
                lines = self.check("-i", *source)
                self.assertEqual({line[3] for line in lines}, {None, "anon", "slab", "free"})
                self.assertEqual({line[2] for line in lines} >= {"one", "two"}, source != [raw])
