# SPDX-License-Identifier: GPL-2.0-or-later
"""--inside, --slower-than, --from and --until aim the hardware, in runs of many buffers."""
import json
import re
import signal
import tempfile
from pathlib import Path

from guest import Guest
from lib.executed import ExecutedTest, having
from lib.reader import ROOT, parse
from lib.staged import tool

CPU_1 = "-t n0.p0.c1 -C 1"
# Both have the same length, so that the stack is at the same address.
LONG, SHORT = "2000000", "0000010"
# An interrupt hides where a branch led, so that is no part of it.
SAME = "type,ip,insn,addr,addr_sym,sym,symoff,dso,payload"
TRACING = "/sys/kernel/tracing"
SLOW_PROBE = "p:slow sys_getpgid" + " +0(%gpr1):x8[64]" * 16


class Aimed(ExecutedTest):
    def setUp(self):
        super().setUp()
        self.guest.check("hvmodel --buffer-size 16M; echo 0 >/proc/sys/kernel/randomize_va_space")

    def aim(self, arguments, whole=None):
        """Records, and returns the summary. The call of the function `whole` is to be so."""
        # On a loaded host, an emulated core that only waits can fill the buffer with timer ticks.
        # Those can also come between a function's entry and its probe.
        for _ in range(3):
            self.record(arguments)
            if not (re.search("buffer was full|wrapped behind the trigger", self.stderr)
                    or whole and self.call_row(whole).get("partial")):
                break
        self.assert_released()
        return parse(self.read("tail --json --marks"))[-1]

    def user_code(self, selection=""):
        records = parse(self.read(f"tail --json --mode user -F {SAME} {selection}"), "insn", "mark")
        self.assertTrue(records)
        return records

    def marks(self):
        return [mark["payload"] for mark in parse(self.read("tail --json --marks"), "mark")]

    def call_row(self, function, arguments=""):
        row, = having(self.rows(f"--calls {arguments}"), sym=function)
        return row

    def assert_counts(self, summary, triggers, missed):
        self.assertEqual((summary["triggers"], summary["missed_calls"]), (triggers, missed))


class SameAsWholeRun(Aimed):
    whole = None

    def assert_same(self, selection, aim="", cut="", whole=None):
        self.need_kernel_traces()
        if not SameAsWholeRun.whole:
            self.guest.check("hvmodel --buffer-size 1G")
            self.record(f"{CPU_1} -- calls middle {SHORT}")
            SameAsWholeRun.whole = self.recording
            self.guest.check("hvmodel --buffer-size 16M")
        self.recording = SameAsWholeRun.whole
        expected = self.user_code(f"{selection} {cut}")
        summary = self.aim(f"{CPU_1} {selection} {aim} -- calls middle {LONG}", whole)
        self.assertEqual(self.user_code(), expected)
        return summary

    def test_one_call_in_the_middle(self):
        summary = self.assert_same("--inside middle", "--windows 1", "--until descend", "middle")
        self.assert_counts(summary, 1, 0)
        row = self.call_row("middle")
        self.assertEqual((row["calls"], row.get("partial"), row["max"]), (1, None, row["total"]))
        self.assertFalse([row for row in self.rows("--sort sym") if "uprobe" in row.get("sym", "")])
        # The dump leaves out the waits for the start and for the stop.
        causes = [mark["cause"] for mark in parse(self.read("tail --json --marks"), "switch")]
        self.assertEqual(causes[:2] + causes[-2:], ["start", "call", "return", "stop"])

    def test_a_call_through_the_global_entry(self):
        self.assert_same("--inside distant")
        self.assertEqual(self.user_code()[0]["symoff"], "0x0")
        self.assertEqual(self.call_row("distant").get("partial"), None)

    def test_a_load_under_the_probe(self):
        self.assert_same("--inside peek", "--windows 1", "--until descend")
        self.assertEqual(self.user_code()[0]["addr_sym"], "filler")

    def test_a_tail_call_under_the_probe(self):
        self.assert_same("--inside forward", "--windows 1", "--until descend")

    def test_an_instruction_that_is_not_emulated(self):
        self.assert_same("--inside square", "--windows 1", "--until descend", "square")

    def test_recursion_is_one_call(self):
        self.assert_counts(self.assert_same("--inside descend"), 1, 0)
        self.assertEqual(self.call_row("descend")["calls"], 11)

    def test_from_and_until(self):
        self.assert_counts(self.assert_same("--from before --until after"), 2, 0)

    def test_the_last_moments_before_a_function(self):
        self.assert_same("--until after --last 1000 --mode user")

    def test_a_kernel_function(self):
        self.need_kernel_traces()
        self.record(f"{CPU_1} --from before --until after -- calls middle {SHORT}")
        fields = "tail --json -F sym,symoff --inside sys_getpgid --sym sys_getpgid --sym pid_vnr"
        expected = parse(self.read(fields), "insn")
        summary = self.aim(f"{CPU_1} --inside sys_getpgid --windows 1 -- calls middle {LONG}")
        self.assert_counts(summary, 1, 0)
        self.assertEqual(parse(self.read(fields), "insn"), expected)
        self.assertEqual(self.call_row("sys_getpgid").get("partial"), None)
        self.assertFalse([row for row in self.rows("--sort sym") if "probe" in row.get("sym", "")])


class BehindAnotherProbe(Aimed):
    """The newer probe runs first, and takes so long that the dump begins inside it."""

    def assert_lacks_only_its_entry(self, aim):
        self.need_kernel_traces()
        self.guest.check("hvmodel --buffer-size 256M")
        fields = "tail --json -F sym,symoff --sym sys_getpgid --sym pid_vnr"
        self.aim(f"{CPU_1} {aim} --windows 1 -- calls middle {SHORT}")
        expected = parse(self.read(fields), "insn")
        self.addCleanup(self.guest.check, f"cd {TRACING}; echo 0 >events/enable; : >kprobe_events")
        self.record(f"{CPU_1} {aim} --windows 1 -- sh -c 'cd {TRACING}; "
                    f'echo "{SLOW_PROBE}" >kprobe_events; '
                    f"echo 1 >events/kprobes/enable; calls middle {SHORT}'")
        records = parse(self.read(fields), "insn")
        self.assertIn(len(expected) - len(records), range(1, 5))
        self.assertEqual(records, expected[-len(records):])

    def test_inside(self):
        self.assert_lacks_only_its_entry("--inside sys_getpgid")
        self.assertEqual(self.call_row("sys_getpgid").get("partial"), 1)

    def test_from(self):
        self.assert_lacks_only_its_entry("--from sys_getpgid --until /usr/bin/calls:after")


class Calls(Aimed):
    def test_the_one_slow_call(self):
        # The command begins behind the windows that find the CPU, whose number varies.
        summary = self.aim(f"{CPU_1} --inside /usr/bin/calls:handle --slower-than 1s "
                           "-- sh -c 'hvmodel --status >before; exec calls slow 3000'")
        self.assert_counts(summary, 1, 0)
        self.assertEqual((summary["probed_calls"], summary["windows"]), (3000, 1))
        # One window has the slow call. The command may outlast its dump, and end in a second.
        before = json.loads(self.guest.get("before"))
        self.assertIn(self.model()["calls"]["stop"] - before["calls"]["stop"], (1, 2))
        self.need_kernel_traces()
        self.assertEqual(self.marks(), ["0x7d0"])
        self.assertEqual(self.call_row("handle").get("partial"), None)

    def test_no_call_is_slow(self):
        self.htmtap(f"report {CPU_1} --inside handle --slower-than 100s -- calls serve 50")
        self.assertIn("the slowest of 50 calls of handle took", self.stderr)

    def test_missed_calls_are_counted(self):
        summary = self.aim(f"{CPU_1} --inside handle -- calls serve 5000")
        self.assertEqual(summary["triggers"], 5000)
        self.need_kernel_traces()
        self.assertEqual(len(self.marks()), 5000 - summary["missed_calls"])

    def test_threads_inside_at_once(self):
        self.guest.check("hvmodel --buffer-size 256M")
        self.assert_counts(self.aim(f"{CPU_1} --inside meet -- calls threads"), 3, 0)
        self.need_kernel_traces()
        self.assertEqual(sorted(self.marks()), ["0x1", "0x2", "0x3"])
        self.assertEqual(self.call_row("meet").get("partial"), None)

    def test_a_function_that_never_returns(self):
        self.guest.check("hvmodel --buffer-size 256M")
        for function in "quit", "do_group_exit":
            self.assert_counts(self.aim(f"{CPU_1} --inside {function} -- calls escapes"), 1, 0)
            if self.guest.kernel.traceable:
                self.assertEqual(self.call_row(function)["partial"], 1)

    def test_exceptions_pass_the_probed_function(self):
        with tempfile.TemporaryDirectory() as folder:
            tool("g++", "-O2", ROOT / "tests/samples/throws.cc", "-o", Path(folder, "throws"))
            self.guest.put("throws", Path(folder, "throws"))
        summary = self.aim(f"{CPU_1} --inside passer -- ./throws")
        self.assertEqual((summary["triggers"], summary["command_status"]), (6, 0))

    def test_a_library_that_a_child_loads_later(self):
        self.aim(f"{CPU_1} --inside /lib/powerpc64le-linux-gnu/libz.so.1:zlibVersion "
                 "-- sh -c 'calls library; true'")
        self.need_kernel_traces()
        self.assertEqual({record["sym"] for record in self.user_code()}, {"zlibVersion"})

    def test_a_busy_hypervisor_at_the_trigger(self):
        # The first window only finds the CPU.
        self.guest.check("hvmodel --fail start:2:9902:3; hvmodel --fail stop:2:9902:3")
        self.assert_counts(self.aim(f"{CPU_1} --inside descend -- calls middle"), 1, 0)
        self.need_kernel_traces()
        self.assertEqual(self.call_row("descend")["calls"], 11)

    def test_a_busy_core_outruns_the_search_for_its_cpu(self):
        """The second target starts a second late, so the first is full before any mark.

        Even without a delay, an emulated core can have 16 MiB by then.
        """
        server = self.guest.start(["taskset", "2", "calls", "serve", "1000000000000"])
        for size in "128M", "1G":
            self.guest.check(f"hvmodel --heal --buffer-size {size} --fail start:2:9903")
            summary = self.aim(f"-t n0.p0.c1 -t n0.p0.c0 -p {server.pid} --inside handle "
                               "--windows 1 --duration 20s")
            self.assertEqual(summary["windows"], 1, self.stderr)

    def test_a_kernel_function_that_htmtap_uses(self):
        self.guest.start(["taskset", "2", "sh", "-c", "while :; do usleep 50000; done"])
        summary = self.aim("-t n0.p0.c1 --inside try_to_wake_up --windows 2")
        self.assertEqual((summary["windows"], summary["triggers"] - summary["missed_calls"]),
                         (2, 2))
        self.need_kernel_traces()
        self.assertEqual(self.call_row("try_to_wake_up")["calls"], 2)

    def test_what_cannot_be_aimed_at(self):
        for arguments, status, message in [
                (f"{CPU_1} --inside midle", 1, "no function 'midle'; the nearest: middle"),
                (f"{CPU_1} --inside 'libc.so.6:*'", 1, "the limit for a live capture is 32"),
                (f"{CPU_1} --inside meet", 0, "no call of meet came"),
                ("-t n0.p0.c1 -C 0 --inside middle", 0, "except on CPUs that are not traced"),
                (f"{CPU_1} --from mark:1 --window 1ms --windows 1", 0, "cannot see a mark")]:
            self.htmtap(f"report {arguments} -- calls middle {SHORT}", status)
            self.assertIn(message, self.stderr)


class NothingLeftBehind(Aimed):
    def assert_runs_on(self, pid):
        self.assertIn(self.guest.check(f"cut -d' ' -f3 /proc/{pid}/stat").strip(), b"RS")
        mapping = self.guest.check(f"grep -m1 r-xp /proc/{pid}/maps").split()
        start, end = (int(address, 16) for address in mapping[0].split(b"-"))
        size = end - start
        self.guest.check(f"usleep 200000; dd if=/proc/{pid}/mem of=now bs=4096 "
                         f"skip={start // 4096} count={size // 4096}")
        program = self.guest.get("/usr/bin/calls")[int(mapping[2], 16):][:size]
        self.assertEqual(self.guest.get("now")[:len(program)], program)
        self.assert_released()

    def test_killed_while_a_thread_waits_at_its_probe(self):
        server = self.guest.start(["taskset", "2", "calls", "serve", "1000000000000"])
        # The first window finds the CPU. A small buffer could fill, and need another for that.
        self.guest.check("hvmodel --buffer-size 1G --fail start:2:9902:always")
        reader = self.guest.start(f"exec htmtap tail -t n0.p0.c1 -p {server.pid} --inside handle")
        self.guest.check(f"until grep -q '^State:.D' /proc/{server.pid}/status; do sleep 0.1; done")
        reader.signal(signal.SIGKILL)
        reader.wait()
        self.assert_runs_on(server.pid)

    def test_a_command_outlives_the_reader(self):
        reader = self.guest.start(f"exec htmtap tail {CPU_1} --inside /usr/bin/calls:handle --json "
                                  "-- sh -c 'exec calls serve 1000000000000 >/dev/null 2>&1'")
        reader.wait_for(b'"window"')
        self.guest.check(f"kill -KILL {reader.pid}")
        reader.wait()
        self.assert_runs_on(int(self.guest.check("pidof calls")))


class OldKernel(ExecutedTest):
    """6.1 forgets what an emulated instruction has written to a non-volatile register."""

    def setUp(self):
        self.guest = self.enterContext(Guest(kernel="6.1", mmu="radix"))
        self.guest.check("hvmodel --live; modprobe htmtap partition_id=3")

    def test_probes_come_and_go_without_harm(self):
        server = self.guest.start(["taskset", "2", "calls", "serve", "1000000000000"])
        for _ in range(2):
            self.record(f"-t n0.p0.c1 -p {server.pid} --inside handle --windows 2")
            row, = having(self.rows("--calls"), sym="handle")
            self.assertEqual((row["calls"], row.get("partial")), (2, None))
        self.record("-t n0.p0.c1 -C 1 --inside sys_getpgid --windows 1 -- calls middle 10")
        row, = having(self.rows("--calls"), sym="sys_getpgid")
        self.assertEqual((row["calls"], row.get("partial")), (1, None))
        self.assertIsNone(server.status)
