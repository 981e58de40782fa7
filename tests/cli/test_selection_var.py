# SPDX-License-Identifier: GPL-2.0-or-later
"""--var"""

from lib.kernel_code import TEXT, Code
from lib.recorded_program import ProgramTest
from lib.staged import PHYS, Loaded, column
from lib.trace import LWZ, STW, Trace

STXV, DCBZ = 0xf4090005, 0x7c004fec
LIMIT, TABLE, SIZE = 24, 40, 72
LIBRARY = 0x7fff_0000_0000


class Variables(ProgramTest):
    def setUp(self):
        super().setUp()
        self.start = self.program.bias + self.symbols["settings"]
        self.load = [line for line in self.body("use") if line.text.startswith("ld ")][:1]

    def own(self, trace, offset, program=None):
        """The program's own code loads eight bytes."""
        return (program or self.program).run(self.load, self.symbols["settings"] + offset, trace)

    def other(self, trace, word, offset):
        """Code that has no name, so the trace has no name for what it touches."""
        address = self.start + offset
        return trace.at(LIBRARY, PHYS, "user").insn(word, (address, PHYS + address % 0x10000))

    def offsets(self, *options):
        return [int(address, 16) - self.start
                for address in column(self.ask("tail", *options), "addr")]

    def test_overlap_from_any_code(self):
        trace = self.own(Trace(), 0)
        for offset in -16, -15, 8, 9, 31, 32, SIZE - 1, SIZE:
            self.other(trace, STXV, offset)
        self.save(trace)
        self.assertEqual(self.offsets("--var", "settings"), [0, -15, 8, 9, 31, 32, SIZE - 1])
        self.assertEqual(self.offsets("--var", "settings.limit"), [9, 31])
        self.assertEqual(self.offsets("--var", "settings.limit", "--op", "store", "--last", "1"),
                         [31])
        self.assertEqual(self.offsets("--var", "settings.limit", "--var", "settings.name"),
                         [0, -15, 8, 9, 31])

    def test_a_whole_line_is_cleared(self):
        line = (self.start + LIMIT & ~127) - self.start
        self.save(self.other(self.other(self.own(Trace(), 0), DCBZ, line + 127), DCBZ, line + 128))
        self.assertEqual(self.offsets("--var", "settings.limit"), [line + 127])

    def test_a_member_of_each_element(self):
        trace = self.own(Trace(), 0)
        for offset in range(TABLE - 4, SIZE + 8, 4):
            self.other(trace, STW, offset)
        self.save(trace)
        self.assertEqual(self.offsets("--var", "settings.table.misses"), [44, 52, 60, 68])

    def test_one_element(self):
        trace = self.own(Trace(), 0)
        for offset in range(0, SIZE + 8, 4):
            self.other(trace, STW, offset)
        self.save(trace)
        self.assertEqual(self.offsets("--var", "settings.table[1]"), [48, 52])
        self.assertEqual(self.offsets("--var", "settings.table[3].misses"), [68])
        self.assertEqual(self.offsets("--var", "settings.name[0x15]"), [20])
        for wrong in "table[4]", "table[-1]", "table[1", "table[1][0]", "table[1]x", "limit[0]":
            self.assertEqual(self.offsets("--var", f"settings.{wrong}"), [])
            self.assertIn("--var: ", self.messages)
        self.offsets("--var", "settings.table[4]")
        self.assertIn("settings.table[3]", self.messages)

    def test_a_row_of_a_matrix(self):
        trace = self.program.run(self.load, self.symbols["matrix"])
        self.start = self.program.bias + self.symbols["matrix"]
        for offset in range(0, 64, 4):
            self.other(trace, STW, offset)
        self.save(trace)
        self.assertEqual(self.offsets("--var", "matrix[2]"), [32, 36, 40, 44])
        self.assertEqual(self.offsets("--var", "matrix[1][3]"), [28])
        done = self.htmtap("tail", "-i", "run", "--var", "matrix[1][3]", "-F", "addr")
        self.assertEqual(done.stdout.decode(), f"{self.start + 28:#x}\n")

    def test_each_process_has_its_own_address(self):
        moved = Loaded(self.program.path, bias=self.program.bias + 0x100_0000)
        trace = self.own(Trace().switch(1), 0)
        self.own(trace.switch(2), 0, moved)
        for pid in 1, 2, 3:
            self.other(self.other(trace.switch(pid), STW, LIMIT), STW, 0x100_0000 + LIMIT)
        self.save(trace)
        self.assertEqual(self.offsets("--var", "settings.limit"), [LIMIT, 0x100_0000 + LIMIT])
        self.assertEqual(column(self.ask("tail", "--var", "settings.limit"), "pid"), [1, 2])

    def test_without_the_program_names_serve_and_it_says_so(self):
        self.save(self.other(self.own(self.own(Trace(), 0), LIMIT), STXV, 16))
        self.htmtap("record", "-i", "run", "-o", "named")
        (self.folder / "named").replace(self.folder / "run")
        self.program.path.unlink()
        self.assertEqual(self.offsets("--var", "settings.limit"), [LIMIT, 16])
        self.assertIn("the layout of settings.limit is not known", self.messages)

    def test_names_that_match_nothing(self):
        self.save(self.own(Trace(), 0))
        for name, words in (("setings", "no variable 'setings' is known in this trace; "
                                        "the nearest: settings"),
                            ("settings.limt", "the nearest: settings.limit,"),
                            ("settings.limit", "no access in this trace touches settings.limit")):
            self.assertEqual(self.offsets("--var", name), [])
            self.assertIn(words, self.messages)
            self.assertNotIn("the filter removed", self.messages)

    def test_kernel_variable(self):
        code, data = Code("main"), TEXT + 0x10_0000
        for offset in -4, -3, 0, 8:
            code.insn(LWZ, (data + offset, data + offset & 0xffff_ffff))
        self.write("run", code.bytes())
        self.write("kallsyms", code.kallsyms() + f"{data - 8:x} D before\n{data:x} D jiffies\n"
                   f"{data + 8:x} D after\n{data + 16:x} D _end\n")
        self.start = data
        self.assertEqual(self.offsets("--kallsyms", "kallsyms", "--var", "jiffies"), [-3, 0])
