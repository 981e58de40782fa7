# SPDX-License-Identifier: GPL-2.0-or-later
"""report --locks, and what a failed stcx. means to --sharing."""
from lib import recording
from lib.reader import ReaderTest, parse
from lib.staged import LP, MAP, PHYS
from lib.trace import BLR, LWZ, NOP, STW, Trace, branch, dropped

LWARX, STWCX, STWAT = 0x7d205028, 0x7d00512d, 0x7d0a058c  # r9 and r8, at r10
CLEAR = 0x7c0008a8  # ldarx r0,0,r1
CMPWI, CMPWI_CR7, ISYNC, BNELR = 0x2c090000, 0x2f890000, 0x4c00012c, 0x4c820020
BASE = 0xc000000000000000
WORD = BASE + 0x20000, PHYS + 0x20000
KALLSYMS = "".join(f"{BASE + offset:x} {kind} {name}\n" for offset, kind, name in [
    (0x800, "T", "_stext"), (0x1000, "T", "take"), (0x2000, "T", "one"), (0x3000, "T", "two"),
    (0x4000, "T", "_etext"), (0x20000, "D", "lock"), (0x20008, "D", "next"),
    (0x20200, "B", "_end")])


def bne(displacement):
    return 0x40820000 | displacement & 0xfffc


def beq(displacement):
    return bne(displacement) | 1 << 24


def top(made=None):
    return (made or Trace()).at(BASE + 0x1000, PHYS + 0x1000, "kernel")


def update(made, failures, *between):
    """An atomic update that fails so often, and then stores."""
    for _ in range(failures + 1):
        top(made).insn(LWARX, WORD).insn(STWCX, WORD)
        for word in between:
            made.insn(word)
        made.insn(bne(-8 - 4 * len(between)))
    return made


class Locks(ReaderTest):
    def report(self, made, *options, status=0):
        return self.htmtap("report", "-i", self.write("in", made.bytes()), "--locks", "--map",
                           self.write("map", MAP), "--kallsyms", self.write("kallsyms", KALLSYMS),
                           "--symbols-lp", str(LP), *options, status=status).stdout

    def counts(self, made, *options, status=0):
        row, = parse(self.report(made, "--json", *options, status=status), "row")
        return row["attempts"], row["failed"], row["spins"], row["unknown"]

    def test_outcome_goes_by_the_branch(self):
        self.assertEqual(self.counts(update(Trace(), 2).insn(NOP)), (3, 2, 0, 0))
        self.assertEqual(self.counts(update(Trace(), 1, ISYNC, CMPWI_CR7).insn(NOP)), (2, 1, 0, 0))
        stored = top().insn(STWCX, WORD).insn(beq(0x20)).at(BASE + 0x1024).insn(NOP)
        self.assertEqual(self.counts(stored), (1, 0, 0, 0))
        failed = top().insn(STWCX, WORD).insn(BNELR).at(BASE + 0x2000).insn(NOP)
        self.assertEqual(self.counts(failed), (1, 1, 0, 0))

    def test_outcome_that_the_trace_hides(self):
        self.assertEqual(self.counts(update(Trace(), 1, CMPWI).insn(NOP)), (2, 0, 0, 2))
        self.assertEqual(self.counts(update(Trace(), 0)), (1, 0, 0, 1))
        made = top().insn(STWCX, WORD).raw(dropped(1)).forget().insn(bne(-4))
        self.assertEqual(self.counts(top(made).insn(NOP), status=3), (1, 0, 0, 1))
        made = top().insn(STWCX, WORD).at(BASE + 0x900).insn(bne(0x700))
        self.assertEqual(self.counts(top(made).insn(NOP)), (1, 0, 0, 1))

    def test_spins_without_a_store(self):
        made = Trace()
        for _ in range(4):
            top(made).insn(LWARX, WORD).insn(CMPWI).insn(bne(-8))
        self.assertEqual(self.counts(made.insn(STWCX, WORD).insn(bne(-16)).insn(NOP)), (1, 0, 3, 0))

    def test_spins_of_an_exchange(self):
        spinning, counting = Trace(), Trace()
        for _ in range(4):
            update(spinning, 0).insn(ISYNC).insn(CMPWI).insn(bne(-20))
            update(counting, 0).insn(0x2c1f0000).insn(bne(-16))
        self.assertEqual(self.counts(spinning.insn(NOP)), (4, 0, 3, 0))
        self.assertEqual(self.counts(counting.insn(NOP)), (4, 0, 0, 0))

    def test_other_atomics_are_no_locks(self):
        made = top().insn(CLEAR, WORD).insn(CLEAR, WORD).insn(STWAT, WORD).insn(STW, WORD)
        self.assertIn(b"0 lines under", self.report(made))

    def test_batches_threads_and_filters_change_nothing(self):
        made = Trace()
        for index in range(9000):
            update(made, index % 3, *[NOP] * (index % 5)).insn(NOP)
        for options in ("--threads", "1"), ("--threads", "3"), ("--op", "store"):
            self.assertEqual(self.counts(made, *options), (18000, 9000, 0, 0))

    def test_variable_and_callers(self):
        made = Trace()
        for caller, failures in (0x2000, 0), (0x3000, 2):
            made.at(BASE + caller, PHYS + caller, "kernel").insn(branch(0x1000 - caller, link=True))
            update(made, failures).insn(BLR).at(BASE + caller + 4).insn(NOP)
        row, = parse(self.report(made, "--json"), "row")
        self.assertEqual((row["line"], row["addr_lp"], row["addr_sym"]), ("0x20000", LP, "lock"))
        self.assertEqual([(user["sym"], user["caller"], user["attempts"], user["failed"])
                          for user in row["callers"]],
                         [("take", "two", 3, 2), ("take", "one", 1, 0)])
        self.assertRegex(self.report(made).decode(), r"\n +3 +2 +0 +take +two +lock\n")

    def test_failed_stcx_is_no_write_to_sharing(self):
        writer = Trace()
        for _ in range(3000):
            update(writer, 2).insn(NOP)
        cores = [recording.switched_window(made, source=source) for made, source in [
            (writer, "n0.p0.c0"), (top().insn(LWZ, (WORD[0] + 8, WORD[1] + 8)), "n0.p0.c1")]]
        self.write("in", recording.chunk(recording.context(), *cores,
                                         recording.item(recording.FINISH)))
        row, _ = self.json("report", "-i", "in", "--sharing")
        self.assertEqual((row["writes"], row["count"]), (3000, 18001))
        self.assertRegex(self.htmtap("report", "-i", "in", "--sharing").stdout.decode(),
                         r"\n1 +false sharing ")

    def test_the_threads_of_htmtap_are_left_out(self):
        for comm, own in (("htmtap", True), ("htmtap:windows", True), ("htm-unpin", True),
                          ("htmtapper", False)):
            made = update(Trace().switch(1, comm="app"), 1).insn(NOP)
            self.write("in", recording.of_trace(update(made.switch(2, comm=comm), 2).insn(NOP)))
            done = self.htmtap("report", "-i", "in", "--locks", "--json")
            row, = parse(done.stdout, "row")
            self.assertEqual((row["attempts"], row["failed"]), (2, 1) if own else (5, 3))
            self.assertEqual(b"10 records of htmtap's own threads" in done.stderr, own)

    def test_excludes_other_questions(self):
        for other in ["--cache"], ["--sharing"], ["--sort", "sym"]:
            done = self.htmtap("report", "-i", "in", "--locks", *other, status=2)
            self.assertIn(b"exclude each other", done.stderr)
