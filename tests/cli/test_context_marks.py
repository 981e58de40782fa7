# SPDX-License-Identifier: GPL-2.0-or-later
"""Context marks in raw windows: which count, and what they prove of a window."""
import itertools

from lib.reader import ReaderTest
from lib.recording import FINISH, chunk, context, item, marked_window
from lib.trace import COMPLETE, FULL, NONCE, NOP, Trace, dropped

MARK = 72  # instructions


def kernel():
    return Trace().at(0xc000, 0x10000, "kernel")


def started():
    return kernel().context(7, cause="start", cpu=5)


class ContextMarks(ReaderTest):
    def read(self, trace, status=0):
        self.write("in", chunk(context(), marked_window(trace), item(FINISH)))
        records = self.json("tail", "-i", "in", status=status)
        self.of = {kind: [record for record in records if record["type"] == kind]
                   for kind in ("insn", "switch", "mark", "window", "gap", "damage", "summary")}
        tids = (record.get("tid") for record in self.of["insn"])
        return [(tid, len(list(run))) for tid, run in itertools.groupby(tids)]

    def test_task_begins_behind_its_mark(self):
        trace = started().insn(NOP).context(4194303, 4194304, "fifteen-letters", 5, 1 << 50)
        self.assertEqual(self.read(trace.insn(NOP)), [(None, MARK), (7, 1 + MARK), (4194304, 1)])
        self.assertEqual(
            [self.of["switch"][1][key] for key in ("seq", "cpu", "pid", "tid", "comm", "time_ns")],
            [2 * MARK + 1, 5, 4194303, 4194304, "fifteen-letters", 1 << 50])
        self.assertEqual(self.of["mark"], [])

    def test_forged_marks_are_only_instructions(self):
        for mode, nonce in [("user", NONCE), ("hypervisor", NONCE), ("kernel", (1, NONCE[1])),
                            ("kernel", (NONCE[0], 1))]:
            for cause in "schedule", "stop":
                with self.subTest(mode=mode, nonce=nonce, cause=cause):
                    trace = started().at(0x5000, mode=mode).context(9, nonce=nonce, cause=cause)
                    self.assertEqual(self.read(trace.at(0xc000, mode="kernel").insn(NOP))[-1][0], 7)
                    self.assertEqual((len(self.of["switch"]), len(self.of["insn"])),
                                     (1, 2 * MARK + 1))

    def test_another_partition_inside_a_mark(self):
        trace = started().context(8, loads=range(10))
        trace.context(9, nonce=(1, 2), page=0x8000).context(9, loads=range(5), page=0x9000)
        self.assertEqual(self.read(trace.context(8, loads=range(10, 36)).insn(NOP))[-1], (8, 1))

    def test_mark_with_a_drop_inside_does_not_count(self):
        trace = started().context(8, loads=range(16)).raw(dropped(66)).forget()
        trace.context(9, loads=range(16, 36)).insn(NOP)
        self.assertEqual(self.read(trace, status=3), [(None, MARK), (7, 32), (None, 41)])

    def test_tick_shows_only_if_it_brings_news(self):
        trace = started().context(7, cpu=5, cause="tick").raw(dropped(1)).forget()
        trace.context(7, cpu=5, cause="tick").context(7, comm="new", cpu=5, cause="tick")
        self.read(trace, status=3)
        self.assertEqual([switch["cause"] for switch in self.of["switch"]],
                         ["start", "schedule", "rename"])

    def test_a_wake_up_names_the_woken_thread_and_keeps_the_task(self):
        trace = kernel().context(7, cause="wake", woken=9).insn(NOP)
        trace.context(4194303, 4194303, "fifteen-letters", cause="schedule").insn(NOP)
        trace.context(4194303, 4194303, "fifteen-letters", cause="wake", woken=0x2abcde).insn(NOP)
        self.read(trace)
        copy = self.write("copy", self.htmtap("record", "-i", "in", "-o", "-").stdout)
        copied = [record for record in self.json("tail", "-i", copy) if record["type"] == "switch"]
        for switches in self.of["switch"], copied:
            self.assertEqual([[switch.get(key) for key in ("cause", "pid", "tid", "woken_tid")]
                              for switch in switches],
                             [["schedule", 7, 7, None], ["wake", 7, 7, 9],
                              ["schedule", 4194303, 4194303, None],
                              ["wake", 4194303, 4194303, 0x2abcde]])

    def test_stop_mark_is_the_end(self):
        trace = started().context(7, cause="stop").insn(NOP).raw(0x1234, 0x5678).insn(NOP)
        self.assertEqual(self.read(trace), [(None, MARK), (7, MARK)])
        window, = self.of["window"]
        self.assertEqual((window["end"], window["stop_mark"], self.of["summary"][0]["complete"]),
                         ("complete", True, True))

    def test_earlier_windows_mark_shows_stale_data(self):
        trace = kernel().context(7, nonce=(NONCE[0], 1), time_ns=NONCE[2] - 1).insn(NOP)
        self.assertEqual(self.read(trace, status=3), [(None, MARK)])
        self.assertIn("earlier window", self.of["damage"][0]["reason"])
        self.assertEqual(self.of["window"][0]["end"], "stale")
        self.assertNotIn("traced_share", self.of["summary"][0])

    def test_share_of_a_full_buffer(self):
        self.read(started().context(8, time_ns=4500).insn(NOP).raw(FULL, COMPLETE))
        self.assertEqual([self.of["summary"][0][key]
                          for key in ("traced_ns", "traced_share", "traced_at_least")],
                         [3000, 0.4, True])
        self.assertIn(b"traced at least 40.0%", self.htmtap("tail", "-i", "in").stderr)
        self.assertIn(b"at least 40.0%", self.htmtap("report", "-i", "in").stdout)
        self.read(started().insn(NOP).raw(FULL, COMPLETE))
        self.assertNotIn("traced_share", self.of["summary"][0])

    def test_copies_keep_the_tasks(self):
        self.read(started().context(8, cause="tick").context(9, cause="stop"))
        for options in [], ["--raw"]:
            self.htmtap("record", "-i", "in", "-o", "out", *options)
            self.assertEqual(self.json("tail", "-i", "out"), self.json("tail", "-i", "in"))
