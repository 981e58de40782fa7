# SPDX-License-Identifier: GPL-2.0-or-later
"""A probe changes nothing that the workload computes, traps little, and loses no call."""
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from guest import Guest
from lib.executed import ExecutedTest, having
from lib.reader import ROOT, parse

CPU_1 = "-t n0.p0.c1 -C 1"
NEVER = "--slower-than 1000s"
CALLS, SLOW_ID, ROUNDS = 8, "0x4", 2


class Probed(ExecutedTest):
    def probe(self, arguments):
        """Returns the summary. The workload's lines go to self.output."""
        if NEVER in arguments:
            summary = parse(self.htmtap(f"tail --json {CPU_1} {arguments}"))[-1]
        else:
            self.record(f"{CPU_1} {arguments}")
            summary = parse(self.read("tail --json --marks"))[-1]
        self.output = [line for line in self.stderr.splitlines() if not line.startswith("htmtap:")]
        self.assert_released()
        self.assertEqual(summary["command_status"], 0)
        return summary

    def assert_calls(self, summary, calls, triggers, untimed=None):
        counts = [summary.get(key) for key in ("probed_calls", "triggers", "untimed_calls")]
        self.assertEqual(counts, [calls, triggers, untimed], self.stderr)

    def assert_one_whole_call(self, function):
        row, = having(self.rows("--calls"), sym=function)
        self.assertEqual((row["calls"], row.get("partial")), (1, None))
        return row

    def check_every_class_of_instruction(self):
        self.guest.check("echo 0 >/proc/sys/kernel/randomize_va_space")
        expected = self.guest.check("probed_insns").decode().splitlines()
        for group in "plain", "memory", "other":
            summary = self.probe(f"--inside 'probed_insns:{group}_*' {NEVER} -- probed_insns")
            self.assertEqual(self.output, expected)
            functions = sum(line.startswith(group) for line in expected) // 2
            self.assert_calls(summary, ROUNDS * functions, 0)
        summary = self.probe(f"--inside jumper {NEVER} -- probed_insns")
        self.assertEqual(self.output, expected)
        # No probe can follow the two calls that return straight to a larx.
        self.assert_calls(summary, ROUNDS * len(expected) // 2, 0, ROUNDS * 2)


class Harmless(Probed):
    def test_every_class_of_instruction(self):
        self.check_every_class_of_instruction()

    def test_a_loop_after_the_call(self):
        """Each line counts the rounds, of 100,000, in which the loop's head had a breakpoint."""
        for function, traps in ("plain", 0), ("jumper", 64), ("searcher", 64):
            summary = self.probe(f"--inside returns:{function} {NEVER} -- returns {function}")
            self.assert_calls(summary, CALLS, 0)
            self.assertEqual(self.output, [str(traps)] * CALLS)

    def test_a_loop_or_an_atomic_at_the_entry(self):
        for function, length in ("count_down", 201), ("bump", 4):
            summary = self.probe(f"--inside {function} --mode user -- returns entry_loops")
            self.assertEqual(self.output, [str(CALLS)])
            self.assert_calls(summary, CALLS, CALLS)
            with self.subTest(function):
                self.need_kernel_traces()
                row, = having(self.rows("--calls"), sym=function)
                self.assertEqual((row["calls"], row.get("partial"), row["min"], row["max"]),
                                 (CALLS - summary["missed_calls"], None, length, length))

    def test_a_loop_at_the_entry_cannot_be_timed(self):
        self.htmtap(f"report {CPU_1} --inside count_down {NEVER} -- returns entry_loops", 1)
        self.assertIn("cannot probe count_down in /usr/bin/returns: it begins with a loop",
                      self.stderr)

    def test_kernel_functions_without_ftrace(self):
        """Both are written in assembly, so their probes are breakpoints."""
        self.htmtap(f"report {CPU_1} --inside __arch_hweight64 -- true", 1)
        self.assertIn("its first instruction, which is not known to be safe", self.stderr)
        self.record(f"{CPU_1} --inside __copy_tofrom_user --windows 1 -- cat /proc/uptime")
        self.need_kernel_traces()
        self.assert_one_whole_call("__copy_tofrom_user")


class OtherKernels(Probed):
    """6.1 forgets what an emulated instruction has written to a non-volatile register."""

    def setUp(self):
        pass

    def check_kernel(self, kernel):
        self.guest = self.enterContext(Guest(kernel=kernel, mmu="radix"))
        self.guest.check("hvmodel --live; modprobe htmtap partition_id=3")
        self.check_every_class_of_instruction()

    def test_6_1(self):
        self.check_kernel("6.1")

    def test_small_pages(self):
        self.check_kernel("6.12-4k")


class NoCallLost(Probed):
    def assert_slow_call(self, function):
        self.need_kernel_traces()
        marks = parse(self.read("tail --json --marks"), "mark")
        self.assertEqual([mark["payload"] for mark in marks], [SLOW_ID])
        self.assert_one_whole_call(function)

    def test_after_a_longjmp(self):
        summary = self.probe("--inside parse --slower-than 1s -- returns longjmp")
        self.assert_calls(summary, CALLS, 1, 1)
        self.assertIn("1 of 8 calls of parse could not be timed", self.stderr)
        self.assert_slow_call("parse")

    def test_a_tail_call(self):
        summary = self.probe("--inside forward --slower-than 1s -- returns forward")
        self.assert_calls(summary, CALLS, 1)
        self.assert_slow_call("forward")

    def test_coroutines_inside_at_once(self):
        self.assert_calls(self.probe(f"--inside yielder {NEVER} -- returns coroutines"), CALLS, 0)

    def test_deep_recursion_is_one_call(self):
        self.assert_calls(self.probe(f"--inside descend {NEVER} -- returns descend"), 1, 0)

    def test_a_stack_that_moves(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["go", "build", "-o", folder, ROOT / "tests/samples/moving_stack.go"],
                           env={**os.environ, "GOARCH": "ppc64le", "CGO_ENABLED": "0"}, check=True)
            self.guest.put("moving_stack", Path(folder, "moving_stack"))
        summary = self.probe("--inside main.handle --slower-than 1s -- ./moving_stack")
        self.assert_calls(summary, 10, 1)
        self.need_kernel_traces()
        self.assertEqual(having(self.rows("--calls"), sym="main.nap")[0]["calls"], 1)

    def test_a_signal_on_the_way_out_of_the_probe(self):
        # The first window only finds the CPU. The hypervisor then delays the start by a second.
        self.guest.check("hvmodel --fail start:2:9903")
        self.probe("--inside work --mode user -- returns signals")
        self.need_kernel_traces()
        self.assert_one_whole_call("work")
        stacks = [line.split(";") for line in
                  self.read("export --format folded -o -").decode().splitlines()]
        self.assertEqual({stack[0].split()[0] for stack in stacks}, {"work"})
        self.assertEqual({(*stack[:2], len(stack)) for stack in stacks if "on_tick" in stack[-1]},
                         {("work", "[signal]", 4)})

    def test_a_call_that_does_not_return_is_announced(self):
        for function, message in (("stuck", b"still waiting for a call of stuck to return"),
                                  ("endless", b"endless never returns")):
            reader = self.guest.start(f"exec htmtap record -o probed {CPU_1} --inside {function} "
                                      f"--mode user -- returns {function} 2>&1")
            reader.wait_for(message)
            self.guest.check("until grep -qs '^State:.S' /proc/$(pidof returns)/status; do "
                             "sleep 0.1; done")
            reader.signal(signal.SIGINT)
            reader.wait()
            self.recording = self.checked(self.guest.get("probed"))
            with self.subTest(function):
                self.need_kernel_traces()
                self.assertEqual(having(self.rows("--calls"), sym=function)[0]["partial"], 1)
