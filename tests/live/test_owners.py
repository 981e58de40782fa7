# SPDX-License-Identifier: GPL-2.0-or-later
"""The module looks at every page there is, and at some that there are not, while they change."""
from lib.executed import having, total
from lib.live import TARGET, LiveTest
from lib.reader import parse
from lib.trace import LWZ, Trace

MEMORY, STEP = 2 << 30, 128 << 10
OURS, THEIRS, HOLE = 1 << 40, 2 << 40, 3 << 40
CHURN = """while :; do
    dd if=/dev/zero of=churn bs=1M count=4; mkdir -p a/b; mv churn a/b; mv a c; rm -r c
done 2>/dev/null"""


class EveryPage(LiveTest):
    def test_sweep(self):
        trace = Trace().at(0x1000, THEIRS, "kernel")
        for phys in [*range(OURS, OURS + MEMORY + 100 * STEP, STEP), THEIRS, HOLE, HOLE + 4096]:
            trace.at(0x1000).insn(LWZ, (0, phys))
        self.serve(trace.bytes(), [(OURS, 0, 3, 2 * MEMORY), (THEIRS, 0, 4, MEMORY),
                                   (HOLE, 1 << 50, 3, 4096), (HOLE + 4096, 2**64 - 8192, 3, 4096)])
        self.guest.start(CHURN)
        rows = parse(self.htmtap(f"report -t {TARGET} --windows 2 --json "
                                 "--sort addr_lp,addr_node,addr_owner"), "row")

        self.assertEqual(having(rows, addr_lp=4), [{"type": "row", "addr_lp": 4, "count": 2}])
        for node in 0, 1:
            self.assertEqual(total(rows, addr_node=node), MEMORY // STEP)
        self.assertEqual([row for row in having(rows, addr_lp=3) if "addr_node" not in row],
                         [{"type": "row", "addr_lp": 3, "count": 2 * 102}])
        kinds = {row["addr_owner"].split(":")[0] for row in rows if "addr_owner" in row}
        self.assertEqual(kinds - {"pagetable"}, {"kernel-text", "kernel-data", "slab", "anon",
                                                 "file", "free", "other"})

    def test_nothing_follows_a_name(self):
        self.serve()
        self.guest.start(CHURN)
        files, slabs, stale = map(int, self.guest.check("page_names").split())
        self.assertEqual((files > 0, slabs > 0, stale), (True, True, 0))
