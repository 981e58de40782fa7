# SPDX-License-Identifier: GPL-2.0-or-later
"""Names of kernel code and data, from --kallsyms and --vmlinux, and whose they are."""

from lib.reader import parse
from lib.staged import (LP, MAP, OTHER_LP, OTHER_PHYS, PHYS, StagedTest, addresses, build_id,
                        column, compile_to, tool)
from lib.trace import LWZ, NOP, Trace, map_blocks

BASE, MODULES = 0xc000000000000000, 0xc008000000000000
KALLSYMS = """\
c000000000001000 T first
c000000000001000 T _stext
c000000000001100 T end_first_section
c000000000001100 t second
c000000000004000 T _etext
c000000000004000 D __start_rodata
c000000000004100 d before_strings
c000000000008000 d after_strings
c000000000010000 T __end_rodata
c000000000010000 T __init_begin
c000000000010100 d boot_option
c000000000010200 d boot_table
c000000000020000 D __init_end
c000000000020000 D jiffies
c000000000020008 b last_variable
c000000000080000 B _end
c008000000020000 t bpf_prog_6deef7357e7b4530_filter\t[bpf]
c008000000000100 t xfs_last\t[xfs]
c008000000000000 t xfs_first\t[xfs]
"""


def at(*ips, phys=PHYS, mode="kernel", trace=None):
    trace = trace or Trace()
    for ip in ips:
        trace.at(ip, phys + ip % 2**32, mode).insn(NOP)
    return trace


def loads(ip, *targets, phys=PHYS):
    trace = Trace()
    for target in targets:
        trace.at(ip, PHYS + ip % 2**32, "kernel").insn(LWZ, (target, phys + target % 2**32))
    return trace


class KernelTest(StagedTest):
    def tail(self, trace, *options, blocks=MAP, status=0):
        mapping = ["--map", self.write("map", blocks)] if blocks else []
        done = self.htmtap("tail", "-i", self.write("t", trace.bytes()), "--json", *mapping,
                           *options, status=status)
        self.messages = done.stderr.decode()
        return parse(done.stdout, "insn")


class Kallsyms(KernelTest):
    def named(self, trace, *options, text=KALLSYMS, **keywords):
        return self.tail(trace, "--kallsyms", self.write("kallsyms", text), *options, **keywords)

    def ours(self, trace, **keywords):
        return self.named(trace, "--symbols-lp", str(LP), **keywords)

    def test_code(self):
        records = self.ours(at(BASE + 0xffc, BASE + 0x1008, BASE + 0x3ffc, BASE + 0x4000,
                               MODULES + 0xfc, MODULES + 0x104, MODULES + 0x1000,
                               MODULES + 0x20010, MODULES + 0x21000))
        program = "bpf_prog_6deef7357e7b4530_filter"
        self.assertEqual([(r["sym"], r["symoff"], r["dso"]) if "sym" in r else None
                          for r in records],
                         [None, ("first", "0x8", "[kernel.kallsyms]"),
                          ("second", "0x2efc", "[kernel.kallsyms]"), None,
                          ("xfs_first", "0xfc", "[xfs]"), ("xfs_last", "0x4", "[xfs]"), None,
                          (program, "0x10", program), None])

    def test_variables(self):
        offsets = 0x20004, 0x10100, 0x20008, 0x30000, 0x80000, 0x20000, 0x4108, 0x6000
        records = self.ours(loads(BASE + 0x1000, *(BASE + offset for offset in offsets)))
        self.assertEqual(column(records, "addr_sym"),
                         ["jiffies", None, "last_variable", None, None, "jiffies",
                          "before_strings", None])

    def test_real_mode(self):
        record, = self.ours(loads(0x1100, 0x20000))
        self.assertEqual((record["sym"], record["addr_sym"]), ("second", "jiffies"))

    def test_user_address_is_not_real_mode(self):
        record, = self.ours(loads(BASE + 0x1100, 0x20000, phys=PHYS + 0x700000))
        self.assertNotIn("addr_sym", record)

    def test_only_our_kernel(self):
        trace = Trace()
        for where in ({}, {"phys": OTHER_PHYS}, {"phys": 0}, {"mode": "hypervisor"},
                      {"mode": "user"}, {}):
            at(BASE + 0x1000, trace=trace, **where)
        self.assertEqual(column(self.ours(trace), "sym"), ["first", *[None] * 4, "first"])
        record, = self.ours(loads(BASE + 0x1000, BASE + 0x20000, phys=OTHER_PHYS))
        self.assertNotIn("addr_sym", record)

    def test_whose_symbols(self):
        trace = at(BASE + 0x1000, phys=OTHER_PHYS, trace=at(BASE + 0x1000))
        other = str(OTHER_LP)
        for options, blocks, names in [
                (["--symbols-lp", other], MAP, [None, "first"]),
                (["--lp", other], MAP, ["first"]),
                (["--lp", other, "--symbols-lp", str(LP)], MAP, [None]),
                ([], map_blocks([(PHYS, 0, LP, 1 << 32)]), ["first", None]),
                ([], None, ["first", "first"])]:
            with self.subTest(options):
                self.assertEqual(column(self.named(trace, *options, blocks=blocks), "sym"), names)
                self.assertNotIn("--symbols-lp", self.messages)
        self.assertEqual(column(self.named(trace), "sym"), [None, None])
        self.assertIn("--symbols-lp", self.messages)

    def test_as_an_editor_saves_it(self):
        text = "\ufeff" + KALLSYMS.replace("\n", " \r\n\r\n").replace("\t", "  ").rstrip()
        trace = at(BASE + 0x1000, MODULES)
        self.assertEqual(self.ours(trace, text=text), self.ours(trace))

    def test_unusable_files(self):
        for text, words in [("0000000000000000 T first\n", "kptr_restrict"),
                            (KALLSYMS + "what is this\n",
                             f"line {len(KALLSYMS.splitlines()) + 1} "),
                            ("0x T bare\n" + KALLSYMS, "line 1 "),
                            ("c" * 17 + " T wide\n" + KALLSYMS, "line 1 "),
                            ("c" * 10**6, "line 1 "), (b"\x7fELF\0\0\n", "line 1 ")]:
            self.assertEqual(self.ours(at(BASE), text=text, status=1), [])
            self.assertIn(words, self.messages)
        for option in "--kallsyms", "--vmlinux", "--symfs":
            self.tail(at(BASE), option, "missing", status=1)
            self.assertIn("missing: ", self.messages)

    def test_no_control_characters_reach_a_terminal(self):
        kallsyms = self.write("k", b"c000000000001000 t a\x1b[2J\xff\t[m\x07]\n")
        out = self.htmtap("tail", "-i", self.write("t", at(BASE + 0x1000).bytes()),
                          "--kallsyms", kallsyms, "-F", "sym,dso").stdout
        self.assertEqual(out.split(), [rb"a\x1b[2J\xff", rb"[m\x07]"])


class Vmlinux(KernelTest):
    def setUp(self):
        super().setUp()
        self.path = compile_to(self.folder / "vmlinux", "samples/kernel.c", "-nostdlib", "-static",
                               f"-Wl,-etick,-Ttext-segment={BASE:#x},--defsym=_stext=tick",
                               "-Wl,--defsym=_etext=tick+0x1000")
        self.where = addresses(self.path)

    def named(self, trace, *options, **keywords):
        return self.tail(trace, "--vmlinux", self.path, "--lp", str(LP), *options, **keywords)

    def trace(self, moved=0):
        return loads(self.where["tick"] + moved + 8, self.where["clock"] + moved + 8)

    def kallsyms(self, moved, size=0x1000):
        start = self.where["tick"] + moved
        return self.write("k", f"{start:x} T _stext\n{start + size:x} T _etext\n"
                               f"{MODULES:x} t probe\t[module]\n")

    def assert_all_names(self, record):
        self.assertEqual([record.get(key) for key in ("sym", "symoff", "addr_sym", "addr_type")],
                         ["tick", "0x8", "clock", "struct clock.ticks"])
        self.assertRegex(record["srcline"], r"^kernel\.c:\d+$")

    def test_coverage(self):
        done = self.htmtap("export", "-i", self.write("ran", self.trace().bytes()), "--vmlinux",
                           self.path, "--format", "lcov", "-o", "-")
        self.assertRegex(done.stdout.decode(),
                         r"(?s)SF:\S+/kernel.c\nFN:10,tick\nFNDA:1,tick\n.*DA:12,1\nDA:13,0\n")

    def test_names_end_with_the_symbol(self):
        records = self.named(at(self.where["tick"] + 0x400, trace=self.trace()))
        self.assert_all_names(records[0])
        self.assertNotIn("sym", records[1])

    def test_kallsyms_relocates_it_and_adds_modules(self):
        records = self.named(at(MODULES, trace=self.trace(0x8000000)),
                             "--kallsyms", self.kallsyms(0x8000000))
        self.assert_all_names(records[0])
        self.assertEqual(records[1]["dso"], "[module]")

    def test_kallsyms_of_another_kernel(self):
        record, = self.named(self.trace(), "--kallsyms", self.kallsyms(0, size=0x2000))
        self.assertNotIn("srcline", record)
        self.assertIn("not the traced kernel", self.messages)

    def test_build_id(self):
        record, = self.stage(["recorded", LP, build_id(self.path)], self.trace(), vmlinux=self.path)
        self.assert_all_names(record)
        record, = self.stage(["recorded", LP, "ab" * 20], self.trace(), vmlinux=self.path)
        self.assertNotIn("sym", record)
        self.assertIn("build id", self.messages)

    def test_unusable_files(self):
        tool("strip", self.path)
        self.named(self.trace(), status=1)
        self.assertIn("no symbols", self.messages)
        self.write("vmlinux", b"\x1f\x8b compressed")
        self.named(self.trace(), status=1)
        self.assertIn("uncompressed", self.messages)
