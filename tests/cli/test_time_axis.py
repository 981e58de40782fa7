# SPDX-License-Identifier: GPL-2.0-or-later
"""--axis time places records between the context marks around them."""
import json

from lib.reader import ReaderTest
from lib.recording import FINISH, chunk, context, item, of_trace, switched_window
from lib.trace import NOP, Trace

EXPORT = "export", "--format", "perfetto", "--axis", "time", "-o", "-"


def turn(trace, tid, time_ns, value):
    """26 instructions, of which the one with index 13 completes a mark."""
    trace.switch(tid, time_ns=time_ns).at(0x1000, 0x5000).mark(value)
    for _ in range(12):
        trace.insn(NOP)
    return trace


def two_cores():
    """Thread 10 runs on the second core, and then on the first, whose dump comes before."""
    first = turn(turn(Trace(), 20, 1000, 1), 10, 9000, 2).switch(0, time_ns=10000).insn(NOP)
    second = turn(Trace(), 10, 2000, 3).switch(0, time_ns=2500).insn(NOP)
    return chunk(context(), switched_window(first, sources_after=1),
                 switched_window(second, source="n0.p2.c1"), item(FINISH))


class TimeAxis(ReaderTest):
    def test_cores_share_one_clock(self):
        output = self.htmtap(*EXPORT, "-i", self.write("in", two_cores())).stdout
        events = json.loads(output)["traceEvents"]
        self.assertEqual([(event["args"]["payload"], event["tid"], event["ts"])
                          for event in events if event.get("cat") == "mark"],
                         [("0x1", 20, 4.0), ("0x3", 10, 1.25), ("0x2", 10, 8.5)])
        edges = [(event["ts"], event["ph"]) for event in events
                 if event.get("tid") == 10 and event["ph"] in "BE"]
        self.assertEqual([phase for _, phase in edges], list("BEBE"))
        self.assertEqual([edges[0][0], edges[2][0]], [1.0, 8.0])
        self.assertIn(b"estimate", output)

    def test_page_is_labelled(self):
        page = self.htmtap("report", "-i", self.write("in", two_cores()), "--html", "-",
                           "--axis", "time").stdout
        self.assertIn(b"an estimate between context marks", page)
        self.assertIn(b'"end":9001', page)

    def test_a_pipe_gives_the_same(self):
        self.assertEqual(self.htmtap(*EXPORT, "-i", "-", stdin=two_cores()).stdout,
                         self.htmtap(*EXPORT, "-i", self.write("in", two_cores())).stdout)

    def test_refusals(self):
        self.write("in", of_trace(Trace().at(0x1000, 0x5000).insn(NOP)))
        self.assertIn(b"needs context marks", self.htmtap(*EXPORT, "-i", "in", status=1).stderr)
        self.assertIn(b"missing", self.htmtap(*EXPORT, "-i", "missing", status=1).stderr)
