# SPDX-License-Identifier: GPL-2.0-or-later
"""The gdb server on traces that show each of its rules, and how `htmtap gdb` starts gdb."""
import re

from lib.assembled import Assembled, assemble
from lib.debugger import Remote, converse, functions, packet
from lib.flow import F, G, MAIN, FlowTest
from lib.recorded_program import ProgramTest
from lib.staged import compile_to
from lib.trace import Trace, dropped

PC, LR = 32, 35
STORE_5 = "li 9,5; std 9,0(3) @ 0x2000"
LOAD = "ld 4,0(3) @ 0x2000"
REFUSAL = "E.a trace cannot be changed"


def alone():
    trace = Assembled()
    return trace.switch(10).code("nop").switch(10, cause="exec")


def apart(trace):
    """What follows is another run of instructions."""
    return trace.jump(trace.ip + 0x40).nops().jump(trace.ip + 0x40)


class ServerTest(FlowTest):
    def serve(self, trace, *options, status=0):
        self.remote = remote = Remote(*self.source(trace), *options)
        self.addCleanup(lambda: self.assertEqual(remote.close(), status))
        return remote

    def at(self, seq):
        self.assertNotIn("htmtap:", self.remote.monitor(f"goto {seq}"))
        return self.remote

    def resume(self, text):
        """The stop reply, and the position"""
        reply, self.printed = self.remote.ask(text), self.remote.printed
        return reply, int(self.remote.monitor("at"))


class Protocol(ServerTest):
    def test_malformed_packets_get_an_error(self):
        remote = self.serve(Assembled().code(STORE_5))
        for text in ("m", "m2000", "m2000,", "m2000,8,", "mzz,8", "m10000000000000000,8",
                     "mffffffffffffffff,2", "m2000,8\0", "p", "p1000", "Z2", "Z2,2000,0",
                     "Z2,0,ffffffff", "Hg", "Hgp1.", "Hg77", "T", "vCont;", "vCont;x", "vCont;s:",
                     "vCont;r8,4", "vCont;s:77", "b", "bx", "bs1", "C", "qRcmd,6", "qRcmd,00", "g0",
                     "qXfer:features:read:other.xml:0,9", "qXfer:threads:read::0", "?1",
                     "qRcmd," + "61" * 9000):
            self.assertEqual(remote.ask(text), "E01", text[:40])
        for text in "", "qCRC:0,4", "vFile:open:2f,0,0", "qXfer:siginfo:read::0,8", "Z9,0,1":
            self.assertEqual(remote.ask(text), "", text)
        self.assertEqual(remote.send(b"$g#00"), "-")
        self.assertEqual(remote.send(b"junk\3$m20" + packet(b"qC")), "QC1")
        self.assertEqual(remote.send(b"-"), "QC1")
        self.assertEqual(remote.ask("QStartNoAckMode"), "OK")
        self.assertEqual(remote.send(b"$g#zz"), "E01")

    def test_changes_are_refused(self):
        remote = self.serve(Assembled().code(STORE_5))
        for text in "M2000,1:07", "X2000,1:\0", "P9=0700000000000000", "G00", "c1000", "S05;1000":
            self.assertEqual(remote.ask(text), REFUSAL, text)
        self.assertEqual((remote.memory(0x2000), remote.register(9)), (5, 5))


class Values(ServerTest):
    def test_a_register_that_a_later_address_gives_away(self):
        self.serve(Assembled().code("ld 9,0(3) @ 0x2000; addi 9,9,8; lwz 4,16(9) @ 0x5018; nop"))
        self.assertEqual([self.at(seq).register(9) for seq in range(3)], [None, 0x5000, 0x5008])
        self.assertEqual([self.remote.register(number) for number in (3, 4, PC)],
                         [0x2000, None, MAIN + 8])

    def test_memory_has_its_value_of_the_moment(self):
        trace = apart(apart(alone()).code(STORE_5))
        between = trace.seq - 2
        self.serve(apart(trace.code("li 9,7; stb 9,1(3) @ 0x2001")).nops())
        self.assertEqual(self.remote.memory(0x2000), 0x705)
        self.assertEqual([self.at(seq).memory(0x2000) for seq in (2, between)], [None, 5])
        self.assertEqual(self.remote.ask("m2004,8"), "00" * 4)

    def test_an_assumed_value_is_served_only_on_request(self):
        self.serve(apart(apart(Assembled().code(STORE_5)).code(LOAD)).nops())
        for setting, value in ("on", 5), ("off", None):
            self.remote.monitor(f"assume {setting}")
            self.assertEqual((self.remote.memory(0x2000), self.remote.register(4)), (value, value))

    def test_a_later_load_proves_or_refutes_memory(self):
        for address, sure, assumed in (5, 5, 5), (6, None, None):
            trace = apart(Assembled().code(STORE_5)).code(f"{LOAD}; lbz 5,0(4) @ {address}")
            self.serve(trace)
            self.assertEqual(self.at(3).memory(0x2000), sure)
            self.remote.monitor("assume on")
            self.assertEqual(self.remote.memory(0x2000), assumed)

    def test_what_makes_memory_less_than_sure(self):
        for switches, assumed in (1, 5), (2, None):
            trace = alone().code(STORE_5)
            trace.interrupt().switch(20).nops().switch(10, switches=switches).sysret()
            self.assertIsNone(self.serve(trace.nops(2)).memory(0x2000))
            self.remote.monitor("assume on")
            self.assertEqual(self.remote.memory(0x2000), assumed)

    def test_memory_goes_by_its_page(self):
        trace = alone().code(f"{STORE_5}; li 9,6; std 9,0(5) @ 0x7000:0x2000; {LOAD}")
        self.assertEqual(self.serve(apart(trace).nops()).memory(0x2000), 6)

    def test_a_page_that_may_have_changed_hands_is_unknown(self):
        trace = alone().code(f"{STORE_5}; li 9,6; std 9,0(5) @ 0x7000:0x2000")
        self.assertIsNone(self.serve(apart(trace).nops()).memory(0x2000))

    def test_a_copy_through_a_vector(self):
        trace = apart(alone().code(STORE_5)).code("lxv 32,0(3) @ 0x2000; stxv 32,0(5) @ 0x3000")
        self.serve(apart(trace).nops())
        self.assertEqual((self.remote.memory(0x3000), self.remote.memory(0x3008)), (5, None))

    def test_a_store_that_has_no_address_in_the_trace(self):
        trace = apart(alone().code(STORE_5)).code("dcbz 0,3")
        self.assertIn(self.serve(apart(trace).nops()).memory(0x2000), (0, None))

    def test_a_return_address_that_was_saved_before_the_trace(self):
        trace = apart(Assembled(F).code("lwz 4,32(1) @ 0x7020"))
        trace.code("ld 0,48(1) @ 0x7030; mtlr 0").links.append((MAIN + 4, "user"))
        self.serve(trace.ret().nops())
        self.assertEqual(self.at(0).memory(0x7030), MAIN + 4)

    def test_code_without_a_file_is_as_it_ran(self):
        remote = self.serve(Assembled().code(STORE_5))
        self.assertEqual(remote.number(f"m{MAIN:x},4"), assemble(("li 9,5",))[0])


class Motion(ServerTest):
    def two_threads(self):
        """Thread 10 runs 0 and 1, 11 runs 3 and 4, and 10 runs 6 and 7, each across the kernel."""
        trace = Assembled().switch(10).nops(2).interrupt().switch(10, 11)
        trace.links.append((G, "user"))
        return trace.sysret().nops(2).go(0xc000000000004900, "kernel").switch(10).sysret().nops(2)

    def test_steps_pass_over_the_kernel_and_other_threads(self):
        self.serve(self.two_threads(), "--at", "0")
        self.assertEqual([self.resume("vCont;s:a;c")[1] for _ in range(4)], [1, 6, 7, 8])
        self.assertEqual(self.resume("vCont;s:a;c"), ("T05thread:a;replaylog:end;", 8))
        self.assertEqual([self.resume("bs")[1] for _ in range(4)], [7, 6, 1, 0])
        self.assertEqual(self.resume("bs"), ("T05thread:a;replaylog:begin;", 0))

    def test_only_gdbs_own_steps_skip_the_start_of_a_stub(self):
        self.serve(Assembled().nops().call(F).code("std 2,24(1) @ 0x7018; nop; nop"))
        for between, seq in ("qC", 1), ("qXfer:threads:read::0,999", 2):
            self.at(4).ask("bs")
            self.remote.ask(between)
            self.assertEqual(self.resume("bs")[1], seq)

    def test_a_breakpoint_at_0_goes_back_to_the_call(self):
        """gdb sets one for a function that has no symbol."""
        self.serve(Assembled().nops().call(F).nops().call(G).nops().ret().nops(2)).ask("Z0,0,4")
        self.assertEqual(self.resume("bc"), ("T00thread:1;", 1))

    def test_a_core_steps_through_all(self):
        self.serve(self.two_threads(), "--kernel", "--at", "0")
        self.assertEqual([self.resume("s")[1] for _ in range(7)], list(range(1, 8)))

    def test_a_thread_that_waits_stands_where_it_will_go_on(self):
        remote = self.serve(self.two_threads(), "--at", "4")
        self.assertEqual((remote.register(PC), remote.ask("Hga"), remote.register(PC)),
                         (G + 4, "OK", MAIN + 8))

    def test_an_interrupt_hides_the_way_of_a_branch(self):
        trace = Assembled().switch(10).code("nop; beq .+0x40").interrupt().switch(10, 11)
        trace.links.append((G, "user"))
        trace.sysret().nops(2).go(0xc000000000004900, "kernel").switch(10).sysret().nops(2)
        remote = self.serve(trace, "--at", "4")
        self.assertEqual((remote.ask("Hga"), remote.register(PC)), ("OK", MAIN + 8))

    def test_no_hit_is_lost_while_gdb_steps_over_a_breakpoint(self):
        self.serve(self.two_threads(), "--at", "1")
        self.assertEqual(self.resume("vCont;s:a"), ("T05thread:a;", 6))
        self.remote.ask(f"Z0,{G + 4:x},4")
        self.assertEqual(self.resume("vCont;c"), ("T05thread:b;", 4))

    def test_each_kind_of_watchpoint_stops_at_any_overlap(self):
        trace = alone().code("stb 9,7(3) @ 0x2007; stb 9,12(3) @ 0x200c; lhz 4,7(3) @ 0x2007;"
                             "ld 4,0(3) @ 0x2000; nop")
        self.serve(trace)
        for kind, name, seqs in (3, "rwatch", [3]), (4, "awatch", [3]):
            self.at(1).ask(f"Z{kind},2008,4")
            for seq in seqs:
                self.assertEqual(self.resume("c"), (f"T05thread:a;{name}:2008;", seq))
                self.assertEqual(self.resume("s")[1], seq + 1)
            self.assertIn("replaylog:end", self.resume("c")[0])
            self.assertEqual(self.resume("bc"), (f"T05thread:a;{name}:2008;", seqs[-1] + 1))
            self.remote.ask(f"z{kind},2008,4")
        self.at(1).ask("Z2,2007,6")
        self.assertEqual([self.resume("c") for _ in range(2)],
                         [("T00thread:a;", 2), ("T00thread:a;", 3)])

    def test_a_gap_stops_with_a_message(self):
        trace = Assembled().nops(3).raw(dropped(1)).forget().nops(3)
        self.serve(trace, "--at", "0", status=3)
        for command, seq in ("c", 3), ("bc", 2), ("s", 3):
            self.assertEqual(self.resume(command), ("T00thread:1;", seq))
            self.assertIn("gap", self.printed)
        self.assertIn("replaylog:end", self.resume("c")[0])

    def test_which_process(self):
        trace = Assembled().switch(10).nops(2).switch(20).go(F).nops(5).switch(10).go(G).nops()
        for options, thread in ((), 20), (("--pid", "10"), 10), (("--at", "1"), 10):
            self.assertEqual(self.serve(trace, *options).ask("qC"), f"QC{thread:x}")
        self.assertIn("process 20", self.remote.monitor("goto 3"))
        for option, value, words in ("--pid", "7", "process 7"), ("--at", "99", "no instruction"):
            done = self.htmtap("gdbserver", *self.source(trace), option, value, status=1)
            self.assertIn(words, done.stderr.decode())


class RealGdb(FlowTest):
    def test_watch_stops_whether_or_not_the_value_is_known_or_changes(self):
        trace = alone().code(f"std 8,0(3) @ 0x2000; std 7,0(3) @ 0x2000; {STORE_5}; {STORE_5}")
        trace.code("li 0,20").syscall().code("li 9,6; std 9,0(4) @ 0x2000").sysret().nops()
        commands = ["watch *(long *)0x2000", *["reverse-continue", "monitor at"] * 6,
                    "set var *(long *)0x2000 = 1", "set var $r3 = 1"]
        for bare in False, True:
            said = [text for text, _ in converse(self.source(trace), commands, bare)[2:]]
            self.assertEqual(said[1:12:2], ["10", "6", "4", "2", "1", "1"])
            self.assertIn("the kernel's code stores 0x6", said[0])
            self.assertIn("Old value = 6\nNew value = 5", said[0])
            self.assertIn("stores 0x5", said[2])
            self.assertIn("No more reverse-execution history", said[10])
            self.assertIn("Cannot access memory", said[12])
            self.assertIn("a trace cannot be changed", said[13])

    def test_code_without_a_file_is_unwound_by_its_calls(self):
        trace = Assembled().code("ld 4,0(1) @ 0x7000").call(F).nops(2).ret().nops()
        said = converse([*self.source(trace), "--at", "2"], ["bt", "finish", "p $r3", "p/x $sp"])
        self.assertRegex(said[1].text, rf"#0 +{F:#018x} .*\n#1 +{MAIN + 8:#018x} ")
        self.assertEqual([text.split()[-1] for text, _ in said[3:]], ["<unavailable>", "0x7000"])

    def test_a_backtrace_needs_no_stack_pointer(self):
        trace = Assembled().nops().call(F).nops().call(G).nops(2)
        _, backtrace = converse(self.source(trace), ["bt"])
        self.assertEqual([int(pc, 16) for pc in re.findall(r"0x\w+", backtrace.text)],
                         [G + 8, F + 8, MAIN + 8, 0])

    def test_a_frame_that_was_interrupted_after_a_branch_stands_at_that(self):
        trace = Assembled().code("nop; beq .+0x40").interrupt().nops(2)
        _, backtrace = converse([*self.source(trace), "--kernel"], ["bt"])
        self.assertRegex(backtrace.text, rf"#1 +{MAIN + 4:#018x} ")

    def test_without_a_gdb_for_power(self):
        options = "gdb", *self.source(Assembled().nops())
        done = self.htmtap(*options, env={"PATH": str(self.folder)}, status=1)
        self.assertIn(b"no gdb on the PATH; install the package gdb-multiarch", done.stderr)
        self.write("gdb", "#!/bin/sh\nexit 1\n")
        (self.folder / "gdb").chmod(0o755)
        done = self.htmtap(*options, env={"PATH": str(self.folder)}, status=1)
        self.assertIn(b"does not know POWER; install the package gdb-multiarch", done.stderr)

    def test_a_file_that_cannot_be_read(self):
        done = self.htmtap("gdb", "-i", "it's $missing", "--", "-nx", "-batch", status=1)
        self.assertIn(b"it's $missing: cannot open", done.stderr)
        for options in (), ("-i", "-"), ("-i", "x", "--pid", "1", "--kernel"):
            self.htmtap("gdb", *options, status=2)


class Files(ProgramTest):
    def test_only_the_traced_build_is_loaded(self):
        self.save(self.program.run(self.body("main")[:3], trace=Trace().switch(10)))
        options = ["-i", self.folder / "run", "--symfs", self.folder / "root"]
        copy = self.folder / "root" / self.program.path.relative_to("/")
        copy.parent.mkdir(parents=True)
        self.program.path.rename(copy)
        compile_to(self.program.path, "samples/settings.c", "-O0")
        last = self.body("main")[0].address
        said = converse(options, ["bt", "p/x (long)&main"])
        self.assertEqual(functions(said[1].text)[0], "main")
        self.assertNotEqual(last, self.symbols["main"])
        self.assertIn(hex(self.program.bias + self.symbols["main"]), said[2].text)
        said = converse(options[:2], ["bt"])
        self.assertIn("not the one that was traced", said[0].text)
        self.assertEqual(set(functions(said[1].text)), {"??"})
