# SPDX-License-Identifier: GPL-2.0-or-later
"""--freeze, and stacks that go from window to window and from core to core."""
import os
import signal
import unittest

from lib.executed import ExecutedTest, having
from lib.reader import parse

CPU_1 = "-t n0.p0.c1 -C 1 --freeze"
BOTH = "-t n0.p0.c0 -t n0.p0.c1"
WINDOWS = "--marks --json -F seq"
BATCH = 1000
HELD = "DI"  # the state of a thread that waits for the thaw, by the kernel's version

slow = unittest.skipUnless(os.environ.get("HTMTAP_QUIET_HOST"), "'make test-quiet' runs it")


class FrozenTest(ExecutedTest):
    # Each window makes QEMU translate all code anew, so the longest windows are the quickest.
    buffer_mib = 4096

    def setUp(self):
        super().setUp()
        # Where the model skips the kernel, the module's timed loads are far quicker than user code.
        scale = 1 if self.guest.kernel.traceable else 32
        self.guest.check(f"hvmodel --buffer-size {self.buffer_mib * scale}M")

    def randomise_addresses(self):
        """Not here, where many captures are short."""

    def record_whole(self, arguments):
        self.htmtap(f"record -o run {arguments}")
        self.take_recording()

    def start(self, arguments):
        workload = self.guest.start(f"exec {arguments}")
        workload.wait_for(b"ready")
        return workload

    def await_stops(self, reader, count):
        """Until so many more windows have stopped."""
        end = self.model()["calls"].get("stop", 0) + count
        while self.model()["calls"].get("stop", 0) < end and reader.status is None:
            self.guest.check("sleep 0.5")

    def take_recording(self):
        self.recording = self.checked(self.guest.get("run"))
        self.assert_released()

    def assert_whole_calls(self, tasks, batches):
        *rows, summary = parse(self.read("report --calls --mode user --json"))
        self.assertEqual([summary[key] for key in ("workload_whole", "complete", "gaps")],
                         [True, True, 0])
        self.assertGreater(summary["windows"], 1)
        (fill,), (work,) = (having(rows, dso="/usr/bin/stores", sym=sym)
                            for sym in ("fill", "work"))
        self.assertEqual((work["calls"], fill["calls"]), (tasks, tasks * batches))
        self.assertEqual(("partial" in work, "partial" in fill), (False, False))
        self.assertEqual((fill["min"], work["min"]), (fill["max"], work["max"]))
        self.assertEqual([(row["sym"], row["total"])
                          for row in self.rows("--callers stores:fill --mode user")],
                         [("work", tasks * batches * fill["max"])])

    def cells(self, batches):
        first = int(self.stderr.partition("cells ")[2].split()[0], 16)
        return range(first, first + batches * BATCH)


class Command(FrozenTest):
    def assert_every_store_in_order(self, batches):
        self.record_whole(f"{CPU_1} -- stores {batches} nap")
        self.assertIn("and traced whole", self.stderr)
        listed = self.read("tail --inside work --sym fill --op store --fields addr").split()
        self.assertTrue([int(word, 16) for word in listed] == list(self.cells(batches)),
                        f"{len(listed)} stores")
        self.assert_whole_calls(1, batches)
        self.assertGreater(len(self.rows("--sym fill --sort window")), 1)

    def test_every_store_in_order(self):
        self.assert_every_store_in_order(100)

    @slow
    def test_a_million_stores_through_the_smallest_buffer(self):
        """On a busy host, a spinning CPU of the guest soon fills 16 MiB."""
        self.guest.check("hvmodel --buffer-size 16M")
        self.assert_every_store_in_order(1000)

    def test_threads_and_children(self):
        self.record_whole(f"{CPU_1} -- stores 30 family")
        self.assert_whole_calls(4, 30)

    @slow
    def test_live_selections(self):
        listed = self.htmtap(f"tail {CPU_1} --from work --inside work --sym fill --op store "
                             "--last 3 --fields addr -- stores 20").split()
        self.assertEqual([int(word, 16) for word in listed], list(self.cells(20)[-3:]))

    def test_a_buffer_that_fills_all_the_same(self):
        # Where the model skips the kernel, a window may have no more than its marks, of 3.5 KiB.
        self.guest.check(f"hvmodel --buffer-size {16 if self.guest.kernel.traceable else 4}K")
        *gaps, summary = parse(self.htmtap(f"tail {CPU_1} {WINDOWS} --windows 2 -- stores 1",
                                           status=3), "gap", "summary")
        self.assertEqual([gap["cause"] for gap in gaps], ["buffer-full"] * 2)
        self.assertFalse(summary["workload_whole"])
        self.assertIn("filled before the workload was held", self.stderr)


class Migration(FrozenTest):
    def test_calls_that_move_between_cores(self):
        self.record(f"{BOTH} -- migrant")
        printed = [line.split()[1:] for line in self.stderr.splitlines() if line[:6] == "calls "]
        journeys, stages, steps = (sum(map(int, column)) for column in zip(*printed))
        rows = {row.get("sym"): row
                for row in having(self.rows("--calls --mode user"), dso="/usr/bin/migrant")}
        self.assertEqual([(rows[sym]["calls"], "partial" in rows[sym])
                          for sym in ("travel", "journey", "stage", "step")],
                         [(3, False), (journeys, False), (stages, False), (steps, False)])
        self.assertEqual(rows["journey"]["total"], rows["journey"]["self"] + rows["stage"]["total"])
        self.assertEqual([(row["sym"], row["calls"]) for row in self.rows("--callers stage")],
                         [("journey", stages)])
        self.assertRegex(self.read("export --format folded --mode user -o -").decode(),
                         r"(?m);main;travel;journey;stage;step \d+$")
        if self.guest.kernel.traceable:
            entry, = having(self.rows("--syscalls"), sym="sys_sched_setaffinity")
            self.assertEqual((entry["calls"], "partial" in entry), (stages, False))

    @slow
    def test_a_trip_to_a_core_that_is_not_traced(self):
        self.record("-t n0.p0.c1 -C 1 -- migrant")
        journey, = having(self.rows("--calls --mode user"), sym="journey")
        self.assertNotIn("max", journey)


class Process(FrozenTest):
    buffer_mib = 512

    def test_a_sleeper_that_turns_busy_in_old_and_new_threads(self):
        workload = self.start("stores 50 serve")
        reader = self.guest.start(f"exec htmtap record -o run {CPU_1} -p {workload.pid}")
        self.await_stops(reader, 2)
        workload.signal(signal.SIGUSR1)
        done = reader.wait()
        self.assertEqual((done.status, workload.wait().status), (0, 0), done.stderr)
        self.take_recording()
        self.assert_whole_calls(3, 50)
        self.assertIn(b"has ended", done.stderr)

    def test_its_data_has_names_in_the_last_window(self):
        workload = self.start("stores 1 serve")
        reader = self.guest.start(f"exec htmtap record -o run {CPU_1} -p {workload.pid}")
        self.await_stops(reader, 8)
        workload.signal(signal.SIGUSR1)
        self.assertEqual((reader.wait().status, workload.wait().status), (0, 0))
        self.take_recording()
        self.assertEqual([(row.get("addr_sym"), row["count"])
                          for row in self.rows("--sym fill --op store --sort addr_sym")],
                         [("cells", 3 * BATCH)])

    def test_a_cpu_that_is_not_traced(self):
        workload = self.start("taskset 1 stores 1 forever")
        reader = self.guest.start(f"exec htmtap tail -t n0.p0.c1 --freeze -p {workload.pid} "
                                  + WINDOWS)
        self.assertTrue(reader.wait_for(b'"type":"gap"'), reader.stderr)
        reader.signal(signal.SIGINT)
        done = reader.wait()
        *gaps, summary = parse(done.stdout, "gap", "summary")
        self.assertEqual(({gap["cause"] for gap in gaps}, summary["workload_whole"], done.status),
                         ({"untraced-cpu"}, False, 3))
        self.assertIn(b"ran on a CPU that is not traced", done.stderr)

    def await_state(self, pid, state):
        self.guest.check(f"""for thread in /proc/{pid}/task/*/status; do
            until grep -q '^State:.[{state}]' $thread; do sleep 0.05; done
        done""")

    def attach(self, workload):
        reader = self.guest.start(f"exec htmtap tail {CPU_1} -p {workload.pid} {WINDOWS}")
        self.await_windows(reader, 1)
        return reader

    def await_windows(self, reader, count):
        for _ in range(count):
            reader.stdout.clear()
            self.assertTrue(reader.wait_for(b'"type":"window"'), reader.stderr)

    def ask(self, workload):
        workload.stderr.clear()
        self.guest.check(f"kill -USR1 {workload.pid}")

    def test_signals_and_job_control(self):
        workload = self.start("stores 1 forever")
        reader = self.attach(workload)
        self.guest.check(f"kill -STOP {workload.pid}")
        self.await_windows(reader, 3)
        self.ask(workload)
        self.await_windows(reader, 2)
        self.assertEqual(workload.stderr, b"")
        self.guest.check(f"kill -CONT {workload.pid}")
        self.assertTrue(workload.wait_for(b"answer"))
        self.guest.check(f"kill -STOP {workload.pid}")
        reader.signal(signal.SIGINT)
        self.assertEqual(reader.wait().status, 0)
        self.await_state(workload.pid, "T")

    def test_killed(self):
        workload = self.start("stores 1 forever")
        for state in HELD, "R":
            reader = self.attach(workload)
            # On the traced CPU, this loop would fill the windows.
            self.guest.check(f"""taskset -p 1 $$
                                 until read -r _ _ now _ </proc/{workload.pid}/stat &&
                                 [ -z "${{now#[{state}]}}" ]; do :; done
                                 kill -KILL {reader.pid}""")
            self.assertEqual(reader.wait().status, 128 + signal.SIGKILL)
            self.await_state(workload.pid, "R")
            self.ask(workload)
            self.assertTrue(workload.wait_for(b"answer"))
            self.assert_released()

    def test_a_command_outlives_a_killed_htmtap(self):
        reader = self.start(f"htmtap tail {CPU_1} {WINDOWS} --delay 1s -- stores 1 forever")
        pid = int(self.guest.check("pidof stores"))
        self.await_state(pid, HELD)
        self.guest.check(f"kill -KILL {reader.pid}")
        self.await_state(pid, "R")
        self.await_release()

    def await_release(self):
        self.guest.check("while grep -qs '(htmtap[^)]*) [^Z]' /proc/[0-9]*/task/*/stat; "
                         "do sleep 0.1; done")
        self.assert_released()

    def test_a_process_that_cannot_be_held(self):
        self.htmtap(f"tail -t n0.p0.c1 {WINDOWS} --freeze -p $(pidof ksoftirqd/0)", status=1)
        self.assertIn("that is a kernel thread", self.stderr)
        self.assert_released()


class Sleepers(FrozenTest):
    def test_no_system_call_notices(self):
        workload = self.start("sleepers calls")
        reader = self.guest.start(f"exec htmtap record -o run {CPU_1} -p {workload.pid}")
        self.await_stops(reader, 6)
        workload.signal(signal.SIGUSR1)
        done, slept = reader.wait(), workload.wait()
        self.assertEqual((done.status, slept.status), (0, 0), done.stderr + slept.stderr)
        self.assertIn(b"and traced whole", done.stderr)

    def test_a_stack_survives_a_wake_up_between_windows(self):
        reader = self.start(f"htmtap record -o run {CPU_1} -- sleepers calls")
        self.await_stops(reader, 6)
        self.guest.check("kill -USR1 $(pidof sleepers)")
        done = reader.wait()
        self.take_recording()
        self.assertEqual(parse(self.read("report --json"))[-1]["command_status"], 0, done.stderr)
        polls = int(done.stderr.partition(b"polls ")[2].split()[0])
        row, = having(self.rows("--calls --mode user"), sym="poll_briefly")
        self.assertEqual((row["calls"], "partial" in row), (polls, False))
        caller, = self.rows("--callers poll_briefly")
        self.assertEqual((caller["sym"], caller["calls"]), ("in_short_epolls", polls))

    def test_a_thousand_that_sleep_are_never_woken(self):
        workload = self.start("taskset 2 sleepers idle 1000")
        threads = f"/proc/{workload.pid}/task/*/status"
        but_main = f"grep -v task/{workload.pid}/"
        self.guest.check(
            f"until [ $(grep '^State:.S' {threads} | {but_main} | wc -l) = 1000 ]; do :; done")

        def switches():
            return self.guest.check(f"grep ctxt_switches {threads} | {but_main}")

        before = switches()
        self.record_whole(f"{CPU_1} -p {workload.pid} --windows 5")
        self.assertIn("and traced whole", self.stderr)
        self.assertEqual([row["tid"] for row in self.rows("--sort tid")], [workload.pid])
        self.assertListEqual(switches().splitlines(), before.splitlines())

    def assert_crowd_meets(self, count):
        self.record_whole(f"{CPU_1} --mode user -- sleepers crowd {count}")
        *rows, summary = parse(self.read("report --calls --json"))
        self.assertEqual((summary["workload_whole"], summary["command_status"]), (True, 0))
        meet, = having(rows, sym="meet")
        self.assertEqual((meet["calls"], "partial" in meet), (count, False))

    def test_many_that_wake_at_once(self):
        self.assert_crowd_meets(30)

    @slow
    def test_a_thousand_that_wake_at_once(self):
        self.assert_crowd_meets(1000)
