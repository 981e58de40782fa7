# SPDX-License-Identifier: GPL-2.0-or-later
"""report --calls, --callers, --tree and --syscalls, and export --format callgrind."""
import json
import random
import statistics
import subprocess
from collections import Counter

from lib import callgrind
from lib.flow import (A, B, C, END, F, FAULT, G, KALLSYMS, KERNEL, MAIN, NAMES, READ, FlowTest,
                      Run)
from lib.reader import HTMTAP, parse
from lib.trace import BCTR, BCTRL, BLR, CAUSES, NOP, RFID, SC, dropped


def kernel():
    return Run(KERNEL, "kernel")


def pick(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


def random_run(steps):
    choose, run = random.Random(1), kernel()
    for _ in range(steps):
        if run.links and choose.random() < 0.55:
            run.ret()
        else:
            run.call(choose.choice((A, B, C, READ))).nops(choose.randrange(9))
    return run.nops()


class Report(FlowTest):
    def rows(self, run, *args, status=0):
        done = self.htmtap("report", *self.source(run, True), "--json", *args, status=status)
        self.messages = done.stderr.decode()
        return parse(done.stdout, "row")

    def row(self, run, sym, *args, status=0):
        row, = (row for row in self.rows(run, *args, status=status) if row.get("sym") == sym)
        return row


class Calls(Report):
    def test_a_row(self):
        run = kernel()
        for length in 3, 30, 5, 30:
            run.call(A).nops(length).call(B).ret().ret()
        self.assertEqual(
            pick([self.row(run.nops(), "a", "--calls")], "name", "calls", "partial", "self",
                 "total", "min", "median", "max", "max_seq", "max_at"),
            [("a", 4, None, 76, 80, 6, 8, 33, 8, "0:8")])

    def test_partial_calls_stay_out_of_min_median_and_max(self):
        run = kernel().call(A).nops(4).ret().call(A).nops(50).raw(dropped(1)).forget()
        row = self.row(run.go(A + 0x80).nops(), "a", "--calls", status=3)
        self.assertEqual(pick([row], "calls", "partial", "total", "min", "max"), [(2, 2, 56, 5, 5)])
        self.assertNotIn("median", self.row(run, "k", "--calls", status=3))

    def test_a_jump_back_from_an_ftrace_stub_is_no_new_call(self):
        for stub in B, END + 0x100:
            with self.subTest(named=stub == B):
                run = kernel().call(A).nops(2).jump(stub).nops(2).jump(A + 12).nops(3).ret().nops()
                self.assertEqual(pick([self.row(run, "a", "--calls")], "calls", "self", "max"),
                                 [(1, 7, 10)])

    def test_tail_calls_in_a_circle_have_their_true_callers(self):
        run = kernel().call(A)
        for _ in range(50):
            run.jump(B).jump(A)
        run.ret().nops()
        self.assertEqual(pick(self.rows(run, "--callers", "a"), "sym", "calls"),
                         [("k", 1), ("b", 50)])
        self.assertEqual(pick([self.row(run, "a", "--calls")], "total", "max"), [(101, 101)])

    @staticmethod
    def wander(steps):
        """Tail calls at random, as of a threaded interpreter. Also each call's function and cost"""
        choose, run = random.Random(3), kernel().call(A)
        starts = [(A, len(run.ends))]
        for _ in range(steps):
            run.nops(choose.randrange(3))
            if choose.random() < 0.2:
                run.call(KERNEL).ret()
            target = choose.choice([other for other in (A, B, C, READ) if other != starts[-1][0]])
            starts.append((target, len(run.jump(target).ends)))
        return run, [(NAMES[function], len(run.ends) + 1 - start) for function, start in starts]

    def test_each_round_of_a_circle_costs_all_that_follows_it(self):
        for steps, error in (500, 0), (40000, 0.0015):
            run, calls = self.wander(steps)
            rows = {row["sym"]: row for row in self.rows(run.ret().nops(), "--calls")}
            for sym in "a", "b", "c;d", "sys_read":
                costs = sorted(cost for name, cost in calls if name == sym)
                self.assertEqual(pick([rows[sym]], "calls", "partial", "total", "min", "max"),
                                 [(len(costs), None, costs[-1], costs[0], costs[-1])])
                median = costs[(len(costs) - 1) // 2]
                self.assertIn(rows[sym]["median"], costs)
                self.assertTrue((1 - error) * median <= rows[sym]["median"] <= median)

    def test_each_round_has_its_row_and_its_caller(self):
        run, calls = self.wander(500)
        run.ret().nops()
        wanted = [(before[0], None, cost) for before, (name, cost) in zip(calls, calls[1:])
                  if name == "b"]
        self.assertEqual(pick(self.rows(run, "--each", "b"), "caller", "partial", "total"), wanted)
        self.assertEqual(dict(pick(self.rows(run, "--callers", "b"), "sym", "calls")),
                         Counter(caller for caller, _, _ in wanted))
        self.assertLess(max(row["depth"] for row in self.rows(run, "--tree")), 12)

    def test_the_rounds_of_a_circle_that_does_not_return_are_partial(self):
        run = self.wander(100)[0].nops()
        for question in "--calls", "--tree":
            for row in self.rows(run, question):
                if row["sym"] != "k":
                    self.assertEqual((row["partial"], row.get("min")), (row["calls"], None))
        self.assertEqual({row["partial"] for row in self.rows(run, "--each", "b")}, {True})

    def test_a_stub_that_goes_by_the_function_before_it_calls_nothing(self):
        run = kernel().call(A).call(B + 0x80).nops(5).run(BCTR, C).ret().ret().nops()
        self.assertEqual(pick(self.rows(run, "--callers", "c;d"), "sym", "calls"), [("a", 1)])
        self.assertEqual(self.row(run, "b", "--calls")["calls"], 0)

    def test_a_jump_or_a_fall_into_a_function_is_no_call(self):
        run = kernel().call(A).jump(B + 0x80).ret().call(B - 8).nops(4).ret().nops()
        self.assertEqual(pick([self.row(run, "b", "--calls")], "calls", "partial", "self", "max"),
                         [(0, None, 4, None)])

    def test_a_replayed_interrupt_is_an_interrupt(self):
        run = kernel().call(A).call(A + 0x80).call(B).nops(5).ret().ret().nops().ret().nops()
        names = self.write("names", f"{KALLSYMS}{A + 0x80:x} T replay_soft_interrupts\n")
        source = [*self.source(run), "--kallsyms", names]
        row, = parse(self.htmtap("report", *source, "--syscalls", "--json").stdout, "row")
        self.assertEqual(pick([row], "sym", "calls", "max"), [("[replayed interrupt]", 1, 8)])
        after = self.htmtap("tail", *source, "--seq", "10-10", "-F", "stack").stdout
        self.assertEqual(after.split(), [b"k;a"])

    def test_ftrace_comes_back_through_other_functions(self):
        """RHEL 9 leaves ftrace_regs_caller by two more jumps."""
        run = kernel().call(A).nops().call(B).nops().jump(C).jump(READ)
        run.links.pop()
        run.run(BCTR, A + 8).nops(3).ret().nops()
        self.assertEqual(pick([self.row(run, "a", "--calls")], "calls", "self", "max"),
                         [(1, 6, 10)])

    def test_calls_that_are_cut_out_stay_whole(self):
        run = kernel()
        for cost in 3, 5:
            run.nops().call(A).nops(cost).call(B).ret().jump(C).nops().ret()
        self.htmtap("record", *self.source(run.nops(), named=True), "--inside", "a", "-o", "cut")
        rows = [row for row in self.json("report", "-i", "cut", "--calls") if row["type"] == "row"]
        self.assertEqual(pick(rows, "sym", "calls", "partial", "min", "max"),
                         [("a", 2, None, 8, 10), ("c;d", 2, None, 2, 2), ("b", 2, None, 1, 1)])

    def test_total_has_recursion_once(self):
        run = kernel().call(A).call(B).call(A).nops().ret().ret().ret().nops()
        self.assertEqual(pick(self.rows(run, "--calls"), "sym", "calls", "self", "total"),
                         [("k", 0, 2, 8), ("a", 2, 4, 6), ("b", 1, 2, 4)])

    def test_total_has_nothing_of_other_threads(self):
        run = kernel().call(A).schedule(2).nops(50).schedule(1).ret().nops()
        self.assertEqual(pick([self.row(run, "a", "--calls")], "total", "max"), [(6, 6)])

    def test_costs_are_of_what_passes_the_filters(self):
        run = Run().call(F).syscall().nops(50).sysret().ret().nops()
        self.assertEqual(pick(self.rows(run, "--calls", "--mode", "user"), "ip", "total", "max"),
                         [("0x10000000", 4, None), (hex(F), 2, 2)])

    def test_how_exact_the_median_is(self):
        for costs, slack in (range(2040, 2048), 0), (range(8200, 8209), 0.001):
            run = Run()
            for cost in costs:
                run.call(G).nops(cost - 1).ret()
            median = self.rows(run.nops(), "--calls")[1]["median"]
            true = statistics.median_low(costs)
            self.assertIn(median, costs)
            self.assertTrue(true * (1 - slack) <= median <= true, (median, true))

    def test_workers_change_nothing(self):
        run = random_run(20000)
        rows = self.rows(run, "--calls", "--threads", "1")
        self.assertEqual(sum(row["self"] for row in rows), len(run.ends))
        self.assertEqual(self.rows(run, "--calls", "--threads", "3"), rows)
        self.assertEqual(self.rows(run, "--calls", "--from", "k"), rows)

    def test_any_flow_adds_up(self):
        choose, run = random.Random(2), kernel()
        for _ in range(20000):
            if choose.random() < 0.02:
                run.switch(choose.randrange(3), cause=choose.choice(CAUSES))
            ip = choose.choice(list(NAMES)) + choose.choice((0, 4, 0x80))
            run.run(choose.choice((NOP, BCTRL, BCTRL, BCTR, BLR, SC, RFID)), ip,
                    choose.choice(("kernel", "hypervisor")) if ip >> 63 else "user")
        rows = self.rows(run, "--tree")
        self.assertEqual(sum(row["self"] for row in rows), 20000)
        self.assertEqual(sum(row["total"] for row in rows if not row["depth"]), 20000)
        self.assertEqual(self.rows(run, "--tree", "--from", "k"), rows)
        self.assertTrue(self.rows(run, "--syscalls"))
        phases = Counter(event["ph"] for event in
                         json.loads(self.export("perfetto", run, named=True))["traceEvents"])
        self.assertEqual(phases["B"], phases["E"])

    def test_memory_does_not_grow_with_the_calls(self):
        def peak_kib(repeats):
            source = self.source(loop.bytes() * repeats)
            done = subprocess.run(["time", "-f", "%M", HTMTAP, "report", *source, "--calls",
                                   "--threads", "1"], capture_output=True, check=True)
            return int(done.stderr.split()[-1])

        loop = Run().call(F).ret().jump(MAIN)
        self.assertLess(peak_kib(500000) - peak_kib(100000), 4096)

    def test_text(self):
        source = self.source(kernel().call(A).jump(B).ret().nops(), True)
        lines = self.htmtap("report", *source, "--tree", "--rows", "2").stdout.decode().splitlines()
        self.assertEqual(lines[-4:], ["calls  partial  self  total  name  dso",
                                      "    0        1     2      4  k     [kernel.kallsyms]",
                                      "    1        -     1      2    a   [kernel.kallsyms]",
                                      "and 1 more row"])

    def test_wrong_usage(self):
        for args in (["--calls", "--tree"], ["--depth", "1"], ["--calls", "--sort", "sym"],
                     ["--tree", "main"], ["--calls", "--cache"]):
            self.htmtap("report", "-i", "trace", *args, status=2)


class CallersAndTree(Report):
    trace = kernel().call(A).call(C).ret().call(C).ret().ret()
    trace.call(B).call(A).call(C).nops(9).ret().ret().call(C).ret().ret().nops()

    def test_callers(self):
        self.assertEqual(pick(self.rows(self.trace, "--callers", "c*"), "sym", "calls", "total"),
                         [("a", 3, 12), ("b", 1, 1)])

    def test_tree(self):
        self.assertEqual(
            pick(self.rows(self.trace, "--tree", "--depth", "1"), "depth", "sym", "self", "total"),
            [(0, "k", 3, 24), (1, "b", 3, 16), (1, "a", 3, 5)])

    def test_the_tree_of_a_function_joins_all_its_calls(self):
        self.assertEqual(pick(self.rows(self.trace, "--tree=a"), "depth", "sym", "calls", "total"),
                         [(0, "a", 2, 17), (1, "c;d", 3, 12)])

    def test_a_name_that_matches_nothing(self):
        self.assertEqual(self.rows(self.trace, "--callers", "c;e"), [])
        self.assertRegex(self.messages, "matches 'c;e'; the nearest: c;d")


class Syscalls(Report):
    def test_each_goes_by_its_handler_or_vector(self):
        run = Run().syscall().interrupt().sysret().call(READ).nops(9).ret().sysret()
        run.syscall().call(READ).ret().sysret().nops().interrupt(FAULT).nops(4).sysret()
        run.syscall().sysret().nops()
        self.assertEqual(pick(self.rows(run, "--syscalls"), "sym", "calls", "self", "total"),
                         [("sys_read", 2, 15, 15), ("[data page fault]", 1, 5, 5),
                          ("[decrementer]", 1, 1, 1), ("[syscall]", 1, 1, 1)])

    def test_self_leaves_out_interrupts(self):
        run = Run().syscall().call(READ).nops().interrupt().nops(6).sysret().ret().sysret().nops()
        self.assertEqual(pick(self.rows(run, "--syscalls"), "sym", "self", "total", "max"),
                         [("sys_read", 4, 11, 11), ("[decrementer]", 7, 7, 7)])


class Overview(Report):
    trace = kernel().switch(5, comm="app", cause="start").call(A).call(B).nops(5).ret().ret()
    trace.switch(5, 6, "worker").nops()

    def test_json_has_totals_and_threads(self):
        rows = self.rows(self.trace)
        self.assertEqual(pick([row for row in rows if row["table"] == "functions"],
                              "sym", "count", "total"), [("b", 6, 6), ("a", 2, 8), ("k", 2, 10)])
        self.assertEqual(pick([row for row in rows if row["table"] == "threads"],
                              "pid", "tid", "comm", "count"),
                         [(5, 5, "app", 9), (5, 6, "worker", 1)])

    def test_text_leaves_out_a_column_of_one_value(self):
        text = self.htmtap("report", *self.source(self.trace, True)).stdout.decode()
        self.assertIn("Threads  90.0% app 5, 10.0% worker 6\n", text)
        self.assertIn("share  self  total  name\n60.0%     6      6  b\n", text)

    def test_without_names_or_tasks_it_has_neither(self):
        text = self.htmtap("report", *self.source(Run().call(F).nops())).stdout.decode()
        self.assertNotRegex(text, "total|Threads")


class Callgrind(Report):
    def test_callgrind_annotate_finds_our_costs(self):
        run = kernel().call(A).call(B).nops(7).interrupt().nops().sysret().ret().jump(C).ret()
        rows = self.rows(run.call(B).ret().nops(), "--calls")
        profile = self.export("callgrind", run, named=True).encode()
        for key, inclusive in ("self", False), ("total", True):
            costs = callgrind.annotate(profile, inclusive)
            self.assertEqual(costs.pop(callgrind.TOTALS), len(run.ends))
            self.assertEqual(costs, {row["name"]: row[key] for row in rows if row[key]})

    def assert_inclusive_costs(self, run):
        """They are those of --calls, which it returns."""
        totals = {row["name"]: row["total"] for row in self.rows(run, "--calls")}
        costs = callgrind.annotate(self.export("callgrind", run, named=True).encode(), True)
        self.assertEqual({name: costs[name] for name in totals}, totals)
        return totals

    def test_recursion_counts_once(self):
        for circle, expected in ([A], {"a": 40}), ([A, B], {"a": 60, "b": 58}):
            run = kernel()
            for function in 10 * circle:
                run.call(function)
            run.nops(21)
            while run.links:
                run.ret()
            self.assertEqual(self.assert_inclusive_costs(run.nops()),
                             {"k": len(run.ends), **expected})
        self.assert_inclusive_costs(random_run(3000))

    def test_a_trace_that_begins_inside_a_recursion(self):
        run = Run(A, "kernel").nops(5).call(B).call(A).nops(3).ret().ret().nops()
        self.assertEqual(self.assert_inclusive_costs(run), {"a": 13, "b": 6})
