# SPDX-License-Identifier: GPL-2.0-or-later
"""annotate, against objdump and addr2line"""
import re

from lib.kernel_code import Code
from lib.recorded_program import ProgramTest
from lib.staged import column, tool

ROUNDS = 5


class Annotate(ProgramTest):
    def setUp(self):
        super().setUp()
        self.lines = self.body("sum")
        end = next(i for i, line in enumerate(self.lines) if line.text.startswith("bdnz"))
        start = next(i for i, line in enumerate(self.lines)
                     if hex(line.address) == self.lines[end].text.split()[-1])
        self.loop = end
        self.path = (self.lines[:start] + ROUNDS * self.lines[start:end + 1]
                     + self.lines[end + 1:end + 2])
        self.save(self.program.run(self.path))

    def test_misses_are_those_of_the_report(self):
        self.save(self.program.run(self.path, 0x20000))
        rows = self.ask("annotate", "sum", "--cache")
        total, = self.ask("report", "--cache")
        for key in "l1_miss", "l2_miss", "l3_miss", "tlb_miss", "l1i_miss":
            self.assertEqual(sum(column(rows, key)), total[key])
        self.assertEqual(column(rows, "l1_miss"), [1] + [0] * (len(rows) - 1))
        self.assertNotIn("l1_miss", self.ask("annotate", "sum")[0])

    def test_every_instruction_in_address_order(self):
        rows = self.ask("annotate", "sum")
        self.assertEqual(column(rows, "dso_ip"), [hex(line.address) for line in self.lines])
        self.assertEqual(column(rows, "symoff"), [hex(4 * i) for i in range(len(rows))])
        self.assertEqual(column(rows, "asm"), [line.text for line in self.lines])
        self.assertEqual(column(rows, "count"), [self.path.count(line) for line in self.lines])
        self.assertIn(0, column(rows, "count"))
        self.assertEqual(rows[self.loop]["taken_count"], ROUNDS - 1)
        self.assertEqual(["taken_count" in row for row in rows],
                         [line.text.startswith("b") for line in self.lines])
        places = tool("addr2line", "-fse", self.program.path, *column(rows, "dso_ip")).splitlines()
        self.assertEqual(column(rows, "srcline"), [place.split()[0] for place in places[1::2]])
        self.assertEqual([row.get("inlined", "sum") for row in rows], places[::2])

    def test_text_has_the_source(self):
        text = self.htmtap("annotate", "sum", "-i", "run").stdout.decode()
        self.assertIn(f"sum in {self.program.path}: {len(self.path)} instructions", text)
        self.assertRegex(text, r"settings.c:\d+ \(inlined square\)  return x \* x;\n +5 +0x\w+ +m")
        self.assertRegex(text, r"\n +5 +4 +0x\w+ +bdnz")
        target = int(self.lines[self.loop].text.split()[-1], 16) - self.lines[0].address
        self.assertIn(f"{self.lines[self.loop].text}  => {target:#x}\n", text)
        lines = {row["srcline"]: row["count"] for row in self.ask("report", "--sort", "srcline")}
        self.assertEqual({line: int(count) for count, line in
                          re.findall(r"^ *(\d+) +(settings.c:\d+)", text, re.M)}, lines)
        self.assertIn(f"the hottest line is {max(lines, key=lines.get)} ", text)

    def test_without_the_file_it_lists_what_ran(self):
        code = Code("main", "work").call("work").run(1)
        self.write("run", code.jump(code.ip + 12).run(1).leave().run(1).bytes())
        options = ["annotate", "work", "--kallsyms", self.write("kallsyms", code.kallsyms())]
        self.assertEqual(column(self.ask(*options), "symoff"), ["0x0", "0x4", "0x10", "0x14"])
        self.assertRegex(self.htmtap(*options, "-i", "run").stdout.decode(),
                         r"(?s) \.\.\.\n.*only instructions that ran are listed")

    def test_wrong_name(self):
        done = self.htmtap("annotate", "summ", "-i", "run", status=1)
        self.assertIn(b"no function 'summ' ran in this trace; the nearest: sum", done.stderr)
        self.assertEqual(done.stdout, b"")
        self.htmtap("annotate", "-i", "run", status=2)
