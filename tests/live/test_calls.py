# SPDX-License-Identifier: GPL-2.0-or-later
"""Calls in what the guest really executes, against the programs' sources and gcov."""
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from lib import callgrind
from lib.executed import ExecutedTest, having
from lib.flow import F, G, Run
from lib.reader import ROOT, parse
from lib.staged import addresses, tool
from lib.trace import LWZ, dropped

CPU_1 = "-t n0.p0.c1 -C 1"
ROUNDS = 10


class Calls(ExecutedTest):
    def setUp(self):
        super().setUp()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def callers(self, function):
        return {row.get("name"): row["calls"] for row in self.rows(f"--callers {function}")}

    def assert_tree_adds_up(self):
        """Each total is its self and its callees' totals, and all is the instructions."""
        *rows, summary = parse(self.read("report --tree --json"))
        below = Counter()
        for row in reversed(rows):
            self.assertEqual(row["total"], row["self"] + below.pop(row["depth"] + 1, 0), row)
            below[row["depth"]] += row["total"]
        self.assertEqual(below[0], summary["delivered"])

    def test_every_way_in_and_out_of_a_function(self):
        self.record(f"{CPU_1} -- flows")
        self.assert_tree_adds_up()
        self.need_kernel_traces()
        self.assertEqual(self.callers("flows:leaf"), {
            "tail_caller": ROUNDS, "jump_target": ROUNDS, "signalled": ROUNDS, "in_child": 1,
            "handler": 2 * ROUNDS, "faulter": 2 * ROUNDS, "take_turns": 2 * ROUNDS})
        self.assertEqual(self.callers("libc.so.6:sem_wait"), {"take_turns": 2 * ROUNDS})

        stacks = self.read("export --format folded --mode user -o -").decode()
        for path in ("main;tail_caller", "main;jump_target", "main;signalled", "main;faulter",
                     r"main;signalled;.*;\[signal\];[^;]*;handler", "other_thread;take_turns",
                     r"main;faulter;\[signal\];[^;]*;handler", "main;threads;take_turns",
                     "main;forker;in_child"):
            self.assertRegex(stacks, rf"(?m);{path};leaf \d+$")
        self.assertEqual(stacks.count(";leaf "), 9)

        rows = having(self.rows("--calls --mode user"), dso="/usr/bin/flows")
        self.assertEqual({row["sym"] for row in rows if "partial" in row and row["calls"]},
                         {"_start", "main", "forker", "in_child"})
        leaf, = having(rows, sym="leaf")
        self.assertEqual(leaf["min"], leaf["max"])

        entries = {row["sym"]: row for row in self.rows("--syscalls")}
        self.assertEqual(entries["sys_rt_sigreturn"]["calls"], ROUNDS)
        self.assertGreaterEqual(entries["[data page fault]"]["calls"], 2 * ROUNDS)

    def test_a_live_filter_starves_no_stack(self):
        rows = parse(self.htmtap(f"report {CPU_1} --op store --tree=tail_caller --json -- flows"))
        self.assertEqual([(row["sym"], row["calls"]) for row in rows if row.get("depth") == 1
                          and row["sym"] != "[interrupt]"], [("leaf", ROUNDS)])

    def test_exceptions(self):
        tool("g++", "-O2", ROOT / "tests/samples/throws.cc", "-o", self.folder / "throws")
        self.guest.put("throws", self.folder / "throws")
        self.record(f"{CPU_1} -- ./throws")
        self.assert_tree_adds_up()
        stacks = self.read("export --format folded --demangle --mode user -o -").decode()
        self.assertRegex(stacks, r";main;catcher\(int\);(catcher[^;]*cold\];)?recover\(\) \d")
        for function, calls in ("catcher", 6), ("passer", 6), ("thrower", 6), ("recover", 3):
            row, = (row for row in self.rows("--calls")
                    if row.get("name") in (f"{function}(int)", f"{function}()"))
            self.assertEqual((row["calls"], row.get("partial")), (calls, None), function)

    def test_coroutines_and_longjmp(self):
        program = self.folder / "coroutines"
        tool("gcc", "-O2", "-Wl,-z,now", ROOT / "tests/samples/coroutines.c", "-o", program)
        self.guest.put("coroutines", program)
        self.record(f"{CPU_1} -- ./coroutines")
        self.assert_tree_adds_up()
        self.need_kernel_traces()
        rows = {row.get("sym"): row for row in self.rows("--calls --mode user --dso coroutines")}
        self.assertEqual([(rows[sym]["calls"], rows[sym].get("partial"))
                          for sym in ("resume", "light", "heavy")],
                         [(2 * ROUNDS, None), (ROUNDS, 1), (ROUNDS, 1)])
        self.assertLess(max(rows["light"]["max"], rows["resume"]["max"]), 1000)
        self.assertGreater(rows["heavy"]["min"], 20000)
        self.assertRegex(self.read("export --format folded --mode user -o -").decode(),
                         r";main;descend;landed \d")

    def gcov_calls(self):
        calls = Counter()
        for notes in self.folder.glob("*.gcno"):
            data = notes.with_suffix(".gcda")
            data.write_bytes(self.guest.get(f"counts/{data.name}"))
            report = subprocess.check_output(["powerpc64le-linux-gnu-gcov", "-jt", data])
            for file in json.loads(report)["files"]:
                for function in file["functions"]:
                    calls[function["name"]] += function["execution_count"]
        return calls

    def test_gcov_and_callgrind_annotate_agree(self):
        self.need_kernel_traces()
        program = self.folder / "decoding"
        tool("gcc", "-O2", "-g", "-fno-inline", "-fno-ipa-icf", "-fno-ipa-sra", "-fno-ipa-cp",
             "--coverage", f"-I{ROOT}/include", ROOT / "tests/samples/decoding.c",
             *ROOT.glob("kmod/common/*.c"), "-o", program)
        dump = Run()
        for index in range(100):
            dump.call(F).insn(LWZ, (0x2000, 0x9000)).jump(G).mark(index).syscall().sysret().ret()
        self.guest.put("decoding", program)
        self.guest.put("dump", dump.raw(dropped(1), 0x1234).bytes())
        self.record(f"{CPU_1} -- env GCOV_PREFIX=counts GCOV_PREFIX_STRIP=99 ./decoding <dump")
        self.assert_tree_adds_up()

        rows = self.rows("--calls --dso decoding")
        ours = Counter()
        for row in rows:
            ours[row.get("sym")] += row["calls"]
        # What is always inlined has no symbol.
        theirs = {name: calls for name, calls in self.gcov_calls().items()
                  if name in addresses(program)}
        self.assertGreater(sum(calls > 0 for calls in theirs.values()), 30)
        self.assertEqual({name: ours[name] for name in theirs}, theirs)

        costs = callgrind.annotate(self.read("export --format callgrind -o -"), False)
        self.assertEqual(costs[callgrind.TOTALS], sum(row["self"] for row in self.rows("--calls")))
        for name in "main", "htmtap_decoder_feed":
            self.assertEqual(costs[name], sum(row["self"] for row in self.rows("--calls")
                                              if row.get("sym") == name))
