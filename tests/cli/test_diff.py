# SPDX-License-Identifier: GPL-2.0-or-later
"""diff"""

from lib import objdump
from lib.kernel_code import TEXT, Code
from lib.reader import ReaderTest, parse
from lib.recorded import recorded
from lib.staged import Loaded, compile_to, tool
from lib.trace import Trace

UNIT = "static __attribute__((noipa)) int step(void) { return 1; }\n" \
    "int %s(void) { return step() + 1; }\n"


class Diff(ReaderTest):
    def setUp(self):
        super().setUp()
        old = Code("main", "parse", "sort", "hash")
        old.call("parse", 10).call("sort", 1010).call("hash", 7).run(1)
        new = Code("main", "hash", "index", "parse", text=TEXT + 0x30_0000)
        new.call("parse", 25).call("index", 40).call("hash", 7).run(1)
        for name, code in ("old", old), ("new", new):
            self.htmtap("record", "-i", self.write("trace", code.bytes()), "-o", name,
                        "--kallsyms", self.write("kallsyms", code.kallsyms()))

    def changes(self, *options, key="sym"):
        return [(row[key], row["before"], row["after"], row["delta"])
                for row in self.json("diff", *options) if row["type"] == "row"]

    def test_across_a_rebuild(self):
        self.assertEqual(self.changes("old", "new"),
                         [("sort", 1010, 0, -1010), ("index", 0, 40, 40), ("parse", 10, 25, 15),
                          ("hash", 7, 7, 0), ("main", 4, 4, 0)])
        self.assertEqual([item["delivered"] for item in self.json("diff", "old", "new")[-2:]],
                         [1031, 76])

    def test_keys_and_selection_hold_for_both(self):
        self.assertEqual(self.changes("old", "--sort", "op", "new", "--sym", "parse", key="op"),
                         [("other", 9, 24, 15), ("branch", 1, 1, 0)])

    def test_text(self):
        text = self.htmtap("diff", "old", "new", "--rows", "2").stdout.decode()
        self.assertRegex(text, r"1,010 +0 +-1,010 +gone +sort\n +0 +40 +\+40 +new +index\n"
                         "and 1 smaller change, and 2 unchanged rows")

    def test_addresses_earn_a_warning(self):
        self.assertIn(b"ip is an address", self.htmtap("diff", "old", "new", "--sort", "ip").stderr)

    def test_wrong_usage(self):
        for args in ["old"], ["old", "new", "old"], ["-", "-"], ["old", "new", "-i", "old"], \
                ["old", "new", "-t", "n0.p0.c0"]:
            self.htmtap("diff", *args, status=2)
        done = self.htmtap("diff", "old", "missing", status=1)
        self.assertEqual((done.stdout, b"missing" in done.stderr), (b"", True))


class Namesakes(ReaderTest):
    def build(self, name, costs, *flags):
        """Each source file has a static step(), of which so many instructions run."""
        sources = [self.folder / name / path for path in costs]
        for index, source in enumerate(sources):
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(UNIT % (f"entry{index}" if index else "main"))
        program = Loaded(compile_to(self.folder / name / name, sources[-1], "-O0", *flags,
                                    *sources[:-1]))
        starts = sorted(int(line.split()[0], 16) for line in tool("nm", program.path).splitlines()
                        if line.endswith(" step"))
        code, trace = objdump.file(program.path), Trace()
        for start, cost in zip(starts, costs.values(), strict=True):
            program.run(cost * [line for line in code if line.address == start], trace=trace)
        self.htmtap("record", "-i", self.write("raw", recorded(trace, program)), "-o", name + ".r")

    def changes(self, *options):
        rows = parse(self.htmtap("diff", "old.r", "new.r", "--json", *options).stdout, "row")
        return {(row.get("srcfile", "").removeprefix(str(self.folder))[5:], row["before"],
                 row["after"]) for row in rows}

    def test_they_go_by_their_files_wherever_the_build_is(self):
        self.build("old", {"a/util.c": 100, "b/util.c": 10, "gone.c": 3, "same.c": 7})
        self.build("new", {"same.c": 7, "b/util.c": 100, "a/util.c": 10})
        for keys in "sym", "name", "sym,op":
            self.assertEqual(self.changes("--sort", keys),
                             {("a/util.c", 100, 10), ("b/util.c", 10, 100), ("gone.c", 3, 0),
                              ("same.c", 7, 7)})
        self.assertRegex(self.htmtap("diff", "old.r", "new.r").stdout.decode(),
                         r"-90 +-90.0% +step +\S+/a/util.c")

    def test_lines_of_files_with_one_name(self):
        self.build("old", {"a/util.c": 100, "b/util.c": 10, "same.c": 7})
        self.build("new", {"b/util.c": 100, "a/util.c": 10, "same.c": 7})
        self.assertEqual(self.changes("--sort", "srcline"),
                         {("a/util.c", 100, 10), ("b/util.c", 10, 100), ("", 7, 7)})
        rows = parse(self.htmtap("report", "-i", "old.r", "--sort", "srcline", "--json").stdout,
                     "row")
        self.assertEqual([(row["srcline"], row.get("srcfile"), row["count"]) for row in rows],
                         [("util.c:1", str(self.folder / "old/a/util.c"), 100),
                          ("util.c:1", str(self.folder / "old/b/util.c"), 10),
                          ("same.c:1", None, 7)])

    def test_a_file_may_be_renamed(self):
        self.build("old", {"first.c": 5})
        self.build("new", {"second.c": 6})
        self.assertEqual(self.changes(), {("", 5, 6)})

    def test_but_one_that_ran_in_both_is_no_other(self):
        self.build("old", {"a.c": 5, "b.c": 0})
        self.build("new", {"a.c": 2, "b.c": 6})
        self.assertEqual(self.changes(), {("a.c", 5, 2), ("b.c", 0, 6)})

    def test_without_dwarf_they_go_by_their_order(self):
        self.build("old", {"a.c": 5, "b.c": 1}, "-g0")
        self.build("new", {"a.c": 2, "b.c": 6}, "-g0", "-falign-functions=256")
        self.assertEqual(self.changes(), {("", 5, 2), ("", 1, 6)})
