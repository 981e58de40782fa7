# SPDX-License-Identifier: GPL-2.0-or-later
"""Time off the CPU: report --waits, slept_ns, and --slower-than on a file."""
from lib.flow import A, B, END, F, G, KALLSYMS, MAIN, READ, FlowTest, Run
from lib.reader import parse
from lib.recording import FINISH, chunk, context, item, switched_window

SCHEDULE, WAKE_UP, EXIT, MARK = range(A + 0x10, A + 0x90, 0x20)
SCHEDULER = {SCHEDULE: "__schedule", WAKE_UP: "try_to_wake_up", MARK: "mark",
             EXIT: "interrupt_exit_user_prepare_main"}
MS = 1000000


class Core(Run):
    """Thread 1 runs first. Any other begins in the scheduler, on its way to user code."""

    def __init__(self, cpu=0, thread=1):
        super().__init__()
        self.cpu, self.thread, self.threads = cpu, thread, {thread: self.links}
        self.switch(thread, cpu=cpu, cause="start", time_ns=1)

    def hand_to(self, thread, time_ms):
        """Goes on after the call of the scheduler, in `thread`."""
        self.call(SCHEDULE).call(MARK).nops().switch(thread, cpu=self.cpu, time_ns=time_ms * MS)
        self.thread = thread
        self.links = self.threads.setdefault(
            thread, [(MAIN, "user"), (END - 0x80, "kernel"), (SCHEDULE + 4, "kernel")])
        return self.nops().ret().ret()

    def wake(self, thread, time_ms):
        self.call(WAKE_UP).call(MARK).nops()
        self.switch(self.thread, cpu=self.cpu, cause="wake", time_ns=time_ms * MS, woken=thread)
        return self.nops().ret().ret()

    def tick(self, time_ms):
        return self.switch(self.thread, cpu=self.cpu, cause="tick", time_ns=time_ms * MS).nops()

    def read(self, start_ms, end_ms, woken=False):
        """f sleeps in read(), while thread 2 runs."""
        self.call(F).syscall().call(READ).hand_to(2, start_ms)
        if woken:
            self.wake(1, end_ms - 1)
        return self.hand_to(1, end_ms).ret().sysret().ret()

    def preempted(self, start_ms, end_ms):
        self.call(F).nops().interrupt().call(EXIT).hand_to(2, start_ms).hand_to(1, end_ms)
        return self.ret().sysret().ret()


def syms(stack):
    return stack and [frame["name"] for frame in stack]


class Waits(FlowTest):
    def rows(self, trace, args, named=True):
        names = KALLSYMS + "".join(f"{at:x} T {name}\n" for at, name in SCHEDULER.items())
        more = ["--kallsyms", self.write("names", names)] if named else []
        done = self.htmtap("report", *self.source(trace), *more, "--json", *args.split())
        self.messages = done.stderr.decode()
        return parse(done.stdout, "row")

    def pick(self, trace, args, *keys, named=True):
        return [tuple(row.get(key) for key in keys) for row in self.rows(trace, args, named)]

    def test_who_slept_where_and_how_long(self):
        run = Core().read(10, 60).go(MAIN).read(70, 100).nops()
        row, = self.rows(run, "--waits --tid 1")
        self.assertEqual((row["tid"], row["comm"], row["count"], row["slept_ns"]),
                         (1, "task", 2, 80 * MS))
        self.assertEqual(syms(row["stack"]),
                         ["__schedule", "sys_read", "vector", "[syscall]", hex(F), hex(MAIN)])
        self.assertFalse({"waker_tid", "waker_stack", "preempted"} & set(row))
        row, = self.rows(run, "--waits --tid 1 --mode user")
        self.assertEqual(syms(row["stack"]), [hex(F), hex(MAIN)])

    def test_a_waker_on_another_core(self):
        cores = [Core().read(10, 60).nops(),
                 Core(1, 3).tick(20).call(G).syscall().wake(1, 55).sysret().tick(70)]
        for order in (0, 1), (1, 0):
            trace = chunk(context(), *(switched_window(cores[cpu], 0, f"n0.p0.c{cpu}", 1 - index)
                                       for index, cpu in enumerate(order)), item(FINISH))
            row, = self.rows(trace, "--waits --tid 1")
            self.assertEqual((row["slept_ns"], row["waker_tid"], syms(row["waker_stack"])), (
                50 * MS, 3, ["try_to_wake_up", "vector", "[syscall]", hex(G), hex(MAIN)]))

    def test_a_waker_is_not_blamed_for_the_next_sleep(self):
        run = Core().read(10, 60, woken=True).go(MAIN).read(70, 100).nops()
        self.assertEqual(self.pick(run, "--waits --tid 1", "slept_ns", "waker_tid"),
                         [(50 * MS, 2), (30 * MS, None)])

    def test_a_preemption_is_no_sleep(self):
        run = Core().read(10, 15).preempted(20, 50).nops()
        self.assertEqual(self.pick(run, "--waits --tid 1", "slept_ns", "preempted_ns", "preempted"),
                         [(0, 30 * MS, True), (5 * MS, None, None)])
        self.assertEqual(self.pick(run, f"--each {F:#x} --mode user", "slept_ns", "preempted_ns"),
                         [(5 * MS, None), (0, 30 * MS)])
        self.rows(run, "--waits --tid 1", named=False)
        self.assertIn("2 sleeps may have been preemption", self.messages)

    def test_system_calls(self):
        run = Core().read(10, 15).read(20, 50).nops()
        self.assertIn(("sys_read", 2, 35 * MS),
                      self.pick(run, "--syscalls", "sym", "calls", "slept_ns"))

    def test_a_slice_on_an_untraced_core_is_no_wait(self):
        run = Core().call(F).syscall().hand_to(2, 10)
        run.slices[1] += 1
        self.assertEqual(self.rows(run.hand_to(1, 60).sysret().nops(), "--waits --tid 1"), [])

    def test_inside(self):
        run = Core().read(10, 15).preempted(20, 50).nops()
        self.assertEqual(self.pick(run, "--waits --inside sys_read", "slept_ns"), [(5 * MS,)])

    def test_a_sleep_between_calls_that_were_cut_out_is_neither_call_s(self):
        run = Core().syscall().call(B).ret().sysret().read(10, 15)
        run.syscall().call(B).ret().sysret().nops()
        names = self.write("names", KALLSYMS)
        cut = self.htmtap("record", *self.source(run), "--kallsyms", names, "--inside", "b", "-o",
                          "-").stdout
        self.assertEqual(self.pick(cut, "--each b", "slept_ns"), [(0,), (0,)])

    def test_a_trace_without_marks(self):
        self.assertEqual(self.rows(Run().nops(3), "--waits"), [])
        self.assertIn("--waits: cannot tell", self.messages)

    def test_slower_than_keeps_the_calls_that_marks_prove_slow(self):
        run = Core().tick(9).read(10, 15).tick(16).read(20, 70).tick(71).read(72, 75).tick(200)
        args = "--each sys_read --inside sys_read --slower-than"
        self.assertEqual(self.pick(run, f"{args} 20ms", "slept_ns"), [(50 * MS,)])
        self.assertIn("left out 1 call of sys_read that context marks prove neither", self.messages)
        self.assertEqual(self.pick(run, f"{args} 2ms", "slept_ns"),
                         [(5 * MS,), (50 * MS,), (3 * MS,)])
        self.assertNotIn("left out", self.messages)
