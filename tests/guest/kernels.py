# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernels that the guest can boot, each with what it takes to build modules for it."""

import functools
import os
import re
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
RELEASE_HEADER = "include/generated/utsrelease.h"
# What a built tree must have, and what the guest needs of its configuration
TREE_FILES = [".config", "vmlinux", "Module.symvers", "modules.order", "modules.builtin",
              "modules.builtin.modinfo", RELEASE_HEADER]
NEEDED_OPTIONS = {
    "PPC_PSERIES", "CPU_LITTLE_ENDIAN", "PPC_OF_BOOT_TRAMPOLINE", "VSX", "SMP", "HVC_CONSOLE",
    "VIRTIO_PCI", "VIRTIO_CONSOLE", "BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "DEVTMPFS",
    "TMPFS", "DEBUG_FS", "SECURITYFS", "MEMORY_HOTPLUG", "MODULES", "MODULE_UNLOAD", "KPROBES",
    "TRACING", "BPF_SYSCALL", "BPF_JIT", "BPF_EVENTS", "NET"}
REFUSED_OPTIONS = {"MODULE_SIG_FORCE": "the guest's modules are not signed",
                   "CC_IS_CLANG": f"the guest's modules are built with {CROSS_COMPILE}gcc"}
NEWEST_SUITE = "trixie"
NEWEST_FLAVOUR = "powerpc64le-64k"
NEWEST_VERSION = os.environ.get("HTMTAP_NEWEST", "")
NEWEST_TOOLS = ["bash", "coreutils", "dash", "diffutils", "dpkg", "findutils",
                "gcc-powerpc64le-linux-gnu", "grep", "make", "mawk", "pahole", "sed"]


def _options(tree: Path) -> set[str]:
    """Those that are built in or modules, without CONFIG_."""
    return set(re.findall(r"^CONFIG_(\w+)=[ym]$", (tree / ".config").read_text(), re.M))


@dataclass(frozen=True)
class Kernel:
    root: Path  # laid out as an installed system: boot/, lib/modules/
    tools: Path | None = None  # a /usr to build modules with, where the host's is too old
    finds_leaks: bool = False
    traceable: bool = True  # whether live traces hold its own instructions
    suffix: str = ""  # tells it from other kernels of the same release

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
    def options(self) -> set[str]:
        return _options(self.build)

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
    _index_modules(kernel)


def _index_modules(kernel: Kernel) -> None:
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


def _check_tree(tree: Path) -> None:
    if missing := [name for name in TREE_FILES if not (tree / name).is_file()]:
        raise GuestError(f"{tree} has no {missing[0]}, so it is no built kernel tree; run 'make "
                         "vmlinux modules' there, or name the folder that O= named")
    options = _options(tree)
    if lacking := sorted(NEEDED_OPTIONS - options):
        raise GuestError(f"{tree}: the guest needs CONFIG_{', CONFIG_'.join(lacking)}; "
                         "turn that on, and build again")
    for option in sorted(REFUSED_OPTIONS.keys() & options):
        raise GuestError(f"{tree}: it has CONFIG_{option}, but {REFUSED_OPTIONS[option]}; "
                         "build it again without")


def _link_tree(tree: Path, root: Path) -> None:
    """Do what installing it would do, with links, and leave the tree as it is."""
    release = (tree / RELEASE_HEADER).read_text().split('"')[1]
    modules = root / "lib/modules" / release
    links = {root / f"boot/vmlinux-{release}": tree / "vmlinux", modules / "build": tree}
    links |= {modules / name: tree / name for name in TREE_FILES if name.startswith("modules.")}
    links |= {modules / "kernel" / module.relative_to(tree): module
              for folder in MODULE_FOLDERS for module in (tree / folder).rglob("*.ko")}
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    _index_modules(Kernel(root))


def _built(tree: Path) -> Kernel:
    _check_tree(tree)
    place = f"{zlib.crc32(os.fsencode(tree)):08x}"
    built = max((tree / name).stat().st_mtime_ns for name in TREE_FILES)
    options = _options(tree)
    finds_leaks = "DEBUG_KMEMLEAK" in options and "DEBUG_KMEMLEAK_DEFAULT_OFF" not in options
    return Kernel(cached(f"linux-tree-{place}-{built:x}", functools.partial(_link_tree, tree)),
                  finds_leaks=finds_leaks,
                  traceable=not options & {"KASAN", "PROVE_LOCKING"}, suffix=f"-{place}")


KERNELS: dict[str, Callable[[], Kernel]] = {
    "6.1": lambda: _packaged("powerpc64le"),
    "6.12": lambda: _packaged("6.12-powerpc64le-64k"),
    "6.12-4k": lambda: _packaged("6.12-powerpc64le"),
    "debug": _debug,
    "newest": _newest,
}
DEFAULT_KERNEL = "6.12"
KERNEL_HELP = f"{', '.join(KERNELS)}, or the folder of a built kernel tree"


def find_kernel(name: str) -> Kernel:
    if name in KERNELS:
        return KERNELS[name]()
    tree = Path(os.path.expanduser(name))
    if not name or not tree.is_dir():
        raise GuestError(f"there is no kernel '{name}'; give {KERNEL_HELP}")
    return _built(tree.resolve())
