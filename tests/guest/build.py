# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds what the guest runs, from the checkout, under build/guest/."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import CROSS_COMPILE, JOBS, TREE, GuestError, locked, tool
from .kernels import Kernel, find_kernel
from .sysroot import sysroot

BUILD = TREE / "build/guest"
PLUGIN = BUILD / "hvmodel.so"
QEMU_VERSION = "7.2"


@dataclass(frozen=True)
class Parts:
    kernel: Kernel
    programs: list[Path]
    modules: list[Path]


def _make(directory: str, output: Path, *arguments: str | Path,
          prefix: Sequence[str] = ()) -> None:
    output.mkdir(parents=True, exist_ok=True)
    tool(*prefix, "make", "-s", JOBS, "-C", TREE / directory, f"O={output}",
         f"CROSS_COMPILE={CROSS_COMPILE}", "WERROR=1", "CFLAGS=-O2", *arguments)


def _programs() -> list[Path]:
    _make("tests/guest", BUILD)
    _make("tests/hvmodel", BUILD)
    _make(".", BUILD, f"SYSROOT={sysroot()}", BUILD / "htmtap", "programs")
    return [*(BUILD / name for name in ("agent", "htmtap", "hvcall", "hvmodel")),
            *(BUILD / "programs" / source.stem for source in TREE.glob("tests/programs/*.c"))]


def module_output(kernel: Kernel) -> Path:
    return BUILD / (kernel.release + kernel.suffix)


def _modules(kernel: Kernel) -> list[Path]:
    output = module_output(kernel)
    _make("tests/hvmodel", output, f"KDIR={kernel.build}", "module", prefix=kernel.build_prefix)
    _make(".", output, f"KDIR={kernel.build}", "module", prefix=kernel.build_prefix)
    return [output / "kmod/htmtap.ko", output / "hvmodel/hvmodel.ko"]


@functools.cache
def build(kernel_name: str) -> Parts:
    with locked(BUILD):
        tool("make", "-C", TREE, "deps")
        if f"version {QEMU_VERSION}." not in tool("qemu-system-ppc64", "--version"):
            raise GuestError(f"the model's plugin needs QEMU {QEMU_VERSION}, which Debian 12 has")
        kernel = find_kernel(kernel_name)
        return Parts(kernel, _programs(), _modules(kernel))
