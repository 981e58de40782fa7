# SPDX-License-Identifier: GPL-2.0-or-later
"""Names for people: from the file, through a recording without the file, to every output."""

import json
import os
import subprocess

from lib import objdump, recording
from lib.reader import ROOT, ReaderTest, parse
from lib.recording import CORE, FINISH, PAGE, chunk, context, event, flat_map, item, raw_window
from lib.staged import (LP, PAGE as PAGE_SIZE, PHYS, Loaded, addresses, build_id, column,
                        compile_to, tool)
from lib.trace import Trace

SOURCE = ROOT / "tests/samples/ledger.cc"
POST, POST_NAME = "_ZN4bank4postEPNS_6ledgerEl", "bank::post(bank::ledger*, long)"


class Names(ReaderTest):
    def build(self, *sources):
        self.program = Loaded(compile_to(self.folder / "ledger", SOURCE, "-fno-exceptions",
                                         *sources))
        self.path = self.program.path
        self.code = objdump.file(self.path)

    def body(self, sym):
        lines = [line for line in self.code if line.label == sym]
        return lines[:next(i for i, line in enumerate(lines) if line.text == "blr")]

    def capture(self, trace):
        """Leaves `run`, a recording that must do without the program."""
        pages = [event(PAGE, self.program.logical + offset, PAGE_SIZE, 0, "file", str(self.path),
                       build_id(self.path), offset) for offset in self.program.offsets]
        self.write("raw", chunk(
            context(), event(recording.ORIGIN, "host", None, None, "", "", 0, LP, LP),
            flat_map([(PHYS, 0, LP, 1 << 32)]), *pages, raw_window(0, CORE, (0, trace.bytes())),
            item(FINISH)))
        direct = self.json("tail", "-i", "raw")
        self.htmtap("record", "-i", "raw", "-o", "run")
        self.path = self.path.rename(self.folder / "moved")
        self.assertEqual(self.json("tail", "-i", "run"), direct)
        return [record for record in direct if record["type"] in ("insn", "mark")]

    def text(self, command):
        return self.htmtap(*command.split(), "-i", "run").stdout.decode()

    def rows(self, keys):
        return [row for row in parse(self.text(f"report --json --sort {keys}"), "row")
                if keys.split(",")[0] in row]

    def test_as_addr2line_and_cxxfilt(self):
        self.build()
        lines = self.body(POST)
        records = self.capture(self.program.run(lines))
        self.assertEqual(column(records, "dso_ip"), [hex(line.address) for line in lines])
        self.assertEqual(tool("c++filt", POST).strip(), POST_NAME)
        self.assertEqual({(r["sym"], r["name"]) for r in records}, {(POST, POST_NAME)})
        for record in records:
            said = subprocess.check_output(["llvm-addr2line", "-ifCe", self.path, record["dso_ip"]],
                                           text=True).splitlines()
            self.assertEqual(record.get("inlined"), said[0] if said[2:] else None)
            self.assertEqual(os.path.realpath(record["srcfile"]),
                             os.path.realpath(said[1].split(":")[0]))
        self.assertEqual(set(column(records, "inlined")), {None, "bank::fee(long)"})

        for command in "tail", "report", "export --format folded --demangle -o -", \
                       "export --format perfetto -o -":
            self.assertIn(POST_NAME, self.text(command))
            self.assertNotIn(POST, self.text(command))
        self.assertIn(POST, self.text("tail -F sym"))
        self.assertEqual(self.text("export --format folded -o -"), f"{POST} {len(lines)}\n")
        self.assertEqual(self.text("export --format csv -F name,dso_ip -o -").splitlines()[1],
                         f'"{POST_NAME}",{lines[0].address:#x}')

    def test_offset_into_a_variable(self):
        self.build()
        load = [line for line in self.body(POST) if line.text.startswith("ld ")]
        trace, books = Trace(), addresses(self.path)["books"]
        for offset in 16, 8, 16, 1 << 24, 0, 16, 8:
            self.program.run(load, books + offset, trace)
        self.assertEqual(column(self.capture(trace), "addr_symoff"),
                         ["0x10", "0x8", "0x10", None, "0x0", "0x10", "0x8"])
        self.assertEqual([(row["addr_symoff"], row["count"]) for row in self.rows("addr_symoff")],
                         [("0x10", 3), ("0x8", 2), ("0x0", 1)])

    def test_target(self):
        self.build()
        call, = [line for line in self.body("main")
                 if line.text == f"bl {self.body(POST)[0].address:#x}"]
        records = self.capture(self.program.run([call, self.body(POST)[0]]))
        self.assertEqual(column(records, "target_sym"), [POST, None])

    def test_functions_of_one_name(self):
        step = "static __attribute__((used)) long step(long x) { return x + %d; }"
        self.build(self.write("net.c", step % 1), self.write("disk.c", step % 2))
        net, disk = [line for line in self.code if line.label == "step" and "addi" in line.text]
        trace = self.program.run([net, disk, disk])
        Loaded(self.path, bias=0x7fff_0000_0000).run([disk], trace=trace)
        self.capture(trace)
        for key in "sym", "name":
            self.assertEqual(self.rows(key),
                             [{"type": "row", key: "step", "count": count} for count in (3, 1)])
        self.assertRegex(self.text("report"), r" 3 +3 +step\n.* 1 +1 +step\n")

    def stripped_in_two_processes(self, *options):
        """The address of the one instruction that runs, and its row in the overview"""
        self.build()
        line = self.body(POST)[0]
        tool("strip", *options, self.path)
        trace = self.program.run([line])
        self.capture(Loaded(self.path, bias=0x7fff_0000_0000).run([line], trace=trace))
        row, = [row for row in parse(self.text("report --json"), "row")
                if row["table"] == "functions"]
        self.assertEqual(self.text("export --format folded -o -"), f"ledger+{line.address:#x} 2\n")
        return line.address, row

    def test_stripped_code_in_two_processes(self):
        address, row = self.stripped_in_two_processes()
        self.assertEqual((row["name"], row["count"]), (f"ledger+{address:#x}", 2))

    def test_unnamed_code_in_two_processes(self):
        address, row = self.stripped_in_two_processes("-R", ".eh_frame_hdr")
        self.assertEqual((row["dso_ip"], row["count"]), (hex(address & -128), 2))

    def test_marks(self):
        self.build()
        trace = Trace()
        loads = iter(trace.mark_loads(65) + trace.mark_loads(32))
        for line in self.body("main"):
            if "-28672(r11)" in line.text:
                trace.at(self.program.bias + line.address,
                         PHYS + self.program.logical + line.address, "user")
                trace.insn(line.insn, next(loads))
        marks = [record for record in self.capture(trace) if record["type"] == "mark"]
        calls = [f"ledger.cc:{number}" for number, line
                 in enumerate(SOURCE.read_text().splitlines(), 1) if "\thtmtap_mark" in line]
        self.assertEqual(column(marks, "srcline"), calls)
        self.assertEqual(column(marks, "inlined"), ["announce", None])
        self.assertIn("1 x 65 (0x41)", self.text("report"))
        events = json.loads(self.text("export --format perfetto -o -"))["traceEvents"]
        self.assertEqual([item["name"] for item in events if item["ph"] == "i"],
                         ["65 (0x41)", "32 (0x20)"])
