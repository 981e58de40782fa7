# SPDX-License-Identifier: GPL-2.0-or-later
"""The instruction under a uprobe goes back into the trace, where its thread would have run it."""
from lib.reader import ReaderTest
from lib.recording import FINISH, chunk, context, item, marked_window
from lib.trace import LWZ, NOP, RFID, STW, Trace, branch, dropped

PROBE, CODE, VARIABLE, DATA = 0x10000100, 0x50000, 0x20008, 0x90000
BEQLR, LBZ, PLD = 0x4d820020, 0x89290000, 0x04100000e5400008


def trapped(word=LWZ, next_ip=PROBE + 4, data=VARIABLE):
    """Thread 7 up to the end of the handler"""
    trace = Trace().at(0xc000, 0x10000, "kernel").context(7, cause="start")
    trace.at(PROBE - 4, CODE, "user").insn(NOP).at(0x700, 0, "kernel")
    return trace.displaced(7, PROBE, word, next_ip, data).insn(LBZ, (PROBE, CODE))


def resume(trace, ip=PROBE + 4):
    return trace.insn(RFID).at(ip, CODE, "user").insn(NOP)


class Displaced(ReaderTest):
    def user_code(self, trace, status=0):
        self.write("in", chunk(context(), marked_window(trace), item(FINISH)))
        records = [record for record in self.json("tail", "-i", "in", status=status)
                   if record["type"] == "insn"]
        self.assertEqual([record["seq"] for record in records], list(range(len(records))))
        return [record for record in records if record["mode"] == "user"]

    def assert_ran(self, records, *offsets):
        self.assertEqual([int(record["ip"], 16) - PROBE for record in records], list(offsets))

    def test_a_load_gets_the_addresses_of_the_kernels_access(self):
        trace = trapped().insn(LWZ, (VARIABLE + 64, 0x70000)).insn(LWZ, (VARIABLE, DATA))
        records = self.user_code(resume(trace))
        self.assert_ran(records, -4, 0, 4)
        keys = "insn", "ip_phys", "addr", "addr_phys"
        self.assertEqual([int(records[1][key], 16) for key in keys],
                         [LWZ, CODE + 0x100, VARIABLE, DATA + 8])

    def test_an_access_that_does_not_show_is_unknown(self):
        self.assertNotIn("addr", self.user_code(resume(trapped(STW)))[1])

    def test_a_branch_and_a_prefixed_instruction(self):
        for word, length in (branch(64), 64), (PLD, 8):
            records = self.user_code(resume(trapped(word, PROBE + length, 0), PROBE + length))
            self.assert_ran(records, -4, 0, length)
            self.assertEqual(int(records[1]["insn"], 16), word)
            self.assertEqual(records[1].get("taken"), word != PLD or None)

    def test_a_return_is_put_back_though_the_window_stops_in_the_probe(self):
        for next_ip, taken in (PROBE + 4, False), (0x10000400, True):
            records = self.user_code(trapped(BEQLR, next_ip, 0).insn(NOP))
            self.assert_ran(records, -4, 0)
            self.assertEqual((records[1]["taken"], records[1].get("target")), (taken, None))

    def test_a_signal_handler_runs_after_it(self):
        trace = resume(trapped().insn(LWZ, (VARIABLE, DATA)), PROBE + 64)
        self.assert_ran(self.user_code(resume(trace.at(0xc00, 0, "kernel"))), -4, 0, 64, 4)

    def test_another_thread_runs_first(self):
        trace = resume(trapped().context(8)).at(0x900, 0, "kernel").context(7)
        records = self.user_code(resume(trace))
        self.assert_ran(records, -4, 4, 0, 4)
        self.assertEqual([record["tid"] for record in records], [7, 8, 7, 7])

    def test_a_single_step_elsewhere_counts_once(self):
        trace = trapped().insn(RFID).at(0x7000, 0x80000, "user").insn(LWZ, (VARIABLE, DATA))
        records = self.user_code(resume(trace.at(0xd00, 0, "kernel")))
        self.assert_ran(records, -4, 0, 4)
        self.assertEqual(int(records[1]["addr"], 16), VARIABLE)

    def test_nothing_is_put_back_across_a_gap(self):
        trace = trapped().raw(dropped(3)).forget().context(7)
        self.assert_ran(self.user_code(resume(trace), status=3), -4, 4)
