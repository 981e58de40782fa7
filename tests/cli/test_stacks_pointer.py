# SPDX-License-Identifier: GPL-2.0-or-later
"""Exceptions and switches that only the value of r1 explains. No function here has a symbol."""
from lib.flow import F, FAULT, G, H, MAIN, FlowTest, Run
from lib.reader import parse
from lib.trace import BCTR, BLR

UNWINDER, JUMP, TASK, OTHER = range(0x10004000, 0x10008000, 0x1000)
NAMES = {UNWINDER: "unwinder", JUMP: "jump", TASK: "task", OTHER: "other"}
STACK, SECOND_STACK, THIRD_STACK = 0x7fff0000, 0x7f000000, 0x7e000000
FRAME = 48
PAD = 0x200

STDU = 0xf8210001 | -FRAME & 0xfffc  # stdu r1,-48(r1)
STDUX = 0x7c21516a  # stdux r1,r1,r10
LD = 0xe8010010  # ld r0,16(r1)
ADDI = 0x38210000 | FRAME  # addi r1,r1,48
ADD = 0x7c215214  # add r1,r1,r10
TO_R6 = 0x7c260b78  # mr r6,r1
FROM_R4 = 0x7c812378  # mr r1,r4


class Framed(Run):
    def __init__(self):
        super().__init__()
        self.sp = STACK
        self.contexts = {}

    def access(self, word, address):
        return self.insn(word, (address, 0x80000 | address & 0xffff))

    def push(self):
        self.sp -= FRAME
        return self.access(STDU, self.sp)

    def show(self):
        return self.access(LD, self.sp + 16)

    def pop(self):
        self.sp += FRAME
        return self.insn(ADDI)

    def enter(self, function):
        return self.call(function).push()

    def leave(self):
        return self.pop().show().ret()

    def throw(self, depth, pad):
        """As libgcc does. Control goes on at `pad`, with the r1 of the frame that is so deep."""
        self.enter(UNWINDER).show().pop().insn(ADD)
        self.sp = STACK - FRAME * (depth + 1)
        del self.links[max(depth, 0):]
        return self.run(BLR, pad)

    def jump_context(self, stack, start=None, word=BCTR):
        """As Boost.Context does: seven instructions, and r1 is in no slot."""
        self.enter(JUMP).insn(TO_R6).insn(FROM_R4)
        self.contexts[self.sp + 0xffff & ~0xffff] = self.sp, self.links
        self.sp, self.links = self.contexts.get(stack, (stack - FRAME, []))
        self.show().pop()
        return self.run(word, start) if start else self.ret(word)


class PointerTest(FlowTest):
    def stacks(self, run, *args):
        stacks = self.folded(run, "--mode", "user", *args)
        for address, name in NAMES.items():
            stacks = {stack.replace(hex(address), name): count for stack, count in stacks.items()}
        return stacks

    def calls(self, run):
        done = self.htmtap("report", *self.source(run), "--calls", "--json", "--mode", "user")
        return {int(row["ip"], 16): (row["calls"], row.get("partial"), row["total"])
                for row in parse(done.stdout, "row") if "ip" in row}


class Exceptions(PointerTest):
    @staticmethod
    def thrown(depth, interrupt_seq=None):
        """All three calls of f could have the landing pad."""
        run = Framed().interrupted_at(interrupt_seq).push()
        return run.enter(F).enter(F).enter(F).throw(depth, F + PAD)

    def test_it_lands_in_the_frame_that_has_its_r1(self):
        """g is a leaf, so r1 shows only after it has returned."""
        for depth, stack in (1, "main;f;g"), (2, "main;f;f;g"), (3, "main;f;f;f;g"):
            run = self.thrown(depth).call(G).nops(8).ret().show()
            self.assertEqual(self.stacks(run)[stack], 9)

    def test_the_calls_that_it_leaves_are_whole(self):
        run = self.thrown(1).nops().leave().nops()
        self.assertEqual(self.calls(run), {MAIN: (0, 1, 18), F: (3, None, 15),
                                           UNWINDER: (1, None, 5)})

    def test_an_interrupt_anywhere_changes_nothing(self):
        for at in range(1, 20):
            with self.subTest(at=at):
                run = self.thrown(2, at).call(G).nops(2).ret().enter(H).leave()
                self.assertEqual(self.stacks(run)["main;f;f;g"], 3)

    def test_a_long_page_fault_at_the_landing_pad(self):
        """It spans batches and the workers' pieces."""
        run = self.thrown(1).interrupt(FAULT).nops(70000).sysret().call(G).ret().show()
        for threads in "1", "3":
            self.assertEqual(self.stacks(run, "--threads", threads)["main;f;g"], 1)

    def test_it_may_leave_all_frames_that_the_trace_has(self):
        run = Framed().push().enter(F).throw(-2, G).enter(H).leave()
        self.assertEqual((self.calls(run)[F], self.stacks(run)["g;h"]), ((1, None, 7), 4))

    def test_if_r1_never_shows_a_new_stack_begins(self):
        self.assertEqual(self.stacks(self.thrown(1).nops(3))[hex(F + PAD)], 3)


class Switches(PointerTest):
    def test_r1_in_a_register(self):
        """All switch in the same place, so only r1 tells them apart."""
        for word in BLR, BCTR:
            run = Framed().push().jump_context(SECOND_STACK, TASK, word).push()
            run.enter(F).nops(10).enter(H).jump_context(THIRD_STACK, OTHER, word).push()
            run.enter(G).nops(100).enter(H).jump_context(SECOND_STACK, word=word)
            run.leave().leave().go(TASK + 0x40).enter(H).jump_context(THIRD_STACK, word=word)
            run.leave().leave().jump_context(STACK, word=word).nops()
            calls = self.calls(run)
            self.assertEqual((calls[F], calls[G], calls[MAIN]),
                             ((1, None, 26), (1, None, 116), (0, 1, 9)))
            self.assertEqual(self.stacks(run)["other;g"], 105)

    def test_a_function_on_top_of_the_context(self):
        run = Framed().push().enter(F).jump_context(SECOND_STACK, TASK).push()
        run.jump_context(STACK, G).nops(4).ret().leave().nops()
        self.assertEqual((self.stacks(run)["main;f;jump;g"], self.calls(run)[F]),
                         (5, (1, None, 16)))

    def test_an_array_of_variable_length_before_a_jump_table(self):
        run = Framed().push().enter(F).access(STDUX, STACK - 0x1000).call(G).ret()
        run.insn(FROM_R4).run(BCTR, F + PAD).show().enter(H).leave().leave().nops()
        self.assertEqual(set(self.stacks(run)), {"main", "main;f", "main;f;g", "main;f;h"})

    def test_a_call_on_another_stack(self):
        run = Framed().push().enter(F).insn(TO_R6).insn(FROM_R4)
        sp, run.sp = run.sp, SECOND_STACK
        run.enter(G).leave().insn(FROM_R4).sp = sp
        self.assertEqual(self.stacks(run.leave().nops()), {"main": 3, "main;f": 8, "main;f;g": 4})
