# SPDX-License-Identifier: GPL-2.0-or-later
"""report --cache, against lists that are LRU in the plainest way."""
import random
from collections import Counter, defaultdict

from lib.reader import ReaderTest
from lib.trace import LWZ, NOP, STW, Trace, dropped

DCBT, DCBZ = 0x7c004a2c, 0x7c004fec
SUMS = "count", "lines", "pages", "l1_miss", "l2_miss", "l3_miss", "tlb_miss", "l1i_miss"
SMALL = {"l1": (8, 2), "l1i": (12, 2), "l2": (48, 4), "l3": (128, 16), "tlb": (6, 2)}
SMALL_OPTION = "l1=1K/2,l1i=1536/2,l2=6K/4,l3=16K/16,tlb=6/2"
POWER10 = {"l1": (256, 8), "l1i": (384, 6), "l2": (8192, 8), "l3": (32768, 16), "tlb": (4096, 4)}


class Lru:
    def __init__(self, entries, ways):
        self.sets, self.ways = [[] for _ in range(entries // ways)], ways

    def misses(self, item):
        items = self.sets[item % len(self.sets)]
        hit = item in items
        if hit:
            items.remove(item)
        items.append(item)
        del items[:-self.ways]
        return not hit


def expect(steps, shapes, page, key):
    """Each step is (ip, word, access or None), and code lies at its physical address."""
    caches = {name: Lru(*shape) for name, shape in shapes.items()}
    rows, touched = defaultdict(Counter), defaultdict(set)
    for ip, word, access in steps:
        name = key(ip, word)
        if caches["l1i"].misses(ip // 128):
            rows[name]["l1i_miss"] += 1
            if caches["l2"].misses(ip // 128):
                caches["l3"].misses(ip // 128)
        if not access:
            continue
        rows[name]["count"] += 1
        rows[name]["tlb_miss"] += caches["tlb"].misses(access[0] // page)
        for level in "l1", "l2", "l3":
            if not caches[level].misses(access[1] // 128):
                break
            rows[name][f"{level}_miss"] += 1
        for what, number in ("lines", access[1] // 128), ("pages", access[0] // page):
            touched[name, what].add(number)
            rows[name][what] = len(touched[name, what])
    return {name: [row[what] for what in SUMS] for name, row in rows.items()}


def random_steps(count, span):
    choose, steps = random.Random(span), []
    frames = choose.sample(range(1 << 20), span >> 12)
    for _ in range(count):
        ip = 0x10000 + 4 * int(choose.random() ** 4 * span / 64)
        offset = int(choose.random() ** 6 * span) & ~3
        word = choose.choice([NOP, LWZ, STW])
        access = 0x7f000000 + offset, frames[offset >> 12] << 12 | offset & 0xfff
        steps.append((ip, word, None if word == NOP else access))
    return steps


def traced(steps):
    made = Trace()
    for ip, word, access in steps:
        made.at(ip, ip).insn(word, *[access] * bool(access))
    return made


def loads(*addresses):
    return [(0x1000, LWZ, (address, address)) for address in addresses]


class Cache(ReaderTest):
    def rows(self, made, *options, key="ip", status=0):
        found = self.json("report", "-i", self.write("in", made.bytes()), "--cache", "--sort", key,
                          *options, status=status)
        return {row.get(key): [row[what] for what in SUMS] for row in found if row["type"] == "row"}

    def total(self, made, *options, status=0):
        row, = self.rows(made, *options, key="source", status=status).values()
        return dict(zip(SUMS, row))

    def test_small_caches_on_any_number_of_threads(self):
        steps = random_steps(40000, 1 << 17)
        expected = expect(steps, SMALL, 4096, lambda ip, word: hex(ip))
        for threads in "1", "3":
            self.assertEqual(self.rows(traced(steps), "--cache-model", SMALL_OPTION, "--page-size",
                                       "4K", "--threads", threads), expected)

    def test_default_caches(self):
        steps = random_steps(60000, 1 << 29)
        self.assertEqual(self.rows(traced(steps), key="insn"),
                         expect(steps, POWER10, 1 << 16, lambda ip, word: hex(word)))

    def test_long_runs_with_many_accesses(self):
        steps = [(0x10040 + 4 * (index % 100), word, access)
                 for index, (_, word, access) in enumerate(random_steps(100, 1 << 17) * 3)]
        steps += [(0x20000 + 4 * index, *step[1:])
                  for index, step in enumerate(random_steps(5000, 1 << 18))]
        for key, name in ("ip", lambda ip, word: hex(ip)), ("mode", lambda ip, word: "user"):
            self.assertEqual(self.rows(traced(steps), "--cache-model", SMALL_OPTION, "--page-size",
                                       "4K", key=key), expect(steps, SMALL, 4096, name))

    def test_selection_changes_only_what_is_counted(self):
        made = traced(random_steps(20000, 1 << 17))
        rows = self.rows(made, "--cache-model", SMALL_OPTION, key="op")
        self.assertEqual(self.rows(made, "--cache-model", SMALL_OPTION, "--op", "store", key="op"),
                         {"store": rows["store"]})

    def test_key_of_the_data(self):
        rows = self.rows(traced(loads(0x20000, 0x20008, 0x30000)), key="phys_line")
        self.assertEqual(rows, {"0x20000": [2, 1, 1, 1, 1, 1, 1, 1],
                                "0x30000": [1, 1, 1, 1, 1, 1, 1, 0]})

    def test_matrix_by_rows_and_by_columns(self):
        cells = [(row, column) for row in range(128) for column in range(128)]
        by_rows = self.total(traced(loads(*(2048 * row + 8 * column for row, column in cells))))
        by_columns = self.total(traced(loads(*(2048 * row + 8 * column for column, row in cells))))
        self.assertEqual((by_rows["l1_miss"], by_columns["l1_miss"]), (1024, 16 * 1024))
        self.assertEqual((by_rows["lines"], by_columns["lines"]), (1024, 1024))

    def test_huge_pages(self):
        made = traced(loads(*range(0, 4 << 20, 1 << 16)))
        self.assertEqual(self.total(made)["tlb_miss"], 64)
        self.assertEqual(self.total(made, "--page-size", "2M")["tlb_miss"], 2)

    def test_access_across_lines_and_cache_instructions(self):
        made = Trace().at(0x1000, 0x1000).insn(LWZ, (0x2fffe, 0x5fffe), (0x30000, 0x80000))
        made.insn(DCBT, (0x30100, 0x80100)).insn(DCBZ, (0x30270, 0x80270))
        self.assertEqual(list(self.total(made).values()), [2, 3, 2, 3, 3, 3, 2, 1])

    def test_gap_empties_the_caches_and_says_so(self):
        made = traced(loads(0x20000, 0x20000)).raw(dropped(1)).forget()
        made.insn(LWZ, (0x20000, 0x20000))
        self.assertEqual(list(self.total(made, status=3).values()), [3, 1, 1, 2, 2, 2, 2, 2])
        self.assertEqual(self.total(made, "--last", "3", status=3)["l1_miss"], 2)
        text = self.htmtap("report", "-i", "in", "--cache", status=3).stdout.decode()
        self.assertIn("began empty 2 times", text)
        self.assertIn("no prefetcher and no coherence", text)
        self.assertIn("l1=32K/8,l2=1M/8,l3=4M/16,tlb=4096/4,l1i=48K/6; pages of 64K", text)

    def test_filtered_recording_says_so(self):
        self.write("in", traced([*loads(0x20000), (0x1004, NOP, None), *loads(0)]).bytes())
        self.htmtap("record", "-i", "in", "--op", "load", "-o", "loads")
        self.assertIn(b"did not see 1 instruction",
                      self.htmtap("report", "-i", "loads", "--cache", "--json").stderr)

    def test_wrong_options(self):
        for option, value, words in [
                ("--cache-model", "", "LEVEL=SIZE/WAYS"), ("--cache-model", "l1", "LEVEL=SIZE"),
                ("--cache-model", "l4=1M/8", "l4"), ("--cache-model", "l1=1000/8", "whole sets"),
                ("--cache-model", "l1=32K/0", "'0'"), ("--cache-model", "l3=1T/8", "too large"),
                ("--page-size", "48K", "power of two"), ("--page-size", "1K", "power of two")]:
            with self.subTest(value):
                done = self.htmtap("report", "-i", "in", "--cache", option, value, status=2)
                self.assertIn(words, done.stderr.decode())
        self.assertIn(b"goes with --cache",
                      self.htmtap("report", "-i", "in", "--page-size", "2M", status=2).stderr)
