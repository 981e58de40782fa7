# SPDX-License-Identifier: GPL-2.0-or-later
"""report --crash of a program with signal handlers, under the guest's own kernel."""
from lib.executed import ExecutedTest
from lib.reader import parse
from lib.staged import column

CRASH = "report --crash --json -t n0.p0.c1 -C 1 -- fault_handlers"


class Handlers(ExecutedTest):
    def setUp(self):
        """The buffer is so large that no handler counts as long, however slow the host."""
        super().setUp()
        self.need_kernel_traces()
        self.guest.check("hvmodel --buffer-size 64G")

    def crash(self, kind):
        crash, = parse(self.htmtap(f"{CRASH} {kind}"), "row")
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

    def test_a_handler_that_would_overwrite_its_fault(self):
        self.guest.check("hvmodel --buffer-size 64M")
        crash = self.crash("long")
        self.assertEqual((crash["fault"], crash["sym"], crash["signal"]), (True, "poke", 11))
        self.assertEqual(column(crash["stack"][:2], "sym"), ["poke", "main"])
        self.assertEqual((crash["handler"]["sym"], crash["handler"]["end"]),
                         ("on_long", "untraced"))

    def test_tracing_goes_on_after_a_long_handler_that_is_survived(self):
        self.guest.check("hvmodel --buffer-size 64M")
        reader = self.guest.start(f"exec htmtap {CRASH} patient")
        for call, count in ("stop", 1), ("start", 2):
            while self.model()["calls"].get(call, 0) < count:
                self.assertIsNone(reader.status, reader.stderr)
                self.guest.check("sleep 0.2")
            self.guest.check("kill -USR1 $(pidof fault_handlers)")
        crash, summary = parse(reader.wait().stdout, "row", "summary")
        self.assertEqual((crash["fault"], crash["sym"], "handler" in crash), (True, "peek", False))
        self.assertEqual((summary["windows"], summary["complete"]), (1, False))
