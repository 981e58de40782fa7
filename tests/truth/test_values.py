# SPDX-License-Identifier: GPL-2.0-or-later
"""Every value that the reader gives for Debian's own programs is the one that QEMU has."""
from lib import packaged, true_values
from lib.reader import ReaderTest

SQL = ("create table t(a, b); insert into t select value, hex(value * 7919) from "
       "generate_series(1, 500); create index i on t(b); "
       "select count(*) from t where b like '%33%'")
LUA = ("t = {} for i = 1, 400 do t[i] = i * 7919 .. ('x'):rep(i % 50) end table.sort(t) "
       "for i = 1, 50 do pcall(error, {i}) end t = nil collectgarbage()")


class Programs(ReaderTest):
    def agree(self, program, *arguments):
        root = packaged.unpacked(packaged.Selection([program], [program]))
        true_values.trace_in_qemu(self.folder, root, root / "usr/bin" / program, *arguments)
        counts, wrong = true_values.compare(self.folder / "dump", self.folder / "truth")
        instructions = self.json("check", "-i", "dump")[-1]["decoded"]
        print(f"{program}: {instructions} instructions; {dict(counts)}")
        self.assertEqual(wrong[:10], [])
        self.assertGreater(instructions, 4_000_000)
        self.assertGreater(counts["known 8-byte loads"], 0.72 * counts["8-byte loads"])

    def test_sqlite(self):
        self.agree("sqlite3", ":memory:", SQL)

    def test_lua(self):
        self.agree("lua5.4", "-e", LUA)
