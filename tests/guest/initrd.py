# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's root file system."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from .build import Parts
from .cache import GuestError, tool
from .sysroot import sysroot

LIBRARY_DIRECTORY = "lib/powerpc64le-linux-gnu"
# Wanted by programs that tests copy in, or opened by the C library itself.
BASE_LIBRARIES = ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"]
BOOT_MODULES = ["virtio_pci", "virtio_console"]


def _install(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def _needed(*binaries: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.*)\]", tool("readelf", "--dynamic", *binaries))


def _install_libraries(root: Path, names: Iterable[str]) -> None:
    for name in names:
        target = root / LIBRARY_DIRECTORY / name
        if target.exists():
            continue
        found = [path for prefix in ("", "usr")
                 if (path := sysroot() / prefix / LIBRARY_DIRECTORY / name).exists()]
        if not found:
            raise GuestError(f"{name} is not in the sysroot; add its package to sysroot.py")
        _install(found[0], target)
        _install_libraries(root, _needed(target))


def _install_modules(root: Path, parts: Parts, stock: Iterable[str]) -> None:
    kernel = parts.kernel
    directory = root / "lib/modules" / kernel.release
    listing = tool("modprobe", "--dirname", kernel.root, "--set-version", kernel.release,
                   "--config=/dev/null", "--show-depends", "--all", *stock)
    for module in parts.modules + [Path(path) for path in re.findall(r"insmod (.*\S)", listing)]:
        _install(module, directory / module.name)
    for name in ("modules.builtin", "modules.builtin.modinfo", "modules.order"):
        _install(kernel.root / "lib/modules" / kernel.release / name, directory / name)
    tool("depmod", "--basedir", root, kernel.release)


def make_initrd(work: Path, parts: Parts, modules: Iterable[str]) -> Path:
    """Pack the built parts, and these modules of the kernel's own, into an archive in work."""
    root = work / "root"
    for name in ("dev", "etc", "in", "lib64", "proc", "root", "sys", "tmp"):
        (root / name).mkdir(parents=True)
    _install(Path(__file__).with_name("init"), root / "init")
    _install(sysroot() / "bin/busybox", root / "bin/busybox")
    for program in parts.programs:
        _install(program, root / "usr/bin" / program.name)
    _install_libraries(root, BASE_LIBRARIES + _needed(*parts.programs))
    (root / "lib64/ld64.so.2").symlink_to(f"/{LIBRARY_DIRECTORY}/ld64.so.2")
    _install_modules(root, parts, [*BOOT_MODULES, *modules])
    tool("chmod", "-R", "a+rX", root)
    tool("cpio", "--create", "--format=newc", "--owner=0:0", "--null", "-O", work / "initrd",
         cwd=root, stdin=tool("find", ".", "-print0", cwd=root))
    shutil.rmtree(root)
    return work / "initrd"
