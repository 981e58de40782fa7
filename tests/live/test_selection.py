# SPDX-License-Identifier: GPL-2.0-or-later
"""Selection, and the report on a crash, on what the guest really executes."""
from lib.executed import ExecutedTest, having
from lib.reader import parse
from lib.staged import column

RUN = "-t n0.p0.c1 -C 1 -- overrun"


class Selection(ExecutedTest):
    def live(self, arguments, *types):
        return parse(self.htmtap(f"{arguments} --json {RUN}"), *types)

    def test_the_filter_does_not_starve_a_live_selection(self):
        stores = self.live("tail --inside serve --longer-than 5000 --mode user --op store "
                           "--var work", "insn")
        self.assertEqual(column(stores, "sym"), ["serve"] * 2000)

    def test_the_last_writer(self):
        rows = self.live("report --tree --var account.balance --op store --last 1", "row")
        self.assertEqual([row["self"] for row in rows[-2:]], [0, 1])
        self.assertEqual(rows[-2]["sym"], "rename_owner")

    def test_the_last_writer_of_two_cores(self):
        for targets in "-t n0.p0.c0 -t n0.p0.c1", "-t n0.p0.c1 -t n0.p0.c0":
            self.record(f"{targets} --mode user -- writers threads")
            records = parse(self.read("tail --json --var value --op store --last 1"))
            self.assertEqual(column(having(records, type="insn"), "sym"), ["second"])
            self.assertIs(records[-1]["order_proven"], True)

    def test_each_process_has_its_own_variable(self):
        stores = parse(self.htmtap("tail --json --var value --op store --last 1 "
                                   "-t n0.p0.c1 -C 1 -- writers fork"), "insn")
        self.assertEqual(column(stores, "sym"), ["first", "second"])
        self.assertNotEqual(*column(stores, "pid"))

    def test_crash(self):
        self.need_kernel_traces()
        crash, = self.live("report --crash", "row")
        self.assertEqual((crash["signal"], crash["fault"], crash["sym"]), (11, True, "serve"))
        self.assertRegex(crash["asm"], r"^ld r3,0\(r\d+\)$")
        self.assertEqual(column(crash["stack"][:2], "sym"), ["serve", "main"])
