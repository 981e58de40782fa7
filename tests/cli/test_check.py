# SPDX-License-Identifier: GPL-2.0-or-later
"""`check` passes sound traces, and finds one wrong address, page or mark, or a missing record."""
from lib.assembled import Assembled
from lib.flow import F, KERNEL, FlowTest
from lib.hardware import hardware_dumps
from lib.reader import needs_data
from lib.recording import SOURCE, flat_map, of_trace
from lib.trace import NOP, dropped

SOUND = "ld 4,0(3) @ 0x2000; addi 5,3,16; ld 4,8(5) @ 0x2018; std 4,0(3) @ 0x2000"


class Check(FlowTest):
    def failures(self, trace, status=3):
        """The position of each check's only failure."""
        self.rows = {row["check"]: row for row in self.json("check", *self.source(trace),
                                                            status=status) if "check" in row}
        self.assertEqual(list(self.rows), ["flow", "addresses", "pages", "marks"])
        self.assertLessEqual({row["failed"] for row in self.rows.values()}, {0, 1})
        return {name: int(row["first_at"].rpartition(":")[2])
                for name, row in self.rows.items() if row["failed"]}

    def test_a_sound_trace(self):
        trace = Assembled().switch(10, time_ns=5).code(SOUND)
        trace.interrupt().switch(20, time_ns=6).nops().sysret().call(F).ret().syscall().sysret()
        self.assertEqual(self.failures(trace.nops(), status=0), {})
        self.assertEqual([self.rows[name]["tested"] for name in ("flow", "addresses", "marks")],
                         [trace.seq - 1, 2, 1])
        self.assertIn(b"addresses", self.htmtap("check", *self.source(trace)).stdout)

    def test_an_altered_address(self):
        self.assertEqual(self.failures(Assembled().code(SOUND.replace("0x2018", "0x2010"))),
                         {"addresses": 2})

    def test_memory_proves_nothing(self):
        """Another core may have written there."""
        trace = Assembled().code("li 9,64; std 9,0(3) @ 0x2000; ld 4,0(3) @ 0x2000;"
                                 "ld 5,0(4) @ 0x80")
        self.assertEqual(self.failures(trace, status=0), {})

    def test_a_missing_instruction(self):
        trace = Assembled().nops(2)
        self.assertEqual(self.failures(trace.go(trace.ip + 4).nops(2)), {"flow": 2})

    def test_a_branch_that_contradicts_the_registers(self):
        self.assertEqual(self.failures(Assembled().code("li 9,1; cmpdi 9,1; beq .+64; nop")),
                         {"flow": 2})
        self.assertEqual(self.failures(Assembled().code("li 9,64; mtctr 9; bctr").go(F).nops()),
                         {"flow": 2})

    def test_a_gap_is_no_failure(self):
        trace = Assembled().code("ld 4,0(3) @ 0x2000").raw(dropped(1)).forget().go(F)
        self.assertEqual(self.failures(trace.code("ld 4,0(3) @ 0x3000; nop")), {})

    def test_an_altered_page(self):
        self.assertEqual(self.failures(Assembled().code(SOUND.replace("0x2018", "0x2018:0x9018"))),
                         {"pages": 3})

    def test_the_kernel_may_move_a_page_and_move_it_back(self):
        trace = Assembled()
        for page in 0x2000, 0x9000, 0x2000:
            trace.code(f"ld 4,0(3) @ 0x2000:{page:#x}").interrupt().sysret()
        self.assertEqual(self.failures(trace.nops(), status=0), {})

    def test_the_linear_map_against_the_memory_map(self):
        for logical, expected in (0x100000, {}), (0x200000, {"pages": 0}):
            trace = of_trace(Assembled(KERNEL, "kernel").nops(),
                             flat_map([(0x100000, logical, 3, 1 << 20)]))
            self.assertEqual(self.failures(trace, status=3 if expected else 0), expected)

    def test_another_partition_has_registers_of_its_own(self):
        """Nothing says which of the two is foreign."""
        trace = Assembled().code("ld 4,0(3) @ 0x2000")
        back = trace.ip
        trace.go(0x980, "hypervisor").code("hrfid").at(F, 0x200000, "user").code("li 3,0")
        trace.go(0x980, "hypervisor").code("hrfid").go(back, "user").code("ld 4,0(3) @ 0x2000")
        ranges = flat_map([(0, 0, 3, 2 << 20), (2 << 20, 0, 4, 1 << 20)])
        self.assertEqual(self.failures(of_trace(trace, ranges), status=0), {})

    def test_marks(self):
        for wrong in {"time_ns": 4}, {"time_ns": 6, "cpu": 1}, {"time_ns": 6, "cause": "rename"}:
            trace = Assembled().switch(10, time_ns=5).insn(NOP).switch(20, **wrong).nops(2)
            self.assertEqual(self.failures(trace), {"marks": 1}, wrong)
        self.assertEqual(self.rows["marks"]["first_at"], f"{SOURCE}:0:1")

    @needs_data
    def test_dumps_from_hardware(self):
        tested = 0
        for dump in hardware_dumps():
            rows = [row for row in self.json("check", "-i", dump) if "check" in row]
            tested += rows[0]["tested"]
        self.assertGreater(tested, 0)
