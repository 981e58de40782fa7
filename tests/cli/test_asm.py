# SPDX-License-Identifier: GPL-2.0-or-later
"""The asm field, against objdump."""

from lib import objdump
from lib.reader import ReaderTest, parse
from lib.trace import LWZ, Trace, branch


class Asm(ReaderTest):
    def spell(self, trace):
        done = self.htmtap("tail", "-i", self.write("t", trace.bytes()), "--json", "-F", "asm")
        return [record.get("asm") for record in parse(done.stdout, "insn")]

    def test_libm(self):
        lines = [line for line in objdump.file(objdump.LIBRARIES / "libm.so.6")
                 if not line.text.startswith(".long")]
        trace = Trace()
        for line in lines:
            trace.at(line.address).insn(line.insn)
        self.assertGreater(len(lines), 100000)
        wrong = [(line, text) for line, text in zip(lines, self.spell(trace), strict=True)
                 if line.text != text]
        self.assertEqual(wrong[:5], [])

    def test_spelling(self):
        trace = Trace().at(0x1000).insn(LWZ).insn(0x04100000e4800008).insn(0x7c0004ac)
        self.assertEqual(self.spell(trace), ["lwz r10,0(r9)", "pld r4,8", "hwsync"])

    def test_one_word_has_a_target_for_each_address(self):
        trace = Trace()
        for ip in 0x1000, 0xc000000000002000, 0x1000:
            trace.at(ip, 0).insn(branch(-8, link=True))
        self.assertEqual(self.spell(trace), ["bl 0xff8", "bl 0xc000000000001ff8", "bl 0xff8"])
