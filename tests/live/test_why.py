# SPDX-License-Identifier: GPL-2.0-or-later
"""why, check and the heap reports, on what the guest's own kernel and C library execute."""
import json
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from guest import KERNEL
from guest.build import BUILD, build
from guest.cache import CROSS_COMPILE, tool
from lib.executed import ExecutedTest, having
from lib.reader import ROOT, parse

CPU_1 = "-t n0.p0.c1 -C 1"
STACKS = "stack", "freed", "allocated"


def caller(stack):
    """The first function that is the program's own"""
    return next(frame["sym"] for frame in stack if "libc" not in frame.get("dso", "libc"))


class WhyTest(ExecutedTest):
    def setUp(self):
        super().setUp()
        self.need_kernel_traces()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def read(self, arguments):
        """The instruction that faults is only in the program's file."""
        if not (self.folder / "usr").exists():
            (self.folder / "usr").mkdir()
            (self.folder / "usr/bin").symlink_to(BUILD / "programs")
        return super().read(f"{arguments} --symfs {self.folder}")

    def way(self, arguments):
        self.steps = parse(self.read(f"why --json {arguments}"), "row")
        return [(row["step"], caller(row["stack"]) if "stack" in row else None)
                for row in self.steps]

    def way_with_blocks(self, arguments):
        """Partial steps may lack their blocks, and a busy host can make any trace that long."""
        way = self.way(arguments)
        if having(self.steps, partial=True):
            self.way(f"{arguments} --whole")
        return way


class Pointers(WhyTest):
    def test_ways(self):
        self.record(f"{CPU_1} -- bad_pointers reuse overrun pipe thread fork register index")
        self.read("check")
        with self.subTest("reuse"):
            self.assertEqual(self.way_with_blocks("--crash --comm reuse")[:6], [
                ("use", "task_run"), ("load", "task_run"), ("store", "task_queue"),
                ("store", "task_prepare"), ("load", "task_prepare"), ("store", "log_text")])
            self.assertRegex(self.steps[4]["alloc_site"], r"^session_open bad_pointers.c:\d+$")
            self.assertEqual((self.steps[4]["alloc_offset"], caller(self.steps[4]["freed"])),
                             (16, "session_expire"))
            self.assertRegex(self.steps[5]["alloc_site"], "^log_text ")
        with self.subTest("overrun"):
            self.assertEqual(self.way("--crash --comm overrun"), [
                ("use", "format"), ("load", "format"), ("store", "pad"), ("constant", "pad")])
            self.assertEqual(self.steps[0]["value"], "0x" + "40" * 8)
        for name in "pipe", "thread", "fork", "register":
            with self.subTest(name):
                self.assertEqual(self.way(f"--crash --comm {name}")[-1], ("constant", "invent"))
                self.assertEqual((self.steps[0]["addr"], self.steps[-1]["value"]), ("0x1230",) * 2)
                self.assertEqual(self.steps[0]["tid"] == self.steps[-1]["tid"], name == "register")
        self.assertEqual(len(self.steps), 2)
        with self.subTest("index"):
            self.assertEqual(self.way("--crash --comm index")[0], ("use", "bump"))
            use = self.steps[0]
            self.assertEqual(self.way(f"--at {use['at']} --reg {use['other_reg']}")[-1],
                             ("constant", "far_index"))
        with self.subTest("--var"):
            self.assertEqual(self.way("--var queued.counter --comm reuse")[:2],
                             [("store", "task_queue"), ("store", "task_prepare")])
        with self.subTest("report --crash"):
            crash, = self.rows("--crash --comm thread")
            self.assertEqual((crash["addr"], crash["why"][-1]["sym"]), ("0x1230", "invent"))

    def test_from_the_flight_recorder(self):
        """dd wraps the buffer. That is large, since the kernel may spin after the fault on a lock
        whose holder a busy host has preempted."""
        self.guest.check("hvmodel --buffer-size 64M")
        command = "dd if=/dev/zero of=/dev/null bs=1 count=6000 2>&-; exec bad_pointers overrun"
        steps = parse(self.htmtap(f"why --crash --json {CPU_1} -- sh -c '{command}'"))
        self.assertEqual([row["sym"] for row in steps[:-1]], ["format", "format", "pad", "pad"])
        self.assertEqual(steps[-1]["overwritten"], 1)

    def test_the_doctor_checks_its_dump(self):
        self.assertRegex(self.htmtap(f"doctor {CPU_1}").decode(),
                         r"ok +check +flow passed \d+ tests, addresses passed \d+ tests")


class WithoutTheKernel(WhyTest):
    def values(self):
        return [(row.get("value"), row.get("assumed")) for name in ("kept", "signalled")
                for row in parse(self.read(f"tail --json --op store --var {name} -F value,assumed"),
                                 "insn")]

    def test_a_fault_at_the_target_of_a_call(self):
        self.record(f"{CPU_1} -- hidden_targets")
        self.assertEqual([value for value, _ in self.values()], ["0x1234", "0xb"])
        self.recording = self.read("record --mode user -o -")
        self.assertEqual(self.values(), [("0x1234", True), (None, None)])
        self.assertEqual(self.way("--var kept"), [("store", "keep"), ("constant", "main")])


class Heap(WhyTest):
    FAULTS = "freed reused moved twice past far"
    MEMCHECK = {"Invalid free": "double-free", "free'd": "use-after-free", "after a": "overflow"}

    def valgrind(self, *arguments):
        """Runs a build for this machine."""
        tool("gcc", "-O0", "-g", "-o", self.folder / "native",
             ROOT / "tests/programs/heap_faults.c")
        return subprocess.run(["valgrind", "-q", *arguments], cwd=self.folder, text=True,
                              capture_output=True, check=True).stderr

    def memcheck_errors(self):
        errors = []
        report = self.valgrind("./native", *self.FAULTS.split())
        for text in re.split(r"(?m)^==\d+== $", report)[:-1]:
            kind = next(kind for words, kind in self.MEMCHECK.items() if words in text)
            stacks = re.split(r"Address|Block was", text)
            errors.append((kind, *(re.findall(r": (\w+) \(heap_faults", part)[0]
                                   for part in stacks)))
        return errors

    def dhat_blocks(self):
        self.valgrind("--tool=dhat", "--dhat-out-file=dhat", "./native", "none")
        profile, blocks = json.loads((self.folder / "dhat").read_text()), Counter()
        for point in profile["pps"]:
            blocks[re.findall(r": (\w+) \(heap_faults", " ".join(
                profile["ftbl"][frame] for frame in point["fs"]))[0]] += point["tbk"]
        return blocks

    def test_errors_and_blocks_are_those_of_valgrind(self):
        self.record(f"{CPU_1} -- heap_faults {self.FAULTS} pool none")
        rows = self.rows("--heap-errors")
        self.assertEqual([row["count"] for row in rows], [1, 1, 1, 1, 1 + 16])
        self.assertEqual({(row["error"], *(caller(row[key]) for key in STACKS if key in row))
                          for row in rows}, set(self.memcheck_errors()))

        # DHAT counts a block that has been moved where it was first allocated.
        ours = Counter()
        for row in (row for comm in ("heap_faults", "none")
                    for row in self.rows(f"--heap --mode user --comm {comm}")):
            function = row.get("alloc_site", "").partition(" ")[0]
            ours["make_sized" if function == "grow" else function] += row.get("blocks", 0)
        self.assertEqual(+ours, self.dhat_blocks())

        error, = self.rows("--heap-errors --comm pool --allocator pool_take,pool_give")
        self.assertEqual((error["error"], error["sym"], error["alloc_offset"]),
                         ("use-after-free", "peek", 24))
        rows = self.rows("--comm none --sym make --op store --cache --sort alloc_site,alloc_offset")
        self.assertEqual({row["count"] for row in rows if "alloc_site" in row}, {10})

    def test_threads_and_containers(self):
        source, program = ROOT / "tests/samples/thread_blocks.cc", self.folder / "tmp/blocks"
        program.parent.mkdir()
        tool(f"{CROSS_COMPILE}g++", "-O2", "-g", "-pthread", "-static-libstdc++", "-static-libgcc",
             source, "-o", program)
        self.guest.put("blocks", program)
        self.guest.check("chmod +x blocks")
        self.record(f"{CPU_1} -- ./blocks")
        self.assertEqual(self.rows("--heap-errors"), [])
        line = source.read_text().partition("// the nodes")[0].count("\n") + 1
        self.assertEqual([(row["blocks"], row["freed"]) for row in self.rows("--heap --mode user")
                          if row.get("alloc_site", "").endswith(f" {source.name}:{line}")],
                         [(40, 40)])


class Stale(WhyTest):
    def setUp(self):
        super().setUp()
        kernel = build(KERNEL).kernel
        modules = self.folder / "lib/modules" / self.guest.check("uname -r").decode().strip()
        shutil.copytree(ROOT / "tests/modules", modules)
        tool(*kernel.build_prefix, "make", "-s", "-C", kernel.build, f"M={modules}",
             "ARCH=powerpc", f"CROSS_COMPILE={CROSS_COMPILE}", "modules")
        self.guest.put("stale.ko", modules / "stale.ko")
        self.guest.check("insmod stale.ko")
        self.addCleanup(self.guest.close)

    def test_uses_after_free_in_a_module(self):
        with self.subTest("unnoticed"):
            self.unnoticed()
        with self.subTest("oops"):
            self.oops()

    def unnoticed(self):
        self.record(f"{CPU_1} --last 1000000 -- cat /proc/stale_read /proc/stale_cached")
        error, cached = sorted(self.rows("--heap-errors"), key=lambda row: row["sym"])
        self.assertEqual((error["error"], error["sym"], error["alloc_offset"]),
                         ("use-after-free", "stale_complete", 8))
        self.assertEqual([error[key][1]["sym"] for key in ("allocated", "freed")],
                         ["stale_submit", "stale_cancel"])
        self.assertEqual((cached["error"], cached["sym"]),
                         ("use-after-free", "stale_peek_ordinary"))
        self.assertTrue(self.rows("--sym stale_peek_type_safe --sort sym"))
        # Debian's 6.1 lists no variables.
        if self.guest.run("grep -qw stale_reply /proc/kallsyms").status:
            store, = parse(self.read("tail --json --sym stale_complete --op store"), "insn")
            self.way_with_blocks(f"--at {store['seq']} --reg r{store['reg']}")
        else:
            self.way_with_blocks("--var stale_reply")
        load, = having(self.steps, step="load", sym="stale_complete")
        self.assertEqual((load["alloc_site"], load["freed"]), (error["alloc_site"], error["freed"]))

    def oops(self):
        """Live, the instruction comes from the running kernel; on the host, from the module.
        cat would die with the lock of its pipe."""
        self.guest.expect_oops()
        self.record(f"{CPU_1} --last 5000000 -- head /proc/stale_oops")
        self.way("--crash")
        live = parse(self.htmtap(f"why --crash --json {CPU_1} -- head /proc/stale_oops"), "row")
        for steps in live, self.steps:
            self.assertEqual([(step["step"], step["sym"]) for step in steps], [
                ("use", "stale_answer"), ("load", "stale_answer"), ("store", "stale_complete"),
                ("load", "stale_complete"), ("store", "stale_log"), ("constant", "stale_log")])
            self.assertEqual((steps[0]["addr"], steps[3]["freed"][1]["sym"]),
                             ("0x5a5a", "stale_cancel"))
        crash, = self.rows("--crash")
        self.assertEqual((crash["oops"], crash["cause"], crash["sym"], crash["stack"][1]["sym"]),
                         (True, "[data page fault]", "stale_answer", "stale_show"))
