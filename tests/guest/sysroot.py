# SPDX-License-Identifier: GPL-2.0-or-later
"""The ppc64el headers, libraries and busybox that the guest's programs are built from."""

import zlib
from pathlib import Path

from .cache import cached
from .debian import archive

PACKAGES = [
    "binutils-dev",
    "busybox-static",
    "libarchive-dev",
    "libbpf-dev",
    "libc6-dev",
    "libdw-dev",
    "libelf-dev",
    "libglib2.0-dev",
    "libiberty-dev",
    "libzstd-dev",
]


def sysroot() -> Path:
    def fill(root: Path) -> None:
        with archive("ppc64el") as packages:
            packages.unpack_with_dependencies(PACKAGES, root)

    return cached(f"sysroot-{zlib.crc32(' '.join(PACKAGES).encode()):08x}", fill)
