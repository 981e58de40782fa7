# SPDX-License-Identifier: GPL-2.0-or-later
"""export --format lcov, against gcov and genhtml"""
import json
import subprocess

from lib import objdump
from lib.reader import ROOT
from lib.recorded_program import ProgramTest
from lib.staged import compile_to, tool


class Coverage(ProgramTest):
    def export(self, *flags):
        """The values of each key"""
        self.emulated(compile_to(self.folder / "grades", "samples/grades.c", *flags))
        self.htmtap("export", "-i", "run", "--format", "lcov", "-o", "run.info")
        keys = {}
        for line in (self.folder / "run.info").read_text().splitlines():
            key, _, values = line.partition(":")
            keys.setdefault(key, []).append(values.split(","))
        return keys

    def gcov(self):
        program = compile_to(self.folder / "counted", "samples/grades.c", "-O0", "--coverage")
        subprocess.run(["qemu-ppc64le", "-L", objdump.LIBRARIES.parent, program], check=True)
        return json.loads(tool("gcov", "-jtb", *self.folder.glob("*.gcda")))["files"][0]

    def test_unoptimised_code_has_the_counts_of_gcov(self):
        ours, theirs = self.export("-O0"), self.gcov()
        self.assertEqual(ours["SF"], [[str(ROOT / "tests/samples/grades.c")]])
        self.assertCountEqual(ours["FN"],
                              [[str(f["start_line"]), f["name"]] for f in theirs["functions"]])
        self.assertCountEqual(ours["FNDA"],
                              [[str(f["execution_count"]), f["name"]] for f in theirs["functions"]])
        lines = {int(line): int(count) for line, count in ours["DA"]}
        source = (ROOT / "tests/samples/grades.c").read_text().splitlines()
        for line in theirs["lines"]:
            number = line["line_number"]
            # gcov has a function's entry at its name, and DWARF at its brace.
            self.assertEqual(lines.pop(number + (source[number] == "{")), line["count"], number)
            self.assertCountEqual([int(way[3]) for way in ours["BRDA"] if int(way[0]) == number],
                                  [branch["count"] for branch in line["branches"]], number)
        self.assertEqual({source[number - 1] for number in lines}, {"}"})

    def test_genhtml_reads_optimised_code(self):
        self.assertCountEqual(self.export()["FNDA"],
                              [["0", "never"], ["100", "grade"], ["100", "count"], ["1", "main"]])
        done = subprocess.run(["genhtml", "--branch-coverage", "-o", "html", "run.info"],
                              cwd=self.folder, capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        self.assertIn("(3 of 4 functions)", done.stdout)

    def test_without_lines_it_fails_and_says_why(self):
        self.emulated(compile_to(self.folder / "grades", "samples/grades.c", "-g0"))
        done = self.htmtap("export", "-i", "run", "--format", "lcov", "-o", "run.info", status=1)
        self.assertIn(b"build with -g", done.stderr)
        self.assertFalse((self.folder / "run.info").exists())
