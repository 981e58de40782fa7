# SPDX-License-Identifier: GPL-2.0-or-later
"""`why` on traces that show each kind of step, each fold and each end of a way."""
from lib.assembled import Assembled
from lib.flow import A, B, F, KERNEL, MAIN, SYSCALL, FlowTest
from lib.reader import parse
from lib.recording import (FINISH, PAGE, chunk, context, event, flat_map, item, of_long_trace,
                           origin, switched_window)
from lib.trace import dropped

USE = "lwz 0,0(3) @ 0x1230"


def idle(trace, start, rounds=110000):
    """By default millions of instructions, which touch only r7"""
    trace.jump(start).forget()
    loop = Assembled(start, trace.mode).code("addi 7,7,1;" + "nop;" * 30 + "b .-124")
    trace.words += loop.words * rounds
    trace.ends += [0] * (32 * rounds)
    return trace


class Why(FlowTest):
    def way(self, trace, *options, at=None, status=0):
        """Of the last instruction, as (step, mnemonic)."""
        done = self.htmtap("why", *self.source(trace), "--at", str(at or trace.seq - 1), "--json",
                           *options, status=status)
        self.rows, self.messages = parse(done.stdout, "row"), done.stderr.decode()
        self.summaries = parse(done.stdout, "summary")
        return [(row["step"], row.get("asm", "-").split()[0]) for row in self.rows]

    def column(self, key):
        return [row.get(key) for row in self.rows]

    def test_through_memory_to_a_constant(self):
        trace = Assembled().code("li 9,0x1220; addi 9,9,16; std 9,0(5) @ 0x2000; li 9,0")
        trace.call(F).code(f"ld 4,0(6) @ 0x7000:0x2000; mr 3,4; {USE}")
        self.assertEqual(self.way(trace), [("use", "lwz"), ("load", "ld"), ("store", "std"),
                                           ("compute", "addi"), ("constant", "li")])
        self.assertEqual(self.column("value"), ["0x1230"] * 4 + ["0x1220"])
        self.assertEqual(self.column("addr"), ["0x1230", "0x7000", "0x2000", None, None])
        self.assertEqual([len(stack) for stack in self.column("stack")], [2, 2, 1, 1, 1])
        self.assertIn(("compute", "mr"), self.way(trace, "--unfold"))

    def test_the_ends_of_a_way(self):
        for code, end in (("nop", "before"), ("ld 3,0(5) @ 0x2000", "before"),
                          ("mftb 3", "outside"), ("addi 3,1,32", "constant"),
                          ("li 9,8; std 9,0(5) @ 0x2000; ld 3,0(5) @ 0x2000", "outside")):
            self.assertEqual(self.way(Assembled().code(f"{code}; {USE}"))[-1][0], end, code)

    def test_a_gap_ends_a_way(self):
        for before, after in ("li 3,0x1230", "nop"), ("std 9,0(5) @ 0x2000", "ld 3,0(5) @ 0x2000"):
            trace = Assembled().code(f"nop; {before}").raw(dropped(1)).forget()
            self.assertEqual(self.way(trace.code(f"{after}; {USE}"), status=3)[-1], ("before", "-"))
            self.assertIn("gap", self.rows[-1]["reason"])

    def test_a_way_ends_at_an_allocator_only_by_its_result(self):
        names = self.write("kallsyms", f"{KERNEL:x} T maker\n{A:x} T __kmalloc\n{B:x} T _etext\n")
        for leave, steps, reason in (
                (Assembled.ret, ["use", "constant"], "the address of a new block"),
                (Assembled.syscall, ["use", "compute", "constant"], None)):
            trace = Assembled(KERNEL, "kernel").nops().call(A).code("li 9,0x1220; addi 3,9,16")
            self.way(leave(trace).code(USE), "--kallsyms", names)
            self.assertEqual((self.column("step"), self.column("reason")[-1]), (steps, reason))

    def test_a_spill_is_folded(self):
        trace = Assembled().code(f"li 9,0x1230; std 9,32(1) @ 0x2020; ld 3,32(1) @ 0x2020; {USE}")
        self.assertEqual(self.way(trace), [("use", "lwz"), ("constant", "li")])

    def test_a_register_that_the_kernel_saves_is_folded(self):
        for restored, steps in ("3", 2), ("4", 4):
            trace = Assembled().code(f"li {restored},0x1230").interrupt()
            trace.code(f"mr 9,{restored}; std 9,0(13) @ 0x8000; li 3,0; ld 3,0(6) @ 0x8000")
            trace.sysret()
            self.assertEqual(len(self.way(trace.code(USE))), steps)
            self.assertEqual(self.column("step")[-1], "constant")

    def test_a_register_that_only_the_kernel_touches(self):
        """No user code ends these excursions. The exit is another function than the entry."""
        trace = Assembled().nops()
        for _ in range(3):
            trace.interrupt().code("std 3,160(1) @ 0x80a0; li 3,0").call(KERNEL + 0x4000)
            trace.links.pop()
            trace.code("ld 3,160(1) @ 0x80a0").sysret().nops()
        self.assertEqual(self.way(trace.code(USE)), [("use", "lwz"), ("before", "-")])

    def test_a_register_that_the_kernel_moves_through_the_paca(self):
        """Other memory may be a variable, so its load and store stay, for each interrupt."""
        for base, steps in (13, 2), (5, 2 + 3 * 2):
            trace = Assembled().nops()
            for _ in range(3):
                trace.interrupt().code(f"""
                    mr 10,3; std 10,64({base}) @ 0x9040; ld 9,64({base}) @ 0x9040
                    std 9,160(1) @ 0x80a0; ld 3,160(1) @ 0x80a0""").sysret().nops()
            self.assertEqual(len(self.way(trace.code(USE))), steps)

    def test_through_vector_registers(self):
        """The two doublewords change places, and then move by three bytes and back."""
        trace = Assembled().code("""
            li 9,0x1230; std 9,0(5) @ 0x2000; li 9,7; std 9,8(5) @ 0x2008
            lxvd2x 32,0,5 @ 0x2000; xxswapd 32,32; vsldoi 0,0,0,3
            li 8,3; lvsr 1,0,8; vperm 2,0,0,1; stxv 34,0(6) @ 0x3000; ld 3,0(6) @ 0x3000""")
        self.assertEqual([mnemonic for _, mnemonic in self.way(trace.code(USE))],
                         ["lwz", "ld", "stxv", "lxvd2x", "std", "li"])
        self.assertEqual(self.column("asm")[-1], "li r9,4656")

    def test_the_last_store_to_any_byte(self):
        trace = Assembled().code("std 9,0(5) @ 0x2000; li 8,0x12").call(F).code(
            f"stb 8,1(5) @ 0x2001; stb 8,8(5) @ 0x2008; ld 3,0(5) @ 0x2000; {USE}")
        self.assertEqual(self.way(trace)[2:], [("store", "stb"), ("constant", "li")])
        self.assertEqual(self.column("addr")[2], "0x2001")

    def test_of_pieces_that_one_call_stores_the_lowest(self):
        trace = Assembled().code("li 8,0x1230; li 9,0; stw 8,0(5) @ 0x2000; stw 9,4(5) @ 0x2004;"
                                 f"ld 3,0(5) @ 0x2000; {USE}")
        self.way(trace)
        self.assertEqual(self.column("asm")[2:], ["stw r8,0(r5)", "li r8,4656"])

    def test_a_store_that_has_failed_or_is_too_short(self):
        for store in ("stdcx. 8,0,5 @ 0x2000; beq .+64",
                      "li 7,4; sldi 7,7,56; addi 6,5,-8; stxvl 0,6,7 @ 0x1ff8"):
            trace = Assembled().code(f"std 9,0(5) @ 0x2000; {store}; ld 3,0(5) @ 0x2000; {USE}")
            self.assertEqual(self.way(trace)[2], ("store", "std"), store)

    def test_of_two_inputs_the_pointer(self):
        for operands in "8,9", "9,8":
            trace = Assembled().code(f"ld 9,0(5) @ 0x2000; sldi 8,7,3; add 3,{operands}; {USE}")
            self.assertEqual(self.way(trace)[1:3], [("compute", "add"), ("load", "ld")])
            self.assertEqual(self.column("other_reg")[1], "r8")
        self.assertIn(b"htmtap why --at 2 --reg r8",
                      self.htmtap("why", *self.source(trace), "--at", "3").stdout)
        self.assertEqual(self.way(trace, "--reg", "R8", at=2)[1], ("compute", "sldi"))

    def test_isel(self):
        for left, chosen in (1, "ld"), (2, "lwz"):
            trace = Assembled().code(f"ld 8,0(5) @ 0x2000; lwz 9,8(5) @ 0x2008; li 7,{left};"
                                     f"cmpdi 7,1; iseleq 3,8,9; {USE}")
            self.assertEqual(self.way(trace)[1], ("load", chosen))

    def test_an_indirect_branch(self):
        trace = Assembled().code("ld 12,0(5) @ 0x2000; mtctr 12; bctr").go(F).nops()
        self.assertEqual(self.way(trace, at=2), [("use", "bctr"), ("load", "ld"), ("before", "-")])
        self.assertEqual(self.column("value")[1], hex(F))

    def long_loop(self, rounds):
        """Long enough to wait in a file."""
        trace = Assembled().code("li 9,0x1230; std 9,0(5) @ 0x2000; li 7,0")
        trace.jump(MAIN + 0x100).forget()
        loop = Assembled(MAIN + 0x100).code("addi 7,7,1; std 7,8(5) @ 0x2008; b .-8")
        trace.words += loop.words * rounds
        trace.ends += [0] * (3 * rounds)
        return trace.code(f"ld 3,0(5) @ 0x2000; {USE}")

    def test_a_long_trace(self):
        trace = self.long_loop(200000)
        self.assertEqual(self.way(trace)[2:], [("store", "std"), ("constant", "li")])
        self.assertEqual(self.way(trace, "--reg", "r7"),
                         [("use", "lwz"), ("compute", "addi"), ("constant", "li")])
        self.assertEqual(self.column("count")[1], 200000)
        self.assertEqual(self.column("value"), [hex(200000), hex(200000), "0x0"])
        self.assertEqual(len(self.way(trace, "--reg", "r7", "--unfold", "--rows", "5")), 5)
        self.assertIn("the way goes on", self.messages)
        done = self.htmtap("why", *self.source(trace), "--at", "1", status=1,
                           env={"TMPDIR": str(self.folder / "missing")})
        self.assertIn(b"TMPDIR", done.stderr)

    def test_only_the_records_near_the_way_are_read(self):
        """Its steps lie millions of records apart, and its stores are not where its loads are."""
        trace = Assembled().code("li 7,0; li 31,0x1230; li 9,0x1220; std 9,0(5) @ 0x2000")
        idle(trace.code("std 9,0(11) @ 0x5000").call(F), F + 0x100).code("""
            ld 9,0(6) @ 0x7000:0x2000; addi 9,9,16; std 9,0(8) @ 0x9000:0x3000
            dcbz 0,11; ld 0,128(11) @ 0x5080""")
        idle(trace, F + 0x200).code(f"ld 4,0(11) @ 0x5000; ld 3,0(10) @ 0x3000; {USE}")
        self.htmtap("record", *self.source(trace), "-o", "long")
        recording, at = (self.folder / "long").read_bytes(), trace.seq - 1
        steps = [("use", "lwz"), ("load", "ld"), ("store", "std"), ("compute", "addi"),
                 ("load", "ld"), ("store", "std"), ("constant", "li")]
        for source in trace, recording:
            self.assertEqual(self.way(source, at=at), steps)
            self.assertEqual((self.rows[0]["partial"], len(self.rows[0]["stack"])), (True, 1))
            self.assertEqual("untranslated" in self.summaries[0], source is trace)
        self.assertEqual(self.way(recording, "--whole", at=at), steps)
        self.assertEqual((self.rows[0].get("partial"), len(self.rows[0]["stack"])), (None, 2))
        self.assertEqual(self.way(recording, "--reg", "r31", at=at)[-1], ("constant", "li"))
        self.assertEqual(self.way(recording, "--reg", "r4", at=at)[-1], ("constant", "dcbz"))
        self.way(recording, "--reg", "r7", at=at)
        self.assertEqual(self.column("count")[1:-1], [110000, 110000])

    def test_a_distant_store_is_found_by_exactly_its_bytes(self):
        """Each is of its first byte and its size. Some cross lines, or ignore an address's end."""
        stores = {"stb 9,0(10) @ 0x2005": (0x2005, 1), "std 9,0(11) @ 0x213d": (0x213d, 8),
                  "stvx 0,0,12 @ 0x2237": (0x2230, 16), "stxv 32,0(14) @ 0x2378": (0x2378, 16),
                  "dcbz 0,15 @ 0x24c4": (0x2480, 128), "stq 8,0(16) @ 0x2630": (0x2630, 16),
                  "stxvp 32,0(17) @ 0x2730": (0x2730, 32)}
        trace = Assembled().code(";".join(stores))
        for part in range(5):
            idle(trace, F + 0x100 * (part + 1))
        wanted = {}
        for store, (first, size) in stores.items():
            for address in first - 1, first, first + size - 1, first + size:
                trace.code(f"lbz 3,{address}(0) @ {address:#x}; nop")
                wanted[trace.seq - 1] = store.split()[0] if 0 <= address - first < size else "-"
        self.htmtap("record", *self.source(trace), "-o", "long")
        recording = (self.folder / "long").read_bytes()
        self.assertEqual({at: self.way(recording, "--reg", "r3", "--threads", "3", at=at)[2][1]
                          for at in wanted}, wanted)

    def test_what_the_kernel_did_to_a_register_long_before(self):
        """Each saves its register, and ends with the step that it must lead to."""
        kernel = {
            20: ("std 20,0(13) @ 0x8000; li 20,1; ld 20,0(13) @ 0x8000", "li r20,20"),
            21: ("mr 9,21; li 21,1; mr 21,9", "li r21,21"),
            22: ("std 22,8(13) @ 0x8008; li 9,2; std 9,0(4) @ 0x18008:0x8008;"
                 "ld 22,8(13) @ 0x8008", "li r9,2"),
            23: ("std 23,16(13) @ 0x8010; li 9,3; stb 9,16(13) @ 0x8010; ld 23,16(13) @ 0x8010",
                 "li r9,3"),
            24: ("std 24,24(13) @ 0x8018; std 19,0(5) @ 0x9018; ld 24,0(5) @ 0x9018", "li r19,19"),
            25: ("std 25,128(13) @ 0x8080; dcbz 0,6 @ 0x80c0; ld 25,128(13) @ 0x8080", "dcbz 0,r6"),
            26: ("std 26,32(13) @ 0x8020; ld 26,0(8) @ 0x8020:0xa020", None),
            27: ("std 27,40(13) @ 0x8028; li 9,4; stw 9,38(13) @ 0x8026; ld 27,40(13) @ 0x8028",
                 "li r9,4")}
        trace = Assembled().code(";".join(f"li {reg},{reg}" for reg in (19, *kernel)))
        idle(trace, F + 0x100).interrupt().code(";".join(code for code, _ in kernel.values()))
        trace.sysret()
        for part in range(2, 5):
            idle(trace, F + 0x100 * part)
        self.htmtap("record", *self.source(trace.code(USE)), "-o", "long")
        recording, at = (self.folder / "long").read_bytes(), trace.seq - 1
        for reg, (_, end) in kernel.items():
            self.way(recording, "--reg", f"r{reg}", at=at)
            self.assertEqual(self.column("asm")[-1], end, reg)
        self.assertEqual(len(self.way(recording, "--reg", "r20", at=at)), 2)
        self.assertEqual([step for step, _ in self.way(recording, "--reg", "r20", "--unfold",
                                                       at=at)],
                         ["use", "load", "store", "constant"])

    def test_what_a_function_did_to_a_register_long_before(self):
        """Between each save and its restore lies some code, and the step that must then end it."""
        between = {
            20: ("li 20,1", "li r20,20"),
            21: ("li 9,2; std 9,0(4) @ 0x12108:0x2108", "li r9,2"),
            22: ("li 9,3; stb 9,0(5) @ 0x2210", "li r9,3"),
            23: ("li 9,4; stw 9,0(6) @ 0x2316", "li r9,4"),
            24: ("dcbz 0,8 @ 0x2440", "dcbz 0,r8"),
            25: ("std 19,1320(1) @ 0x2528", "li r19,19"),
            26: ("li 26,5; std 26,1584(1) @ 0x2630", "li r26,5"),
            27: ("stb 9,0(10) @ 0x2740; li 27,6; std 27,4000(1) @ 0x2fa0; ld 27,4000(1) @ 0x2fa0",
                 "li r27,27")}

        def move(mnemonic):
            offsets = {reg: 264 * (reg - 20) for reg in between}
            return ";".join(f"{mnemonic} {reg},{at}(1) @ {0x2000 + at:#x}"
                            for reg, at in offsets.items())

        for rounds in 0, 7000:  # a section has 2,048
            trace = Assembled().code(";".join(f"li {reg},{reg}" for reg in (19, *between)))
            idle(trace, F + 0x100, 7000).code(f"{move('std')}; {move('ld')}")
            idle(trace, F + 0x200, 7000).code(move("std"))
            idle(trace, F + 0x300, rounds).code(";".join(code for code, _ in between.values()))
            idle(trace, F + 0x400, rounds).code(move("ld"))
            for part in range(5, 8):
                idle(trace, F + 0x100 * part)
            self.htmtap("record", *self.source(trace.code(USE)), "-o", "long")
            recording, at = (self.folder / "long").read_bytes(), trace.seq - 1
            for reg, (_, end) in between.items():
                steps = self.way(recording, "--reg", f"r{reg}", at=at)
                self.assertEqual(self.column("asm")[-1], end, reg)
                self.assertEqual(steps, self.way(recording, "--reg", f"r{reg}", "--whole", at=at))
            self.assertEqual(len(self.way(recording, "--reg", "r20", "--unfold", at=at)), 6)

    def test_a_spill_that_something_untraced_has_overwritten(self):
        for rounds in 0, 7000:
            trace = idle(Assembled().code("li 20,0x1000"), F + 0x100, 7000)
            idle(trace.code("std 20,8(1) @ 0x2008"), F + 0x200, rounds).code("ld 20,8(1) @ 0x2008")
            trace.code("lwz 0,0(20) @ 0x1230")
            for part in range(3, 6):
                idle(trace, F + 0x100 * part)
            self.htmtap("record", *self.source(trace.code("lwz 0,0(20) @ 0x1230")), "-o", "long")
            self.assertEqual(self.way((self.folder / "long").read_bytes(), at=trace.seq - 1),
                             [("use", "lwz"), ("load", "ld"), ("outside", "-")])

    def test_an_interrupt_that_lasts_from_one_section_to_another(self):
        for rounds in 2100, 7000:  # a section has 2,048
            trace = idle(Assembled().code("li 20,20; li 21,21; li 22,22; li 23,23"), F + 0x100)
            trace.code("li 21,5").interrupt().code("""
                std 20,0(13) @ 0x8000; std 21,8(13) @ 0x8008; li 20,1; li 21,2; li 22,3""")
            idle(trace, KERNEL + 0x4000, rounds).code("""
                mr 23,20; ld 20,0(13) @ 0x8000; ld 21,8(13) @ 0x8008""").sysret()
            self.htmtap("record", *self.source(idle(trace, F + 0x200).code(USE)), "-o", "long")
            recording = (self.folder / "long").read_bytes()
            for reg, end in (20, "r20,20"), (21, "r21,5"), (22, "r22,3"), (23, "r20,1"):
                self.way(recording, "--reg", f"r{reg}", at=trace.seq - 1)
                self.assertEqual(self.column("asm")[1:], [f"li {end}"])

    def test_a_long_system_call_is_folded(self):
        """The records that are read for its end do not show how it began."""
        trace = Assembled().code("li 20,0x1230").syscall().code("std 20,0(13) @ 0x8000; li 20,0")
        for part in range(1, 5):
            idle(trace, SYSCALL + 0x100 * part)
        trace.code("ld 20,0(13) @ 0x8000").sysret()
        for part in range(1, 3):
            idle(trace, F + 0x100 * part)
        self.htmtap("record", *self.source(trace.code(f"mr 3,20; {USE}")), "-o", "long")
        self.assertEqual(self.way((self.folder / "long").read_bytes(), at=trace.seq - 1),
                         [("use", "lwz"), ("constant", "li")])

    def test_a_recording_without_the_kernel(self):
        trace = Assembled().switch(10).code("li 31,0x1230; li 3,0").syscall().nops().sysret()
        self.htmtap("record", *self.source(trace.code(USE)), "--mode", "user", "-o", "user")
        filtered, at = (self.folder / "user").read_bytes(), trace.seq - 1
        self.assertEqual(self.way(filtered, at=at)[-1], ("outside", "-"))
        self.assertEqual(self.way(filtered, "--reg", "r31", at=at)[-1], ("constant", "li"))

    def test_a_hidden_interrupt_after_an_indirect_branch(self):
        trace = Assembled().switch(10).code("li 3,0x1230").call(F).interrupt().nops().sysret()
        self.htmtap("record", *self.source(trace.code(USE)), "--mode", "user", "-o", "user")
        self.assertEqual(self.way((self.folder / "user").read_bytes(), at=trace.seq - 1),
                         [("use", "lwz"), ("constant", "li")])

    def test_a_hidden_system_call_long_before(self):
        trace = Assembled().switch(10).code("li 31,0x1230; li 9,0x1230; std 31,0(5) @ 0x2000")
        idle(trace, F).syscall().nops().sysret()
        idle(idle(trace, F + 0x100), F + 0x200).code(f"ld 3,0(5) @ 0x2000; {USE}")
        self.htmtap("record", *self.source(of_long_trace(trace)), "--mode", "user", "-o", "user")
        filtered, at = (self.folder / "user").read_bytes(), trace.seq - 1
        self.assertEqual(self.way(filtered, "--reg", "r9", at=at)[-1], ("outside", "-"))
        self.assertEqual(self.way(filtered, "--reg", "r31", at=at)[-1], ("constant", "li"))
        self.assertEqual(self.way(filtered, at=at)[2:], [("store", "std"), ("constant", "li")])
        self.assertIn("records are missing after the store", self.messages)

    def test_a_thread_that_has_slept_since_long_before(self):
        """Without the kernel, only its own last instruction says where its registers are from."""
        for resumed, end in (0, ("constant", "li")), (8, ("before", "-")):
            trace = Assembled().switch(10).code("li 31,0x1230")
            back = trace.ip
            trace.interrupt().switch(20).sysret().code("li 31,0")
            idle(idle(trace, F), F + 0x100).interrupt().switch(10, switches=1).sysret()
            trace.go(back + resumed).code(f"mr 3,31; {USE}")
            self.htmtap("record", *self.source(of_long_trace(trace)), "--mode", "user", "-o",
                        f"user{resumed}")
            self.assertEqual(self.way((self.folder / f"user{resumed}").read_bytes(),
                                      at=trace.seq - 1), [("use", "lwz"), end])
            self.assertTrue(self.rows[0]["partial"])

    def test_when_memory_may_be_shared(self):
        """The trace begins after the program did."""
        def notices(owner="anon", pinned_pid=10, tid=10, before="nop"):
            trace = Assembled().switch(10, tid).code("li 0,120; li 3,0x100")
            if before == "clone":
                trace.syscall().nops().sysret()
            trace.code(f"std 9,0(5) @ 0x2000; ld 3,0(5) @ 0x2000; {USE}")
            recording = chunk(context(), origin(3), flat_map([(0, 0, 3, 1 << 32)]),
                              event(PAGE, 0x2000, 0x1000, 0, owner, None, None, 0),
                              switched_window(trace, pinned_pid=pinned_pid), item(FINISH))
            self.assertEqual(self.way(recording, at=trace.seq - 1)[2], ("store", "std"))
            return "may be shared" in self.messages

        self.assertFalse(notices())
        for change in ({"pinned_pid": 0}, {"pinned_pid": 11}, {"owner": "shmem"}, {"tid": 11},
                       {"before": "clone"}):
            self.assertTrue(notices(**change), change)

    def test_the_order_between_cores(self):
        def core(cpu, start, code, stop):
            trace = Assembled(KERNEL, "kernel").switch(cpu + 1, cpu=cpu, time_ns=start).code(code)
            return trace.switch(cpu + 1, cpu=cpu, time_ns=stop, cause="rename").nops()

        for stop, proven in (200, None), (310, False):
            writer = core(0, 100, "std 9,0(5) @ 0x2000", stop)
            reader = core(1, 300, f"ld 3,0(5) @ 0x2000; {USE}", 900)
            both = chunk(context(), switched_window(reader, source="n0.p0.c1", sources_after=1),
                         switched_window(writer, source="n0.p0.c0"), item(FINISH))
            self.assertEqual(self.way(both, at="n0.p0.c1:0:1")[2], ("store", "std"))
            self.assertEqual(self.column("tid")[:3], [2, 2, 1])
            self.assertEqual(self.column("order_proven")[2], proven)
            self.assertEqual("not proven" in self.messages, proven is False)
        late = chunk(context(), switched_window(reader, source="n0.p0.c1", sources_after=1),
                     switched_window(core(0, 400, "std 9,0(5) @ 0x2000", 500), source="n0.p0.c0"),
                     item(FINISH))
        self.assertEqual(self.way(late, at="n0.p0.c1:0:1")[2], ("before", "-"))
        self.assertIn("may come from the store at n0.p0.c0:0 ", self.messages)
        self.way(both, at=1, status=1)
        self.assertRegex(self.messages, "could be n0.p0.c.:1 or n0.p0.c.:1")

    def test_questions_without_an_answer(self):
        source = self.source(Assembled().code("nop; nop"))
        for options, status, words in (
                ([], 2, "say which value"), (["--at", "x"], 2, "no position"),
                (["--at", "1", "--reg", "r32"], 2, "no register"),
                (["--crash", "--reg", "r3"], 2, "goes with --at"),
                (["--crash", "--var", "x"], 2, "only one"), (["--at", "9"], 1, "no instruction"),
                (["--at", "1"], 1, "name one with --reg"), (["--crash"], 1, "--kallsyms"),
                (["--var", "x"], 1, "no variable 'x'")):
            done = self.htmtap("why", *source, *options, status=status)
            self.assertIn(words, done.stderr.decode())
            self.assertEqual(done.stdout, b"")
