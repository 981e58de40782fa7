# SPDX-License-Identifier: GPL-2.0-or-later
"""docs/recipes.md: the reports find the known faults of tests/programs/sharing.c."""
from lib.executed import ExecutedTest, having
from lib.reader import parse

# How much the kernel runs meanwhile depends on how fast the host emulates it.
BOTH_CORES = "-t n0.p0.c0 -t n0.p0.c1 --mode user"
HITS, MISSES = 60000, 20000


def with_counters(rows):
    return [row for row in rows
            if any("counters" in access.get("addr_sym", "") for access in row["accesses"])]


class FalseSharing(ExecutedTest):
    def test_hot_function_field_and_line(self):
        self.record(f"{BOTH_CORES} -- sharing")
        self.assertEqual(having(self.rows(""), table="functions")[0]["sym"], "count_hits")
        stacks = self.read("export --format folded -o -").splitlines()
        self.assertRegex(max(stacks, key=lambda line: int(line.split()[-1])),
                         rb"(^|;)count_hits \d+$")

        types = [(row["addr_type"], row["count"])
                 for row in self.rows("--sort addr_type") if "addr_type" in row]
        self.assertEqual(types[:2], [("struct counters.hits", 2 * HITS),
                                     ("struct counters.misses", 2 * MISSES)])

        rows = self.rows("--sharing")
        self.assertEqual(with_counters(rows), rows[:1])
        self.assertEqual((rows[0]["sharing"], rows[0]["same_bytes"]), ("false", 0))
        self.assertEqual(
            [(access["offset"], access["source"], access["sym"], access["addr_type"],
              access["writes"]) for access in rows[0]["accesses"] if "addr_type" in access],
            [(0, "n0.p0.c0", "count_hits", "struct counters.hits", HITS),
             (8, "n0.p0.c1", "count_misses", "struct counters.misses", MISSES)])

    def test_padding_ends_it(self):
        *rows, summary = parse(self.htmtap(
            f"report {BOTH_CORES} --json --op load,store --sharing -- sharing padded"))
        self.assertGreater(summary["delivered"], 2 * (HITS + MISSES))
        self.assertEqual(with_counters(rows), [])
