# SPDX-License-Identifier: GPL-2.0-or-later
"""A name means all of its function, for a trigger and in a recording of the whole run."""
from lib.executed import ExecutedTest, having
from lib.reader import parse

CPU_1 = "-t n0.p0.c1 -C 1"
ROUNDS = 3
# The calls that run() makes in each round. One of audit's two is inlined.
CALLS = {"blend": 1, "convert": 3, "flush": 2, "audit": 1, "libc.so.6:strlen": 1, "strtoll": 1}


class Names(ExecutedTest):
    def calls(self, function, caller="run"):
        row, = having(self.rows(f"--mode user --callers {function}"), sym=caller)
        return row["calls"]

    def test_recording(self):
        self.record(f"{CPU_1} --mode user -- names")
        for function, calls in CALLS.items():
            with self.subTest(function):
                self.assertEqual(self.calls(function), ROUNDS * calls)
        self.assertEqual(self.calls("deposit"), self.calls("credit"))

    def test_triggers(self):
        """The first call gets the window, and the others come while it drains."""
        for function, first in [("convert", "convert.constprop.0.isra.0"), ("strtoll", "strtol"),
                                ("flush", "flush.part.0"), ("libc.so.6:strlen", "strlen")]:
            with self.subTest(function):
                self.record(f"{CPU_1} --mode user --inside {function} -- names")
                self.assertEqual("is also inlined in run," in self.stderr, function == "flush")
                said = self.read("report --json --tree")
                self.assertEqual(parse(said, "summary")[0]["probed_calls"],
                                 ROUNDS * CALLS[function])
                self.need_kernel_traces()
                root, = having(parse(said, "row"), depth=0, sym=first)
                self.assertFalse(root.get("partial"))

    def test_inlined_without_a_trigger(self):
        self.htmtap(f"tail {CPU_1} --sym audit -F sym -- names")
        self.assertIn("--sym: audit is also inlined in run,", self.stderr)

    def test_ifunc_that_leads_to_the_vdso(self):
        self.htmtap(f"tail {CPU_1} --inside gettimeofday -- names")
        self.assertRegex(self.stderr, "gettimeofday is an IFUNC of .*/libc.so.6, and may resolve")

    def test_clones_in_the_kernel(self):
        """open() calls getname(), which has the beginning of getname_flags() inlined."""
        self.need_kernel_traces()
        self.record(f"{CPU_1} --inside getname_flags --windows 1 -- names")
        root, = having(self.rows("--tree"), depth=0)
        self.assertRegex(root["sym"], r"^getname_flags(\.part\.\d+)?$")
