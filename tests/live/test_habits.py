# SPDX-License-Identifier: GPL-2.0-or-later
"""Live traces that are as untidy as real ones may be give the same instructions as tidy ones."""
from lib.live import LiveTest, loads
from lib.reader import parse

DEMO = "tail -t n0.p0.c1 -C 1 --json --mode user -F ip,insn,addr,text -- demo"


class Habits(LiveTest):
    def trace(self, habits, status=0):
        options = " ".join(f"--habit {habit}" for habit in habits)
        self.guest.check(f"hvmodel --heal --live {options}; modprobe htmtap partition_id=3")
        output = self.htmtap(DEMO, status)
        self.assertNotIn("never shows up", self.stderr)
        self.assertEqual(parse(output, "gap"), [])
        return output

    def traced(self, output):
        """Where the model does not see faults, it now and then repeats an instruction."""
        types = ["insn", "mark"] if self.guest.kernel.traceable else ["mark"]
        return parse(output, *types)

    def test_untidy_traces(self):
        tidy = self.traced(self.trace([]))
        self.assertIn("Hello", [record.get("text") for record in tidy])

        output = self.trace(["stalls", "mixed-stamps", "walk-heads", "late-start"])
        window, summary = parse(output, "window", "summary")
        self.assertListEqual(self.traced(output), tidy)
        self.assertEqual((parse(output, "damage"), window["end"], summary["complete"]),
                         ([], "complete", True))
        self.assertEqual(window["stalls"], summary["stalls"])
        self.assertAlmostEqual(summary["stalls"], summary["decoded"] // 997, delta=1)

        output = self.trace(["stray-word"], status=3)
        self.assertListEqual(self.traced(output), tidy)
        self.assertEqual(len(parse(output, "damage")), 1)

    def test_a_reply_that_ends_inside_a_page_leaves_a_gap(self):
        self.serve(loads(256).bytes(), options="--short-dump 3072")
        records = self.tail("--windows 1 --all-partitions -F ip,addr", "insn", "gap", status=3)
        self.assertEqual({record["cause"] for record in records if record["type"] == "gap"},
                         {"zeros"})
        for record in records:
            if "ip" in record and "addr" in record:
                self.assertEqual(int(record["addr"], 16) - int(record["ip"], 16), 0x10000)
