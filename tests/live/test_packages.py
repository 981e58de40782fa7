# SPDX-License-Identifier: GPL-2.0-or-later
"""The ppc64el packages: the module is built from the one, and the other's reader captures."""
import re
import tempfile
from pathlib import Path

from guest import GuestTestCase
from guest.build import BUILD
from guest.cache import CROSS_COMPILE, JOBS, tool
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

    def test_kernel_that_does_not_export_is_free_buddy_page(self):
        self.guest.pause()
        root, kernel = Path(self.enterContext(tempfile.TemporaryDirectory())), self.guest.kernel
        # In newer kernels, the Makefile names the folder that it is in.
        edits = {"Module.symvers": (r"(?m)^.*\tis_free_buddy_page\t.*\n", ""),
                 "Makefile": (re.escape(str(kernel.build)), str(root))}
        for entry in kernel.build.iterdir():
            if entry.name in edits:
                (root / entry.name).write_text(re.sub(*edits[entry.name], entry.read_text()))
            else:
                (root / entry.name).symlink_to(entry)
        tool(*kernel.build_prefix, "make", JOBS, "module", f"O={root}/out", f"KDIR={root}",
             f"CROSS_COMPILE={CROSS_COMPILE}", cwd=ROOT)
        self.guest.put("htmtap.ko", root / "out/kmod/htmtap.ko")
        self.guest.check("insmod htmtap.ko; page_names")
        self.assertNotIn("is_free_buddy_page",
                         tool(f"{CROSS_COMPILE}nm", root / "out/kmod/htmtap.ko"))
