# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernels that the guest can boot, each with what it takes to build modules for it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .cache import cached, tool
from .debian import archive, host_architecture


@dataclass(frozen=True)
class Kernel:
    root: Path  # laid out as an installed system: boot/, lib/modules/

    @property
    def release(self) -> str:
        return next((self.root / "lib/modules").iterdir()).name

    @property
    def image(self) -> Path:
        return self.root / f"boot/vmlinux-{self.release}"

    @property
    def build(self) -> Path:
        """What kbuild calls KDIR."""
        return (self.root / "lib/modules" / self.release / "build").resolve()


def _unpack_packaged(flavour: str, root: Path) -> None:
    with archive("ppc64el") as packages:
        image = packages.dependencies(f"linux-image-{flavour}", "linux-image-")
        headers = packages.dependencies(f"linux-headers-{flavour}", "linux-headers-")
        common = packages.dependencies(headers[0], "linux-headers-")
        kbuild = packages.dependencies(headers[0], "linux-kbuild-")
        packages.unpack(image + headers + common, root)
    with archive(host_architecture()) as packages:
        packages.unpack(kbuild, root)
    kernel = Kernel(root)
    makefile = kernel.build / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    tool("depmod", "--basedir", root, kernel.release)


def _packaged(flavour: str) -> Kernel:
    return Kernel(cached(f"linux-{flavour}", functools.partial(_unpack_packaged, flavour)))


KERNELS: dict[str, Callable[[], Kernel]] = {
    "6.1": lambda: _packaged("powerpc64le"),
    "6.12": lambda: _packaged("6.12-powerpc64le-64k"),
    "6.12-4k": lambda: _packaged("6.12-powerpc64le"),
}
DEFAULT_KERNEL = "6.12"
