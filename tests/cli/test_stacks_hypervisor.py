# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks of a partition that shares its core with the hypervisor, and with other partitions."""
import itertools

from lib.flow import A, B, F, G, H, KERNEL, READ, SIGNAL, TIMER, FlowTest, Run
from lib.reader import parse
from lib.recording import flat_map, of_trace, origin
from lib.trace import BCTR, BLR, NOP, RFID, SC, dropped

HCALL, HRFID = SC | 0x20, 0x4c000224
HCALL_VECTOR, HYPERVISOR_TIMER = 0xc00, 0x980
OWN, OTHER, UNOWNED = 0x100000, 0x900000, 0x2000000
MAP = flat_map([(OWN, 0, 3, 0x100000), (OTHER, 0, 4, 0x100000)])


def hypervisor(run, vector=HYPERVISOR_TIMER):
    """Its return matches no call, as when it changes stacks."""
    run.at(vector, UNOWNED, "hypervisor").insn(NOP).insn(BLR).at(0x8000).insn(HRFID)


def other_partition(run):
    run.at(B, OTHER, "kernel").insn(NOP).insn(RFID).at(H, OTHER, "user").insn(NOP)


def hypervisor_interrupt(run):
    ip, mode = run.ip, run.mode
    hypervisor(run)
    return run.go(ip, mode)


def lose_the_core(run):
    ip, mode = run.ip, run.mode
    hypervisor(run)
    other_partition(run)
    hypervisor(run)
    return run.go(ip, mode)


def cede(run):
    """H_CEDE, which returns into the decrementer's vector"""
    run.insn(HCALL).links.append((run.ip, "kernel"))
    hypervisor(run, HCALL_VECTOR)
    return run.go(TIMER, "kernel").nops(2).sysret()


def recorded(run):
    return of_trace(run, origin(3), MAP)


class Hypervisor(FlowTest):
    def own(self, trace, *args, status=0):
        return self.folded(trace, "--lp", "3", "--mode", "user,kernel", *args, named=True,
                           status=status)

    def cut(self, run, *args):
        return self.htmtap("record", *self.source(recorded(run), True), *args, "-o", "-").stdout

    def test_a_call_that_returns_into_a_vector_keeps_the_stack(self):
        run = cede(Run().call(F).syscall().call(READ).call(A)).nops(3).ret().ret().sysret().nops()
        stacks = self.folded(recorded(run), named=True)
        under = "main;f;[syscall];vector;sys_read;a"
        self.assertEqual((stacks[under], stacks[under + ";[interrupt];timer"], stacks["main;f"]),
                         (5, 3, 2))
        self.assertEqual(sum(count for stack, count in stacks.items()
                             if stack.startswith(under + ";[syscall];")), 3)
        source = self.source(recorded(run), True)
        self.assertEqual(self.json("tail", *source, "--inside", "sys_read")[-1]["delivered"], 13)
        rows = parse(self.htmtap("report", *source, "--syscalls", "--json").stdout, "row")
        self.assertEqual({row["sym"]: (row["calls"], row["self"], row.get("partial"))
                          for row in rows},
                         {"sys_read": (1, 9, None), "[hypervisor call]": (1, 3, None),
                          "[decrementer]": (1, 3, None)})

    def test_a_recording_without_the_hypervisor_at_either_end_of_a_system_call(self):
        run = hypervisor_interrupt(Run().switch(1, cause="start").call(F).syscall())
        run = hypervisor_interrupt(run.call(READ).ret().sysret()).nops().ret().nops()
        self.assertEqual(self.folded(self.cut(run, "--mode", "user,kernel"), named=True),
                         {"main": 2, "main;f": 3, "main;f;[syscall];vector": 2,
                          "main;f;[syscall];vector;sys_read": 1})

    def test_a_recording_without_the_hypervisor_keeps_it_too(self):
        run = cede(Run(KERNEL, "kernel").switch(1, cause="start").call(A)).ret().nops()
        self.assertEqual(self.own(self.cut(run, "--mode", "kernel")),
                         {"k": 2, "k;a": 2, "k;a;[interrupt];timer": 3})

    def test_the_hypervisor_anywhere_changes_no_other_stack(self):
        def to_handler(run):
            run.run(RFID, G, "user")

        steps = [lambda run: run.nops(), lambda run: run.call(F), Run.syscall,
                 lambda run: run.call(A), lambda run: run.run(RFID, A + 0x40),
                 lambda run: run.run(BCTR, B), Run.interrupt, Run.sysret, Run.ret, Run.sysret,
                 Run.interrupt, lambda run: run.call(SIGNAL), Run.ret, to_handler,
                 lambda run: run.call(H), Run.ret]

        def trace(at=None, disturb=None):
            run = Run().switch(1, cause="start")
            for index, step in enumerate(steps):
                step(run)
                if index == at:
                    disturb(run)
            return run.nops()

        alone = self.own(recorded(trace()))
        self.assertEqual(alone["main;f;[signal];g;h"], 1)
        for at, disturb in itertools.product(range(len(steps)), (
                hypervisor_interrupt, lose_the_core)):
            with self.subTest(at=at, disturb=disturb.__name__):
                self.assertEqual(self.own(recorded(trace(at, disturb))), alone)
                self.assertEqual(self.own(self.cut(trace(at, disturb), "--lp", "3")), alone)

    def test_an_interrupt_before_a_new_threads_first_instruction(self):
        run = Run(KERNEL, "kernel").switch(1, cause="start").call(A).nops().switch(2)
        hypervisor_interrupt(run).nops(2)
        self.assertEqual(self.own(recorded(run)), {"k": 1, "k;a": 1, "a": 2})
        rows = self.json("report", *self.source(recorded(run), True), "--syscalls")
        self.assertEqual([(row["sym"], row["calls"]) for row in rows if row["type"] == "row"],
                         [("[hypervisor decrementer]", 1)])

    def test_a_gap_while_another_partition_has_the_core(self):
        run = Run(KERNEL, "kernel").switch(1, cause="start").call(A).nops()
        hypervisor(run)
        other_partition(run)
        run.raw(dropped(3)).forget().go(B, "kernel").nops().switch(1, cause="tick").nops(2)
        run.switch(2).nops().switch(1).nops()
        self.assertEqual(self.own(recorded(run), status=3), {"k": 1, "k;a": 1, "b": 5})

    def test_a_switch_after_another_partitions_last_record(self):
        run = Run().switch(1, cause="start").call(F).syscall()
        lose_the_core(run).schedule(2, True).run(RFID, G, "user").call(H).syscall()
        lose_the_core(run).schedule(1, True).sysret().ret().nops()
        self.assertEqual(self.own(self.cut(run, "--mode", "user")),
                         {"main": 2, "main;f": 2, "g": 1, "g;h": 1})

    def test_another_partition_without_the_hypervisors_records(self):
        run = Run().switch(1, cause="start").call(F).nops()
        other_partition(run)
        run.go(F + 4, "user").ret().nops()
        self.assertEqual(self.own(recorded(run)), {"main": 2, "main;f": 2})
