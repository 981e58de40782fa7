# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own programs for the guest, stripped as users have them."""
import io
import re
import tarfile
import zlib
from pathlib import Path
from typing import NamedTuple

from guest import Guest
from guest.cache import cached, tool
from guest.debian import archive

LIBRARIES = "lib/powerpc64le-linux-gnu"


class Selection(NamedTuple):
    packages: list[str]
    programs: list[str]
    folders: list[str] = []


SERVERS = Selection(["redis-server", "sqlite3"], ["redis-cli", "redis-server", "sqlite3"])
PYTHON = Selection(["python3.11-dbg"], ["python3.11d"], ["usr/lib/python3.11"])


def unpacked(selection: Selection) -> Path:
    def fill(root: Path) -> None:
        with archive("ppc64el") as packages:
            packages.unpack_with_dependencies(selection.packages, root)

    return cached(f"programs-{zlib.crc32(' '.join(selection.packages).encode()):08x}", fill)


def _add_libraries(root: Path, binary: Path, files: dict[str, Path]) -> None:
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", tool("readelf", "--dynamic", binary)):
        if (target := f"{LIBRARIES}/{name}") not in files:
            files[target] = root / target if (root / target).exists() else root / "usr" / target
            _add_libraries(root, files[target], files)


def install(guest: Guest, selection: Selection = SERVERS) -> None:
    """Adds programs, and those of their libraries that the guest lacks. They stay for good."""
    root = unpacked(selection)
    files = {f"usr/bin/{name}": next(root.glob(f"usr/*bin/{name}")) for name in selection.programs}
    for program in list(files.values()):
        _add_libraries(root, program, files)
    files |= {str(path.relative_to(root)): path for folder in selection.folders
              for path in (root / folder).rglob("*.py") if path.is_file()}
    present = guest.check(f"cd /; ls {LIBRARIES}/*").decode().split()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as tar:
        for target in sorted(files.keys() - present):
            tar.add(files[target], target)
    guest.check("tar x -C /", stdin=packed.getvalue())
