# SPDX-License-Identifier: GPL-2.0-or-later
"""report --crash"""
import json
import re

from lib import recording
from lib.kernel_code import Code
from lib.recorded_program import ProgramTest
from lib.staged import PHYS, column
from lib.trace import BCTRL, BLR, NOP, RFID, SC

DATA_FAULT, DECREMENTER = 0xc000_0000_0000_4300, 0xc000_0000_0000_4900
DATA_SEGMENT = 0xc000_0000_0000_4380
SYSCALL, TRAMPOLINE = 0xc000_0000_0000_4c00, 0x7fff_f7f0_0000
KERNEL = ("handler", "do_coredump", "force_sig_fault", "handle_rt_signal64", "sys_rt_sigreturn",
          "__se_sys_kill", "sys_exit_group", "die")


class CrashTest(ProgramTest):
    """A thread is about to load through a bad pointer in use()."""

    def setUp(self):
        super().setUp()
        main, self.use = self.body("main"), self.body("use")
        call = next(i for i, line in enumerate(main) if line.text.startswith("bl "))
        self.fault = [i for i, line in enumerate(self.use) if line.text.startswith("ld ")][1]
        self.code = Code(*KERNEL).switch(7, comm="settings")
        self.program.run(main[:call + 1] + self.use[2:self.fault], trace=self.code)
        self.write("kallsyms", self.code.kallsyms())

    def interrupt(self, vector):
        self.code.at(vector, PHYS + vector % 0x10000, "kernel").insn(NOP)
        return self.code.jump(self.code.starts["handler"]).run(2)

    def bad_access(self):
        return self.interrupt(DATA_FAULT).call("force_sig_fault", 2).run(1)

    def die(self, kernel, signal=11):
        kernel.call("do_coredump").run(1).call("handler", 2).run(1)
        self.save(self.code, recording.event(recording.COMMAND, signal, 1))

    def crashes(self, *options):
        return self.ask("report", "--crash", "--kallsyms", "kallsyms", *options)


class Crash(CrashTest):
    def test_the_faulting_instruction_is_not_the_last_in_the_trace(self):
        self.die(self.bad_access())
        crash, = self.crashes()
        faulted, before = self.use[self.fault], self.use[self.fault - 1]
        self.assertEqual([crash[key] for key in ("signal", "pid", "cause", "fault", "sym")],
                         [11, 7, "[data page fault]", True, "use"])
        self.assertEqual((crash["ip"], crash["dso_ip"], crash["asm"]),
                         (hex(self.program.bias + faulted.address), hex(faulted.address),
                          faulted.text))
        self.assertEqual(crash["last"]["asm"], before.text)
        self.assertEqual(column(crash["stack"], "sym"), ["use", "main"])
        self.assertEqual(column(crash["branches"], "target_sym"), ["use"])
        text = self.htmtap("report", "--crash", "--kallsyms", "kallsyms", "-i", "run").stdout
        self.assertRegex(text, rb"(?s)SIGSEGV killed settings \(pid 7.*completed .* return \*sett")
        self.assertIn(b"unverified source", text)

    def test_the_page_has_the_tables_of_the_text(self):
        self.die(self.bad_access())
        options = "report", "--crash", "--kallsyms", "kallsyms", "-i", "run"
        page = self.htmtap(*options, "--html", "-").stdout.decode()
        grids = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])["asked"]
        self.assertEqual([grid["title"] for grid in grids],
                         re.findall("\n\n(.*)", self.htmtap(*options).stdout.decode()))
        self.assertEqual([grid.get("detailsOf") for grid in grids], [None] * 4)
        self.assertIn("return *settings.limit;", json.dumps(grids[-1]))

    def test_a_signal_from_outside_blames_no_instruction(self):
        self.die(self.interrupt(DECREMENTER), signal=3)
        crash, = self.crashes()
        self.assertEqual((crash["signal"], crash["fault"], crash["ip"]),
                         (3, False, crash["last"]["ip"]))

    def test_nor_does_one_that_arrives_during_a_harmless_fault(self):
        self.die(self.interrupt(DATA_FAULT), signal=3)
        self.assertEqual(column(self.crashes(), "fault"), [False])

    def test_a_fault_that_the_kernel_mends_is_no_crash(self):
        self.interrupt(DATA_FAULT).insn(RFID)
        self.save(self.program.run(self.use[self.fault:], trace=self.code))
        self.assertEqual(self.crashes(), [])
        self.assertIn("--crash: none in this trace", self.messages)

    def test_it_says_when_it_cannot_tell(self):
        self.die(self.bad_access())
        self.assertEqual(self.crashes("--mode", "user"), [])
        self.assertIn("--crash: cannot tell", self.messages)

    def test_an_oops(self):
        self.check_oops()

    def test_an_oops_straight_after_other_interrupts(self):
        self.check_oops(DECREMENTER, DATA_SEGMENT)

    def check_oops(self, *just_before):
        """The kernel has mended an earlier fault, and has others while it prints this one."""
        def fault(vector=DATA_FAULT):
            resume = self.code.ip
            self.interrupt(vector).insn(RFID)
            return self.code.at(resume, PHYS + resume % 0x10000)

        self.interrupt(DECREMENTER).call("__se_sys_kill").run(2)
        faulted = fault().run(3).ip
        for vector in just_before:
            fault(vector)
        self.interrupt(DATA_FAULT)
        for _ in range(40):
            fault().run(1).jump(self.code.ip - 4)
        self.code.call("die").run(2)
        self.save(fault().run(1))
        crash, = self.crashes()
        self.assertEqual([crash[key] for key in ("oops", "cause", "fault", "sym", "ip")],
                         [True, "[data page fault]", True, "__se_sys_kill", hex(faulted)])
        self.assertEqual(column(crash["stack"], "sym")[-2:], ["use", "main"])
        done = self.htmtap("why", "--crash", "--kallsyms", "kallsyms", "-i", "run", status=1)
        self.assertIn(b"give --vmlinux", done.stderr)

    def test_a_loop_takes_one_row(self):
        self.code.at(0x7fff_0000_0000, PHYS)
        for _ in range(3000):
            self.code.run(1).jump(self.code.ip - 4)
        self.code.run(1)
        self.die(self.bad_access())
        self.assertEqual(column(self.crashes()[0]["branches"], "count")[-1:], [3000])


class Handlers(CrashTest):
    """sum() stands in for the signal handler."""

    def setUp(self):
        super().setUp()
        self.ip = hex(self.program.bias + self.use[self.fault].address)

    def handle(self, kernel):
        kernel.call("handle_rt_signal64", 2).insn(RFID).at(TRAMPOLINE, PHYS, "user").insn(BCTRL)
        self.program.run(self.body("sum")[:1], trace=self.code)

    def syscall(self, name):
        self.code.insn(SC)
        return self.interrupt(SYSCALL).call(name, 2).run(1)

    def sigreturn(self):
        self.code.insn(BLR).at(TRAMPOLINE + 4, PHYS).insn(NOP)
        return self.syscall("sys_rt_sigreturn").insn(RFID)

    def assert_first_fault(self, end, words):
        crash, = self.crashes()
        self.assertEqual((crash["fault"], crash["ip"], crash["tid"]), (True, self.ip, 7))
        self.assertEqual(column(crash["stack"], "sym"), ["use", "main"])
        self.assertEqual(column(crash["branches"], "target_sym"), ["use"])
        self.assertEqual((crash["handler"]["sym"], crash["handler"]["end"]), ("sum", end))
        self.assertNotIn("went to a signal handler", self.messages)
        text = self.htmtap("report", "--crash", "--kallsyms", "kallsyms", "-i", "run").stdout
        self.assertIn(f"the signal handler sum ran, and {words}", text.decode())
        return crash

    def test_it_sends_the_signal_again(self):
        self.handle(self.bad_access())
        self.die(self.syscall("__se_sys_kill"))
        crash = self.assert_first_fault("signal", "sent")
        self.assertEqual((crash["signal"], crash["handler"]["stack"][-1]["name"]),
                         (11, hex(TRAMPOLINE)))

    def test_another_thread_takes_that_signal(self):
        self.handle(self.bad_access())
        self.die(self.syscall("__se_sys_kill").switch(7, 8).run(1))
        self.assert_first_fault("signal", "sent")

    def test_but_no_other_process(self):
        self.handle(self.bad_access())
        self.die(self.syscall("__se_sys_kill").switch(9).run(1))
        self.assertEqual([(crash["pid"], crash["fault"]) for crash in self.crashes()], [(9, False)])

    def test_the_fault_may_be_older_than_the_trace(self):
        self.syscall("__se_sys_kill").call("do_coredump").run(2)
        for overwritten in 0, 1:
            begin, end = (recording.event(kind, recording.CORE, 1, *[0] * 16, overwritten, 0, 0, 0)
                          for kind in (recording.BEGIN, recording.END))
            self.write("run", recording.chunk(
                recording.context(), begin, recording.event(recording.RAW, 0, self.code.bytes()),
                end, recording.item(recording.FINISH)))
            text = self.htmtap("report", "--crash", "--kallsyms", "kallsyms", "-i", "run").stdout
            self.assertEqual(b"its fault is older than the trace" in text, bool(overwritten))

    def test_it_exits(self):
        self.handle(self.bad_access())
        self.save(self.syscall("sys_exit_group"), recording.event(recording.COMMAND, 1 << 8, 1))
        self.assertNotIn("signal", self.assert_first_fault("exit", "exited"))

    def test_it_returns_to_the_fault(self):
        for _ in range(20):
            self.handle(self.bad_access())
            self.sigreturn()
        self.die(self.bad_access())
        self.assert_first_fault("return", "returned")

    def test_it_faults_itself(self):
        self.handle(self.bad_access())
        self.die(self.bad_access())
        self.assert_first_fault("fault", "faulted")

    def test_a_fault_that_is_survived_is_not_blamed(self):
        self.handle(self.bad_access())
        self.sigreturn()
        self.program.run(self.use[self.fault:self.fault + 1], trace=self.code)
        self.die(self.syscall("__se_sys_kill"), signal=6)
        crash, = self.crashes()
        self.assertEqual((crash["fault"], crash["cause"]), (False, "__se_sys_kill"))
        self.assertNotIn("handler", crash)
        self.assertIn("1 fault went to a signal handler", self.messages)

    def test_nor_is_one_whose_handler_a_signal_from_outside_ends(self):
        self.handle(self.bad_access())
        self.die(self.interrupt(DECREMENTER), signal=3)
        self.assertEqual(column(self.crashes(), "fault"), [False])

    def test_the_handler_of_another_signal_may_exit(self):
        self.handle(self.interrupt(DATA_FAULT))
        self.save(self.syscall("sys_exit_group"))
        self.assertEqual(self.crashes(), [])

    def test_or_return_straight_into_a_fault(self):
        self.handle(self.interrupt(DECREMENTER))
        self.sigreturn()
        self.die(self.bad_access())
        crash, = self.crashes()
        self.assertEqual((crash["fault"], crash["ip"]), (True, self.ip))
        self.assertEqual(column(crash["stack"], "sym"), ["use", "main"])
        self.assertNotIn("handler", crash)
