# SPDX-License-Identifier: GPL-2.0-or-later
"""The values of loads and stores: what gives them away, and what makes them unknown."""
from lib import objdump, true_values
from lib.assembled import Assembled
from lib.flow import A, B, F, KERNEL, MAIN, TIMER, FlowTest
from lib.recording import flat_map, of_trace
from lib.staged import compile_to
from lib.trace import SC, dropped

STORE_5 = "li 9,5; std 9,0(3) @ 0x2000"
LOAD = "ld 4,0(3) @ 0x2000"
SURE, ASSUMED, UNKNOWN = ("0x5", None), ("0x5", True), (None, None)


def alone():
    """A process that has just been loaded, and so has one thread."""
    trace = Assembled()
    trace.switch(10).code("nop").switch(10, cause="exec")
    return trace


class Values(FlowTest):
    def values(self, trace, *options, status=0):
        """Of each access: (value, assumed)."""
        return [(record.get("value"), record.get("assumed"))
                for record in self.json("tail", *self.source(trace), "-F", "type,op,value,assumed",
                                        *options, status=status)
                if record.get("op") in ("load", "store")]

    def last(self, trace, *options, status=0):
        return self.values(trace, *options, status=status)[-1]

    def test_a_later_address_gives_a_value_away(self):
        trace = Assembled().code("ld 9,0(3) @ 0x2000; addi 9,9,8; std 9,8(3) @ 0x2008;"
                                 "lwz 4,16(9) @ 0x5018")
        self.assertEqual(self.values(trace), [("0x5000", None), ("0x5008", None), UNKNOWN])

    def test_a_branch_gives_a_value_away(self):
        for load, value in ("lwz", "0xfffffffe"), ("lwa", "0xfffffffe"), ("ld", None):
            trace = Assembled().code(f"{load} 9,0(3) @ 0x2000; cmpwi 9,-2; bne .+64; nop")
            self.assertEqual(self.last(trace), (value, None), load)

    def test_memory_goes_by_physical_address(self):
        trace = Assembled().code(f"{STORE_5}; ld 4,0(5) @ 0x7000:0x2000; ld 4,0(3) @ 0x2000:0x9000")
        self.assertEqual(self.values(trace), [SURE, ASSUMED, UNKNOWN])

    def test_an_access_across_two_pages(self):
        trace = Assembled().code("lis 9,0x1234; std 9,0(3) @ 0x2ffd 0x3000:0x8000;"
                                 "lbz 4,0(5) @ 0x8000")
        self.assertEqual(self.last(trace), ("0x12", True))

    def test_an_address_overrules_an_assumption(self):
        trace = Assembled().code(f"{STORE_5}; {LOAD}; lbz 5,0(4) @ 0x6000")
        self.assertEqual(self.values(trace)[1], ("0x6000", None))

    def test_a_branch_takes_an_assumption_back(self):
        trace = Assembled().code(f"{STORE_5}; {LOAD}; cmpdi 4,5; beq .+64; nop")
        self.assertEqual(self.last(trace), UNKNOWN)

    def test_memory_is_sure_while_nobody_else_can_write_it(self):
        self.assertEqual(self.last(alone().code(f"{STORE_5}; {LOAD}")), SURE)
        for name, number, expected in ("getpid", 20, SURE), ("clone3", 435, ASSUMED):
            trace = alone().code(f"{STORE_5}; li 0,{number}")
            trace.syscall().sysret()
            self.assertEqual(self.last(trace.code(LOAD)), expected, name)

    def test_a_thread_that_ran_on_another_core(self):
        for switches, expected in (1, ASSUMED), (2, UNKNOWN):
            trace = alone().code(STORE_5)
            trace.interrupt().switch(20).nops().switch(10, switches=switches).sysret()
            self.assertEqual(self.last(trace.code(LOAD)), expected)

    def test_a_gap(self):
        trace = alone().code(STORE_5)
        trace.raw(dropped(1)).forget()
        self.assertEqual(self.values(trace.code(f"std 9,8(3) @ 0x2008; {LOAD}"), status=3),
                         [SURE, UNKNOWN, UNKNOWN])

    def recorded(self, trace, *options):
        self.htmtap("record", *self.source(trace), *options, "-o", "filtered", "-q")
        return (self.folder / "filtered").read_bytes()

    def test_a_filter_of_the_reader_changes_no_value(self):
        self.assertEqual(self.values(alone().code(f"{STORE_5}; {LOAD}"), "--op", "load"), [SURE])

    def test_a_recording_without_the_kernel(self):
        """A system call keeps r31, and may change r9 and any memory. An interrupt changes none."""
        after = "std 31,8(30) @ 0x3008; std 9,16(30) @ 0x3010; ld 4,0(29) @ 0x2000"
        for enter, expected in (("syscall", [SURE, UNKNOWN, UNKNOWN]),
                                ("interrupt", [SURE, SURE, ASSUMED])):
            trace = alone().code(f"li 31,5; {STORE_5}")
            getattr(trace, enter)().nops().sysret()
            self.assertEqual(self.values(self.recorded(trace.code(after), "--mode", "user"))[1:],
                             expected, enter)

    def test_an_interrupt_hides_the_target_of_a_branch(self):
        """Any code may be the target, but for a signal's trampoline, or after a filter by code."""
        def value(first, *options, thread=True):
            trace = alone() if thread else Assembled()
            trace.code("li 9,5").call(F).interrupt().nops().sysret().code(first)
            return self.last(self.recorded(trace.code("std 9,0(31) @ 0x2000"), "--mode", "user",
                                           *options))
        self.assertEqual(value("nop"), ASSUMED)
        self.assertEqual(value("nop", "--pid", "10", "--seq", "0-999"), ASSUMED)
        self.assertEqual(value("bctrl"), UNKNOWN)
        self.assertEqual(value("nop", "--ip", f"{MAIN:#x}-{F + 0x100:#x}"), UNKNOWN)
        self.assertEqual(value("nop", thread=False), UNKNOWN)

    def test_the_hypervisor_hides_the_target_of_a_branch(self):
        for target, expected in (A, ASSUMED), (TIMER, UNKNOWN):
            trace = Assembled(KERNEL, "kernel").switch(10).code("li 9,5; bctr")
            trace.go(0x980, "hypervisor").code("hrfid").go(target, "kernel")
            self.assertEqual(self.last(self.recorded(trace.code("std 9,0(31) @ 0x2000"), "--mode",
                                                     "kernel")), expected)

    def test_a_recording_without_some_stores(self):
        trace = alone().code(f"{STORE_5}; sth 8,0(3) @ 0x2000; {LOAD}")
        self.assertEqual(self.last(self.recorded(trace, "--op", "load,other")), UNKNOWN)

    def test_the_hypervisor(self):
        """Its instructions change no register, but a call of it does."""
        for call, expected in (False, SURE), (True, UNKNOWN):
            trace = Assembled(KERNEL, "kernel").code("li 9,5")
            back = trace.insn(SC | 32).ip if call else trace.ip
            trace.go(0xc00, "hypervisor").code("li 9,6; hrfid").go(back, "kernel")
            self.assertEqual(self.last(trace.code("std 9,0(31) @ 0x2000")), expected)

    def test_a_device_is_no_memory(self):
        trace = Assembled().code(f"{STORE_5}; {LOAD}")
        self.assertEqual(self.last(of_trace(trace, flat_map([(0x100000, 0, 3, 1 << 20)]))), UNKNOWN)

    def test_a_cleared_line_without_an_address(self):
        for between, expected in (False, ("0x0", True)), (True, UNKNOWN):
            trace = Assembled().code(STORE_5)
            if between:
                trace.interrupt().sysret()
            self.assertEqual(self.last(trace.code(f"dcbz 0,3; {LOAD}")), expected)

    def test_values_outlast_the_renumbering_of_unknowns(self):
        trace = Assembled().code("ld 9,0(3) @ 0x2000; std 9,8(3) @ 0x2008")
        trace.jump(MAIN + 0x100).forget()
        trace.words += Assembled(MAIN + 0x100).code("mtcr 4;" * 31 + "b .-124").words * 5000
        trace.code("ld 5,0(3) @ 0x2000; lbz 4,0(5) @ 0x6000; ld 4,8(3) @ 0x2008")
        self.assertEqual(self.last(trace, "--op", "load"), ("0x6000", True))

    def test_arguments_and_result(self):
        """The first argument shows in an address, and the fourth only in a callee."""
        trace = Assembled(KERNEL, "kernel").code("li 4,7; li 6,9; li 7,11").call(A)
        trace.code("li 4,0; ld 9,8(3) @ 0x2008").interrupt().code("std 7,0(1) @ 0x8000").sysret()
        trace.call(B).code("addi 3,6,1").ret().code("mr 9,7").ret().call(A).code("mfxer 3").ret()
        rows = self.json("report", *self.source(trace.nops(), True), "--each", "a")[:-1]
        self.assertEqual([(row.get("args"), row.get("result")) for row in rows],
                         [(["0x2000", None, None, "0x9"], "0xa"), (None, None)])

    def test_a_sort_key(self):
        trace = Assembled().code(f"{STORE_5}; {LOAD}; {LOAD}; ld 4,8(3) @ 0x2008")
        rows = self.json("report", *self.source(trace), "--op", "load", "--sort", "value")
        self.assertEqual([(row.get("value"), row["count"]) for row in rows[:-1]],
                         [("0x5", 2), (None, 1)])


class Qemu(FlowTest):
    def test_every_value_is_that_of_qemu(self):
        program = compile_to(self.folder / "program", "programs/heap_faults.c")
        true_values.trace_in_qemu(self.folder, objdump.LIBRARIES.parent, program, "none")
        counts, wrong = true_values.compare(self.folder / "dump", self.folder / "truth")
        self.assertEqual(wrong[:10], [])
        self.assertGreater(counts["sure"], 10000)
        self.assertGreater(counts["known 8-byte loads"], counts["8-byte loads"] / 2)
        self.htmtap("check", "-i", "dump")
