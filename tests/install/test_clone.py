# SPDX-License-Identifier: GPL-2.0-or-later
"""What is built in a clone works when the clone is gone."""
import re
import shutil

from guest import GuestTestCase
from guest.cache import tool
from lib.packaging import assert_installed, build_dkms_module, clone, make
from lib.reader import ROOT, ReaderTest


class Clone(ReaderTest):
    def test_checkout_is_gone(self):
        tree = clone(self.folder / "checkout")
        make(tree)
        make(tree, "install", "deb", "rpm", f"PREFIX={self.folder}/prefix")
        self.assertEqual(tool("git", "status", "--porcelain", cwd=tree), "")
        packages = (tree / "build/packages").rename(self.folder / "packages")
        shutil.rmtree(tree)

        assert_installed(self, self.folder / "prefix")
        tool("dpkg-deb", "-x", *packages.glob("htmtap_*.deb"), self.folder / "deb")
        assert_installed(self, self.folder / "deb/usr")


class OtherRelease(GuestTestCase, ReaderTest):
    def test_module_with_another_abi_is_refused(self):
        ReaderTest.setUp(self)
        make(ROOT, "install-dkms", f"DESTDIR={self.folder}")
        abi, = self.folder.rglob("abi.h")
        abi.write_text(re.sub(r"(define HTMTAP_ABI_VERSION) \d+", r"\1 999", abi.read_text()))
        self.guest.put("/in/htmtap.ko", build_dkms_module(self.folder, self.guest.kernel))
        self.guest.check("hvmodel --live; insmod /in/htmtap.ko partition_id=3")
        status, _, stderr = self.guest.run("htmtap tail -t n0.p0.c1 --windows 1")
        self.assertEqual(status, 1)
        self.assertIn(b"ABI version 999", stderr)
