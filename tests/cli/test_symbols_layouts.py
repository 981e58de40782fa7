# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs as toolchains and distributions leave them all give the same names, or say why not."""

import functools
import http.server
import lzma
import os
import random
import shutil
import subprocess
import threading
from unittest import mock

from lib import objdump
from lib.reader import ROOT
from lib.staged import (LP, Loaded, StagedTest, addresses, build_id, clang_to, column, compile_to,
                        tool)

SOURCE = ROOT / "tests/samples/ledger.cc"
POST, AUDIT = "_ZN4bank4postEPNS_6ledgerEl", "_ZL5auditPVN4bank6ledgerE"
SYMS = [POST, AUDIT, "main"]
TYPES = ["struct bank::ledger.memo.length", "struct bank::ledger.debits",
         "struct bank::ledger.credits"]
NOTHING = [None] * 3


def srcline(text):
    number = next(i for i, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
    return f"ledger.cc:{number}"


LINES = [srcline("to->memo"), srcline("from->debits"), srcline("till.debits")]


class LayoutTest(StagedTest):
    def build(self, *flags, build=compile_to):
        """The trace is a load through a pointer in each of two functions, and one of a global."""
        (self.folder / "bin").mkdir(exist_ok=True)
        self.path = build(self.folder.resolve() / "bin/ledger", SOURCE, "-fno-exceptions", *flags)
        self.program, code = Loaded(self.path), objdump.file(self.path)
        loads = [next(line for line in code if line.label == sym and line.text.startswith("ld "))
                 for sym in (POST, AUDIT)]
        loads.append([line for line in code if line.label == "main" and line.text[:3] == "ld "
                      and not line.text.endswith("(r1)")][-1])
        self.trace = self.program.run(loads[:2], 1 << 30)
        self.program.run(loads[2:], addresses(self.path)["books"] + 16, self.trace)

    def live(self, **options):
        return self.stage(["live", LP], self.program.module_pages(), self.trace, **options)

    def recorded(self, identity, **options):
        return self.stage(["recorded", LP, ""], self.program.stored_pages(self.path, identity),
                          self.trace, **options)

    def check(self, records, syms=SYMS, lines=True, types=TYPES, message=None):
        self.assertEqual(column(records, "sym"), syms)
        self.assertEqual(column(records, "srcline")[:2], LINES[:2] if lines else [None, None])
        self.assertEqual(column(records, "addr_type"), types)
        about = [line for line in self.messages.splitlines()
                 if (f"{self.path}: " in line or f" for {self.path.name};" in line)
                 and "asking debuginfod" not in line]
        self.assertEqual(len(about), 1 if message else 0, about)
        if message:
            self.assertRegex(about[0], message)

    def move_to_symfs(self):
        """Leaves nothing where it was built."""
        root = self.folder / "root"
        copy = root / self.path.parent.relative_to("/")
        copy.parent.mkdir(parents=True)
        self.path.parent.rename(copy)
        return root

    def separate(self):
        debug = self.path.with_suffix(".debug")
        tool("objcopy", "--only-keep-debug", self.path, debug)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.path)
        return debug


class Compilers(LayoutTest):
    def test_gcc(self):
        for flags in ("-gdwarf-4", "-gdwarf-5", "-gdwarf64", "-gz=zlib", "-gz=zlib-gnu",
                      "-Wl,--compress-debug-sections=zstd", "-gno-as-loc-support",
                      "-gdwarf-4 -fdebug-types-section", "-gdwarf-5 -fdebug-types-section",
                      "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf",
                      "-gdwarf-4 -gsplit-dwarf -fdebug-types-section",
                      "-gdwarf-5 -gsplit-dwarf -fdebug-types-section",
                      "-flto -fno-ipa-sra -fno-ipa-cp -rdynamic"):
            with self.subTest(flags):
                self.build(*flags.split())
                self.check(self.live())

    def test_clang(self):
        for flags in ("-gdwarf-4", "-gdwarf-5", "-gdwarf-4 -fdebug-types-section",
                      "-gdwarf-5 -fdebug-types-section", "-gdwarf-4 -gsplit-dwarf",
                      "-gdwarf-5 -gsplit-dwarf", "-gsplit-dwarf -fdebug-types-section",
                      "-gsplit-dwarf=single"):
            with self.subTest(flags):
                self.build(*flags.split(), build=clang_to)
                self.check(self.live())

    def test_lines_of_discarded_code(self):
        body = "".join(f"\tsink += {i};\n" for i in range(800))
        unused = self.write("unused.h", f"volatile long sink;\nvoid unused(void)\n{{\n{body}}}\n")
        for build in compile_to, clang_to:
            with self.subTest(build):
                flags = ["-include", unused, "-ffunction-sections"]
                lines = []
                # Without --gc-sections no rows overlap, so addr2line can be the judge.
                for linker in [], ["-Wl,--gc-sections"]:
                    self.build(*flags, *linker, build=build)
                    lines.append([line for line in objdump.file(self.path) if line.label == POST])
                    if not linker:
                        expected = subprocess.check_output(
                            ["llvm-addr2line", "-se", self.path,
                             *(hex(line.address) for line in lines[0][:5])], text=True).split()
                self.assertNotIn("_Z6unusedv", addresses(self.path))
                self.check(self.live())
                self.trace = self.program.run(lines[1][:5])
                self.assertEqual([line or "ledger.cc:0" for line in column(self.live(), "srcline")],
                                 expected)

    def test_class_that_another_unit_describes(self):
        header = "namespace zoo { struct cat { virtual ~cat(); long lives; }; }\n"
        home = self.write("home.cc", header + "zoo::cat::~cat() {}")
        user = self.write("user.cc", header + "long count(zoo::cat *cat) { return cat->lives; }")
        for flags in [], ["-gsplit-dwarf"]:
            program = Loaded(compile_to(self.folder / "zoo.so", user, home, "-shared", "-fPIC",
                                        *flags))
            load = objdump.file(program.path, "--disassemble=_Z5countPN3zoo3catE")[:1]
            records = self.stage(["live", LP], program.module_pages(), program.run(load, 1 << 30))
            self.assertEqual(column(records, "addr_type"), ["struct zoo::cat.lives"])

    def test_no_dwarf(self):
        self.build("-g0")
        self.check(self.live(), lines=False, types=NOTHING, message="no debug file for .*--symfs")

    def test_damaged_dwarf(self):
        self.build()
        dice, image = random.Random(1), self.path.read_bytes()
        sections = [row.split() for row in tool("objdump", "-h", self.path).splitlines()]
        for _, _, size, _, _, offset, _ in (row for row in sections if ".debug_" in str(row)):
            for _ in range(3):
                damaged = bytearray(image)
                for _ in range(4):
                    damaged[int(offset, 16) + dice.randrange(int(size, 16))] = dice.randrange(256)
                self.path.write_bytes(damaged)
                self.assertEqual(column(self.live(), "sym"), SYMS)


class SplitDwarf(LayoutTest):
    def test_under_symfs(self):
        for build in compile_to, clang_to:
            with self.subTest(build):
                self.build("-gsplit-dwarf", build=build)
                identity, root = build_id(self.path), self.move_to_symfs()
                self.check(self.recorded(identity, symfs=root))
                shutil.rmtree(root)

    def test_missing_stale_or_no_file(self):
        self.build("-gsplit-dwarf", "-O1")
        split, = self.path.parent.glob("*.dwo")
        stale = split.read_bytes()
        self.build("-gsplit-dwarf")
        split.write_bytes(stale)
        self.check(self.live(), types=NOTHING, message=f"{split.name}, which is of another build")
        split.unlink()
        self.check(self.live(), types=NOTHING, message=f"{split.name}, which is missing")
        os.mkfifo(split)
        self.check(self.live(), types=NOTHING, message=f"{split.name}, which is missing")


class Dwz(LayoutTest):
    def share(self, *options):
        self.build()
        shared = self.path.with_name("shared.dwz")
        twin = shutil.copy(self.path, self.path.with_name("twin"))
        subprocess.run(["dwz", "-m", shared, *options, self.path, twin], check=True)
        self.assertIn("ledger", tool("readelf", "-wi", shared))
        return shared

    def test_under_symfs(self):
        for options in [], ["-r"], ["-5"], ["-5", "-r"]:
            with self.subTest(options):
                self.share(*options)
                self.check(self.live())
                identity, root = build_id(self.path), self.move_to_symfs()
                self.check(self.recorded(identity, symfs=root))
                shutil.rmtree(root)

    def test_relative_to_a_linked_debug_file(self):
        self.share("-r")
        identity, debug = build_id(self.path), self.separate()
        link = self.folder / f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"
        link.parent.mkdir(parents=True)
        link.symlink_to(debug.rename(debug.with_name("elsewhere")))
        self.check(self.live(symfs=self.folder / "root"))

    def test_missing_or_stale(self):
        for options in [], ["-5"]:
            shared = self.share(*options)
            shutil.copy(self.path.with_name("twin"), shared)
            self.check(self.live(), types=NOTHING, message="shared.dwz, which is of another build")
            shared.unlink()
            self.check(self.live(), types=NOTHING, message="shared.dwz, which is missing")


class Stripped(LayoutTest):
    def test_no_debug_file(self):
        self.build()
        self.separate().unlink()
        self.check(self.live(), NOTHING, False, NOTHING, "no debug file for ")

    def test_mini_debug_info(self):
        """As RHEL ships programs: the exported functions are in .dynsym only."""
        self.build(f"-Wl,--export-dynamic-symbol={POST}")
        mini = self.separate().rename(self.folder / "mini")
        tool("objcopy", "-S", "-K", AUDIT, "-K", "main", mini)
        packed = lzma.compress(mini.read_bytes())
        tool("objcopy", "--add-section", f".gnu_debugdata={self.write('xz', packed)}", self.path)
        self.check(self.live(), SYMS, False, NOTHING, "no debug file for ")
        cut = self.write("xz", packed[:-40])
        tool("objcopy", "--update-section", f".gnu_debugdata={cut}", self.path)
        self.check(self.live(), [POST, None, None], False, NOTHING, "no debug file for ")

    def test_debug_link_without_build_id(self):
        self.build("-Wl,--build-id=none")
        debug = self.separate()
        self.check(self.live())
        debug.write_bytes(debug.read_bytes() + b"\0")
        self.check(self.live(), NOTHING, False, NOTHING, "ledger.debug is of another build")

    def test_missing_under_symfs(self):
        self.build()
        identity = build_id(self.path)
        self.path.unlink()
        self.check(self.recorded(identity, symfs=self.folder), NOTHING, False, NOTHING,
                   "No such file.*--symfs")


class Debuginfod(LayoutTest):
    def setUp(self):
        super().setUp()
        self.asked = asked = []

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                asked.append(self.path)

        server = http.server.HTTPServer(
            ("127.0.0.1", 0), functools.partial(Handler, directory=self.folder / "served"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.variables = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                          "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache"), "no_proxy": "*"}

    def serve(self, path, kind, identity=None):
        folder = self.folder / "served/buildid" / (identity or build_id(path))
        folder.mkdir(parents=True, exist_ok=True)
        path.rename(folder / kind)

    def test_debug_file_shared_file_and_program(self):
        shared = Dwz.share(self)
        identity = build_id(self.path)
        self.serve(self.separate(), "debuginfo")
        self.serve(shared, "debuginfo")
        self.check(self.live(), NOTHING, False, NOTHING, "no debug file for .*DEBUGINFOD_URLS")
        self.assertEqual(self.asked, [])
        with mock.patch.dict(os.environ, self.variables):
            self.check(self.live())
            self.serve(self.path, "executable")
            self.check(self.recorded(identity))
        self.assertEqual(len(self.asked), 3)

    def test_wrong_file(self):
        self.build("-O1")
        other = self.separate().rename(self.folder / "other")
        self.build()
        self.separate().unlink()
        self.serve(other, "debuginfo", build_id(self.path))
        with mock.patch.dict(os.environ, self.variables):
            self.check(self.live(), NOTHING, False, NOTHING, "no debug file for ")
        self.assertEqual(len(self.asked), 1)
