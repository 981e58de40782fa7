# SPDX-License-Identifier: GPL-2.0-or-later
"""Dumps from bare metal, where Linux runs in hypervisor state."""
import gzip

from lib.flow import A, F, KALLSYMS, KERNEL, MAIN, READ, TIMER, FlowTest, Run
from lib.reader import DATA, needs_data, parse
from lib.trace import BLR, NOP, RFID, SC, Trace, map_blocks

LINEAR = 0xc << 60
USER, REAL = "user, bare metal", "hypervisor, real"
HEAD = 1 << 20  # what the reader looks at in advance
HRFID = 0x4c000224


class BareRun(Run):
    """Linux's code lies in its linear map, and everything has HV set."""

    def go(self, ip, mode=None):
        mode = {"user": USER, "kernel": "hypervisor"}.get(mode, mode)
        self.at(ip, ip - LINEAR if ip >= LINEAR else 0x5000000 | ip & 0xfffff, mode)
        return self


def spin(trace, size):
    """Adds at least `size` bytes of a loop."""
    start, first = trace.ip, len(trace.words)
    trace.forget().nops(40).jump(start)
    trace.words += trace.words[first:] * (size // (8 * (len(trace.words) - first)))
    return trace.forget()


class BareMetal(FlowTest):
    def modes(self, trace, *args):
        done = self.htmtap("report", *self.source(trace), "--sort", "mode", "--json", *args)
        self.messages = done.stderr.decode()
        return {row["mode"]: row["count"] for row in parse(done.stdout, "row")}

    @needs_data
    def test_real_dumps(self):
        kallsyms = self.write("kallsyms", "c00000000000d900 T exit\nc000000000081500 T slb\n"
                              "c000000000ea0700 T spin\nc000000000ea2e00 T lock\n"
                              "c000000001000000 T _etext\n")
        for name, expected in {"02": ("kernel", "lock"), "03": ("kernel", "spin"),
                               "04": ("user", None), "05": ("kernel", "exit"),
                               "11": ("kernel", "slb")}.items():
            with self.subTest(name):
                records = self.json("tail", "-i", DATA / f"htm-p10/{name}.htm",
                                    "--kallsyms", kallsyms)
                self.assertEqual({(record["mode"], record.get("sym")) for record in records
                                  if record["type"] == "insn"}, {expected})

    def test_names_system_calls_and_stacks(self):
        run = BareRun().call(F).syscall().call(READ).nops().interrupt().ret(HRFID).ret().sysret()
        run.ret().nops()
        self.assertEqual(self.folded(run, named=True), {
            "main": 2, "main;f": 2, "main;f;[syscall];vector": 2,
            "main;f;[syscall];vector;sys_read": 2,
            "main;f;[syscall];vector;sys_read;[interrupt];timer": 1})
        self.assertNotIn("--map", self.messages)
        rows = self.json("report", *self.source(run, True), "--syscalls")
        self.assertEqual({row["sym"]: row["calls"] for row in rows if row["type"] == "row"},
                         {"sys_read": 1, "[decrementer]": 1})

    def test_real_mode_and_modules_are_the_kernel_too(self):
        trace = Trace().at(0x100, 0x100, REAL).insn(RFID)
        trace.at(0xc008 << 48, 0x7000000, "hypervisor").insn(BLR).at(KERNEL, KERNEL - LINEAR)
        self.assertEqual(self.modes(trace.insn(NOP).bytes()), {"kernel": 3})

    def test_every_way_of_reading_agrees(self):
        """The kernel comes only after all that is looked at in advance."""
        run = spin(BareRun(), 3 * HEAD).syscall()
        dump = spin(run, 3 * HEAD).sysret().nops().bytes()
        modes = self.modes(dump, "--threads", "1")
        self.assertEqual(set(modes), {"user", "kernel"})
        self.assertEqual(self.modes(dump, "--threads", "4"), modes)
        self.assertEqual(self.modes(gzip.compress(dump, 1)), modes)
        for options in [], ["--raw"]:
            with self.subTest(options):
                recording = self.htmtap("record", "-i", "-", *options, "-o", "-", stdin=dump).stdout
                self.assertEqual(self.modes(recording), modes)

    def test_a_partition_is_never_taken_for_it(self):
        def linux():
            return BareRun(KERNEL, "kernel").nops(2)

        for name, trace, modes in [
                ("its kernel follows", linux().at(A, 0x900000, "kernel"), {"kernel": 1}),
                ("its user code follows", linux().at(MAIN, 0x900000, "user"), {"user": 1}),
                ("its kernel came before",
                 Run(A, "kernel").insn(SC | 0x20).at(TIMER, TIMER - LINEAR, "hypervisor").nops(),
                 {"kernel": 1}),
                ("real mode", Trace().at(0xc00, 0xc00, REAL).insn(NOP), {}),
                ("real mode, high", Trace().at(KERNEL, KERNEL - LINEAR, REAL).insn(NOP), {}),
                ("mapped elsewhere", Trace().at(KERNEL, 0x900000, "hypervisor").insn(NOP), {}),
                ("the hypervisor's own programs",
                 Trace().at(MAIN, 0x900000, USER).insn(SC).at(0xc00, 0xc00, REAL).insn(NOP),
                 {"user": 1})]:
            with self.subTest(name):
                self.assertEqual(self.modes(trace.insn(NOP).bytes()), {"hypervisor": 2, **modes})
        blocks = self.write("map", map_blocks([(0, 0, 3, 1 << 30)]))
        self.assertEqual(self.modes(linux(), "--map", blocks), {"hypervisor": 2})

    def test_a_guest_that_comes_late_is_reported(self):
        run = spin(BareRun(KERNEL, "kernel"), 3 * HEAD).insn(HRFID)
        offset = 8 * len(run.words) + 24
        run.at(A, 0x900000, "kernel").insn(SC | 0x20).at(TIMER, TIMER - LINEAR, "hypervisor")
        dump, names = run.nops(5).bytes(), self.write("kallsyms", KALLSYMS)
        for threads in "1", "4":
            self.assertEqual(self.modes(dump, "--threads", threads, "--kallsyms", names)
                             ["hypervisor"], 5)
            self.assertIn(f"Linux starts a guest at byte {offset},", self.messages)
