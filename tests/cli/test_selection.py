# SPDX-License-Identifier: GPL-2.0-or-later
"""Selection by name and by place."""

from lib import recording
from lib.kernel_code import Code
from lib.reader import ReaderTest, parse
from lib.staged import column
from lib.trace import STW, dropped

HASH = "_ZN3geo4hashEPKc"


def service(requests=3):
    code = Code("main", "handle", "lookup", "lookup_slow", HASH).run(2)
    for number in range(requests):
        code.call("handle").mark(64 + number)
        code.call("lookup", 3 + number % 5).insn(STW, (0x2000, 0x2000))
        code.mark(int.from_bytes(b"end", "little"))
        code.leave().jump(code.starts["main"] + 8)
    return code.call("lookup_slow", 4).call(HASH, 2, offset=8).run(1)


class SelectionTest(ReaderTest):
    def load(self, code, data=None):
        self.input = ["-i", self.write("trace", data or code.bytes()),
                      "--kallsyms", self.write("kallsyms", code.kallsyms())]
        self.all = self.select()

    def select(self, *options):
        done = self.htmtap("tail", "--json", *self.input, *options)
        self.messages = done.stderr.decode()
        self.objects = parse(done.stdout)
        records, summary = parse(done.stdout, "insn", "mark"), self.objects[-1]
        self.assertEqual(summary["delivered"], len(records))
        self.assertEqual(summary["decoded"], len(records) + summary["filtered"])
        return records

    def places(self, **values):
        return [i for i, record in enumerate(self.all) if values.items() <= record.items()]


class Names(SelectionTest):
    def setUp(self):
        super().setUp()
        self.load(service())

    def test_sym(self):
        for patterns, syms in ((["lookup"], {"lookup"}), ([" lookup "], {"lookup"}),
                               (["look*"], {"lookup", "lookup_slow"}),
                               (["main", "*slow"], {"main", "lookup_slow"}),
                               ([HASH], {HASH}), (["geo::hash"], {HASH}),
                               (["geo::hash(char const*)"], {HASH}),
                               (["[kernel.kallsyms]:main"], {"main"}), (["libc.so:main"], set())):
            with self.subTest(patterns):
                self.assertEqual(self.select(*(f"--sym={pattern}" for pattern in patterns)),
                                 [record for record in self.all if record["sym"] in syms])

    def test_dso(self):
        for pattern in "[kernel.kallsyms]", "*kernel*":
            self.assertEqual(self.select("--dso", pattern), self.all)
        self.assertEqual(self.select("--dso", "kernel"), [])
        self.assertIn("no file 'kernel' ran in this trace; the nearest: [kernel.kallsyms]",
                      self.messages)
        self.assertNotIn("the filter removed", self.messages)

    def test_the_nearest_names_are_offered(self):
        for option, name, nearest in (("--sym", "lokup", "lookup"), ("--from", "Handle", "handle"),
                                      ("--until", "hash", "geo::hash"),
                                      ("--from", "mark:edn", "mark:end"),
                                      ("--from", "mark:640", "mark:64")):
            self.select(option, name)
            self.assertRegex(self.messages, f"{option}: no .*{name}.*; the nearest: {nearest},")

    def test_a_function_that_the_filter_removes_is_no_wrong_name(self):
        self.assertEqual(self.select("--sym", "lookup", "--op", "store"), [])
        self.assertNotIn("no function", self.messages)

    def test_a_wrong_name_that_is_not_the_cause_leaves_the_doubt(self):
        for options in "--sym lookup --sym lokup", "--until lokup":
            self.assertEqual(self.select(*options.split(), "--op", "cache"), [])
            self.assertIn("no function 'lokup'", self.messages)
            self.assertIn("the filter removed all", self.messages)

    def test_a_trace_without_names_says_so(self):
        done = self.htmtap("report", "-i", "trace", "--sym", "main")
        self.assertIn(b"which has no names; give --kallsyms", done.stderr)

    def test_seq_and_marks(self):
        self.assertEqual(column(self.select("--seq", "3-5"), "seq"), [3, 4, 5])
        self.assertEqual(column(self.select("--seq", "4"), "seq"), [4])
        self.assertEqual(column(self.select("--marks"), "payload"),
                         ["0x40", "0x646e65", "0x41", "0x646e65", "0x42", "0x646e65"])

    def test_between_marks(self):
        first, last = self.places(payload="0x41")[0], self.places(text="end")[1]
        for start in "mark:65", "mark:0x41", "mark:A":
            self.assertEqual(self.select("--from", start, "--until", "mark:end"),
                             self.all[first:last])

    def test_between_calls(self):
        calls = self.places(sym="handle", symoff="0x0")
        self.assertEqual(self.select("--from", "handle", "--until", "handle"),
                         self.all[calls[0]:calls[1]])
        self.assertEqual(self.select("--until", "handle"), self.all[:calls[0]])
        self.assertEqual(self.select("--from", "geo::hash"), self.all[-3:])

    def test_an_end_that_never_comes(self):
        self.assertEqual(self.select("--from", "geo::hash", "--until", "handle"), self.all[-3:])
        self.assertIn("--until: no call of handle came before the trace ended", self.messages)

    def test_the_filter_does_not_hide_a_landmark(self):
        self.assertEqual(self.select("--from", "mark:65", "--op", "store"),
                         [self.all[place] for place in self.places(op="store")[1:]])

    def test_record_cuts_a_recording_and_names_the_selection(self):
        code = service()
        self.load(code, recording.of_trace(code, recording.origin(3)))
        options = ["--sym", "look*", "--from", "mark:65", "--until", "lookup_slow"]
        expected = self.select(*options)
        self.htmtap("record", *self.input, *options, "-o", "cut")
        self.input = ["-i", "cut"]
        self.assertEqual(self.select(), expected)
        self.assertEqual(len(expected), 4 + 5)
        self.assertIn("then --all-partitions " + " ".join(options), self.messages)

    def test_only_the_selected_task_sets_a_landmark(self):
        code = Code("main", "work")
        code.switch(1).call("work", 3).run(1).switch(2).run(5).call("work", 2).run(1)
        self.load(code, recording.of_trace(code))
        self.assertEqual(self.select("--pid", "2", "--from", "work"), self.all[-3:])

    def test_wrong_usage(self):
        for options in (["--seq", "5-3"], ["--seq", "x"], ["--sym", ""], ["--from", "mark:"],
                        ["--from", "a", "--from", "b"], ["--seq", "1", "--seq", "2"],
                        ["--until", "mark:99999999999999999999"]):
            self.assertIn(options[0].encode(),
                          self.htmtap("tail", *self.input, *options, status=2).stderr)
        self.htmtap("record", *self.input, "--raw", "--marks", "-o", "out", status=2)

    def test_threads_change_nothing(self):
        code = service(700)
        self.input[1] = self.write("long", code.bytes())
        for options in ["--sym", "lookup"], ["--from", "mark:100", "--until", "mark:700"]:
            one = self.select(*options, "--threads", "1")
            self.assertGreater(len(one), 3000)
            self.assertEqual(self.select(*options, "--threads", "3"), one)


class Last(SelectionTest):
    def setUp(self):
        super().setUp()
        self.load(service(300))

    def test_last(self):
        for count in 1, 7, 5000, 10**9:
            self.assertEqual(self.select("--last", str(count)), self.all[-count:])
        self.assertEqual(self.select("--last", "3", "--marks"), self.select("--marks")[-3:])
        self.assertEqual(self.select("--last", "10", "-n", "4"), self.all[-10:-6])

    def test_events_keep_their_place(self):
        code = Code("main").run(5).raw(dropped(9)).forget().run(5)
        self.input[1] = self.write("gap", code.bytes())

        def types(*options):
            return column(self.json("tail", *self.input, *options, status=3), "type")

        self.assertEqual(types("--last", "7"), types()[3:])

    def test_reports_and_recordings_get_the_same_records(self):
        expected = self.select("--last", "3000")
        self.htmtap("record", *self.input, "--last", "3000", "-o", "cut")
        self.assertEqual(parse(self.htmtap("tail", "--json", "-i", "cut").stdout, "insn", "mark"),
                         expected)
        folded = self.htmtap("export", "--format", "folded", *self.input, "--sym", "lookup",
                             "--last", "2", "-o", "-")
        self.assertEqual(folded.stdout, b"main;handle;lookup 2\n")


class Inside(SelectionTest):
    def test_each_call_with_its_callees(self):
        self.load(service())
        self.assertEqual(self.select("--inside", "handle"),
                         [record for record in self.all if record["sym"] in ("handle", "lookup")])
        self.assertEqual(self.select("--inside", "handle", "-n", "2"), self.all[3:5])
        self.select("--inside", "handel")
        self.assertIn("no function 'handel' ran in this trace; the nearest: handle", self.messages)
        self.assertNotIn("the filter removed", self.messages)

    def test_longer_than(self):
        code = Code("main", "handle", "work")
        for number, cost in enumerate([10, 6000, 5999, 10, 6001, 20]):
            code.call("handle").mark(number).call("work", cost - 16 if cost > 16 else 1).leave()
        self.load(code.run(1))

        def slow(limit, *options):
            return column(self.select("--inside", "handle", "--longer-than", str(limit), "--marks",
                                      *options), "payload")

        self.assertEqual(slow(5999), ["0x1", "0x4"])
        self.assertEqual(slow(6000), ["0x4"])
        self.assertEqual(slow(100, "--last", "2"), ["0x2", "0x4"])
        self.assertEqual(slow(6001), [])
        self.assertIn("the longest call of handle took 6001 instructions", self.messages)
        self.htmtap("tail", *self.input, "--longer-than", "5", status=2)

    def test_recursion_is_one_call(self):
        code = Code("main", "walk").call("walk").call("walk", 3).call("walk", 3).leave().run(1)
        self.load(code)
        self.assertEqual(self.select("--inside", "walk", "--longer-than", "8"), self.all[1:-1])

    def test_another_thread_neither_shows_nor_counts(self):
        code = Code("main", "handle", "schedule").switch(1).call("handle").call("schedule").run(2)
        asleep = code.ip
        code.switch(2).run(50).jump(asleep).switch(1).run(1).leave().leave().run(1)
        self.load(code, recording.of_trace(code))
        own = [record for record in self.all if record["pid"] == 1][1:-1]
        self.assertEqual(self.select("--inside", "handle", "--longer-than", "5"), own)
        self.assertEqual(self.select("--inside", "handle", "--longer-than", "6"), [])
