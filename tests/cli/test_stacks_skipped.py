# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks of a recording that lacks code next to an interrupt, as one made with probes does."""
import itertools

from lib import recording
from lib.flow import A, B, FAULT, G, KERNEL, FlowTest, Run
from lib.reader import parse


def begin():
    return Run(KERNEL, "kernel").switch(1, cause="start")


class Skipped(FlowTest):
    def cut(self, run, *kept):
        """The fault's handler stands for a probe, since it is never kept."""
        selection = [word for name in (*kept, "timer") for word in ("--sym", name)]
        return self.htmtap("record", *self.source(run, True), *selection, "-o", "-").stdout

    def test_interrupts_next_to_a_probe_change_no_other_stack(self):
        steps = [lambda run: run.nops(), lambda run: run.call(A), lambda run: run.call(A),
                 lambda run: run.nops(), lambda run: run.ret(), lambda run: run.ret()]
        for at, before, behind in itertools.product(range(len(steps)), range(3), range(3)):
            run = begin()
            for index, step in enumerate(steps):
                step(run)
                if index == at:
                    for vector in [()] * before + [(FAULT,)] + [()] * behind:
                        run.interrupt(*vector).nops().sysret()
            with self.subTest(at=at, before=before, behind=behind):
                stacks = self.folded(self.cut(run.nops(), "k", "a"))
                handler = [stacks.pop(s) for s in list(stacks) if s.endswith("[interrupt];timer")]
                self.assertEqual(stacks, {"k": 3, "k;a": 2, "k;a;a": 2})
                self.assertEqual(sum(handler), 2 * (before + behind))

    def test_an_interrupt_in_a_missing_callee(self):
        run = begin().call(A).call(B).nops().interrupt().sysret().nops().ret().ret().nops()
        self.assertEqual(self.folded(self.cut(run, "k", "a")),
                         {"k": 2, "k;a": 2, "k;a;[interrupt];timer": 1})

    def test_missing_code_that_may_have_left_the_stack_gives_no_caller(self):
        jumped = begin().call(A).jump(B).nops().interrupt().sysret()
        returned = begin().call(A).nops().ret().nops().interrupt().sysret()
        self.assertEqual(self.folded(self.cut(jumped, "k", "a")), {"k": 1, "k;a": 1, "timer": 1})
        self.assertEqual(self.folded(self.cut(returned, "a")), {"a": 2, "timer": 1})

    def test_user_code_that_goes_on_elsewhere_makes_no_detour(self):
        run = Run().switch(1, cause="start").nops().go(0x980, "hypervisor").nops()
        run.go(G, "user").interrupt().sysret().nops(2)
        cut = self.htmtap("record", *self.source(run), "--mode", "user,kernel", "-o", "-").stdout
        self.assertEqual(self.folded(cut), {"main": 1, "main;[interrupt];timer": 1, "g": 2})

    def test_a_call_is_whole_with_an_interrupt_before_its_return_probe(self):
        run = begin().call(A).interrupt(FAULT).nops().switch(1, cause="call").sysret()
        run.nops(2).ret().interrupt().sysret()
        run.interrupt(FAULT).nops().switch(1, cause="return").sysret().nops()
        done = self.htmtap("report", *self.source(self.cut(run, "a")), "--calls", "--json")
        row, = (row for row in parse(done.stdout, "row") if row.get("sym") == "a")
        self.assertEqual((row["calls"], row.get("partial")), (1, None))

    def test_a_call_does_not_count_if_the_dump_begins_between_its_entry_and_its_probe(self):
        for offset, left_out, calls in (0, 1, 1), (4, 1, 0), (8, 1, 0), (8, 0, 1):
            run = Run(A + offset, "kernel").switch(1, cause="start").nops()
            run.switch(1, cause="call").nops(2).switch(1, cause="return").nops()
            made = recording.chunk(recording.context(),
                                   recording.switched_window(run, left_out=left_out),
                                   recording.item(recording.FINISH))
            done = self.htmtap("report", *self.source(made, True), "--calls", "--json")
            row, = parse(done.stdout, "row")
            with self.subTest(offset=offset, left_out=left_out):
                self.assertEqual((row["sym"], row["calls"]), ("a", calls))
