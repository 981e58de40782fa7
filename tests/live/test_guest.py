# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest itself: what every other live test relies on."""

import os
import random
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from guest import KERNEL, MMU, GuestError, GuestTestCase
from guest.kernels import NEEDED_OPTIONS, RELEASE_HEADER, TREE_FILES

RUN = Path(__file__).resolve().parents[1] / "guest/run"


class Commands(GuestTestCase):
    def test_bytes_pass_unchanged_and_apart(self):
        data = random.Random(1).randbytes(5_000_000)
        self.guest.put("/tmp/a b", data)
        result = self.guest.run("cat '/tmp/a b'; head -c 70000 >&2; exit 9", stdin=data[::-1])
        self.assertTrue(result == (9, data, data[::-1][:70000]))

    def test_status_of_a_missing_program(self):
        self.assertEqual(self.guest.run(["no-such-program"]).status, 127)

    def test_background_command_takes_a_signal(self):
        process = self.guest.start("echo ready; sleep 1000")
        self.assertTrue(process.wait_for(b"ready"))
        self.assertEqual(self.guest.check("echo other"), b"other\n")
        process.signal(signal.SIGTERM)
        self.assertEqual(process.wait().status, 128 + signal.SIGTERM)

    def test_child_left_behind_does_not_hold_the_command(self):
        self.assertEqual(self.guest.run("sleep 1000 & echo done"), (0, b"done\n", b""))

    def test_the_agent_keeps_off_cpu_1_and_commands_do_not(self):
        agent, command = self.guest.check("taskset -p $PPID; taskset -p $$").splitlines()
        self.assertEqual((agent.split()[-1], command.split()[-1]), (b"1", b"3"))

    def test_check_stops_at_the_first_failure(self):
        with self.assertRaisesRegex(GuestError, "status 1:\nwhy"):
            self.guest.check("echo why >&2; false; true")


class Machine(GuestTestCase):
    def test_kernel_and_mmu_are_the_chosen_ones(self):
        self.assertEqual(self.guest.check("uname -r").decode().strip(), self.guest.kernel.release)
        self.assertRegex(self.guest.get("/proc/cpuinfo").decode().lower(), rf"mmu\s*: {MMU}")
        small_pages = "PPC_4K_PAGES" in self.guest.kernel.options
        self.assertEqual(small_pages, {"6.12-4k": True, "6.12": False}.get(KERNEL, small_pages))
        self.assertRegex(self.guest.get("/proc/self/smaps").decode(),
                         rf"KernelPageSize: +{4 if small_pages else 64} kB")

    def test_unprivileged_user(self):
        self.assertEqual(self.guest.check("su user -c 'id -u'"), b"1000\n")

    def test_memory_comes_and_goes(self):
        block = "/sys/devices/system/node/node1/memory9"
        self.assertEqual(self.guest.add_memory(1, node=1), range(0x90000000, 0xa0000000))
        self.assertEqual(self.guest.get(f"{block}/state"), b"online\n")
        self.guest.remove_memory(1)
        self.assertEqual(self.guest.run(["test", "-e", block]).status, 1)

    def test_kernel_warning_is_a_failure(self):
        with self.assertRaisesRegex(GuestError, "reported trouble(.|\n)*WARNING: pretended"):
            self.guest.run("echo '<4>WARNING: pretended' >/dev/kmsg; sleep 1000")
        self.assertFalse(self.guest.alive)


class CommandLine(unittest.TestCase):
    def test_files_arguments_outputs_and_status(self):
        words = ["", "a b", "$HOME", "'\"\\", "--kernel", "--", os.fsdecode(b"\xff\n")]
        script = "cat /in/*; printf '[%s]' \"$@\" >&2; exit 42"
        with tempfile.NamedTemporaryFile(suffix=" x") as file:
            Path(file.name).write_bytes(bytes(range(256)))
            done = subprocess.run([RUN, "--copy", file.name, "--", "sh", "-c", script, "sh",
                                   *words], capture_output=True)
        self.assertEqual((done.returncode, done.stdout, done.stderr),
                         (42, bytes(range(256)), os.fsencode("".join(f"[{w}]" for w in words))))

    def test_hang_is_a_failure(self):
        done = subprocess.run([RUN, "--timeout", "0.1", "--", "sleep", "1000"], capture_output=True)
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"the guest hangs", done.stderr)


class OwnKernel(unittest.TestCase):
    """A tree of empty files, since a real one takes too long to build."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.tree = self.folder / "my tree"
        for name in TREE_FILES:
            (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
            (self.tree / name).touch()
        self.make("1.0-mine", NEEDED_OPTIONS)

    def make(self, release, options):
        (self.tree / RELEASE_HEADER).write_text(f'#define UTS_RELEASE "{release}"\n')
        (self.tree / ".config").write_text("".join(f"CONFIG_{name}=y\n" for name in options))

    def path(self, part, kernel="my tree"):
        done = subprocess.run([RUN.with_name("path"), part, "--kernel", kernel], text=True,
                              capture_output=True, cwd=self.folder,
                              env={**os.environ, "HTMTAP_CACHE": self.folder / "cache"})
        return done.stderr if done.returncode else Path(done.stdout.strip())

    def test_it_is_used_in_place_and_follows_a_new_build(self):
        files = sorted(self.tree.rglob("*"))
        self.assertEqual(self.path("kdir"), self.tree)
        self.make("2.0-mine", NEEDED_OPTIONS)
        image = self.path("vmlinux")
        self.assertEqual((image.name, image.resolve()), ("vmlinux-2.0-mine", self.tree / "vmlinux"))
        self.assertEqual(sorted(self.tree.rglob("*")), files)

    def test_what_cannot_boot_is_refused_with_the_cause(self):
        self.assertIn("there is no kernel '6.2'; give 6.1,", self.path("kdir", "6.2"))
        self.make("1.0", NEEDED_OPTIONS - {"KPROBES", "TMPFS"})
        self.assertIn("needs CONFIG_KPROBES, CONFIG_TMPFS;", self.path("kdir"))
        self.make("1.0", NEEDED_OPTIONS | {"MODULE_SIG_FORCE"})
        self.assertIn("modules are not signed", self.path("kdir"))
        (self.tree / "vmlinux").unlink()
        self.assertIn("has no vmlinux, so it is no built kernel tree", self.path("kdir"))
