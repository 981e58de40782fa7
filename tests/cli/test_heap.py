# SPDX-License-Identifier: GPL-2.0-or-later
"""A heap block's site in the reports that name a cache line."""
from lib.assembled import Assembled
from lib.flow import A, B, C, KERNEL
from lib.reader import ReaderTest, parse
from lib.recording import FINISH, chunk, context, item, switched_window

KALLSYMS = "".join(f"{address:x} T {name}\n" for address, name in
                   ((KERNEL, "maker"), (A, "__kmalloc"), (B, "user"), (C, "_etext")))


def two_cores():
    """One allocates a block, publishes it and takes its lock. The other writes beside that."""
    first = Assembled(KERNEL, "kernel").switch(1, cpu=0, time_ns=100).code("li 3,64").call(A)
    first.code("ld 3,0(9) @ 0x2100").ret()
    first.code("std 3,0(31) @ 0x2000; lwarx 9,0,3 @ 0x3000; stwcx. 9,0,3 @ 0x3000")
    second = Assembled(B, "kernel").switch(2, cpu=1, time_ns=300)
    second.code("ld 4,0(31) @ 0x2000; std 9,8(4) @ 0x3008")
    return chunk(context(), *(
        switched_window(trace.switch(0, cpu=cpu, time_ns=200 + 200 * cpu).nops(),
                        source=f"n0.p0.c{cpu}", sources_after=1 - cpu)
        for cpu, trace in enumerate([first, second])), item(FINISH))


class HeapLines(ReaderTest):
    def rows(self, report):
        return parse(self.htmtap("report", report, "-i", self.write("in", two_cores()), "--json",
                                 "--kallsyms", self.write("kallsyms", KALLSYMS)).stdout, "row")

    def test_a_shared_line(self):
        line, = (row for row in self.rows("--sharing") if row["sharing"] == "false")
        self.assertEqual({(access["sym"], access["alloc_site"], access["alloc_offset"])
                          for access in line["accesses"]},
                         {("maker", "maker", 0), ("user", "maker", 8)})

    def test_a_lock(self):
        lock, = self.rows("--locks")
        self.assertEqual((lock["alloc_site"], lock["alloc_offset"]), ("maker", 0))
