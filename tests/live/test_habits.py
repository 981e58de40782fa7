# SPDX-License-Identifier: GPL-2.0-or-later
"""Live traces that are as untidy as real ones may be give the same instructions as tidy ones."""
import re

from lib.executed import ExecutedTest, having
from lib.live import LiveTest, loads
from lib.reader import parse

DEMO = "tail -t n0.p0.c1 -C 1 --json --mode user -F ip,insn,addr,text -- demo"
HCALL = 0x44000022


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

        output = self.trace(["stalls", "mixed-stamps", "walk-heads", "late-start",
                             "hidden-hypervisor", "busy-neighbour"])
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


class SharedCore(ExecutedTest):
    def user_stacks(self):
        self.record("-t n0.p0.c1 -C 1 -- demo")
        return self.read("export --format folded --comm demo --mode user -o -").splitlines()

    def test_a_crowded_core_gives_the_stacks_of_a_lone_one(self):
        self.need_kernel_traces()
        self.guest.check("echo 0 >/proc/sys/kernel/randomize_va_space; "
                         "hvmodel --habit hidden-hypervisor --habit own-core")
        alone = self.user_stacks()
        self.assertRegex(b"\n".join(alone), rb"(?m)^_start;.*;main;count \d+$")
        self.assertEqual({row.get("ip_lp") for row in self.rows("--sort ip_lp")}, {3})

        self.guest.check("hvmodel --heal --habit busy-hypervisor --habit busy-neighbour")
        self.assertListEqual(self.user_stacks(), alone)
        rows = self.rows("--sort mode,ip_lp,pid,dso")
        visitors = [row for row in rows if row.get("ip_lp") != 3]
        self.assertEqual({row["mode"] for row in visitors}, {"user", "kernel", "hypervisor"})
        self.assertEqual([row for row in visitors if row.keys() & {"pid", "dso"}], [])
        interrupts, = having(self.rows("--syscalls"), sym="[hypervisor decrementer]")
        # One is due after every 11th instruction, unless that is the last or calls the hypervisor.
        own = re.findall(rb"(?m)^insn +(\w+) +3$", self.read("tail -F type,insn,ip_lp"))
        self.assertEqual(interrupts["calls"],
                         sum(int(word, 16) != HCALL for word in own[10:-1:11]))

    def test_an_idle_core_is_ceded_and_wakes_in_a_vector(self):
        self.need_kernel_traces()
        self.record("-t n0.p0.c1 -C 1 -- sh -c 'for i in 1 2 3; do usleep 100000; done'")
        stacks = self.read("export --format folded --lp 3 --mode kernel -o -").decode()
        self.assertRegex(stacks, r"(?m)do_idle;.*;plpar_hcall_norets\w*;\[interrupt\];")
        cedes, = having(self.rows("--syscalls --lp 3"), sym="[hypervisor call]")
        self.assertEqual((cedes["min"], cedes["max"]), (5, 5))
        self.assertTrue([row for row in self.rows("--sort ip_lp") if row.get("ip_lp", 3) != 3])
