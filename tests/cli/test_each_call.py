# SPDX-License-Identifier: GPL-2.0-or-later
"""One call at a time: report --each and --outlier, and the choice and order of --calls' rows."""
import random

from lib.flow import A, B, C, F, G, KERNEL, READ, FlowTest, Run
from lib.reader import parse
from lib.trace import dropped

BEQ_PLUS_8 = 0x41820008


def kernel():
    return Run(KERNEL, "kernel")


class Report(FlowTest):
    def report(self, run, *args, status=0):
        done = self.htmtap("report", *self.source(run, True), "--json", *args, status=status)
        self.messages = done.stderr.decode()
        return done.stdout

    def pick(self, run, args, *keys, status=0, kind="row"):
        return [tuple(row.get(key) for key in keys)
                for row in parse(self.report(run, *args.split(), status=status), kind)]


class Each(Report):
    def test_calls_come_in_the_order_in_which_they_began(self):
        run = kernel().call(A).nops(2).call(A).call(B).ret().ret().ret().call(A).ret().nops()
        self.assertEqual(self.pick(run, "--each a", "at", "self", "total", "caller", "partial"),
                         [("0:1", 4, 7, "k", None), ("0:4", 2, 3, "a", None),
                          ("0:9", 1, 1, "k", None)])

    def test_tail_takes_its_position(self):
        run = kernel().switch(7, cause="start").nops(3).call(A).nops().ret().nops()
        (at, tid), = self.pick(run, "--each a", "at", "tid")
        record, = parse(self.htmtap("tail", *self.source(run, True), "--json", "--at", at).stdout,
                        "insn")
        self.assertEqual((record["sym"], record["symoff"], tid), ("a", "0x0", 7))

    def test_people_get_a_short_position(self):
        text = self.htmtap("report", *self.source(kernel().call(A).ret().nops(), True), "--each",
                           "a").stdout.decode()
        self.assertEqual([line.split() for line in text.splitlines()[-2:]],
                         [["at", "self", "total", "caller"], ["1", "1", "1", "k"]])

    def test_a_call_that_a_gap_cuts_is_partial(self):
        run = kernel().call(A).ret().call(A).nops(4).raw(dropped(1)).forget().go(B).nops()
        self.assertEqual(self.pick(run, "--each a", "total", "partial", status=3),
                         [(1, None), (4, True)])

    def test_it_agrees_with_calls(self):
        choose, run = random.Random(2), kernel()
        for _ in range(300):
            run.jump(KERNEL).call(A).nops(choose.randrange(40)).call(B).ret().ret()
        totals = sorted(total for total, in self.pick(run.nops(), "--each a", "total"))
        self.assertEqual(self.pick(run, "--calls=a", "calls", "total", "min", "median", "max"),
                         [(300, sum(totals), totals[0], totals[149], totals[-1])])

    def test_no_such_function(self):
        self.assertEqual(self.pick(kernel().call(READ).nops(), "--each sys_red"), [])
        self.assertIn("matches 'sys_red'; the nearest: sys_read", self.messages)


class Rows(Report):
    trace = kernel().call(A).nops(5).call(B).ret().call(B).ret().call(C).nops(20).ret().ret()
    trace.call(B).ret().nops()

    def test_a_glob_chooses_rows_at_their_whole_cost(self):
        self.assertEqual(self.pick(self.trace, "--calls=[ab]", "sym", "total"),
                         [("a", 32), ("b", 3)])

    def test_sort(self):
        for keys, names in (("calls", "back"), ("self", "cakb"), ("calls,self", "bcak"),
                            ("max", "acbk"), ("max_at", "abck"), ("name", "abck")):
            with self.subTest(keys):
                rows = self.pick(self.trace, f"--sort {keys} --calls", "sym")
                self.assertEqual("".join(sym[0] for sym, in rows), names)

    def test_inside_leaves_out_the_callers(self):
        self.assertEqual(self.pick(self.trace, "--calls --inside a", "sym", "calls", "total"),
                         [("a", 1, 32), ("c;d", 1, 21), ("b", 2, 2)])

    def test_a_function_that_is_also_a_caller_counts_only_inside(self):
        run = kernel().call(B).call(A).nops(9).call(B).ret().ret().ret().nops()
        self.assertEqual(self.pick(run, "--calls=b --inside a", "calls", "total", "max"),
                         [(1, 1, 1)])

    def test_callers_of_callers(self):
        self.assertEqual(self.pick(self.trace, "--callers b --depth 3", "depth", "sym", "calls"),
                         [(1, "a", 2), (2, "k", 2), (1, "k", 1)])
        self.assertEqual(self.pick(self.trace, "--callers b --depth 1", "sym"), [("a",), ("k",)])

    def test_wrong_usage(self):
        for args in ("--calls a", "--tree --sort self", "--callers a --depth 0", "--each a --waits",
                     "--outlier a --depth 1", "--waits --sym a", "--calls --sort ,"):
            self.htmtap("report", "-i", "trace", *args.split(), status=2)


class Outlier(Report):
    @staticmethod
    def request(run, work=0, interrupt=0):
        """a has a branch, which skips a call of b unless there is work."""
        run.call(A).nops()
        if interrupt:
            run.interrupt().call(C).nops(interrupt).ret().sysret()
        if work:
            return run.insn(BEQ_PLUS_8).call(B).nops(work).ret().ret()
        return run.run(BEQ_PLUS_8, A + 12).ret()

    def test_the_branch_and_the_functions(self):
        run = kernel()
        for work in 0, 0, 10, 50, 0:
            self.request(run, work)
        run.nops()
        self.assertEqual(self.pick(run, "--outlier a", "at", "typical_at", "sym",
                                   kind="divergence"), [("0:26", "0:2", "a")])
        self.assertEqual(self.pick(run, "--outlier a", "sym", "typical", "outlier", "delta"),
                         [("b", 0, 51, 51), ("a", 3, 4, 1)])
        self.assertIn("the costliest of 5 whole calls: 55 instructions at 0:25", self.messages)

    def test_an_interrupt_is_no_other_way(self):
        run = self.request(self.request(self.request(kernel()), interrupt=30)).nops()
        self.assertEqual(self.pick(run, "--outlier a", kind="divergence"), [])
        self.assertIn("no selected branch went another way", self.messages)
        self.assertEqual(self.pick(run, "--outlier a", "sym", "delta")[0], ("c;d", 31))

    def test_a_partial_call_is_left_out(self):
        run = self.request(self.request(kernel()), 5).call(A).nops(50)
        self.assertEqual(self.pick(run, "--outlier a", "sym", "delta"), [("b", 6), ("a", 1)])
        self.assertIn("left out 1 partial call", self.messages)

    def test_one_call_is_too_few(self):
        self.assertEqual(self.pick(self.request(kernel()).nops(), "--outlier a"), [])
        self.assertIn("it takes two whole calls", self.messages)

    def test_calls_of_two_threads_stay_apart(self):
        run = kernel().switch(1, cause="start").call(A).schedule(2, True)
        run.call(A).call(F).nops(40).ret().ret().schedule(1, True).call(G).ret().ret().nops()
        self.assertEqual(self.pick(run, "--outlier a", "ip", "typical", "outlier")[0],
                         (hex(F), 0, 41))
