# SPDX-License-Identifier: GPL-2.0-or-later
"""The recorder remembers the names of each instruction. None may outlast its truth."""
import random

from lib import objdump, recording
from lib.reader import ReaderTest
from lib.recording import CORE, FINISH, PAGE, chunk, context, event, flat_map, item, raw_window
from lib.staged import (LP, MAP, OTHER_PHYS, PAGE as PAGE_SIZE, PHYS, Loaded, addresses, build_id,
                        column, compile_to)
from lib.trace import LWZ, Trace

BASE = 0xc000000000000000
KALLSYMS = "".join(f"{BASE + offset:x} {kind} {name}\n" for offset, kind, name in [
    (0x1000, "T", "_stext"), (0x1000, "T", "code"), (0x4000, "T", "_etext"), (0x20000, "D", "one"),
    (0x20008, "D", "two"), (0x20100, "D", "three"), (0x20200, "B", "_end")])


class Names(ReaderTest):
    def assert_replays(self, *source, unlink=None):
        """Returns the instructions."""
        expected = self.json("tail", *source)
        self.htmtap("record", *source, "-o", "out")
        if unlink:
            unlink.unlink()
        self.assertEqual(self.json("tail", "-i", "out"), expected)
        return [record for record in expected if record["type"] == "insn"]

    def test_one_kernel_load_with_many_targets(self):
        choose, made = random.Random(1), Trace()
        for _ in range(2000):
            offset = choose.choice([0x1fff8, 0x20000, 0x20004, 0x20008, 0x200fc, 0x20100, 0x20200])
            # Translated, in real mode, a user's address, and another partition's
            base, phys = choose.choice([(BASE, PHYS), (BASE, PHYS), (0, PHYS),
                                        (0, PHYS + 0x700000), (BASE, OTHER_PHYS)])
            made.at(BASE + 0x1000, PHYS + 0x1000, choose.choice(["kernel"] * 9 + ["hypervisor"]))
            made.insn(LWZ, (base + offset, phys + offset))
        records = self.assert_replays(
            "-i", self.write("trace", made.bytes()), "--map", self.write("map", MAP),
            "--kallsyms", self.write("kallsyms", KALLSYMS), "--symbols-lp", str(LP))
        self.assertEqual(set(column(records, "addr_sym")), {None, "one", "two", "three"})

    def test_program_whose_page_changes_hands(self):
        program = Loaded(compile_to(self.folder / "demo", "programs/demo.c"))
        load, = [line for line in objdump.file(program.path, "--disassemble=count")
                 if line.text.startswith("ld ")][:1]
        counters, made = addresses(program.path)["counters"], Trace()
        for offset in 0, 0, 8, 16, 8, 1 << 24, 0:
            program.run([load], counters + offset, made)
        loads = made.bytes()
        other_code = program.run([load._replace(address=load.address + 8, insn=LWZ)]).bytes()

        def page(*owner):
            return event(PAGE, program.logical, PAGE_SIZE, 0, *owner, 0)

        own = page("file:demo", str(program.path), build_id(program.path))
        windows = [(own, loads), (page("anon", None, None), loads),
                   (own, loads + other_code + loads)]
        source = chunk(context(), event(recording.ORIGIN, "host", None, None, "", "", 0, LP, LP),
                       flat_map([(PHYS, 0, LP, 1 << 32)]),
                       *(owner + raw_window(number, CORE, (0, dump))
                         for number, (owner, dump) in enumerate(windows)), item(FINISH))
        records = self.assert_replays("-i", self.write("in", source), unlink=program.path)
        self.assertEqual(column(records, "sym"), ["count"] * 7 + [None] * 7 + ["count"] * 7
                         + [None] * 8)
        self.assertEqual(column(records, "addr_type")[1:3],
                         ["struct counters.misses", "struct counters.hits"])
