# SPDX-License-Identifier: GPL-2.0-or-later
"""Targets are freed although firmware is slow, the terminal is lost, or the kernel is replaced."""
import re
import signal
import time

from guest import Guest
from lib.live import TARGET, LiveTest
from lib.reader import parse

CAPTURE = f"htmtap tail -t {TARGET} --json -F seq --window 1h"
UNTIL_RUNNING = "until hvmodel --status | grep -q running; do sleep 0.1; done"


class Capturing(LiveTest):
    def capture(self, command=CAPTURE, options=""):
        self.serve(options=options)
        reader = self.guest.start(f"exec {command}")
        self.guest.check(UNTIL_RUNNING)
        return reader


class Release(Capturing):
    def test_firmware_that_asks_for_ten_seconds(self):
        reader = self.capture(options="--fail deconfigure:1:9904:always")
        reader.signal(signal.SIGKILL)
        self.guest.check("sleep 6; hvmodel --heal")
        reader.wait()
        self.assert_released()

    def test_hangup_ends_a_recording_cleanly(self):
        reader = self.capture(f"htmtap record -t {TARGET} --window 1h -o kept")
        reader.signal(signal.SIGHUP)
        self.assertEqual(reader.wait().status, 0)
        self.assert_released()
        self.assertEqual(len(parse(self.htmtap("tail -i kept --json -F seq"), "insn")), 4)

    def test_hangup_stays_ignored_under_nohup(self):
        reader = self.capture(f"sh -c \"trap '' HUP; exec {CAPTURE}\"")
        ignored = re.search(rb"SigIgn:\s*(\w+)", self.guest.get(f"/proc/{reader.pid}/status"))
        self.assertTrue(int(ignored[1], 16) & 1 << signal.SIGHUP - 1)


class Kexec(Capturing):
    def setUp(self):
        self.guest = self.enterContext(Guest())

    def test_the_next_kernel_finds_the_target_free(self):
        self.capture()
        self.guest.start("kexec_loop")
        self.guest.alive = False  # it answers no more commands
        deadline = time.monotonic() + 120
        while "at shutdown" not in self.guest.console() and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertIn("hvmodel: 0 targets are configured at shutdown", self.guest.console())
