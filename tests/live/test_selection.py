# SPDX-License-Identifier: GPL-2.0-or-later
"""Selection, and the report on a crash, on what the guest really executes."""
from lib.executed import ExecutedTest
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

    def test_crash(self):
        self.need_kernel_traces()
        crash, = self.live("report --crash", "row")
        self.assertEqual((crash["signal"], crash["fault"], crash["sym"]), (11, True, "serve"))
        self.assertRegex(crash["asm"], r"^ld r3,0\(r\d+\)$")
        self.assertEqual(column(crash["stack"][:2], "sym"), ["serve", "main"])
