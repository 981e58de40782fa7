# SPDX-License-Identifier: GPL-2.0-or-later
"""A function has one name in every table and selection, also in stripped code and in C++."""
import shutil

from lib import objdump
from lib.reader import parse
from lib.recorded_program import ProgramTest
from lib.staged import Loaded, column, compile_to, tool
from lib.trace import Trace

TALLY = """#include <algorithm>
#include <vector>
std::vector<int> all(300);
int main() {
    for (int i = 0; i < 300; i++) all[i] = i * 7919 % 301;
    std::sort(all.begin(), all.end());
    return std::count(all.begin(), all.end(), 400);
}
"""


class Stripped(ProgramTest):
    def setUp(self):
        super().setUp()
        path = compile_to(self.folder / "grades", "samples/grades.c")
        self.whole = shutil.copy(path, self.folder / "whole")
        self.emulated(path, stripped=True)
        self.grade = f"grades+{self.symbols['grade']:#x}"

    def text(self, *args):
        return self.htmtap(*args).stdout.decode()

    def test_every_table_and_selection(self):
        row, = (row for row in self.ask("report", "--sort", "sym") if row.get("name") == self.grade)
        self.assertNotIn("sym", row)
        call, = self.ask("report", f"--calls={self.grade}")
        self.assertEqual((call["calls"], call["self"], call["dso_ip"], call.get("sym")),
                         (100, row["count"], hex(self.symbols["grade"]), None))
        records = self.ask("tail", "--sym", self.grade)
        self.assertEqual((column(records, "name"), set(column(records, "sym"))),
                         ([self.grade] * row["count"], {None}))
        self.assertEqual(sum(column(self.ask("annotate", self.grade), "count")), row["count"])
        self.assertRegex(self.text("report", "-i", "run"),
                         rf"{row['count']:,} +{row['count']:,}  {self.grade.replace('+', '.')}")
        self.assertIn(self.grade, self.text("report", "-i", "run", "--sort", "sym"))
        self.htmtap("record", "-i", "run", "--seq", "0-500", "-o", "part")
        self.assertIn(self.grade, self.text("diff", "run", "part"))
        self.save(self.program.run(objdump.file(self.whole, "--disassemble=grade")[:1], 0))
        self.assertIn(self.grade, self.text("report", "-i", "run", "--cache"))

    def test_the_local_entry_means_the_function_too(self):
        call, = self.ask("report", f"--calls=grades+{self.symbols['count'] + 8:#x}")
        self.assertEqual(call["name"], f"grades+{self.symbols['count']:#x}")

    def test_a_recording_keeps_the_name_until_symbols_come(self):
        self.htmtap("record", "-i", "run", "-o", "kept")
        self.program.path.unlink()
        before = parse(self.text("tail", "-i", "kept", "--sym", self.grade, "--json"), "insn")
        shutil.copy(self.whole, self.program.path)
        after = parse(self.text("tail", "-i", "kept", "--sym", "grade", "--json"), "insn")
        self.assertGreater(len(before), 100)
        self.assertEqual(column(before, "seq"), column(after, "seq"))


class Stubs(ProgramTest):
    def test_a_stub_counts_as_its_callee(self):
        self.program = Loaded(compile_to(self.folder / "grades", "samples/grades.c"))
        code = objdump.file(self.program.path)
        stub = [line for line in code if "plt_call.getenv" in line.label and line.insn]
        count = [line for line in code if line.label == "count"]
        at, = (i for i, line in enumerate(count) if line.text == f"bl {stub[0].address:#x}")
        callee = [line for line in code if line.label == "never"]
        callee = callee[:column([line._asdict() for line in callee], "text").index("blr") + 1]
        self.save(self.program.run([count[at], *stub, *callee, count[at + 1]], trace=Trace()))
        cost = len(stub) + len(callee)
        self.assertEqual([(row["sym"], row["self"]) for row in self.ask("report", "--tree")],
                         [("count", 2), ("never", cost)])
        self.assertEqual(self.ask("report", "--calls=never")[0]["max"], cost)
        for form in "folded", "perfetto", "callgrind":
            done = self.htmtap("export", "-i", "run", "--format", form, "-o", "-")
            self.assertNotIn(b"@plt", done.stdout)
        self.assertIn(f"summary: {cost + 2}\n", done.stdout.decode())


class Cxx(ProgramTest):
    def test_text_is_short_and_lines_are_the_users_own(self):
        tool("g++", "-O2", "-g", self.write("tally.cc", TALLY), "-o", self.folder / "tally")
        self.emulated(self.folder / "tally")
        rows = self.ask("report", "--sym", "*std::__*", "--sort", "own_line")
        self.assertEqual(column(rows, "own_line"), ["tally.cc:6"])
        rows = self.ask("report", "--sym", "main", "--sort", "own_line,srcline")
        self.assertLessEqual({"tally.cc:6", "tally.cc:7"},
                             {row["own_line"] for row in rows if ".h:" in row["srcline"]})
        self.assertIn("_ZSt16__introsort", str(column(self.ask("report", "--sort", "sym"), "sym")))
        for command in (["report", "--sort", "sym"], ["report", "--sort", "caller,inlined"],
                        ["report", "--tree"], ["annotate", "*std::__introsort_loop*"]):
            text = self.htmtap(*command, "-i", "run").stdout.decode()
            self.assertIn("std::__introsort_loop<...>(...)", text)
            self.assertNotIn("_ZSt", text)
            self.assertLess(max(map(len, text.splitlines())), 200)
