# SPDX-License-Identifier: GPL-2.0-or-later
"""A COMMAND behaves as it would without htmtap, and what it leaves behind is not pinned."""
from lib.executed import ExecutedTest

CPU_1 = "-t n0.p0.c1 -C 1"


class Daemon(ExecutedTest):
    """What COMMAND leaves behind gets the CPUs that htmtap was started with."""
    START = "setsid sh -c 'sleep 600 & echo $! >daemon' </dev/null >/dev/null 2>&1"

    def cpus(self, pid="$(cat daemon)"):
        return self.guest.check(f"grep Cpus_allowed_list /proc/{pid}/status").split()[1]

    def test_when_the_command_ends(self):
        self.guest.put("script", f"{self.START}; grep Cpus_allowed_list /proc/$(cat daemon)/status"
                       .encode())
        done = self.guest.run(f"taskset 3 htmtap record -o run {CPU_1} --delay 600s "
                              "-- sh script")
        self.assertEqual((done.status, done.stdout.split()[1:]), (0, [b"1"]), done.stderr)
        self.assertEqual(self.cpus(), b"0-1")

    def test_when_htmtap_is_killed(self):
        self.guest.put("script", f"{self.START}; echo ready $$; exec sleep 600".encode())
        reader = self.guest.start(f"exec taskset 3 htmtap record -o run {CPU_1} --freeze "
                                  "--delay 600s -- sh script")
        reader.wait_for(b"\n")
        command = int(reader.stdout.split()[1])
        self.assertEqual((self.cpus(), self.cpus(command)), (b"1", b"1"))
        self.guest.check("""kill -KILL $(pidof htmtap)
                            while grep -qs '(htm-unpin) [^Z]' /proc/[0-9]*/stat
                            do sleep 0.1; done""")
        self.assertEqual((self.cpus(), self.cpus(command)), (b"0-1", b"0-1"))


class Signals(ExecutedTest):
    def test_one_that_is_ignored_breaks_no_system_call(self):
        self.htmtap(f"record -o run {CPU_1} --delay 600s -- sleepers ignore")
        self.assertIn("undisturbed", self.stderr)

    def test_it_has_no_tracer(self):
        status = self.htmtap(f"record -o run {CPU_1} --delay 600s -- cat /proc/self/status")
        self.assertIn(b"TracerPid:\t0\n", status)
