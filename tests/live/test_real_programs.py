# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's sqlite3 and redis give their own results under htmtap, and htmtap's agree with them."""
import os
import re
import signal
import unittest

from guest import Guest
from lib import packaged
from lib.executed import ExecutedTest, having
from lib.reader import parse

CPU_1 = "-t n0.p0.c1 -C 1"
TRACING = "/sys/kernel/tracing"


@unittest.skipIf({"HTMTAP_KERNEL", "HTMTAP_MMU"} & set(os.environ), "one kernel was asked for")
class RealProgram(ExecutedTest):
    own = None

    @classmethod
    def shared_guest(cls):
        """With 64 KiB pages, QEMU can kill a program whose probes come or go."""
        if not (RealProgram.own and RealProgram.own.alive):
            RealProgram.own = Guest(kernel="6.12-4k")
            packaged.install(RealProgram.own)
        return RealProgram.own

    def randomise_addresses(self):
        """Not here, where QEMU would translate large programs again and again."""

    def setUp(self):
        super().setUp()
        self.guest.check("hvmodel --buffer-size 4G")

    def summary(self):
        return parse(self.read("report --json"))[-1]

    def assert_calls(self, function, count):
        row, = having(self.rows("--calls --mode user"), sym=function)
        self.assertEqual((row["calls"], "partial" in row), (count, False), function)


def tearDownModule():
    if RealProgram.own:
        RealProgram.own.close()


class Sqlite(RealProgram):
    ROWS = 5
    SQLITE = "sqlite3 -readonly db 'select n * n from numbers'"

    def setUp(self):
        super().setUp()
        self.guest.check(["sqlite3", "db", "create table numbers as select value as n "
                                           f"from generate_series(1, {self.ROWS})"])

    def record_query(self, options):
        output = self.htmtap(f"record -o run {CPU_1} {options} -- {self.SQLITE}")
        self.assertEqual(output.split(), [b"%d" % (n * n) for n in range(1, self.ROWS + 1)])
        self.recording = self.checked(self.guest.get("run"))
        self.assert_released()
        summary = self.summary()
        self.assertEqual((summary["command_status"], summary["lost"]), (0, 0))
        return summary

    def user_code(self, function):
        listed = self.read(f"tail --inside {function} --mode user --fields dso,ip,insn")
        self.assertTrue(listed)
        return listed.splitlines()

    def test_recorded_triggered_and_frozen(self):
        """The shell asks for the type of each value that it prints."""
        function = "sqlite3_column_type"
        self.assertTrue(self.record_query("--mode user")["complete"])
        self.assert_calls(function, self.ROWS)
        whole = self.user_code("sqlite3_step")
        opening = self.user_code("sqlite3_open_v2")

        summary = self.record_query("--inside sqlite3_open_v2")
        self.assertEqual((summary["triggers"], summary["missed_calls"]), (1, 0))
        self.assertListEqual(self.user_code("sqlite3_open_v2"), opening)

        summary = self.record_query("--freeze --mode user")
        self.assertTrue(summary["workload_whole"])
        self.assertGreater(summary["windows"], 1)
        self.assert_calls(function, self.ROWS)
        self.assertListEqual(self.user_code("sqlite3_step"), whole)


class Redis(RealProgram):
    REQUESTS = 4

    def setUp(self):
        super().setUp()
        self.counter = 0
        self.server = self.guest.start("exec redis-server --port 0 --unixsocket socket --save '' "
                                       "--hz 1 --enable-debug-command yes")
        self.assertTrue(self.server.wait_for(b"ready to accept connections"), self.server.stdout)

    def redis(self, command):
        return self.guest.check(f"redis-cli -s socket {command}").decode()

    def attach(self, options):
        """Returns once htmtap traces, or waits for a trigger."""
        self.reader = self.guest.start(f"exec htmtap record -o run {CPU_1} -p {self.server.pid} "
                                       f"{options}")
        self.guest.check(f"""until grep -qsx htmtap:windows /proc/{self.reader.pid}/task/*/comm; do
                                 kill -0 {self.reader.pid}; sleep 0.2
                             done""")

    def await_trace(self):
        while not having(self.model()["targets"], state="running") and self.reader.status is None:
            self.guest.check("sleep 0.2")

    def increment(self, times=REQUESTS):
        self.assertEqual(self.redis(f"-r {times} incr counter").split(),
                         [str(self.counter + 1 + done) for done in range(times)])
        self.counter += times

    def finish(self, interrupt=True):
        if interrupt:
            self.reader.signal(signal.SIGINT)
        done = self.reader.wait()
        self.assertEqual(done.status, 0, done.stderr)
        self.recording = self.checked(self.guest.get("run"))
        self.assert_released()
        self.assertEqual(self.redis("get counter").strip(), str(self.counter))
        return self.summary()

    def test_recorded(self):
        self.attach("--last 100000000")
        self.await_trace()
        self.increment()
        self.finish()
        self.assert_calls("incrDecrCommand", self.REQUESTS)

    def test_some_requests(self):
        """Those that come while a window drains are missed."""
        self.attach("--inside processCommand --windows 2")
        while self.reader.status is None:
            self.increment(1)
        summary = self.finish(interrupt=False)
        self.assertEqual(summary["triggers"] - summary["missed_calls"], 2)
        self.assertLessEqual(summary["probed_calls"], self.counter)
        self.assert_calls("processCommand", 2)
        self.assert_calls("incrDecrCommand", 2)

    def test_the_slow_request(self):
        self.guest.check("hvmodel --buffer-size 256M")
        self.attach("--inside call --slower-than 3s --windows 1")
        self.await_trace()
        self.increment()
        self.assertEqual(self.redis("debug sleep 3").strip(), "OK")
        summary = self.finish(interrupt=False)
        self.assertEqual((summary["triggers"], summary["probed_calls"]), (1, self.REQUESTS + 1))
        self.assert_calls("debugCommand", 1)
        self.assertFalse(having(self.rows("--sort sym"), sym="incrDecrCommand"))

    @unittest.skipUnless(os.environ.get("HTMTAP_QUIET_HOST"), "'make test-quiet' runs it")
    def test_a_crash_with_its_memory_test(self):
        """redis's handler tests all its memory, which is many times what the buffer holds."""
        self.guest.check("hvmodel --buffer-size 64M")
        self.reader = self.guest.start(f"exec htmtap report --crash --json {CPU_1} "
                                       f"-p {self.server.pid}")
        self.await_trace()
        self.guest.run("redis-cli -s socket debug segfault")
        crash, = parse(self.reader.wait().stdout, "row")
        self.assertIn(b"Fast memory test PASSED", self.server.wait().stdout)
        self.assertEqual((crash["fault"], crash["sym"], crash["handler"]["end"]),
                         (True, "debugCommand", "untraced"))

    def switches_of_helpers(self):
        pid = self.server.pid
        return self.guest.check(f"cd /proc/{pid}/task; "
                                "grep ctxt_switches $(grep -l '^Name:.bio_' */status)")

    def test_frozen(self):
        """The kernel's own tracer says how redis's system calls ended."""
        self.addCleanup(self.guest.check, f"rmdir {TRACING}/instances/redis")
        self.guest.check(f"""cd {TRACING}/instances; mkdir redis; cd redis
                             echo $(ls /proc/{self.server.pid}/task) >set_event_pid
                             echo 1 >events/raw_syscalls/sys_exit/enable""")
        switches = self.switches_of_helpers()
        self.attach("--freeze")
        self.increment()
        summary = self.finish()
        self.assertTrue(summary["workload_whole"])
        self.assertGreater(summary["windows"], 1)
        self.assert_calls("incrDecrCommand", self.REQUESTS)
        self.assertEqual(self.switches_of_helpers(), switches)
        results = {int(result) for result in re.findall(
            rb"NR \d+ = (-?\d+)", self.guest.get(f"{TRACING}/instances/redis/trace"))}
        self.assertTrue(results)
        # EINTR, and the kernel's own codes for a call that is to begin again
        self.assertFalse(results & {-4, -512, -513, -514, -516})
