# SPDX-License-Identifier: GPL-2.0-or-later
"""Names of user code and data, from the file behind each page."""

import os
import shutil
from pathlib import Path

from lib import objdump
from lib.staged import (LP, OTHER_PHYS, OWNER_ANON, OWNER_SLAB, PAGE, PHYS, Loaded, StagedTest,
                        addresses, build_id, column, compile_to, tool)
from lib.trace import LWZ, Trace

LIVE = ["live", LP]
RECORDED = ["recorded", LP, ""]


def body(path, function):
    """Without the padding and the traceback table that follow it."""
    lines = objdump.file(path, f"--disassemble={function}")
    return lines[:next(i for i, line in enumerate(lines) if not line.insn)]


class Programs(StagedTest):
    def setUp(self):
        super().setUp()
        self.path = compile_to(self.folder / "demo", "programs/demo.c").resolve()
        self.program = Loaded(self.path)
        self.count = body(self.path, "count")
        self.trace = self.program.run(self.count)

    def live(self, *steps, **options):
        return self.stage(LIVE, self.program.module_pages(), *steps, **options)

    def assert_named(self, records, sym="count"):
        self.assertEqual(column(records, "sym"), [sym] * len(self.count))

    def test_function_offset_file_and_line(self):
        records = self.live(self.trace)
        self.assert_named(records)
        self.assertEqual(column(records, "symoff"), [hex(4 * i) for i in range(len(records))])
        self.assertEqual(set(column(records, "dso")), {str(self.path)})
        lines = tool("addr2line", "-se", self.path, *(hex(line.address) for line in self.count))
        self.assertEqual(column(records, "srcline"), [row.split()[0] for row in lines.splitlines()])

    def test_both_entry_points(self):
        self.assertRegex(tool("readelf", "-s", self.path), r"<localentry>: 8\] +\d+ count")
        records = self.live(self.program.run([self.count[2], self.count[0]]))
        self.assertEqual([(r["sym"], r["symoff"]) for r in records],
                         [("count", "0x8"), ("count", "0x0")])

    def test_global_in_two_processes(self):
        load = [line for line in self.count if line.text.startswith("ld ")][:1]
        counters = addresses(self.path)["counters"]
        trace = Trace()
        for program in self.program, Loaded(self.path, bias=0x7fff_0000_0000):
            for offset in 8, 0, 16, 1 << 24:
                program.run(load, counters + offset, trace)
        records = self.live(trace)
        self.assertEqual(column(records, "addr_sym"), ["counters", "counters", None, None] * 2)
        self.assertEqual(column(records, "addr_type")[:2],
                         ["struct counters.hits", "struct counters.misses"])

    def test_mark(self):
        trace = Trace().at(self.program.bias, PHYS + self.program.logical)
        loads = iter(trace.mark_loads(7))
        for line in body(self.path, "main"):
            trace.at(self.program.bias + line.address)
            trace.insn(line.insn, *[next(loads)] if "-28672(r11)" in line.text else [])
        marks = [record for record in self.live(trace) if record["type"] == "mark"]
        self.assertEqual(column(marks, "sym"), ["main"])

    def test_other_partition(self):
        records = self.live(self.program.run(self.count, 0, phys=OTHER_PHYS))
        self.assertEqual({key for record in records for key in record}
                         & {"sym", "dso", "srcline", "addr_owner", "addr_node"}, set())

    def test_page_that_ran_other_code(self):
        other = self.count[0]._replace(insn=LWZ)
        records = self.live(self.program.run([other, *self.count[1:]]),
                            self.program.module_pages(), self.trace)
        self.assert_named(records[:len(self.count)], None)
        self.assertNotIn("dso", records[0])
        self.assert_named(records[len(self.count):])

    def test_page_that_changes_hands(self):
        anon = ["module", self.program.logical, OWNER_ANON, "", 0, 0, 0]
        records = self.stage(LIVE, anon, self.trace, self.program.module_pages(), self.trace,
                             anon, self.trace)
        self.assertEqual(column(records, "sym")[::len(self.count)], [None, "count", None])

    def test_replaced_file(self):
        pages = self.program.module_pages()
        tool("objcopy", "--redefine-sym", "count=impostor", self.path, self.folder / "new")
        os.replace(self.folder / "new", self.path)
        records = self.stage(LIVE, pages, self.trace)
        self.assert_named(records, None)
        self.assertEqual(records[0]["dso"], f"{self.path} (deleted)")

    def test_no_build_id_serves_only_live(self):
        tool("objcopy", "-R", ".note.gnu.build-id", self.path)
        self.assert_named(self.live(self.trace))
        self.assert_named(self.stage(RECORDED, self.program.stored_pages(self.path, ""),
                                     self.trace), None)

    def test_recording_checks_the_build_id(self):
        same = self.program.stored_pages(self.path, build_id(self.path))
        self.assert_named(self.stage(RECORDED, same, self.trace))
        other = self.program.stored_pages(self.path, "ab" * 20)
        self.assert_named(self.stage(RECORDED, other, self.trace), None)
        self.assertIn("--symfs", self.messages)

    def test_symfs(self):
        pages = self.program.stored_pages("/demo", build_id(self.path))
        self.assert_named(self.stage(RECORDED, pages, self.trace), None)
        self.assert_named(self.stage(RECORDED, pages, self.trace, symfs=self.folder))

    def test_recorded_path_that_is_no_program(self):
        os.mkfifo(self.folder / "fifo")
        identity, image = build_id(self.path), self.path.read_bytes()
        for path in self.folder / "fifo", self.folder, self.write("cut", image[:900]):
            with self.subTest(path):
                pages = self.program.stored_pages(path, identity)
                self.assert_named(self.stage(RECORDED, pages, self.trace), None)

    def test_separate_debug_file(self):
        debug, identity = self.folder / "demo.debug", build_id(self.path)
        tool("objcopy", "--only-keep-debug", "--compress-debug-sections", self.path, debug)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.path)
        self.assertRegex(self.live(self.trace)[0]["srcline"], r"^demo\.c:\d+$")

        by_id = self.folder / f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"
        by_id.parent.mkdir(parents=True)
        debug.rename(by_id)
        compile_to(debug, "programs/demo.c", "-O1")
        self.assert_named(self.live(self.trace), None)
        self.assert_named(self.live(self.trace, symfs=self.folder / "root"))

    def test_stubs_with_and_without_symbols(self):
        for flags in [], ["-mcpu=power10"]:
            compile_to(self.path, "programs/demo.c", *flags)
            stubs = [line for line in objdump.file(self.path)
                     if ".plt_call." in line.label and line.insn and line.text != "nop"]
            names = [line.label.split(".")[2].split("@")[0] + "@plt" for line in stubs]
            self.assertIn("malloc@plt", names)
            self.assertEqual(column(self.live(self.program.run(stubs)), "sym"), names)
            tool("strip", self.path)
            self.assertEqual(column(self.live(self.program.run(stubs)), "sym"), names)

    def test_hostile_names(self):
        path = self.path.rename(self.folder / 'a "b"\n\x1b[2J\\040')
        tool("objcopy", "--redefine-sym", "count=\x1b]0;x\a", path)
        self.program = Loaded(path)
        records = self.live(self.trace)
        self.assert_named(records, "\x1b]0;x\a")
        self.assertEqual(records[0]["dso"], str(path))


class Libraries(StagedTest):
    def test_stripped_libc(self):
        libc = Loaded(Path(shutil.copy(objdump.LIBRARIES / "libc.so.6", self.folder)))
        exported = {row[3].split("@")[0]: (int(row[0], 16), int(row[1], 16)) for row in
                    map(str.split, tool("nm", "-DS", libc.path).splitlines()) if len(row) == 4}
        lines = []
        for start, size in exported["puts"], exported["free"]:
            lines += objdump.file(libc.path, f"--start-address={start}",
                                  f"--stop-address={start + 4}")
        # What follows free() is a static function, which .dynsym does not have.
        lines += objdump.file(libc.path, f"--start-address={start + size}",
                              f"--stop-address={start + size + 4}")
        records = self.stage(LIVE, libc.module_pages(), libc.run(lines))
        self.assertEqual(column(records, "sym"), ["puts", "free", None])
        self.assertEqual(set(column(records, "dso")), {str(libc.path)})


class Owners(StagedTest):
    def owners(self, mode):
        pages = [(owner, "") for owner in range(9)] + [(OWNER_SLAB, "dentry"), (7, "/memfd:x")]
        steps, trace = [], Trace().at(0x1000, PHYS, mode)
        for index, (owner, name) in enumerate(pages):
            steps += ["module", index * PAGE, owner, name, 0, 0, 0]
            trace.insn(LWZ, (0xfff8, PHYS + index * PAGE + 0xfff8))
        records = self.stage(LIVE, steps, trace.insn(LWZ, (0, PHYS + 16384 * PAGE + PAGE)))
        self.assertEqual(column(records, "addr_node"), [1] * len(pages) + [None])
        return column(records, "addr_owner")

    def test_every_kind(self):
        self.assertEqual(self.owners("kernel"), [
            None, "other", "kernel-text", "kernel-data", "slab", "pagetable", "anon", "file",
            "free", "slab:dentry", "file:/memfd:x", None])

    def test_user_code_touched_the_page_before_the_kernel_took_it(self):
        self.assertEqual(self.owners("user"), [
            None, None, "kernel-text", "kernel-data", None, None, "anon", "file",
            "free", None, "file:/memfd:x", None])


class Types(StagedTest):
    def load(self, *flags):
        path = compile_to(self.folder / "types", "samples/types.c", "-fno-ipa-icf", *flags)
        self.program = Loaded(path)
        self.lines = [line for line in objdump.file(self.program.path)
                      if line.text.split()[0] in ("ld", "lwa", "lwz", "ldx", "ldarx")]

    def types(self, trace):
        return column(self.stage(LIVE, self.program.module_pages(), trace), "addr_type")

    def test_globals(self):
        cases = [("shape", 4, "lwa", "struct shape.origin.y"),
                 ("shape", 0, "ld", "struct shape.origin"),
                 ("shape", 4, "ld", "struct shape"),
                 ("shape", 28, "lwa", "struct shape.corners.y"),
                 ("shape", 32, "ld", "struct shape.handle.value"),
                 ("shape", 40, "lwa", "struct shape.either"),
                 ("shape", 48, "ld", "struct shape.hidden"),
                 ("shape", 56, "lwa", "struct shape"),
                 ("shape", 64, "ld", "struct shape.next"),
                 ("grid", 60, "lwa", "struct point.y"),
                 ("grid", 60, "ld", None),
                 ("handle", 0, "ld", "handle_t.value"),
                 ("total", 0, "ld", "uint64_t"),
                 ("title", 0, "ld", "char *"),
                 ("inner.0", 0, "lwa", "struct point.x")]
        for version in "-gdwarf-4", "-gdwarf-5":
            self.load(version)
            sites = {line.text.split()[0]: line for line in self.lines if line.label[:4] != "get_"}
            trace, where = Trace(), addresses(self.program.path)
            for name, offset, mnemonic, _ in cases:
                self.program.run([sites[mnemonic]], where[name] + offset, trace)
            self.assertEqual(self.types(trace), [case[-1] for case in cases])

    def test_pointers_in_registers(self):
        self.load()
        getters = [line for line in self.lines if line.label[:4] == "get_"]
        found = self.types(self.program.run(getters, 1 << 30))
        self.assertEqual(dict(zip((line.label for line in getters), found)), {
            "get_nested": "struct shape.origin.y",
            "get_element": "struct shape.corners.x",
            "get_union": "struct shape.either",
            "get_past_the_end": None,
            "get_indexed": "long int",
            "get_untyped": None,
            "get_enclosed": "struct shape.origin.y",
            "get_disputed": None,
            "get_atomic": "handle_t.value",
            "get_inlined": "struct point.y"})
