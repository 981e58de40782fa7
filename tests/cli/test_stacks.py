# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks, as export --format folded shows them."""
from lib.flow import (A, B, C, END, EXEC, F, FAULT, FORK, G, H, KERNEL, MAIN, SIGNAL, FlowTest,
                      Run)
from lib.recording import flat_map, of_trace
from lib.trace import BLR, RFID, SC, START, dropped


class Stacks(FlowTest):
    def test_calls_and_returns(self):
        run = Run().call(F).nops(2).call(G).ret().ret().call(G).nops(3).ret().nops()
        self.assertEqual(self.folded(run), {"main": 3, "main;f": 4, "main;f;g": 1, "main;g": 4})

    def test_a_tail_call_returns_to_the_first_caller(self):
        run = Run().call(F).jump(G).nops().ret().nops(5)
        self.assertEqual(self.folded(run), {"main": 6, "main;f": 3})

    def test_reading_the_pc_is_no_call(self):
        self.assertEqual(self.folded(Run().insn(0x429f0005).nops(2)), {"main": 3})

    def test_a_return_may_skip_frames(self):
        run = Run().call(F).call(G).call(H).insn(BLR).go(MAIN + 4).nops(5)
        self.assertEqual(self.folded(run)["main"], 6)

    def test_starting_deep(self):
        run = Run(H).nops().insn(BLR).go(G).call(F).ret().insn(BLR).go(MAIN).nops()
        self.assertEqual(self.folded(run), {"h": 2, "g": 2, "g;f": 1, "main": 1})

    def test_system_call(self):
        run = Run().call(F).syscall().call(KERNEL).ret().sysret().ret().nops()
        self.assertEqual(self.folded(run), {"main": 2, "main;f": 2, "main;f;[syscall];vector": 2,
                                            "main;f;[syscall];vector;k": 1})

    def test_an_interrupt_anywhere_changes_no_other_stack(self):
        steps = [lambda run: run.nops(), lambda run: run.call(F), lambda run: run.call(G),
                 lambda run: run.jump(H), lambda run: run.ret(), lambda run: run.ret()]
        for at in range(len(steps)):
            for repeats in (1, 2):
                run = Run()
                for index, step in enumerate(steps):
                    step(run)
                    for _ in range(repeats * (index == at)):
                        run.interrupt().call(KERNEL).ret().sysret()
                with self.subTest(at=at, repeats=repeats):
                    stacks = self.folded(run.nops())
                    handler = {s: stacks.pop(s) for s in list(stacks) if "[interrupt]" in s}
                    self.assertEqual(stacks, {"main": 3, "main;f": 2, "main;f;g": 2})
                    self.assertEqual(sorted(handler.values()), [repeats, 2 * repeats])

    def test_nested_interrupts(self):
        run = Run().nops().interrupt().call(KERNEL).nops().interrupt().sysret().ret().sysret()
        self.assertEqual(self.folded(run.nops()), {
            "main": 2, "main;[interrupt];timer": 2, "main;[interrupt];timer;k": 2,
            "main;[interrupt];timer;k;[interrupt];timer": 1})

    def test_another_task_inherits_no_stack(self):
        run = Run().call(F).nops().interrupt().insn(RFID).go(G, "user").call(H).nops()
        self.assertEqual(self.folded(run), {"main": 1, "main;f": 1, "main;f;[interrupt];timer": 1,
                                            "g": 1, "g;h": 1})

    def test_filtering_the_kernel_out_keeps_user_stacks(self):
        run = Run().call(F).nops().interrupt().sysret().syscall().sysret()
        run.call(G).ret().interrupt().sysret().ret().nops()
        self.assertEqual(self.folded(run, "--mode", "user"),
                         {"main": 2, "main;f": 4, "main;f;g": 1})

    def test_nothing_crosses_a_gap_damage_or_seam(self):
        for word, status in ((dropped(1), 3), (0x1234567812345678, 3), (START, 0)):
            with self.subTest(hex(word)):
                run = Run().call(F).nops(2).raw(word).forget().go(G).nops(2)
                self.assertEqual(self.folded(run, status=status), {"main": 1, "main;f": 2, "g": 2})

    def test_lines_are_of_bounded_depth(self):
        run = Run()
        for _ in range(2000):
            run.call(F)
        run.interrupt().sysret()
        for _ in range(2000):
            run.ret()
        stacks = self.folded(run.nops())
        self.assertEqual(max(stack.count(";") for stack in stacks), 511)
        self.assertEqual((stacks["main"], sum(stacks.values())), (2, 4002))


class Named(FlowTest):
    def named(self, run):
        return self.folded(run, named=True)

    def test_a_tail_call_stands_on_its_caller(self):
        run = Run(KERNEL, "kernel").call(A).jump(B).call(C).ret().ret().nops()
        self.assertEqual(self.named(run), {"k": 2, "k;a": 1, "k;a;b": 2, r"k;a;b;c\x3bd": 1})

    def test_jumps_in_a_circle_take_no_more_frames(self):
        run = Run(KERNEL, "kernel").call(A)
        for _ in range(100):
            run.jump(B).jump(A)
        run.jump(B + 0x80).jump(A + 0x80).ret().nops()
        self.assertEqual(self.named(run), {"k": 2, "k;a": 2, "k;a;b": 2, "k;a;b;a": 100,
                                           "k;a;b;a;b": 99})

    def test_a_circle_through_stubs(self):
        run = Run(KERNEL, "kernel").call(A)
        for _ in range(100):
            run.jump(END + 0x100).jump(B).jump(END + 0x200).jump(A)
        self.assertEqual(max(stack.count(";") for stack in self.named(run.ret().nops())), 5)

    def test_longjmp_and_exceptions_unwind_to_their_function(self):
        run = Run(KERNEL, "kernel").call(A).call(B).call(C).run(BLR, A + 0x80).nops(3)
        del run.links[1:]
        self.assertEqual(self.named(run.ret().nops()),
                         {"k": 2, "k;a": 5, "k;a;b": 1, r"k;a;b;c\x3bd": 1})

    def test_a_page_fault_between_a_call_and_its_callee(self):
        run = Run().call(F).interrupt(FAULT).call(A).ret().sysret().nops().ret().nops()
        self.assertEqual(self.named(run), {"main": 2, "main;f": 2, "main;[interrupt];fault": 2,
                                           "main;[interrupt];fault;a": 1})

    def test_the_kernel_fixes_up_a_fault_of_its_own(self):
        run = Run(KERNEL, "kernel").call(A).nops().interrupt(FAULT).run(RFID, A + 0x80)
        run.links.pop()
        self.assertEqual(self.named(run.ret().nops()),
                         {"k": 2, "k;a": 2, "k;a;[interrupt];fault": 1})

    def test_a_signal_handler_stands_on_what_it_interrupted(self):
        run = Run().call(F).nops().interrupt().call(SIGNAL).ret().run(RFID, G, "user")
        run.call(H).ret().syscall().links.pop()
        stacks = self.named(run.sysret().nops().ret().nops())
        self.assertEqual({stack: count for stack, count in stacks.items() if "timer" not in stack},
                         {"main": 2, "main;f": 3, "main;f;[signal];g": 2, "main;f;[signal];g;h": 1,
                          "main;f;[signal];g;[syscall];vector": 1})

    def test_exec_begins_a_new_stack(self):
        run = Run().call(F).syscall().call(EXEC).ret().run(RFID, G, "user").nops(2)
        self.assertEqual(self.named(run)["g"], 2)


class Threads(FlowTest):
    @staticmethod
    def two(marked):
        """Two threads that sleep at the same address, in h, under f and under g."""
        run = Run().switch(1, cause="start") if marked else Run()
        run.call(F).call(H).syscall().schedule(2, marked).run(RFID, G, "user")
        run.call(H).syscall().schedule(1, marked).sysret().nops(10)
        run.syscall().schedule(2, marked).sysret().nops(20).ret().nops()
        return run.syscall().schedule(1, marked).sysret().ret().ret().nops()

    def test_each_keeps_its_stack_while_it_blocks(self):
        for marked, named in (True, False), (False, True), (True, True):
            with self.subTest(marked=marked, named=named):
                self.assertEqual(self.folded(self.two(marked), "--mode", "user", named=named),
                                 {"main": 2, "main;f": 2, "main;f;h": 13, "g": 3, "g;h": 22})

    def test_a_selection_changes_no_stack(self):
        self.assertEqual(self.folded(self.two(True), "--mode", "user", "--tid", "1"),
                         {"main": 2, "main;f": 2, "main;f;h": 13})

    def test_a_recording_without_the_kernel(self):
        for marked, rest in (True, {"main": 2, "main;f": 2, "main;f;h": 13}), (False, {}):
            with self.subTest(marked=marked):
                cut = self.htmtap("record", *self.source(self.two(marked)), "--mode", "user",
                                  "-o", "-").stdout
                stacks = self.folded(cut)
                self.assertLessEqual(rest.items(), stacks.items())
                self.assertEqual(stacks["main;f;h"], 13 if marked else 1)

    def test_a_recording_without_the_fault_behind_a_call(self):
        run = Run().switch(1, cause="start").call(F).interrupt(FAULT).sysret().ret().nops()
        cut = self.htmtap("record", *self.source(run), "--mode", "user", "-o", "-").stdout
        self.assertEqual(self.folded(cut), {"main": 2, "main;f": 1})

    def test_a_child_of_fork_returns_through_its_parents_frames(self):
        run = Run().switch(1, cause="start").call(F).syscall()
        run.threads[2] = [*run.links, (KERNEL + 0x900, "kernel")]
        run.call(FORK).ret().schedule(2, True).sysret().nops(3).ret().call(G).nops()
        self.assertEqual(self.folded(run, "--mode", "user", "--pid", "2", named=True),
                         {"main": 1, "main;f": 4, "main;g": 1})

    def test_each_partition_has_its_own(self):
        run = Run(KERNEL, "kernel").call(A).run(SC | 0x20, 0xc00, "hypervisor").insn(RFID)
        run.at(A + 4, 0x900000, "kernel").nops(7).run(SC | 0x20, 0xc00, "hypervisor")
        run.run(RFID, A + 4, "kernel").nops(2).ret().nops()
        ranges = flat_map([(0x100000, 0, 3, 0x100000), (0x900000, 0, 4, 0x100000)])
        self.assertEqual(self.folded(of_trace(run, ranges), "--mode", "kernel"),
                         {"k": 2, "k;a": 4, hex(A + 4): 8})
