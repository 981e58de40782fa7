# SPDX-License-Identifier: GPL-2.0-or-later
"""report --crash of a program with signal handlers, under the guest's own kernel."""
from lib.executed import ExecutedTest
from lib.reader import parse
from lib.staged import column


class Handlers(ExecutedTest):
    def crash(self, kind):
        self.need_kernel_traces()
        crash, = parse(self.htmtap(
            f"report --crash --json -t n0.p0.c1 -C 1 -- fault_handlers {kind}"), "row")
        return crash

    def test_the_first_fault_is_the_crash(self):
        for kind, handler, end, caller in (
                ("raise", "on_raise", "signal", "main"), ("exit", "on_exit_", "exit", "main"),
                ("return", "on_return", "return", "main"), ("fault", "on_fault", "fault", "main"),
                ("kill", "on_kill", "signal", "poke_in_thread")):
            with self.subTest(kind):
                crash = self.crash(kind)
                self.assertEqual((crash["fault"], crash["sym"], crash.get("signal")),
                                 (True, "poke", None if end == "exit" else 11))
                self.assertRegex(crash["asm"], r"^std ")
                self.assertEqual(column(crash["stack"][:2], "sym"), ["poke", caller])
                self.assertEqual((crash["handler"]["sym"], crash["handler"]["end"]), (handler, end))

    def test_a_fault_that_is_survived_is_not_blamed(self):
        for kind in "barrier", "jump":
            with self.subTest(kind):
                crash = self.crash(kind)
                self.assertEqual((crash["fault"], crash["sym"]), (True, "peek"))
                self.assertNotIn("handler", crash)
                self.assertIn("1 fault went to a signal handler", self.stderr)

    def test_a_handler_of_abort_that_exits(self):
        crash = self.crash("abort")
        self.assertEqual((crash["fault"], crash["handler"]["end"]), (False, "exit"))
        self.assertIn("abort", column(crash["stack"], "sym"))
