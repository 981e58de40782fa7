# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks across longjmp(), coroutines and goroutines, and the fields that show a stack."""
from lib.flow import A, B, C, F, G, H, KERNEL, MAIN, SIGNAL, FlowTest, Run
from lib.reader import parse
from lib.trace import BCTR, BLR, RFID, dropped

SWAP, SETJMP, LONGJMP, TASK, OTHER = range(0x10004000, 0x10009000, 0x1000)
ONE, TWO, THREE, SHARED = range(0x20000, 0x24000, 0x1000)
PUSH = 0x3821ffc0  # addi r1,r1,-64


def load(rt, ra, offset=0):
    return 58 << 26 | rt << 21 | ra << 16 | offset


def store(rs, ra):
    return 62 << 26 | rs << 21 | ra << 16


def move(ra, rs):
    return 31 << 26 | rs << 21 | ra << 16 | rs << 11 | 444 << 1


def xor(ra, rs, rb):
    return 31 << 26 | rs << 21 | ra << 16 | rb << 11 | 316 << 1


class Switching(Run):
    """It keeps the return addresses of each context, by its slot."""

    def __init__(self):
        super().__init__()
        self.saved = {}

    def access(self, word, address):
        return self.insn(word, (address, 0x80000 | address & 0xffff))

    def save(self, slot):
        self.saved[slot] = list(self.links)
        return self.access(store(1, 3), slot)

    def restore(self, slot, start=None, word=BLR):
        self.access(load(1, 4), slot).nops()
        self.links = [(start, "user")] if start else list(self.saved[slot])
        return self.ret(word)

    def swap(self, old, new, start=None, word=BLR):
        """Four instructions in SWAP. A new context begins at `start`."""
        return self.call(SWAP).save(old).restore(new, start, word)

    def setjmp(self, slot):
        """As glibc's, which mangles r1"""
        self.call(SETJMP).insn(move(5, 1)).insn(xor(5, 6, 5))
        self.saved[slot] = list(self.links)
        return self.access(store(5, 3), slot).ret()

    def longjmp(self, slot):
        self.call(LONGJMP).access(load(22, 3), slot).insn(move(1, 22))
        self.access(load(2, 3, 8), slot + 8).links = list(self.saved[slot])
        return self.ret()


class SwitchTest(FlowTest):
    def calls(self, run, *args, status=0):
        done = self.htmtap("report", *self.source(run), "--calls", "--json", *args, status=status)
        return {int(row["ip"], 16): (row["calls"], row.get("partial"), row["total"])
                for row in parse(done.stdout, "row") if "ip" in row}

    def stacks(self, run, *args):
        """Without the switches' own frames"""
        return {stack.replace(hex(TASK), "task").replace(hex(OTHER), "other"): count
                for stack, count in self.folded(run, "--mode", "user", *args).items()
                if not any(hex(at) in stack for at in (SWAP, SETJMP, LONGJMP))}


class Longjmp(SwitchTest):
    def test_it_lands_in_the_call_that_called_setjmp(self):
        """All three calls of f have called it from the same place."""
        for slot, stack in (ONE, "main;f;g"), (TWO, "main;f;f;g"), (THREE, "main;f;f;f;g"):
            run = Switching().call(F).setjmp(ONE).call(F).setjmp(TWO).call(F).setjmp(THREE)
            run.call(H).longjmp(slot).call(G).nops(9)
            self.assertEqual(self.stacks(run)[stack], 9)

    def test_an_interrupt_anywhere_changes_nothing(self):
        for at in range(1, 15):
            with self.subTest(at=at):
                run = Switching().interrupted_at(at).call(F).setjmp(ONE)
                run.call(F).call(H).longjmp(ONE)
                self.assertEqual(self.stacks(run.call(G).nops(9))["main;f;g"], 9)

    def test_an_array_of_variable_length_is_no_switch(self):
        for base in 3, 31:
            run = Switching().call(F).access(store(1, base), ONE).call(G).ret()
            run.access(load(1, base), ONE).call(H).ret().ret().nops()
            self.assertEqual(self.stacks(run), {"main": 2, "main;f": 5, "main;f;g": 1,
                                                "main;f;h": 1})


class Coroutines(SwitchTest):
    def test_each_has_its_own_stack(self):
        """They switch in the same place, so only the slot tells them apart."""
        for word in BLR, BCTR:
            run = Switching().nops().swap(ONE, TWO, TASK, word)
            run.call(F).nops(10).call(H).swap(TWO, THREE, OTHER, word)
            run.call(G).nops(100).call(H).swap(THREE, TWO, word=word)
            run.ret().nops(10).ret().go(TASK + 8).call(H).swap(TWO, THREE, word=word)
            run.ret().nops(100).ret().swap(THREE, ONE, word=word).nops()
            calls = self.calls(run)
            self.assertEqual((calls[F], calls[G], calls[MAIN]),
                             ((1, None, 28), (1, None, 208), (0, 1, 7)))
            self.assertEqual(self.stacks(run)["other;g"], 202)

    def test_a_goroutine_goes_on_in_another_thread(self):
        """As in Go, the switch calls the scheduler, and also saves r1 in a slot of its thread."""
        def park(run, slot):
            run.call(SWAP).save(slot).save(SHARED).access(load(1, 30), THREE).call(OTHER).nops(50)
            return run

        run = Switching().switch(1, cause="start").call(F).nops(3)
        park(run, ONE).call(H).save(TWO).restore(THREE, TASK, BCTR).call(G)
        park(run, TWO).syscall().nops().switch(1, 2).nops().run(RFID, H, "user")
        run.restore(ONE, word=BCTR).nops(3).ret().nops()
        self.assertEqual(self.calls(run, "--mode", "user")[F], (1, None, 12))

    def test_a_stack_moves_while_its_thread_is_on_another(self):
        """As when a goroutine helps the collector, which shrinks that goroutine's own stack"""
        def use(run, sp):
            return run.access(load(31, 1), sp)

        for by_callee in False, True:
            for moved in 0x50000, 0x60000, 0x70000:
                with self.subTest(by_callee=by_callee, moved=moved):
                    run = use(Switching(), 0x60040).call(F).insn(PUSH).call(SWAP)
                    if by_callee:
                        run.call(SETJMP).save(ONE).ret()
                    else:
                        run.save(ONE)
                    use(run.insn(move(1, 5)), 0x40000).call(G).ret()
                    use(run.access(load(1, 4), ONE), moved).ret()
                    # An unwinder finds main() by the place to which that has moved.
                    use(run.nops(5).call(LONGJMP).insn(move(1, 5)), moved + 0x40)
                    run.links.pop()
                    self.assertEqual(self.stacks(run.ret().nops(3)), {"main": 5, "main;f": 8})

    def test_a_signal_in_the_middle_of_a_switch(self):
        run = Switching().switch(1, cause="start").call(F).swap(ONE, TWO, TASK).nops(50)
        run.call(SWAP).save(TWO).access(load(1, 4), ONE).interrupt().call(SIGNAL).ret()
        run.run(RFID, G, "user").call(H).ret().syscall().links.pop()
        run.sysret().links = run.saved[ONE]
        run.nops().ret().nops().ret().nops()
        self.assertEqual({stack: count for stack, count
                          in self.folded(run, "--mode", "user", named=True).items()
                          if stack.startswith("main") and hex(SWAP) not in stack},
                         {"main": 2, "main;f": 3})

    def test_a_gap_cuts_those_that_wait(self):
        run = Switching().call(F).swap(ONE, TWO, TASK).nops().raw(dropped(1)).forget()
        run.go(TASK + 0x40).swap(TWO, ONE).nops().ret().nops()
        self.assertEqual(self.calls(run, status=3)[F], (1, 1, 5))


class Fields(FlowTest):
    trace = Run(KERNEL, "kernel").call(A).call(C).nops(2).ret().ret().call(B).call(C).ret().ret()

    def test_records(self):
        done = self.htmtap("tail", *self.source(self.trace, True), "--json", "-F",
                           "caller,depth,stack", "-n", "3")
        self.assertEqual([(record.get("caller"), record["depth"], record["stack"])
                          for record in parse(done.stdout, "insn")],
                         [(None, 1, "k"), ("k", 2, "k;a"), ("a", 3, r"k;a;c\x3bd")])

    def test_they_appear_only_if_named(self):
        record = parse(self.htmtap("tail", *self.source(self.trace), "--json").stdout, "insn")[1]
        self.assertFalse({"caller", "depth", "stack"} & set(record))

    def test_sort(self):
        done = self.htmtap("report", *self.source(self.trace, True), "--json", "--sort", "caller")
        self.assertEqual({row.get("caller"): row["count"] for row in parse(done.stdout, "row")},
                         {None: 2, "k": 4, "a": 3, "b": 1})

    def test_a_deep_stack_shows_its_innermost_frames(self):
        run = Run(KERNEL, "kernel")
        for _ in range(600):
            run.call(A)
        done = self.htmtap("tail", *self.source(run.nops(), True), "--last", "1", "-F",
                           "depth,stack")
        self.assertEqual(done.stdout.split(), [b"601", b"..." + b";a" * 512])

    def test_too_many_columns(self):
        names = self.htmtap("tail", "-i", "trace", "-F", "none", status=2).stderr.decode()
        keys = ",".join(names.partition("there are:")[2].splitlines()[0].split())
        done = self.htmtap("report", "-i", "trace", "--sort", keys, status=2)
        self.assertIn(b"more than 64 columns", done.stderr)
