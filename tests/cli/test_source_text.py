# SPDX-License-Identifier: GPL-2.0-or-later
"""Source text is shown as right only if a checksum says so."""
import hashlib
import os

from lib import recording
from lib.reader import ROOT
from lib.recorded_program import ProgramTest
from lib.staged import Loaded, clang_to, compile_to

CHECKSUM = 18
SOURCE = (ROOT / "tests/samples/settings.c").read_bytes()
EDITED = SOURCE.replace(b"x * x", b"x + x")


class SourceText(ProgramTest):
    def build(self, compiler, *flags):
        """Makes `run`, a raw recording, which has no names and no checksums."""
        self.source = self.folder / "settings.c"
        self.source.write_bytes(SOURCE)
        self.program = Loaded(compiler(self.folder / "settings", self.source, "-w", *flags))
        self.built = self.program.path.stat().st_mtime
        self.save(self.program.run(self.body("use")))

    def edit(self, text, later=10):
        self.source.write_bytes(text)
        os.utime(self.source, (0, self.built + later))

    def record(self, source="run", target="named"):
        self.htmtap("record", "-i", source, "-o", target)
        return (self.folder / target).read_bytes()

    def shown(self, name, *options):
        return [self.htmtap(*command, "-i", name, *options).stdout.decode()
                for command in (["annotate", "use"], ["report", "--html", "-"])]

    def assert_shown(self, name, doubt=None, *options):
        for text in self.shown(name, *options):
            self.assertIn("return *settings.limit;", text)
            self.assertNotIn("has changed", text)
            self.assertEqual("unverified" in text, bool(doubt))
            self.assertIn(f"{doubt}: settings.c" if doubt else "", text)

    def assert_withheld(self, name):
        for text in self.shown(name):
            self.assertNotIn("settings.limit;", text)
            self.assertIn("source that has changed, and is not shown: settings.c", text)

    def test_by_the_md5_in_the_dwarf(self):
        for flags in ["-gdwarf-5"], ["-gdwarf-5", "-gdwarf64"]:
            self.build(clang_to, *flags)
            self.edit(SOURCE)
            self.assert_shown("run")
            self.edit(EDITED, later=-10)
            self.assert_withheld("run")

    def test_a_recording_keeps_that_md5_and_not_the_files(self):
        self.build(clang_to, "-gdwarf-5")
        self.edit(EDITED, later=-10)
        self.record()
        self.program.path.unlink()
        self.assert_withheld("named")
        self.edit(SOURCE)
        self.assert_shown("named")

    def test_by_the_recorders_checksum(self):
        self.build(compile_to)
        named = self.record()
        self.assertEqual(recording.kinds(named).count(CHECKSUM), 1)
        self.assertIn(hashlib.md5(SOURCE).hexdigest().encode(),
                      b"".join(map(recording.content, recording.split(named))))
        self.assert_shown("named")
        self.edit(EDITED, later=-10)
        self.assert_withheld("named")
        self.assertEqual(recording.kinds(self.record("named", "again")).count(CHECKSUM), 1)
        self.assert_withheld("again")

    def test_the_old_file_under_symfs(self):
        self.build(compile_to)
        self.record()
        self.edit(EDITED)
        old = self.folder / "root" / self.source.relative_to("/")
        old.parent.mkdir(parents=True)
        old.write_bytes(SOURCE)
        self.assert_shown("named", None, "--symfs", "root")

    def test_line_ends_and_a_bom_are_no_change(self):
        self.build(compile_to)
        self.record()
        self.edit(b"\xef\xbb\xbf" + SOURCE.replace(b"\n", b"\r\n"))
        self.assert_shown("named")

    def test_what_cannot_be_verified_is_labelled(self):
        self.build(compile_to)
        self.assert_shown("run", "unverified source, with no checksum")
        self.edit(EDITED)
        self.assert_shown("run", "unverified source, and newer than the program")
        self.record()
        self.assert_shown("named", "unverified source, as it was at the recording")
