# SPDX-License-Identifier: GPL-2.0-or-later
"""The ppc64el packages: the module is built from the one, and the other's reader captures."""
import tempfile
from pathlib import Path

from guest import GuestTestCase
from guest.build import BUILD
from guest.cache import CROSS_COMPILE, tool
from guest.sysroot import sysroot
from lib.packaging import assert_captures, build_dkms_module, make
from lib.reader import ROOT


class Packages(GuestTestCase):
    def test_packaged_module_and_reader_capture(self):
        self.guest.pause()
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        make(ROOT, "deb", f"O={BUILD}", f"CROSS_COMPILE={CROSS_COMPILE}", f"SYSROOT={sysroot()}",
             f"PACKAGEDIR={root}")
        reader, = root.glob("htmtap_*_ppc64el.deb")
        self.assertIn("libbpf1", tool("dpkg-deb", "-f", reader, "Depends"))
        for package in list(root.glob("*.deb")):
            tool("dpkg-deb", "-x", package, root)
        assert_captures(self, build_dkms_module(root, self.guest.kernel), root / "usr/bin/htmtap")
