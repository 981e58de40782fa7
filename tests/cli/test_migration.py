# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks of threads that move between cores, and that sleep from one window to the next."""
import itertools
import re

from lib.flow import A, B, F, FORK, G, H, KERNEL, MAIN, FlowTest, Run
from lib.reader import parse
from lib.recording import (BEGIN, END, FINISH, RAW, chunk, context, event, item,
                           switched_window, window_edge)
from lib.trace import BLR, RFID, dropped

IDLE = 0
HRFID = 0x4c000224


class Machine:
    """Cores that idle but for the time slices that they are given, in the order of time."""

    def __init__(self, cores):
        self.cores = [self.idle(cpu) for cpu in range(cores)]
        self.time_ns = 1
        self.threads = {}

    @staticmethod
    def idle(cpu):
        return Run(A, "kernel").switch(IDLE, cpu=cpu, cause="start", time_ns=1).nops()

    def slice(self, cpu, work, tid=1):
        """The thread returns from a system call, does `work`, and sleeps in the next."""
        links, switches = self.threads.get(tid, ([(MAIN, "user")], 5))
        run, self.time_ns = self.cores[cpu], self.time_ns + 2
        run.switch(tid, cpu=cpu, time_ns=self.time_ns, switches=switches).links = links
        work(run.nops().sysret()).syscall().go(A).nops()
        self.threads[tid] = run.links, switches + 1
        run.go(A).switch(IDLE, cpu=cpu, time_ns=self.time_ns + 1).nops()
        return self

    def window(self, order, window=0, freeze=0):
        return b"".join(switched_window(self.cores[cpu], window, f"n0.p0.c{cpu}",
                                        sources_after=len(order) - 1 - index, freeze=freeze)
                        for index, cpu in enumerate(order))


def recording(*windows):
    return chunk(context(), *windows, item(FINISH))


# main calls f, which calls g. Each piece is one time slice.
PIECES = [lambda run: run.nops().call(F).nops(10), lambda run: run.call(G).nops(100),
          lambda run: run.nops(1000).ret(), lambda run: run.nops(20).ret().nops()]
STACKS = {"main": 4, "main;f": 34, "main;f;g": 1102}


def travel(cpus):
    machine = Machine(3)
    for cpu, piece in zip(cpus, PIECES):
        machine.slice(cpu, piece)
    return machine


class Migration(FlowTest):
    def calls(self, trace, *args, status=0):
        rows = parse(self.htmtap("report", "--calls", "--json", "--mode", "user",
                                 *self.source(trace), *args, status=status).stdout, "row")
        return {int(row["ip"], 16): row for row in rows if "ip" in row}

    def test_every_way_over_three_cores(self):
        for cpus in itertools.product(range(3), repeat=len(PIECES)):
            with self.subTest(cpus=cpus):
                trace = recording(travel(cpus).window([0, 1, 2]))
                self.assertEqual(self.folded(trace, "--mode", "user"), STACKS)
                self.assertEqual(self.messages.count("another core"), 0)

    def test_calls_are_whole_in_every_report(self):
        moved, still = (recording(travel(cpus).window([0, 1])) for cpus in ([1, 0, 1, 0], [0] * 4))
        calls = self.calls(moved)
        self.assertEqual([(calls[at]["max"], calls[at]["max_source"]) for at in (F, G)],
                         [(1136, "n0.p0.c1"), (1102, "n0.p0.c0")])
        self.assertEqual(*(sorted(line for line in self.export("callgrind", trace, "--mode", "user")
                                  .splitlines() if "fn=" not in line) for trace in (moved, still)))
        for options in ["--tree"], ["--threads", "3", "--tree"]:
            self.assertEqual(*(self.json("report", *options, "--mode", "user",
                                         *self.source(trace))[:-1] for trace in (moved, still)))

    def test_a_slice_on_a_core_that_is_not_traced(self):
        for order in [0], [0, 1], [1, 0]:
            machine = Machine(3).slice(0, PIECES[0]).slice(2, lambda run: run.nops(7))
            calls = self.calls(recording(machine.slice(0, PIECES[3]).window(order)))
            self.assertEqual((calls[F]["calls"], calls[F]["partial"], "max" in calls[F]),
                             (1, 1, False))

    def test_frames_for_each_record_follow_the_thread(self):
        for cpus in itertools.product(range(2), repeat=len(PIECES)):
            trace = recording(travel(cpus).window([0, 1]))
            self.assertEqual(self.folded(trace, "--mode", "user", "--last", "10000"), STACKS)
            self.assertNotIn("partial", self.messages)

    def test_inside_keeps_all_of_a_call_that_moves(self):
        """Threads change in a. One calls b from there, which sleeps twice."""
        pieces = [lambda run: run.call(B).nops(10).call(A), lambda run: run.ret().nops(20).call(A),
                  lambda run: run.ret().nops(5).ret()]
        for cpus in itertools.product(range(2), repeat=len(pieces)):
            machine, links = Machine(2), []
            for index, (cpu, piece) in enumerate(zip(cpus, pieces)):
                run = machine.cores[cpu].switch(1, cpu=cpu, time_ns=2 * index + 2, switches=index)
                run.links = links
                piece(run.nops()).nops().switch(IDLE, cpu=cpu, time_ns=2 * index + 3).nops()
            stacks = self.folded(recording(machine.window([0, 1])), "--inside", "b", named=True)
            self.assertEqual(stacks, {"a;b": 38, "a;b;a": 6})

    def test_a_gap_cuts_only_the_threads_that_ran_in_it(self):
        machine = travel([0, 1])
        machine.cores[0].raw(dropped(1)).forget().nops().switch(IDLE, time_ns=6).nops()
        machine.slice(0, PIECES[2]).slice(1, PIECES[3])
        self.assertEqual(self.folded(recording(machine.window([0, 1])), "--mode", "user",
                                     status=3), STACKS)

    def test_a_child_that_first_runs_on_an_earlier_core(self):
        machine = Machine(2).slice(1, lambda run: run.call(F).syscall().call(FORK).ret().sysret())
        machine.threads[2] = [(MAIN + 4, "user"), (F + 4, "user")], 0
        machine.slice(0, lambda run: run.nops(3).ret().call(G).nops(), tid=2)
        self.assertEqual(self.folded(recording(machine.window([0, 1])), "--mode", "user", "--pid",
                                     "2", named=True), {"main": 1, "main;f": 4, "main;g": 2})

    def test_exec_in_a_slice_that_waits(self):
        machine = travel([1]).slice(0, lambda run: run.syscall().switch(
            1, cause="exec", time_ns=5).nops().run(RFID, H, "user").nops(2))
        self.assertEqual(self.folded(recording(machine.window([0, 1])), "--mode", "user"),
                         {"main": 2, "main;f": 12, "h": 3})

    def test_millions_of_returns_wait_for_a_later_dump(self):
        def source(cpu, switches, returns):
            run = Run(A, "kernel").context(IDLE, cpu=cpu, cause="start")
            run.context(1, cpu=cpu, time_ns=3000 + switches, switches=switches).insn(RFID)
            head = len(run.go(MAIN, "user").insn(BLR).bytes())
            loop = run.go(MAIN).insn(BLR).bytes()[head:] * 100000
            run.go(A, "kernel").context(IDLE, cpu=cpu, time_ns=4000)
            pieces = [run.bytes()[:head], *[loop] * (returns // 100000), run.bytes()[head:]]
            name, offsets = f"n0.p0.c{cpu}", itertools.accumulate(map(len, [b"", *pieces]))
            return [window_edge(BEGIN, 0, name, 1 - cpu, marked=True),
                    *(event(RAW, *piece, source=name) for piece in zip(offsets, pieces)),
                    window_edge(END, 0, name, 1 - cpu, marked=True)]

        items = source(0, 6, 2100000) + source(1, 5, 0) + [item(FINISH)]
        trace = b"".join(chunk(context(index, windows=seen, inside=inside), one)
                         for index, (one, seen, inside) in enumerate(with_windows(items)))
        self.assertEqual(sum(self.folded(trace, "--mode", "user").values()), 2100004)
        self.assertNotIn("partial", self.messages)


def with_windows(items):
    """Each item, with how many windows have begun before it, and the begin item of the open one."""
    begun, inside = 0, None
    for one in items:
        yield one, begun, inside
        begun += one[0] == BEGIN
        inside = one if one[0] == BEGIN else None if one[0] == END else inside


class Windows(FlowTest):
    @staticmethod
    def windows(freeze, unseen=False):
        machine, windows = Machine(2), []
        for index, piece in enumerate(PIECES):
            machine.cores = [machine.idle(0), machine.idle(1)]
            if unseen and index == 2:
                machine.slice(1, lambda run: run)
            windows.append(machine.slice(0, piece).window([0], index, freeze))
        return recording(*windows)

    def test_stacks_go_on_across_frozen_windows(self):
        for options in [], ["--last", "10000"]:
            self.assertEqual(self.folded(self.windows(2), "--mode", "user", *options), STACKS)
        copy = self.htmtap("record", *self.source(self.windows(2)), "--mode", "user", "-o", "-")
        self.assertEqual(self.folded(copy.stdout), STACKS)

    def test_but_not_across_others_or_a_missing_slice(self):
        self.assertNotIn("main;f;g", self.folded(self.windows(0), "--mode", "user"))
        self.assertEqual(self.folded(self.windows(2, True), "--mode", "user")["main;f;g"], 101)

    @staticmethod
    def woken_between(asleep=True, resumes=True, switches=6, hypervisor=False):
        """f's system call is in a() as one window ends, and in k(), under b(), in the next."""
        first, second = Machine.idle(0), Machine.idle(0)
        first.switch(1, time_ns=2, switches=5).links = [(MAIN, "user")]
        first.nops().sysret().nops().call(F).nops(10).syscall().call(A).nops()
        if asleep:
            first.switch(IDLE, time_ns=3).nops()
        else:
            first.switch(1, time_ns=3, cause="stop", switches=5).nops()
        second.go(KERNEL).nops(hypervisor).switch(1, time_ns=4, switches=switches)
        if hypervisor:
            second.go(0x980, "hypervisor").run(HRFID, KERNEL + 4, "kernel")
        second.switches[-1] = second.switches[-1]._replace(resumes=int(resumes))
        second.links = [*first.links[:-1], (B + 8, "kernel")]
        second.nops(3).ret().nops(5).sysret().nops(20).ret().nops()
        return recording(*(switched_window(run, index, freeze=2)
                           for index, run in enumerate([first, second])))

    def test_user_frames_survive_kernel_code_between_windows(self):
        for asleep in True, False:
            trace = self.woken_between(asleep)
            copy = self.htmtap("record", *self.source(trace), "-o", "-").stdout
            for source in trace, copy:
                stacks = self.folded(source, named=True)
                self.assertEqual({stack: count for stack, count in stacks.items()
                                  if re.search(r"(f|;b|;k)$", stack)},
                                 {"main;f": 32, "main;f;[syscall];k": 4, "main;f;[syscall];b": 6})
            *rows, _ = self.json("report", "--calls", *self.source(trace, named=True))
            partial = {row.get("sym") or row["ip"]: "partial" in row for row in rows}
            self.assertEqual([partial[name] for name in ("a", "b", "[syscall]", hex(F))],
                             [True, True, True, False])
            self.assertEqual([row["calls"] for row in rows if row.get("sym") == "[syscall]"], [1])

    def test_and_the_hypervisor_right_after_the_mark(self):
        stacks = self.folded(self.woken_between(hypervisor=True), "--mode", "user")
        self.assertEqual(stacks["main;f"], 32)

    def test_but_only_if_the_module_vouches_for_it(self):
        for options in {"asleep": False, "resumes": False}, {"switches": 7}:
            stacks = self.folded(self.woken_between(**options), "--mode", "user")
            self.assertEqual(stacks["main;f"], 11, options)

    def test_the_summary_claims_only_what_was_checked(self):
        for freeze, keys in (0, [None, None]), (1, [True, None]), (2, [True, True]):
            summary = self.json("tail", *self.source(self.windows(freeze)))[-1]
            self.assertEqual([summary.get("frozen"), summary.get("workload_whole")], keys)
