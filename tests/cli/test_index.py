# SPDX-License-Identifier: GPL-2.0-or-later
"""A query through a recording's index gives what a full scan gives; and positions."""
import functools
import random

from lib import recording
from lib.flow import KERNEL, Run
from lib.reader import ReaderTest, parse
from lib.recording import FINISH, chunk, context, flat_map, item, switched_window
from lib.trace import LWZ, STW

FUNCTIONS = [KERNEL + 0x1000 * index for index in range(12)]
VARIABLES = [KERNEL + 0x20000 + 0x1800 * index for index in range(12)]
KALLSYMS = "".join([*(f"{at:x} T f{index}\n" for index, at in enumerate(FUNCTIONS)),
                    f"{KERNEL + 0x10000:x} T _etext\n",
                    *(f"{at:x} D v{index}\n" for index, at in enumerate(VARIABLES)),
                    f"{KERNEL + 0x40000:x} B _end\n"])
WINDOWS, CORES = 6, 2
FIELDS = "--json", "-F", "at,seq,tid,sym,op,addr,addr_sym,payload"


def dump(chance, window, cpu, calls):
    """f0 calls a few of the functions, which touch a few of the variables."""
    run, time_ns = Run(FUNCTIONS[0], "kernel"), 10**6 * (window + 1)
    for turn in range(4):
        time_ns += chance.randrange(1, 10**5)
        run.switch(10 * (cpu + 1) + chance.randrange(4), cpu=cpu, time_ns=time_ns,
                   cause="schedule" if turn else "start")
        function, variable = chance.choice(FUNCTIONS[1:]), chance.choice(VARIABLES)
        for _ in range(calls):
            address = variable + 4 * chance.randrange(8)
            run.call(function).insn(chance.choice([LWZ, STW]), (address, address % 0x200000))
            run.nops(chance.randrange(40)).ret().jump(FUNCTIONS[0])
        if chance.random() < 0.3:
            run.mark(chance.randrange(1, 5)).jump(FUNCTIONS[0])
    return run.switch(0, cpu=cpu, time_ns=time_ns + 10**5).nops()


@functools.cache
def unindexed():
    """Each map ends a chunk of the copy, and so does the length of the first dump."""
    chance, items = random.Random(23), []
    for window in range(WINDOWS):
        items.append(flat_map([(0, 0, 3, 0x200000 + window)]))
        items += [switched_window(dump(chance, window, cpu, 9 if window or cpu else 500), window,
                                  f"n0.p0.c{cpu}", CORES - 1 - cpu) for cpu in range(CORES)]
    return chunk(context(), *items, item(FINISH))


class IndexTest(ReaderTest):
    def setUp(self):
        super().setUp()
        self.write("raw", unindexed())
        self.names = "--kallsyms", self.write("kallsyms", KALLSYMS), "--lp", "3"
        self.htmtap("record", "-i", "raw", *self.names, "-o", "indexed")
        self.chunks = recording.split((self.folder / "indexed").read_bytes())

    def ask(self, name, *query, status=0):
        done = self.htmtap("tail", "-i", name, *self.names, *FIELDS, *map(str, query),
                           status=status)
        self.messages = done.stderr.decode()
        return parse(done.stdout, "insn", "mark")


def plain_query(chance, records):
    """Options, and what they keep."""
    one = chance.choice([record for record in records[-9000:] if "addr_sym" in record])
    first, address = chance.choice(records)["seq"], int(one["addr"], 16)
    return chance.choice([
        (["--sym", one["sym"]], lambda it: it.get("sym") == one["sym"]),
        (["--tid", one["tid"]], lambda it: it.get("tid") == one["tid"]),
        (["--seq", f"{first}-{first + 9}"], lambda it: first <= it["seq"] <= first + 9),
        (["--at", one["at"]], lambda it: it["at"] == one["at"]),
        (["--marks"], lambda it: it["type"] == "mark"),
        (["--addr", f"{address + 3:#x}-{address + 3:#x}", "--op", one["op"]],
         lambda it: (it.get("addr"), it.get("op")) == (one["addr"], one["op"])),
    ])


def staged_query(chance, records):
    one = chance.choice([record for record in records[-9000:] if "addr_sym" in record])
    other, count = chance.choice(records), chance.choice([1, 3, 700])
    return chance.choice([
        ["--last", count], ["--sym", one["sym"], "--last", count],
        ["--var", one["addr_sym"], "--op", "store", "--last", count],
        ["--tid", one["tid"], "--last", count], ["--at", one["at"], "--context", count],
        ["--from", f"at:{one['at']}", "-n", count], ["--until", f"at:{other['at']}", "--last", 2],
        ["--from", f"mark:{chance.randrange(1, 5)}", "--until", one["sym"], "--op", "load"],
        ["--from", one["sym"], "-n", count], ["--inside", one["sym"], "--op", "store"],
        ["--inside", one["sym"], "--longer-than", 39, "--op", "branch"],
    ])


class Index(IndexTest):
    def test_any_query_equals_the_scan_of_the_dumps(self):
        chance, records = random.Random(1), self.ask("raw")
        self.assertGreater(len(self.chunks), WINDOWS + 1)
        for _ in range(40):
            query = staged_query(chance, records)
            with self.subTest(query=query):
                self.assertEqual(self.ask("indexed", *query, "--threads", chance.randrange(1, 5)),
                                 self.ask("raw", *query))

    def damaged(self, chance):
        chunks = list(self.chunks)
        for index in chance.sample(range(2, len(chunks) - 1), chance.randrange(3)):
            one, at = chunks[index], chance.randrange(len(chunks[index]))
            chunks[index] = chance.choice([b"", one[:at], one[:at] + b"x" + one[at:],
                                           one[:at] + bytes([one[at] ^ 16]) + one[at + 1:]])
        return self.write("damaged", b"".join(chunks))

    def test_any_damage(self):
        chance = random.Random(2)
        for _ in range(8):
            records = self.ask(self.damaged(chance), status=None)
            for query, keeps in (plain_query(chance, records) for _ in range(6)):
                with self.subTest(query=query):
                    self.assertEqual(self.ask("damaged", *query, "--threads",
                                              chance.randrange(1, 5), status=None),
                                     list(filter(keeps, records)))

    def test_a_chunk_that_is_not_needed_is_not_read(self):
        last, = self.ask("indexed", "--last", 1)
        index = next(index for index, one in enumerate(self.chunks) if recording.frames(one)[1])
        self.chunks[index] = self.chunks[index][:-1] + bytes([self.chunks[index][-1] ^ 1])
        self.write("damaged", b"".join(self.chunks))
        self.ask("damaged", status=3)
        for query in ["--last", 1], ["--at", last["at"]]:
            self.assertEqual(self.ask("damaged", *query), [last])


class Positions(IndexTest):
    def test_context_is_of_the_same_thread(self):
        records = self.ask("indexed", "-F", "+time_ns")
        thread = [record["at"] for record in records if record["tid"] == records[-9]["tid"]]
        for index in 0, len(thread) // 2, len(thread) - 1:
            around = self.ask("indexed", "--at", thread[index], "--context", 300)
            self.assertEqual([record["at"] for record in around],
                             thread[max(index - 300, 0):index + 301])

    def test_from_and_until(self):
        records = self.ask("indexed", "--from", "at:n0.p0.c1:2:5", "--until", "at:n0.p0.c1:2:8")
        self.assertEqual([record["at"] for record in records],
                         [f"n0.p0.c1:2:{seq}" for seq in (5, 6, 7)])

    def test_a_short_form_must_fit_one_record(self):
        self.assertEqual([record["at"] for record in self.ask("indexed", "--at", 30000)],
                         ["n0.p0.c0:0:30000"])
        for position in "5", "2:5":
            self.assertEqual(self.ask("indexed", "--at", position, status=1), [])
            self.assertIn("n0.p0.c", self.messages)

    def test_no_such_record(self):
        self.assertEqual(self.ask("indexed", "--at", "n0.p0.c1:2:999999", status=1), [])
        self.assertIn("n0.p0.c1:2:999999", self.messages)
        for position in "", "x", "1:2:3:4", "-1", "n0.p0.c1:":
            self.ask("indexed", "--at", position, status=2)
