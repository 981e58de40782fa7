# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian packages of any architecture, unpacked without root and without the host's dpkg."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .cache import CACHE, GuestError, tool


class Archive:
    """The machine's apt sources, or the given ones, as one architecture sees them."""

    def __init__(self, state: Path, architecture: str, sources: str) -> None:
        self._debs = state / "debs"
        for directory in (state / "lists/partial", self._debs / "partial"):
            directory.mkdir(parents=True)
        (state / "status").touch()
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "Acquire::Retries": "3",
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Cache::Archives": self._debs,
            # Containers turn this off, and then every query parses the lists again.
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Acquire::Languages": "none",
        }
        if sources:
            (state / "sources.list").write_text(sources)
            settings["Dir::Etc::SourceList"] = state / "sources.list"
            settings["Dir::Etc::SourceParts"] = "-"
        # The machine's hooks would tidy the machine's own cache.
        (state / "apt.conf").write_text(
            "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
            + "".join(f'{name} "{value}";\n' for name, value in settings.items()))
        self._config = f"--config-file={state / 'apt.conf'}"
        tool("apt-get", self._config, "update")

    def dependencies(self, package: str, prefix: str) -> list[str]:
        """The direct dependencies of a package whose names start with the prefix."""
        listing = tool("apt-cache", self._config, "depends", package)
        return re.findall(rf"Depends: ({re.escape(prefix)}\S*)", listing)

    def unpack(self, packages: list[str], root: Path) -> None:
        tool("apt-get", self._config, "download", *packages, cwd=self._debs)
        self._extract(root)

    def unpack_with_dependencies(self, packages: list[str], root: Path) -> None:
        tool("apt-get", self._config, "install", "--download-only", "--yes", *packages)
        self._extract(root)

    def _extract(self, root: Path) -> None:
        for deb in sorted(self._debs.glob("*.deb")):
            tool("dpkg-deb", "--extract", deb, root)
            deb.unlink()
        for link in root.rglob("*"):
            if link.is_symlink() and link.readlink().is_absolute():
                target = root / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(os.path.relpath(target, link.parent))


@contextlib.contextmanager
def archive(architecture: str, sources: str = "") -> Iterator[Archive]:
    """Fresh package lists: old ones name kernels that have left the mirror."""
    with tempfile.TemporaryDirectory(prefix="apt-", dir=CACHE) as state:
        yield Archive(Path(state), architecture, sources)


def mirror() -> str:
    """Where the machine gets Debian from."""
    for line in tool("apt-get", "indextargets", "--no-release-info", "--format",
                     "$(RELEASE) $(REPO_URI)").splitlines():
        release, uri = line.split()
        if release.endswith("-updates"):
            return uri
    raise GuestError("the apt sources name no Debian mirror (one with an -updates suite)")


def host_architecture() -> str:
    return tool("dpkg", "--print-architecture").strip()
