# SPDX-License-Identifier: GPL-2.0-or-later
"""A name means all of its function: aliases, clones, and what an IFUNC resolves to."""
import re
import subprocess

from lib import objdump
from lib.kernel_code import Code
from lib.reader import ReaderTest, parse
from lib.recorded import recorded
from lib.staged import Loaded, addresses, clang_to, column, compile_to, tool

SOURCE = "programs/names.c"


class Recorded(ReaderTest):
    def record(self, path, lines):
        """Leaves `run`, in which `lines` of the file ran."""
        program = Loaded(path)
        self.write("raw", recorded(program.run(lines), program))
        self.htmtap("record", "-i", "raw", "-o", "run")

    def record_whole(self, path):
        """Each instruction runs once, and then the file is gone."""
        self.lines = [line for line in objdump.file(path) if line.insn >> 26]
        self.record(path, self.lines)
        path.unlink()

    def ask(self, *args):
        done = self.htmtap(*args, "-i", "run", "--json")
        self.warnings = re.findall("htmtap: (.*inlined in .*|.*no function.*)",
                                   done.stderr.decode())
        return parse(done.stdout, "insn", "row")

    def selected(self, name):
        return set(column(self.ask("tail", "--sym", name), "sym"))


class Program(Recorded):
    def test_each_name(self):
        self.record_whole(compile_to(self.folder / "names", SOURCE))
        for name, syms in [("blend", {"blend_vector", "blend_scalar"}),
                           ("blend.resolver", {"choose_blend"}),
                           ("convert", {"convert", "convert.constprop.0.isra.0"}),
                           ("convert.constprop.0", {"convert.constprop.0.isra.0"}),
                           ("names:deposit", {"credit"}), ("credit", {"credit"})]:
            with self.subTest(name):
                self.assertEqual(self.selected(name), syms)
                self.assertEqual(self.warnings, [])
        self.assertEqual(self.selected("flush"), {"flush", "flush.part.0"})
        self.assertEqual(set(column(self.ask("annotate", "deposit"), "sym")), {"credit"})

    def test_inlined(self):
        self.record_whole(compile_to(self.folder / "names", SOURCE))
        for question in ("tail --sym audit", "tail --inside audit", "tail --until audit",
                         "report --callers audit", "report --tree=audit", "annotate audit"):
            with self.subTest(question):
                self.ask(*question.split())
                warning, = self.warnings
                self.assertIn("audit is also inlined in run,", warning)

    def test_only_inlined(self):
        self.record_whole(compile_to(self.folder / "ledger", "samples/ledger.cc",
                                     "-fno-exceptions"))
        for name in "bank::fee", "bank::fee(long)", "ledger:bank::f?e":
            self.assertEqual(self.selected(name), set())
            warning, = self.warnings
            self.assertIn(f"{name} is inlined in bank::post", warning)

    def test_resolvers_of_every_build(self):
        for build, flags in [(compile_to, "-O0"), (compile_to, "-Os -fno-pie -no-pie"),
                             (compile_to, "-mcpu=power9"), (compile_to, "-mcpu=power10"),
                             (compile_to, "-mcmodel=large -fPIC -shared"),
                             (compile_to, "-mcmodel=small -fno-pie -no-pie"),
                             (compile_to, "-mcpu=power10 -Dstatic= -fPIC -shared"),
                             (clang_to, "-O2")]:
            with self.subTest(flags):
                # Loaded takes addresses for offsets in the file.
                self.record_whole(build(self.folder / "names", SOURCE, *flags.split(),
                                        "-Wl,-Ttext-segment=0"))
                self.assertEqual(self.selected("blend"), {"blend_vector", "blend_scalar"})

    def test_stripped_library(self):
        path = compile_to(self.folder / "names.so", SOURCE, "-fPIC", "-shared")
        lines = [line for line in objdump.file(path) if line.insn >> 26]
        starts = addresses(path)
        sizes = {row.split()[3]: int(row.split()[1], 16)
                 for row in tool("nm", "-S", path).splitlines() if row.split()[3:]}
        tool("strip", path)
        self.record(path, lines)
        self.assertEqual(
            column(self.ask("tail", "--sym", "blend"), "dso_ip"),
            [hex(line.address) for line in lines for sym in ("blend_vector", "blend_scalar")
             if 0 <= line.address - starts[sym] < sizes[sym]])


class Glibc(Recorded):
    """Debian's is stripped. Its own loader says what each IFUNC resolves to."""

    def check(self, library, *some):
        path = objdump.LIBRARIES / library
        ifuncs = re.findall(r"IFUNC .* (\w+)@@", tool("readelf", "-W", "--dyn-syms", path))
        program = compile_to(self.folder / "resolved", "samples/resolved.c", "-D_GNU_SOURCE")
        chosen = {}
        for cpu in "power8", "power9", "power10":
            found = subprocess.check_output(["qemu-ppc64le", "-cpu", cpu, "-L", path.parents[1],
                                             program, f"/lib/{library}", *ifuncs]).split()
            self.assertEqual(len(found), len(ifuncs))
            for name, address in zip(ifuncs, map(int, found)):
                if address:
                    chosen.setdefault(address, set()).add(name)
        code = path.read_bytes()
        words = {at: int.from_bytes(code[at:at + 4], "little") for at in chosen}
        self.record(path, [objdump.Line(at, word, "", "") for at, word in words.items()])
        records = self.ask("tail")
        self.assertEqual(len(records), len(chosen))
        for record in records:
            self.assertIn(record.get("sym"), chosen[int(record["dso_ip"], 16)])
        for name in some:
            expected = [hex(at) for at, names in chosen.items() if name in names]
            self.assertGreater(len(expected), 1, name)
            self.assertEqual(column(self.ask("tail", "--sym", name), "dso_ip"), expected)

    def test_libc(self):
        self.check("libc.so.6", "strlen", "memcpy", "memset", "strcmp", "stpcpy", "__stpcpy")

    def test_libm(self):
        self.check("libm.so.6", "expf128", "sqrtf128")


class Kernel(ReaderTest):
    def ask(self, code, *args, aliases=""):
        self.write("trace", code.bytes())
        self.write("kallsyms", code.kallsyms() + aliases)
        return parse(self.htmtap(*args, "-i", "trace", "--kallsyms", "kallsyms", "--json").stdout,
                     "insn", "row")

    def pieces(self):
        """Two calls of sync: one through its part and a cold piece, and one of a clone."""
        code = Code("main", "sync", "sync.part.0", "sync.part.0.cold", "sync.isra.0", "sync.other")
        code.run(1).call("sync").run(5).call("sync.part.0").run(6)
        back = code.ip + 4
        code.jump(code.starts["sync.part.0.cold"]).run(1).jump(back).leave().leave()
        return code.call("sync.other", 2).call("sync.isra.0", 3).run(1)

    def test_alias_has_the_clones_too(self):
        code = self.pieces()
        for name in "sync", "sync_all":
            records = self.ask(code, "tail", "--sym", name,
                               aliases=f"{code.starts['sync']:x} W sync_all\n")
            self.assertEqual(set(column(records, "sym")),
                             {"sync", "sync.part.0", "sync.part.0.cold", "sync.isra.0"})

    def test_a_piece_is_no_second_call(self):
        row, = self.ask(self.pieces(), "report", "--callers", "sync")
        self.assertEqual((row["sym"], row["calls"], row["total"]), ("main", 2, 20))
        one_round = self.ask(self.pieces(), "tail", "--from", "sync", "--until", "sync")
        self.assertEqual(len(one_round), 17 + 4)

    def test_a_part_that_another_calls_is_a_call(self):
        code = Code("main", "sync", "sync.part.0").run(1).call("sync.part.0", 4).run(2)
        row, = self.ask(code, "report", "--callers", "sync")
        self.assertEqual((row["sym"], row["calls"], row["total"]), ("main", 1, 4))
        self.assertEqual(len(self.ask(code, "tail", "--from", "sync")), 6)

    def test_cxx(self):
        syms = ["_Z4sortPi.isra.0", "_Z4sortPi.resolver", "_Z4sortPl", "main.init.0"]
        code = Code("start", *syms).run(1)
        for sym in syms:
            code.call(sym, 2)
        for name, expected in [("sort", [syms[0], syms[2]]), ("sort(int*)", syms[:1]),
                               ("_Z4sortPi", syms[:1]), ("main", []), ("main.init", [])]:
            self.assertEqual(column(self.ask(code, "tail", "--sym", name), "sym")[::2], expected)
