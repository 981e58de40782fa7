# SPDX-License-Identifier: GPL-2.0-or-later
"""A capture that is stopped, debugged or frozen goes on where it was."""
from lib.live import TARGET, LiveTest, loads

RECORDS = 1000 * 256  # more than a pipe, the ring and two workers' small pieces hold together
PAUSES = {
    "stop": """
        kill -STOP $pid
        while grep ^State /proc/$pid/task/*/status | grep -qv stopped; do sleep 0.05; done
        kill -CONT $pid""",
    "debugger": "attach $(ls /proc/$pid/task)",
    "freezer": """
        echo $pid >cgroup/job/cgroup.procs
        echo 1 >cgroup/job/cgroup.freeze
        until grep -q 'frozen 1' cgroup/job/cgroup.events; do sleep 0.05; done
        echo 0 >cgroup/job/cgroup.freeze
        echo $pid >cgroup/cgroup.procs"""}


class Suspend(LiveTest):
    def setUp(self):
        super().setUp()
        self.guest.check("mkdir cgroup; mount -t cgroup2 none cgroup; mkdir cgroup/job")
        self.addCleanup(self.guest.check, "rmdir cgroup/job; umount cgroup")

    def pause_in_every_way(self, reader):
        for script in PAUSES.values():
            self.guest.check(f"pid={reader.pid}\n{script}", timeout=120)

    def test_while_the_ring_is_full(self):
        self.serve(loads(RECORDS).bytes())
        self.guest.check("echo 64 >/sys/module/htmtap/parameters/chunk_kb")
        reader = self.guest.start(
            f"mkfifo out; exec htmtap tail -t {TARGET} -F seq --windows 1 --threads 2 1<>out")
        self.guest.check(f"""
            until grep -q pipe_write /proc/{reader.pid}/task/*/wchan; do sleep 0.1; done
            until grep -qs emitter_await_room /proc/[0-9]*/stack; do sleep 0.1; done
            """)
        self.pause_in_every_way(reader)
        lines = self.guest.check("cat out").split()
        status, _, stderr = reader.wait()
        self.assertEqual((status, list(map(int, lines))), (0, list(range(RECORDS))), stderr)
        self.assertIn(b"256000 decoded, 256000 delivered, 0 filtered, 0 lost", stderr)
        self.assert_released()

    def test_while_the_hypervisor_is_busy(self):
        self.serve()
        for operation, call in [("start", 1), ("stop", 2), ("dump", 2), ("deconfigure", 2)]:
            with self.subTest(operation):
                self.guest.check("hvmodel --off --trace trace --map map "
                                 f"--fail {operation}:{call}:9902:always")
                reader = self.guest.start(
                    f"exec htmtap tail -t {TARGET} -t n0.p0.c1 -F seq --windows 1")
                self.guest.check("until hvmodel --status | grep -q ':9902,'; do sleep 0.1; done")
                self.pause_in_every_way(reader)
                self.guest.check("hvmodel --heal")
                status, _, stderr = reader.wait()
                self.assertEqual(status, 0, stderr)
                self.assertIn(b"8 decoded, 8 delivered, 0 filtered, 0 lost", stderr)
                self.assert_released()

    def test_a_handler_ends_the_request(self):
        self.serve()
        for request in ("start", "stop"):
            self.guest.check("hvmodel --fail map:2:9905")
            self.assertEqual(self.guest.check(["handled_signal", request]), b"EINTR\nok\n")
            self.assert_released()
