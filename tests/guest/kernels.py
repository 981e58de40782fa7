# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernels that the guest can boot, each with what it takes to build modules for it."""

import functools
import os
import shutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .cache import CROSS_COMPILE, JOBS, TREE, GuestError, cached, tool
from .debian import archive, host_architecture, mirror

DEBUG_CONFIG = Path(__file__).with_name("debug.config")
# The stock modules that a guest can load. To index them all, depmod would decompress them all.
MODULE_FOLDERS = ["arch/powerpc/platforms", "drivers/char", "drivers/virtio"]
NEWEST_SUITE = "trixie"
NEWEST_FLAVOUR = "powerpc64le-64k"
NEWEST_VERSION = os.environ.get("HTMTAP_NEWEST", "")
NEWEST_TOOLS = ["bash", "coreutils", "dash", "diffutils", "dpkg", "findutils",
                "gcc-powerpc64le-linux-gnu", "grep", "make", "mawk", "pahole", "sed"]


@dataclass(frozen=True)
class Kernel:
    root: Path  # laid out as an installed system: boot/, lib/modules/
    tools: Path | None = None  # a /usr to build modules with, where the host's is too old
    finds_leaks: bool = False
    traceable: bool = True  # whether live traces hold its own instructions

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

    @property
    def build_prefix(self) -> list[str]:
        """Goes before a command that builds modules. Only that command sees the other /usr."""
        if not self.tools:
            return []
        return ["unshare", "--map-root-user", "--mount", "sh", "-c",
                'mount --bind "$0" /usr && PATH=/usr/bin exec "$@"', str(self.tools)]


def _settle(kernel: Kernel) -> None:
    """Do what installing the packages would have done, for where they are."""
    makefile = kernel.build / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{kernel.root}/usr/src/"))
    modules = kernel.root / "lib/modules" / kernel.release / "kernel"
    tool("depmod", "--basedir", kernel.root, kernel.release,
         *(module for folder in MODULE_FOLDERS for module in (modules / folder).rglob("*.ko*")))


def _unpack_packaged(flavour: str, root: Path) -> None:
    with archive("ppc64el") as packages:
        image = packages.dependencies(f"linux-image-{flavour}", "linux-image-")
        headers = packages.dependencies(f"linux-headers-{flavour}", "linux-headers-")
        common = packages.dependencies(headers[0], "linux-headers-")
        kbuild = packages.dependencies(headers[0], "linux-kbuild-")
        packages.unpack(image + headers + common, root)
    with archive(host_architecture()) as packages:
        packages.unpack(kbuild, root)
    _settle(Kernel(root))


def _packaged(flavour: str) -> Kernel:
    return Kernel(cached(f"linux-{flavour}", functools.partial(_unpack_packaged, flavour)))


def _unpack_newest(root: Path) -> None:
    backports = f"{NEWEST_SUITE}-backports"
    sources = "".join(f"deb {mirror()} {suite} main\n" for suite in (NEWEST_SUITE, backports))
    (root / "lib").symlink_to("usr/lib")
    with archive("ppc64el", sources) as packages:
        image, = packages.dependencies(f"linux-image-{NEWEST_FLAVOUR}/{backports}", "linux-image-")
        release = (f"{NEWEST_VERSION}-{NEWEST_FLAVOUR}" if NEWEST_VERSION
                   else image.removeprefix("linux-image-"))
        common = packages.dependencies(f"linux-headers-{release}", "linux-headers-")
        kbuild = packages.dependencies(f"linux-headers-{release}", "linux-kbuild-")
        packages.unpack(common + [f"linux-{part}-{release}"
                                  for part in ("base", "binary", "headers", "modules")], root)
    with archive(host_architecture(), sources) as packages:
        packages.unpack(kbuild, root)
        packages.unpack_with_dependencies(NEWEST_TOOLS + kbuild, root / "tools")
    (root / "tools/usr/bin/awk").symlink_to("mawk")
    (root / "boot").mkdir()
    Kernel(root).image.symlink_to(root / "lib/modules" / release / "vmlinuz")
    _settle(Kernel(root))


def _newest() -> Kernel:
    root = cached(f"linux-{NEWEST_VERSION or NEWEST_SUITE}-{NEWEST_FLAVOUR}", _unpack_newest)
    return Kernel(root, root / "tools/usr")


def _build_debug(root: Path) -> None:
    tool(TREE / "tests/deps", "bc", "bison", "flex")
    with archive(host_architecture()) as packages:
        packages.unpack(["linux-source-6.12"], root)
    tool("tar", "-xf", root / "usr/src/linux-source-6.12.tar.xz", cwd=root)
    shutil.rmtree(root / "usr")
    source = root / "linux-source-6.12"
    make = ["make", "-s", JOBS, "-C", str(source), "ARCH=powerpc",
            f"CROSS_COMPILE={CROSS_COMPILE}", "LOCALVERSION=-debug"]
    tool(*make, f"KCONFIG_ALLCONFIG={DEBUG_CONFIG}", "allnoconfig")
    wanted = {line for line in DEBUG_CONFIG.read_text().split() if line.startswith("CONFIG_")}
    if dropped := wanted - set((source / ".config").read_text().split()):
        raise GuestError(f"{DEBUG_CONFIG}: unmet dependencies for {', '.join(sorted(dropped))}")
    tool(*make, "vmlinux", "modules")
    tool(*make, f"INSTALL_MOD_PATH={root}", "modules_install")
    (root / "boot").mkdir()
    Kernel(root).image.symlink_to(source / "vmlinux")


def _debug() -> Kernel:
    name = f"linux-debug-{zlib.crc32(DEBUG_CONFIG.read_bytes()):08x}"
    # Its timer interrupts are so long that, traced, they fill the buffer before a program has run.
    return Kernel(cached(name, _build_debug), finds_leaks=True, traceable=False)


KERNELS: dict[str, Callable[[], Kernel]] = {
    "6.1": lambda: _packaged("powerpc64le"),
    "6.12": lambda: _packaged("6.12-powerpc64le-64k"),
    "6.12-4k": lambda: _packaged("6.12-powerpc64le"),
    "debug": _debug,
    "newest": _newest,
}
DEFAULT_KERNEL = "6.12"
