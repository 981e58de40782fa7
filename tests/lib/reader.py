# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the reader on the host."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Optional, Union

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("HTMTAP_BUILD", "build")
HTMTAP = str(ROOT / os.environ.get("HTMTAP", BUILD / "htmtap"))
DATA = ROOT.parent / "shared/data"
STAND_IN = {**os.environ, "PATH": f"{ROOT}/tests/stand-in:{os.environ['PATH']}"}

needs_data = unittest.skipUnless(DATA.is_dir(), "no traces from real hardware in ../shared/data")

Record = dict[str, Any]


def has_option(name: str) -> bool:
    return f"CONFIG_HTMTAP_{name} " in (BUILD / "include/htmtap_config.h").read_text()


def parse(output: Union[str, bytes], *types: str) -> list[Record]:
    """The objects in --json output: all, or those of the given types."""
    objects = (json.loads(line) for line in output.splitlines())
    return [item for item in objects if not types or item["type"] in types]


class ReaderTest(unittest.TestCase):
    """Each test has a folder of its own, in which the reader runs."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, data: Union[str, bytes]) -> str:
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return str(self.folder / name)

    def htmtap(self, *args: Union[str, Path], status: Optional[int] = 0, stdin: bytes = b"",
               **options: Any) -> "subprocess.CompletedProcess[bytes]":
        """Asserts the exit status, unless that is None."""
        done = subprocess.run([HTMTAP, *args], input=stdin, capture_output=True, timeout=120,
                              cwd=self.folder, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr.decode(errors="replace"))
        return done

    def json(self, *args: Union[str, Path], status: int = 0) -> list[Record]:
        return parse(self.htmtap(*args, "--json", status=status).stdout)
