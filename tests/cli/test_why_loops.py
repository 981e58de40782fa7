# SPDX-License-Identifier: GPL-2.0-or-later
"""`why` through loops of millions of instructions, which it follows without values."""
import collections
import random
import re

from lib.assembled import Assembled
from lib.flow import F, KERNEL, MAIN, FlowTest
from lib.reader import parse
from lib.recording import (BEGIN, END, FINISH, RAW, SWITCH, chunk, context, event, item,
                           window_edge)
from lib.trace import dropped

LONG = 100 << 16  # instructions, which is too many to be read whole
ROUNDS = LONG // 16
PIECE = 8 << 20
COUNT = "ld 7,0x2008(0) @ 0x2008; addi 7,7,1; std 7,0x2008(0) @ 0x2008"
FIRST, LAST = "li 7,0; std 7,0x2008(0) @ 0x2008; li 20,0", "ld 3,0x2008(0) @ 0x2008; nop"
ONWARDS = "mftb 12; mtctr 12; bctr"


def lap(code, start=F, mode="user"):
    """16 instructions, after which any code may come"""
    return Assembled(start, mode).code(f"{code}; {'nop;' * (12 - code.count(';'))} {ONWARDS}")


def joined(*parts, start=FIRST, end=LAST, mode="user"):
    """Each part is a piece of a trace, and how often it comes."""
    base = MAIN if mode == "user" else KERNEL
    trace = Assembled(base, mode).code(f"{start}; {ONWARDS}")
    for part, rounds in parts:
        trace.words += part.words * rounds
        trace.ends += [0] * (part.seq * rounds)
    return trace.go(base + 0x800).forget().code(end)


def of_cores(*traces):
    """A recording of one window. Marks at its two ends space each core's time, and order none."""
    chunks = []
    for core, trace in enumerate(traces):
        data, source = trace.bytes(), f"n0.p0.c{core}"
        begin, end = (window_edge(kind, 0, source, len(traces) - 1 - core) for kind in (BEGIN, END))
        trace.switch(core + 1, cpu=core)
        first, last = (event(SWITCH, *trace.switches[-1]._replace(seq=seq, time_ns=time_ns),
                             window=0, source=source)
                       for seq, time_ns in ((0, 1000), (trace.seq - 1, 10**9)))
        for start in range(0, len(data), PIECE):
            chunks.append(chunk(
                context(len(chunks), windows=core + (start > 0), inside=begin if start else None),
                b"" if start else begin + first,
                event(RAW, start, data[start:start + PIECE], window=0, source=source),
                last + end if start + PIECE >= len(data) else b""))
    return b"".join([*chunks, chunk(context(len(chunks), windows=len(traces)), item(FINISH))])


class Loops(FlowTest):
    def record(self, trace, at=None, status=0):
        (self.folder / "long").unlink(missing_ok=True)
        self.htmtap("record", *self.source(trace), "-o", "long", status=status)
        self.at = at or trace.seq - 1

    def way(self, reg, *options, status=0):
        """As (step, instruction, count), without the use"""
        done = self.htmtap("why", "-i", "long", "--at", str(self.at), "--reg", reg, "--json",
                           *options, status=status)
        self.rows, self.messages = parse(done.stdout, "row"), done.stderr.decode()
        return [(row["step"], row.get("asm"), row.get("count", 1)) for row in self.rows[1:]]

    def counted(self, rounds):
        return [("load", "ld r3,8200(0)", 1), ("store", "std r7,8200(0)", rounds),
                ("compute", "addi r7,r7,1", rounds), ("load", "ld r7,8200(0)", rounds)]

    def test_counts_and_values_in_a_seeded_mix(self):
        """Interrupts, spills, stores nearby and rare steps come between runs of any length."""
        saving = Assembled(F + 0x800).nops().interrupt().code("""
            std 20,160(13) @ 0x80a0; li 20,1; ld 20,160(13) @ 0x80a0""").sysret().code(ONWARDS)
        noise = [saving, lap("std 20,8(1) @ 0x7008; li 20,1; ld 20,8(1) @ 0x7008", F + 0x900),
                 lap("stb 7,0x2007(0) @ 0x2007; stb 7,0x2010(0) @ 0x2010", F + 0xa00),
                 lap("std 7,0x3008(0) @ 0x3008; mr 21,20; mr 20,21", F + 0xb00)]
        counting = {step: lap(f"{COUNT.replace('7,1', f'7,{step}')}; addi 20,20,{step}",
                              F + 0x100 * step) for step in range(1, 8)}
        for seed in range(3):
            rand, parts, counts = random.Random(seed), [], collections.Counter()
            while sum(rounds for _, rounds in parts) < ROUNDS:
                step = rand.choices(list(counting), [1 / 3 ** step for step in counting])[0]
                rounds = rand.choice((1, 2, 3, 17, 600, 5000))
                parts += [(counting[step], rounds), (rand.choice(noise), rand.randrange(3))]
                counts[step] += rounds
            self.record(joined(*parts))
            for reg, counter in ("r3", "r7"), ("r20", "r20"):
                way = self.way(reg)
                self.assertEqual({asm: count for step, asm, count in way if step == "compute"},
                                 {f"addi {counter},{counter},{step}": count
                                  for step, count in counts.items()}, seed)
                self.assertEqual(way[-1], ("constant", f"li {counter},0", 1))
                self.assertEqual(int(self.rows[0]["value"], 16),
                                 sum(step * count for step, count in counts.items()))
                places = [row["at"] for row in self.rows]
                self.assertEqual(self.way(reg, "--whole"), way)
                self.assertEqual([row["at"] for row in self.rows], places)

    def test_one_lap_whose_other_store_hits_the_counter(self):
        """All laps have the same instructions, and that one lies amid its batch."""
        for store, elsewhere, there, end in (
                ("li 9,5; std 9,0(10) @", "0x6800", "0x2008", "li r9,5"),
                ("li 9,5; std 9,0(10) @", "0x2010", "0x2001", "li r9,5"),
                ("li 9,5; std 9,0(10) @", "0x9008", "0x9008:0x2008", "li r9,5"),
                ("dcbz 0,10 @", "0x6800", "0x207f", "dcbz 0,r10"),
                ("dcbz 0,10; lbz 0,0x800(10) @", "0x6c00", "0x2800", "dcbz 0,r10")):
            usual, odd = (lap(f"mftb 10; {store} {at}; {COUNT}") for at in (elsewhere, there))
            self.record(joined((usual, ROUNDS // 2 + 100), (odd, 1), (usual, ROUNDS // 2)))
            way = self.way("r3")
            self.assertEqual((way[:4], way[-1][1]), (self.counted(ROUNDS // 2 + 1), end), there)

    def test_a_gap_in_a_loop(self):
        loop = lap(f"{COUNT}; addi 20,20,1")
        self.record(joined((loop, ROUNDS // 2), (Assembled().raw(dropped(1)), 1),
                           (loop, ROUNDS // 2)), status=3)
        self.assertEqual(self.way("r3", status=3),
                         [*self.counted(ROUNDS // 2), ("before", None, 1)])
        self.assertEqual(self.way("r20", status=3),
                         [("compute", "addi r20,r20,1", ROUNDS // 2), ("before", None, 1)])

    def test_a_write_that_is_not_in_the_trace(self):
        """Only the address in one lap, and that at the end, show it."""
        loop = lap(COUNT)
        odd = lap(f"{COUNT}; lbz 0,0(7) @ 0x10000")
        self.record(joined((loop, ROUNDS // 2), (odd, 1), (loop, ROUNDS // 2),
                           end=f"ld 3,0x2008(0) @ 0x2008; lbz 0,0(3) @ {0x10000 + ROUNDS // 2:#x}"))
        self.assertEqual(self.way("r3"), [*self.counted(ROUNDS // 2 + 1), ("outside", None, 1)])

    def test_each_lap_follows_the_same_input(self):
        """The sum is too small for a pointer in the early laps, and the other input is unknown."""
        self.record(joined((lap("ld 9,0x2010(0) @ 0x2010; add 20,20,9"), ROUNDS),
                           start="li 20,0"))
        self.assertEqual(self.way("r20"), [("compute", "add r20,r20,r9", ROUNDS),
                                           ("constant", "li r20,0", 1)])

    def test_values_that_decide_the_way(self):
        """One lap's isel takes its other input."""
        usual, odd = (lap(f"mftb 10; lbz 0,0(10) @ {at:#x}; cmpdi 10,0x6000; li 9,5;"
                          "iseleq 20,9,20; addi 20,20,1") for at in (0x6800, 0x6000))
        self.record(joined((usual, ROUNDS - 30000), (odd, 1), (usual, 30000)))
        self.assertEqual(self.way("r20"), [("compute", "addi r20,r20,1", 30001),
                                           ("constant", "li r9,5", 1)])

    def test_routines_that_save_and_restore_are_folded(self):
        for base in 1, 12:
            trace = Assembled().code("li 30,5").call(F).code(f"std 30,-16({base}) @ 0x6ff0").ret()
            trace.code("li 30,6").call(F + 0x100).code(f"ld 30,-16({base}) @ 0x6ff0").ret()
            self.record(trace.nops())
            self.assertEqual(self.way("r30"), [("constant", "li r30,5", 1)])

    def test_another_core_and_a_spill_in_a_loop(self):
        """The other core's store is to the saved register, or beside it. No mark orders them."""
        loop = lap("std 20,8(1) @ 0x7008; ld 20,8(1) @ 0x7008; addi 20,20,1", KERNEL + 0x100,
                   "kernel")
        own = joined((loop, ROUNDS), mode="kernel")
        for address, is_proven in (0x7010, True), (0x7008, False):
            other = joined((lap("addi 20,20,2", KERNEL + 0x200, "kernel"), ROUNDS // 8),
                           start=f"std 9,{address}(0) @ {address:#x}", end="nop", mode="kernel")
            self.record(of_cores(other, own), f"n0.p0.c1:0:{own.seq - 1}")
            way = self.way("r20")
            self.assertEqual((way[0], way[-1]), (("compute", "addi r20,r20,1", ROUNDS),
                                                 ("constant", "li r20,0", 1)))
            self.assertEqual(("not proven" not in self.messages, len(way)),
                             (is_proven, 2 if is_proven else 4))

    def test_a_rival_far_from_a_store_and_a_load_on_two_cores(self):
        """Only the writer's earlier stores, and the reader's later ones, are in order."""
        store, load = "std 9,0x2008(0) @ 0x2008", "ld 3,0x2008(0) @ 0x2008"
        idle, tenth = lap("addi 20,20,2", KERNEL + 0x200, "kernel"), ROUNDS // 10

        def core(code, tenths, start="nop", end="nop"):
            return joined((idle, tenths * tenth), (lap(code, KERNEL + 0x100, "kernel"), 1),
                          (idle, (10 - tenths) * tenth), start=start, end=f"{end}; nop",
                          mode="kernel")

        for writer, reader, rivals in (({"start": store}, {"end": store}, []),
                                       ({}, {"start": store}, ["n0.p0.c1:0"]),
                                       ({"end": store}, {}, [f"n0.p0.c0:{160 * tenth + 20}"])):
            self.record(of_cores(core(store, 5, **writer), core(load, 6, **reader)),
                        f"n0.p0.c1:0:{96 * tenth + 5}")
            self.assertEqual([step for step, _, _ in self.way("r3")], ["load", "store", "before"])
            self.assertEqual(re.findall(r"come from the store at (\S+)", self.messages), rivals)
