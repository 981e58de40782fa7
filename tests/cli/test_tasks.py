# SPDX-License-Identifier: GPL-2.0-or-later
"""Each instruction has the task of the switch before it, and none where that is not sure."""
from lib import recording
from lib.reader import ReaderTest
from lib.recording import flat_map, of_trace, origin
from lib.trace import NOP, Trace, dropped

OURS, THEIRS = 0x100000, 0x200000
MAP = flat_map([(OURS, 0, 3, 0x100000), (THEIRS, 0, 4, 0x100000)])


def run(trace, count):
    for _ in range(count):
        trace.insn(NOP)
    return trace


def turns():
    trace = run(Trace().at(0x1000, OURS), 1)
    run(trace.switch(10, 10, "main", cpu=2, time_ns=500), 2)
    run(trace.switch(10, 11, "a-very-long-nam", cpu=2), 3)
    return run(trace.switch(20, 20, "main", cpu=2), 4)


class Tasks(ReaderTest):
    def tids(self, data, *options, status=0):
        records = self.json("tail", "-i", self.write("in", data), *options, status=status)
        return [record.get("tid") for record in records if record["type"] == "insn"]

    def test_a_line_names_its_thread(self):
        def threads(*options):
            text = self.htmtap("tail", "-i", self.write("in", of_trace(turns())), *options).stdout
            return [line.split()[1] for line in text.decode().splitlines()]

        self.assertEqual(threads()[1:], ["main/10"] * 2 + ["a-very-long-nam/11"] * 3
                         + ["main/20"] * 4)
        self.assertEqual(threads("--tid", "11"), ["3", "4", "5"])

    def test_keys(self):
        records = self.json("tail", "-i", self.write("in", of_trace(turns())))
        self.assertNotIn("pid", records[0])
        self.assertEqual(records[1], {
            "type": "switch", "source": recording.SOURCE, "window": 0, "seq": 1, "cpu": 2,
            "pid": 10, "tid": 10, "comm": "main", "time_ns": 500, "cause": "schedule"})
        self.assertEqual([records[5][key] for key in ("seq", "cpu", "pid", "tid", "comm")],
                         [3, 2, 10, 11, "a-very-long-nam"])
        self.assertEqual(records[-1]["decoded"], 10)

    def test_selection(self):
        data = of_trace(turns())
        self.assertEqual(self.tids(data, "--pid", "10"), [10, 10, 11, 11, 11])
        self.assertEqual(self.tids(data, "--tid", "11", "-n", "2"), [11, 11])
        self.assertEqual(self.tids(data, "--comm", "main", "--pid", "20"), [20] * 4)
        self.assertEqual(self.tids(data, "--comm", "a-very-long-name-indeed"), [11] * 3)
        self.assertEqual(self.tids(data, "--pid", "0"), [])
        self.htmtap("tail", "-i", "in", "--pid", "1", "--pid", "2", status=2)

    def test_sort_keys(self):
        rows = self.json("report", "-i", self.write("in", of_trace(turns())), "--sort", "pid,tid")
        self.assertEqual([(row.get("pid"), row.get("tid"), row["count"]) for row in rows
                          if row["type"] == "row"],
                         [(20, 20, 4), (10, 11, 3), (10, 10, 2), (None, None, 1)])

    def test_hypervisor_and_other_partitions_have_no_task(self):
        trace = run(Trace().at(0x1000, OURS).switch(10), 2)
        run(trace.at(0x900, OURS, "hypervisor"), 1)
        run(trace.at(0x5000, THEIRS, "kernel"), 2)
        data = of_trace(run(trace.at(0x1008, OURS, "user"), 1), origin(3), MAP)
        self.assertEqual(self.tids(data), [10, 10, None, None, None, 10])
        self.assertEqual(self.tids(data, "--tid", "10"), [10] * 3)

    def test_gap_ends_a_task(self):
        trace = run(Trace().at(0x1000, OURS).switch(10), 2)
        run(run(trace.raw(dropped(5)).forget(), 2).switch(20), 2)
        self.assertEqual(self.tids(of_trace(trace), status=3), [10, 10, None, None, 20, 20])

    def test_chunk_behind_damage_has_no_stale_task(self):
        nop = recording.records(b"\4\3\0\1\1\0\0\0" + recording.encode(NOP))
        first, second, third = (recording.event(recording.SWITCH, 0, 0, 0, 0, tid, tid, "task")
                                for tid in (1, 2, 3))
        begin = recording.begin()
        later = [recording.context(index, index, windows=1, inside=begin) for index in (1, 2)]
        chunks = [recording.chunk(recording.context(), begin, first, nop),
                  recording.chunk(later[0], second, nop),
                  recording.chunk(later[1], nop, third, nop, recording.end(),
                                  recording.item(recording.FINISH))]
        self.assertEqual(self.tids(b"".join(chunks)), [1, 2, 2, 3])
        self.assertEqual(self.tids(chunks[0] + chunks[2], status=3), [1, None, 3])

    def test_recording_keeps_tasks(self):
        expected = self.json("tail", "-i", self.write("in", of_trace(turns())))
        self.htmtap("record", "-i", "in", "-o", "out")
        self.assertEqual(self.json("tail", "-i", "out"), expected)
