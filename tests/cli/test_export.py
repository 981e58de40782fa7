# SPDX-License-Identifier: GPL-2.0-or-later
"""export: Perfetto's slices, CSV, and the file."""
import csv
import io
import json
import os

from lib.flow import F, G, MAIN, NAMES, FlowTest, Run
from lib.trace import LWZ, cycles, dropped, map_blocks


class Perfetto(FlowTest):
    def events(self, trace, *args, status=0):
        """The slices as (name, start, end, depth), the instants, and the process's name."""
        events = json.loads(self.export("perfetto", trace, *args, status=status))["traceEvents"]
        slices, open_slices = [], []
        for event in events:
            if event["ph"] == "B":
                open_slices.append(event)
            elif event["ph"] == "E":
                begin = open_slices.pop()
                slices.append((NAMES[int(begin["name"], 16)], begin["ts"], event["ts"],
                               len(open_slices)))
        self.assertEqual(open_slices, [])
        name, = (event["args"]["name"] for event in events if event.get("name") == "process_name")
        return slices, [event for event in events if event["ph"] == "i"], name

    def test_slices_marks_and_gaps(self):
        run = Run().call(F).mark(0x22695c48).ret().nops().raw(dropped(9)).forget().go(G).nops()
        slices, (mark, gap), name = self.events(run, status=3)
        self.assertEqual(slices, [("f", 1, 16, 1), ("main", 0, 17, 0), ("g", 17, 18, 0)])
        self.assertEqual((mark["name"], mark["args"]["payload"]),
                         ('H\\i" (0x22695c48)', "0x22695c48"))
        self.assertEqual((gap["name"], gap["ts"]), ("gap", 17))
        self.assertIn("seq", name)

    def test_cheap_calls_fold_into_their_callers(self):
        run = Run().call(F).call(G).nops(3).ret().call(G).nops(4).ret().ret().call(G).ret().nops()
        whole = self.events(run)[0]
        for least in 1, 4, 5, 6, 12, 13, 17:
            self.assertEqual(self.events(run, "--min-cost", str(least))[0],
                             [call for call in whole if call[2] - call[1] >= least])

    def test_a_file_too_large_for_a_browser_earns_advice_that_works(self):
        """Each round has 999 calls of one instruction, inside one call of f."""
        run = Run().call(F)
        for _ in range(999):
            run.go(F + 4).call(G).ret().jump(F + 4)
        one_round = run.ret().jump(MAIN).bytes()
        options = "export", "-i", "trace", "--format", "perfetto", "-o"
        self.write("trace", one_round * 2000)
        self.assertIn(b"2000001 slices are more than a browser can open; "
                      b"--min-cost 10 leaves 2001\n", self.htmtap(*options, os.devnull).stderr)
        done = self.htmtap(*options, "-", "--min-cost", "10")
        self.assertEqual(done.stdout.count(b'"ph":"B"'), 2001)
        self.assertNotIn(b"browser", done.stderr)

    def test_each_thread_has_a_track_under_its_process(self):
        run = Run().switch(7, 7, "app", cause="start").call(F).nops()
        run.switch(7, 8, "worker").go(G).nops(3).switch(7, 7, "app").go(F + 4).ret().nops()
        events = json.loads(self.export("perfetto", run))["traceEvents"]
        self.assertEqual([(e["pid"], e["tid"], e["name"], e["args"]["name"]) for e in events
                          if e["ph"] == "M" and e["pid"] == 7],
                         [(7, 7, "thread_name", "app"), (7, 7, "process_name", "app"),
                          (7, 8, "thread_name", "worker")])
        self.assertEqual([(e["tid"], e["ph"], e["ts"]) for e in events if e["ph"] in "BE"][:3],
                         [(7, "B", 0), (7, "B", 1), (8, "B", 2)])

    def test_a_slice_says_if_it_is_partial(self):
        events = json.loads(self.export("perfetto", Run().call(F).ret().nops()))["traceEvents"]
        self.assertEqual([event.get("args") for event in events if event["ph"] == "E"],
                         [None, {"partial": True}])

    def test_calls_deeper_than_perfetto_keeps_are_folded(self):
        run = Run()
        for _ in range(600):
            run.call(F)
        run.mark(7)
        while run.links:
            run.ret()
        slices, (mark,), _ = self.events(run.call(G).ret().nops())
        end = len(run.ends)
        self.assertEqual(slices[:510], [("f", depth, end - 2 - depth, depth)
                                        for depth in range(510, 0, -1)])
        self.assertEqual(slices[510:], [("g", end - 2, end - 1, 1), ("main", 0, end, 0)])
        self.assertIn("90 calls lay deeper than the 511 levels", self.messages)
        events = json.loads(self.export("perfetto", run))["traceEvents"]
        self.assertEqual([event["args"] for event in events if event["ph"] == "E"
                          and "args" in event], [{"folded_calls": 90}, {"partial": True}])

    def test_time_stamps(self):
        run = Run().raw(cycles(10)).call(F).raw(cycles(100)).ret().raw(cycles(1000)).nops()
        slices, _, name = self.events(run)
        self.assertEqual(slices, [("f", 110, 1110, 1), ("main", 10, 1111, 0)])
        self.assertIn("cycles", name)
        self.assertEqual(self.events(run, "--axis", "seq")[0][0], ("f", 1, 2, 1))


class Csv(FlowTest):
    def table(self, trace, *args):
        return list(csv.DictReader(io.StringIO(self.export("csv", trace, *args))))

    def test_cells_are_those_of_tail(self):
        run = Run().insn(LWZ | 0xfff8, (0x2000, 0x100000)).call(F).mark(7)
        table = self.table(run, "--map", self.write("map", map_blocks([(0x100000, 0, 3, 65536)])))
        records = self.json("tail", "-i", "trace", "--map", "map")[:-2]
        self.assertEqual(
            [{key: cell for key, cell in row.items() if cell} for row in table],
            [{key: json.dumps(value).strip('"') for key, value in r.items()} for r in records])
        self.assertEqual(table[0]["offset"], "-8")

    def test_formulas_stay_text(self):
        texts = ["=1+1", "+1", "-1", "@SUM(A1)", ' =A("1")', "a,=1", "a;=1", 'a"b']
        run = Run()
        for text in texts:
            run.mark(int.from_bytes(text.encode(), "little"))
        self.assertEqual([row["text"] for row in self.table(run, "-F", "text") if row["text"]],
                         ["'" + text for text in texts[:5]] + texts[5:])


class Files(FlowTest):
    def test_a_failure_leaves_the_old_file(self):
        self.write("old", "kept")
        self.htmtap("export", "-i", "missing", "--format", "csv", "-o", "old", status=1)
        self.htmtap("report", "-i", "missing", "--html", "old", status=1)
        self.assertEqual((self.folder / "old").read_text(), "kept")

    def test_an_input_is_not_overwritten(self):
        self.write("trace", Run().nops().bytes())
        self.htmtap("export", "-i", "trace", "--format", "csv", "-o", "./trace", status=1)
        self.assertEqual((self.folder / "trace").read_bytes(), Run().nops().bytes())

    def test_wrong_usage(self):
        for args in (["-o", "x"], ["--format", "csv"], ["--format", "xml", "-o", "x"],
                     ["--format", "folded", "-o", "x", "-F", "ip"]):
            self.htmtap("export", "-i", "trace", *args, status=2)
