# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds in an emulated ppc64el root that has only the packages that docs/install.md names."""
import os
import re
import tempfile
import unittest
import zlib
from pathlib import Path

from guest import KERNEL, GuestTestCase
from guest.build import BUILD
from guest.cache import cached, tool
from guest.debian import archive
from guest.kernels import KERNELS
from lib.packaging import assert_captures, clone, make
from lib.reader import ROOT

# proot puts QEMU before each program, so the host's kernel needs no binfmt handler. It does not
# know the paths in newer system calls, so the root is a real one.
ENTER = """for folder in dev proc; do mount --rbind /$folder "$0/$folder"; done
exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin QEMU_UNAME="$1" \\
    chroot "$0" proot -q qemu-ppc64le sh -ec "$2"
"""


def documented_packages(release):
    rows = re.findall(r"^\| [^|]+ \| `([^`]+)`[^|]*\|[^|]+\|[^|]+\|$",
                      (ROOT / "docs/install.md").read_text().replace("$(uname -r)", release), re.M)
    return [name for row in rows for name in row.split() if name != "libipt-dev"]


def ppc64el_root(packages):
    def fill(root):
        with archive("ppc64el") as debian:
            debian.unpack_with_dependencies(["?essential", "mawk", *packages], root)
        (root / "usr/bin/awk").symlink_to("mawk")
        (root / "var/lib/dpkg/status").touch()

    return cached(f"native-{zlib.crc32(' '.join(packages).encode()):08x}", fill)


def add_emulator(root):
    programs = ["/usr/bin/proot", "/usr/bin/qemu-ppc64le"]
    libraries = set(re.findall(r"(/\S+) \(0x", tool("ldd", *programs)))
    tool("cp", "--dereference", "--parents", *programs, *libraries, root)


@unittest.skipUnless(KERNEL in KERNELS, "a kernel of your own has no package of headers")
class Native(GuestTestCase):
    @classmethod
    def setUpClass(cls):
        cls.release = KERNELS[KERNEL]().release
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "root"
        tool("cp", "-a", ppc64el_root(documented_packages(cls.release)), cls.root)
        add_emulator(cls.root)

    def inside(self, script):
        return tool("unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER, self.root,
                    self.release, script)

    def test_make(self):
        clone(self.root / "checkout")
        self.assertEqual(self.inside("uname -m"), "ppc64le\n")
        self.inside(f"cd checkout; make -j{os.cpu_count()} CFLAGS=-O0; make install")
        assert_captures(self, self.root / "checkout/build/kmod/htmtap.ko",
                        self.root / "usr/local/bin/htmtap")

    def test_dkms_package(self):
        make(ROOT, "deb", f"PACKAGEDIR={self.root}")
        # The root's own packages are unpacked, but dpkg does not know of them.
        self.inside("dpkg --force-depends --install htmtap-dkms_*.deb")
        self.assertRegex(self.inside("dkms status"), "htmtap.*ppc64le: installed")
        module, = self.root.glob(f"lib/modules/{self.release}/updates/**/htmtap.ko")
        assert_captures(self, module, BUILD / "htmtap")

        self.inside("dpkg --purge htmtap-dkms")
        self.assertEqual(self.inside("dkms status"), "")
        self.assertFalse(module.exists())
